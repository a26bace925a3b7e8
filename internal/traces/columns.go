package traces

import (
	"context"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/operation"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// columns turns records into a block of the span table. It is a load.Table.
type columns struct {
	shared *load.Columns
	namer  *operation.Namer

	traceID, ids *clickhouse.Numbers[[16]byte]
	duration     *clickhouse.Numbers[int64]

	site, status, exceptionType                                *clickhouse.Dictionary
	statusMessage, traceState, events, links, exceptionMessage *clickhouse.Texts

	statuses      [event.StatusError + 1]clickhouse.Entry // in the block being filled
	text, shorter []byte
	span          event.Span
	keys          []event.KeyID
}

func newColumns(catalog *attributes.Catalog, namer *operation.Namer) *columns {
	shared := load.NewColumns(schema.Spans, catalog)
	block := shared.Block
	return &columns{
		shared:           shared,
		namer:            namer,
		traceID:          clickhouse.NewNumbers[[16]byte](block, schema.SpanTraceID),
		ids:              clickhouse.NewNumbers[[16]byte](block, schema.SpanIDs),
		duration:         clickhouse.NewNumbers[int64](block, schema.Duration),
		site:             clickhouse.NewDictionary(block, schema.Site),
		status:           clickhouse.NewDictionary(block, schema.Status),
		exceptionType:    clickhouse.NewDictionary(block, schema.ExceptionType),
		statusMessage:    clickhouse.NewTexts(block, schema.StatusMessage),
		traceState:       clickhouse.NewTexts(block, schema.TraceState),
		events:           clickhouse.NewTexts(block, schema.Events),
		links:            clickhouse.NewTexts(block, schema.Links),
		exceptionMessage: clickhouse.NewTexts(block, schema.ExceptionMessage),
	}
}

func (c *columns) Schema() *schema.Table { return schema.Spans }

func (c *columns) Fill(ctx context.Context, b *load.Batch, positions []int32) (*clickhouse.Block, error) {
	c.shared.Begin()
	for status := range event.StatusError + 1 {
		c.statuses[status] = c.status.Intern([]byte(status.String()))
	}
	for i, position := range positions {
		b.Prefetch(positions, i)
		if err := c.add(ctx, b, position); err != nil {
			return nil, err
		}
	}
	return c.shared.Finish(ctx)
}

func (c *columns) add(ctx context.Context, b *load.Batch, position int32) (err error) {
	f, record := b.At(position)
	span := &c.span
	if c.keys, err = f.DecodeSpan(record, span, c.keys[:0]); err != nil {
		return err
	}
	row, err := c.shared.Add(ctx, b, position, span.Attributes, c.keys)
	if err != nil {
		return err
	}
	c.traceID.Set(row, span.TraceID)
	var ids [16]byte
	copy(ids[copy(ids[:], span.SpanID[:]):], span.ParentID[:])
	c.ids.Set(row, ids)
	c.duration.Set(row, span.Duration)
	c.status.Set(row, c.statuses[span.Status])
	c.site.Set(row, c.siteOf(span, c.namer.Name(f.Project, f.Origins[record.Origin].Service, span)))
	setRare(c.statusMessage, row, span.StatusMessage)
	setRare(c.traceState, row, span.TraceState)
	if len(span.Links) > 0 {
		c.setLinks(row, span)
	}
	if len(span.Events) > 0 {
		c.setEvents(row, span.Events)
	}
	return nil
}

func (c *columns) setLinks(row int, span *event.Span) {
	c.text = schema.TraceIDInLinks.Append(c.text[:0], span.Links, []byte(event.HexID(span.TraceID[:])))
	c.shorter = schema.ParentIDInLinks.Append(c.shorter[:0], c.text, []byte(event.HexID(span.ParentID[:])))
	c.links.Set(row, c.shorter)
}

func (c *columns) setEvents(row int, events []byte) {
	thrown := lastException(events)
	c.text = schema.MessageInEvents.Append(c.text[:0], events, thrown.message)
	c.events.Set(row, c.text)
	c.exceptionType.Set(row, c.exceptionType.Intern(thrown.kind))
	c.exceptionMessage.Set(row, thrown.message)
}

// setRare leaves a column that no row uses out of the block.
func setRare(column *clickhouse.Texts, row int, text []byte) {
	if len(text) > 0 {
		column.Set(row, text)
	}
}

func (c *columns) siteOf(span *event.Span, named operation.Name) clickhouse.Entry {
	text := append(append(c.text[:0], span.Kind.String()...), schema.SiteSeparator)
	text = append(append(text, named.Category.String()...), schema.SiteSeparator)
	text = append(append(text, named.Peer...), schema.SiteSeparator)
	text = append(append(text, named.Operation...), schema.SiteSeparator)
	text = append(text, span.Name...)
	c.text = text
	return c.site.Intern(text)
}
