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

// ByteArrays is an Array(UInt8) column.
type ByteArrays struct {
	offsets []uint64
	bytes   []byte
}

// Bytes returns an Array(UInt8) column.
func (c Columns) Bytes(column int) ByteArrays {
	if array, ok := c.first.columns[column].Data.(*proto.ColArr[uint8]); ok {
		return ByteArrays{array.Offsets, *array.Data.(*proto.ColUInt8)}
	}
	panic(c.first.mismatch(column))
}

// At returns a row's array.
func (a ByteArrays) At(row int) []byte {
	start, end := bounds(a.offsets, row)
	return a.bytes[start:end]
}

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
