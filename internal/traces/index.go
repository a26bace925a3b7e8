package traces

import (
	"cmp"
	"context"
	"slices"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// index lists the minutes of a batch's traces, so that a trace can be found by its id alone.
type index struct {
	block                *clickhouse.Block
	project, key, minute *clickhouse.Numbers[uint32]
	class                *clickhouse.Numbers[uint16]
	entries              []entry
}

type entry struct {
	project     event.ProjectID
	key, minute uint32
	class       uint16
}

func newIndex() *index {
	block := clickhouse.NewBlock(schema.TraceMinutes)
	return &index{
		block:   block,
		project: clickhouse.NewNumbers[uint32](block, schema.Project),
		key:     clickhouse.NewNumbers[uint32](block, schema.TraceKey),
		minute:  clickhouse.NewNumbers[uint32](block, schema.Minute),
		class:   clickhouse.NewNumbers[uint16](block, schema.RetentionClass),
	}
}

func (x *index) insert(ctx context.Context, writer Writer, batch *load.Batch, spans []identity, positions []int32) error {
	if len(positions) == 0 {
		return nil
	}
	x.entries = x.entries[:0]
	for i, position := range positions {
		if span := &spans[position]; i == 0 || !span.sharesRun(&spans[positions[i-1]]) {
			f, _ := batch.At(position)
			x.entries = append(x.entries, entry{span.project, schema.KeyOfTrace(span.TraceID), span.minute, f.Class})
		}
	}
	slices.SortFunc(x.entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.project, b.project), cmp.Compare(a.key, b.key), cmp.Compare(a.minute, b.minute))
	})
	x.block.Reset()
	x.block.Rows = len(x.entries)
	for row, e := range x.entries {
		x.project.Set(row, uint32(e.project))
		x.key.Set(row, e.key)
		x.minute.Set(row, e.minute)
		x.class.Set(row, e.class)
	}
	return writer.Insert(ctx, batch.ID, x.block)
}
