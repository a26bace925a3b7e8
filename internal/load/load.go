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
	// Each failed insert may isolate more rows. Past this many, a table that refuses nearly everything
	// would hold up the spool for too long, so whole blocks are set aside.
	maxFailedInserts = 400
)

// Inserter is the part of clickhouse.Writer that loading uses.
type Inserter interface {
	Insert(ctx context.Context, batch uint64, block *clickhouse.Block) error
	Stored(ctx context.Context, table *schema.Table, batch uint64, earliest, latest int64, visit func(position int)) error
}

// Rows is a batch in the order that gives each row its position. That order must be the same at
// every attempt, also after an upgrade, and keep the rows of a partition together.
type Rows interface {
	Len() int
	Time(position int) int64
	SamePartition(a, b int) bool
	// Fill returns a block of the rows at positions, valid until the next call.
	Fill(ctx context.Context, positions []int32) (*clickhouse.Block, error)
}

// Refusal is rows that ClickHouse refuses for good.
type Refusal struct {
	Positions []int32
	// Cause may be shown to any project with rows in it, so it quotes nothing from ClickHouse's message.
	Cause string
}

// Once inserts those of rows that table does not hold yet, and returns the ones that it never will.
func Once(ctx context.Context, inserter Inserter, table *schema.Table, batch spool.Batch, rows Rows) ([]Refusal, error) {
	a := attempt{inserter: inserter, table: table, batch: batch.ID, rows: rows}
	missing := make([]int32, rows.Len())
	for i := range missing {
		missing[i] = int32(i)
	}
	var err error
	if batch.Resumed {
		missing, err = a.withoutStored(ctx, missing)
	}
	for err == nil && len(missing) > 0 {
		end := sort.Search(min(len(missing), maxBlockRows), func(i int) bool { return !rows.SamePartition(int(missing[0]), int(missing[i])) })
		err = a.insert(ctx, missing[:end])
		missing = missing[end:]
	}
	return a.refusals, err
}

type attempt struct {
	inserter Inserter
	table    *schema.Table
	batch    uint64
	rows     Rows
	failures int
	refusals []Refusal
}

// withoutStored asks the data itself, since a deduplication token can outlive the part that it stood for.
func (a *attempt) withoutStored(ctx context.Context, positions []int32) ([]int32, error) {
	if len(positions) == 0 {
		return nil, nil
	}
	earliest, latest := int64(math.MaxInt64), int64(math.MinInt64)
	for _, position := range positions {
		time := a.rows.Time(int(position))
		earliest, latest = min(earliest, time), max(latest, time)
	}
	stored := make([]bool, a.rows.Len())
	err := a.inserter.Stored(ctx, a.table, a.batch, earliest, latest, func(position int) {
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
	block, err := a.rows.Fill(ctx, positions)
	if err != nil {
		return err
	}
	cause := a.inserter.Insert(ctx, a.batch, block)
	refused := errors.Is(cause, clickhouse.ErrBadRows)
	if !refused && !errors.Is(cause, clickhouse.ErrOutOfMemory) {
		return cause
	}
	// Even a refusal may have come after the commit, from a view that someone attached to the table.
	if positions, err = a.withoutStored(ctx, positions); err != nil {
		return err
	}
	if a.failures++; len(positions) > 1 && a.failures < maxFailedInserts {
		half := len(positions) / 2
		if err := a.insert(ctx, positions[:half]); err != nil {
			return err
		}
		return a.insert(ctx, positions[half:])
	}
	if !refused {
		return cause
	}
	exception, _ := errors.AsType[*clickhouse.Exception](cause)
	a.refusals = append(a.refusals, Refusal{positions, fmt.Sprintf("ClickHouse refused the row with error %d (%s)", exception.Code, exception.Name)})
	return nil
}
