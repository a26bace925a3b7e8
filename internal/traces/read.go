package traces

import (
	"bytes"
	"slices"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/operation"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

var (
	textColumns = slices.DeleteFunc(slices.Clone(schema.Spans.Fields), schema.Column.IsNumber)
	// Planning the computed columns takes ClickHouse longer than reading a trace, so they are cut from what is stored.
	storedTexts = slices.DeleteFunc(slices.Clone(textColumns), func(c schema.Column) bool { return c.Computed != "" })
	// outlineColumns are what readOutline needs, and wholeColumns what readWhole does.
	outlineColumns = append([]schema.Column{schema.Time, schema.Duration, schema.SpanIDs, schema.Site}, storedTexts...)
	wholeColumns   = slices.Concat(outlineColumns, []schema.Column{schema.Resource, schema.Scope, schema.TraceState, schema.Events, schema.Links})
)

// Signal describes spans to package explore.
func Signal(catalog *attributes.Catalog) explore.Signal[*Span] {
	return explore.Signal[*Span]{
		Table: schema.Spans, Catalog: catalog,
		Columns: wholeColumns, ReadRow: readWhole, FrameRows: frameRows,
		Exported: []string{
			"time", "service", "environment", "name", "kind", "status", "duration_ms",
			"trace_id", "span_id", "parent_span_id", "attributes", "resource",
		},
	}
}

func readOutline(row clickhouse.Row) *Span {
	s := new(Span)
	s.setTimes(row.Int(0), row.Int(1))
	ids, site := row.Text(2), row.Text(3)
	s.SpanID, s.ParentSpanID = event.HexID(ids[:len(ids)/2]), event.HexID(ids[len(ids)/2:])
	for _, field := range [...]*string{&s.Kind, &s.Category, &s.Peer, &s.Operation, &s.Name} {
		var part []byte
		part, site, _ = bytes.Cut(site, []byte{schema.SiteSeparator})
		*field = string(part)
	}
	for i, column := range storedTexts {
		if text := row.Text(4 + i); query.IsID(column.Name) {
			*s.text(column.Name) = event.HexID(text)
		} else {
			*s.text(column.Field()) = string(text)
		}
	}
	return s
}

func readWhole(row clickhouse.Row, attributes event.Object) *Span {
	s, rest := readOutline(row), row.From(len(outlineColumns))
	s.setDetails(&event.Origin{Resource: rest.Text(0), Scope: rest.Text(1)}, rest.Text(2), attributes)
	s.Events = schema.MessageInEvents.Expand(rest.Text(3), s.ExceptionMessage)
	s.Links = schema.ParentIDInLinks.Expand(schema.TraceIDInLinks.Expand(rest.Text(4), s.TraceID), s.ParentSpanID)
	return s
}

func frameRows(payload []byte, yield func(*Span) bool) error {
	var (
		frame event.Frame
		span  event.Span
		keys  []event.KeyID
		namer = operation.NewNamer()
	)
	err := frame.Parse(payload)
	for i := 0; err == nil && i < len(frame.Records); i++ {
		if keys, err = frame.DecodeSpan(frame.Records[i], &span, keys[:0]); err != nil {
			break
		}
		origin := &frame.Origins[frame.Records[i].Origin]
		named, thrown := namer.Name(0, origin.Service, &span), lastException(span.Events)
		s := &Span{
			Service: string(origin.Service), Environment: string(origin.Environment),
			Name: string(span.Name), Kind: span.Kind.String(), Status: span.Status.String(), StatusMessage: string(span.StatusMessage),
			TraceID: event.HexID(span.TraceID[:]), SpanID: event.HexID(span.SpanID[:]), ParentSpanID: event.HexID(span.ParentID[:]),
			Category: named.Category.String(), Operation: string(named.Operation), Peer: string(named.Peer),
			ExceptionType: string(thrown.kind), ExceptionMessage: string(thrown.message),
		}
		s.setTimes(span.Time, span.Duration)
		s.setDetails(origin, span.TraceState, event.AppendSortedObject(nil, span.Attributes))
		s.Events, s.Links = bytes.Clone(span.Events), bytes.Clone(span.Links)
		if !yield(s) {
			break
		}
	}
	return err
}
