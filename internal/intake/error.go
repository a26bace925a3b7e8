package intake

import (
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Error is an error as a decoder gives it. Its bytes are only borrowed.
type Error struct {
	// Error must be valid UTF-8 and redacted, since only the decoder knows the shape of its Details.
	// The Batch sets its Time and Attributes.
	event.Error
	At     time.Time // zero when unknown
	Fields []Field
}

// AddError stores the error at position under the current origin, or refuses it. It may change e.
func (b *Batch) AddError(position int, e *Error) {
	if b.failure != nil {
		return
	}
	refusal := b.addError(e)
	if refusal == nil && e.TraceID != [16]byte{} && len(e.Exceptions) > 0 {
		b.gate.occurrences.noteEvent(likenessOf(b.memory.project, b.origin.Service, &e.Error), e.ID)
	}
	b.settle(position, refusal)
}

func (b *Batch) addError(e *Error) *Refusal {
	if len(e.Fields) > MaxAttributes {
		return ErrTooManyAttributes
	}
	at, refusal := b.timeOf(e.At, &e.Fields)
	if refusal != nil {
		return refusal
	}
	if refusal := b.cleaner.clean(e.Fields); refusal != nil {
		return refusal
	}
	e.Time, e.AtArrival, e.Attributes = at.UnixNano(), e.AtArrival || !at.Equal(e.At), b.cleaner.attributes
	e.Release, e.User = cutName(e.Release), cutName(e.User)
	if !b.originWritten {
		b.writeOrigin()
	}
	b.frame.AppendError(&e.Error, b.numberNames())
	return nil
}

// Arrival is when the request came.
func (b *Batch) Arrival() time.Time { return b.arrival }

// CanStore reports whether a record of this time would keep it.
func (b *Batch) CanStore(at time.Time) bool {
	return !at.Before(b.oldest) && at.Unix() >= 0 && !at.After(b.latest)
}

// OriginalTime marks a record whose time is not the one that was sent.
func OriginalTime(sent time.Time) Field { return timeField(originalTimeKey, sent) }

// Handled says whether the application caught an exception, in the words of Sentry's tag.
func Handled(fault *event.Fault) Field {
	answer := "yes"
	if slices.ContainsFunc(fault.Exceptions, func(e event.Exception) bool { return e.Unhandled }) {
		answer = "no"
	}
	return Field{Key: []byte("handled"), Value: event.StringValue([]byte(answer))}
}
