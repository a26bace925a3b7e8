package alerts

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/explore"
)

// Register adds the routes of alerts and silences.
func (a *Alerts) Register(reads explore.Routes) {
	const all, one, silences = api.ProjectPath + "/alerts", api.ProjectPath + "/alerts/{id}", api.ProjectPath + "/silences"
	server := reads.Server.API
	huma.Register(server, api.Operation("list-alerts", http.MethodGet, all, api.AnyToken), a.list)
	huma.Register(server, api.Operation("create-alert", http.MethodPost, all, api.ProjectMember), a.create)
	huma.Register(server, api.Operation("get-alert", http.MethodGet, one, api.AnyToken), a.get)
	huma.Register(server, api.Operation("replace-alert", http.MethodPut, one, api.ProjectMember), a.replace)
	huma.Register(server, api.Operation("delete-alert", http.MethodDelete, one, api.ProjectMember), a.delete)
	huma.Register(server, api.Operation("list-alert-history", http.MethodGet, all+"/history", api.AnyToken), a.history)

	preview := api.Operation("preview-alert", http.MethodPost, all+"/preview", api.ProjectMember)
	preview.DefaultStatus = http.StatusOK
	huma.Register(server, preview, func(ctx context.Context, in *previewInput) (*api.Reply[AlertPreview], error) {
		api.Unaudited(ctx)
		return api.Answer(a.preview(ctx, reads, in.PreviewRange, in.Body, writerFrom(ctx).Services))
	})
	huma.Register(server, api.Operation("get-alert-preview", http.MethodGet, one+"/preview", api.AnyToken), func(ctx context.Context, in *storedPreviewInput) (*api.Reply[AlertPreview], error) {
		return api.Answer(a.previewStored(ctx, reads, in))
	})

	huma.Register(server, api.Operation("list-silences", http.MethodGet, silences, api.AnyToken), a.listSilences)
	huma.Register(server, api.Operation("create-silence", http.MethodPost, silences, api.ProjectMember), a.createSilence)
	huma.Register(server, api.Operation("delete-silence", http.MethodDelete, silences+"/{id}", api.ProjectMember), a.deleteSilence)
}

// AlertEdit is a rule in place of another.
type AlertEdit struct {
	AlertDraft
	Version int64 `json:"version,omitempty" doc:"The version that was read. If another has been saved since, the edit is refused."`
}

// AlertHistory is a page of changes, the newest first.
type AlertHistory struct {
	Rows       []AlertChange `json:"rows" nullable:"false"`
	NextBefore *int64        `json:"next_before" doc:"Null on the last page."`
}

type creation struct {
	api.InProject
	Body AlertDraft
}

type byID struct {
	api.InProject
	ID int64 `path:"id"`
}

type replacement struct {
	api.InProject
	ID   int64 `path:"id"`
	Body AlertEdit
}

type historyInput struct {
	api.InProject
	Alert  int64 `query:"alert" doc:"By default, all."`
	Before int64 `query:"before" doc:"The next_before of the previous page."`
	Limit  int32 `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

// writerFrom leaves out the services in which the caller is only a viewer.
func writerFrom(ctx context.Context) control.Author {
	writer := api.AuthorFrom(ctx)
	writer.Services = api.AccessFrom(ctx).BodyServices
	return writer
}

func (a *Alerts) viewerFrom(ctx context.Context) (viewer, error) {
	writer := writerFrom(ctx)
	all, err := a.Store.Silences(ctx, control.Author{Project: writer.Project})
	return viewer{writer, all}, err
}

func (a *Alerts) list(ctx context.Context, _ *api.InProject) (*api.Reply[api.ListOf[Alert]], error) {
	to, err := a.viewerFrom(ctx)
	if err != nil {
		return nil, err
	}
	all, err := a.Store.Definitions(ctx, api.AuthorFrom(ctx), control.Alert)
	shown := make([]Alert, len(all))
	for i := 0; err == nil && i < len(all); i++ {
		shown[i], _, err = a.show(to, all[i])
	}
	return api.Answer(api.ListOf[Alert]{Rows: shown}, err)
}

func (a *Alerts) get(ctx context.Context, in *byID) (*api.Reply[AlertDetails], error) {
	definition, err := a.Store.Definition(ctx, api.AuthorFrom(ctx), control.Alert, in.ID)
	if err != nil {
		return nil, api.Explain(err)
	}
	return a.reply(ctx, definition)
}

func (a *Alerts) reply(ctx context.Context, definition control.Definition) (*api.Reply[AlertDetails], error) {
	to, err := a.viewerFrom(ctx)
	if err != nil {
		return nil, err
	}
	return api.Answer(a.showDetails(to, definition))
}

func (a *Alerts) create(ctx context.Context, in *creation) (*api.Reply[AlertDetails], error) {
	return a.save(ctx, AlertEdit{AlertDraft: in.Body}, nil)
}

func (a *Alerts) replace(ctx context.Context, in *replacement) (*api.Reply[AlertDetails], error) {
	old, err := a.Store.Definition(ctx, writerFrom(ctx), control.Alert, in.ID)
	if err != nil {
		return nil, api.Explain(err)
	}
	return a.save(ctx, in.Body, &old)
}

func (a *Alerts) save(ctx context.Context, edit AlertEdit, old *control.Definition) (*api.Reply[AlertDetails], error) {
	by := writerFrom(ctx)
	definition, err := a.Prepare(api.AccessFrom(ctx).Project.Retention, edit.AlertDraft, old)
	if err == nil {
		definition.Version = edit.Version
		definition, err = a.Store.SaveDefinition(ctx, by, definition)
	}
	if err != nil {
		return nil, api.Explain(err)
	}
	api.Describe(ctx, definition.Name, "")
	return a.reply(ctx, definition)
}

func (a *Alerts) delete(ctx context.Context, in *byID) (*struct{}, error) {
	deleted, err := a.Store.DeleteDefinition(ctx, writerFrom(ctx), control.Alert, in.ID)
	api.Describe(ctx, deleted.Name, "")
	return nil, api.Explain(err)
}

func (a *Alerts) history(ctx context.Context, in *historyInput) (*api.Reply[AlertHistory], error) {
	stored, err := a.Store.AlertHistory(ctx, api.AuthorFrom(ctx), in.Alert, cmp.Or(in.Before, math.MaxInt64), in.Limit+1)
	var page AlertHistory
	if len(stored) > int(in.Limit) {
		stored = stored[:in.Limit]
		page.NextBefore = &stored[in.Limit-1].ID
	}
	page.Rows = make([]AlertChange, len(stored))
	for i := 0; err == nil && i < len(stored); i++ {
		page.Rows[i] = AlertChange{ID: stored[i].ID, Alert: stored[i].Alert, Name: stored[i].Name}
		err = json.Unmarshal([]byte(stored[i].Body), &page.Rows[i].Change)
	}
	return api.Answer(page, err)
}
