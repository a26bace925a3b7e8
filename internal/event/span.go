package event

import (
	"bytes"
	"encoding/hex"
	"slices"
)

// Span is one span of a trace, without its Origin.
type Span struct {
	Time     int64 // of its start, in nanoseconds since the Unix epoch
	Duration int64 // nanoseconds, never negative

	TraceID  [16]byte
	SpanID   [8]byte
	ParentID [8]byte // zero for a root

	Kind   SpanKind
	Status SpanStatus
	// AtArrival says that Time is not the sender's, so another copy of the span would have another.
	AtArrival bool

	Name, StatusMessage, TraceState []byte
	Attributes                      []Attribute
	// Events and Links are JSON arrays as the API shows them, or empty text.
	Events, Links []byte
}

// SpanKind is a span's part in a call. The numbers are OTLP's, and part of the spool's format.
type SpanKind uint8

// The kinds of span.
const (
	UnspecifiedSpan SpanKind = iota
	InternalSpan
	ServerSpan
	ClientSpan
	ProducerSpan
	ConsumerSpan
)

func (k SpanKind) String() string {
	return [...]string{"unspecified", "internal", "server", "client", "producer", "consumer"}[k]
}

// SpanStatus is how a span ended. The numbers are OTLP's, and part of the spool's format.
type SpanStatus uint8

// The statuses of a span.
const (
	StatusUnset SpanStatus = iota
	StatusOK
	StatusError
)

func (s SpanStatus) String() string { return [...]string{"unset", "ok", "error"}[s] }

// Enum is a type whose values count from zero and have names.
type Enum interface {
	~uint8
	String() string
}

// Named returns the value up to last that has a name in any letter case, or else zero.
func Named[Value Enum](name []byte, last Value) Value {
	for value := range last + 1 {
		if bytes.EqualFold([]byte(value.String()), name) {
			return value
		}
	}
	return 0
}

// HexID returns the text of a trace or span id, which is empty if it is all zero.
func HexID(id []byte) string {
	if slices.Max(id) == 0 {
		return ""
	}
	return hex.EncodeToString(id)
}
