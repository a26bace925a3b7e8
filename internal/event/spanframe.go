package event

import "encoding/binary"

// The flags of a span.
const (
	hasParent = 1 << iota
	hasDetails
	isAtArrival
)

// SpanIdentity is what makes two records the same span. Zipkin's clients and servers share an id.
type SpanIdentity struct {
	TraceID [16]byte
	SpanID  [8]byte
	Kind    SpanKind
}

// AppendSpan adds a record. keys are the distinct numbers that Key gave for its attributes, in order.
func (w *FrameWriter) AppendSpan(span *Span, keys []KeyID) {
	b, flagsAt := w.beginRecord(span.Time)
	b = append(append(append(b, span.TraceID[:]...), span.SpanID[:]...), byte(span.Kind), byte(span.Status))
	b = appendText(binary.AppendUvarint(b, uint64(span.Duration)), span.Name)
	if span.ParentID != [8]byte{} {
		b = append(b, span.ParentID[:]...)
		b[flagsAt] |= hasParent
	}
	if len(span.StatusMessage)+len(span.TraceState)+len(span.Events)+len(span.Links) > 0 {
		b = appendText(appendText(appendText(appendText(b, span.StatusMessage), span.TraceState), span.Events), span.Links)
		b[flagsAt] |= hasDetails
	}
	if span.AtArrival {
		b[flagsAt] |= isAtArrival
	}
	if span.Status == StatusError {
		b[flagsAt] |= isFailure
	}
	w.endRecord(b, flagsAt, span.Attributes, keys)
}

// SpanIdentity reads no more of a span than what it returns, the second of which is its AtArrival.
func (f *Frame) SpanIdentity(record Record) (_ SpanIdentity, atArrival bool) {
	r := f.body(record)
	flags := r.take(1)[0]
	return SpanIdentity{[16]byte(r.take(16)), [8]byte(r.take(8)), SpanKind(r.take(1)[0])}, flags&isAtArrival != 0
}

// DecodeSpan fills span, reusing its Attributes, and appends the numbers of their names to keys.
func (f *Frame) DecodeSpan(record Record, span *Span, keys []KeyID) (_ []KeyID, err error) {
	r := f.body(record)
	*span = Span{Time: record.Time, Attributes: span.Attributes[:0]}
	flags := r.take(1)[0]
	span.AtArrival = flags&isAtArrival != 0
	span.TraceID, span.SpanID = [16]byte(r.take(16)), [8]byte(r.take(8))
	span.Kind, span.Status = SpanKind(r.take(1)[0]), SpanStatus(r.take(1)[0])
	span.Duration, span.Name = int64(r.uvarint()), r.text()
	if span.Kind > ConsumerSpan || span.Status > StatusError || span.Duration < 0 {
		return keys, ErrMalformedFrame
	}
	if flags&hasParent != 0 {
		span.ParentID = [8]byte(r.take(8))
	}
	if flags&hasDetails != 0 {
		span.StatusMessage, span.TraceState, span.Events, span.Links = r.text(), r.text(), r.text(), r.text()
	}
	span.Attributes, keys, err = f.readAttributes(&r, span.Attributes, keys)
	return keys, err
}
