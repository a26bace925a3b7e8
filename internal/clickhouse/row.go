package clickhouse

import (
	"fmt"

	"github.com/ClickHouse/ch-go/proto"
)

// Row is one row of a result. It and its bytes are valid only during the call that receives it.
// Asking for a type that the column does not have is a mistake in the SQL, and panics.
type Row struct {
	columns proto.Results
	index   int
}

// From returns the row without its first columns.
func (r Row) From(column int) Row { return Row{r.columns[column:], r.index} }

// Bytes returns the total length of the row's strings.
func (r Row) Bytes() (total int) {
	for _, column := range r.columns {
		if texts, ok := column.Data.(*proto.ColStr); ok {
			total += len(texts.RowBytes(r.index))
		}
	}
	return total
}

// Text returns a String, a FixedString, or a UUID's text.
func (r Row) Text(column int) []byte {
	switch values := r.columns[column].Data.(type) {
	case *proto.ColStr:
		return values.RowBytes(r.index)
	case *proto.ColUUID:
		return []byte((*values)[r.index].String())
	case *proto.ColFixedStr8:
		return (*values)[r.index][:]
	case *proto.ColFixedStr16:
		return (*values)[r.index][:]
	}
	panic(r.mismatch(column))
}

// Int returns an integer's or a decimal's bits, 1 for true, a DateTime's seconds or a DateTime64's ticks.
func (r Row) Int(column int) int64 {
	switch values := r.columns[column].Data.(type) {
	case *proto.ColInt64:
		return (*values)[r.index]
	case *proto.ColUInt64:
		return int64((*values)[r.index])
	case *proto.ColUInt32:
		return int64((*values)[r.index])
	case *proto.ColUInt16:
		return int64((*values)[r.index])
	case *proto.ColUInt8:
		return int64((*values)[r.index])
	case *proto.ColDecimal64:
		return int64((*values)[r.index])
	case *proto.ColBool:
		if (*values)[r.index] {
			return 1
		}
		return 0
	case *proto.ColDateTime:
		return int64(values.Data[r.index])
	case *proto.ColDateTime64:
		return int64(values.Data[r.index])
	}
	panic(r.mismatch(column))
}

// Float returns a Float64.
func (r Row) Float(column int) float64 {
	if values, ok := r.columns[column].Data.(*proto.ColFloat64); ok {
		return (*values)[r.index]
	}
	panic(r.mismatch(column))
}

// Array returns an array of numbers.
func Array[T uint16 | int64](r Row, column int) []T {
	if array, ok := r.columns[column].Data.(*proto.ColArr[T]); ok {
		start, end := bounds(array.Offsets, r.index)
		switch values := any(array.Data).(type) {
		case *proto.ColUInt16:
			return any([]uint16(*values)[start:end]).([]T)
		case *proto.ColInt64:
			return any([]int64(*values)[start:end]).([]T)
		}
	}
	panic(r.mismatch(column))
}

// Texts returns an Array(String).
func (r Row) Texts(column int) [][]byte {
	if array, ok := r.columns[column].Data.(*proto.ColArr[string]); ok {
		start, end := bounds(array.Offsets, r.index)
		texts := make([][]byte, end-start)
		for i := range texts {
			texts[i] = array.Data.(*proto.ColStr).RowBytes(start + i)
		}
		return texts
	}
	panic(r.mismatch(column))
}

func bounds(offsets []uint64, row int) (start, end int) {
	if row > 0 {
		start = int(offsets[row-1])
	}
	return start, int(offsets[row])
}

func (r Row) mismatch(column int) string {
	return fmt.Sprintf("result column %s has the unexpected type %s", r.columns[column].Name, r.columns[column].Data.Type())
}
