package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// jaegerTrace is what Grafana's data source reads of a trace.
type jaegerTrace struct {
	TraceID   string
	Warnings  []string
	Processes map[string]struct {
		ServiceName string
		Tags        []jaegerTag
	}
	Spans []struct {
		TraceID, SpanID, ProcessID, OperationName string
		StartTime, Duration                       int64
		Tags                                      []jaegerTag
		References                                []jaegerReference
		Logs                                      []jaegerLog
		Warnings                                  []string
	}
}

type jaegerTag struct {
	Key, Type string
	Value     any
}

type jaegerReference struct{ RefType, TraceID, SpanID string }

type jaegerLog struct {
	Timestamp int64
	Fields    []jaegerTag
}

type jaegerDependency struct {
	Parent, Child string
	CallCount     int
}

func askJaeger(p *harness.Project, route string, parameters ...string) harness.Reply {
	values := url.Values{}
	for _, parameter := range parameters {
		name, value, _ := strings.Cut(parameter, "=")
		values.Add(name, value)
	}
	return p.Do(harness.Request{Method: http.MethodGet, Path: "/jaeger/api" + route + "?" + values.Encode(), Secret: p.Token, Project: fmt.Sprint(p.ID)})
}

func jaegerData[Item any](p *harness.Project, route string, parameters ...string) []Item {
	var reply struct{ Data []Item }
	askJaeger(p, route, parameters...).Into(&reply)
	return reply.Data
}

func TestJaegerShowsATrace(t *testing.T) {
	t.Parallel()
	p, at := suite.NewProject(t), time.Now().Add(-time.Hour).Truncate(time.Second)
	typed := append(keyValues(fields{"count": 7, "order": 9007199254740993, "note": `a "b"`}),
		fields{"key": "cached", "value": fields{"boolValue": true}}, fields{"key": "ratio", "value": fields{"doubleValue": 1}},
		fields{"key": "sizes", "value": fields{"arrayValue": fields{"values": []fields{{"intValue": 1}, {"intValue": 2}}}}})
	p.SendSpans(spansOf("web", serverSpan(1, 1, at, time.Second)))
	p.SendSpans(spansFrom(fields{"service.name": "cart", "host.name": "cart-1"}, serverSpan(1, 2, at.Add(1500), 2500, childOf(1), fields{
		"name": "GET /cart", "attributes": typed, "status": fields{"code": errorCode, "message": "no cart"},
		"events": []fields{{"timeUnixNano": unixNano(at.Add(2000)), "name": "exception", "attributes": keyValues(fields{"exception.type": "Gone"})}},
		"links":  []fields{{"traceId": traceID(2), "spanId": spanID(9)}},
	})))
	waitSpans(t, p, 2)

	// Grafana may add its range, in milliseconds, which need not hold the trace.
	trace := only(t, jaegerData[jaegerTrace](p, "/traces/"+strings.ToUpper(traceID(1)), "start=1000", "end=2000"))
	root, child := trace.Spans[0], trace.Spans[1]
	equal(t, "the ids", []string{trace.TraceID, root.SpanID, child.SpanID, child.TraceID}, []string{traceID(1), spanID(1), spanID(2), traceID(1)})
	equal(t, "the root's references", root.References, []jaegerReference{})
	equal(t, "the name", child.OperationName, "GET /cart")
	equal(t, "the times", []int64{child.StartTime, child.Duration}, []int64{at.UnixMicro() + 1, 2})
	equal(t, "the references", child.References, []jaegerReference{{"CHILD_OF", traceID(1), spanID(1)}, {"FOLLOWS_FROM", traceID(2), spanID(9)}})
	equal(t, "the tags", child.Tags, []jaegerTag{
		{"cached", "bool", true}, {"count", "int64", json.Number("7")}, {"note", "string", `a "b"`}, {"order", "int64", "9007199254740993"},
		{"ratio", "float64", json.Number("1.0")}, {"sizes", "string", "[1,2]"},
		{"span.kind", "string", "server"}, {"otel.status_code", "string", "ERROR"}, {"error", "bool", true}, {"otel.status_description", "string", "no cart"},
	})
	equal(t, "the logs", child.Logs, []jaegerLog{{at.UnixMicro() + 2, []jaegerTag{{"event", "string", "exception"}, {"exception.type", "string", "Gone"}}}})
	equal(t, "the services", []string{trace.Processes[root.ProcessID].ServiceName, trace.Processes[child.ProcessID].ServiceName}, []string{"web", "cart"})
	equal(t, "the process's tags", trace.Processes[child.ProcessID].Tags, []jaegerTag{{"host.name", "string", "cart-1"}})

	askJaeger(p, "/traces/"+traceID(2)).Problem(http.StatusNotFound, "no_such_trace")
	askJaeger(p, "/traces/nonsense").Problem(http.StatusBadRequest, "invalid_request")
}

