package clickhouse

import (
	"context"
	"errors"
	"strings"

	"github.com/ClickHouse/ch-go"
	"github.com/ClickHouse/ch-go/proto"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

// startSpan begins the span of a query within a traced request. The driver passes the context that it returns on to the server.
func (p pool) startSpan(ctx context.Context, query *ch.Query) (_ context.Context, end func(error)) {
	id := query.QueryID[strings.LastIndexByte(query.QueryID, ':')+1:] // the lock before it names services and a customer
	name := id[:max(0, strings.LastIndexByte(id, '-'))]
	ctx, span := trace.SpanFromContext(ctx).TracerProvider().Tracer("plimsoll").Start(ctx, "ClickHouse "+name, trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("db.system.name", "clickhouse"), attribute.String("db.query.summary", name), attribute.String("clickhouse.query_id", id)))
	if p.bindsValues {
		span.SetAttributes(attribute.String("db.query.text", query.Body))
	}
	var rows, bytes int64
	if query.OnProgress == nil {
		query.OnProgress = func(_ context.Context, progress proto.Progress) error {
			rows, bytes = rows+int64(progress.Rows), bytes+int64(progress.Bytes)
			return nil
		}
	}
	return ctx, func(err error) {
		span.SetAttributes(attribute.Int64("clickhouse.rows_read", rows), attribute.Int64("clickhouse.bytes_read", bytes))
		if cause := spanFailure(err); cause != "" {
			span.SetStatus(codes.Error, cause)
		}
		span.End()
	}
}

// spanFailure leaves out the server's message, which may quote rows. A read that its caller ended has not failed.
func spanFailure(err error) string {
	if exception, is := errors.AsType[*Exception](err); is {
		return exception.Name
	}
	for _, kind := range []error{ErrTimeout, ErrUnavailable} {
		if errors.Is(err, kind) {
			return kind.Error()
		}
	}
	return ""
}
