package intake

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/genai"
)

// Span is a span as its sender gave it. Its bytes are only borrowed.
type Span struct {
	Start, End time.Time // zero when unknown
	// Shifted says that the times were corrected by their arrival, so another copy would have others.
	Shifted bool

	TraceID          [16]byte
	SpanID, ParentID [8]byte
	Kind             event.SpanKind
	Status           event.SpanStatus

	Name, StatusMessage, TraceState []byte
	Fields                          []Field
	Events, Links                   SpanList
	// Excess is by how many bytes the span is past MaxRecordBytes. Only the content of an LLM call may make it so large.
	Excess int
}

// SpanList is a span's events or its links as they are stored. The zero SpanList is empty.
type SpanList struct {
	json       []byte
	items      int
	exceptions []exception
	said       []genai.Event // what was taken out of the events
}

// Emptied returns an empty list that reuses l's memory, unless that is a lot.
func (l SpanList) Emptied() SpanList {
	if cap(l.json) > MaxRecordBytes {
		return SpanList{}
	}
	return SpanList{json: l.json[:0]}
}

// originalEndKey keeps an end that gives no duration.
const originalEndKey = "plimsoll.original_end_time"

var (
	errBadTraceID   = invalid("invalid_id", "the trace id must be 16 bytes (32 hex digits in JSON), and not all zero")
	errBadSpanID    = invalid("invalid_id", "the span id must be 8 bytes (16 hex digits in JSON), and not all zero")
	errTooManyItems = invalid("too_many_events", fmt.Sprintf("more than %d events or links", MaxSpanListItems))
)

// AddEvent adds to the events of a span. A zero time stands for the arrival.
func (b *Batch) AddEvent(events *SpanList, at time.Time, name []byte, fields []Field) *Refusal {
	if at.IsZero() {
		at = b.arrival
	}
	if genai.IsEvent(name) || slices.ContainsFunc(fields, func(field Field) bool { return genai.IsEventContent(field.Key) }) {
		fields = events.takeContent(string(name), fields)
	}
	refusal := b.addItem(events, fields, func(json []byte) []byte {
		json = at.UTC().AppendFormat(append(json, `"time":"`...), time.RFC3339Nano)
		return event.AppendJSONString(append(json, `","name":`...), b.cleaner.text(name))
	})
	if refusal == nil && b.findsExceptions && string(name) == "exception" {
		b.noteException(events, at)
	}
	return refusal
}

// AddLink adds to the links of a span.
func (b *Batch) AddLink(links *SpanList, traceID [16]byte, spanID [8]byte, traceState []byte, fields []Field) *Refusal {
	return b.addItem(links, fields, func(json []byte) []byte {
		json = hex.AppendEncode(append(json, `"trace_id":"`...), traceID[:])
		json = append(hex.AppendEncode(append(json, `","span_id":"`...), spanID[:]), '"')
		if len(traceState) > 0 {
			json = event.AppendJSONString(append(json, `,"trace_state":`...), b.cleaner.text(traceState))
		}
		return json
	})
}

// addItem adds an object of what appendHead writes, and of the attributes.
func (b *Batch) addItem(list *SpanList, fields []Field, appendHead func([]byte) []byte) *Refusal {
	switch {
	case list.items == MaxSpanListItems:
		return errTooManyItems
	case len(fields) > MaxAttributes:
		return ErrTooManyAttributes
	}
	if refusal := b.cleaner.clean(fields); refusal != nil {
		return refusal
	}
	json := list.json
	if list.items++; list.items == 1 {
		json = append(json, '[')
	} else {
		json[len(json)-1] = ','
	}
	json = append(appendHead(append(json, '{')), `,"attributes":{`...)
	for i, a := range b.cleaner.attributes {
		if i > 0 {
			json = append(json, ',')
		}
		json = a.Value.AppendJSON(append(event.AppendJSONString(json, a.Key), ':'))
	}
	json = append(json, "}}]"...)
	list.json = json
	return nil
}

// AddSpan stores the span at position under the current origin, or refuses it. It may change span.Fields.
func (b *Batch) AddSpan(position int, span *Span) {
	if b.failure == nil {
		b.settle(position, b.addSpan(span))
	}
}

func (b *Batch) addSpan(sent *Span) *Refusal {
	switch {
	case sent.TraceID == [16]byte{}:
		return errBadTraceID
	case sent.SpanID == [8]byte{}:
		return errBadSpanID
	}
	var content *genai.Span // nil unless the span tells of a language model
	if len(sent.Fields) > MaxAttributes || sent.Excess > 0 || len(sent.Events.said) > 0 {
		var refusal *Refusal
		if content, refusal = b.takeSpanContent(sent); refusal != nil {
			return refusal
		}
	}
	if sent.Start.IsZero() {
		sent.Start = sent.End
	}
	duration := sent.End.Sub(sent.Start)
	if sent.End.IsZero() {
		duration = 0
	} else if duration < 0 || duration > MaxSpanDuration {
		duration, sent.Fields = 0, append(sent.Fields, timeField(originalEndKey, sent.End))
	}
	start, refusal := b.timeOf(sent.Start, &sent.Fields)
	if refusal != nil {
		return refusal
	}
	c := &b.cleaner
	if refusal = c.cleanUnless(onSpans, sent.Fields); refusal == errTellsOfModel {
		if refusal = nil; content == nil {
			content, refusal = b.takeSpanContent(sent)
		}
		refusal = cmp.Or(refusal, c.clean(sent.Fields))
	}
	if refusal != nil {
		return refusal
	}
	span := event.Span{
		Time: start.UnixNano(), Duration: int64(duration), AtArrival: sent.Shifted || !start.Equal(sent.Start),
		TraceID: sent.TraceID, SpanID: sent.SpanID, ParentID: sent.ParentID, Kind: sent.Kind, Status: sent.Status,
		Name: c.text(sent.Name), StatusMessage: c.text(sent.StatusMessage), TraceState: c.text(sent.TraceState),
		Attributes: c.attributes, Events: sent.Events.json, Links: sent.Links.json,
	}
	if !b.originWritten {
		b.writeOrigin()
	}
	b.frame.AppendSpan(&span, b.numberNames())
	if len(sent.Events.exceptions) > 0 {
		b.addSpanExceptions(&span, sent.Events.exceptions)
	}
	if content != nil {
		b.addModelSpan(span, content)
	}
	return nil
}
