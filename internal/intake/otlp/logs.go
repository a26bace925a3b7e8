package otlp

import (
	"cmp"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

func (d *decoder) log(message []byte) *intake.Refusal {
	var (
		record         intake.Record
		sent, observed uint64
		eventName      []byte
	)
	d.values.reset()
	c := cursor{rest: message}
	for c.next() {
		switch c.tag {
		case recordAttributes:
			c.stop(d.values.addAttribute(c.bytes))
		case recordTime:
			sent = c.number
		case recordObservedTime:
			observed = c.number
		case recordSeverityNumber:
			record.SeverityNumber = int(c.number)
		case recordSeverityText:
			record.SeverityText = c.bytes
		case recordBody:
			c.stop(d.values.read(&record.Message, c.bytes))
		case recordTraceID:
			copyID(record.TraceID[:], c.bytes)
		case recordSpanID:
			copyID(record.SpanID[:], c.bytes)
		case recordEventName:
			eventName = c.bytes
		default:
			c.skip(logRecordKind)
		}
	}
	if c.refusal != nil {
		return c.refusal
	}
	record.Time = intake.UnixNano(cmp.Or(sent, observed))
	if record.Message.Kind == event.JSON && string(record.Message.Text) == "null" {
		record.Message = event.Value{} // SDKs send an empty value for a record without a body
	}
	d.values.addDerived("event.name", eventName)
	record.Fields = d.values.fields
	d.batch.Add(d.position, &record)
	return nil
}
