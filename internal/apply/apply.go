// Package apply makes projects agree with a configuration that is kept as code, and exports one. It stands above the features that it configures.
package apply

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/alerts"
	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/channels"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/dashboards"
	"github.com/plimsoll/plimsoll/internal/pipelines"
	"github.com/plimsoll/plimsoll/internal/projects"
)

const (
	// MaxBytes is room for thousands of dashboards.
	MaxBytes = 32 << 20
	// A plan is made again when someone has changed what it was made from.
	maxAttempts = 5
)

// Configuration is how some projects are to be.
type Configuration struct {
	Projects []ProjectConfiguration `json:"projects" nullable:"false" maxItems:"10000" doc:"A project may have several entries."`
}

// ProjectConfiguration is how a project is to be. What it leaves out stays as it is.
type ProjectConfiguration struct {
	ID         uint32                     `json:"id,omitempty" doc:"With an id, the project is renamed to name."`
	Name       string                     `json:"name,omitempty" doc:"Without an id, the project of this name, which is created if there is none."`
	Retention  *projects.ProjectRetention `json:"retention,omitempty"`
	Limits     *projects.ProjectLimits    `json:"limits,omitempty"`
	Pipeline   []pipelines.Step           `json:"pipeline,omitzero" required:"false"`
	Channels   []channels.Draft           `json:"channels,omitzero" required:"false"`
	Alerts     []alerts.Draft             `json:"alerts,omitzero" required:"false"`
	Dashboards []dashboards.Draft         `json:"dashboards,omitzero" required:"false"`
}

// Features are what is configured.
type Features struct {
	Store      *control.Store
	Pipelines  *pipelines.Registry
	Channels   *channels.Channels
	Alerts     *alerts.Alerts
	Dashboards *dashboards.Dashboards
}

type routes struct {
	Features
	server *api.Server
}

// Register adds the routes to server. They check for themselves that the caller is an admin of each project.
func Register(server *api.Server, features Features) {
	const path = "/api/v1/configuration"
	r := routes{features, server}
	huma.Register(server.API, api.Operation("export-configuration", http.MethodGet, path, api.ProjectAdmin), r.export)
	apply := api.Operation("apply-configuration", http.MethodPost, path, api.ProjectAdmin)
	apply.DefaultStatus, apply.MaxBodyBytes = http.StatusOK, MaxBytes
	huma.Register(server.API, apply, r.apply)
}

type application struct {
	api.InOrganisation
	DryRun bool `query:"dry_run" doc:"Check everything and list the changes, but make none."`
	Prune  bool `query:"prune" doc:"Delete the channels, alerts and dashboards that are not in a list that is given."`
	Body   Configuration
}

func (r routes) apply(ctx context.Context, in *application) (*api.Reply[api.ListOf[ConfigurationChange]], error) {
	var plans []*plan
	err := control.ErrOvertaken
	for attempt := 0; attempt < maxAttempts && errors.Is(err, control.ErrOvertaken); attempt++ {
		if plans, err = r.plan(ctx, in.Body, in.Prune); err == nil {
			err = r.commit(ctx, plans, in.DryRun)
		}
	}
	if err != nil {
		return nil, api.Explain(err)
	}
	deed, changes := api.DeedFrom(ctx), []ConfigurationChange{}
	for _, p := range plans {
		for _, change := range p.changes {
			changes = append(changes, change)
			if !in.DryRun {
				r.server.Record(ctx, change.asDeed(*deed, p.after))
			}
		}
	}
	api.Unaudited(ctx) // each change has its own entry
	return api.Answer(api.ListOf[ConfigurationChange]{Rows: changes}, nil)
}

func (r routes) commit(ctx context.Context, plans []*plan, dryRun bool) error {
	var successors []pipelines.Successor
	for _, p := range plans {
		if p.pipeline != nil {
			successors = append(successors, *p.pipeline)
		}
	}
	work := func(edit control.Edit) error {
		for _, p := range plans {
			if err := p.carryOut(ctx, edit); err != nil {
				return err
			}
		}
		return nil
	}
	if dryRun {
		return r.Store.Rehearse(ctx, work)
	}
	return r.Pipelines.Enforce(successors, func() error { return r.Store.Edit(ctx, work) })
}

// asDeed shows only the values of settings, since a step or a query may quote a secret.
func (c ConfigurationChange) asDeed(deed api.Deed, project control.Project) api.Deed {
	details := make([]string, len(c.Differences))
	for i, d := range c.Differences {
		if details[i] = d.Field; c.Kind == projectKind {
			details[i] = fmt.Sprintf("%s from %s to %s", d.Field, d.From, d.To)
		}
	}
	deed.Action, deed.Project, deed.Target = c.Kind+"."+c.Action, project.ID, c.Name
	deed.Detail = strings.TrimSuffix("by apply: "+strings.Join(details, ", "), ": ")
	return deed
}
