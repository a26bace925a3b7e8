package activity

import (
	"context"
	"strconv"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// shown fills the columns that both tables of events have, beyond those of every signal. It is part of a load.Table.
type shown struct {
	events []event.StoredActivity // by position

	streamID  *clickhouse.Numbers[uint64]
	milestone *clickhouse.Numbers[uint8]
	latency   *clickhouse.Numbers[int64]
	bucket    *clickhouse.Numbers[uint16]

	kind, outcome, category                      *clickhouse.Dictionary
	id, customer, message, stages, correlationID *clickhouse.Texts

	encoded []byte
}

func newShown(block *clickhouse.Block) shown {
	return shown{
		streamID:      clickhouse.NewNumbers[uint64](block, schema.StreamID),
		milestone:     clickhouse.NewNumbers[uint8](block, schema.Milestone),
		latency:       clickhouse.NewNumbers[int64](block, schema.Latency),
		bucket:        clickhouse.NewNumbers[uint16](block, schema.LatencyBucket),
		kind:          clickhouse.NewDictionary(block, schema.ActivityType),
		outcome:       clickhouse.NewDictionary(block, schema.Outcome),
		category:      clickhouse.NewDictionary(block, schema.FailureCategory),
		id:            clickhouse.NewTexts(block, schema.ActivityID),
		customer:      clickhouse.NewTexts(block, schema.ActivityCustomer),
		message:       clickhouse.NewTexts(block, schema.Message),
		stages:        clickhouse.NewTexts(block, schema.Stages),
		correlationID: clickhouse.NewTexts(block, schema.CorrelationID),
	}
}

func (c *shown) set(row int, e *event.StoredActivity) {
	c.streamID.Set(row, e.StreamID)
	c.id.Set(row, e.ID)
	c.customer.Set(row, e.Customer)
	c.kind.Set(row, c.kind.Intern(e.Type))
	c.outcome.Set(row, c.outcome.Intern([]byte(e.Outcome.String())))
	c.category.Set(row, c.category.Intern(e.Category))
	c.message.Set(row, e.Message)
	c.correlationID.Set(row, e.CorrelationID)
	c.encoded = appendStages(c.encoded[:0], e.Stages)
	c.stages.Set(row, c.encoded)
	if e.Milestone {
		c.milestone.Set(row, 1)
	}
	if e.HasLatency {
		c.latency.Set(row, e.Latency.Microseconds())
		c.bucket.Set(row, schema.BucketOfLatency(e.Latency.Microseconds()))
	}
}

// eventColumns is the load.Table of all events.
type eventColumns struct {
	shown
	shared  *load.Columns
	level   *clickhouse.Dictionary
	traceID *clickhouse.Numbers[[16]byte]
}

func newEventColumns(catalog *attributes.Catalog) *eventColumns {
	shared := load.NewColumns(schema.Activity, catalog)
	block := shared.Block
	return &eventColumns{newShown(block), shared, clickhouse.NewDictionary(block, schema.Level), clickhouse.NewNumbers[[16]byte](block, schema.TraceID)}
}

func (c *eventColumns) Schema() *schema.Table { return schema.Activity }

func (c *eventColumns) Fill(ctx context.Context, b *load.Batch, positions []int32) (*clickhouse.Block, error) {
	c.shared.Begin()
	for i, position := range positions {
		b.Prefetch(positions, i)
		row, err := c.shared.Add(ctx, b, position, nil, nil)
		if err != nil {
			return nil, err
		}
		e := &c.events[position]
		c.set(row, e)
		c.level.Set(row, c.level.Intern([]byte(e.Level())))
		c.shared.SetObject(row, e.Context)
		if e.TraceID != [16]byte{} {
			c.traceID.Set(row, e.TraceID)
		}
	}
	return c.shared.Finish(ctx)
}

// feedColumns is the load.Table of the notable events.
type feedColumns struct {
	shown
	block                *clickhouse.Block
	placed               *load.Placed
	service, environment *clickhouse.Dictionary
	context              *clickhouse.Texts
}

func newFeedColumns() *feedColumns {
	block := clickhouse.NewBlock(schema.ActivityFeed)
	return &feedColumns{
		shown: newShown(block), block: block, placed: load.NewPlaced(block), context: clickhouse.NewTexts(block, schema.OtherAttributes),
		service: clickhouse.NewDictionary(block, schema.Service), environment: clickhouse.NewDictionary(block, schema.Environment),
	}
}

func (c *feedColumns) Schema() *schema.Table { return schema.ActivityFeed }

func (c *feedColumns) Fill(_ context.Context, b *load.Batch, positions []int32) (*clickhouse.Block, error) {
	c.block.Reset()
	for _, position := range positions {
		row, e := c.placed.Add(b, position), &c.events[position]
		c.set(row, e)
		c.service.Set(row, c.service.Intern([]byte(e.Service)))
		c.environment.Set(row, c.environment.Intern([]byte(e.Environment)))
		c.context.Set(row, e.Context)
	}
	return c.block, nil
}

// appendStages appends an object of milliseconds, in the order of the stages.
func appendStages(dst []byte, stages []event.Stage) event.Object {
	if len(stages) == 0 {
		return dst
	}
	separator := byte('{')
	for _, stage := range stages {
		dst = event.AppendMemberPrefix(append(dst, separator), stage.Name)
		dst, separator = append(strconv.AppendFloat(dst, event.Milliseconds(stage.Duration), 'f', -1, 64), '\n'), ','
	}
	return append(dst, '}')
}
