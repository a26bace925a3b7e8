package jobs_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/jobs"
)

func TestEachCallerSeesAndChangesOnlyTheirJobs(t *testing.T) {
	t.Parallel()
	fail := func(context.Context, *jobs.Run) error { return errors.New("another's row") }
	f := start(t, nil, jobs.Kind{Name: "admins", Run: fail}, jobs.Kind{Name: "everyone", Run: fail, Audience: jobs.Everyone}, jobs.Kind{Name: "own", Run: fail, Audience: jobs.Orderer})
	server := api.New(f.store, "")
	f.RegisterRoutes(server)
	huma.Register(server.API, api.Operation("order-own", http.MethodPost, api.ProjectPath+"/own", api.AnyToken), func(ctx context.Context, _ *api.InProject) (*api.Reply[jobs.JobStatus], error) {
		job, err := f.Order(ctx, jobs.Order{Kind: "own", Project: 1})
		return f.Answer(ctx, job, err)
	})
	token := func(name string, project event.ProjectID, role control.Role, services ...string) string {
		_, secret, err := f.store.CreateToken(t.Context(), name, control.Grant{Owner: control.Owner{Organisation: 1, Project: project}, Role: role, Services: services})
		f.equal("a token", err, nil)
		return secret
	}
	call := func(secret, method, path string) *httptest.ResponseRecorder {
		request, reply := httptest.NewRequest(method, "/api/v1"+path, nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+secret)
		server.ServeHTTP(reply, request)
		return reply
	}
	list := func(secret, path string) (ids []string) {
		for cursor := ""; ; {
			var page struct {
				Rows       []jobs.JobStatus
				NextCursor string `json:"next_cursor"`
			}
			f.equal(path, json.NewDecoder(call(secret, http.MethodGet, path+"?limit=1&cursor="+cursor).Body).Decode(&page), nil)
			for _, job := range page.Rows {
				ids = append(ids, fmt.Sprint(job.ID, map[bool]string{true: "+retry"}[job.CanRetry], map[bool]string{true: "+detail"}[job.Detail != ""]))
			}
			if cursor = page.NextCursor; cursor == "" {
				return ids
			}
		}
	}
	admin, viewer := token("boss", 1, control.Admin), token("viewer", 1, control.Viewer)
	orderer, namesake := token("shop", 1, control.Viewer, "cart", "till"), token("shop", 1, control.Viewer, "cart")
	f.order("everyone", 1)
	f.order("admins", 1)
	f.equal("an order", call(orderer, http.MethodPost, "/projects/1/own").Code, http.StatusCreated)
	f.order("everyone", 2)
	f.order("everyone", 0)
	for id := range int64(5) {
		f.await(id+1, control.JobFailed)
	}

	f.equal("the admin's", list(admin, "/projects/1/jobs"), "[3+retry 2+retry 1+retry]")
	f.equal("a viewer's", list(viewer, "/projects/1/jobs"), "[1]")
	f.equal("the orderer's", list(orderer, "/projects/1/jobs"), "[3+retry]")
	f.equal("those of one who sees fewer services", list(namesake, "/projects/1/jobs"), "[]")
	f.equal("the organisation's", list("admin", "/jobs"), "[4+retry 3+retry 2+retry 1+retry]")
	f.equal("the server's", list("admin", "/server/jobs"), "[5+retry+detail 4+retry+detail 3+retry+detail 2+retry+detail 1+retry+detail]")
	answers := func(secret, request string, want int) {
		t.Helper()
		method, path, _ := strings.Cut(request, " ")
		f.equal(request, call(secret, method, path).Code, want)
	}
	answers(admin, "GET /projects/1/jobs/4", http.StatusNotFound)
	answers(admin, "POST /projects/1/jobs/5/cancel", http.StatusNotFound)
	answers(admin, "GET /jobs/1", http.StatusForbidden)
	answers(admin, "GET /server/jobs", http.StatusForbidden)
	answers("admin", "GET /jobs/5", http.StatusNotFound)
	answers(viewer, "GET /projects/1/jobs/2", http.StatusNotFound)
	answers(viewer, "POST /projects/1/jobs/1/retry", http.StatusForbidden)
	answers(orderer, "POST /projects/1/jobs/3/cancel", http.StatusOK)
	f.await(3, control.JobCancelled)
	answers(orderer, "POST /projects/1/jobs/3/cancel", http.StatusConflict)
	answers(orderer, "POST /projects/1/jobs/3/retry", http.StatusConflict)
}
