// Package quiz holds the benchmark's queries in each system's language, and works out their true answers from the corpus.
package quiz

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/plimsoll/plimsoll/bench/corpus"
)

// Query is one question, as each system's users would put it. The systems add the time range.
type Query struct {
	Name       string
	Plimsoll   PlimsollRequest
	LogsQL     string
	SQL        string // reads from `logs`, the exporter's table within the time range
	OtherSQL   string // if set, asks the same in another way, and the quicker of the two counts
	OpenSearch OpenSearchRequest

	matches func(*corpus.Row) bool
	oracle  oracle
}

// PlimsollRequest is a GET below a project's path. Without Parameters it has no time range either.
type PlimsollRequest struct {
	Path       string
	Parameters url.Values
}

// OpenSearchRequest is a query string, and the other members of a search's body.
type OpenSearchRequest struct{ Filter, Members string }

// OpenSearchTime stands in an OpenSearchRequest for the field that holds the time.
const OpenSearchTime = "$time"

// aggregation spells buckets that are named after their field, with an optional aggregation within them.
func aggregation(name, buckets, within string) string {
	if within != "" {
		buckets += "," + within
	}
	return fmt.Sprintf(`"aggs":{%q:{%s}}`, name, buckets)
}

func termsOf(field string, limit int, within string) string {
	return aggregation(field, fmt.Sprintf(`"terms":{"field":"%s.keyword","size":%d,"shard_size":1000000}`, field, limit), within)
}

// Subjects are the things in a corpus that queries look for by name.
type Subjects struct {
	Pod, TraceID, RequestID, User string
	// Of one LLM call.
	CallID, CallTime, ResponseID, Conversation string
}

// filter is one condition in each language, and in Go.
type filter struct {
	search, logsQL, sql, lucene string
	matches                     func(*corpus.Row) bool
}

const (
	subjectService = "checkout"
	pageRows       = 100
	topUsers       = 10
	allGroups      = 10_000
)

// logQueries returns the thirteen timed queries on logs. Their words occur in one letter case only, so that
// VictoriaLogs' fast, case-sensitive filters give the same answers as Plimsoll's case-blind ones.
func logQueries(subjects Subjects) []Query {
	return []Query{
		newest("newest 100 errors", errorRows()),
		newest("newest 100 of a service with a phrase", both(serviceRows(subjectService), phrase("hit a timeout"))),
		newest("newest 100 of a pod", podRows(subjects.Pod)),
		levelsPerMinute("counts per minute by level"),
		lookup("rows of a trace id", traceRows(subjects.TraceID)),
		lookup("rows of a request id", requestRows(subjects.RequestID)),
		count("count of a common word", word("completed")),
		count("count of a rare phrase", phrase("connection reset by peer")),
		count("count of an absent word", word("segfault")),
		count("count of a substring", substring("nection")),
		slownessByRoute("p95 of duration by route"),
		usersWithErrors("top ten users among errors"),
		failuresByService("status 500 and above by service"),
	}
}

// Queries returns the timed queries on the key's corpus.
func (k Key) Queries() []Query {
	var queries []Query
	if k.Corpus.Calls {
		for _, query := range callQueries(&k.Subjects) {
			queries = append(queries, query.Query)
		}
		return queries
	}
	if !k.Corpus.Traces {
		return logQueries(k.Subjects)
	}
	for _, query := range spanQueries(k.Corpus, k.Subjects) {
		queries = append(queries, query.Query)
	}
	return queries
}

// CountAll counts every row of the key's corpus.
func (k Key) CountAll() Query {
	if k.Corpus.Faults.Issues > 0 {
		return CountErrors("")
	}
	if k.Corpus.Calls {
		return Query{Name: "count of all calls", Plimsoll: PlimsollRequest{"llm/stats", url.Values{}}}
	}
	if k.Corpus.Traces {
		return countSpans()
	}
	return count("count of all rows", everything())
}

// CountService counts one service's rows.
func CountService(name string) Query { return count("count of a service", serviceRows(name)) }

const wholeRow = "SELECT Timestamp AS time, SeverityText AS level, Body AS message, TraceId AS trace_id, SpanId AS span_id, " +
	"LogAttributes, ResourceAttributes FROM logs WHERE "

