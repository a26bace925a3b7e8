package otlp

import (
	"encoding/json"
	"net/http"
	"testing"
)

// addInBothTypes seeds a request as JSON and as protobuf.
func addInBothTypes(f *testing.F, requestKind kind, request string) {
	f.Add([]byte(request), true)
	f.Add(protobufOf(f, requestKind, []byte(request)), false)
}

func typeOf(isJSON bool) string { return map[bool]string{true: jsonType, false: protobufType}[isJSON] }

// FuzzSpans relies on the harness to check whatever was stored, and so does FuzzMetrics.
func FuzzSpans(f *testing.F) {
	const ids = `"traceId":"0102030405060708090a0b0c0d0e0f10","spanId":"0102030405060708"`
	for _, more := range []string{
		`"kind":2,"traceState":"a=1","droppedLinksCount":1,"links":[{` + ids + `,` + attributesOf("a", "1") + `}],` + attributesOf("url.path", "/orders/7"),
		`"status":{"code":2,"message":"no"},"events":[{"name":"exception",` + attributesOf("exception.type", "E", "exception.stacktrace", "E: no\n\tat a.B(B.java:1)") + `}]`,
		attributesOf("gen_ai.operation.name", "chat", "gen_ai.request.model", "m", "gen_ai.prompt", "hi"),
	} {
		addInBothTypes(f, traceRequestKind, `{"resourceSpans":[{"resource":{`+attributesOf("service.name", "cart")+`},"scopeSpans":[{"spans":[{`+
			ids+`,"name":"GET","startTimeUnixNano":"1700000000000000000","endTimeUnixNano":"1700000001000000000",`+more+`}]}]}]}`)
	}
	f.Fuzz(func(t *testing.T, request []byte, isJSON bool) {
		h := newHarness(t)
		reply := h.Post("/v1/traces", request, "Content-Type", typeOf(isJSON))
		spans := h.Spans()
		if stored := len(spans) + len(h.Errors()) + len(h.Calls()) + len(h.Bodies()); reply.Code != http.StatusOK && (reply.Code != http.StatusBadRequest || stored > 0) {
			t.Errorf("status %d with %d records stored", reply.Code, stored)
		}
		for _, span := range spans {
			if span.Duration < 0 || len(span.Events) > 0 && !json.Valid(span.Events) || len(span.Links) > 0 && !json.Valid(span.Links) {
				t.Errorf("stored a duration of %v, the events %q and the links %q", span.Duration, span.Events, span.Links)
			}
		}
	})
}

func FuzzMetrics(f *testing.F) {
	for _, metric := range []string{
		gaugeWith(`"asInt":1,` + attributesOf("a.b", "1", "a_b", "2", "job", "mail")),
		metricOf(`"name":"net.io","unit":"By/s","description":"Sent."`, "sum", delta+`"isMonotonic":true,`, `"asDouble":7`),
		metricOf(`"name":"h"`, "histogram", cumulative, `"count":1,"bucketCounts":[1,0],"explicitBounds":[1]`),
		metricOf(`"name":"s"`, "summary", ``, `"quantileValues":[{"quantile":0.5,"value":1}]`),
		metricOf(`"name":"e"`, "exponentialHistogram", delta, `"count":3,"scale":12,"positive":{"offset":-2,"bucketCounts":[0,1,2]}`),
	} {
		addInBothTypes(f, metricsRequestKind, metricsOf(attributesOf("service.name", "cart", "host.name", "web1"), metric))
	}
	f.Fuzz(func(t *testing.T, request []byte, isJSON bool) {
		h := newHarness(t)
		reply := h.Post("/v1/metrics", request, "Content-Type", typeOf(isJSON))
		if stored := h.Metrics().Samples; reply.Code != http.StatusOK && (reply.Code != http.StatusBadRequest || len(stored) > 0) {
			t.Errorf("status %d with %q stored", reply.Code, stored)
		}
	})
}
