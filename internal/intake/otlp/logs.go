package otlp

import (
	"cmp"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/wire"
)

const eventNameKey = "event.name"

func (d *decoder) log(message []byte) *intake.Refusal {
	var (
		record         intake.Record
		sent, observed uint64
		eventName      []byte
	)
	d.values.reset()
	c := wire.Cursor{Rest: message}
	for c.Next() {
		switch c.Tag {
		case recordAttributes:
			c.Stop(d.values.addAttribute(c.Bytes))
		case recordTime:
			sent = c.Number
		case recordObservedTime:
			observed = c.Number
		case recordSeverityNumber:
			record.SeverityNumber = int(c.Number)
		case recordSeverityText:
			record.SeverityText = c.Bytes
		case recordBody:
			c.Stop(d.values.read(&record.Message, c.Bytes))
		case recordTraceID:
			copyID(record.TraceID[:], c.Bytes)
		case recordSpanID:
			copyID(record.SpanID[:], c.Bytes)
		case recordEventName:
			eventName = c.Bytes
		default:
			skip(&c, logRecordKind)
		}
	}
	if c.Refusal != nil {
		return c.Refusal
	}
	record.Time = intake.UnixNano(cmp.Or(sent, observed))
	if record.Message.Kind == event.JSON && string(record.Message.Text) == "null" {
		record.Message = event.Value{} // SDKs send an empty value for a record without a body
	}
	d.values.addDerived(eventNameKey, eventName)
	record.Fields, record.Excess = d.values.fields, len(message)-intake.MaxRecordBytes
	if isActivity(record.Fields) {
		d.activity(&record, len(message))
	} else {
		d.batch.Add(d.position, &record)
	}
	return nil
}
