package e2e

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// OTLP's numbers.
const (
	serverKind, clientKind = 2, 3
	errorCode              = 2
)

func traceID(n int) string { return fmt.Sprintf("ab%030x", n) }

func spanID(n int) string { return fmt.Sprintf("cd%014x", n) }

func unixNano(at time.Time) string { return fmt.Sprint(at.UnixNano()) }

// serverSpan is an OTLP/JSON root span, with the members of changes in place of its own.
func serverSpan(trace, id int, start time.Time, took time.Duration, changes ...fields) fields {
	span := fields{
		"traceId": traceID(trace), "spanId": spanID(id), "name": "work", "kind": serverKind,
		"startTimeUnixNano": unixNano(start), "endTimeUnixNano": unixNano(start.Add(took)),
	}
	for _, change := range changes {
		maps.Copy(span, change)
	}
	return span
}

func childOf(id int) fields { return fields{"parentSpanId": spanID(id)} }

func failing() fields { return fields{"status": fields{"code": errorCode}} }

// keyValues spells strings and integers as OTLP/JSON attributes.
func keyValues(attributes fields) (list []fields) {
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		kind := "stringValue"
		if _, isInteger := attributes[key].(int); isInteger {
			kind = "intValue"
		}
		list = append(list, fields{"key": key, "value": fields{kind: attributes[key]}})
	}
	return list
}

func spansFrom(resource fields, spans ...fields) string {
	return harness.JSON(fields{"resourceSpans": []fields{{"resource": fields{"attributes": keyValues(resource)}, "scopeSpans": []fields{{"spans": spans}}}}})
}

func spansOf(service string, spans ...fields) string {
	return spansFrom(fields{"service.name": service}, spans...)
}

func spanIDs(spans []harness.Span) (ids []string) {
	for _, span := range spans {
		ids = append(ids, span.SpanID)
	}
	return ids
}

// sameSpans takes no events, links or scope to be the same as an empty list or object.
func sameSpans(t *testing.T, what string, got, want []harness.Span) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d spans, want %d", what, len(got), len(want))
	}
	for i := 0; i < len(got) && !t.Failed(); i++ {
		equal(t, fmt.Sprintf("%s, span %d", what, i), withoutEmpties(got[i]), withoutEmpties(want[i]))
	}
}

func withoutEmpties(span harness.Span) harness.Span {
	span.Events, span.Links = append([]harness.SpanEvent(nil), span.Events...), append([]harness.SpanLink(nil), span.Links...)
	if len(span.Scope) == 0 {
		span.Scope = nil
	}
	return span
}

// rollupsAgree expects the figures of each service, operation and peer to be those of the spans.
func rollupsAgree(t *testing.T, p *harness.Project, spans []harness.Span, parameters ...string) {
	t.Helper()
	groups := map[[4]string][]harness.Span{}
	for _, span := range spans {
		name := [4]string{span.Service, span.Category, span.Operation, span.Peer}
		groups[name] = append(groups[name], span)
	}
	rows := p.Figures(append(parameters, "by=service,category,operation,peer")...)
	equal(t, fmt.Sprint("groups in the rollups ", parameters), len(rows), len(groups))
	for _, got := range rows {
		want := exactFigures(groups[[4]string{got.Group["service"], got.Group["category"], got.Group["operation"], got.Group["peer"]}])
		const microsecond = 1e-3 // to which a rollup rounds its total
		near := func(got, want float64) bool { return math.Abs(got-want) <= want*0.01 }
		if got.Count != want.Count || got.Errors != want.Errors || math.Abs(got.Total-want.Total) > float64(want.Count)*microsecond ||
			!near(got.P50, want.P50) || !near(got.P95, want.P95) || !near(got.P99, want.P99) {
			t.Errorf("the rollups %v:\n got %+v\nwant %+v", parameters, got, want)
		}
	}
}

// exactFigures interpolates percentiles between the nearest two values, as statistics do.
func exactFigures(spans []harness.Span) (figures harness.Figures) {
	var millis []float64
	for _, span := range spans {
		millis = append(millis, float64(span.Nanos)/1e6)
		figures.Count, figures.Total = figures.Count+1, figures.Total+float64(span.Nanos)/1e6
		if span.Status == "error" {
			figures.Errors++
		}
	}
	if slices.Sort(millis); len(millis) > 0 {
		at := func(share float64) float64 {
			whole, fraction := math.Modf(share * float64(len(millis)-1))
			return millis[int(whole)]*(1-fraction) + millis[min(int(whole)+1, len(millis)-1)]*fraction
		}
		figures.P50, figures.P95, figures.P99 = at(0.5), at(0.95), at(0.99)
	}
	return figures
}

// waitSpans expects so many spans, in the rows and in the rollups, and returns them.
func waitSpans(t *testing.T, p *harness.Project, count int) []harness.Span {
	t.Helper()
	p.OfSpans().WaitRows(count)
	spans := p.Spans()
	equal(t, "spans in the list", len(spans), count)
	rollupsAgree(t, p, spans)
	return spans
}
