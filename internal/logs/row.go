package logs

import (
	"bytes"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/skeleton"
)

// Log is a record as the API shows it.
type Log struct {
	Time        time.Time      `json:"time"`
	Service     string         `json:"service"`
	Environment string         `json:"environment"`
	Level       string         `json:"level"`
	Message     string         `json:"message"`
	TraceID     string         `json:"trace_id"`
	SpanID      string         `json:"span_id"`
	Attributes  explore.Object `json:"attributes"`
	Resource    explore.Object `json:"resource"`
	Scope       explore.Object `json:"scope,omitempty" doc:"The OpenTelemetry instrumentation scope."`

	SeverityNumber uint8  `json:"severity_number,omitempty" doc:"The sender's own, where it says more than level."`
	SeverityText   string `json:"severity_text,omitempty" doc:"The sender's own, where it says more than level."`
}

// Own implements query.Record.
func (l *Log) Own(field string) (text string, isOwn bool) {
	switch field {
	case query.MessageField:
		return l.Message, true
	case schema.Service.Name:
		return l.Service, true
	case schema.Environment.Name:
		return l.Environment, true
	case schema.Level.Name:
		return l.Level, true
	case schema.TraceID.Name:
		return l.TraceID, true
	case schema.SpanID.Name:
		return l.SpanID, true
	}
	return "", false
}

// Objects implements query.Record.
func (l *Log) Objects() [3]event.Object {
	return [3]event.Object{event.Object(l.Attributes), event.Object(l.Resource), event.Object(l.Scope)}
}

// Signal describes logs to package explore.
func Signal(catalog *attributes.Catalog) explore.Signal[*Log] {
	columns := []schema.Column{
		schema.Time, schema.Service, schema.Environment, schema.Resource, schema.Scope, schema.Level, schema.TraceID, schema.SpanID,
		schema.SeverityNumber, schema.SeverityText, schema.Skeleton, schema.Variables, schema.RareText,
	}
	readRow := func(row clickhouse.Row, attributes event.Object) *Log {
		text := func(c schema.Column) []byte { return row.Text(slices.Index(columns, c)) }
		number := func(c schema.Column) int64 { return row.Int(slices.Index(columns, c)) }
		message := skeleton.Parts{Skeleton: text(schema.Skeleton), Variables: text(schema.Variables), Rare: text(schema.RareText)}
		return newLog(
			&event.Origin{Service: text(schema.Service), Environment: text(schema.Environment), Resource: text(schema.Resource), Scope: text(schema.Scope)},
			&event.Log{
				Time: number(schema.Time), Level: text(schema.Level), Message: message.Join(nil),
				TraceID: [16]byte(text(schema.TraceID)), SpanID: [8]byte(text(schema.SpanID)),
				SeverityNumber: uint8(number(schema.SeverityNumber)), SeverityText: text(schema.SeverityText),
			},
			attributes)
	}
	return explore.Signal[*Log]{
		Table: schema.Logs, Catalog: catalog,
		Columns: columns, ReadRow: readRow, FrameRows: frameRows,
		Exported: []string{"time", "level", "service", "environment", "message", "trace_id", "span_id", "attributes", "resource"},
	}
}

func frameRows(payload []byte, yield func(*Log) bool) error {
	var (
		frame event.Frame
		log   event.Log
		keys  []event.KeyID
	)
	err := frame.Parse(payload)
	for i := 0; err == nil && i < len(frame.Records); i++ {
		if keys, err = frame.DecodeLog(frame.Records[i], &log, keys[:0]); err != nil {
			break
		}
		if !yield(newLog(&frame.Origins[frame.Records[i].Origin], &log, event.AppendSortedObject(nil, log.Attributes))) {
			break
		}
	}
	return err
}

// newLog copies origin and log, and takes attributes over.
func newLog(origin *event.Origin, log *event.Log, attributes event.Object) *Log {
	return &Log{
		Time: time.Unix(0, log.Time).UTC(), Service: string(origin.Service), Environment: string(origin.Environment),
		Level: string(log.Level), Message: string(log.Message), TraceID: event.HexID(log.TraceID[:]), SpanID: event.HexID(log.SpanID[:]),
		Attributes: explore.Object(attributes), Resource: bytes.Clone(origin.Resource), Scope: bytes.Clone(origin.Scope),
		SeverityNumber: log.SeverityNumber, SeverityText: string(log.SeverityText),
	}
}
