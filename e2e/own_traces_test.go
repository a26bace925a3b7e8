package e2e

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func TestOwnTracesLeadFromARequestToItsQuery(t *testing.T) {
	t.Parallel()
	receiver, server := suite.NewProject(t), harness.HostClickHouse(t, harness.NewAccounts())
	app := suite.Start(t, harness.Options{Args: server.Args(
		"--clickhouse-console", server.ConsoleLogin(), "--trace-url", receiver.URL(), "--trace-key", receiver.Key)})
	app.Send(hiddenLine)
	app.WaitRows(1)
	viewer := app.As(app.Create("/tokens", fields{"name": "team", "services": []string{hidden}}).Token)

	// traceOf waits for the request's own span, which ends after those of its queries.
	traceOf := func(reply harness.Reply) (id string, request harness.Span, queries []harness.Span) {
		id = strings.Split(reply.Header.Get("Server-Timing"), "-")[1]
		harness.Wait(t, "the trace", func() bool {
			queries = receiver.Spans("q=trace_id:" + id)
			return slices.ContainsFunc(queries, func(span harness.Span) bool { return span.Kind == "server" })
		})
		lacks(t, "the trace", harness.JSON(queries), hidden, fmt.Sprintf("%X", hidden))
		i := slices.IndexFunc(queries, func(span harness.Span) bool { return span.Kind == "server" })
		request = queries[i]
		return id, request, slices.Delete(queries, i, i+1)
	}

	sent := server.Proxy.Tap()
	id, request, queries := traceOf(viewer.Get("/logs/stats", "q=note:"+hidden).OK())
	equal(t, "the request", request.Service+" "+request.Name, "plimsoll GET /api/v1/projects/{project}/logs/stats")
	query := only(t, slices.DeleteFunc(queries, func(span harness.Span) bool { return span.Attributes["db.query.text"] == nil }))
	equal(t, "the query's parent", query.ParentID, request.SpanID)
	contains(t, "the query", harness.JSON(query.Attributes), "FROM log_events", `"clickhouse.rows_read":1`)
	onTheWire, _ := hex.DecodeString(id[:16])
	if slices.Reverse(onTheWire); !bytes.Contains(sent(), onTheWire) || !bytes.Contains(sent(), fmt.Append(nil, query.Attributes["clickhouse.query_id"])) {
		t.Error("ClickHouse was not sent the trace's id and that of the query")
	}

	_, _, queries = traceOf(viewer.Call(http.MethodPost, "/sql", harness.JSON(fields{"sql": "SELECT toInt8('" + hidden + "')"})))
	contains(t, "a user's failed query", harness.JSON(queries), "CANNOT_PARSE_TEXT")
}

func TestTraceSettingsAreChecked(t *testing.T) {
	t.Parallel()
	refusesToStart(t, suite.Run(t, nil, harness.ServeArgs("--data", t.TempDir(), "--trace-url", "collector:4318")...), "--trace-url", "must begin with")
}
