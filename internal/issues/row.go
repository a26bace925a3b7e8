package issues

import (
	"bytes"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/grouping"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// ErrorRow is an error as lists show it, without its stack or anything else that is large.
type ErrorRow struct {
	Time        time.Time `json:"time"`
	Service     string    `json:"service"`
	Environment string    `json:"environment"`
	Level       string    `json:"level"`
	EventID     string    `json:"event_id"`
	Fingerprint string    `json:"fingerprint"`
	Title       string    `json:"title"`
	Culprit     string    `json:"culprit"`
	Release     string    `json:"release"`
	User        string    `json:"user" doc:"An id, or else a name or an address."`
	TraceID     string    `json:"trace_id"`
	SpanID      string    `json:"span_id"`

	Attributes explore.Object `json:"attributes"`
	Resource   explore.Object `json:"resource"`
	Scope      explore.Object `json:"scope,omitempty" doc:"The OpenTelemetry instrumentation scope."`
}

// Signal describes errors to package explore.
func Signal(catalog *attributes.Catalog) explore.Signal[*ErrorRow] {
	exported := []string{schema.Time.Name}
	for _, column := range schema.Errors.Fields {
		exported = append(exported, column.Name)
	}
	return explore.Signal[*ErrorRow]{
		Table: schema.Errors, Catalog: catalog,
		Columns: append([]schema.Column{schema.Time, schema.Resource, schema.Scope}, schema.Errors.Fields...),
		ReadRow: readRow, FrameRows: frameRows,
		Exported: append(exported, "attributes", "resource"),
	}
}

func readRow(row clickhouse.Row, attributes event.Object) *ErrorRow {
	r := &ErrorRow{
		Time: time.Unix(0, row.Int(0)).UTC(), Resource: bytes.Clone(row.Text(1)), Scope: bytes.Clone(row.Text(2)), Attributes: explore.Object(attributes),
	}
	for i, column := range schema.Errors.Fields {
		if text := row.Text(3 + i); query.IsID(column.Name) {
			*r.text(column.Name) = event.HexID(text)
		} else {
			*r.text(column.Name) = string(text)
		}
	}
	return r
}

// frameRows groups errors as they were sent. Source maps are applied only when they are loaded.
func frameRows(payload []byte, yield func(*ErrorRow) bool) error {
	var (
		frame event.Frame
		e     event.Error
	)
	if err := frame.Parse(payload); err != nil {
		return err
	}
	for _, record := range frame.Records {
		if _, err := frame.DecodeError(record, &e, nil); err != nil {
			return err
		}
		origin := &frame.Origins[record.Origin]
		group := grouping.Of(string(origin.Service), &e.Fault)
		if !yield(&ErrorRow{
			Time: time.Unix(0, e.Time).UTC(), Service: string(origin.Service), Environment: string(origin.Environment), Level: string(e.Level),
			EventID: event.HexID(e.ID[:]), Fingerprint: event.HexID(group.Fingerprint[:]), Title: group.Title, Culprit: group.Culprit,
			Release: string(e.Release), User: string(e.User), TraceID: event.HexID(e.TraceID[:]), SpanID: event.HexID(e.SpanID[:]),
			Attributes: explore.Object(event.AppendSortedObject(nil, e.Attributes)), Resource: bytes.Clone(origin.Resource), Scope: bytes.Clone(origin.Scope),
		}) {
			break
		}
	}
	return nil
}

// Own implements query.Record.
func (r *ErrorRow) Own(field string) (text string, isOwn bool) {
	if field == query.MessageField {
		if r.Culprit == "" || r.Culprit == r.Title {
			return r.Title, true
		}
		return r.Title + "\n" + r.Culprit, true
	}
	if own := r.text(field); own != nil {
		return *own, true
	}
	return "", false
}

// Objects implements query.Record.
func (r *ErrorRow) Objects() [3]event.Object {
	return [3]event.Object{event.Object(r.Attributes), event.Object(r.Resource), event.Object(r.Scope)}
}

// text returns the own field of a name, or nil.
func (r *ErrorRow) text(field string) *string {
	switch field {
	case schema.Service.Name:
		return &r.Service
	case schema.Environment.Name:
		return &r.Environment
	case schema.Level.Name:
		return &r.Level
	case schema.EventID.Name:
		return &r.EventID
	case schema.Fingerprint.Name:
		return &r.Fingerprint
	case schema.Title.Name:
		return &r.Title
	case schema.Culprit.Name:
		return &r.Culprit
	case schema.Release.Name:
		return &r.Release
	case schema.User.Name:
		return &r.User
	case schema.TraceID.Name:
		return &r.TraceID
	case schema.SpanID.Name:
		return &r.SpanID
	}
	return nil
}
