package clickhouse

import (
	"github.com/ClickHouse/ch-go/proto"

	"github.com/plimsoll/plimsoll/internal/schema"
)

// Maps is a Map column. Every row must be ended, with or without entries.
type Maps[Key uint16 | uint32 | string, Value uint32 | int64] struct {
	sqlType string
	ends    Numbers[uint64]
	keys    []byte
	values  Numbers[Value]
}

// NewMaps adds a column to block. Key and Value must match the column's type.
func NewMaps[Key uint16 | uint32 | string, Value uint32 | int64](block *Block, column schema.Column) *Maps[Key, Value] {
	c := &Maps[Key, Value]{sqlType: column.Type}
	block.columns = append(block.columns, namedColumn{column.Name, c})
	return c
}

// Add gives the current row an entry.
func (c *Maps[Key, Value]) Add(key Key, value Value) {
	keys := proto.Buffer{Buf: c.keys}
	switch key := any(key).(type) {
	case uint16:
		keys.PutUInt16(key)
	case uint32:
		keys.PutUInt32(key)
	case string:
		keys.PutString(key)
	}
	c.keys = keys.Buf
	c.values.Set(len(c.values.values), value)
}

// End moves on to the next row.
func (c *Maps[Key, Value]) End() { c.ends.Set(len(c.ends.values), uint64(len(c.values.values))) }

func (c *Maps[Key, Value]) unused() bool { return c.values.unused() }
func (c *Maps[Key, Value]) pad(int)      {}

func (c *Maps[Key, Value]) reset() {
	c.ends.reset()
	c.keys = c.keys[:0]
	c.values.reset()
}

func (c *Maps[Key, Value]) input() proto.ColInput {
	var whole proto.Buffer
	for _, part := range []proto.ColInput{c.ends.input(), encoded{bytes: c.keys}, c.values.input()} {
		part.EncodeColumn(&whole)
	}
	return encoded{c.sqlType, len(c.ends.values), whole.Buf}
}
