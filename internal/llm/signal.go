package llm

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Store reads calls, and what was said in them.
type Store struct {
	*explore.Explorer[*CallRow]
	prices Pricer
}

var (
	rowTexts  = slices.DeleteFunc(slices.Clone(schema.Calls.Fields), func(c schema.Column) bool { return c.IsNumber() || c.IsTruth() })
	rowOthers = []schema.Column{
		schema.Time, schema.Duration, schema.FirstToken, schema.KeyID, schema.HTTPStatus, schema.Streamed,
		schema.Vendor, schema.Usage, schema.Cost, schema.Resource, schema.Scope, schema.Witness,
	}
)

// NewStore returns a Store that quotes by prices.
func NewStore(reader *clickhouse.Reader, catalog *attributes.Catalog, prices Pricer) Store {
	s := Store{&explore.Explorer[*CallRow]{Reader: reader}, prices}
	s.Signal = explore.Signal[*CallRow]{
		Table: schema.Calls, Catalog: catalog,
		Columns: slices.Concat(rowTexts, rowOthers), ReadRow: readRow, Complete: s.complete,
		FrameRows: frameRows, Foresee: s.foresee,
		Exported: []string{
			"time", "service", "environment", "provider", "model", "operation", "status", "duration_ms", "first_token_ms",
			"user", "customer", "conversation", "prompt", "prompt_version",
			"input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens", "estimated", "cost_usd", "pricing",
			"id", "trace_id", "attributes",
		},
	}
	return s
}

func readRow(row clickhouse.Row, attributes event.Object) *CallRow {
	r := &CallRow{Attributes: explore.Object(attributes)}
	for i, column := range rowTexts {
		if text := row.Text(i); query.IsID(column.Name) {
			*r.text(column.Name) = event.HexID(text)
		} else {
			*r.text(column.Name) = string(text)
		}
	}
	row = row.From(len(rowTexts))
	usage, _ := event.ParseUsage(row.Text(7)) // the sink wrote it
	r.setFigures(&event.Call{
		Time: row.Int(0), Duration: row.Int(1), FirstToken: row.Int(2), Key: row.Int(3), HTTPStatus: int(row.Int(4)), Streamed: row.Int(5) != 0,
		Vendor: string(row.Text(6)), Usage: usage, Witness: event.Witness(row.Int(11)),
	})
	r.Cost, r.Resource, r.Scope = knownIf(r.Pricing == schema.Priced, event.Money(row.Int(8))), bytes.Clone(row.Text(9)), bytes.Clone(row.Text(10))
	return r
}

// complete gives a call without a trace that of a span which reported it too.
func (s Store) complete(ctx context.Context, scope query.Scope, rows []*CallRow) error {
	var untraced []*CallRow
	for _, r := range rows {
		if r.conceal(scope); r.TraceID == "" {
			untraced = append(untraced, r)
		}
	}
	echoes, err := s.echoesOf(ctx, scope, untraced)
	for _, r := range untraced {
		if spans := echoes[r.ID]; len(spans) > 0 {
			r.TraceID, r.SpanID = spans[0].traceID, spans[0].spanID
		}
	}
	return err
}

// conceal does for a row what package query does for a search.
func (r *CallRow) conceal(scope query.Scope) {
	if !scope.AllowsBodies(r.Service) {
		r.ErrorMessage = ""
	}
}

// echo is a report of a call that another row counts.
type echo struct{ id, twin, traceID, spanID string }

// echoesOf returns the other reports of some calls by the id of each, the most direct first.
func (s Store) echoesOf(ctx context.Context, scope query.Scope, rows []*CallRow) (map[string][]echo, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	ids, times := make([]string, len(rows)), make([]time.Time, len(rows))
	for i, r := range rows {
		ids[i], times[i] = r.ID, r.Time
	}
	all, err := s.readEchoes(ctx, scope, func(b *query.Builder) []string {
		return []string{b.IDIn(schema.Twin, ids), b.NearAny(times, schema.MaxEchoDistance)}
	})
	echoes := map[string][]echo{}
	for _, e := range all {
		echoes[e.twin] = append(echoes[e.twin], e)
	}
	return echoes, err
}

func (s Store) readEchoes(ctx context.Context, scope query.Scope, conditions func(*query.Builder) []string) ([]echo, error) {
	return explore.Read(ctx, s.Explorer, scope, func(b *query.Builder, _ *attributes.Places) clickhouse.Statement {
		return b.Statement("echoes", "SELECT id, twin, trace_id, span_id "+b.FromEchoes(conditions(b)...)+" ORDER BY witness, time DESC, id")
	}, func(row clickhouse.Row) (echo, error) {
		return echo{event.HexID(row.Text(0)), event.HexID(row.Text(1)), event.HexID(row.Text(2)), event.HexID(row.Text(3))}, nil
	})
}

func frameRows(payload []byte, yield func(*CallRow) bool) error {
	var (
		frame event.Frame
		c     event.Call
		keys  []event.KeyID
	)
	err := frame.Parse(payload)
	for i := 0; err == nil && i < len(frame.Records); i++ {
		if keys, err = frame.DecodeCall(frame.Records[i], &c, keys[:0]); err != nil {
			break
		}
		origin := &frame.Origins[frame.Records[i].Origin]
		r := &CallRow{
			Service: string(origin.Service), Environment: string(origin.Environment), Source: "span",
			ID: event.HexID(c.ID[:]), TraceID: event.HexID(c.TraceID[:]), SpanID: event.HexID(c.SpanID[:]),
			Provider: c.Provider, Operation: c.Operation, Model: c.Model, RequestModel: c.RequestModel, ResponseID: c.ResponseID,
			Status: c.Status.String(), ErrorType: c.ErrorType, ErrorMessage: c.ErrorMessage, FinishReason: c.FinishReason,
			User: c.User, Customer: c.Customer, Conversation: c.Conversation, Prompt: c.Prompt, PromptVersion: c.PromptVersion,
			Attributes: explore.Object(event.AppendSortedObject(nil, c.Attributes)), Resource: bytes.Clone(origin.Resource), Scope: bytes.Clone(origin.Scope),
		}
		if r.setFigures(&c); c.Witness == event.ByProxy {
			r.Source = "proxy"
		}
		if !yield(r) {
			break
		}
	}
	return err
}

// foresee prices a call of a live tail.
func (s Store) foresee(scope query.Scope, r *CallRow) {
	r.conceal(scope)
	pricing, cost := priceOf(s.prices, scope.Lock().Project, r.priceable())
	r.Pricing, r.Cost = pricing, knownIf(pricing == schema.Priced, cost)
}
