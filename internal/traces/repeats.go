package traces

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// repeats finds the spans that were sent before. It asks the table, so it needs no memory of its own and
// forgets nothing in a restart.
type repeats struct {
	block           *clickhouse.Block
	project, minute *clickhouse.Numbers[uint32]
	traceID         *clickhouse.Numbers[[16]byte]
	spanID          *clickhouse.Numbers[uint64]
}

func newRepeats() *repeats {
	block := clickhouse.NewBlock(&schema.Table{Name: "arrived"})
	return &repeats{
		block:   block,
		project: clickhouse.NewNumbers[uint32](block, schema.Project),
		minute:  clickhouse.NewNumbers[uint32](block, schema.Minute),
		traceID: clickhouse.NewNumbers[[16]byte](block, schema.SpanTraceID),
		spanID:  clickhouse.NewNumbers[uint64](block, schema.Column{Name: "id", Type: "UInt64"}),
	}
}

const (
	// resendMinutes is how far back a span is looked for whose time is its arrival.
	resendMinutes = int(load.ResendWindow / time.Minute)
	// maxAsked bounds the memory of one look-up. An ordinary batch needs no second.
	maxAsked = 400_000
)

// leaveOut returns the position of the first copy of each span that no other batch has stored.
func (r *repeats) leaveOut(ctx context.Context, writer Writer, batch uint64, o *order) ([]int32, error) {
	positions, stored := firstCopies(o.spans, o.parted), map[identity]bool{}
	for some := range slices.Chunk(positions, maxAsked) {
		r.block.Reset()
		for _, position := range some {
			r.ask(o.spans[position])
		}
		if err := r.lookUp(ctx, writer, batch, stored); err != nil {
			return nil, err
		}
	}
	for some := range slices.Chunk(o.adrift, maxAsked/resendMinutes) {
		r.block.Reset()
		for _, position := range some {
			for earlier := range o.spans[position].earlier {
				r.ask(earlier)
			}
		}
		if err := r.lookUp(ctx, writer, batch, stored); err != nil {
			return nil, err
		}
	}
	adrift := map[identity]bool{}
	for _, position := range o.adrift {
		span := o.spans[position]
		for earlier := range span.earlier {
			stored[span] = stored[span] || stored[earlier] || adrift[earlier]
		}
		adrift[span] = true
	}
	if len(stored) > 0 {
		positions = slices.DeleteFunc(positions, func(position int32) bool { return stored[o.spans[position]] })
	}
	return positions, nil
}

// earlier yields the span as it would be had it arrived in each of the minutes before.
func (a identity) earlier(yield func(identity) bool) {
	for range resendMinutes {
		if a.minute -= 60; !yield(a) {
			return
		}
	}
}

// firstCopies compares the few spans that most traces have with one another, which is quicker than a map.
// If parted, copies may lie anywhere.
func firstCopies(spans []identity, parted bool) []int32 {
	const few = 32
	positions := make([]int32, 0, len(spans))
	for start, end := 0, 0; start < len(spans); start = end {
		for end < len(spans) && (parted || spans[end].sharesRun(&spans[start])) {
			end++
		}
		var seen map[identity]bool
		if parted || end-start > few {
			seen = make(map[identity]bool, end-start)
		}
		for i := start; i < end; i++ {
			span := &spans[i]
			repeated := seen[*span]
			if seen != nil {
				seen[*span] = true
			} else {
				repeated = slices.ContainsFunc(spans[start:i], func(other identity) bool { return other.SpanID == span.SpanID && other.Kind == span.Kind })
			}
			if !repeated {
				positions = append(positions, int32(i))
			}
		}
	}
	return positions
}

func (r *repeats) ask(span identity) {
	row := r.block.Rows
	r.block.Rows++
	r.project.Set(row, uint32(span.project))
	r.minute.Set(row, span.minute)
	r.traceID.Set(row, span.TraceID)
	r.spanID.Set(row, binary.LittleEndian.Uint64(span.SpanID[:]))
}

// lookUp adds to stored those of the spans asked for that other batches hold, and possibly a few more.
func (r *repeats) lookUp(ctx context.Context, writer Writer, batch uint64, stored map[identity]bool) error {
	s := clickhouse.Statement{With: r.block, Everywhere: true}
	s.SQL = fmt.Sprintf(`SELECT project, minute, trace_id, span_id, kind FROM %s
PREWHERE reinterpretAsUInt64(span_ids) IN (SELECT id FROM arrived)
WHERE batch != %s AND (project, minute, trace_id) IN (SELECT project, minute, trace_id FROM arrived)`, schema.Spans.Name, s.Parameters.Uint(batch))
	return writer.Run(ctx, schema.Spans, batch, s, func(row clickhouse.Row) error {
		span := event.SpanIdentity{TraceID: [16]byte(row.Text(2)), SpanID: [8]byte(row.Text(3))}
		span.Kind = event.Named(row.Text(4), event.ConsumerSpan)
		stored[identity{span, event.ProjectID(row.Int(0)), uint32(row.Int(1))}] = true
		return nil
	})
}
