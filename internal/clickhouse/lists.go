package clickhouse

import (
	"github.com/ClickHouse/ch-go/proto"

	"github.com/plimsoll/plimsoll/internal/schema"
)

// DictionaryLists is an Array(LowCardinality(String)) column. Every row must be appended, also if it is empty.
type DictionaryLists struct {
	ends     Numbers[uint64]
	elements *Dictionary
}

// NewDictionaryLists adds a column to block.
func NewDictionaryLists(block *Block, column schema.Column) *DictionaryLists {
	c := &DictionaryLists{elements: newDictionary()}
	block.columns = append(block.columns, namedColumn{column.Name, c})
	return c
}

// Append gives the next row a copy of texts.
func (c *DictionaryLists) Append(texts [][]byte) {
	count := len(c.elements.rows.values)
	for i, text := range texts {
		c.elements.Set(count+i, c.elements.Intern(text))
	}
	c.ends.Set(len(c.ends.values), uint64(count+len(texts)))
}

func (c *DictionaryLists) unused() bool { return c.elements.unused() }
func (c *DictionaryLists) pad(int)      {}

func (c *DictionaryLists) reset() {
	c.ends.reset()
	c.elements.reset()
}

func (c *DictionaryLists) input() proto.ColInput {
	return dictionaryLists{c.ends.input(), c.elements.encode()}
}

type dictionaryLists struct {
	ends     proto.ColInput
	elements *proto.ColLowCardinalityRaw
}

func (l dictionaryLists) Type() proto.ColumnType      { return l.elements.Type().Array() }
func (l dictionaryLists) Rows() int                   { return l.ends.Rows() }
func (l dictionaryLists) EncodeState(b *proto.Buffer) { l.elements.EncodeState(b) }

func (l dictionaryLists) EncodeColumn(b *proto.Buffer) {
	l.ends.EncodeColumn(b)
	l.elements.EncodeColumn(b)
}

func (l dictionaryLists) WriteColumn(w *proto.Writer) {
	l.ends.WriteColumn(w)
	l.elements.WriteColumn(w)
}
