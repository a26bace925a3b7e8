package corpus

import (
	"bytes"
	"slices"
	"testing"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

func spanConfig(seed uint64, spans int) Config {
	return Config{Seed: seed, Rows: spans, End: time.Unix(1_800_000_000, 0), Traces: true}
}

func TestSpansFollowTheSeed(t *testing.T) {
	sent := func(seed uint64) []byte {
		return slices.Concat(slices.Collect(Spans(spanConfig(seed, 5000), func([]Span) {}))...)
	}
	if !bytes.Equal(sent(1), sent(1)) || bytes.Equal(sent(1), sent(2)) {
		t.Error("the requests do not depend on the seed alone")
	}
}

// The bounds are what docs/benchmarks.md says of the spans.
func TestSpansAreAsDescribed(t *testing.T) {
	const spans = 100_000
	for seed := range uint64(3) {
		config := spanConfig(seed+1, spans)
		var sizes []int
		var failed, decoded, size int
		routes, services, requestsOf := map[string]bool{}, map[string]bool{}, map[string]map[int]bool{}
		requests := slices.Collect(Spans(config, func(trace []Span) {
			sizes = append(sizes, len(trace))
			for _, span := range trace {
				services[span.Pod.Service], routes[span.Pod.Service+span.Operation] = true, true
			}
		}))
		for i, request := range requests {
			size += len(request)
			for _, span := range decodeSpans(t, request) {
				start := time.Unix(0, int64(span.StartTimeUnixNano))
				if start.Before(config.Start()) || !start.Before(config.End) || span.EndTimeUnixNano <= span.StartTimeUnixNano {
					t.Fatalf("a span out of range: %v", span)
				}
				if decoded++; span.Status.GetCode() == tracepb.Status_STATUS_CODE_ERROR && span.Events[len(span.Events)-1].Name == "exception" {
					failed++
				}
				if requestsOf[string(span.TraceId)] == nil {
					requestsOf[string(span.TraceId)] = map[int]bool{}
				}
				requestsOf[string(span.TraceId)][i] = true
			}
		}
		split := 0
		for _, requests := range requestsOf {
			split += min(1, len(requests)-1)
		}
		within := func(what string, got, low, high float64) {
			if t.Logf("seed %d: %s: %.4g", config.Seed, what, got); got < low || got > high {
				t.Errorf("want %g to %g", low, high)
			}
		}
		within("spans", float64(decoded), spans, spans)
		within("services", float64(len(services)), 20, 20)
		within("routes", float64(len(routes)-len(services)), 180, 220)
		within("shortest trace", float64(slices.Min(sizes)), 1, 1)
		within("longest trace", float64(slices.Max(sizes)), 45, MostSpans)
		within("mean trace", spans/float64(len(sizes)), 8.5, 11.5)
		within("share of errors", float64(failed)/spans, 0.015, 0.025)
		within("share of traces in several requests", float64(split)/float64(len(sizes)), 0.5, 1)
		within("bytes a span", float64(size)/spans, 300, 1500)
	}
}

func decodeSpans(t *testing.T, request []byte) (spans []*tracepb.Span) {
	var data tracepb.TracesData
	if err := proto.Unmarshal(request, &data); err != nil {
		t.Fatal(err)
	}
	for _, resource := range data.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			spans = append(spans, scope.Spans...)
		}
	}
	return spans
}

func BenchmarkSpans(b *testing.B) {
	for range Spans(spanConfig(1, b.N), func([]Span) {}) {
		continue
	}
}