// lookup reads all of the few rows that match, newest first.
func lookup(name string, f filter) Query {
	return Query{
		Name:       name,
		Plimsoll:   PlimsollRequest{"logs", url.Values{"q": {f.search}, "limit": {fmt.Sprint(pageRows)}}},
		LogsQL:     f.logsQL + " | sort by (_time desc)",
		SQL:        wholeRow + f.sql + " ORDER BY Timestamp DESC",
		OpenSearch: OpenSearchRequest{f.lucene, fmt.Sprintf(`"size":%d,"sort":{%q:"desc"},"track_total_hits":false`, pageRows, OpenSearchTime)},
		matches:    f.matches,
		oracle:     &newestRows{},
	}
}

func newest(name string, f filter) Query {
	query := lookup(name, f)
	query.LogsQL += fmt.Sprint(" limit ", pageRows)
	query.SQL += fmt.Sprint(" LIMIT ", pageRows)
	return query
}

func statistics(f filter, aggregate, by string, limit int) PlimsollRequest {
	parameters := url.Values{"q": {f.search}, "agg": {aggregate}}
	if by != "" {
		parameters.Set("by", by)
		parameters.Set("limit", fmt.Sprint(limit))
	}
	return PlimsollRequest{"logs/stats", parameters}
}

func count(name string, f filter) Query {
	return Query{
		Name:       name,
		Plimsoll:   statistics(f, "count", "", 0),
		LogsQL:     f.logsQL + " | stats count() value",
		SQL:        "SELECT count() AS value FROM logs WHERE " + f.sql,
		OpenSearch: OpenSearchRequest{f.lucene, `"size":0,"track_total_hits":true`},
		matches:    f.matches,
		oracle:     newCounts(0),
	}
}

func levelsPerMinute(name string) Query {
	request := statistics(everything(), "count", "level", allGroups)
	request.Parameters.Set("step", "1m")
	return Query{
		Name:     name,
		Plimsoll: request,
		LogsQL:   "* | stats by (_time:1m, severity_text) count() value",
		SQL:      "SELECT toStartOfMinute(Timestamp) AS time, SeverityText AS level, count() AS value FROM logs GROUP BY time, level ORDER BY time",
		OpenSearch: OpenSearchRequest{everything().lucene, `"size":0,` + aggregation(TimeField,
			`"date_histogram":{"field":"`+OpenSearchTime+`","fixed_interval":"1m"}`, termsOf(LevelField, allGroups, ""))},
		matches: everything().matches,
		oracle:  newCounts(0, TimeField, LevelField),
	}
}

func slownessByRoute(name string) Query {
	f := both(has(corpus.RouteKey), has(corpus.DurationKey))
	return Query{
		Name:     name,
		Plimsoll: statistics(f, "p95(duration_ms)", corpus.RouteKey, allGroups),
		LogsQL:   f.logsQL + " | stats by (http.route) quantile(0.95, duration_ms) value",
		SQL: "SELECT LogAttributes['http.route'] AS `http.route`, quantile(0.95)(toFloat64OrZero(LogAttributes['duration_ms'])) AS value " +
			"FROM logs WHERE " + f.sql + " GROUP BY 1",
		OpenSearch: OpenSearchRequest{f.lucene, `"size":0,` + termsOf(corpus.RouteKey, allGroups,
			aggregation(ValueField, `"percentiles":{"field":"duration_ms","percents":[95]}`, ""))},
		matches: f.matches,
		oracle:  durationsByRoute{},
	}
}

func usersWithErrors(name string) Query {
	f := both(errorRows(), has(corpus.UserKey))
	return Query{
		Name:     name,
		Plimsoll: statistics(f, "count", corpus.UserKey, topUsers),
		LogsQL:   fmt.Sprintf("%s | top %d by (user.id) hits as value", f.logsQL, topUsers),
		SQL: fmt.Sprintf("SELECT LogAttributes['user.id'] AS `user.id`, count() AS value FROM logs WHERE %s GROUP BY 1 ORDER BY value DESC LIMIT %d",
			f.sql, topUsers),
		OpenSearch: OpenSearchRequest{f.lucene, `"size":0,` + termsOf(corpus.UserKey, topUsers, "")},
		matches:    f.matches,
		oracle:     newCounts(topUsers, corpus.UserKey),
	}
}

