package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

type sqlResult struct {
	Columns   []struct{ Name, Type string }
	Rows      json.RawMessage
	Truncated bool
}

func askSQL(p *harness.Project, sql string, more ...fields) harness.Reply {
	request := fields{"sql": sql}
	for _, settings := range more {
		maps.Copy(request, settings)
	}
	return p.Call(http.MethodPost, "/sql", harness.JSON(request))
}

// sqlRows returns the rows as the API wrote them.
func sqlRows(p *harness.Project, sql string, more ...fields) string {
	var result sqlResult
	askSQL(p, sql, more...).Into(&result)
	return string(result.Rows)
}

// sendToEveryView stores something of a service, at a time, for each view to show.
func sendToEveryView(p *harness.Project, service string, id int, at time.Time) {
	p.Send(harness.JSON(fields{"time": stamp(at), "service": service, "message": service + " order 17", "note": service, "n": 7}))
	span := chatSpan(id, at, service+" asks", fields{"note": service})
	span["traceId"] = traceID(id)
	p.SendSpans(spansOf(service, span))
	p.Set("/activity/settings", fields{"context_keys": []string{"note"}})
	raise(p, service+"Error", fields{"timestamp": stamp(at), "tags": fields{"service": service}})
	offerCustomerEvents(p, customerEvent(fmt.Sprint(id), "failed", fields{
		"service": service, "time": stamp(at), "stages": fields{"queue": 1.5}, "context": fields{"note": service},
	})).OK()
	sendQueueLength(p, service, at, 3)
}

var sqlViews = []string{"logs", "spans", "errors", "llm", "llm_content", "activity", "metrics"}

func TestSQLShowsEverySignal(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	at := time.Now().Add(-time.Minute).Truncate(time.Second)
	sendToEveryView(p, "cart", 1, at)
	sendQueueLength(p, "cart", at, 3) // again
	p.WaitLoaded()

	for sql, want := range map[string]string{
		`SELECT service, message, attributes['note'], attributes['n'], trace_id FROM logs WHERE message != 'queued'`:                                                     `[["cart","cart order 17","cart","7",""]]`,
		`SELECT trace_id, duration_ms, kind, resource['service.name'], attributes['note'] FROM spans`:                                                                    `[["` + traceID(1) + `",1000,"server","cart","cart"]]`,
		`SELECT error_type, length(fingerprint) FROM errors`:                                                                                                             `[["cartError",32]]`,
		`SELECT model, input_tokens, cost_usd, reasoning_tokens FROM llm`:                                                                                                `[["gpt-4o-mini",1000,0.00075,null]]`,
		`SELECT model, request LIKE '%cart asks%' FROM llm JOIN llm_content USING id`:                                                                                    `[["gpt-4o-mini",1]]`,
		`SELECT customer, outcome, stages, context, latency_ms FROM activity`:                                                                                            `[["acme","failed",{"queue":1.5},{"note":"cart"},null]]`,
		`SELECT service, labels['job'], value, is_delta, toUnixTimestamp(time) FROM metrics WHERE value = 3 AND name_crc32 = CRC32(name) AND hour = toStartOfHour(time)`: fmt.Sprintf(`[["cart","cart",3,false,%d]]`, at.Unix()),
		`select 9007199254740993, nan, [1, NULL], '\xff/', toDateTime64('2027-01-02 03:04:05.000000006', 9); `:                                                           `[[9007199254740993,null,[1,null],"�/","2027-01-02T03:04:05.000000006Z"]]`,
		`SELECT format('{} SETTINGS', 'system.one') AS settings -- numbers(1)`:                                                                                           `[["system.one SETTINGS"]]`,
		`SELECT arrayReduce('quantileExact(0.5)', [1, 2, 3])`:                                                                                                            `[[2]]`,
		`SELECT 'a' AS hostname`:     `[["a"]]`,
		`SELECT * FROM logs WHERE 0`: `[]`,
	} {
		equal(t, sql, sqlRows(p, sql), want)
	}

	var listed struct {
		Rows []struct {
			Name    string
			Columns []struct{ Name, Type string }
		}
	}
	p.Get("/sql/views").Into(&listed)
	equal(t, "the number of views", len(listed.Rows), len(sqlViews))
	for _, view := range listed.Rows {
		var result sqlResult
		askSQL(p, "SELECT * FROM "+view.Name).Into(&result)
		equal(t, "the columns of "+view.Name, result.Columns, view.Columns)
	}

	var examples []struct{ SQL string }
	harness.Decode(t, readFile(t, root+"/web/src/sql/examples.json"), &examples)
	for _, example := range examples {
		askSQL(p, example.SQL, fields{"from": "now-1h"}).OK()
	}
	lacks(t, "the audit log", p.API(http.MethodGet, "/audit", nil).OK().Body, "sql.run")
}

