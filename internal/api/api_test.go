package api_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
)

type text struct{ Body string }

type sizeInProject struct {
	api.InProject
	Body struct {
		Size int `json:"size" minimum:"1"`
	}
}

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

// newServer has operations that state no need, and returns a token for project 1's service "cart".
func newServer(t *testing.T) (server *api.Server, viewer string) {
	store := must(control.Open(t.Context(), storetest.Location(t)))
	t.Cleanup(func() { _ = store.Close() })
	must(store.Bootstrap(t.Context(), "key", "admin"))
	must(store.CreateProject(t.Context(), 1, "other"))
	grant := control.Grant{Owner: control.Owner{Organisation: 1, Project: 1}, Role: control.Viewer, Services: []string{"cart"}}
	_, viewer, err := store.CreateToken(t.Context(), "viewer", grant)
	if err != nil {
		t.Fatal(err)
	}

	server = api.New(store, "1.2.3")
	huma.Get(server.API, api.ProjectPath+"/access", func(ctx context.Context, _ *api.InProject) (*text, error) {
		access := api.AccessFrom(ctx)
		return &text{fmt.Sprint(access.Project.ID, access.Services)}, nil
	})
	huma.Put(server.API, api.ProjectPath+"/size", func(_ context.Context, in *sizeInProject) (*text, error) {
		return &text{fmt.Sprint("size ", in.Body.Size)}, nil
	})
	huma.Get(server.API, "/api/v1/broken", func(context.Context, *struct{}) (*text, error) {
		return nil, errors.New("disk /secret/path is on fire")
	})
	huma.Get(server.API, "/api/v1/busy", func(context.Context, *struct{}) (*text, error) {
		problem := api.NewProblem(http.StatusTooManyRequests, "busy", "too many reads")
		problem.RetryAfter, problem.Position, problem.Advice = 1500*time.Millisecond, new(4), "wait"
		return nil, fmt.Errorf("wrapped: %w", problem)
	})
	return server, viewer
}

// call sends "METHOD PATH BODY" as curl -d would.
func call(server http.Handler, token, request string) *httptest.ResponseRecorder {
	parts := append(strings.SplitN(request, " ", 3), "")
	r := httptest.NewRequest(parts[0], "/api/v1"+parts[1], strings.NewReader(parts[2]))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	w := httptest.NewRecorder()
	server.ServeHTTP(w, r)
	return w
}

func TestAnswers(t *testing.T) {
	server, viewer := newServer(t)
	for _, c := range []struct {
		token, request string
		status         int
		body, header   string
	}{
		{"admin", "GET /projects/2/access", 200, `"2 []"`, "Cache-Control:[no-store]"},
		{viewer, "GET /projects/1/access", 200, `"1 [cart]"`, ""},
		{"", "GET /projects/1/access", 401, `"code":"no_token"`, "Www-Authenticate:[Bearer]"},
		{"wrong", "GET /projects/1/access", 401, `"code":"unknown_token"`, ""},
		{"key", "GET /projects/2/access", 403, `"code":"ingest_key","project":1`, ""},
		{viewer, "GET /projects/2/access", 404, "no_such_project", ""},
		{"admin", "GET /projects/0/access", 404, "no_such_project", ""},
		{"admin", "GET /projects/4294967297/access", 404, "no_such_project", ""},
		{"admin", "GET /projects/one/access", 404, "no_such_project", ""},
		{viewer, `PUT /projects/1/size {"size":3}`, 403, "needs an admin", ""},
		{viewer, "GET /busy", 403, "whole organisation", ""},
		{"admin", `PUT /projects/1/size {"size":3}`, 200, "size 3", ""},
		{"admin", `PUT /projects/1/size {"size":0}`, 422, `"body.size: expected number >= 1","code":"invalid_request"`, ""},
		{"admin", `PUT /projects/1/size {"size":`, 400, "unexpected end of JSON", ""},
		{"admin", `PUT /projects/1/size`, 400, "request body is required", ""},
		{"admin", `PUT /projects/1/size ` + strings.Repeat(" ", 2<<20), 413, `"code":"request_entity_too_large"`, ""},
		{"admin", "GET /busy", 429, `"position":4,"advice":"wait"`, "Retry-After:[2]"},
		{"admin", "GET /nowhere", 404, `"code":"not_found"`, ""},
		{"admin", "DELETE /projects/1/size", 405, "takes PUT", "Allow:[PUT]"},
	} {
		w := call(server, c.token, c.request)
		body, header := w.Body.String(), fmt.Sprint(w.Header())
		isProblem := w.Header().Get("Content-Type") == "application/problem+json" && strings.Contains(body, fmt.Sprintf(`"status":%d`, c.status))
		if w.Code != c.status || !strings.Contains(body, c.body) || !strings.Contains(header, c.header) ||
			isProblem != (c.status >= 400) || strings.Contains(body, "$schema") {
			t.Errorf("%.50s: got %d %s %s, want %d with %s %s", c.request, w.Code, header, body, c.status, c.header, c.body)
		}
	}
}

func TestInternalErrorIsLoggedAndNotShown(t *testing.T) {
	server, _ := newServer(t)
	var logged bytes.Buffer
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	w := call(server, "admin", "GET /broken")
	if w.Code != 500 || strings.Contains(w.Body.String(), "secret") || !strings.Contains(logged.String(), "on fire") {
		t.Errorf("got %d %s and logged %s", w.Code, w.Body, &logged)
	}
}

func TestOpenAPIDescribesProblems(t *testing.T) {
	server, _ := newServer(t)
	document := call(server, "", "GET /openapi.json").Body.String()
	if !strings.Contains(document, `"#/components/schemas/Problem"`) || !strings.Contains(document, `"1.2.3"`) || strings.Contains(document, "ErrorModel") {
		t.Error(document)
	}
}

func TestCredential(t *testing.T) {
	for header, want := range map[string]string{
		"Bearer abc": "abc", "bearer  abc ": "abc", "Basic dXNlcjphYmM=": "abc", "Basic !": "", "Digest abc": "", "": "",
	} {
		if got := api.Credential(http.Header{"Authorization": {header}}); got != want {
			t.Errorf("%q gave %q, want %q", header, got, want)
		}
	}
}
