package e2e

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// demoTraces is as much of OTLP/JSON as the demo's capture uses.
type demoTraces struct {
	ResourceSpans []struct {
		Resource   struct{ Attributes demoAttributes }
		ScopeSpans []struct {
			Scope struct{ Name, Version string }
			Spans []demoSpan
		}
	}
}

type demoSpan struct {
	TraceID, SpanID, ParentSpanID, Name string
	StartTimeUnixNano, EndTimeUnixNano  int64 `json:",string"`
	Kind                                int
	Attributes                          demoAttributes
	Status                              struct {
		Code    int
		Message string
	}
	Events []struct {
		TimeUnixNano int64 `json:",string"`
		Name         string
		Attributes   demoAttributes
	}
	Links []struct {
		TraceID, SpanID string
		Attributes      demoAttributes
	}
}

func (s demoSpan) shown() harness.Span {
	span := harness.Span{
		Time: time.Unix(0, s.StartTimeUnixNano).UTC(), Nanos: s.EndTimeUnixNano - s.StartTimeUnixNano,
		TraceID: s.TraceID, SpanID: s.SpanID, ParentID: s.ParentSpanID, Name: s.Name, Attributes: s.Attributes.flat(),
		Kind:   []string{"unspecified", "internal", "server", "client", "producer", "consumer"}[s.Kind],
		Status: []string{"unset", "ok", "error"}[s.Status.Code], StatusMessage: s.Status.Message,
	}
	for _, event := range s.Events {
		span.Events = append(span.Events, harness.SpanEvent{Time: time.Unix(0, event.TimeUnixNano).UTC(), Name: event.Name, Attributes: event.Attributes.flat()})
	}
	for _, link := range s.Links {
		span.Links = append(span.Links, harness.SpanLink{TraceID: link.TraceID, SpanID: link.SpanID, Attributes: link.Attributes.flat()})
	}
	return span
}

func (r demoTraces) addTo(traces map[string][]harness.Span) {
	for _, origin := range r.ResourceSpans {
		for _, scope := range origin.ScopeSpans {
			for _, sent := range scope.Spans {
				span := sent.shown()
				span.Resource, span.Scope = origin.Resource.Attributes.flat(), fields{}
				span.Service, _ = span.Resource["service.name"].(string)
				for key, value := range map[string]string{"otel.scope.name": scope.Scope.Name, "otel.scope.version": scope.Scope.Version} {
					if value != "" {
						span.Scope[key] = value
					}
				}
				traces[span.TraceID] = append(traces[span.TraceID], span)
			}
		}
	}
}

// asSent drops what the server derives, and orders spans by their ids, since some share a time.
func asSent(spans []harness.Span) []harness.Span {
	for i := range spans {
		spans[i].Category, spans[i].Operation, spans[i].Peer = "", "", ""
	}
	slices.SortFunc(spans, func(a, b harness.Span) int { return cmp.Compare(a.SpanID, b.SpanID) })
	return spans
}

func TestTracesOfTheOpenTelemetryDemo(t *testing.T) {
	t.Parallel()
	bodies, p, want := lines(readFile(t, capture(t, "otel-demo/traces.jsonl"))), projectKeepingAll(t).OfSpans(), map[string][]harness.Span{}
	for _, body := range bodies {
		var request demoTraces
		harness.Decode(t, body, &request)
		request.addTo(want)
		p.SendSpans(body)
	}
	waitSpans(t, p, 547)
	equal(t, "traces", only(t, p.Stats("agg=distinct(trace_id)")).Values["distinct(trace_id)"], 141)
	equal(t, "errors", p.Count("q=status:error"), 107)
	services, _ := suggestions(p, "/spans/values", "field=service")
	equal(t, "spans of each service", services, map[string]int{
		"frontend": 197, "frontend-proxy": 150, "loadgenerator": 83, "productcatalogservice": 40, "flagd": 25, "adservice": 24, "recommendationservice": 16, "checkoutservice": 12,
	})

	orphans := 0
	for id, sent := range want {
		got := p.Trace(id)
		sameSpans(t, "trace "+id, asSent(got), asSent(sent))
		for _, span := range got {
			if span.ParentID != "" && !slices.Contains(spanIDs(got), span.ParentID) {
				orphans++
			}
		}
	}
	equal(t, "spans whose parent is missing", orphans, 1)

	for _, body := range slices.Backward(bodies) {
		p.SendSpans(body)
	}
	waitSpans(t, p, 547)
}

func TestOTLPExampleOfATrace(t *testing.T) {
	t.Parallel()
	body, p := readFile(t, capture(t, "otlp-examples/trace.json")), projectKeepingAll(t)
	p.SendSpans(body)
	waitSpans(t, p, 1)
	sameSpans(t, "the trace", asSent(p.Trace("5B8EFFF798038103D269B633813FC60C")), []harness.Span{{
		Time: time.Unix(1544712660, 0).UTC(), Nanos: int64(time.Second), Service: "my.service", Name: "I'm a server span", Kind: "server", Status: "unset",
		TraceID: "5b8efff798038103d269b633813fc60c", SpanID: "eee19b7ec3c1b174", ParentID: "eee19b7ec3c1b173",
		Attributes: fields{"my.span.attr": "some value"}, Resource: fields{"service.name": "my.service"},
		Scope: fields{"otel.scope.name": "my.library", "otel.scope.version": "1.0.0", "my.scope.attribute": "some scope attribute"},
	}})
}
