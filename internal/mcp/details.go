package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

type issuesInput struct {
	inProject
	Q           string `json:"q,omitempty" jsonschema:"A search that an issue's errors match, such as timeout or release:1.4.2."`
	From        string `json:"from,omitempty" jsonschema:"Only issues seen since: RFC 3339, or such as now-1d."`
	Status      string `json:"status,omitempty" jsonschema:"unresolved, resolved, ignored or all. By default unresolved."`
	Service     string `json:"service,omitempty"`
	Environment string `json:"environment,omitempty"`
	Sort        string `json:"sort,omitempty" jsonschema:"-last_seen, -first_seen, -count or -users. By default the first."`
	Limit       int    `json:"limit,omitempty" jsonschema:"By default 20."`
	Cursor      string `json:"cursor,omitempty" jsonschema:"The next_cursor of the page before."`
}

type issueInput struct {
	inProject
	ID      int64  `json:"id"`
	EventID string `json:"event_id,omitempty" jsonschema:"The error to show: its id, latest or oldest. By default latest."`
}

type idInput struct {
	inProject
	ID string `json:"id"`
}

type alertsInput struct {
	inProject
	ID  int64 `json:"id,omitempty" jsonschema:"Show this alert's rule and groups, instead of the list."`
	All bool  `json:"all,omitempty" jsonschema:"Also list the alerts that are well or paused."`
}

func addDetailTools(tools *sdk.Server) {
	add(tools, "find_id", "Find the signals, fields and traces in which any id occurs: of a trace, request, order or customer.", findID)
	add(tools, "get_trace", "Show a trace as a tree, with where its time went and why spans failed. For its logs, search for trace_id:ID.", getTrace)
	add(tools, "list_issues", "List issues, each of which is a group of like errors.", listIssues)
	add(tools, "get_issue", "Show an issue, one of its errors with stack trace and breadcrumbs, and how its errors spread over tags.", getIssue)
	add(tools, "get_llm_call", "Show an LLM call by the id of its row, with its price and, if the token may read them, its messages.", getCall)
	add(tools, "list_alerts", "List the alerts that are firing, pending, failing or without data.", listAlerts)
}

func findID(ctx context.Context, c client, in idInput) (reply object, _ error) {
	err := c.read(ctx, in.inProject, "/find", parameters{"id": in.ID}, &reply)
	return reply, err
}

func getCall(ctx context.Context, c client, in idInput) (reply object, _ error) {
	err := c.read(ctx, in.inProject, "/llm/calls/"+segment(in.ID), nil, &reply)
	body, _ := reply["body"].(object)
	conversation, _ := body["conversation"].(object)
	for raw, read := range map[string]string{"request": "input", "response": "output"} {
		if !isEmpty(conversation[read]) { // or all would be said twice
			drop(body, raw)
		}
	}
	return reply, err
}

func listIssues(ctx context.Context, c client, in issuesInput) (page object, _ error) {
	status := cmp.Or(in.Status, "unresolved")
	if status == "all" {
		status = ""
	}
	if err := c.read(ctx, in.inProject, "/issues", parameters{
		"q": in.Q, "from": in.From, "status": status, "service": in.Service, "environment": in.Environment,
		"sort": in.Sort, "limit": limitOf(in.Limit, 20), "cursor": in.Cursor,
	}, &page); err != nil {
		return nil, err
	}
	if in.Limit = showRows(page, func(row object) any {
		drop(row, "type", "value") // which the title has
		return rowSize.shrink(row, place{})
	}); in.Limit > 0 {
		return listIssues(ctx, c, in)
	}
	return page, nil
}

func getIssue(ctx context.Context, c client, in issueInput) (issue object, _ error) {
	route := fmt.Sprint("/issues/", in.ID)
	if err := c.read(ctx, in.inProject, route, nil, &issue); err != nil {
		return nil, err
	}
	// An issue outlives its errors, so it is shown without what cannot be read.
	var event, tags object
	if err := c.read(ctx, in.inProject, route+"/events/"+segment(cmp.Or(in.EventID, "latest")), nil, &event); err != nil {
		event = object{"unavailable": err.Error()}
	}
	if err := c.read(ctx, in.inProject, route+"/tags", parameters{"limit": "3"}, &tags); err != nil {
		tags = object{"rows": object{"unavailable": err.Error()}}
	}
	drop(event, "grouping", "modules", "sdk", "fingerprint", "issue_id")
	for _, tag := range objectsIn(tags, "rows") {
		for _, value := range objectsIn(tag, "values") {
			drop(value, "q")
		}
	}
	drop(issue, "fingerprints")
	issue["event"], issue["tags"] = event, tags["rows"]
	return issue, nil
}

func listAlerts(ctx context.Context, c client, in alertsInput) (reply object, _ error) {
	if in.ID != 0 {
		err := c.read(ctx, in.inProject, fmt.Sprint("/alerts/", in.ID), nil, &reply)
		drop(reply, "webhook") // with which anyone can post there
		return reply, err
	}
	if err := c.read(ctx, in.inProject, "/alerts", nil, &reply); err != nil {
		return nil, err
	}
	all, rows := objectsIn(reply, "rows"), []any{}
	for _, alert := range all {
		if in.All || !slices.Contains([]any{"ok", "waiting", "paused"}, alert["state"]) {
			rows = append(rows, pick(alert, "id", "name", "state", "since", "value", "firing", "error", "silenced_until"))
		}
	}
	return object{"rows": rows, "total": len(all)}, nil
}