func TestSQLShowsAttributesAsTheyWereSent(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	want := map[string]string{
		"a\"\n\nb": "\"x\"\n\n\x00é", "empty": "", "truth": "true", "whole": "-9007199254740993", "fraction": "0.1", "list": `[1,"a"]`,
		"uuid": "123e4567-e89b-42d3-a456-426614174000", "long": strings.Repeat("text ", 20), "null": "null", "huge": "123456789012345678901234567890",
	}
	sent := fields{"message": "all kinds"}
	for key, text := range want {
		if sent[key] = text; json.Valid([]byte(text)) {
			sent[key] = json.RawMessage(text)
		}
	}
	p.Send(harness.JSON(sent))
	p.SendOTLP(`{"resourceLogs":[{"resource":{"attributes":[{"key":"pid","value":{"intValue":7}},{"key":"none","value":{}}]},"scopeLogs":[{"logRecords":[{}]}]}]}`)
	p.WaitRows(2)
	var attributes [][]map[string]string
	harness.Decode(t, sqlRows(p, "SELECT attributes FROM logs WHERE message != ''"), &attributes)
	equal(t, "the attributes", attributes, [][]map[string]string{{want}})
	equal(t, "a resource", sqlRows(p, "SELECT resource FROM logs WHERE message = ''"), `[[{"none":"null","pid":"7"}]]`)
}

func TestSQLCountsACallOnce(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	start, usage := time.Now().Add(-time.Minute), fields{"gen_ai.usage.input_tokens": 4000, "gen_ai.usage.output_tokens": 1000}
	parent, child := modelSpan(1, start, "gpt-4o", usage), modelSpan(1, start, "gpt-4o", usage)
	child["spanId"], child["parentSpanId"] = spanID(2), spanID(1)
	p.SendSpans(spansOf("assistant", parent))
	p.WaitLoaded()
	p.SendSpans(spansOf("assistant", child)) // which retracts its parent
	p.WaitLoaded()
	equal(t, "the calls", sqlRows(p, "SELECT span_id, cost_usd FROM llm"), `[["`+spanID(2)+`",0.02]]`)
}

func TestSQLTakesARangeAndParameters(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	at := time.Now().Add(-time.Hour)
	p.Send(lineAt(at.Add(-1), "before"), lineAt(at, "first"), lineAt(at.Add(time.Minute), "after"), lineAt(at.Add(-5*day), "old"),
		harness.JSON(fields{"time": stamp(at.Add(1)), "message": "staged", "environment": "st'aging"}))
	p.WaitRows(5)
	const messages = "SELECT groupArray(message) FROM (SELECT message FROM logs ORDER BY time)"
	minute := fields{"from": stamp(at), "to": stamp(at.Add(time.Minute))}
	equal(t, "a range", sqlRows(p, messages, minute), `[[["first","staged"]]]`)
	equal(t, "an environment", sqlRows(p, messages, fields{"environment": "st'aging"}), `[[["staged"]]]`)
	equal(t, "the range as parameters", sqlRows(p, "SELECT toUnixTimestamp64Nano({from:DateTime64(9)}), toUnixTimestamp({to:DateTime}), {step:UInt32}", minute),
		fmt.Sprintf("[[%d,%d,1]]", at.UnixNano(), at.Unix()+60))
	equal(t, "its day", sqlRows(p, "SELECT {from:Date}, {from:Date} = toDate({from:Date})", minute), `[["`+at.UTC().Format(time.DateOnly)+`",1]]`)
	contains(t, "two types", askSQL(p, "SELECT {from:Date}, {from:DateTime}", minute).Problem(http.StatusBadRequest, "invalid_sql").Detail, "both Date and DateTime")
	p.Set("/retention", fields{"logs_days": 2})
	equal(t, "past retention", sqlRows(p, messages, fields{"from": "now-30d"}), `[[["before","first","staged","after"]]]`)

	const awkward = "x' OR 1 = 1 -- \\N\n\t{a:String} é"
	given := fields{"parameters": fields{"a": awkward, "list": []string{awkward, ""}, "one": "b", "none": []string{}, "n": 7, "numbers": []int{1, 2}, "unused": true}}
	equal(t, "values", sqlRows(p, "SELECT {a:String}, {list:Array(String)}, {one:Array(String)}, {none:Array(String)}, {n:Int64}, {numbers:Array(UInt8)}", given),
		harness.JSON([][]any{{awkward, []string{awkward, ""}, []string{"b"}, []string{}, 7, []int{1, 2}}}))
	contains(t, "a list for one value", askSQL(p, "SELECT {list:String}", given).Problem(http.StatusBadRequest, "invalid_sql").Detail, "IN {list:Array(String)}")
	contains(t, "text for a number", askSQL(p, "SELECT {one:Int64}", given).Problem(http.StatusBadRequest, "invalid_sql").Detail, "cannot be parsed as Int64")
	askSQL(p, "SELECT 1", fields{"from": "yesterday"}).Problem(http.StatusBadRequest, "invalid_request")
}

