package load

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Writer is the part of clickhouse.Writer that a sink uses if it looks at what is stored.
type Writer interface {
	Inserter
	Run(ctx context.Context, table *schema.Table, batch uint64, statement clickhouse.Statement, visit func(clickhouse.Row) error) error
}

// Repeats finds the records that were sent before, by an id of 16 bytes. It asks the table, so it forgets nothing in a restart.
type Repeats struct {
	Table *schema.Table
	ID    schema.Column
	// Bucket is the sort key's expression for the start of the Order's.
	Bucket string
	// Window is how far a copy may be from the first in time, unless its time depends on its arrival.
	Window   time.Duration
	Identify func(batch *Batch, position int32) (id [16]byte, atArrival bool)
}

type identity struct {
	project event.ProjectID
	id      [16]byte
}

// LeaveOut returns the position of the first copy of each record that no other batch has stored.
func (r Repeats) LeaveOut(ctx context.Context, writer Writer, batch *Batch) ([]int32, error) {
	first, identities := make(map[identity]int32, len(batch.Rows)), make([]identity, len(batch.Rows))
	var adrift []int32
	earliest, latest := int64(math.MaxInt64), int64(0)
	positions := slices.DeleteFunc(batch.Positions(), func(position int32) bool {
		f, record := batch.At(position)
		id, atArrival := r.Identify(batch, position)
		identities[position] = identity{f.Project, id}
		if _, repeated := first[identities[position]]; repeated {
			return true
		}
		if first[identities[position]] = position; atArrival {
			adrift = append(adrift, position)
		}
		earliest, latest = min(earliest, record.Time), max(latest, record.Time)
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
	s := r.asking(batch.ID, identities, positions, "reinterpretAsUInt128(%s) IN (SELECT reinterpretAsUInt128(%[1]s) FROM arrived)")
	s.SQL += fmt.Sprintf(" AND %s AND time BETWEEN %s AND %s", batch.Near(&s.Parameters, r.Bucket, r.Window),
		s.Parameters.Time(max(0, earliest-int64(r.Window))), s.Parameters.Time(latest+int64(r.Window)))
	err := writer.Run(ctx, r.Table, batch.ID, s, note(r.Window))
	if err == nil && len(adrift) > 0 {
		s := r.asking(batch.ID, identities, adrift, "%s IN (SELECT %[1]s FROM arrived)")
		s.SQL += " AND project IN (SELECT project FROM arrived)"
		if err = writer.Run(ctx, r.Table, batch.ID, s, note(math.MaxInt64)); errors.Is(err, clickhouse.ErrBucket) {
			// The last day is never in a bucket. Waiting for the rest would stall the signal, for a resend that is days late.
			s.SQL += " AND minute >= " + s.Parameters.Second(time.Now().Add(-24*time.Hour).Unix())
			err = writer.Run(ctx, r.Table, batch.ID, s, note(math.MaxInt64))
		}
	}
	return slices.DeleteFunc(positions, func(position int32) bool { return stored[position] }), err
}

// asking starts a query for the rows of other batches that pass a test of the ids at positions. test is a format of the column's name.
func (r Repeats) asking(batch uint64, identities []identity, positions []int32, test string) clickhouse.Statement {
	block := clickhouse.NewBlock(&schema.Table{Name: "arrived"})
	projects, ids := clickhouse.NewNumbers[uint32](block, schema.Project), clickhouse.NewNumbers[[16]byte](block, r.ID)
	block.Rows = len(positions)
	for row, position := range positions {
		projects.Set(row, uint32(identities[position].project))
		ids.Set(row, identities[position].id)
	}
	s := clickhouse.Statement{With: block, Everywhere: true}
	s.SQL = fmt.Sprintf("SELECT project, %s, time FROM %s PREWHERE %s WHERE batch != %s", r.ID.Name, r.Table.Name, fmt.Sprintf(test, r.ID.Name), s.Parameters.Uint(batch))
	return s
}
