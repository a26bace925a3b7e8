package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/explore"
)

// defaultFrom keeps a first question quick. The API's own default is all that is kept.
const defaultFrom = "now-1h"

// client reads the API as whoever sent request.
type client struct {
	api     http.Handler
	request *http.Request
	gaps    *api.Gaps // of one call of a tool
}

// parameters are those of a query string. Empty ones are not sent.
type parameters map[string]string

type inProject struct {
	Project uint32 `json:"project,omitempty" jsonschema:"The project's id. Needed only if the token reaches several."`
}

type ranged struct {
	inProject
	Q    string `json:"q,omitempty" jsonschema:"A search. Empty matches everything."`
	From string `json:"from,omitempty" jsonschema:"Inclusive: RFC 3339, or such as now-15m or now-7d. By default an hour before to."`
	To   string `json:"to,omitempty" jsonschema:"Exclusive, in the same form. By default now."`
}

// within is read with a search and a range. The reply says where that began, in case the model gave no thought to it.
func (c client) within(ctx context.Context, in ranged, route string, more parameters) (reply object, err error) {
	if to, err := explore.ParseTime("to", in.To, time.Now()); in.From == "" && in.To != "" && err == nil {
		in.From = stamp(to.Add(-time.Hour))
	}
	all := parameters{"q": in.Q, "from": cmp.Or(in.From, defaultFrom), "to": in.To}
	maps.Copy(all, more)
	if err = c.read(ctx, in.inProject, route, all, &reply); err == nil {
		reply["from"] = all["from"]
	}
	return reply, err
}

// read asks a route of a project.
func (c client) read(ctx context.Context, in inProject, route string, query parameters, reply any) error {
	project, err := c.project(ctx, in)
	if err != nil {
		return err
	}
	return c.get(ctx, project, "/api/v1/projects/"+segment(project)+route, query, reply)
}

// project returns the one that the call names, or that the connection does, or the only one.
func (c client) project(ctx context.Context, in inProject) (string, error) {
	if in.Project != 0 {
		return fmt.Sprint(in.Project), nil
	}
	if named := c.request.Header.Get(api.ProjectHeader); named != "" {
		return named, nil
	}
	var projects struct{ Rows []struct{ ID json.Number } }
	if err := c.get(ctx, "", "/api/v1/projects", nil, &projects); err != nil {
		return "", err
	}
	if len(projects.Rows) != 1 {
		return "", fmt.Errorf("this token reaches %d projects; give project, one of the ids from list_projects", len(projects.Rows))
	}
	return projects.Rows[0].ID.String(), nil
}

func (c client) get(ctx context.Context, project, path string, query parameters, reply any) error {
	values := url.Values{}
	for name, value := range query {
		if value != "" {
			values.Set(name, value)
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, path+"?"+values.Encode(), nil)
	if err != nil {
		return err
	}
	request.Host, request.RemoteAddr = c.request.Host, c.request.RemoteAddr
	request.Header = http.Header{"Authorization": c.request.Header["Authorization"], api.ProjectHeader: {project}}
	response := &recorder{header: http.Header{}, status: http.StatusOK}
	c.api.ServeHTTP(response, request)
	if c.gaps.Note(api.MissingIn(response.header)); response.status != http.StatusOK {
		return response.refusal()
	}
	decoder := json.NewDecoder(&response.Buffer)
	decoder.UseNumber() // or 64-bit ids would be rounded
	return decoder.Decode(reply)
}

// segment spells an id so that it cannot lead to another route. An empty one becomes one that nothing has.
func segment(id string) string {
	return strings.ReplaceAll(url.PathEscape(cmp.Or(strings.TrimSpace(id), "-")), ".", "%2E")
}

// recorder is a ResponseWriter that keeps the reply.
type recorder struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = status }

// refusal reads a problem document, or one of Prometheus's errors.
func (r *recorder) refusal() error {
	var said struct{ Detail, Error, Advice string }
	_ = json.Unmarshal(r.Bytes(), &said) // what is neither has only its status
	parts := []string{cmp.Or(said.Detail, said.Error, http.StatusText(r.status)), said.Advice}
	if wait := r.header.Get("Retry-After"); wait != "" {
		parts = append(parts, "try again in "+wait+"s")
	}
	return errors.New(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; "))
}

// limitOf applies a default, and lowers what could not fit a reply anyway.
func limitOf(asked, usual int) string { return strconv.Itoa(min(cmp.Or(asked, usual), maxRows)) }
