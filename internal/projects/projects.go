// Package projects serves the routes that manage projects, their credentials and their settings.
package projects

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

type routes struct {
	store *control.Store
	tally *control.Tally
}

// Register adds the routes to server.
func Register(server *api.Server, store *control.Store, tally *control.Tally) {
	r, a := routes{store, tally}, server.API
	const get, post, put, patch, remove = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete
	const all, one, organisation = "/api/v1/projects", api.ProjectPath, "/api/v1"

	huma.Register(a, operation("list-projects", get, all, api.AnyToken), r.listProjects)
	huma.Register(a, operation("create-project", post, all, api.OrganisationAdmin), r.createProject)
	huma.Register(a, operation("get-project", get, one, api.AnyToken), getProject)
	huma.Register(a, operation("rename-project", patch, one, api.ProjectAdmin), r.renameProject)

	huma.Register(a, operation("list-keys", get, one+"/keys", api.ProjectAdmin), r.listKeys)
	huma.Register(a, operation("create-key", post, one+"/keys", api.ProjectAdmin), r.createKey)
	huma.Register(a, operation("revoke-key", remove, one+"/keys/{id}", api.ProjectAdmin), r.revokeKey)

	huma.Register(a, operation("list-tokens", get, one+"/tokens", api.ProjectAdmin), r.listProjectTokens)
	huma.Register(a, operation("create-token", post, one+"/tokens", api.ProjectAdmin), r.createProjectToken)
	huma.Register(a, operation("revoke-token", remove, one+"/tokens/{id}", api.ProjectAdmin), r.revokeProjectToken)

	huma.Register(a, operation("list-organisation-tokens", get, organisation+"/tokens", api.OrganisationAdmin), r.listOrganisationTokens)
	huma.Register(a, operation("create-organisation-token", post, organisation+"/tokens", api.OrganisationAdmin), r.createOrganisationToken)
	huma.Register(a, operation("revoke-organisation-token", remove, organisation+"/tokens/{id}", api.OrganisationAdmin), r.revokeOrganisationToken)

	huma.Register(a, operation("get-limits", get, one+"/limits", api.AnyToken), getLimits)
	huma.Register(a, operation("set-limits", put, one+"/limits", api.OrganisationAdmin), r.setLimits)
	huma.Register(a, operation("get-retention", get, one+"/retention", api.AnyToken), getRetention)
	huma.Register(a, operation("set-retention", put, one+"/retention", api.ProjectAdmin), r.setRetention)

	huma.Register(a, operation("get-intake", get, one+"/intake", api.AllServices), r.getIntake)
}

func operation(id, method, path string, need api.Need) huma.Operation {
	op := huma.Operation{OperationID: id, Method: method, Path: path, Metadata: api.Needs(need), Tags: []string{"projects"}}
	if method == http.MethodPost {
		op.DefaultStatus = http.StatusCreated
	}
	return op
}

type reply[Body any] struct{ Body Body }

type listOf[Row any] struct {
	Rows []Row `json:"rows" nullable:"false"`
}

// answer replies with body unless the store returned an error.
func answer[Body any](body Body, err error) (*reply[Body], error) {
	if err != nil {
		return nil, explain(err)
	}
	return &reply[Body]{body}, nil
}

func showAll[Stored, Row any](stored []Stored, show func(Stored) Row) listOf[Row] {
	shown := make([]Row, len(stored))
	for i := range stored {
		shown[i] = show(stored[i])
	}
	return listOf[Row]{shown}
}

// explain turns the store's refusals into problems. Any other error is logged and not shown.
func explain(err error) error {
	if refusal, ok := errors.AsType[control.InvalidError](err); ok {
		return api.NewProblem(http.StatusUnprocessableEntity, "invalid_request", refusal.Error())
	}
	if errors.Is(err, control.ErrNotFound) {
		return api.NewProblem(http.StatusNotFound, "not_found", "no active key or token here has this id")
	}
	return err
}

type naming struct {
	Name string `json:"name"`
}

type namingInProject struct {
	api.InProject
	Body naming
}

type project struct {
	ID      uint32    `json:"id"`
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
}

func showProject(p control.Project) project { return project{uint32(p.ID), p.Name, p.Created} }

func (r routes) listProjects(ctx context.Context, _ *struct{}) (*reply[listOf[project]], error) {
	all, err := r.store.Projects(ctx)
	var visible []control.Project
	for _, p := range all {
		if api.AccessFrom(ctx).Token.Sees(p) {
			visible = append(visible, p)
		}
	}
	return answer(showAll(visible, showProject), err)
}

func (r routes) createProject(ctx context.Context, in *struct{ Body naming }) (*reply[project], error) {
	created, err := r.store.CreateProject(ctx, api.AccessFrom(ctx).Token.Organisation, in.Body.Name)
	return answer(showProject(created), err)
}

func getProject(ctx context.Context, _ *api.InProject) (*reply[project], error) {
	return answer(showProject(api.AccessFrom(ctx).Project), nil)
}

func (r routes) renameProject(ctx context.Context, in *namingInProject) (*reply[project], error) {
	renamed, err := r.update(ctx, func(p *control.Project) { p.Name = in.Body.Name })
	return answer(showProject(renamed), err)
}

func (r routes) update(ctx context.Context, edit func(*control.Project)) (control.Project, error) {
	return r.store.UpdateProject(ctx, api.AccessFrom(ctx).Project.ID, edit)
}
