package issues

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// columns turns grouped errors into a block of their table. It is a load.Table.
type columns struct {
	shared  *load.Columns
	grouped []*groupedError // by position

	id, fingerprint, traceID *clickhouse.Numbers[[16]byte]
	spanID                   *clickhouse.Numbers[[8]byte]
	unhandled                *clickhouse.Numbers[uint8]

	level, release                                      *clickhouse.Dictionary
	user, title, culprit, kind, value, fault, stackText *clickhouse.Texts
	details                                             *clickhouse.BorrowedTexts
	recurring                                           *clickhouse.DictionaryLists

	encoded []byte
}

func newColumns(catalog *attributes.Catalog) *columns {
	shared := load.NewColumns(schema.Errors, catalog)
	block := shared.Block
	return &columns{
		shared:      shared,
		id:          clickhouse.NewNumbers[[16]byte](block, schema.EventID),
		fingerprint: clickhouse.NewNumbers[[16]byte](block, schema.Fingerprint),
		traceID:     clickhouse.NewNumbers[[16]byte](block, schema.TraceID),
		spanID:      clickhouse.NewNumbers[[8]byte](block, schema.SpanID),
		unhandled:   clickhouse.NewNumbers[uint8](block, schema.Unhandled),
		level:       clickhouse.NewDictionary(block, schema.Level),
		release:     clickhouse.NewDictionary(block, schema.Release),
		user:        clickhouse.NewTexts(block, schema.User),
		title:       clickhouse.NewTexts(block, schema.Title),
		culprit:     clickhouse.NewTexts(block, schema.Culprit),
		kind:        clickhouse.NewTexts(block, schema.ErrorType),
		value:       clickhouse.NewTexts(block, schema.ErrorValue),
		fault:       clickhouse.NewTexts(block, schema.Fault),
		details:     clickhouse.NewBorrowedTexts(block, schema.Details),
		recurring:   clickhouse.NewDictionaryLists(block, schema.Recurring),
		stackText:   clickhouse.NewTexts(block, schema.StackText),
	}
}

func (c *columns) Schema() *schema.Table { return schema.Errors }

// Fill puts the rows in the table's order, which spares ClickHouse a copy of them all.
func (c *columns) Fill(ctx context.Context, b *load.Batch, positions []int32) (*clickhouse.Block, error) {
	c.shared.Begin()
	for _, position := range slices.SortedFunc(slices.Values(positions), func(i, j int32) int {
		x, y := &b.Rows[i], &b.Rows[j]
		return cmp.Or(cmp.Compare(b.Frames[x.Frame].Project, b.Frames[y.Frame].Project), cmp.Compare(x.Time/int64(bucket), y.Time/int64(bucket)),
			bytes.Compare(c.grouped[i].group.Fingerprint[:], c.grouped[j].group.Fingerprint[:]), cmp.Compare(i, j))
	}) {
		e := c.grouped[position]
		row, err := c.shared.Add(ctx, b, position, e.Attributes, e.keys)
		if err != nil {
			return nil, err
		}
		c.set(row, e)
	}
	return c.shared.Finish(ctx)
}

func (c *columns) set(row int, e *groupedError) {
	c.id.Set(row, e.ID)
	c.fingerprint.Set(row, e.group.Fingerprint)
	c.traceID.Set(row, e.TraceID)
	c.spanID.Set(row, e.SpanID)
	if slices.ContainsFunc(e.Exceptions, func(raised event.Exception) bool { return raised.Unhandled }) {
		c.unhandled.Set(row, 1)
	}
	c.level.Set(row, c.level.Intern(e.Level))
	c.release.Set(row, c.release.Intern(e.Release))
	c.user.Set(row, e.User)
	c.title.Set(row, []byte(e.group.Title))
	c.culprit.Set(row, []byte(e.group.Culprit))
	c.kind.Set(row, []byte(e.group.Type))
	c.value.Set(row, []byte(e.group.Value))
	c.encoded = event.AppendFault(c.encoded[:0], &e.Fault)
	c.fault.Set(row, c.encoded)
	c.details.Set(row, e.Details)
	c.recurring.Append(e.Recurring)
	if len(e.StackText) > 0 {
		c.encoded = schema.MessageInStack.Append(c.encoded[:0], e.StackText, []byte(messageOf(&e.Fault)))
		c.stackText.Set(row, c.encoded)
	}
}
