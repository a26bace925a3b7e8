package sentry

import (
	"bytes"

	"github.com/plimsoll/plimsoll/internal/intake"
)

var errNoItems = intake.Malformed(`it has no list of "items"`)

// logs stores an item's logs, which the batch passes through the project's pipeline and then redacts.
func (d *decoder) logs(batch *intake.Batch, root value) {
	d.eachItem(batch, root, func(log value) {
		attributes, body := log.get("attributes"), log.get("body")
		d.maskParameters(body, attributes)
		d.fields = d.fields[:0]
		d.addAttributes(attributes)
		record := intake.Record{
			Time:           d.request.corrected(log.get("timestamp").time()),
			SeverityNumber: log.get("severity_number").int(), SeverityText: log.get("level").bytes(), Fields: d.fields,
		}
		if body.exists() {
			record.Message = body.typed()
		}
		log.get("trace_id").id(record.TraceID[:])
		log.get("span_id").or(attributes.get("sentry.trace.parent_span_id").get("value")).id(record.SpanID[:])
		d.setOrigin(batch, d.originInFields())
		batch.Add(d.request.position, &record)
	})
}

func (d *decoder) eachItem(batch *intake.Batch, root value, add func(item value)) {
	items := root.get("items")
	if items.kind() != array {
		batch.Refuse(d.request.position, errNoItems)
		return
	}
	for item := range items.children() {
		switch {
		case batch.Failed():
			return
		case item.kind() != object:
			batch.Refuse(d.request.position, errNotObject)
		case item.sentBytes() > intake.MaxRecordBytes:
			batch.Refuse(d.request.position, intake.ErrRecordTooLarge)
		default:
			add(item)
		}
	}
}

func (d *decoder) maskParameters(body, attributes value) {
	var parameters []value
	for attribute := range attributes.children() {
		if bytes.HasPrefix(attribute.key(), []byte("sentry.message.parameter.")) {
			parameters = append(parameters, attribute.get("value"))
		}
	}
	if len(parameters) > 0 {
		d.redactor.message(body.bytes(), parameters...)
	}
}

// originInFields is the origin of a log, or of a span that is sent alone.
func (d *decoder) originInFields() origin {
	return origin{
		service:     d.text("service", "service.name"),
		environment: firstOf(d.text("sentry.environment", "environment"), d.request.environment),
		release:     firstOf(d.text("sentry.release", "release"), d.request.release),
	}
}
