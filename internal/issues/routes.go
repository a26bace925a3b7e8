package issues

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/explore"
)

// Store reads errors from ClickHouse, and their issues from the row store.
type Store struct {
	*explore.Explorer[*ErrorRow]
	Issues *control.Store
}

// Register adds the routes of errors and issues.
func (s Store) Register(routes explore.Routes) {
	const all, one = api.ProjectPath + "/issues", api.ProjectPath + "/issues/{id}"
	s.Explorer.Register(routes)
	get(s, routes, "list-issues", all, "List issues", s.list)
	get(s, routes, "get-issue-trends", all+"/trends", "Count the events of some issues over time", s.trends)
	get(s, routes, "get-issue", one, "Show an issue", s.show)
	get(s, routes, "get-issue-tags", one+"/tags", "Show the values that an issue's events have", s.tags)
	get(s, routes, "get-issue-event", one+"/events/{event_id}", "Show one of an issue's events", s.eventOfIssue)
	get(s, routes, "get-error", api.ProjectPath+"/errors/{event_id}", "Show an error", s.eventByID)

	server := routes.Server.API
	merge := api.Operation("merge-issues", http.MethodPost, all+"/merge", api.ProjectMember)
	merge.DefaultStatus = http.StatusOK // it makes nothing new
	huma.Register(server, merge, s.merge)
	huma.Register(server, api.Operation("update-issues", http.MethodPatch, all, api.ProjectMember), s.update)
	huma.Register(server, api.Operation("create-issue-comment", http.MethodPost, one+"/comments", api.ProjectMember), s.comment)
	huma.Register(server, api.Operation("list-issue-assignees", http.MethodGet, all+"/assignees", api.AnyToken), s.assignees)
}

func get[In explore.Selecting, Out any](s Store, routes explore.Routes, id, path, summary string, answer func(context.Context, explore.Selection, In) (Out, error)) {
	explore.Get(routes, s.Retention, huma.Operation{OperationID: id, Path: path, Summary: summary},
		func(ctx context.Context, selection explore.Selection, in In) (Out, error) {
			out, err := answer(ctx, selection, in)
			return out, explain(err)
		})
}

// explain gives one answer for an issue that does not exist and one that the caller may not see.
func explain(err error) error {
	switch {
	case errors.Is(err, control.ErrNotFound):
		return api.NewProblem(http.StatusNotFound, "no_such_issue", "the issue does not exist, or you have no access to it")
	case errors.Is(err, control.ErrOnlyViewed):
		return api.Forbidden(err.Error())
	}
	return api.Explain(err)
}

// InIssue is the path of an issue.
type InIssue struct {
	ID control.IssueID `path:"id"`
}

func triager(ctx context.Context) control.Triager {
	access := api.AccessFrom(ctx)
	return control.Triager{Project: access.Project, Name: access.Actor, Grants: access.Caller.Grants}
}
