package otlp

import (
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/plimsoll/plimsoll/internal/intake"
)

var errBrokenProtobuf = intake.Malformed("the protobuf is cut off or corrupt")

// cursor steps through the fields of a protobuf message.
type cursor struct {
	rest    []byte
	refusal *intake.Refusal // set when next stopped early

	tag    tag
	number uint64 // of a varint or fixed64 field
	bytes  []byte // of a delimited field
}

func (c *cursor) next() bool { return len(c.rest) > 0 && c.read() }

func (c *cursor) read() bool {
	// Most fields are short and delimited, with one byte of tag and one of length.
	if rest := c.rest; len(rest) >= 2 && rest[0]&0x87 == byte(delimited) && rest[0] > 7 && rest[1] < 0x80 {
		if end := 2 + int(rest[1]); end <= len(rest) {
			c.tag, c.bytes, c.rest = tag(rest[0]), rest[2:end], rest[end:]
			return true
		}
	}
	number, wireType, size := protowire.ConsumeTag(c.rest)
	if size < 0 {
		return c.stop(errBrokenProtobuf)
	}
	rest := c.rest[size:]
	switch wireType {
	case protowire.BytesType:
		c.bytes, size = protowire.ConsumeBytes(rest)
	case protowire.VarintType:
		c.number, size = protowire.ConsumeVarint(rest)
	case protowire.Fixed64Type:
		c.number, size = protowire.ConsumeFixed64(rest)
	default:
		size = protowire.ConsumeFieldValue(number, wireType, rest)
	}
	if size < 0 {
		return c.stop(errBrokenProtobuf)
	}
	c.tag, c.rest = tag(protowire.EncodeTag(number, wireType)), rest[size:]
	return true
}

// stop ends the walk, unless refusal is nil.
func (c *cursor) stop(refusal *intake.Refusal) bool {
	if refusal != nil {
		c.rest, c.refusal = nil, refusal
	}
	return refusal == nil
}

// skip passes over a field of message that the caller does not read, and stops if it is a mistyped one.
func (c *cursor) skip(message kind) { c.stop(mistyped(message, c.tag)) }
