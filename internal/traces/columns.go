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

	name, kind, status, version, category, operation, peer, exceptionType *clickhouse.Dictionary
	statusMessage, traceState, events, links, exceptionMessage            *clickhouse.Texts

	// The entries of the block being filled.
	kinds      [event.ConsumerSpan + 1]clickhouse.Entry
	statuses   [event.StatusError + 1]clickhouse.Entry
	categories [operation.Internal + 1]clickhouse.Entry
	versions   map[attributes.Origin]clickhouse.Entry

	span event.Span
	keys []event.KeyID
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
		name:             clickhouse.NewDictionary(block, schema.SpanName),
		kind:             clickhouse.NewDictionary(block, schema.Kind),
		status:           clickhouse.NewDictionary(block, schema.Status),
		version:          clickhouse.NewDictionary(block, schema.Version),
		category:         clickhouse.NewDictionary(block, schema.Category),
		operation:        clickhouse.NewDictionary(block, schema.Operation),
		peer:             clickhouse.NewDictionary(block, schema.Peer),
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
	internAll[event.SpanKind](c.kind, c.kinds[:])
	internAll[event.SpanStatus](c.status, c.statuses[:])
	internAll[operation.Category](c.category, c.categories[:])
	c.versions = map[attributes.Origin]clickhouse.Entry{}
	for _, position := range positions {
		if err := c.add(ctx, b, position); err != nil {
			return nil, err
		}
	}
	return c.shared.Finish(ctx)
}

func internAll[Value event.Enum](column *clickhouse.Dictionary, entries []clickhouse.Entry) {
	for i := range entries {
		entries[i] = column.Intern([]byte(Value(i).String()))
	}
}

func (c *columns) add(ctx context.Context, b *load.Batch, position int32) (err error) {
	f, record := b.At(position)
	span, origin := &c.span, &f.Origins[record.Origin]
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
	c.name.Set(row, c.name.Intern(span.Name))
	c.kind.Set(row, c.kinds[span.Kind])
	c.status.Set(row, c.statuses[span.Status])
	c.version.Set(row, c.versionOf(origin))

	named := c.namer.Name(f.Project, origin.Service, span)
	c.category.Set(row, c.categories[named.Category])
	c.operation.Set(row, c.operation.Intern(named.Operation))
	c.peer.Set(row, c.peer.Intern(named.Peer))

	setRare(c.statusMessage, row, span.StatusMessage)
	setRare(c.traceState, row, span.TraceState)
	setRare(c.links, row, span.Links)
	if len(span.Events) > 0 {
		thrown := lastException(span.Events)
		c.events.Set(row, span.Events)
		c.exceptionType.Set(row, c.exceptionType.Intern(thrown.kind))
		c.exceptionMessage.Set(row, thrown.message)
	}
	return nil
}

// setRare leaves a column that no row uses out of the block.
func setRare(column *clickhouse.Texts, row int, text []byte) {
	if len(text) > 0 {
		column.Set(row, text)
	}
}

func (c *columns) versionOf(origin *event.Origin) clickhouse.Entry {
	entry, known := c.versions[c.shared.Origin()]
	if !known {
		entry = c.version.Intern(event.Unquote(origin.Resource.Get("service.version")))
		c.versions[c.shared.Origin()] = entry
	}
	return entry
}

func (c *columns) Copy(to *event.FrameWriter, from *event.Frame, record event.Record) error {
	_, err := from.DecodeSpan(record, &c.span, nil)
	if err == nil {
		to.AppendSpan(&c.span, to.Keys(c.span.Attributes))
	}
	return err
}
