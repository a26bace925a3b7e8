// Package load inserts the rows of a batch exactly once, whatever became of earlier attempts.
package load

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	// Bounds the memory of a block of tiny records; ordinary ones fill the batch first.
	maxBlockRows = 400_000
	// MaxFailedInserts bounds the search for a batch's bad rows. Past this many, a table that refuses nearly
	// everything would hold up the spool for too long, so whole blocks are set aside.
	MaxFailedInserts = 400
)

// Inserter is the part of clickhouse.Writer that loading uses.
type Inserter interface {
	Insert(ctx context.Context, batch uint64, block *clickhouse.Block) error
	Stored(ctx context.Context, table *schema.Table, batch uint64, earliest, latest int64, visit func(position int)) error
}

// Table is what a signal knows of its own records.
type Table interface {
	Schema() *schema.Table
	// Fill returns a block of the rows at positions, valid until the next call.
	Fill(ctx context.Context, batch *Batch, positions []int32) (*clickhouse.Block, error)
}

// refusal is rows that ClickHouse refuses for good.
type refusal struct {
	positions []int32
	// cause may be shown to any project with rows in it, so it quotes nothing from ClickHouse's message.
	cause string
}

// Once inserts the rows at those of positions that table does not hold yet, and returns the ones that it never
// will. positions must ascend, and it may change them.
func Once(ctx context.Context, inserter Inserter, table Table, batch *Batch, positions []int32) (_ []spool.Rejection, err error) {
	a := attempt{inserter: inserter, table: table, batch: batch}
	if batch.Resumed {
		positions, err = a.withoutStored(ctx, positions)
	}
	for err == nil && len(positions) > 0 {
		end := sort.Search(min(len(positions), maxBlockRows), func(i int) bool { return !batch.SamePartition(positions[0], positions[i]) })
		err = a.insert(ctx, positions[:end])
		positions = positions[end:]
	}
	if err != nil {
		return nil, err
	}
	return batch.reject(a.refusals, table)
}

// SetAsideRest takes the place of Once for a batch that must gain no more rows. It returns those that table does not hold.
func SetAsideRest(ctx context.Context, inserter Inserter, table Table, batch *Batch, positions []int32) ([]spool.Rejection, error) {
	a := attempt{inserter: inserter, table: table, batch: batch}
	positions, err := a.withoutStored(ctx, positions)
	if err != nil {
		return nil, err
	}
	return batch.reject([]refusal{{positions, "ClickHouse refused the row in an earlier attempt"}}, table)
}

type attempt struct {
	inserter Inserter
	table    Table
	batch    *Batch
	failures int
	refusals []refusal
}

// withoutStored asks the data itself, since a deduplication token can outlive the part that it stood for.
func (a *attempt) withoutStored(ctx context.Context, positions []int32) ([]int32, error) {
	if len(positions) == 0 {
		return nil, nil
	}
	earliest, latest := int64(math.MaxInt64), int64(math.MinInt64)
	for _, position := range positions {
		time := a.batch.Rows[position].Time
		earliest, latest = min(earliest, time), max(latest, time)
	}
	stored := make([]bool, len(a.batch.Rows))
	err := a.inserter.Stored(ctx, a.table.Schema(), a.batch.ID, earliest, latest, func(position int) {
		if position < len(stored) {
			stored[position] = true
		}
	})
	return slices.DeleteFunc(positions, func(position int32) bool { return stored[position] }), err
}

// insert stores rows of one partition, halving them until those that ClickHouse refuses are alone.
func (a *attempt) insert(ctx context.Context, positions []int32) error {
	if len(positions) == 0 {
		return nil
	}
	block, err := a.table.Fill(ctx, a.batch, positions)
	if err != nil {
		return err
	}
	cause := a.inserter.Insert(ctx, a.batch.ID, block)
	refused := errors.Is(cause, clickhouse.ErrBadRows)
	if !refused && !errors.Is(cause, clickhouse.ErrOutOfMemory) {
		return cause
	}
	// Even a refusal may have come after the commit, from a view that someone attached to the table.
	if positions, err = a.withoutStored(ctx, positions); err != nil {
		return err
	}
	if a.failures++; len(positions) > 1 && a.failures < MaxFailedInserts {
		half := len(positions) / 2
		if err := a.insert(ctx, positions[:half]); err != nil {
			return err
		}
		return a.insert(ctx, positions[half:])
	}
	if !refused {
		return cause
	}
	a.refusals = append(a.refusals, refusal{positions, Refusal(cause)})
	return nil
}

// Refusal returns what a project may be told of a clickhouse.ErrBadRows.
func Refusal(cause error) string {
	exception, _ := errors.AsType[*clickhouse.Exception](cause)
	return fmt.Sprintf("ClickHouse refused the row with error %d (%s)", exception.Code, exception.Name)
}
