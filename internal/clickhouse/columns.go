package clickhouse

import (
	"context"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/plimsoll/plimsoll/internal/schema"
)

// Columns is one block of a result, for a caller that has too many rows to ask each for its values.
// It is valid only during the call that receives it.
type Columns struct{ first Row }

// ReadColumns is Read, a block at a time.
func (r *Reader) ReadColumns(ctx context.Context, lock schema.Lock, statement Statement, visit func(Columns) error) error {
	return r.Read(ctx, lock, statement, func(row Row) error {
		if row.index > 0 {
			return nil
		}
		return visit(Columns{row})
	})
}

// Row returns the row at an index.
func (c Columns) Row(index int) Row { return Row{c.first.columns, index} }

// Values returns a column of integers.
func Values[T uint32 | uint64](c Columns, column int) []T {
	switch values := c.first.columns[column].Data.(type) {
	case *proto.ColUInt32:
		return any([]uint32(*values)).([]T)
	case *proto.ColUInt64:
		return any([]uint64(*values)).([]T)
	}
	panic(c.first.mismatch(column))
}
