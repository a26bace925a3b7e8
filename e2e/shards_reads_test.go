package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	driver "github.com/ClickHouse/clickhouse-go/v2" //nolint:depguard // the client that Grafana's plugin uses

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// sendApart sends what belongs together in two batches, and so to two shards.
func sendApart(p *harness.Project, at time.Time) {
	usage := fields{"gen_ai.usage.input_tokens": 4000, "gen_ai.usage.output_tokens": 1000}
	parent, child := modelSpan(1, at, "gpt-4o", usage), modelSpan(1, at, "gpt-4o", usage)
	child["spanId"], child["parentSpanId"] = spanID(2), spanID(1) // which retracts its parent
	for i, span := range []fields{parent, child} {
		p.SendSpans(spansOf("assistant", span))
		p.Do(harness.Request{Method: http.MethodPost, Path: "/v1/metrics", Secret: p.Key, Body: harness.JSON(fields{"resourceMetrics": []fields{{
			"scopeMetrics": []fields{{"metrics": []fields{{"name": "depth", "gauge": fields{"dataPoints": []fields{
				{"timeUnixNano": unixNano(at), "asInt": 1}, // resent
				{"timeUnixNano": unixNano(at.Add(time.Duration(i+1) * time.Millisecond)), "asInt": 10},
			}}}}}},
		}}})}).OK()
		p.Send(harness.JSON(fields{"time": stamp(at), "service": "cart", "message": "both"}),
			harness.JSON(fields{"time": stamp(at), "service": fmt.Sprint("only", i), "message": "one", "span_id": spanID(2 - i)}))
		p.WaitLoaded()
	}
}

