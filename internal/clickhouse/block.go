package clickhouse

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/plimsoll/plimsoll/internal/schema"
)

// Block is the rows of one insert, column by column. Rows are set in order; a row that a column
// skips has the zero value there. It keeps its memory from one insert to the next.
type Block struct {
	Rows    int
	table   *schema.Table
	columns []namedColumn
}

type namedColumn struct {
	name   string
	values interface {
		unused() bool
		pad(rows int)
		reset()
		input() proto.ColInput
	}
}

// NewBlock returns a block without columns. NewNumbers, NewTexts and NewDictionary add them.
func NewBlock(table *schema.Table) *Block { return &Block{table: table} }

// Table returns what the block is for.
func (b *Block) Table() *schema.Table { return b.table }

// Reset empties the block.
func (b *Block) Reset() {
	b.Rows = 0
	for _, column := range b.columns {
		column.values.reset()
	}
}

func (b *Block) input() (input proto.Input) {
	for _, column := range b.columns {
		if column.values.unused() {
			continue // ClickHouse fills in zeros more cheaply than we can send them
		}
		column.values.pad(b.Rows)
		input = append(input, proto.InputColumn{Name: column.name, Data: column.values.input()})
	}
	return input
}

// encoded is a column whose bytes are already as the native format wants them.
type encoded struct {
	sqlType string
	rows    int
	bytes   []byte
}

func (e encoded) Type() proto.ColumnType       { return proto.ColumnType(e.sqlType) }
func (e encoded) Rows() int                    { return e.rows }
func (e encoded) EncodeColumn(b *proto.Buffer) { b.PutRaw(e.bytes) }
func (e encoded) WriteColumn(w *proto.Writer)  { w.ChainWrite(e.bytes) }

// withRoom doubles a column that is full. By quarters, as append goes, a large one is copied five times over.
// slices.Grow would clear the new half in one go, for which a collection stops every request.
func withRoom[T any](values []T, more int) []T {
	if cap(values)-len(values) >= more {
		return values
	}
	return append(make([]T, 0, 2*len(values)+more), values...)
}

func withZeros[T any](values []T, count int) []T {
	return append(withRoom(values, count), make([]T, count)...)
}

// Fixed is the Go form of the column types whose values all have one size.
type Fixed interface {
	uint8 | uint16 | uint32 | uint64 | int64 | float64 | [8]byte | [16]byte
}

// Numbers is a column of fixed-size values.
type Numbers[T Fixed] struct {
	sqlType string
	values  []T
}

// NewNumbers adds a column to block. T must have the size of the column's type.
func NewNumbers[T Fixed](block *Block, column schema.Column) *Numbers[T] {
	c := &Numbers[T]{sqlType: column.Type}
	block.columns = append(block.columns, namedColumn{column.Name, c})
	return c
}

// Set gives row its value.
func (c *Numbers[T]) Set(row int, value T) {
	if len(c.values) != row {
		c.pad(row)
	}
	c.values = append(withRoom(c.values, 1), value)
}

// Repeat gives count rows from row on one value.
func (c *Numbers[T]) Repeat(row int, value T, count int) {
	if len(c.values) != row {
		c.pad(row)
	}
	c.values = withRoom(c.values, count)[:row+count]
	added := c.values[row:]
	for i := range added {
		added[i] = value
	}
}

// Values returns those that have been set, until the next change.
func (c *Numbers[T]) Values() []T { return c.values }

func (c *Numbers[T]) unused() bool { return len(c.values) == 0 }
func (c *Numbers[T]) pad(rows int) { c.values = withZeros(c.values, rows-len(c.values)) }
func (c *Numbers[T]) reset()       { c.values = c.values[:0] }

// input sends the values' own memory, which is little-endian on every platform that we build for.
func (c *Numbers[T]) input() proto.ColInput {
	size := len(c.values) * int(unsafe.Sizeof(c.values[0]))
	return encoded{c.sqlType, len(c.values), unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(c.values))), size)}
}

// Texts is a String column.
type Texts struct{ encoded }

// NewTexts adds a column to block.
func NewTexts(block *Block, column schema.Column) *Texts {
	c := &Texts{encoded{sqlType: column.Type}}
	block.columns = append(block.columns, namedColumn{column.Name, c})
	return c
}

// Set gives row a copy of text.
func (c *Texts) Set(row int, text []byte) {
	if c.rows != row {
		c.pad(row)
	}
	c.bytes = withRoom(c.bytes, binary.MaxVarintLen64+len(text))
	c.bytes = append(binary.AppendUvarint(c.bytes, uint64(len(text))), text...)
	c.rows++
}

