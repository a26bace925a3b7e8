// Package dashboards keeps and checks dashboards. It runs no query: the browser asks each signal's own routes, as its reader.
package dashboards

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

// Dashboards serves those of every project.
type Dashboards struct {
	Store *control.Store
	// Each returns the first mistake in a query.
	CheckPromQL func(expression string) error
	CheckSQL    func(ctx context.Context, sql string) error
}

// Register adds the routes to server.
func (d *Dashboards) Register(server *api.Server) {
	const all, one = api.ProjectPath + "/dashboards", api.ProjectPath + "/dashboards/{id}"
	huma.Register(server.API, api.Operation("list-dashboards", http.MethodGet, all, api.AnyToken), d.list)
	huma.Register(server.API, api.Operation("list-built-in-dashboards", http.MethodGet, all+"/built-in", api.AnyToken), d.listBuiltIn)
	huma.Register(server.API, api.Operation("get-dashboard", http.MethodGet, one, api.AnyToken), d.get)
	huma.Register(server.API, api.Operation("create-dashboard", http.MethodPost, all, api.ProjectMember), d.create)
	huma.Register(server.API, api.Operation("replace-dashboard", http.MethodPut, one, api.ProjectMember), d.replace)
	huma.Register(server.API, api.Operation("delete-dashboard", http.MethodDelete, one, api.ProjectMember), d.delete)
	huma.Register(server.API, api.Operation("add-dashboard-panel", http.MethodPost, one+"/panels", api.ProjectMember), d.addPanel)
}

type dashboard struct {
	ID int64 `json:"id"`
	Draft
	Version int64     `json:"version" doc:"Counts its saves."`
	Author  string    `json:"author" doc:"Who saved it last."`
	Updated time.Time `json:"updated"`
}

type dashboardSummary struct {
	ID          int64     `json:"id"`
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Panels      int       `json:"panels"`
	Author      string    `json:"author" doc:"Who saved it last."`
	Updated     time.Time `json:"updated"`
}

// dashboardRevision takes all that a GET gives, so that one can be changed and sent back.
type dashboardRevision struct {
	Draft
	Version int64  `json:"version,omitempty" doc:"The version that was changed. If another has been saved since, the answer is 409."`
	ID      int64  `json:"id,omitempty" doc:"Ignored."`
	Author  string `json:"author,omitempty" doc:"Ignored."`
	Updated string `json:"updated,omitempty" doc:"Ignored."`
}

// OneDashboard is the path of a dashboard.
type OneDashboard struct {
	api.InProject
	ID int64 `path:"id"`
}

type creation struct {
	api.InProject
	Body dashboardRevision
}

type replacement struct {
	OneDashboard
	Body dashboardRevision
}

type addedPanel struct {
	DashboardPanel
	Variables []DashboardVariable `json:"variables,omitempty" nullable:"false" maxItems:"20" doc:"Those that the panel needs. Each is added unless the dashboard has one of its name."`
}

type addition struct {
	OneDashboard
	Body addedPanel
}

func (d *Dashboards) list(ctx context.Context, _ *api.InProject) (*api.Reply[api.ListOf[dashboardSummary]], error) {
	all, err := d.Store.Definitions(ctx, api.AuthorFrom(ctx), control.Dashboard)
	summaries := api.ShowAll(all, func(stored control.Definition) dashboardSummary {
		draft, unreadable := d.Export(stored)
		err = errors.Join(err, unreadable)
		return dashboardSummary{stored.ID, stored.Name, draft.Description, len(draft.Panels), stored.Author, stored.Updated}
	})
	return api.Answer(summaries, err)
}

func (d *Dashboards) get(ctx context.Context, in *OneDashboard) (*api.Reply[dashboard], error) {
	return d.show(d.Store.Definition(ctx, api.AuthorFrom(ctx), control.Dashboard, in.ID))
}

func (d *Dashboards) create(ctx context.Context, in *creation) (*api.Reply[dashboard], error) {
	return d.show(d.save(ctx, in.Body.Draft, nil))
}

func (d *Dashboards) replace(ctx context.Context, in *replacement) (*api.Reply[dashboard], error) {
	old, err := d.Store.Definition(ctx, api.AuthorFrom(ctx), control.Dashboard, in.ID)
	if err != nil {
		return nil, api.Explain(err)
	}
	old.Version = in.Body.Version
	return d.show(d.save(ctx, in.Body.Draft, &old))
}

// addPanel starts again when it is overtaken, since no other change is at odds with one more panel.
func (d *Dashboards) addPanel(ctx context.Context, in *addition) (*api.Reply[dashboard], error) {
	for {
		old, err := d.Store.Definition(ctx, api.AuthorFrom(ctx), control.Dashboard, in.ID)
		if err != nil {
			return nil, api.Explain(err)
		}
		draft, err := d.Export(old)
		if err != nil {
			return nil, err
		}
		draft.Panels = append(draft.Panels, in.Body.DashboardPanel)
		for _, needed := range in.Body.Variables {
			if !slices.ContainsFunc(draft.Variables, func(v DashboardVariable) bool { return v.Name == needed.Name }) {
				draft.Variables = append(draft.Variables, needed)
			}
		}
		if saved, err := d.save(ctx, draft, &old); !errors.Is(err, control.ErrOvertaken) {
			return d.show(saved, err)
		}
	}
}

func (d *Dashboards) delete(ctx context.Context, in *OneDashboard) (*struct{}, error) {
	old, err := d.Store.DeleteDefinition(ctx, api.AuthorFrom(ctx), control.Dashboard, in.ID)
	api.Describe(ctx, old.Name, "")
	return nil, api.Explain(err)
}

func (d *Dashboards) save(ctx context.Context, draft Draft, old *control.Definition) (control.Definition, error) {
	by := api.AuthorFrom(ctx)
	prepared, err := d.Prepare(ctx, by, draft, old)
	if err != nil {
		return prepared, err
	}
	api.Describe(ctx, prepared.Name, "")
	return d.Store.SaveDefinition(ctx, by, prepared)
}

func (d *Dashboards) show(stored control.Definition, err error) (*api.Reply[dashboard], error) {
	if err != nil {
		return nil, api.Explain(err)
	}
	draft, err := d.Export(stored)
	return api.Answer(dashboard{stored.ID, draft, stored.Version, stored.Author, stored.Updated}, err)
}
