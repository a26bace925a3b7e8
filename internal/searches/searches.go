// Package searches serves a project's saved searches.
package searches

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

type routes struct{ store *control.Store }

// Register adds the routes to server.
func Register(server *api.Server, store *control.Store) {
	const all, one = api.ProjectPath + "/searches", api.ProjectPath + "/searches/{id}"
	r := routes{store}
	huma.Register(server.API, api.Operation("list-searches", http.MethodGet, all, api.AnyToken), r.list)
	huma.Register(server.API, api.Operation("create-search", http.MethodPost, all, api.ProjectMember), r.create)
	huma.Register(server.API, api.Operation("replace-search", http.MethodPut, one, api.ProjectMember), r.replace)
	huma.Register(server.API, api.Operation("delete-search", http.MethodDelete, one, api.ProjectMember), r.delete)
}

// SearchDraft is what a caller says of a saved search.
type SearchDraft struct {
	Name   string `json:"name"`
	Signal string `json:"signal" enum:"logs,spans,errors,issues,llm,activity"`
	State  string `json:"state" doc:"The page's query string, of up to 32 KiB."`
}

type savedSearch struct {
	ID int64 `json:"id"`
	SearchDraft
	Author  string    `json:"author" doc:"Who saved it last."`
	Updated time.Time `json:"updated"`
}

type creation struct {
	api.InProject
	Body SearchDraft
}

type replacement struct {
	api.InProject
	ID   int64 `path:"id"`
	Body SearchDraft
}

type deletion struct {
	api.InProject
	ID int64 `path:"id"`
}

func (d SearchDraft) withID(id int64) control.SavedSearch {
	return control.SavedSearch{ID: id, Name: d.Name, Signal: d.Signal, State: d.State}
}

func show(s control.SavedSearch) savedSearch {
	return savedSearch{s.ID, SearchDraft{s.Name, s.Signal, s.State}, s.Author, s.Updated}
}

func (r routes) list(ctx context.Context, _ *api.InProject) (*api.Reply[api.ListOf[savedSearch]], error) {
	all, err := r.store.SavedSearches(ctx, api.AuthorFrom(ctx))
	return api.Answer(api.ShowAll(all, show), err)
}

func (r routes) create(ctx context.Context, in *creation) (*api.Reply[savedSearch], error) {
	saved, err := r.store.CreateSearch(ctx, api.AuthorFrom(ctx), in.Body.withID(0))
	api.Describe(ctx, saved.Name, "")
	return api.Answer(show(saved), err)
}

func (r routes) replace(ctx context.Context, in *replacement) (*api.Reply[savedSearch], error) {
	saved, err := r.store.ReplaceSearch(ctx, api.AuthorFrom(ctx), in.Body.withID(in.ID))
	api.Describe(ctx, saved.Name, "")
	return api.Answer(show(saved), err)
}

func (r routes) delete(ctx context.Context, in *deletion) (*struct{}, error) {
	name, err := r.store.DeleteSearch(ctx, api.AuthorFrom(ctx), in.ID)
	api.Describe(ctx, name, "")
	return nil, api.Explain(err)
}
