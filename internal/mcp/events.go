package mcp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// rowSize is how much of a row a search shows, unless it is asked for all.
var rowSize = size{characters: 500, items: 50}

type inSignal struct {
	Signal signal `json:"signal" jsonschema:"llm is calls of language models, and activity is what the product's customers are shown."`
	ranged
}

type searchInput struct {
	inSignal
	Sort   string   `json:"sort,omitempty" jsonschema:"A field, with a leading - for descending, such as -duration_ms. By default newest first."`
	Fields []string `json:"fields,omitempty" jsonschema:"Show only these fields or attributes, so that more rows fit."`
	Full   bool     `json:"full,omitempty" jsonschema:"Also show each row's resource (host, pod, version), and long text uncut."`
	Limit  int      `json:"limit,omitempty" jsonschema:"By default 20."`
	Cursor string   `json:"cursor,omitempty" jsonschema:"The next_cursor of the page before."`
}

type statsInput struct {
	inSignal
	By    []string `json:"by,omitempty" jsonschema:"Fields to group by."`
	Agg   []string `json:"agg,omitempty" jsonschema:"Any of count, sum(x), avg(x), min(x), max(x), p50(x) to p99(x), distinct(x) and ratio(search). By default count."`
	Step  string   `json:"step,omitempty" jsonschema:"The width of a bucket, such as 5m, for series over time."`
	Limit int      `json:"limit,omitempty" jsonschema:"The most groups, largest first. By default 20."`
}

type fieldsInput struct {
	inSignal
	Field    string `json:"field,omitempty" jsonschema:"List this field's values, instead of the fields."`
	Contains string `json:"contains,omitempty" jsonschema:"Only the names or values that contain this."`
	Limit    int    `json:"limit,omitempty" jsonschema:"By default 100."`
}

type differencesInput struct {
	inSignal
	Focus     string `json:"focus,omitempty" jsonschema:"A search for the rows in question, such as status:error or duration_ms:>2000."`
	FocusFrom string `json:"focus_from,omitempty" jsonschema:"The start of the time in question."`
	FocusTo   string `json:"focus_to,omitempty"`
}

type patternsInput struct {
	ranged
	Limit int `json:"limit,omitempty" jsonschema:"By default 30."`
}

type healthInput struct {
	ranged
	By    []string `json:"by,omitempty" jsonschema:"Any of service, environment, version, category, operation and peer. By default service."`
	Sort  string   `json:"sort,omitempty" jsonschema:"Such as -errors or -p95_ms. By default -count."`
	Limit int      `json:"limit,omitempty" jsonschema:"By default 50."`
}

func addEventTools(tools *sdk.Server) {
	add(tools, "list_projects", "List the projects that this token reaches.", listProjects)
	add(tools, "search", "Find the rows of a signal. "+searchSyntax, search)
	add(tools, "stats", "Count or aggregate the rows of a signal, by group and over time. "+searchSyntax, stats)
	add(tools, "fields", "List the fields of a signal's rows, or one field's values, the most common first.", fields)
	add(tools, "differences", "Find the fields and values that set the rows in focus apart from the others that match q. "+
		"focus and rest are the shares of each that have the value.", differences)
	add(tools, "log_patterns", "Group log lines by their template, the most common first. Each has a search that finds its lines.", logPatterns)
	add(tools, "service_health", "Give the requests, errors and latency of services or their operations. q takes only the fields of by.", serviceHealth)
}

func listProjects(ctx context.Context, c client, _ struct{}) (reply object, _ error) {
	err := c.get(ctx, "", "/api/v1/projects", nil, &reply)
	return reply, err
}

func search(ctx context.Context, c client, in searchInput) (object, error) {
	page, err := c.within(ctx, in.ranged, "/"+string(in.Signal), parameters{"sort": in.Sort, "limit": limitOf(in.Limit, 20), "cursor": in.Cursor})
	if err != nil {
		return nil, err
	}
	if in.Limit = showRows(page, in.show); in.Limit > 0 {
		return search(ctx, c, in)
	}
	drop(page, "row_ids")
	return page, nil
}

// showRows rewrites a page's rows. If they do not fit, it returns the limit with which to ask again,
// since cutting the page would leave a gap before its cursor.
func showRows(page object, show func(object) any) (lowerLimit int) {
	rows := []any{}
	for _, row := range objectsIn(page, "rows") {
		rows = append(rows, show(row))
	}
	page["rows"] = rows
	if count := max(fitting(rows), 1); count < len(rows) {
		return count
	}
	return 0
}

func (in searchInput) show(row object) any {
	if len(in.Fields) > 0 {
		row = pick(row, in.Fields...)
	} else if !in.Full {
		drop(row, "resource", "scope")
	}
	if in.Full {
		return row
	}
	return rowSize.shrink(row, place{})
}

// pick looks for each field where a search does.
func pick(row object, fields ...string) object {
	picked := object{}
	for _, field := range fields {
		value, found := row[field]
		for _, place := range []string{"attributes", "context", "resource", "scope"} {
			if members, ok := row[place].(object); ok && !found {
				value, found = members[strings.TrimPrefix(field, place+".")]
			}
		}
		if found {
			picked[field] = value
		} else if field == "message" { // errors and spans have it in these
			maps.Copy(picked, pick(row, "title", "name", "status_message"))
		}
	}
	return picked
}

func stats(ctx context.Context, c client, in statsInput) (object, error) {
	reply, err := c.within(ctx, in.ranged, "/"+string(in.Signal)+"/stats", parameters{
		"by": strings.Join(in.By, ","), "agg": strings.Join(in.Agg, ","), "step": in.Step, "limit": limitOf(in.Limit, 20),
	})
	if err != nil || in.Step == "" {
		return reply, err
	}
	var over timeline
	for _, row := range objectsIn(reply, "rows") {
		at, err := time.Parse(time.RFC3339Nano, fmt.Sprint(row["time"]))
		if err != nil {
			return nil, err
		}
		values, _ := row["values"].(object)
		for _, aggregate := range slices.Sorted(maps.Keys(values)) {
			over.add(object{"group": row["group"], "agg": aggregate}, at, values[aggregate])
		}
	}
	drop(reply, "rows")
	return reply, over.addTo(reply)
}

func fields(ctx context.Context, c client, in fieldsInput) (object, error) {
	route := "/fields"
	if in.Field != "" {
		route = "/values"
	}
	return c.within(ctx, in.ranged, "/"+string(in.Signal)+route, parameters{"field": in.Field, "contains": in.Contains, "limit": limitOf(in.Limit, 100)})
}

func differences(ctx context.Context, c client, in differencesInput) (object, error) {
	return c.within(ctx, in.ranged, "/"+string(in.Signal)+"/differences", parameters{
		"focus": in.Focus, "focus_from": in.FocusFrom, "focus_to": in.FocusTo, "limit": "10",
	})
}

func logPatterns(ctx context.Context, c client, in patternsInput) (object, error) {
	reply, err := c.within(ctx, in.ranged, "/logs/patterns", parameters{"limit": limitOf(in.Limit, 30)})
	for _, row := range objectsIn(reply, "rows") {
		drop(row, "trend", "pattern")
	}
	drop(reply, "start", "step_ms")
	return reply, err
}

func serviceHealth(ctx context.Context, c client, in healthInput) (object, error) {
	return c.within(ctx, in.ranged, "/services", parameters{"by": strings.Join(in.By, ","), "sort": in.Sort, "limit": limitOf(in.Limit, 50)})
}
