package intake

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/plimsoll/plimsoll/internal/event"
)

// maxExceptionBytes is what the errors that are made from one request may take, beside its own records.
const maxExceptionBytes = 32 << 20

var errTooManyExceptions = invalid("too_many_exceptions", fmt.Sprintf(
	"the request's exceptions take more than %d MiB, so the rest are stored only in their logs and spans; send smaller batches", maxExceptionBytes>>20))

// exceptionsState is what a Batch knows of the errors that it makes from OpenTelemetry's exceptions.
type exceptionsState struct {
	findsExceptions bool
	made            map[[16]byte]int // counts the ids that the request has given
	madeEnough      bool
}

// exception is a span's event or a log record that tells of one. Its attributes are clean.
type exception struct {
	at         time.Time
	attributes []event.Attribute
}

// report is an exception with what its span or log adds.
type report struct {
	exception
	seen              sighting
	inLog             bool
	traceID           [16]byte
	level             []byte
	body, transaction []byte
}

func isExceptionKey(key []byte) bool {
	return string(key) == "exception.type" || string(key) == "exception.message" || string(key) == "exception.stacktrace"
}

func tellsOfException(attributes []event.Attribute) bool {
	for i := range attributes {
		if a := &attributes[i]; isExceptionKey(a.Key) && a.Value.Kind == event.String && len(a.Value.Text) > 0 {
			return true
		}
	}
	return false
}

// isMild reports whether a level is a standard one below error.
func isMild(level []byte) bool {
	return string(level) == "info" || string(level) == "debug" || string(level) == "warn" || string(level) == "trace"
}

// noteException keeps the event that was just cleaned, until its span has been accepted.
func (b *Batch) noteException(events *SpanList, at time.Time) {
	attributes := b.cleaner.attributes
	if !tellsOfException(attributes) || isMild([]byte(event.CanonicalLevel(string(textIn(attributes, "level"))))) {
		return
	}
	attributes = slices.Clone(attributes)
	for i := range attributes {
		attributes[i].Value.Text = bytes.Clone(attributes[i].Value.Text)
	}
	events.exceptions = append(events.exceptions, exception{at, attributes})
}

func (b *Batch) addSpanExceptions(span *event.Span, exceptions []exception) {
	for _, e := range exceptions {
		r := report{
			exception: exception{e.at, slices.Concat(span.Attributes, e.attributes)},
			seen:      sighting{span: span.SpanID, parent: span.ParentID, start: span.Time, end: span.Time + span.Duration, reporter: xxhash.Sum64(span.Name)},
			traceID:   span.TraceID, transaction: span.Name,
		}
		if !b.CanStore(e.at) {
			r.at = time.Unix(0, span.Time)
		}
		b.addException(&r)
	}
}

func (b *Batch) addLogException(log *event.Log) {
	b.addException(&report{
		exception: exception{time.Unix(0, log.Time), log.Attributes}, inLog: true,
		seen:    sighting{span: log.SpanID, reporter: xxhash.Sum64(b.origin.Scope)},
		traceID: log.TraceID, level: log.Level, body: log.Message,
	})
}

// addException makes an error of r, in the same spool entry. Only a busy server fails the request for it.
func (b *Batch) addException(r *report) {
	errors := b.For(event.Errors, 0)
	if errors.failure != nil {
		return
	}
	if b.madeEnough {
		errors.Refuse(0, errTooManyExceptions)
		errors.failure = nil // for too many records, which the request's own are not
		return
	}
	stack := textIn(r.attributes, "exception.stacktrace")
	e := Error{At: r.at, Error: event.Error{
		TraceID: r.traceID, SpanID: r.seen.span, Level: []byte("error"),
		Release: event.Unquote(b.origin.Resource.Get("service.version")),
		User:    nameIn(r.attributes, "user.id", "enduser.id", "user.name", "user.email"),
		Fault:   faultOf(r, string(stack), b.origin.Resource),
	}}
	r.seen.at, r.seen.text, r.seen.place = e.At.UnixNano(), xxhash.Sum64(stack), placeOf(&e.Fault)
	var isNew bool
	if e.ID, isNew = b.exceptionID(r, &e.Error); !isNew {
		return
	}
	if string(r.level) == "fatal" {
		e.Level = r.level
	}
	e.Details, e.StackText, e.Fields = detailsOf(r.body), stack, fieldsOf(r, &e.Fault)
	if len(stack) == 0 {
		e.Details = e.SpelledOut()
	}
	errors.origin, errors.originWritten = b.origin, false
	errors.settle(0, errors.addError(&e))
	if errors.failure != nil && !errors.failure.Passing() || len(errors.frame.Bytes())+errors.overhead > maxExceptionBytes {
		errors.failure, b.madeEnough = nil, true
	}
}

// exceptionID is the same for every report of one occurrence. It is not new if the request has had it already.
func (b *Batch) exceptionID(r *report, e *event.Error) (id [16]byte, isNew bool) {
	if b.made == nil {
		b.made = map[[16]byte]int{}
	}
	raised, o := &e.Exceptions[len(e.Exceptions)-1], &b.origin
	if r.traceID == [16]byte{} {
		// Only a copy has the same time and sender, unless it is in the same request: clocks can be coarse.
		id = idOf(o.Service, o.Resource, []byte(raised.Type), []byte(raised.Value), r.body, numberBytes(int64(r.seen.text)), numberBytes(r.seen.at))
		b.made[id]++
		return idOf(id[:], numberBytes(int64(b.made[id]))), true
	}
	id = b.gate.occurrences.id(likenessOf(b.memory.project, o.Service, e), &r.seen, r.inLog)
	b.made[id]++
	return id, b.made[id] == 1
}

// fieldsOf returns the attributes that an error is searched by. Those of the exception itself are in its fault.
func fieldsOf(r *report, fault *event.Fault) []Field {
	fields := make([]Field, 0, len(r.attributes)+2)
	if fault.Transaction != "" {
		fields = append(fields, Field{Key: []byte("transaction"), Value: event.StringValue([]byte(fault.Transaction))})
	}
	for _, a := range r.attributes {
		if !isExceptionKey(a.Key) && len(fields) < MaxAttributes-1 {
			fields = append(fields, Field{Key: a.Key, Value: a.Value})
		}
	}
	if fault.Exceptions[len(fault.Exceptions)-1].Unhandled {
		fields = append(fields, Handled(fault))
	}
	return fields
}

// valueIn returns the last value of a key, so that an event's own hides its span's.
func valueIn(attributes []event.Attribute, key string) event.Value {
	for _, a := range slices.Backward(attributes) {
		if string(a.Key) == key {
			return a.Value
		}
	}
	return event.Value{}
}

func textIn(attributes []event.Attribute, key string) []byte {
	if value := valueIn(attributes, key); value.Kind == event.String {
		return value.Text
	}
	return nil
}

// transactionOf prefers a route to the name of a span, which some SDKs make of the method alone.
func transactionOf(r *report) string {
	return cmp.Or(string(textIn(r.attributes, "http.route")), string(r.transaction))
}
