package otlp

import (
	"cmp"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

func (d *decoder) span(message []byte) *intake.Refusal {
	var (
		span       intake.Span
		start, end uint64
		hasLists   bool
	)
	d.values.reset()
	c := cursor{rest: message}
	for c.next() {
		switch c.tag {
		case spanAttributes:
			c.stop(d.values.addAttribute(c.bytes))
		case spanTraceID:
			copyID(span.TraceID[:], c.bytes)
		case spanSpanID:
			copyID(span.SpanID[:], c.bytes)
		case spanParentID:
			copyID(span.ParentID[:], c.bytes)
		case spanTraceState:
			span.TraceState = c.bytes
		case spanName:
			span.Name = c.bytes
		case spanKind:
			span.Kind = known(c.number, event.ConsumerSpan)
		case spanStart:
			start = c.number
		case spanEnd:
			end = c.number
		case spanStatus:
			c.stop(readStatus(&span, c.bytes))
		case spanEvents, spanLinks:
			hasLists = true
		case spanDroppedAttributes:
			d.values.addCount("otel.dropped_attributes_count", c.number)
		case spanDroppedEvents:
			d.values.addCount("otel.dropped_events_count", c.number)
		case spanDroppedLinks:
			d.values.addCount("otel.dropped_links_count", c.number)
		default:
			c.skip(spanMessageKind)
		}
	}
	span.Start, span.End, span.Fields = intake.UnixNano(start), intake.UnixNano(end), d.values.fields
	if c.refusal == nil && hasLists {
		c.stop(d.lists(message, cmp.Or(start, end)))
		span.Events, span.Links = d.events, d.links
	}
	if c.refusal == nil {
		d.batch.AddSpan(d.position, &span)
	}
	return c.refusal
}

// known reads a value of an enumeration. One that a later OTLP has added counts as not given.
func known[Enum event.Enum](number uint64, last Enum) Enum {
	if number > uint64(last) {
		return 0
	}
	return Enum(number)
}

func readStatus(span *intake.Span, status []byte) *intake.Refusal {
	c := cursor{rest: status}
	for c.next() {
		switch c.tag {
		case statusMessage:
			span.StatusMessage = c.bytes
		case statusCode:
			span.Status = known(c.number, event.StatusError)
		default:
			c.skip(statusKind)
		}
	}
	return c.refusal
}

// lists reads the events and links of a span. An event without a time is at start.
func (d *decoder) lists(span []byte, start uint64) *intake.Refusal {
	d.events, d.links = d.events.Emptied(), d.links.Emptied()
	c := cursor{rest: span}
	for c.next() {
		switch c.tag {
		case spanEvents:
			c.stop(d.event(c.bytes, start))
		case spanLinks:
			c.stop(d.link(c.bytes))
		}
	}
	return c.refusal
}

func (d *decoder) event(message []byte, at uint64) *intake.Refusal {
	var name []byte
	d.item.reset()
	c := cursor{rest: message}
	for c.next() {
		switch c.tag {
		case eventTime:
			at = cmp.Or(c.number, at)
		case eventName:
			name = c.bytes
		case eventAttributes:
			c.stop(d.item.addAttribute(c.bytes))
		default:
			c.skip(eventKind)
		}
	}
	if c.refusal != nil {
		return c.refusal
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
	c := cursor{rest: message}
	for c.next() {
		switch c.tag {
		case spanTraceID:
			copyID(traceID[:], c.bytes)
		case spanSpanID:
			copyID(spanID[:], c.bytes)
		case spanTraceState:
			traceState = c.bytes
		case linkAttributes:
			c.stop(d.item.addAttribute(c.bytes))
		default:
			c.skip(linkKind)
		}
	}
	if c.refusal != nil {
		return c.refusal
	}
	return d.batch.AddLink(&d.links, traceID, spanID, traceState, d.item.fields)
}