func TestJaegerMakesATreeOfAnyTrace(t *testing.T) {
	t.Parallel()
	p, at := suite.NewProject(t), time.Now().Add(-time.Hour)
	const first, second = "0000000000000001", "0000000000000002" // the ids that a span would be given
	span := func(id int, name string, changes ...fields) fields {
		return serverSpan(1, id, at.Add(time.Duration(id)), time.Second, append(changes, fields{"name": name, "traceId": "000000000000000000000000000abcde"})...)
	}
	p.SendSpans(spansOf("web", span(1, "call", fields{"kind": clientKind}), span(3, "chicken", childOf(4)), span(4, "egg", childOf(3)),
		span(5, "orphan", fields{"parentSpanId": first})))
	p.SendSpans(spansOf("zipkin", span(1, "serve"), span(2, "work", childOf(1))))
	waitSpans(t, p, 6)

	var got []string
	for _, s := range only(t, jaegerData[jaegerTrace](p, "/traces/abcde")).Spans {
		got = append(got, fmt.Sprint(s.OperationName, " ", s.SpanID, " ", append(s.References, jaegerReference{})[0].SpanID, " ", len(s.Warnings)))
	}
	equal(t, "each span's name, id, parent and warnings", got, []string{
		"call " + spanID(1) + "  0", "serve " + second + " " + spanID(1) + " 1", "work " + spanID(2) + " " + second + " 0",
		"chicken " + spanID(3) + "  1", "egg " + spanID(4) + " " + spanID(3) + " 0", "orphan " + spanID(5) + " " + first + " 0",
	})
}

