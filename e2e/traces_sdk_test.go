package e2e

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func (via transport) spanExporter(t *testing.T, p *harness.Project) (sdktrace.SpanExporter, error) {
	headers := map[string]string{"Authorization": "Bearer " + p.Key}
	if via.grpc {
		options := []otlptracegrpc.Option{otlptracegrpc.WithEndpointURL("http://" + p.GRPC()), otlptracegrpc.WithHeaders(headers)}
		if via.gzip {
			options = append(options, otlptracegrpc.WithCompressor("gzip"))
		}
		return otlptracegrpc.New(t.Context(), options...)
	}
	options := []otlptracehttp.Option{otlptracehttp.WithEndpointURL(p.URL() + "/v1/traces"), otlptracehttp.WithHeaders(headers)}
	if via.gzip {
		options = append(options, otlptracehttp.WithCompression(otlptracehttp.GzipCompression))
	}
	return otlptracehttp.New(t.Context(), options...)
}

// sendSpans returns once the spans that record ends have been exported.
func (via transport) sendSpans(t *testing.T, p *harness.Project, origin []attribute.KeyValue, record func(trace.TracerProvider)) {
	t.Helper()
	exporter, err := via.spanExporter(t, p)
	harness.Check(t, err)
	provider := sdktrace.NewTracerProvider(sdktrace.WithResource(resource.NewSchemaless(origin...)), sdktrace.WithBatcher(exporter, sdktrace.WithBlocking()))
	record(provider)
	harness.Check(t, provider.Shutdown(t.Context()))
}

// remoteSpan is a span of another process.
func remoteSpan(t *testing.T, state string) trace.SpanContext {
	parsed, err := trace.ParseTraceState(state)
	harness.Check(t, err)
	return trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{0: 0xab, 15: 7}, SpanID: trace.SpanID{0: 0xcd, 7: 7}, TraceState: parsed, TraceFlags: trace.FlagsSampled})
}

func TestTracesFromTheGoSDK(t *testing.T) {
	t.Parallel()
	const traces = 300 // whose spans fill more than one of the SDK's batches
	origin := []attribute.KeyValue{attribute.String("service.name", "shop"), attribute.String("deployment.environment.name", "staging"), attribute.Int("process.pid", 42)}
	for _, via := range []transport{{}, {gzip: true}, {grpc: true}, {grpc: true, gzip: true}} {
		t.Run(fmt.Sprintf("grpc=%t,gzip=%t", via.grpc, via.gzip), func(t *testing.T) {
			t.Parallel()
			p, start := suite.NewProject(t), time.Now().Add(-time.Hour).UTC()
			var want []harness.Span
			via.sendSpans(t, p, origin, func(provider trace.TracerProvider) {
				tracer := provider.Tracer("checkout", trace.WithInstrumentationVersion("1.2.3"), trace.WithInstrumentationAttributes(attribute.Bool("bundled", true)))
				for i := range traces {
					want = append(want, recordOrder(t, tracer, start.Add(time.Duration(i)*time.Second), i)...)
				}
			})
			sameSpans(t, "the list", waitSpans(t, p, len(want)), want)
			sameSpans(t, "one trace", p.Trace(want[15].TraceID), want[15:18])
		})
	}
}

