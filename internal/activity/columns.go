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

// columns turns events into a block of their table. It is a load.Table.
type columns struct {
	shared *load.Columns
	events []event.StoredActivity // by position

	streamID           *clickhouse.Numbers[uint64]
	notable, milestone *clickhouse.Numbers[uint8]
	latency            *clickhouse.Numbers[int64]
	bucket             *clickhouse.Numbers[uint16]
	traceID            *clickhouse.Numbers[[16]byte]

	kind, outcome, category, level               *clickhouse.Dictionary
	id, customer, message, stages, correlationID *clickhouse.Texts

	encoded []byte
}

func newColumns(catalog *attributes.Catalog) *columns {
	shared := load.NewColumns(schema.Activity, catalog)
	block := shared.Block
	return &columns{
		shared:        shared,
		streamID:      clickhouse.NewNumbers[uint64](block, schema.StreamID),
		notable:       clickhouse.NewNumbers[uint8](block, schema.Notable),
		milestone:     clickhouse.NewNumbers[uint8](block, schema.Milestone),
		latency:       clickhouse.NewNumbers[int64](block, schema.Latency),
		bucket:        clickhouse.NewNumbers[uint16](block, schema.LatencyBucket),
		traceID:       clickhouse.NewNumbers[[16]byte](block, schema.TraceID),
		kind:          clickhouse.NewDictionary(block, schema.ActivityType),
		outcome:       clickhouse.NewDictionary(block, schema.Outcome),
		category:      clickhouse.NewDictionary(block, schema.FailureCategory),
		level:         clickhouse.NewDictionary(block, schema.Level),
		id:            clickhouse.NewTexts(block, schema.ActivityID),
		customer:      clickhouse.NewTexts(block, schema.ActivityCustomer),
		message:       clickhouse.NewTexts(block, schema.Message),
		stages:        clickhouse.NewTexts(block, schema.Stages),
		correlationID: clickhouse.NewTexts(block, schema.CorrelationID),
	}
}

func (c *columns) Schema() *schema.Table { return schema.Activity }

// Fill puts each customer's notable rows last, as the table does, which spares ClickHouse a copy of them all.
func (c *columns) Fill(ctx context.Context, b *load.Batch, positions []int32) (*clickhouse.Block, error) {
	c.shared.Begin()
	for len(positions) > 0 {
		end := leading(positions, func(first, other int32) bool { return sameViewer(&c.events[first], &c.events[other]) })
		for _, notable := range [...]bool{false, true} {
			for i, position := range positions[:end] {
				if c.events[position].Notable() != notable {
					continue
				}
				b.Prefetch(positions, i)
				row, err := c.shared.Add(ctx, b, position, nil, nil)
				if err != nil {
					return nil, err
				}
				c.set(row, &c.events[position])
			}
		}
		positions = positions[end:]
	}
	return c.shared.Finish(ctx)
}

func (c *columns) set(row int, e *event.StoredActivity) {
	c.streamID.Set(row, e.StreamID)
	c.id.Set(row, e.ID)
	c.customer.Set(row, e.Customer)
	c.kind.Set(row, c.kind.Intern(e.Type))
	c.outcome.Set(row, c.outcome.Intern([]byte(e.Outcome.String())))
	c.category.Set(row, c.category.Intern(e.Category))
	c.level.Set(row, c.level.Intern([]byte(e.Level())))
	c.message.Set(row, e.Message)
	c.correlationID.Set(row, e.CorrelationID)
	c.traceID.Set(row, e.TraceID)
	c.encoded = appendStages(c.encoded[:0], e.Stages)
	c.stages.Set(row, c.encoded)
	c.shared.SetObject(row, e.Context)
	if e.Notable() {
		c.notable.Set(row, 1)
	}
	if e.Milestone {
		c.milestone.Set(row, 1)
	}
	if e.HasLatency {
		c.latency.Set(row, e.Latency.Microseconds())
		c.bucket.Set(row, schema.BucketOfLatency(e.Latency.Microseconds()))
	}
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

func (c *columns) Copy(to *event.FrameWriter, from *event.Frame, record event.Record) error {
	var a event.Activity
	err := from.DecodeActivity(record, &a)
	if err == nil {
		to.AppendActivity(&a)
	}
	return err
}