func (c *Texts) unused() bool          { return c.rows == 0 }
func (c *Texts) pad(rows int)          { c.bytes, c.rows = withZeros(c.bytes, rows-c.rows), rows }
func (c *Texts) reset()                { c.bytes, c.rows = c.bytes[:0], 0 }
func (c *Texts) input() proto.ColInput { return c.encoded }

// BorrowedTexts is a String column of large values, which are sent from where they lie.
type BorrowedTexts struct{ texts [][]byte }

// NewBorrowedTexts adds a column to block.
func NewBorrowedTexts(block *Block, column schema.Column) *BorrowedTexts {
	c := new(BorrowedTexts)
	block.columns = append(block.columns, namedColumn{column.Name, c})
	return c
}

// Set gives row a text, which must stay as it is until the block has been inserted.
func (c *BorrowedTexts) Set(row int, text []byte) {
	c.pad(row)
	c.texts = append(c.texts, text)
}

func (c *BorrowedTexts) unused() bool          { return len(c.texts) == 0 }
func (c *BorrowedTexts) pad(rows int)          { c.texts = withZeros(c.texts, rows-len(c.texts)) }
func (c *BorrowedTexts) reset()                { c.texts = slices.Delete(c.texts, 0, len(c.texts)) }
func (c *BorrowedTexts) input() proto.ColInput { return borrowed(c.texts) }

type borrowed [][]byte

func (borrowed) Type() proto.ColumnType { return proto.ColumnTypeString }
func (b borrowed) Rows() int            { return len(b) }

func (b borrowed) EncodeColumn(to *proto.Buffer) {
	for _, text := range b {
		to.PutLen(len(text))
		to.PutRaw(text)
	}
}

func (b borrowed) WriteColumn(w *proto.Writer) {
	const leastWorthAVector = 256
	for i, text := range b {
		if len(text) < leastWorthAVector {
			w.ChainBuffer(b[i : i+1].EncodeColumn)
			continue
		}
		w.ChainBuffer(func(to *proto.Buffer) { to.PutLen(len(text)) })
		w.ChainWrite(text)
	}
}

// Entry is a text's number in a Dictionary, until the next Reset. The empty text is 0.
type Entry uint32

// Dictionary is a LowCardinality(String) column.
type Dictionary struct {
	entries map[string]Entry
	texts   proto.ColStr
	rows    Numbers[uint32]
	wire    proto.ColLowCardinalityRaw
}

// NewDictionary adds a column to block.
func NewDictionary(block *Block, column schema.Column) *Dictionary {
	c := newDictionary()
	block.columns = append(block.columns, namedColumn{column.Name, c})
	return c
}

func newDictionary() *Dictionary {
	c := &Dictionary{entries: map[string]Entry{}}
	c.reset()
	return c
}

// Intern returns the entry of text, adding it if need be.
func (c *Dictionary) Intern(text []byte) Entry {
	entry, found := c.entries[string(text)]
	if !found {
		entry = Entry(len(c.entries))
		c.entries[string(text)] = entry
		c.texts.AppendBytes(text)
	}
	return entry
}

// Set gives row its value.
func (c *Dictionary) Set(row int, entry Entry) { c.rows.Set(row, uint32(entry)) }

// Repeat gives count rows from row on one value.
func (c *Dictionary) Repeat(row int, entry Entry, count int) {
	c.rows.Repeat(row, uint32(entry), count)
}

func (c *Dictionary) unused() bool { return c.rows.unused() }
func (c *Dictionary) pad(rows int) { c.rows.pad(rows) }

func (c *Dictionary) reset() {
	clear(c.entries)
	c.texts.Reset()
	c.rows.reset()
	c.Intern(nil)
}

func (c *Dictionary) input() proto.ColInput { return c.encode() }

func (c *Dictionary) encode() *proto.ColLowCardinalityRaw {
	w := &c.wire
	w.Index = &c.texts
	switch entries := len(c.entries); {
	case entries < 1<<8:
		w.Key, w.Keys8 = proto.KeyUInt8, narrow(w.Keys8, c.rows.values)
	case entries < 1<<16:
		w.Key, w.Keys16 = proto.KeyUInt16, narrow(w.Keys16, c.rows.values)
	default:
		w.Key, w.Keys32 = proto.KeyUInt32, c.rows.values
	}
	return w
}

func narrow[T uint8 | uint16](dst []T, values []uint32) []T {
	dst = slices.Grow(dst[:0], len(values))[:len(values)]
	for i, value := range values {
		dst[i] = T(value)
	}
	return dst
}
