// Package wire steps through protobuf messages without copying them.
package wire

import (
	"encoding/binary"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/plimsoll/plimsoll/internal/intake"
)

// Tag is a field's number and wire type, as protobuf writes them.
type Tag uint64

// The wire types, for tags such as 1<<3 | Delimited.
const (
	Varint    = Tag(protowire.VarintType)
	Fixed64   = Tag(protowire.Fixed64Type)
	Delimited = Tag(protowire.BytesType)
)

// Number returns the field's number.
func (t Tag) Number() protowire.Number { return protowire.Number(t >> 3) }

// ErrBroken refuses a message that cannot be split into fields.
var ErrBroken = intake.Malformed("the protobuf is cut off or corrupt")

// Cursor steps through the fields of a protobuf message.
type Cursor struct {
	Rest    []byte
	Refusal *intake.Refusal // set when Next stopped early

	Tag    Tag
	Number uint64 // of a varint or fixed64 field
	Bytes  []byte // of a delimited field
}

// Next moves to the next field, and reports whether there is one.
func (c *Cursor) Next() bool { return len(c.Rest) > 0 && c.read() }

// read has a short way for the forms that nearly all fields take.
func (c *Cursor) read() bool {
	rest := c.Rest
	if len(rest) < 2 || rest[0] < 1<<3 || rest[0] >= 0x80 {
		return c.readAny()
	}
	c.Tag = Tag(rest[0])
	switch wireType, end := c.Tag&7, 2+int(rest[1]); {
	case wireType == Delimited && rest[1] < 0x80 && end <= len(rest):
		c.Bytes, c.Rest = rest[2:end], rest[end:]
	case wireType == Fixed64 && len(rest) >= 9:
		c.Number, c.Rest = binary.LittleEndian.Uint64(rest[1:]), rest[9:]
	case wireType == Varint && rest[1] < 0x80:
		c.Number, c.Rest = uint64(rest[1]), rest[2:]
	default:
		return c.readAny()
	}
	return true
}

func (c *Cursor) readAny() bool {
	number, wireType, size := protowire.ConsumeTag(c.Rest)
	if size < 0 {
		return c.Stop(ErrBroken)
	}
	rest := c.Rest[size:]
	switch wireType {
	case protowire.BytesType:
		c.Bytes, size = protowire.ConsumeBytes(rest)
	case protowire.VarintType:
		c.Number, size = protowire.ConsumeVarint(rest)
	case protowire.Fixed64Type:
		c.Number, size = protowire.ConsumeFixed64(rest)
	default:
		size = protowire.ConsumeFieldValue(number, wireType, rest)
	}
	if size < 0 {
		return c.Stop(ErrBroken)
	}
	c.Tag, c.Rest = Tag(protowire.EncodeTag(number, wireType)), rest[size:]
	return true
}

// Stop ends the walk, unless refusal is nil.
func (c *Cursor) Stop(refusal *intake.Refusal) bool {
	if refusal != nil {
		c.Rest, c.Refusal = nil, refusal
	}
	return refusal == nil
}

// Varints visits the numbers of a packed field.
func Varints(packed []byte, visit func(uint64)) *intake.Refusal {
	for len(packed) > 0 {
		number, size := binary.Uvarint(packed)
		if size <= 0 {
			return ErrBroken
		}
		visit(number)
		packed = packed[size:]
	}
	return nil
}

// Fields yields a message's delimited fields of one tag. It ends at corruption, for another walk to report.
func Fields(message []byte, tag Tag) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for c := (Cursor{Rest: message}); c.Next(); {
			if c.Tag == tag && !yield(c.Bytes) {
				return
			}
		}
	}
}

// First returns the first of Fields, or nil.
func First(message []byte, tag Tag) []byte {
	for field := range Fields(message, tag) {
		return field
	}
	return nil
}