func TestJaegerSearches(t *testing.T) {
	t.Parallel()
	p, at := suite.NewProject(t), time.Now().Add(-time.Hour).Truncate(time.Minute)
	equal(t, "the services of an empty project", strings.TrimSpace(askJaeger(p, "/services").Body), `{"data":[],"total":0,"limit":0,"offset":0,"errors":null}`)
	tagged := func(name string, attributes fields) fields {
		return fields{"name": name, "attributes": keyValues(attributes)}
	}
	const cart = "shop/cart api"
	p.SendSpans(spansOf("web", serverSpan(1, 1, at.Add(-30*time.Minute), time.Hour), serverSpan(2, 1, at, time.Second), serverSpan(5, 1, at.Add(-3*day), time.Second)))
	p.SendSpans(spansFrom(fields{"service.name": cart, "region": "eu"},
		serverSpan(1, 2, at.Add(1*time.Second), 100*time.Millisecond, childOf(1), tagged("GET /cart", fields{"code": 200, "user": `o'neil "*"`})),
		serverSpan(2, 2, at.Add(2*time.Second), 1200*time.Millisecond, childOf(1), tagged("GET /cart", fields{"code": 500}), failing()),
		serverSpan(3, 2, at.Add(3*time.Second), 500*time.Microsecond, tagged("SELECT", fields{"code": 200}), fields{"kind": clientKind})))
	p.SendSpans(spansFrom(fields{}, serverSpan(4, 1, at, time.Second)))
	waitSpans(t, p, 7)

	equal(t, "the services", jaegerData[string](p, "/services"), []string{cart, "unknown_service", "web"})
	equal(t, "the operations", jaegerData[string](p, "/services/"+url.PathEscape(cart)+"/operations"), []string{"GET /cart", "SELECT"})
	equal(t, "the operations of no service", jaegerData[string](p, "/services/unknown_service/operations"), []string{"work"})

	micros := func(after time.Duration) int64 { return at.Add(after).UnixMicro() }
	for search, want := range map[string][]int{
		"":                         {3, 2, 1},
		"limit=2":                  {3, 2},
		"limit=0&operation=&tags=": {3, 2, 1},
		"operation=GET /cart":      {2, 1},
		"operation=GET":            {},
		`tags={"error":"true"}`:    {2},
		`tags={"error":"false"}`:   {3, 1},
		`tags={"code":"200","region":"eu","span.kind":"server"}`: {1},
		`tags={"user":"o'neil \"*\""}`:                           {1},
		`tags={"user":"*"}`:                                      {},
		`tags={"otel.status_code":"ERROR"}`:                      {2},
		"tag=code:200&tag=span.kind:client":                      {3},
		"minDuration=100ms":                                      {2, 1},
		"minDuration=500us&maxDuration=0.1s":                     {3, 1},
		"maxDuration=499µs":                                      {},
		fmt.Sprintf("start=%d&end=%d", micros(2*time.Second), micros(3*time.Second)): {3, 2},
	} {
		got := []int{}
		for _, trace := range jaegerData[jaegerTrace](p, "/traces", append(strings.Split(search, "&"), "service="+cart)...) {
			n := slices.Index([]string{"", traceID(1), traceID(2), traceID(3)}, trace.TraceID)
			equal(t, "the spans of a result of "+search, len(trace.Spans), map[int]int{1: 2, 2: 2, 3: 1}[n])
			got = append(got, n)
		}
		equal(t, "the traces for "+search, got, want)
	}
	equal(t, "traces of the last two days", len(jaegerData[jaegerTrace](p, "/traces", "service=web")), 2)
	equal(t, "traces of four days", len(jaegerData[jaegerTrace](p, "/traces", "service=web", fmt.Sprint("start=", micros(-4*day)))), 3)
	equal(t, "the trace of no service", only(t, jaegerData[jaegerTrace](p, "/traces", "service=unknown_service")).TraceID, traceID(4))

	for search, cause := range map[string]string{
		"minDuration=fast": "minDuration", "minDuration=2s&maxDuration=1s": "less than", "tags=error=true": "JSON object", "tag=error": "key:value",
	} {
		contains(t, "the refusal of "+search, askJaeger(p, "/traces", strings.Split(search, "&")...).Problem(http.StatusBadRequest, "invalid_request").Detail, cause)
	}
}

func TestJaegerSearchesPastALargeTrace(t *testing.T) {
	t.Parallel()
	p, at := suite.NewProject(t), time.Now().Add(-time.Hour)
	var spans []fields
	for trace := 1; trace <= 120; trace++ {
		spans = append(spans, serverSpan(trace, 1, at.Add(time.Duration(trace)), time.Second))
	}
	for id := 1; id <= 1200; id++ {
		spans = append(spans, serverSpan(999, id, at.Add(time.Duration(id)*time.Millisecond), time.Second))
	}
	p.SendSpans(spansOf("importer", spans...))
	waitSpans(t, p, len(spans))

	found := jaegerData[jaegerTrace](p, "/traces", "service=importer", "limit=2")
	equal(t, "two results", fmt.Sprint(len(found), len(found[0].Spans), found[0].Warnings, found[1].TraceID), "2 1200 []"+traceID(120))
	found = jaegerData[jaegerTrace](p, "/traces", "service=importer")
	equal(t, "results, and the spans of the large one among a hundred", []int{len(found), len(found[0].Spans)}, []int{100, 999})
	contains(t, "its warning", only(t, found[0].Spans[0].Warnings), "first 999 spans")
}

