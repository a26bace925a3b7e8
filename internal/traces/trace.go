package traces

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	// MaxSpans is the most of a trace that is read. Only a trace that never ends has more.
	MaxSpans = 100_000
	// maxTraceBytes holds 50,000 spans with a Kubernetes resource each.
	maxTraceBytes = 128 << 20
)

// Store reads spans as rows, and as traces.
type Store struct{ *explore.Explorer[*Span] }

// Trace is the spans that share a trace id.
type Trace struct {
	Spans     []*Span `json:"spans" nullable:"false" doc:"In order of time."`
	Truncated bool    `json:"truncated" doc:"The trace is too large, and its last spans are left out."`
}

// Trace returns a trace's spans, or only those with a span id if that is not empty.
func (s Store) Trace(ctx context.Context, scope query.Scope, traceID, spanID string) (Trace, error) {
	var search query.And
	if spanID != "" {
		search = append(search, query.Equal(schema.SpanID.Name, spanID))
	}
	from, err := s.locate(ctx, scope, traceID, search)
	if from == nil {
		return Trace{}, err
	}
	return s.readWhole(ctx, scope, from)
}

// Traces returns those of some traces that are stored, in the order of their ids. They share MaxSpans equally.
func (s Store) Traces(ctx context.Context, scope query.Scope, traceIDs []string) (found []Trace, err error) {
	each := MaxSpans/len(traceIDs) - 1 // one more shows that a trace is larger
	all, err := s.readWhole(ctx, scope, func(b *query.Builder) string {
		return fmt.Sprintf("%s LIMIT %d BY trace_id", inOrder(b.From(query.And{}, b.InTraces(traceIDs))), each+1)
	})
	if all.Truncated {
		return nil, explore.InvalidError("these traces are too large to read together; use a lower limit")
	}
	spansOf := map[string][]*Span{}
	for _, span := range all.Spans {
		spansOf[span.TraceID] = append(spansOf[span.TraceID], span)
	}
	for _, id := range traceIDs {
		if spans := spansOf[id]; len(spans) > 0 {
			found = append(found, Trace{spans[:min(len(spans), each)], len(spans) > each})
		}
	}
	return found, err
}

// clauses makes all of a statement that follows its columns.
type clauses func(*query.Builder) string

// locate returns the clauses for those of a trace's spans that match search, or nil if it has none at all.
// ClickHouse plans and runs the two statements sooner than one that holds the other.
func (s Store) locate(ctx context.Context, scope query.Scope, traceID string, search query.Node) (clauses, error) {
	minutes, err := explore.Read(explore.ByKey(ctx), s.Explorer, scope, func(b *query.Builder, _ *attributes.Places) clickhouse.Statement {
		return b.Statement("minutes", b.MinutesOfTrace(traceID))
	}, func(row clickhouse.Row) (int64, error) { return row.Int(0), nil })
	if len(minutes) == 0 {
		return nil, err
	}
	slices.Sort(minutes)
	minutes = slices.Compact(minutes)
	return func(b *query.Builder) string { // without a limit, a trace that never ends would be sorted whole
		return fmt.Sprintf("%s LIMIT %d", inOrder(b.FromTrace(traceID, minutes, search)), MaxSpans+1)
	}, nil
}

func inOrder(from string) string { return from + " ORDER BY time, batch, position" }

func (s Store) readWhole(ctx context.Context, scope query.Scope, from clauses) (Trace, error) {
	var slots attributes.Reader
	return s.read(ctx, scope, from, func(places *attributes.Places) []schema.Column {
		slots = places.Reader()
		return slices.Concat(wholeColumns, slots.Columns())
	}, func(row clickhouse.Row) *Span { return readWhole(row, slots.Read(row.From(len(wholeColumns)))) })
}

// Outline is Trace without attributes, resources, scopes, events and links.
func (s Store) Outline(ctx context.Context, scope query.Scope, traceID string) (Trace, error) {
	from, err := s.locate(ctx, scope, traceID, query.And{})
	if from == nil {
		return Trace{}, err
	}
	return s.read(ctx, scope, from, func(*attributes.Places) []schema.Column { return outlineColumns }, readOutline)
}

func (s Store) read(
	ctx context.Context, scope query.Scope, from clauses, columns func(*attributes.Places) []schema.Column, decode func(clickhouse.Row) *Span,
) (Trace, error) {
	var rows, bytes int
	build := func(b *query.Builder, places *attributes.Places) clickhouse.Statement {
		rows, bytes = 0, 0
		return b.Statement("trace", fmt.Sprintf("SELECT %s %s", schema.Names(columns(places)...), from(b)))
	}
	spans, err := explore.Read(explore.ByKey(ctx), s.Explorer, scope, build, func(row clickhouse.Row) (*Span, error) {
		if rows, bytes = rows+1, bytes+row.Bytes(); rows > MaxSpans || bytes > maxTraceBytes {
			return nil, explore.ErrEnough
		}
		return decode(row), nil
	})
	if errors.Is(err, explore.ErrEnough) {
		return Trace{distinct(spans[:len(spans)-1]), true}, nil
	}
	return Trace{Spans: distinct(spans)}, err
}

// distinct drops the copies that loading cannot tell: those that start in another minute.
func distinct(spans []*Span) []*Span {
	seen := make(map[[3]string]bool, len(spans))
	return slices.DeleteFunc(spans, func(s *Span) bool {
		key := [3]string{s.TraceID, s.SpanID, s.Kind}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

var hexDigits = regexp.MustCompile(`^[0-9a-fA-F]{1,32}$`)

// ParseID returns a trace id as it is stored. Jaeger and Zipkin leave out leading zeros.
func ParseID(text string) (string, error) {
	if !hexDigits.MatchString(text) {
		return "", explore.InvalidError("a trace id is up to 32 hexadecimal digits")
	}
	return strings.Repeat("0", 32-len(text)) + strings.ToLower(text), nil
}

// InTrace is the parameters of a read of one trace, which needs no range of time.
type InTrace struct {
	api.InProject
	explore.Everything
	TraceID string `path:"trace_id" maxLength:"100"`
}

type traceInput struct {
	InTrace
	SpanID string `query:"span_id" pattern:"^[0-9a-fA-F]{16}$" doc:"Only this span."`
}

// ErrNoSuchTrace is also the answer for a trace of another project, or of services that the caller may not see.
func ErrNoSuchTrace() error {
	return api.NewProblem(http.StatusNotFound, "no_such_trace", "no such span is stored; it may have expired, been sampled out or still be on its way")
}

// Register adds the routes of spans and traces.
func (s Store) Register(routes explore.Routes) {
	s.Explorer.Register(routes)
	s.registerWaterfall(routes)
	explore.Get(routes, s.Retention, huma.Operation{OperationID: "get-trace", Path: api.ProjectPath + "/traces/{trace_id}", Summary: "Show a trace's spans"},
		func(ctx context.Context, selection explore.Selection, in traceInput) (Trace, error) {
			id, err := ParseID(in.TraceID)
			if err != nil {
				return Trace{}, err
			}
			trace, err := s.Trace(ctx, selection.Scope, id, in.SpanID)
			if err == nil && len(trace.Spans) == 0 {
				err = ErrNoSuchTrace()
			}
			return trace, err
		})
}
