package activity

import (
	"context"
	"log/slog"
	"slices"
)

// LogKey is the attribute by which Plimsoll finds an event's logs.
const LogKey = "correlation_id"

// LogHandler returns a handler that adds the correlation id to what is logged with a context, outside any group.
func LogHandler(next slog.Handler) slog.Handler { return logHandler{Handler: next, ungrouped: next} }

type logHandler struct {
	slog.Handler
	// ungrouped is Handler before its first group, and steps lead from there to Handler.
	ungrouped slog.Handler
	steps     []func(slog.Handler) slog.Handler
}

func (h logHandler) Handle(ctx context.Context, record slog.Record) error {
	id, next := CorrelationID(ctx), h.Handler
	switch {
	case id == "":
	case len(h.steps) == 0:
		record = record.Clone()
		record.AddAttrs(slog.String(LogKey, id))
	default:
		next = h.ungrouped.WithAttrs([]slog.Attr{slog.String(LogKey, id)})
		for _, step := range h.steps {
			next = step(next)
		}
	}
	return next.Handle(ctx, record)
}

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	if len(h.steps) == 0 {
		return LogHandler(h.Handler.WithAttrs(attrs))
	}
	return h.then(func(next slog.Handler) slog.Handler { return next.WithAttrs(slices.Clone(attrs)) })
}

func (h logHandler) WithGroup(name string) slog.Handler {
	return h.then(func(next slog.Handler) slog.Handler { return next.WithGroup(name) })
}

func (h logHandler) then(step func(slog.Handler) slog.Handler) slog.Handler {
	return logHandler{step(h.Handler), h.ungrouped, append(slices.Clip(h.steps), step)}
}
