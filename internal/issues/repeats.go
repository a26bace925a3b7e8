package issues

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// repeats finds the errors that were sent before. It asks the table, so it forgets nothing in a restart.
type repeats struct {
	block    *clickhouse.Block
	projects *clickhouse.Numbers[uint32]
	ids      *clickhouse.Numbers[[16]byte]
}

func newRepeats() *repeats {
	block := clickhouse.NewBlock(&schema.Table{Name: "arrived"})
	return &repeats{block, clickhouse.NewNumbers[uint32](block, schema.Project), clickhouse.NewNumbers[[16]byte](block, schema.EventID)}
}

type identity struct {
	project event.ProjectID
	id      [16]byte
}

// leaveOut returns the position of the first copy of each error that no other batch has stored. A copy is
// near the first in time, unless its time depends on its arrival.
func (r *repeats) leaveOut(ctx context.Context, writer Writer, batch *load.Batch) ([]int32, error) {
	first := make(map[identity]int32, len(batch.Rows))
	var adrift []int32
	positions := slices.DeleteFunc(batch.Positions(), func(position int32) bool {
		f, record := batch.At(position)
		id, atArrival := f.ErrorID(record)
		if _, repeated := first[identity{f.Project, id}]; repeated {
			return true
		}
		if first[identity{f.Project, id}] = position; atArrival {
			adrift = append(adrift, position)
		}
		return false
	})

	stored := make([]bool, len(batch.Rows))
	note := func(within time.Duration) func(clickhouse.Row) error {
		return func(row clickhouse.Row) error {
			if position, asked := first[identity{event.ProjectID(row.Int(0)), [16]byte(row.Text(1))}]; asked {
				stored[position] = stored[position] || time.Duration(batch.Rows[position].Time-row.Int(2)).Abs() <= within
			}
			return nil
		}
	}
	// As numbers, the ids are kept from the bloom filter, in which some of so many would be found everywhere.
	s := r.asking(batch, positions, "reinterpretAsUInt128(event_id) IN (SELECT reinterpretAsUInt128(event_id) FROM arrived)")
	s.SQL += " AND " + batch.Near(&s.Parameters, bucketSQL, load.ResendWindow)
	err := writer.Run(ctx, schema.Errors, batch.ID, s, note(load.ResendWindow))
	if err == nil && len(adrift) > 0 {
		s := r.asking(batch, adrift, "event_id IN (SELECT event_id FROM arrived)")
		s.SQL += " AND project IN (SELECT project FROM arrived)"
		err = writer.Run(ctx, schema.Errors, batch.ID, s, note(math.MaxInt64))
	}
	return slices.DeleteFunc(positions, func(position int32) bool { return stored[position] }), err
}

// asking starts a query for the rows of other batches that pass a test of the ids at positions.
func (r *repeats) asking(batch *load.Batch, positions []int32, test string) clickhouse.Statement {
	r.block.Reset()
	r.block.Rows = len(positions)
	for row, position := range positions {
		f, record := batch.At(position)
		id, _ := f.ErrorID(record)
		r.projects.Set(row, uint32(f.Project))
		r.ids.Set(row, id)
	}
	s := clickhouse.Statement{With: r.block}
	s.SQL = fmt.Sprintf("SELECT project, event_id, time FROM %s PREWHERE %s WHERE batch != %s", schema.Errors.Name, test, s.Parameters.Uint(batch.ID))
	return s
}
