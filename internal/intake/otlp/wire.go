package otlp

import (
	"encoding/binary"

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

// read has a short way for the forms that nearly all fields take.
func (c *cursor) read() bool {
	rest := c.rest
	if len(rest) < 2 || rest[0] < 1<<3 || rest[0] >= 0x80 {
		return c.readAny()
	}
	c.tag = tag(rest[0])
	switch wireType, end := c.tag&7, 2+int(rest[1]); {
	case wireType == delimited && rest[1] < 0x80 && end <= len(rest):
		c.bytes, c.rest = rest[2:end], rest[end:]
	case wireType == fixed64 && len(rest) >= 9:
		c.number, c.rest = binary.LittleEndian.Uint64(rest[1:]), rest[9:]
	case wireType == varint && rest[1] < 0x80:
		c.number, c.rest = uint64(rest[1]), rest[2:]
	default:
		return c.readAny()
	}
	return true
}

func (c *cursor) readAny() bool {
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

// cutShort splits off the first field of message, if it has tag t and fewer than 128 bytes.
func cutShort(message []byte, t tag) (field, rest []byte, ok bool) {
	if len(message) < 2 || tag(message[0]) != t || message[1] >= 0x80 || int(message[1]) > len(message)-2 {
		return nil, nil, false
	}
	return message[2 : 2+message[1]], message[2+message[1]:], true
}
