package api

import (
	"cmp"
	"context"
	"errors"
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

// ServerPath begins the path of every operation that needs an Operator.
const ServerPath = "/api/v1/server"

// ProjectHeader names the project of an operation whose path is another product's. Without it that is project 1.
const ProjectHeader = "X-Plimsoll-Project"

const projectInHeaderKey = "projectInHeader"

// Compatible describes a read of another product's API. It is left out of the OpenAPI document,
// and takes its project from ProjectHeader.
func Compatible(id, path string) huma.Operation {
	operation := Operation(id, http.MethodGet, path, AnyToken)
	operation.Hidden, operation.Metadata[projectInHeaderKey] = true, true
	return operation
}

// InProject declares ProjectPath's parameter. Embed it in an operation's input.
type InProject struct {
	Project uint32 `path:"project"`
}

// InOrganisation declares the parameter that chooses Access.Organisation. Embed it in an operation's input.
type InOrganisation struct {
	Organisation int64 `query:"organisation" doc:"By default the token's, or the user's first."`
}

// Access is what a request was found to be allowed.
type Access struct {
	Project      control.Project        // of ProjectPath or ProjectHeader; zero elsewhere
	Services     []string               // of that project, the only ones that may be shown; nil is all
	BodyServices []string               // those of them whose LLM calls may be read in full; a viewer has none
	Organisation control.OrganisationID // the project's, or the one that InOrganisation chose
	Actor        string                 // the name of the user or token, for display
	Caller       control.Caller         // zero if an operation for Anyone has none
	Minter       control.MinterID       // in place of Caller, where an operation admits minters
	Visit        Visit

	request   *http.Request
	operation *huma.Operation
	gaps      *Gaps
}

type accessKey struct{}

// AccessFrom returns the access of an operation's request. Outside one it panics, since no default is safe.
func AccessFrom(ctx context.Context) Access { return ctx.Value(accessKey{}).(Access) }

// AuthorFrom returns the caller of an operation in a project.
func AuthorFrom(ctx context.Context) control.Author {
	access := AccessFrom(ctx)
	return control.Author{Project: access.Project.ID, Name: access.Actor, Services: access.Services}
}

// Cookie returns the value of one of the request's cookies, which need not be valid.
func (a Access) Cookie(name string) string { return a.Visit.ReadCookie(a.request, name) }

func (s *Server) guard(ctx huma.Context, next func(huma.Context)) {
	r, w := humago.Unwrap(ctx)
	w.Header().Set("Cache-Control", "no-store")
	if isForCustomers(ctx.Operation()) {
		next(ctx)
		return
	}
	access, err := s.authorise(r, ctx.Operation())
	if errors.Is(err, control.ErrAway) {
		err = Explain(err)
	}
	if problem, refused := errors.AsType[*Problem](err); refused {
		WriteProblem(w, problem)
	} else if err != nil {
		WriteProblem(w, failed(ctx, err.Error()))
	} else {
		access.gaps = &Gaps{header: w.Header()}
		next(huma.WithValue(ctx, accessKey{}, access))
	}
}

func (s *Server) authorise(r *http.Request, operation *huma.Operation) (access Access, err error) {
	access = Access{Services: []string{}, BodyServices: []string{}, Visit: s.Site.Visit(r), request: r, operation: operation}
	need := needOf(operation)
	if err := s.checkOrigin(r, access.Visit, need); err != nil {
		return Access{}, err
	}
	if operation.Metadata[admitsMintersKey] == true {
		if minter, found := s.store.MinterBySecret(Credential(r.Header)); found {
			return s.enterAsMinter(access, minter, r.PathValue("project"))
		}
	}
	access.Caller, err = s.Authenticate(r)
	if _, refused := errors.AsType[*Problem](err); refused && need == Anyone {
		return access, nil
	}
	if err != nil {
		return Access{}, err
	}
	access.Actor = cmp.Or(access.Caller.User.Name, access.Caller.TokenName)
	if need == Anyone {
		return access, nil
	}
	var grants control.Grants
	switch {
	case strings.HasPrefix(operation.Path, ProjectPath):
		grants, err = s.enterProject(&access, r.PathValue("project"))
	case operation.Metadata[projectInHeaderKey] == true:
		grants, err = s.enterProject(&access, cmp.Or(r.Header.Get(ProjectHeader), "1"))
	default:
		grants, err = enterOrganisation(&access, r.URL.Query().Get("organisation"))
	}
	if err != nil {
		return Access{}, err
	}
	return access, checkNeeds(operation, access.Caller, grants)
}

func (s *Server) enterProject(access *Access, named string) (control.Grants, error) {
	id, err := strconv.ParseUint(named, 10, 32)
	project, found := s.store.Project(event.ProjectID(id))
	grants := access.Caller.Grants.On(project)
	// One answer for all three, so that a caller cannot learn which projects exist.
	if err != nil || !found || len(grants) == 0 {
		return nil, noSuchProject()
	}
	access.Project, access.Organisation, access.Services = project, project.Organisation, grants.Widest().Services
	access.BodyServices = grants.AtLeast(control.Member).Widest().Services
	return grants, nil
}

func (s *Server) enterAsMinter(access Access, minter control.Minter, named string) (Access, error) {
	project, found := s.store.Project(minter.Project)
	if !found || named != strconv.FormatUint(uint64(project.ID), 10) {
		return Access{}, noSuchProject()
	}
	access.Project, access.Organisation, access.Minter = project, project.Organisation, minter.ID
	return access, nil
}

func noSuchProject() *Problem {
	return NewProblem(http.StatusNotFound, "no_such_project", "the project does not exist, or you have no access to it")
}

func enterOrganisation(access *Access, named string) (control.Grants, error) {
	for _, id := range access.Caller.Grants.Organisations() {
		if named == "" || named == strconv.FormatInt(int64(id), 10) {
			access.Organisation = id
			return access.Caller.Grants.In(id), nil
		}
	}
	return nil, NewProblem(http.StatusNotFound, "no_such_organisation", "the organisation does not exist, or you have no access to it")
}