func TestSQLRunsNoFunctionOnWhatIsOutOfRange(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	at := time.Now().Add(-time.Minute).Truncate(time.Minute)
	sendToEveryView(p, "expired", 1, at.Add(10*time.Second))
	sendToEveryView(p, "kept", 2, at.Add(30*time.Second))
	p.WaitLoaded()
	from := fields{"from": stamp(at.Add(20 * time.Second))} // as retention is, until the rows are deleted
	for _, view := range sqlViews {
		for _, fails := range []string{"intDiv(1, time >= {from:DateTime64(9)})", "toInt32(if(time >= {from:DateTime64(9)}, '1', service))"} {
			sql := fmt.Sprintf("SELECT DISTINCT service FROM %s WHERE %s = 1", view, fails)
			equal(t, sql, sqlRows(p, sql, from), `[["kept"]]`)
		}
	}
}

func TestSQLMistakesAreNamed(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	p.WaitReadable()
	for sql, want := range map[string]string{
		"SELECT 'é',\n  'é' frm logs":             "line 2, column 11: syntax error at logs",
		"SELECT 'levl' -- levl\n, levl FROM logs": "line 2, column 3: Unknown expression identifier `levl`. Maybe you meant: ['level']",
		"SELECT level, count() FROM logs":         "line 1, column 8: Column 'level' is not under aggregate function and not in GROUP BY keys",
		"SELECT * FROM log":                       "line 1, column 15: only these can be read: " + strings.Join(sqlViews, ", "),
		"SELECT (1":                               "line 1, column 8: this bracket has no partner",
		"SELECT 'a":                               "line 1, column 8: Single quoted string is not closed",
		"SELECT 1; SELECT 2":                      "line 1, column 9: run one statement at a time",
		"SELECT 1 FORMAT CSV":                     "line 1, column 10: leave out FORMAT; the route decides that",
		"SELECT {service:String}":                 "line 1, column 9: the parameter service has no value",
		"\ndrop table logs":                       "line 2, column 1: only SELECT can be run, not DROP",
		"":                                        "Empty query",

		"SELECT 1" + strings.Repeat(" ", 256<<10): "a query may have at most 262144 bytes",
	} {
		equal(t, fmt.Sprintf("%.50q", sql), askSQL(p, sql).Problem(http.StatusBadRequest, "invalid_sql").Detail, want)
	}
}

func TestSQLResultsAreBounded(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	p.WaitReadable()
	for sql, want := range map[string]string{
		"SELECT arrayJoin(range(10000))":                                     "10000 false",
		"SELECT arrayJoin(range(10001))":                                     "10000 true",
		"SELECT repeat('x', 1000000), arrayJoin(range(40))":                  "33 true",
		"SELECT arrayJoin(range(3)) AS n UNION ALL SELECT arrayJoin([7, 8])": "5 false",
	} {
		var result struct {
			Rows      []json.RawMessage
			Truncated bool
		}
		askSQL(p, sql).Into(&result)
		equal(t, sql, fmt.Sprint(len(result.Rows), result.Truncated), want)
	}
	askSQL(p, "SELECT length(randomString(materialize(1000000000)))").Problem(http.StatusUnprocessableEntity, "query_memory")

	export := func(sql string) harness.Reply {
		return p.Call(http.MethodPost, "/sql/export", harness.JSON(fields{"sql": sql}))
	}
	equal(t, "a file", export(`SELECT '=1+1' AS "@a", -2 AS b, NULL AS c, 'x"y' AS d`).OK().Body, "\ufeff\"'@a\",\"b\",\"c\",\"d\"\r\n\"'=1+1\",-2,,\"x\"\"y\"\r\n")
	equal(t, "the lines of a long file", len(lines(export("SELECT arrayJoin(range(20000))").OK().Body)), 20001)
	export("SELECT repeat('x', 1000000), arrayJoin(range(40))").Problem(http.StatusUnprocessableEntity, "result_too_large")
}