func failuresByService(name string) Query {
	const search = corpus.StatusKey + ":>=500"
	return Query{
		Name:     name,
		Plimsoll: statistics(filter{search: search}, "count", "service", allGroups),
		LogsQL:   search + " | stats by (service.name) count() value",
		SQL: "SELECT ServiceName AS `service.name`, count() AS value FROM logs " +
			"WHERE toUInt16OrZero(LogAttributes['" + corpus.StatusKey + "']) >= 500 GROUP BY 1",
		OpenSearch: OpenSearchRequest{search, `"size":0,` + termsOf(corpus.ServiceKey, allGroups, "")},
		matches: func(row *corpus.Row) bool {
			status, _ := row.Attribute(corpus.StatusKey).(int64)
			return status >= 500
		},
		oracle: newCounts(0, corpus.ServiceKey),
	}
}

func everything() filter {
	return filter{"", "*", "true", "*:*", func(*corpus.Row) bool { return true }}
}

func both(a, b filter) filter {
	return filter{a.search + " " + b.search, a.logsQL + " " + b.logsQL, a.sql + " AND " + b.sql, a.lucene + " " + b.lucene,
		func(row *corpus.Row) bool { return a.matches(row) && b.matches(row) }}
}

func keyword(field, value string) string { return fmt.Sprintf("%s.keyword:%q", field, value) }

func errorRows() filter {
	return filter{"level:error", "severity_text:=ERROR", "SeverityText = 'ERROR'", "level.keyword:ERROR",
		func(row *corpus.Row) bool { return row.Level == corpus.Error }}
}

func serviceRows(name string) filter {
	return filter{"service:" + name, `{service.name="` + name + `"}`, "ServiceName = '" + name + "'", keyword(corpus.ServiceKey, name),
		func(row *corpus.Row) bool { return row.Pod.Service == name }}
}

func podRows(name string) filter {
	return filter{"k8s.pod.name:" + name, `{k8s.pod.name="` + name + `"}`, "`__otel_materialized_k8s.pod.name` = '" + name + "'", keyword(corpus.PodKey, name),
		func(row *corpus.Row) bool { return row.Pod.Name == name }}
}

func traceRows(id string) filter {
	return filter{"trace_id:" + id, "trace_id:=" + id, "TraceId = '" + id + "'", keyword("trace_id", id),
		func(row *corpus.Row) bool { return hexID(row.TraceID[:]) == id }}
}

func requestRows(id string) filter {
	return filter{"request.id:" + id, `request.id:="` + id + `"`, "LogAttributes['request.id'] = '" + id + "'", keyword(corpus.RequestIDKey, id),
		func(row *corpus.Row) bool { return row.Attribute(corpus.RequestIDKey) == id }}
}

func has(key string) filter {
	return filter{key + ":*", key + ":*", "mapContains(LogAttributes, '" + key + "')", "_exists_:" + key,
		func(row *corpus.Row) bool { return row.Attribute(key) != nil }}
}

// The SQL for text is written on lower(Body), which is what the exporter's schema indexes.

func substring(text string) filter {
	return filter{"*" + text + "*", "*" + text + "*", "lower(Body) LIKE '%" + text + "%'", "message:*" + text + "*",
		func(row *corpus.Row) bool { return strings.Contains(strings.ToLower(row.Message), text) }}
}

func word(text string) filter {
	return filter{text, text, "hasToken(lower(Body), '" + text + "')", "message:" + text, wholeWords(text)}
}

func phrase(text string) filter {
	return filter{`"` + text + `"`, `"` + text + `"`, "hasAllTokens(lower(Body), '" + text + "') AND " + substring(text).sql,
		`message:"` + text + `"`, wholeWords(text)}
}

func wholeWords(text string) func(*corpus.Row) bool {
	bounded := regexp.MustCompile(`\b` + regexp.QuoteMeta(text) + `\b`)
	return func(row *corpus.Row) bool {
		message := strings.ToLower(row.Message)
		at := strings.Index(message, text)
		return at >= 0 && bounded.MatchString(message[max(0, at-1):])
	}
}