func TestSQLAndPartialAnswersOnShards(t *testing.T) {
	t.Parallel()
	cluster := harness.HostCluster(t, 2, `<clickhouse><query_log><database>system</database><table>query_log</table>
		<engine>ENGINE = Memory</engine><flush_interval_milliseconds>50</flush_interval_milliseconds></query_log></clickhouse>`)
	app := suite.Start(t, harness.Options{Args: cluster.Args("--sql-listen", "127.0.0.1:0",
		"--clickhouse-reads", fmt.Sprint("127.0.0.1:", cluster.Ports[0]), "--clickhouse-heavy-reads", fmt.Sprint("127.0.0.1:", cluster.Ports[1]))})
	theirs, at := app.NewProject(hidden), time.Now().Add(-time.Minute).Truncate(time.Second)
	for i, service := range []string{"cart", "billing"} {
		sendToEveryView(app.Project, service, i+1, at)
		sendToEveryView(theirs, hidden, i+3, at)
		app.WaitLoaded()
		theirs.WaitLoaded()
	}
	p, alone := app.NewProject("apart"), suite.NewProject(t)
	sendApart(p, at)
	sendApart(alone, at)
	for _, table := range []string{"log_events", "span_events", "llm_calls", "metric_samples"} {
		for _, shard := range cluster.Shards {
			equal(t, "whether a shard has "+table, shard.SQL(fmt.Sprintf("SELECT toString(count() > 0) FROM %s WHERE project = %d", table, p.ID)), []string{"1"})
		}
	}

	cluster.Shards[1].SQL("CREATE TABLE logs ENGINE = MergeTree ORDER BY tuple() AS SELECT 'kept' AS line")
	askSQL(p, "SELECT 1").Problem(http.StatusInternalServerError, "internal")
	equal(t, "another's table of a view's name", cluster.Shards[1].SQL("SELECT line FROM logs"), []string{"kept"})
	cluster.Shards[1].SQL("DROP TABLE logs")
	cluster.Shards[1].SQL("CREATE VIEW logs AS SELECT 'from when it stood alone'")

	testConfinement(t, app, cluster.Shards[0], nil)

	t.Run("SQL answers as on one server", func(t *testing.T) {
		p, alone := p.In(t), alone.In(t)
		const pairs = "SELECT a.service, a.message, b.service FROM logs AS a %s JOIN (SELECT DISTINCT service FROM logs) AS b ON a.service = b.service ORDER BY ALL"
		for _, sql := range []string{
			"SELECT span_id, cost_usd FROM llm",
			"SELECT name, labels, time, value FROM metrics ORDER BY time",
			`SELECT service, count(), uniqExact(span_id) FROM "plimsoll".logs GROUP BY service ORDER BY service`,
			"SELECT service FROM logs WHERE span_id IN (SELECT span_id FROM spans) ORDER BY service",
			"SELECT logs.service, spans.span_id FROM logs JOIN spans USING span_id ORDER BY ALL",
			"SELECT a.service, b.service FROM logs AS a RIGHT JOIN logs AS b ON a.span_id = b.span_id ORDER BY ALL",
			"SELECT service, row_number() OVER (ORDER BY service) FROM logs ORDER BY ALL",
			"SELECT service FROM logs ORDER BY service LIMIT 1 BY service",
			"SELECT logs.service, spans.span_id FROM plimsoll.logs FULL JOIN spans ON logs.span_id = spans.span_id ORDER BY ALL",
			"SELECT uniqExact(n) FROM (SELECT rowNumberInAllBlocks() AS n FROM logs)",
			"SELECT count() FROM logs AS a JOIN logs AS b USING service JOIN logs AS c USING service",
			"SELECT count() FROM logs AS a PASTE JOIN logs AS b",
			"SELECT count() FROM spans AS a JOIN llm AS b USING trace_id",
			"SELECT count() FROM logs AS a LOCAL JOIN logs AS b USING service",
			"WITH RECURSIVE n AS (SELECT span_id FROM spans WHERE parent_span_id = '' UNION ALL SELECT s.span_id FROM spans AS s JOIN n ON s.parent_span_id = n.span_id) SELECT count() FROM n",
			"SELECT toInt32(service) FROM logs WHERE service = 'only0'",
			"SELECT toInt32(service) FROM logs WHERE service = 'only1'",
			fmt.Sprintf(pairs, "RIGHT"), fmt.Sprintf(pairs, "FULL"), fmt.Sprintf(pairs, "ANY"), fmt.Sprintf(pairs, "RIGHT ANTI"), fmt.Sprintf(pairs, "LEFT ANY"),
		} {
			answer := func(p *harness.Project) string {
				text, _, _ := strings.Cut(askSQL(p, sql).Body, `"elapsed_ms"`)
				return text
			}
			equal(t, sql, answer(p), answer(alone))
		}
		equal(t, "the calls", sqlRows(p, "SELECT span_id FROM llm"), `[["`+spanID(2)+`"]]`)
		equal(t, "the samples", sqlRows(p, "SELECT count(), sum(value) FROM metrics"), "[[3,21]]")
		askSQL(p, "SELECT * FROM plimsoll_all.shard_view_logs").Problem(http.StatusBadRequest, "invalid_sql")
	})

	t.Run("heavy reads begin at their own server", func(t *testing.T) {
		p := p.In(t)
		p.Get("/logs/stats", "q=service:light_mark", "from=now-24h").OK()
		p.Get("/logs/stats", "q=service:long_mark", "from=now-2d").OK()
		p.Get("/logs/export", "q=service:export_mark", "from=now-1h").OK()
		askSQL(p, "SELECT count() FROM logs WHERE service = 'sql_mark'").OK()
		const begun = `SELECT DISTINCT extract(query, '([a-z]+)_mark') AS kind FROM system.query_log
			WHERE is_initial_query AND user IN ('reader', 'console') AND kind != '' ORDER BY kind`
		for i, want := range []string{"light", "export long sql"} {
			harness.Wait(t, "only the reads "+want, func() bool { return strings.Join(cluster.Shards[i].SQL(begun), " ") == want })
		}
	})

	const header, warning = "X-Plimsoll-Missing-Shards", "shard main/1 cannot be read"
	var login analyst
	p.Call(http.MethodPost, "/analysts", `{"name":"Grafana"}`).Into(&login)
	port := login.connect(t, app, driver.Options{})
	customer, model := p.Mint("acme", "{}"), connectAgent(t, p)
	cluster.Shards[0].SQL("DROP VIEW plimsoll_all.shard_view_logs") // so that it comes back without
	cluster.Shards[0].Kill()
	harness.Wait(t, "a partial answer", func() bool { return p.Get("/logs").Header.Get(header) == "main/1" })

	equal(t, "the rows that are left", []any{p.Count(), sqlRows(p, "SELECT count() FROM logs")}, []any{2, "[[2]]"})
	for _, reply := range []harness.Reply{p.Get("/logs/stats"), p.Get("/find", "id=x"), askSQL(p, "SELECT count() FROM llm")} {
		contains(t, "a partial answer", reply.OK().Body, `{"missing_shards":["main/1"],"`)
	}
	contains(t, "a trace that is not found", p.Get("/traces/"+traceID(9)).Problem(http.StatusNotFound, "no_such_trace").Detail, warning)
	contains(t, "Prometheus's answer", p.Prom("query", "query=plimsoll:logs_total").OK().Body, `"warnings":["`, warning)
	contains(t, "Jaeger's answer", askJaeger(p, "/services").OK().Body, `"errors":[{"code":503`, warning)
	contains(t, "a tool's answer", model.ask("stats", fields{"signal": "logs"}), warning)
	search := p.CLI("search")
	equal(t, "the lines of a search", len(lines(search.Succeed(t))), 2)
	contains(t, "its warning", search.Stderr.String(), warning)

	for _, reply := range []harness.Reply{p.Get("/logs/export"), p.Call(http.MethodPost, "/sql/export", `{"sql":"SELECT * FROM logs"}`)} {
		contains(t, "a file", reply.Problem(http.StatusServiceUnavailable, "clickhouse_unavailable").Detail, "shard main/1 is missing")
	}
	_, err := firstColumn(t.Context(), port, "SELECT count() FROM logs")
	contains(t, "the port's answer", fmt.Sprint(err), "shard main/1 is missing")
	refused := customer.Get("activity")
	refused.Problem(http.StatusServiceUnavailable, "unavailable")
	lacks(t, "a customer's refusal", fmt.Sprint(refused.Header, refused.Body), "main/1")

	cluster.Shards[0].Start()
	harness.Wait(t, "a whole answer", func() bool { return p.Get("/logs").Header.Get(header) == "" })
	whole := askSQL(p, "SELECT count() FROM logs").OK().Body
	contains(t, "a whole answer", whole, `"rows":[[4]]`)
	lacks(t, "a whole answer", whole, "missing_shards")
}