// recordOrder records a trace of three spans, and returns what they must become.
func recordOrder(t *testing.T, tracer trace.Tracer, at time.Time, i int) []harness.Span {
	var want []harness.Span
	record := func(ctx context.Context, kind trace.SpanKind, expected harness.Span, act func(trace.Span)) context.Context {
		expected.Time, expected.Nanos = at.Add(time.Duration(len(want))), int64(1+i)*1_000_003
		if parent := trace.SpanContextFromContext(ctx); parent.IsValid() {
			expected.ParentID = parent.SpanID().String()
		}
		ctx, span := tracer.Start(ctx, expected.Name, trace.WithSpanKind(kind), trace.WithTimestamp(expected.Time))
		act(span)
		span.End(trace.WithTimestamp(expected.Time.Add(time.Duration(expected.Nanos))))
		expected.TraceID, expected.SpanID, expected.Kind = span.SpanContext().TraceID().String(), span.SpanContext().SpanID().String(), kind.String()
		expected.Service, expected.Environment = "shop", "staging"
		expected.Resource = object(t, `{"service.name":"shop","deployment.environment.name":"staging","process.pid":42}`)
		expected.Scope = object(t, `{"otel.scope.name":"checkout","otel.scope.version":"1.2.3","bundled":true}`)
		want = append(want, expected)
		return ctx
	}
	ctx := record(t.Context(), trace.SpanKindServer, harness.Span{
		Name: "POST /orders/{id}", Status: "ok", Category: "request", Operation: "POST /orders/{id}",
		Attributes: object(t, fmt.Sprintf(`{"http.request.method":"POST","http.route":"/orders/{id}","n":%d,"largest":9223372036854775807,
			"share":0.1,"paid":true,"digits":"7","empty":"","sizes":[1,2],"city":"東京\n"}`, i)),
	}, func(span trace.Span) {
		span.SetAttributes(attribute.String("http.request.method", "POST"), attribute.String("http.route", "/orders/{id}"), attribute.Int("n", i),
			attribute.Int64("largest", math.MaxInt64), attribute.Float64("share", 0.1), attribute.Bool("paid", true), attribute.String("digits", "7"),
			attribute.String("empty", ""), attribute.IntSlice("sizes", []int{1, 2}), attribute.String("city", "東京\n"))
		span.SetStatus(codes.Ok, "")
	})
	ctx = record(ctx, trace.SpanKindInternal, harness.Span{
		Name: "charge", Status: "error", StatusMessage: `card "x" declined`, Category: "internal", Attributes: fields{},
		Events: []harness.SpanEvent{
			{Time: at.Add(5), Name: "retry für 東京", Attributes: object(t, `{"smallest":-9223372036854775808,"waits":[0.5,1.5]}`)},
			{Time: at.Add(7), Name: "exception", Attributes: fields{"exception.type": "*errors.errorString", "exception.message": "declined"}},
		},
	}, func(span trace.Span) {
		span.AddEvent("retry für 東京", trace.WithTimestamp(at.Add(5)), trace.WithAttributes(attribute.Int64("smallest", math.MinInt64), attribute.Float64Slice("waits", []float64{0.5, 1.5})))
		span.RecordError(errors.New("declined"), trace.WithTimestamp(at.Add(7)))
		span.SetStatus(codes.Error, `card "x" declined`)
	})
	record(ctx, trace.SpanKindProducer, harness.Span{
		Name: "publish orders", Status: "unset", Category: "queue", Operation: "publish orders", Peer: "kafka orders",
		Attributes: fields{"messaging.system": "kafka", "messaging.destination.name": "orders", "messaging.operation.name": "publish"},
		Links:      []harness.SpanLink{{TraceID: traceID(7), SpanID: spanID(7), Attributes: fields{"batch": true}}},
	}, func(span trace.Span) {
		span.SetAttributes(attribute.String("messaging.system", "kafka"), attribute.String("messaging.destination.name", "orders"), attribute.String("messaging.operation.name", "publish"))
		span.AddLink(trace.Link{SpanContext: remoteSpan(t, ""), Attributes: []attribute.KeyValue{attribute.Bool("batch", true)}})
	})
	return want
}

func TestTracesFromTheNodeSDK(t *testing.T) {
	t.Parallel()
	for _, exporter := range []string{"http", "proto"} { // the first sends JSON
		t.Run(exporter, func(t *testing.T) {
			t.Parallel()
			p, at := suite.NewProject(t), time.Now().Add(-time.Minute).Truncate(time.Second).UTC()
			node := exec.CommandContext(t.Context(), "node", "testdata/node/send.js", exporter, fmt.Sprint(at.Unix()))
			node.Env = append(os.Environ(), "OTEL_EXPORTER_OTLP_ENDPOINT="+p.URL(), "OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20"+p.Key)
			output, err := node.CombinedOutput()
			if err != nil {
				t.Fatalf("%v; make test installs the SDK:\n%s", err, output)
			}
			ids := strings.Fields(string(output))
			request := harness.Span{
				Service: "storefront", Environment: "staging", TraceID: ids[0],
				Resource: fields{"service.name": "storefront", "deployment.environment": "staging"}, Scope: fields{"otel.scope.name": "shop", "otel.scope.version": "1.2.3"},
			}
			query := request
			request.Time, request.Nanos, request.SpanID = at.Add(1), 7_500_000, ids[1]
			request.Name, request.Kind, request.Status, request.Category, request.Operation = "GET", "server", "ok", "request", "GET /orders/{id}"
			request.Attributes = object(t, `{"http.method":"GET","http.target":"/orders/1234?full=1","share":0.1,"paid":true,"sizes":[1,2],"city":"東京"}`)
			query.Time, query.Nanos, query.SpanID, query.ParentID = at.Add(1002), 5_000_000, ids[2], ids[1]
			query.Name, query.Kind, query.Status, query.StatusMessage = "pg.query", "client", "error", "too slow"
			query.Category, query.Operation, query.Peer = "database", "SELECT * FROM orders WHERE id = ?", "postgresql shop"
			query.Attributes = object(t, `{"db.system":"postgresql","db.name":"shop","db.statement":"SELECT * FROM orders WHERE id = $1","otel.dropped_events_count":1}`)
			query.Events = []harness.SpanEvent{
				{Time: at.Add(2003), Name: "retry", Attributes: object(t, `{"after":5}`)},
				{Time: at.Add(3004), Name: "exception", Attributes: fields{
					"exception.type": "TimeoutError", "exception.message": "too slow", "exception.stacktrace": "TimeoutError: too slow\n    at query",
				}},
			}
			query.Links = []harness.SpanLink{{TraceID: ids[0], SpanID: ids[1], TraceState: "vendor=1", Attributes: object(t, `{"attempt":2}`)}}
			waitSpans(t, p, 2)
			sameSpans(t, "the trace", p.Trace(ids[0]), []harness.Span{request, query})
		})
	}
}
