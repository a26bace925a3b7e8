package quiz

import (
	"fmt"
	"net/url"
	"time"

	"github.com/plimsoll/plimsoll/bench/corpus"
)

// The names of the queries on spans that have a target.
const (
	TraceByID   = "a trace by id"
	P95PerRoute = "p95 per route"
)

const (
	slowSpan  = 100 * time.Millisecond
	wholeSpan = "SELECT Timestamp AS time, TraceId AS trace_id, SpanId AS span_id, ParentSpanId AS parent_span_id, SpanName AS name, " +
		"lower(SpanKind) AS kind, Duration AS duration_ns, lower(StatusCode) AS status, StatusMessage AS status_message, " +
		"ScopeName, ScopeVersion, SpanAttributes, ResourceAttributes, Events.Timestamp, " +
		"CAST(arrayZip(Events.Name, Events.Attributes), 'Array(Tuple(name String, attributes Map(String, String)))') AS events, " +
		"CAST(arrayZip(Links.TraceId, Links.SpanId), 'Array(Tuple(trace_id String, span_id String))') AS links FROM "
)

// spanQuery is a Query whose SQL reads from `spans`, with what works out its answer.
type spanQuery struct {
	Query
	oracle spanOracle
}

// spanQueries leaves out the searches for a week of spans, which is loaded only for the other two.
func spanQueries(config corpus.Config, subjects Subjects) []spanQuery {
	queries := []spanQuery{traceByID(subjects.TraceID), p95PerRoute()}
	if config.Week {
		return queries
	}
	return append(queries,
		newestSpans("newest 100 errors", "status:error", "StatusCode = 'Error'", func(s *corpus.Span) bool { return s.Failed }),
		newestSpans("newest 100 slow spans of a service", fmt.Sprintf("service:%s duration_ms:>=%d", subjectService, slowSpan.Milliseconds()),
			fmt.Sprintf("ServiceName = '%s' AND Duration >= %d", subjectService, slowSpan),
			func(s *corpus.Span) bool { return s.Duration >= slowSpan && s.Pod.Service == subjectService }),
		newestSpans("newest 100 of a user", corpus.UserKey+":"+subjects.User, fmt.Sprintf("SpanAttributes['%s'] = '%s'", corpus.UserKey, subjects.User),
			func(s *corpus.Span) bool { return s.User == subjects.User }),
		failedSpansByService(),
	)
}

// traceByID has no time range. Its second SQL first looks the trace's times up, as Grafana's ClickHouse plugin does.
func traceByID(id string) spanQuery {
	const order = " ORDER BY Timestamp"
	direct := wholeSpan + "otel.otel_traces WHERE TraceId = '" + id + "'"
	times := " FROM otel.otel_traces_trace_id_ts WHERE TraceId = '" + id + "')"
	return spanQuery{Query: Query{
		Name:     TraceByID,
		Plimsoll: PlimsollRequest{Path: "traces/" + id},
		SQL:      direct + order,
		OtherSQL: direct + " AND Timestamp >= (SELECT min(Start)" + times + " AND Timestamp <= (SELECT max(End) + 1" + times + order,
	}}
}

// p95PerRoute lets the exporter's table group by the span's name, which is in its sorting key.
func p95PerRoute() spanQuery {
	return spanQuery{Query: Query{
		Name:     P95PerRoute,
		Plimsoll: PlimsollRequest{"services", url.Values{"by": {"service," + operationField}, "limit": {"1000"}}},
		SQL: "SELECT ServiceName AS `service.name`, SpanName AS operation, count() AS value, quantile(0.95)(Duration) / 1e6 AS p95_ms " +
			"FROM spans WHERE SpanKind IN ('Server', 'Consumer') GROUP BY 1, 2",
	}}
}

func newestSpans(name, search, sql string, matches func(*corpus.Span) bool) spanQuery {
	return spanQuery{Query{
		Name:     name,
		Plimsoll: PlimsollRequest{"spans", url.Values{"q": {search}, "limit": {fmt.Sprint(pageRows)}}},
		SQL:      fmt.Sprint(wholeSpan, "spans WHERE ", sql, " ORDER BY Timestamp DESC LIMIT ", pageRows),
	}, &latestSpans{matches: matches}}
}

// failedSpansByService names both conventions in SQL. Plimsoll finds either by one name.
func failedSpansByService() spanQuery {
	return spanQuery{Query{
		Name:     "status 500 and above by service",
		Plimsoll: PlimsollRequest{"spans/stats", url.Values{"q": {corpus.StatusKey + ":>=500"}, "by": {"service"}}},
		SQL: "SELECT ServiceName AS `service.name`, count() AS value FROM spans " +
			"WHERE toUInt16OrZero(SpanAttributes['" + corpus.StatusKey + "']) >= 500 " +
			"OR toUInt16OrZero(SpanAttributes['" + corpus.OldStatusKey + "']) >= 500 GROUP BY 1",
	}, failures{newCounts(0, corpus.ServiceKey)}}
}

func countSpans() Query {
	return Query{Name: "count of all spans", Plimsoll: PlimsollRequest{"spans/stats", url.Values{}}, SQL: "SELECT count() AS value FROM spans"}
}
