package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// agent is a session of the official SDK's client.
type agent struct {
	*mcp.ClientSession
	t *testing.T
}

type bearing string

func (token bearing) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

// connectAgent makes a viewer's token, for some services or for all.
func connectAgent(t *testing.T, p *harness.Project, services ...string) agent {
	t.Helper()
	token := fields{"name": "agent"}
	if services != nil {
		token["services"] = services
	}
	transport := &mcp.StreamableClientTransport{Endpoint: p.URL() + "/mcp", HTTPClient: &http.Client{Transport: bearing(p.Create("/tokens", token).Token)}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	harness.Check(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return agent{session, t}
}

func (a agent) try(tool string, arguments fields) (text string, failed bool) {
	a.t.Helper()
	result, err := a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	harness.Check(a.t, err)
	if text = only(a.t, result.Content).(*mcp.TextContent).Text; len(text) > 32<<10 {
		a.t.Errorf("%s gave %d bytes", tool, len(text))
	}
	return text, result.IsError
}

func (a agent) ask(tool string, arguments fields) string {
	a.t.Helper()
	text, failed := a.try(tool, arguments)
	if failed {
		a.t.Fatalf("%s failed: %s", tool, text)
	}
	return text
}

func (a agent) refused(tool string, arguments fields, explanation ...string) {
	a.t.Helper()
	text, failed := a.try(tool, arguments)
	equal(a.t, "whether "+tool+" failed", failed, true)
	contains(a.t, "the error of "+tool, text, explanation...)
}

func TestEveryToolShowsWhatItsTokenSeesAndNoMore(t *testing.T) {
	t.Parallel()
	p := newTenant(suite.NewProject(t), "other")
	p.hide()
	p.Do(harness.Request{Method: http.MethodPost, Path: "/v1/metrics", Secret: p.Key, Body: harness.JSON(fields{"resourceMetrics": []fields{{
		"resource":     fields{"attributes": keyValues(fields{"service.name": hidden})},
		"scopeMetrics": []fields{{"metrics": []fields{{"name": hidden + "_depth", "gauge": fields{"dataPoints": []fields{{"timeUnixNano": unixNano(p.made.Add(-time.Minute)), "asInt": "7"}}}}}}},
	}}})}).OK()
	p.Create("/alerts", fields{"name": hidden, "signal": "logs", "agg": "count", "above": 1000, "window": "5m"})
	p.WaitRows(1)
	p.findRow()
	calls := []struct {
		tool      string
		arguments fields
		shows     string
	}{
		{"search", fields{"signal": "logs", "q": "plans", "fields": []string{"message", "note"}}, `"rows":[{"message":"classified plans","note":"classified"}]`},
		{"search", fields{"signal": "errors", "fields": []string{"message"}}, `"rows":[{"title":"classified"}]`},
		{"stats", fields{"signal": "spans", "by": []string{"service"}}, `{"group":{"service":"classified"},"values":{"count":2}}`},
		{"stats", fields{"signal": "errors", "by": []string{"service"}, "step": "10m"}, `"series":[{"agg":"count","group":{"service":"classified"},"values":[0,`},
		{"fields", fields{"signal": "logs"}, "classified_key"},
		{"fields", fields{"signal": "activity", "field": "type"}, `"value":"classified"`},
		{"differences", fields{"signal": "spans", "focus": "span_id:" + spanID(1)}, `"focus_count":1,"from":"now-1h","rest_count":1`},
		{"log_patterns", fields{}, "classified plans"},
		{"service_health", fields{}, `"service":"classified"`},
		{"find_id", fields{"id": traceID(1)}, `"service":"classified"`},
		{"get_trace", fields{"trace_id": traceID(1)}, "1000.00ms classified: classified"},
		{"get_trace", fields{"trace_id": traceID(1), "span_id": spanID(1)}, `"note":"classified"`},
		{"list_issues", fields{}, `"title":"classified"`},
		{"get_issue", fields{"id": p.ids["/issues"]}, `"exceptions":[{"type":"classified","value":""}]`},
		{"get_llm_call", fields{"id": p.call}, `"customer":"classified"`},
		{"list_alerts", fields{"all": true}, `"name":"classified"`},
		{"list_metrics", fields{"contains": "DEPTH"}, "classified_depth (gauge)"},
		{"list_metrics", fields{"metric": hidden + "_depth"}, `"job":["classified"]`},
		{"promql", fields{"query": `sum by (job) ({__name__=~".*_depth"})`}, `{"labels":{"job":"classified"},"value":7}`},
		{"promql", fields{"query": `sum by (job) ({__name__=~".*_depth"})`, "from": "now-1h"}, `{"labels":{"job":"classified"},"values":[7`},
	}
	viewer, ofOneService, stranger := connectAgent(t, p.Project), connectAgent(t, p.Project, "cart"), connectAgent(t, p.NewProject("strangers"))
	tried := map[string]bool{"list_projects": true}
	for _, c := range calls {
		tried[c.tool] = true
		contains(t, c.tool, viewer.ask(c.tool, c.arguments), c.shows)
		text, _ := ofOneService.try(c.tool, c.arguments)
		lacks(t, c.tool+" for another service", text, hidden, c.shows)
		c.arguments["project"] = p.ID
		stranger.refused(c.tool, c.arguments, "you have no access")
	}
	lacks(t, "a stranger's projects", stranger.ask("list_projects", fields{}), t.Name())
	for tool, err := range viewer.Tools(t.Context(), nil) {
		harness.Check(t, err)
		equal(t, "whether "+tool.Name+" is tested here and only reads", tried[tool.Name] && tool.Annotations.ReadOnlyHint, true)
	}
}

func TestRepliesFitAModelAndLoseNoRow(t *testing.T) {
	t.Parallel()
	p, start := suite.NewProject(t), time.Now().Add(-time.Minute)
	const count = 150
	var lines []string
	for i := range count {
		lines = append(lines, harness.JSON(fields{"message": strings.Repeat("long ", 2000), "n": 9007199254740993 + i, "note": ""}))
	}
	p.Send(lines...)
	spans := []fields{serverSpan(1, 1, start, time.Second)}
	for id := 2; id < 1000; id++ {
		spans = append(spans, serverSpan(1, id, start, time.Millisecond, childOf(1)))
	}
	p.SendSpans(spansOf("cart", append(spans, serverSpan(1, 1000, start, 1, childOf(1), fields{"status": fields{"code": errorCode, "message": "out of stock"}}))...))
	p.WaitRows(count)
	model, seen, cursor := connectAgent(t, p), map[any]int{}, ""
	for more := true; more; more = cursor != "" {
		var page struct {
			Rows       []struct{ Attributes fields }
			NextCursor string `json:"next_cursor"`
		}
		harness.Decode(t, model.ask("search", fields{"signal": "logs", "limit": 5000, "cursor": cursor}), &page)
		for _, row := range page.Rows {
			seen[row.Attributes["n"]]++
			equal(t, "an empty attribute", row.Attributes["note"], "")
		}
		cursor = page.NextCursor
	}
	equal(t, "the distinct rows of all pages", len(seen), count)
	contains(t, "a row in full", model.ask("search", fields{"signal": "logs", "limit": 1, "full": true}), strings.Repeat("long ", 1999))
	contains(t, "a large trace", model.ask("get_trace", fields{"trace_id": traceID(1)}), `"span_count":1000`, spanID(1000)+" +0.00ms 0.00ms", "FAILED", "out of stock", " more")

	contains(t, "an earlier hour", model.ask("search", fields{"signal": "logs", "to": "2026-01-02T03:00:00Z"}), `"from":"2026-01-02T02:00:00Z"`)

	model.refused("stats", fields{"signal": "logs", "step": "1s"}, "larger step")
	model.refused("search", fields{"signal": "logs", "q": "level:("}, "column 8")
	model.refused("search", fields{"signal": "../keys"}, "logs spans errors")
	model.refused("get_trace", fields{"trace_id": ".."}, "hexadecimal")
	model.refused("promql", fields{"query": "sum("}, "line 1, column")
	p.Set("/limits", fields{"reads_per_minute": 1})
	model.ask("fields", fields{"signal": "logs"})
	model.refused("fields", fields{"signal": "logs"}, "reads_per_minute", "try again in")
}

func TestMCPNeedsABearerToken(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	call := func(secret string) harness.Reply {
		return p.Do(harness.Request{
			Method: http.MethodPost, Path: "/mcp", Secret: secret, Header: map[string]string{"Accept": "application/json, text/event-stream"},
			Body: `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"search","arguments":{"signal":"logs"}}}`,
		})
	}
	call("").Problem(http.StatusUnauthorized, "no_token")
	call(p.Join(fields{"email": fmt.Sprintf("agent%d@example.com", p.ID), "role": "viewer"}).Token).Problem(http.StatusUnauthorized, "no_token")
	call(p.Key).Problem(http.StatusForbidden, "ingest_key")
	contains(t, "the reply to a token of several projects", call(p.Token).OK().Body, "list_projects")
	token := p.Create("/tokens", fields{"name": "agent"})
	p.Call(http.MethodDelete, fmt.Sprint("/tokens/", token.ID), "").OK()
	call(token.Token).Problem(http.StatusUnauthorized, "unknown_token")
}
