package issues

import (
	"context"
	"fmt"
	"slices"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// repeats finds the errors that were sent before. It asks the table, so it forgets nothing in a restart.
type repeats struct {
	block *clickhouse.Block
	ids   *clickhouse.Numbers[[16]byte]
}

func newRepeats() *repeats {
	block := clickhouse.NewBlock(&schema.Table{Name: "arrived"})
	return &repeats{block, clickhouse.NewNumbers[[16]byte](block, schema.EventID)}
}

type identity struct {
	project event.ProjectID
	id      [16]byte
}

// leaveOut returns the position of the first copy of each error that no other batch has stored near its time.
func (r *repeats) leaveOut(ctx context.Context, writer Writer, batch *load.Batch) ([]int32, error) {
	first := make(map[identity]int32, len(batch.Rows))
	r.block.Reset()
	positions := slices.DeleteFunc(batch.Positions(), func(position int32) bool {
		f, record := batch.At(position)
		id := f.ErrorID(record)
		if _, repeated := first[identity{f.Project, id}]; repeated {
			return true
		}
		first[identity{f.Project, id}] = position
		r.ids.Set(r.block.Rows, id)
		r.block.Rows++
		return false
	})

	// As numbers, the ids are kept from the bloom filter, in which some of so many would be found everywhere.
	s := clickhouse.Statement{With: r.block}
	s.SQL = fmt.Sprintf(`SELECT project, event_id, time FROM %s
PREWHERE reinterpretAsUInt128(event_id) IN (SELECT reinterpretAsUInt128(event_id) FROM arrived)
WHERE batch != %s AND %s`, schema.Errors.Name, s.Parameters.Uint(batch.ID), batch.Near(&s.Parameters, bucketSQL, load.ResendWindow))
	stored := make([]bool, len(batch.Rows))
	err := writer.Run(ctx, schema.Errors, batch.ID, s, func(row clickhouse.Row) error {
		if position, asked := first[identity{event.ProjectID(row.Int(0)), [16]byte(row.Text(1))}]; asked {
			apart := batch.Rows[position].Time - row.Int(2)
			stored[position] = stored[position] || max(apart, -apart) <= int64(load.ResendWindow)
		}
		return nil
	})
	return slices.DeleteFunc(positions, func(position int32) bool { return stored[position] }), err
}
