package e2e

import (
	"fmt"
	"math"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploggrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploghttp"
	"go.opentelemetry.io/otel/log"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/trace"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// transport is one way in which the OpenTelemetry SDK can send.
type transport struct{ grpc, gzip bool }

func (via transport) exporter(t *testing.T, p *harness.Project) (sdklog.Exporter, error) {
	headers := map[string]string{"Authorization": "Bearer " + p.Key}
	if via.grpc {
		options := []otlploggrpc.Option{otlploggrpc.WithEndpointURL("http://" + p.GRPC()), otlploggrpc.WithHeaders(headers)}
		if via.gzip {
			options = append(options, otlploggrpc.WithCompressor("gzip"))
		}
		return otlploggrpc.New(t.Context(), options...)
	}
	options := []otlploghttp.Option{otlploghttp.WithEndpointURL(p.URL() + "/v1/logs"), otlploghttp.WithHeaders(headers)}
	if via.gzip {
		options = append(options, otlploghttp.WithCompression(otlploghttp.GzipCompression))
	}
	return otlploghttp.New(t.Context(), options...)
}

// send returns once what emit logs has been exported.
func (via transport) send(t *testing.T, p *harness.Project, origin []attribute.KeyValue, emit func(*sdklog.LoggerProvider)) {
	t.Helper()
	exporter, err := via.exporter(t, p)
	harness.Check(t, err)
	provider := sdklog.NewLoggerProvider(sdklog.WithResource(resource.NewSchemaless(origin...)), sdklog.WithProcessor(sdklog.NewBatchProcessor(exporter)))
	emit(provider)
	harness.Check(t, provider.Shutdown(t.Context()))
}

func TestOpenTelemetrySDK(t *testing.T) {
	t.Parallel()
	const records = 1200 // more than two of the SDK's batches
	origin := []attribute.KeyValue{attribute.String("service.name", "shop"), attribute.String("deployment.environment.name", "staging"), attribute.Int("process.pid", 42)}
	for _, via := range []transport{{}, {gzip: true}, {grpc: true}, {grpc: true, gzip: true}} {
		t.Run(fmt.Sprintf("grpc=%t,gzip=%t", via.grpc, via.gzip), func(t *testing.T) {
			t.Parallel()
			p, start := suite.NewProject(t), time.Now().Add(-time.Minute).UTC()
			var want []harness.Row
			via.send(t, p, origin, func(provider *sdklog.LoggerProvider) {
				logger := provider.Logger("checkout", log.WithInstrumentationVersion("1.2.3"), log.WithInstrumentationAttributes(attribute.Bool("bundled", true)))
				for i := range records {
					want = append(want, emitEveryType(t, logger, start.Add(time.Duration(i)), i))
				}
			})
			p.WaitRows(records)
			for i, row := range p.Rows() {
				if equal(t, fmt.Sprint("row ", i), row, want[i]); t.Failed() {
					return
				}
			}
			equal(t, "rows of one trace", p.Messages("q=trace_id:"+want[7].TraceID), []string{want[7].Message})
		})
	}
}

// emitEveryType logs one record, and returns the row that it must become.
func emitEveryType(t *testing.T, logger log.Logger, at time.Time, i int) harness.Row {
	span := trace.SpanContextConfig{TraceID: trace.TraceID{0xab, 14: byte(i >> 8), 15: byte(i)}, SpanID: trace.SpanID{0xcd, 7: byte(i)}}
	message := fmt.Sprintf("order %d für 東京\n\tsecond line", i)
	var record log.Record
	record.SetTimestamp(at)
	record.SetSeverity(log.SeverityWarn2)
	record.SetSeverityText("Notable")
	record.SetEventName("order.placed")
	record.SetBody(attribute.StringValue(message))
	record.AddAttributes(
		attribute.Int("n", i), attribute.Int64("largest", math.MaxInt64), attribute.Int64("smallest", math.MinInt64),
		attribute.Float64("share", 0.1), attribute.Bool("paid", i%2 == 0), attribute.String("digits", "7"), attribute.String("empty", ""),
		attribute.ByteSlice("bytes", []byte{0, 1, 255}), attribute.KeyValue{Key: "nothing"},
		attribute.Slice("list", attribute.IntValue(1), attribute.StringValue("two"), attribute.BoolValue(false)),
		attribute.Map("cart", attribute.Int("items", 3), attribute.Map("owner", attribute.String("name", "x"))))
	logger.Emit(trace.ContextWithSpanContext(t.Context(), trace.NewSpanContext(span)), record)

	return harness.Row{
		Time: at, Service: "shop", Environment: "staging", Level: "warn", SeverityNumber: 14, SeverityText: "Notable",
		Message: message, TraceID: span.TraceID.String(), SpanID: span.SpanID.String(),
		Attributes: object(t, fmt.Sprintf(`{"n":%d,"largest":9223372036854775807,"smallest":-9223372036854775808,"share":0.1,"paid":%t,
			"digits":"7","empty":"","bytes":"AAH/","nothing":null,"list":[1,"two",false],"cart":{"items":3,"owner":{"name":"x"}},
			"event.name":"order.placed"}`, i, i%2 == 0)),
		Resource: object(t, `{"service.name":"shop","deployment.environment.name":"staging","process.pid":42}`),
		Scope:    object(t, `{"otel.scope.name":"checkout","otel.scope.version":"1.2.3","bundled":true}`),
	}
}
