package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"
)

const (
	tracesPath = "/v1/traces"
	// The last spans get this long to leave when the server stops.
	traceFlushPatience = 2 * time.Second
)

// Tracing is the settings of the server's own traces. The operator chose the address, so the outbound guard does not apply.
type Tracing struct {
	TraceURL   string  `help:"Where to send traces of the server's own API, by OTLP/HTTP; off by default." placeholder:"URL"`
	TraceKey   string  `help:"The bearer token for that address, such as an ingest key." placeholder:"KEY"`
	TraceRatio float64 `help:"The share of requests that are traced." default:"1" placeholder:"SHARE"`
}

func (t Tracing) exporter(ctx context.Context) (trace.SpanExporter, error) {
	address, err := parseWebAddress(t.TraceURL)
	if err != nil {
		return nil, fmt.Errorf("--trace-url: %w", err)
	}
	if !(t.TraceRatio > 0 && t.TraceRatio <= 1) {
		return nil, errors.New("--trace-ratio must be above 0 and at most 1")
	}
	if !strings.HasSuffix(address.Path, tracesPath) {
		address = address.JoinPath(tracesPath)
	}
	options := []otlptracehttp.Option{otlptracehttp.WithEndpointURL(address.String())}
	if t.TraceKey != "" {
		options = append(options, otlptracehttp.WithHeaders(map[string]string{"Authorization": "Bearer " + t.TraceKey}))
	}
	return otlptracehttp.New(ctx, options...)
}

// wireTracing leaves intake untraced, so a server may send its traces to itself.
func (s *server) wireTracing(ctx context.Context, config Config) error {
	if config.Tracing.TraceURL == "" {
		return nil
	}
	exporter, err := config.Tracing.exporter(ctx)
	if err != nil {
		return err
	}
	provider := trace.NewTracerProvider(
		trace.WithBatcher(exporter, trace.WithBatchTimeout(time.Second)),
		trace.WithSampler(trace.ParentBased(trace.TraceIDRatioBased(config.Tracing.TraceRatio))),
		trace.WithResource(resource.NewSchemaless(attribute.String("service.name", "plimsoll"), attribute.String("service.version", s.version))))
	s.api.Tracer = provider.Tracer("plimsoll")
	s.always = append(s.always, func(ctx context.Context) {
		<-ctx.Done()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), traceFlushPatience)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			slog.Warn("the last of the server's own traces were not sent", "cause", err)
		}
	})
	return nil
}
