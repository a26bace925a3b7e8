// Package projects serves the routes that manage projects, their credentials and their settings.
package projects

import (
	"context"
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
	r, a, operation := routes{store, tally}, server.API, api.Operation
	const get, post, put, patch, remove = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete
	const all, one, organisation = "/api/v1/projects", api.ProjectPath, "/api/v1"

	huma.Register(a, operation("list-projects", get, all, api.AnyToken), r.listProjects)
	huma.Register(a, operation("create-project", post, all, api.OrganisationAdmin), r.createProject)
	huma.Register(a, operation("get-project", get, one, api.AnyToken), getProject)
	huma.Register(a, operation("rename-project", patch, one, api.ProjectAdmin), r.renameProject)

	huma.Register(a, operation("list-keys", get, one+"/keys", api.UnrestrictedMember), r.listKeys)
	huma.Register(a, api.GivesAccess(operation("create-key", post, one+"/keys", api.UnrestrictedMember)), r.createKey)
	huma.Register(a, api.GivesAccess(operation("rotate-key", post, one+"/keys/{id}/rotate", api.ProjectAdmin)), r.rotateKey)
	huma.Register(a, api.GivesAccess(operation("change-key", patch, one+"/keys/{id}", api.ProjectAdmin)), r.changeKey)
	huma.Register(a, operation("revoke-key", remove, one+"/keys/{id}", api.ProjectAdmin), r.revokeKey)

	huma.Register(a, operation("list-dsns", get, one+"/dsns", api.UnrestrictedMember), r.listDSNs)
	huma.Register(a, api.GivesAccess(operation("create-dsn", post, one+"/dsns", api.UnrestrictedMember)), r.createDSN)
	huma.Register(a, operation("revoke-dsn", remove, one+"/dsns/{id}", api.ProjectAdmin), r.revokeDSN)

	huma.Register(a, operation("list-tokens", get, one+"/tokens", api.ProjectAdmin), r.listProjectTokens)
	huma.Register(a, api.GivesAccess(operation("create-token", post, one+"/tokens", api.ProjectAdmin)), r.createProjectToken)
	huma.Register(a, operation("revoke-token", remove, one+"/tokens/{id}", api.ProjectAdmin), r.revokeProjectToken)

	huma.Register(a, operation("list-organisation-tokens", get, organisation+"/tokens", api.OrganisationAdmin), r.listOrganisationTokens)
	huma.Register(a, api.GivesAccess(operation("create-organisation-token", post, organisation+"/tokens", api.OrganisationAdmin)), r.createOrganisationToken)
	huma.Register(a, operation("revoke-organisation-token", remove, organisation+"/tokens/{id}", api.OrganisationAdmin), r.revokeOrganisationToken)

	huma.Register(a, operation("get-limits", get, one+"/limits", api.AnyToken), getLimits)
	huma.Register(a, operation("set-limits", put, one+"/limits", api.OrganisationAdmin), r.setLimits)
	huma.Register(a, operation("get-retention", get, one+"/retention", api.AnyToken), getRetention)
	huma.Register(a, operation("set-retention", put, one+"/retention", api.ProjectAdmin), r.setRetention)

	huma.Register(a, operation("get-intake", get, one+"/intake", api.AllServices), r.getIntake)

	huma.Register(a, operation("get-activity-settings", get, one+"/activity/settings", api.AnyToken), r.getActivitySettings)
	huma.Register(a, operation("set-activity-settings", put, one+"/activity/settings", api.ProjectAdmin), r.setActivitySettings)
	huma.Register(a, operation("list-dropped-context-keys", get, one+"/activity/dropped-keys", api.AllServices), r.listDroppedKeys)
}

type naming struct {
	Name string `json:"name"`
}

type namingInProject struct {
	api.InProject
	Body naming
}

type namingInOrganisation struct {
	api.InOrganisation
	Body naming
}

type project struct {
	ID           uint32    `json:"id"`
	Name         string    `json:"name"`
	Organisation int64     `json:"organisation"`
	Created      time.Time `json:"created"`
	Demo         bool      `json:"demo,omitempty" doc:"It holds the made-up shop of plimsoll serve --demo."`
}

func showProject(p control.Project) project {
	return project{ID: uint32(p.ID), Name: p.Name, Organisation: int64(p.Organisation), Created: p.Created, Demo: p.Demo}
}

func (r routes) listProjects(ctx context.Context, _ *api.InOrganisation) (*api.Reply[api.ListOf[project]], error) {
	all, err := r.store.Projects(ctx)
	access := api.AccessFrom(ctx)
	var visible []control.Project
	for _, p := range all {
		if p.Organisation == access.Organisation && len(access.Caller.Grants.On(p)) > 0 {
			visible = append(visible, p)
		}
	}
	return api.Answer(api.ShowAll(visible, showProject), err)
}

func (r routes) createProject(ctx context.Context, in *namingInOrganisation) (*api.Reply[project], error) {
	created, err := r.store.CreateProject(ctx, api.AccessFrom(ctx).Organisation, in.Body.Name)
	api.Describe(ctx, created.Name, "")
	api.DeedFrom(ctx).Project = created.ID
	return api.Answer(showProject(created), err)
}

func getProject(ctx context.Context, _ *api.InProject) (*api.Reply[project], error) {
	return api.Answer(showProject(api.AccessFrom(ctx).Project), nil)
}

func (r routes) renameProject(ctx context.Context, in *namingInProject) (*api.Reply[project], error) {
	renamed, err := r.update(ctx, func(p *control.Project) { p.Name = in.Body.Name })
	api.Describe(ctx, renamed.Name, "was "+api.AccessFrom(ctx).Project.Name)
	return api.Answer(showProject(renamed), err)
}

func (r routes) update(ctx context.Context, edit func(*control.Project)) (control.Project, error) {
	return r.store.UpdateProject(ctx, api.AccessFrom(ctx).Project.ID, edit)
}