func TestJaegerKeepsProjectsAndServicesApart(t *testing.T) {
	t.Parallel()
	p, at := suite.NewProject(t), time.Now().Add(-time.Hour)
	other := p.NewProject("other")
	secret := fields{"name": hidden, "attributes": keyValues(fields{"note": hidden})}
	p.SendSpans(spansOf("cart", serverSpan(1, 1, at, time.Second), serverSpan(1, 2, at, time.Second, childOf(1), fields{"kind": clientKind})))
	p.SendSpans(spansOf(hidden, serverSpan(1, 3, at, time.Second, childOf(2), secret), serverSpan(2, 1, at, time.Second, secret)))
	waitSpans(t, p, 4)
	cartTeam := p.As(p.Create("/tokens", fields{"name": "cart team", "services": []string{"cart"}}).Token)
	outsider := other.Create("/tokens", fields{"name": "outsider", "role": "admin"}).Token

	for _, route := range []string{"/services", "/services/" + hidden + "/operations", "/traces", "/traces/" + traceID(1), "/traces/" + traceID(2), "/dependencies"} {
		contains(t, route+" for the admin", askJaeger(p, route).OK().Body, hidden)
		lacks(t, route+" for one service", askJaeger(cartTeam, route).Body, hidden)
		lacks(t, route+" in another project", askJaeger(other, route).Body, hidden, "cart")
		askJaeger(p.As(outsider), route).Problem(http.StatusNotFound, "no_such_project")
		askJaeger(p.As(""), route).Problem(http.StatusUnauthorized, "no_token")
		askJaeger(p.As(p.Key), route).Problem(http.StatusForbidden, "ingest_key")
	}
	equal(t, "the spans for one service", len(only(t, jaegerData[jaegerTrace](cartTeam, "/traces")).Spans), 2)
	equal(t, "a search for what is hidden", jaegerData[jaegerTrace](cartTeam, "/traces", "tag=note:"+hidden), []jaegerTrace{})

	// Without the header it is project 1, whoever's token it is.
	unnamed := harness.Request{Method: http.MethodGet, Path: "/jaeger/api/services", Secret: p.Token}
	lacks(t, "project 1", p.Do(unnamed).OK().Body, hidden)
	unnamed.Secret = cartTeam.Token
	p.Do(unnamed).Problem(http.StatusNotFound, "no_such_project")

	other.Set("/limits", fields{"reads_per_minute": 1})
	askJaeger(other, "/services").OK()
	askJaeger(other, "/traces").Problem(http.StatusTooManyRequests, "read_quota")
}

func TestJaegerDependencies(t *testing.T) {
	t.Parallel()
	p, at := suite.NewProject(t), time.Now().Add(-time.Hour).Truncate(time.Minute)
	for trace, start := range []time.Time{at, at.Add(time.Second), at.Add(-5 * time.Hour)} {
		p.SendSpans(spansOf("web", serverSpan(trace, 1, start, time.Second), serverSpan(trace, 2, start, time.Second, childOf(1), fields{"kind": clientKind})))
		p.SendSpans(spansOf("cart", serverSpan(trace, 3, start, time.Second, childOf(2))))
	}
	waitSpans(t, p, 9)
	equal(t, "a day's calls", jaegerData[jaegerDependency](p, "/dependencies"), []jaegerDependency{{"web", "cart", 3}})
	hour := []string{fmt.Sprint("endTs=", at.Add(time.Minute).UnixMilli()), "lookback=3600000"}
	equal(t, "an hour's calls", jaegerData[jaegerDependency](p, "/dependencies", hour...), []jaegerDependency{{"web", "cart", 2}})
}
