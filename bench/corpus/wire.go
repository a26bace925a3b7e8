package corpus

import (
	"github.com/VictoriaMetrics/easyproto"
	"google.golang.org/protobuf/encoding/protowire"
)

// Spans are appended straight to their buffers, since a hundred million of them must not take longer to make than to load.
// These are the field numbers of OTLP's trace.proto.
const (
	resourceSpansField      = 1
	resourceField           = 1
	resourceAttributesField = 1
	scopeSpansField         = 2
	scopeField              = 1
	scopeNameField          = 1
	scopeVersionField       = 2
	spansField              = 2

	traceIDField        = 1 // in a link too
	spanIDField         = 2 // in a link too
	parentIDField       = 4
	spanNameField       = 5
	spanKindField       = 6
	startField          = 7
	endField            = 8
	spanAttributesField = 9
	eventsField         = 11
	linksField          = 13
	statusField         = 15

	eventTimeField       = 1
	eventNameField       = 2
	eventAttributesField = 3
	statusMessageField   = 2
	statusCodeField      = 3

	keyField     = 1
	valueField   = 2
	stringField  = 1
	integerField = 3
)

func encodeAttributes(field uint32, attributes ...Attribute) []byte {
	var marshaler easyproto.Marshaler
	appendAttributes(marshaler.MessageMarshaler(), field, attributes)
	return marshaler.Marshal(nil)
}

// appendHeader starts a field of a known length. Every field number here fits in one byte.
func appendHeader(b []byte, field byte, length int) []byte {
	if length < 0x80 {
		return append(b, field<<3|byte(protowire.BytesType), byte(length))
	}
	return protowire.AppendVarint(append(b, field<<3|byte(protowire.BytesType)), uint64(length))
}

func fieldSize(length int) int { return 1 + protowire.SizeBytes(length) }

func appendText[T string | []byte](b []byte, field byte, text T) []byte {
	return append(appendHeader(b, field, len(text)), text...)
}

func appendNumber(b []byte, field byte, number uint64) []byte {
	return protowire.AppendVarint(append(b, field<<3|byte(protowire.VarintType)), number)
}

func appendTime(b []byte, field byte, nanos int64) []byte {
	return protowire.AppendFixed64(append(b, field<<3|byte(protowire.Fixed64Type)), uint64(nanos))
}

// appendKey starts a span's attribute, up to its encoded value.
func appendKey(b []byte, key string, valueSize int) []byte {
	b = appendHeader(b, spanAttributesField, fieldSize(len(key))+fieldSize(valueSize))
	return appendHeader(appendText(b, keyField, key), valueField, valueSize)
}

// appendString appends a span's attribute whose value is the pieces joined.
func appendString(b []byte, key string, pieces ...string) []byte {
	length := 0
	for _, piece := range pieces {
		length += len(piece)
	}
	b = appendHeader(appendKey(b, key, fieldSize(length)), stringField, length)
	for _, piece := range pieces {
		b = append(b, piece...)
	}
	return b
}

func appendInteger(b []byte, key string, value int64) []byte {
	return appendNumber(appendKey(b, key, 1+protowire.SizeVarint(uint64(value))), integerField, uint64(value))
}
