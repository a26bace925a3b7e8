package traces

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/traces/waterfall"
)

// Waterfall is a trace as its page shows it.
type Waterfall struct {
	waterfall.Analysis
	Truncated bool `json:"truncated" doc:"The trace is too large, and its last spans are left out."`
}

// Analyse lays out the trace, of which an outline is enough.
func (t Trace) Analyse() waterfall.Analysis {
	spans := make([]waterfall.Span, len(t.Spans))
	for i, s := range t.Spans {
		spans[i] = waterfall.Span{
			Label: waterfall.Label{Service: s.Service, Name: s.Name, Kind: s.Kind, Category: s.Category, Operation: s.Operation, Peer: s.Peer},
			ID:    s.SpanID, Parent: s.ParentSpanID, Start: s.Time, Duration: time.Duration(s.DurationNS), Failed: s.Status == "error",
		}
	}
	return waterfall.Analyse(spans)
}

func (s Store) registerWaterfall(routes explore.Routes) {
	operation := huma.Operation{
		OperationID: "get-trace-waterfall", Path: api.ProjectPath + "/traces/{trace_id}/waterfall",
		Summary: "Show a trace's tree, its critical path and where its time went", Middlewares: huma.Middlewares{api.Compress},
	}
	explore.Get(routes, s.Retention, operation, func(ctx context.Context, selection explore.Selection, in InTrace) (Waterfall, error) {
		id, err := ParseID(in.TraceID)
		if err != nil {
			return Waterfall{}, err
		}
		trace, err := s.Outline(ctx, selection.Scope, id)
		if err == nil && len(trace.Spans) == 0 {
			err = ErrNoSuchTrace()
		}
		return Waterfall{trace.Analyse(), trace.Truncated}, err
	})
}
