package sentry

import (
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

// transaction stores a transaction as a span, and the spans within it.
func (d *decoder) transaction(batch *intake.Batch, root value) {
	d.eventID(root)
	d.setOrigin(batch, originOf(root))
	contexts, request := root.get("contexts"), root.get("request")
	trace := contexts.get("trace")

	d.fields = d.fields[:0]
	d.addUser(root)
	d.addClient(root)
	d.addText("http.request.method", request.get("method").bytes())
	d.addText("url.full", request.get("url").bytes())
	d.addText("user_agent.original", request.get("headers").lookUp("User-Agent"))
	d.addText("sentry.source", root.get("transaction_info").get("source").bytes())
	if status := contexts.get("response").get("status_code"); status.exists() {
		d.add([]byte("http.response.status_code"), status.typed())
	}
	d.addTags(root.get("tags"))
	d.addMeasurements(root)
	span := d.readSpan(trace, root)
	span.Name = root.get("transaction").bytes()
	d.addSpan(batch, &span, trace, true)

	for child := range root.get("spans").children() {
		d.fields = d.fields[:0]
		inner := d.readSpan(child, child)
		if inner.TraceID == [16]byte{} {
			inner.TraceID = span.TraceID
		}
		d.addSpan(batch, &inner, child, false)
	}
}

// spans stores one span of the older kind, or a list of the newer.
func (d *decoder) spans(batch *intake.Batch, root value) {
	add := func(sent value) {
		d.fields = d.fields[:0]
		d.addMeasurements(sent)
		span := d.readSpan(sent, sent)
		d.setOrigin(batch, d.originInFields())
		// An older span that is sent alone, such as a click's, calls itself a segment without being a request.
		d.addSpan(batch, &span, sent, sent != root && sent.get("is_segment").is("true"))
	}
	if root.get("span_id").exists() {
		add(root)
	} else {
		d.eachItem(batch, root, add)
	}
}

// readSpan reads a span of either kind, and adds its fields. A transaction has its times apart from the rest.
func (d *decoder) readSpan(sent, times value) intake.Span {
	span := intake.Span{
		Start:   d.request.corrected(times.get("start_timestamp").time()),
		End:     d.request.corrected(times.get("end_timestamp", "timestamp").time()),
		Shifted: d.request.drift != 0, Name: sent.get("name", "description").bytes(),
	}
	sent.get("trace_id").id(span.TraceID[:])
	sent.get("span_id").id(span.SpanID[:])
	sent.get("parent_span_id").id(span.ParentID[:])
	d.addText("sentry.op", sent.get("op").bytes())
	d.addText("sentry.origin", sent.get("origin").bytes())
	d.addTags(sent.get("tags"))
	d.addData(sent.get("data"))
	d.addAttributes(sent.get("attributes"))
	return span
}

func (d *decoder) addMeasurements(sent value) {
	for name, measurement := range sent.get("measurements").pairs() {
		if content := measurement.get("value"); content.kind() == number {
			d.add(append([]byte("measurements."), name...), content.typed())
		}
	}
}

// addSpan completes and stores what readSpan began. An entry is the first span of its service's part of a trace.
func (d *decoder) addSpan(batch *intake.Batch, span *intake.Span, sent value, isEntry bool) {
	op := d.text("sentry.op")
	span.Kind = kindOf(string(op), firstOf(d.text("otel.kind", "sentry.kind"), sent.get("kind").bytes()))
	if isEntry && span.Kind == event.InternalSpan && span.ParentID != [8]byte{} {
		span.Kind = event.ServerSpan // or it would pass for a step within its caller
	}
	if span.Status = statusOf(sent.get("status").string(), span.Kind); span.Status == event.StatusError {
		span.StatusMessage = sent.get("status").bytes()
	}
	d.addConventions(span, string(op), isEntry)
	span.Name, span.Fields = firstOf(span.Name, op), d.fields

	for link := range sent.get("links").children() {
		var linked intake.Span
		if link.get("trace_id").id(linked.TraceID[:]) && link.get("span_id").id(linked.SpanID[:]) {
			d.fields = d.fields[len(d.fields):]
			d.addAttributes(link.get("attributes"))
			_ = batch.AddLink(&span.Links, linked.TraceID, linked.SpanID, nil, d.fields) // a link too many is not worth its span
		}
	}
	batch.AddSpan(d.request.position, span)
}
