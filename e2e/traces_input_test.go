package e2e

import (
	"bytes"
	"net/http"
	"strings"
	"testing"
	"time"

	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func TestSpansThatAreRefusedAlone(t *testing.T) {
	t.Parallel()
	p, at := suite.NewProject(t), time.Now().Add(-time.Hour)
	cases := []struct {
		cause  string
		change fields
	}{
		{"trace id", fields{"traceId": nil}},
		{"trace id", fields{"traceId": ""}},
		{"trace id", fields{"traceId": strings.Repeat("0", 32)}},
		{"trace id", fields{"traceId": "abcd"}},
		{"trace id", fields{"traceId": traceID(1) + "00"}},
		{"span id", fields{"spanId": nil}},
		{"span id", fields{"spanId": strings.Repeat("0", 16)}},
		{"span id", fields{"spanId": "abcd"}},
		{"span id", fields{"spanId": traceID(1)}},
		{"spans_days", fields{"startTimeUnixNano": unixNano(at.Add(-15 * day))}},
	}
	for i, c := range cases {
		refused := p.OfferSpans(spansOf("cart", serverSpan(i, 1, at, time.Second), serverSpan(i, 2, at, time.Second, c.change), serverSpan(i, 3, at, time.Second)))
		equal(t, "spans refused for "+harness.JSON(c.change), refused.RejectedSpans, 1)
		contains(t, "the message for "+harness.JSON(c.change), refused.ErrorMessage, c.cause)
	}
	waitSpans(t, p, 2*len(cases))
	equal(t, "bad ids that the owner is told of", p.Refused("invalid_id"), len(cases)-1)
}

func TestPartialSuccessInProtobuf(t *testing.T) {
	t.Parallel()
	p, start := suite.NewProject(t), uint64(time.Now().UnixNano())
	request := func(fill byte) *collectorpb.ExportTraceServiceRequest {
		var spans []*tracepb.Span
		for _, lengths := range [][2]int{{15, 8}, {16, 8}, {16, 9}, {0, 0}} {
			spans = append(spans, &tracepb.Span{
				TraceId: bytes.Repeat([]byte{fill}, lengths[0]), SpanId: bytes.Repeat([]byte{fill}, lengths[1]), StartTimeUnixNano: start, EndTimeUnixNano: start + 1000,
			})
		}
		return &collectorpb.ExportTraceServiceRequest{ResourceSpans: []*tracepb.ResourceSpans{{ScopeSpans: []*tracepb.ScopeSpans{{Spans: spans}}}}}
	}
	body, err := proto.Marshal(request(1))
	harness.Check(t, err)
	export, overHTTP := p.Export(string(body)), &collectorpb.ExportTraceServiceResponse{}
	export.ContentType = "application/x-protobuf"
	harness.Check(t, proto.Unmarshal([]byte(p.Do(export).OK().Body), overHTTP))

	connection, err := grpc.NewClient(p.GRPC(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	harness.Check(t, err)
	t.Cleanup(func() { _ = connection.Close() })
	overGRPC, err := collectorpb.NewTraceServiceClient(connection).Export(metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+p.Key), request(2))
	harness.Check(t, err)

	for _, response := range []*collectorpb.ExportTraceServiceResponse{overHTTP, overGRPC} {
		equal(t, "refused spans", response.GetPartialSuccess().GetRejectedSpans(), 3)
		contains(t, "the message", response.GetPartialSuccess().GetErrorMessage(), "trace id")
	}
	waitSpans(t, p, 2)
}

func TestOddSpansAreKeptAndShown(t *testing.T) {
	t.Parallel()
	p, at := suite.NewProject(t), time.Now().Add(-time.Hour)
	span := func(id int, took time.Duration, changes ...fields) fields {
		return serverSpan(1, id, at.Add(time.Duration(id)), took, changes...)
	}
	body := spansOf("cart",
		span(1, -time.Second), span(2, time.Second, fields{"endTimeUnixNano": nil}),
		span(3, time.Second, fields{"parentSpanId": strings.Repeat("0", 16)}), span(4, time.Second, fields{"parentSpanId": "abcd"}),
		span(5, time.Second, childOf(5)), span(6, time.Second, childOf(7)), span(7, time.Second, childOf(6)), span(8, time.Second, childOf(99)))
	p.SendSpans(body)
	p.SendSpans(body)
	spans := waitSpans(t, p, 8)
	sameSpans(t, "the trace", p.Trace(traceID(1)), spans)

	var parents []string
	for _, span := range spans {
		parents = append(parents, span.ParentID)
	}
	equal(t, "the parents", parents, []string{"", "", "", "", spanID(5), spanID(7), spanID(6), spanID(99)})
	equal(t, "durations without a later end", []int64{spans[0].Nanos, spans[1].Nanos}, []int64{0, 0})
	equal(t, "the end that was sent", spans[0].Attributes, fields{"plimsoll.original_end_time": stamp(at.Add(1 - time.Second))})
	contains(t, "the waterfall", p.Get("/traces/"+traceID(1)+"/waterfall").OK().Body, spanIDs(spans)...)
	for route, reply := range (spanReader{from: at.Add(-time.Hour), to: at.Add(time.Hour)}).replies(p) {
		if reply[0].Status != http.StatusOK {
			t.Errorf("P%s got status %d: %s", route, reply[0].Status, reply[0].Body)
		}
	}
	for _, id := range []string{strings.Repeat("0", 32), "abc", strings.Repeat("z", 32), traceID(1) + "00"} {
		if reply := p.Get("/traces/" + id); reply.Status/100 != http.StatusBadRequest/100 {
			t.Errorf("trace %s got status %d: %s", id, reply.Status, reply.Body)
		}
	}
}

func TestSpanFromTheFuture(t *testing.T) {
	t.Parallel()
	p, start := suite.NewProject(t), time.Now().Add(400*day)
	p.SendSpans(spansOf("cart", serverSpan(1, 1, start, time.Second)))
	waitSpans(t, p, 1)
	span := only(t, p.Trace(traceID(1)))
	equal(t, "its duration", span.Nanos, int64(time.Second))
	equal(t, "its attributes", span.Attributes, fields{"plimsoll.original_time": stamp(start)})
}

func TestEventOfASpanWithoutTimes(t *testing.T) {
	t.Parallel()
	p, sent := suite.NewProject(t), time.Now()
	p.SendSpans(spansOf("cart", serverSpan(1, 1, sent, 0, fields{"startTimeUnixNano": nil, "endTimeUnixNano": nil, "events": []fields{{"name": "retry"}}})))
	span := only(t, waitSpans(t, p, 1))
	equal(t, "the event's time", only(t, span.Events).Time, span.Time)
}
