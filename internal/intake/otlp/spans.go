package otlp

import (
	"cmp"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/wire"
)

func (d *decoder) span(message []byte) *intake.Refusal {
	var (
		span       intake.Span
		start, end uint64
		hasLists   bool
	)
	d.values.reset()
	c := wire.Cursor{Rest: message}
	for c.Next() {
		switch c.Tag {
		case spanAttributes:
			c.Stop(d.values.addAttribute(c.Bytes))
		case spanTraceID:
			copyID(span.TraceID[:], c.Bytes)
		case spanSpanID:
			copyID(span.SpanID[:], c.Bytes)
		case spanParentID:
			copyID(span.ParentID[:], c.Bytes)
		case spanTraceState:
			span.TraceState = c.Bytes
		case spanName:
			span.Name = c.Bytes
		case spanKind:
			span.Kind = known(c.Number, event.ConsumerSpan)
		case spanStart:
			start = c.Number
		case spanEnd:
			end = c.Number
		case spanStatus:
			c.Stop(readStatus(&span, c.Bytes))
		case spanEvents, spanLinks:
			hasLists = true
		case spanDroppedAttributes:
			d.values.addCount("otel.dropped_attributes_count", c.Number)
		case spanDroppedEvents:
			d.values.addCount("otel.dropped_events_count", c.Number)
		case spanDroppedLinks:
			d.values.addCount("otel.dropped_links_count", c.Number)
		default:
			skip(&c, spanMessageKind)
		}
	}
	span.Start, span.End, span.Fields = intake.UnixNano(start), intake.UnixNano(end), d.values.fields
	span.Excess = len(message) - intake.MaxRecordBytes
	if c.Refusal == nil && hasLists {
		c.Stop(d.lists(message, cmp.Or(start, end)))
		span.Events, span.Links = d.events, d.links
	}
	if c.Refusal == nil {
		d.batch.AddSpan(d.position, &span)
	}
	return c.Refusal
}

// known reads a value of an enumeration. One that a later OTLP has added counts as not given.
func known[Enum event.Enum](number uint64, last Enum) Enum {
	if number > uint64(last) {
		return 0
	}
	return Enum(number)
}

func readStatus(span *intake.Span, status []byte) *intake.Refusal {
	c := wire.Cursor{Rest: status}
	for c.Next() {
		switch c.Tag {
		case statusMessage:
			span.StatusMessage = c.Bytes
		case statusCode:
			span.Status = known(c.Number, event.StatusError)
		default:
			skip(&c, statusKind)
		}
	}
	return c.Refusal
}

// lists reads the events and links of a span. An event without a time is at start.
func (d *decoder) lists(span []byte, start uint64) *intake.Refusal {
	d.events, d.links = d.events.Emptied(), d.links.Emptied()
	c := wire.Cursor{Rest: span}
	for c.Next() {
		switch c.Tag {
		case spanEvents:
			c.Stop(d.event(c.Bytes, start))
		case spanLinks:
			c.Stop(d.link(c.Bytes))
		}
	}
	return c.Refusal
}

func (d *decoder) event(message []byte, at uint64) *intake.Refusal {
	var name []byte
	d.item.reset()
	c := wire.Cursor{Rest: message}
	for c.Next() {
		switch c.Tag {
		case eventTime:
			at = cmp.Or(c.Number, at)
		case eventName:
			name = c.Bytes
		case eventAttributes:
			c.Stop(d.item.addAttribute(c.Bytes))
		default:
			skip(&c, eventKind)
		}
	}
	if c.Refusal != nil {
		return c.Refusal
	}
	return d.batch.AddEvent(&d.events, intake.UnixNano(at), name, d.item.fields)
}

func (d *decoder) link(message []byte) *intake.Refusal {
	var (
		traceID    [16]byte
		spanID     [8]byte
		traceState []byte
	)
	d.item.reset()
	c := wire.Cursor{Rest: message}
	for c.Next() {
		switch c.Tag {
		case spanTraceID:
			copyID(traceID[:], c.Bytes)
		case spanSpanID:
			copyID(spanID[:], c.Bytes)
		case spanTraceState:
			traceState = c.Bytes
		case linkAttributes:
			c.Stop(d.item.addAttribute(c.Bytes))
		default:
			skip(&c, linkKind)
		}
	}
	if c.Refusal != nil {
		return c.Refusal
	}
	return d.batch.AddLink(&d.links, traceID, spanID, traceState, d.item.fields)
}
