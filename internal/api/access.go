package api

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// ProjectPath begins the path of every operation on one project.
const ProjectPath = "/api/v1/projects/{project}"

// InProject declares ProjectPath's parameter. Embed it in an operation's input.
type InProject struct {
	Project uint32 `path:"project"`
}

// Access is what a request was found to be allowed.
type Access struct {
	Project  control.Project // of ProjectPath; zero elsewhere
	Services []string        // the only ones that may be shown; nil is all
	Token    control.Token
}

type accessKey struct{}

// AccessFrom returns the access of an operation's request. Outside one it panics, since no default is safe.
func AccessFrom(ctx context.Context) Access { return ctx.Value(accessKey{}).(Access) }

// Need is the least that a token must be for an operation.
//
// Under ProjectPath, GET needs AnyToken of the project and other methods a ProjectAdmin.
// Every other path needs an OrganisationAdmin. Needs changes that for one operation.
type Need int

// The needs, from the strictest.
const (
	OrganisationAdmin Need = iota
	ProjectAdmin
	AllServices // a viewer that is not restricted, for data that is not kept by service
	AnyToken
)

const needKey = "need"

// Needs returns the Metadata of an operation with this need.
func Needs(need Need) map[string]any { return map[string]any{needKey: need} }

func needOf(operation *huma.Operation) Need {
	need, stated := operation.Metadata[needKey].(Need)
	switch {
	case stated:
		return need
	case !strings.HasPrefix(operation.Path, ProjectPath):
		return OrganisationAdmin
	case operation.Method == http.MethodGet:
		return AnyToken
	default:
		return ProjectAdmin
	}
}

func (n Need) check(token control.Token) *Problem {
	var detail string
	switch {
	case n == OrganisationAdmin && !token.IsOrganisationAdmin():
		detail = "this needs an admin token of the whole organisation"
	case n == ProjectAdmin && token.Role != control.Admin:
		detail = "this needs an admin token; this one is a viewer's"
	case n == AllServices && token.Services != nil:
		detail = "this covers the whole project, and the token is restricted to some services"
	default:
		return nil
	}
	return NewProblem(http.StatusForbidden, "forbidden", detail)
}

func (s *Server) guard(ctx huma.Context, next func(huma.Context)) {
	r, w := humago.Unwrap(ctx)
	w.Header().Set("Cache-Control", "no-store")
	access, problem := s.authorise(r, ctx.Operation())
	if problem != nil {
		WriteProblem(w, problem)
		return
	}
	next(huma.WithValue(ctx, accessKey{}, access))
}

func (s *Server) authorise(r *http.Request, operation *huma.Operation) (Access, *Problem) {
	token, problem := s.authenticate(Credential(r.Header))
	if problem != nil {
		return Access{}, problem
	}
	access := Access{Services: token.Services, Token: token}
	if strings.HasPrefix(operation.Path, ProjectPath) {
		id, err := strconv.ParseUint(r.PathValue("project"), 10, 32)
		project, found := s.store.Project(event.ProjectID(id))
		// One answer for all three, so that a token cannot learn which projects exist.
		if err != nil || !found || !token.Sees(project) {
			return Access{}, NewProblem(http.StatusNotFound, "no_such_project", "the project does not exist, or this token has no access to it")
		}
		access.Project = project
	}
	return access, needOf(operation).check(token)
}

func (s *Server) authenticate(secret string) (control.Token, *Problem) {
	if secret == "" {
		return control.Token{}, NewProblem(http.StatusUnauthorized, "no_token", "send an API token as Authorization: Bearer TOKEN")
	}
	if token, found := s.store.Authenticate(secret); found {
		return token, nil
	}
	if _, project, found := s.store.IngestKey(secret); found {
		problem := NewProblem(http.StatusForbidden, "ingest_key", "this is an ingest key, which only sends data; the API needs a token")
		problem.Project = uint32(project.ID)
		return control.Token{}, problem
	}
	return control.Token{}, NewProblem(http.StatusUnauthorized, "unknown_token", "the token is unknown or was revoked")
}

// Credential returns the secret in Authorization: a Bearer token, or Basic's password. It is empty if there is none.
func Credential(header http.Header) string {
	scheme, secret, _ := strings.Cut(header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret)
	}
	_, password, _ := (&http.Request{Header: header}).BasicAuth()
	return password
}
