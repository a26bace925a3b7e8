package otlp

import (
	"bytes"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/document"
)

// isActivity takes a mark of any value but false for one, so that a mistyped one cannot make a log of the record.
func isActivity(fields []intake.Field) bool {
	for i := range fields {
		switch field := &fields[i]; string(field.Key) {
		case intake.ActivityMark:
			if truth, ok := document.Truth(field.Value); truth || !ok {
				return true
			}
		case eventNameKey:
			if string(field.Value.Text) == intake.ActivityMark {
				return true
			}
		}
	}
	return false
}

// activity reads a record of size bytes as the JSON object of its body and attributes, so that both ways of sending
// mean the same. A body that is a map holds fields, which must not reach the customer as the text of a message.
func (d *decoder) activity(record *intake.Record, size int) {
	a := intake.Activity{At: record.Time}
	a.TraceID = record.TraceID
	var batch *intake.Batch
	batch, a.Service, a.Environment, a.ID = d.batch.Activities(size)

	text, body := &d.item.text, record.Message
	if body.Kind == event.JSON && bytes.HasPrefix(body.Text, []byte(`{"`)) {
		*text = append((*text)[:0], body.Text[:len(body.Text)-1]...)
	} else {
		*text = body.AppendJSON(append((*text)[:0], `{"message":`...))
	}
	for _, field := range record.Fields {
		*text = field.Value.AppendJSON(append(event.AppendJSONString(append(*text, ','), field.Key), ':'))
	}
	*text = append(*text, '}')
	if refusal := d.object.Parse(*text); refusal != nil {
		batch.Refuse(d.position, refusal)
		return
	}
	d.object.AddActivity(batch, d.position, &a)
}
