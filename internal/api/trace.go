package api

import (
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

// trace names the route and never the path or the search, since the traces of all tenants go to one place.
// A caller's own traceparent is ignored, or anyone could decide what is sampled.
func (s *Server) trace(ctx huma.Context, next func(huma.Context)) {
	if s.Tracer == nil {
		next(ctx)
		return
	}
	operation := ctx.Operation()
	traced, span := s.Tracer.Start(ctx.Context(), operation.Method+" "+operation.Path, trace.WithSpanKind(trace.SpanKindServer), trace.WithAttributes(
		attribute.String("http.request.method", operation.Method), attribute.String("http.route", operation.Path)))
	defer span.End()
	if id := span.SpanContext(); id.IsSampled() && !isForCustomers(operation) {
		ctx.SetHeader("Server-Timing", fmt.Sprintf(`traceparent;desc="00-%s-%s-%s"`, id.TraceID(), id.SpanID(), id.TraceFlags()))
	}
	ctx = huma.WithContext(ctx, traced)
	next(ctx)
	if status := ctx.Status(); status != 0 {
		span.SetAttributes(attribute.Int("http.response.status_code", status))
	}
	if ctx.Status() >= http.StatusInternalServerError {
		span.SetStatus(codes.Error, "")
	}
}
