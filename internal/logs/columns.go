package logs

import (
	"context"
	"sort"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/skeleton"
)

// columns turns records into a block of the log table. It is a load.Table.
type columns struct {
	shared   *load.Columns
	splitter *skeleton.Splitter

	topic, place, replay          *clickhouse.Numbers[uint64]
	severityNumber                *clickhouse.Numbers[uint8]
	traceID                       *clickhouse.Numbers[[16]byte]
	spanID                        *clickhouse.Numbers[[8]byte]
	level, severityText, skeleton *clickhouse.Dictionary
	variables, rareText           *clickhouse.Texts

	log  event.Log
	keys []event.KeyID
}

func newColumns(catalog *attributes.Catalog, splitter *skeleton.Splitter) *columns {
	shared := load.NewColumns(schema.Logs, catalog)
	block := shared.Block
	return &columns{
		shared:         shared,
		splitter:       splitter,
		topic:          clickhouse.NewNumbers[uint64](block, schema.SourceTopic),
		place:          clickhouse.NewNumbers[uint64](block, schema.SourcePlace),
		replay:         clickhouse.NewNumbers[uint64](block, schema.SourceReplay),
		level:          clickhouse.NewDictionary(block, schema.Level),
		severityNumber: clickhouse.NewNumbers[uint8](block, schema.SeverityNumber),
		severityText:   clickhouse.NewDictionary(block, schema.SeverityText),
		traceID:        clickhouse.NewNumbers[[16]byte](block, schema.TraceID),
		spanID:         clickhouse.NewNumbers[[8]byte](block, schema.SpanID),
		skeleton:       clickhouse.NewDictionary(block, schema.Skeleton),
		variables:      clickhouse.NewTexts(block, schema.Variables),
		rareText:       clickhouse.NewTexts(block, schema.RareText),
	}
}

func (c *columns) Schema() *schema.Table { return schema.Logs }

// Fill writes rows in the table's own order, which spares ClickHouse sorting them.
func (c *columns) Fill(ctx context.Context, b *load.Batch, positions []int32) (*clickhouse.Block, error) {
	c.shared.Begin()
	for len(positions) > 0 {
		first := b.Rows[positions[0]]
		end := sort.Search(len(positions), func(i int) bool {
			r := b.Rows[positions[i]]
			return b.Frames[r.Frame].Project != b.Frames[first.Frame].Project || r.Time/int64(bucket) != first.Time/int64(bucket)
		})
		if err := c.fillBucket(ctx, b, positions[:end]); err != nil {
			return nil, err
		}
		positions = positions[end:]
	}
	return c.shared.Finish(ctx)
}

func (c *columns) fillBucket(ctx context.Context, b *load.Batch, positions []int32) error {
	for _, failures := range [...]bool{false, true} {
		for i, position := range positions {
			if !failures {
				b.Prefetch(positions, i)
			}
			if b.Rows[position].Failure != failures {
				continue
			}
			if err := c.add(ctx, b, position); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *columns) add(ctx context.Context, b *load.Batch, position int32) (err error) {
	f, record := b.At(position)
	log := &c.log
	if c.keys, err = f.DecodeLog(record, log, c.keys[:0]); err != nil {
		return err
	}
	row, err := c.shared.Add(ctx, b, position, log.Attributes, c.keys)
	if err != nil {
		return err
	}
	c.level.Set(row, c.level.Intern(log.Level))
	c.traceID.Set(row, log.TraceID)
	c.spanID.Set(row, log.SpanID)
	if source := f.Source(record); source.Topic != 0 {
		c.topic.Set(row, source.Topic)
		c.place.Set(row, source.Place)
		c.replay.Set(row, source.Replay)
	}
	if log.SeverityNumber != 0 || len(log.SeverityText) > 0 {
		c.severityNumber.Set(row, log.SeverityNumber)
		c.severityText.Set(row, c.severityText.Intern(log.SeverityText))
	}
	parts := c.splitter.Split(log.Message)
	c.skeleton.Set(row, c.skeleton.Intern(parts.Skeleton))
	c.variables.Set(row, parts.Variables)
	c.rareText.Set(row, parts.Rare)
	return nil
}
