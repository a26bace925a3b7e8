package traces

import (
	"context"
	"fmt"
	"slices"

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
	spanID          *clickhouse.Numbers[[8]byte]
}

func newRepeats() *repeats {
	block := clickhouse.NewBlock(&schema.Table{Name: "arrived"})
	return &repeats{
		block:   block,
		project: clickhouse.NewNumbers[uint32](block, schema.Project),
		minute:  clickhouse.NewNumbers[uint32](block, schema.Minute),
		traceID: clickhouse.NewNumbers[[16]byte](block, schema.SpanTraceID),
		spanID:  clickhouse.NewNumbers[[8]byte](block, schema.OwnSpanID),
	}
}

// leaveOut returns the position of the first copy of each span that no other batch has stored.
func (r *repeats) leaveOut(ctx context.Context, writer Writer, batch *load.Batch, spans []identity) ([]int32, error) {
	positions := firstCopies(spans)
	stored, err := r.stored(ctx, writer, batch, spans, positions)
	if len(stored) > 0 {
		positions = slices.DeleteFunc(positions, func(position int32) bool { return stored[spans[position]] })
	}
	return positions, err
}

// firstCopies compares the few spans that most traces have with one another, which is quicker than a map.
func firstCopies(spans []identity) []int32 {
	const few = 32
	positions := make([]int32, 0, len(spans))
	for start, end := 0, 0; start < len(spans); start = end {
		for end < len(spans) && spans[end].sharesRun(&spans[start]) {
			end++
		}
		var seen map[identity]bool
		if end-start > few {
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

func (r *repeats) stored(ctx context.Context, writer Writer, batch *load.Batch, spans []identity, positions []int32) (map[identity]bool, error) {
	r.block.Reset()
	r.block.Rows = len(positions)
	for row, position := range positions {
		span := &spans[position]
		r.project.Set(row, uint32(span.project))
		r.minute.Set(row, span.minute)
		r.traceID.Set(row, span.TraceID)
		r.spanID.Set(row, span.SpanID)
	}
	s := clickhouse.Statement{With: r.block}
	s.SQL = fmt.Sprintf(`SELECT project, minute, trace_id, span_id, kind FROM %s
PREWHERE span_id IN (SELECT span_id FROM arrived)
WHERE %s AND batch != %s AND (project, minute, trace_id) IN (SELECT project, minute, trace_id FROM arrived)`,
		schema.Spans.Name, touched(&s.Parameters, batch), s.Parameters.Uint(batch.ID))
	stored := map[identity]bool{}
	err := writer.Run(ctx, schema.Spans, batch.ID, s, func(row clickhouse.Row) error {
		span := event.SpanIdentity{TraceID: [16]byte(row.Text(2)), SpanID: [8]byte(row.Text(3))}
		span.Kind = event.Named(row.Text(4), event.ConsumerSpan)
		stored[identity{span, event.ProjectID(row.Int(0)), uint32(row.Int(1))}] = true
		return nil
	})
	return stored, err
}

// touched returns a condition on the sort key that holds for all of a batch's rows, and for few others.
func touched(parameters *clickhouse.Parameters, batch *load.Batch) string {
	var projects, minutes []int64
	for _, bucket := range batch.Buckets() {
		projects, minutes = append(projects, int64(bucket.Project)), append(minutes, bucket.Start.Unix())
	}
	slices.Sort(projects)
	slices.Sort(minutes)
	return fmt.Sprintf("project IN %s AND minute IN %s", parameters.Ints(slices.Compact(projects)), parameters.Seconds(slices.Compact(minutes)))
}
