package metrics

import (
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// placeColumns are those that samples and series have in common.
type placeColumns struct {
	block                 *clickhouse.Block
	project, metric, hour *clickhouse.Numbers[uint32]
	class, target         *clickhouse.Numbers[uint16]
	hash                  *clickhouse.Numbers[uint64]
	service               *clickhouse.Dictionary
}

func newPlaceColumns(table *schema.Table) placeColumns {
	block := clickhouse.NewBlock(table)
	return placeColumns{
		block:   block,
		project: clickhouse.NewNumbers[uint32](block, schema.Project),
		metric:  clickhouse.NewNumbers[uint32](block, schema.MetricID),
		hour:    clickhouse.NewNumbers[uint32](block, schema.Minute),
		class:   clickhouse.NewNumbers[uint16](block, schema.RetentionClass),
		target:  clickhouse.NewNumbers[uint16](block, schema.Target),
		hash:    clickhouse.NewNumbers[uint64](block, schema.SeriesHash),
		service: clickhouse.NewDictionary(block, schema.Service),
	}
}

// add starts some rows of a place, and returns the first.
func (c *placeColumns) add(p *place, service []byte, count int) (row int) {
	row = c.block.Rows
	c.block.Rows += count
	c.project.Repeat(row, uint32(p.project), count)
	c.metric.Repeat(row, p.id.Metric, count)
	c.hour.Repeat(row, uint32(p.hour/1000), count)
	c.class.Repeat(row, p.class, count)
	c.target.Repeat(row, p.id.Target, count)
	c.hash.Repeat(row, p.id.Hash, count)
	c.service.Repeat(row, c.service.Intern(service), count)
	return row
}

type sampleColumns struct {
	placeColumns
	millisecond, delta *clickhouse.Numbers[uint32]
	bits               *clickhouse.Numbers[uint64]
	histogram          *clickhouse.Texts
}

func newSampleColumns() *sampleColumns {
	c := newPlaceColumns(schema.MetricSamples)
	return &sampleColumns{
		placeColumns: c,
		millisecond:  clickhouse.NewNumbers[uint32](c.block, schema.Millisecond),
		delta:        clickhouse.NewNumbers[uint32](c.block, schema.DeltaID),
		bits:         clickhouse.NewNumbers[uint64](c.block, schema.ValueBits),
		histogram:    clickhouse.NewTexts(c.block, schema.NativeHistogram),
	}
}

func (c *sampleColumns) fill(b *batch, runs []run) *clickhouse.Block {
	c.block.Reset()
	for i := range runs {
		r := &runs[i]
		row := c.add(&r.place, r.service, int(r.end-r.start))
		for _, p := range b.pointsOf(r) {
			c.millisecond.Set(row, uint32(p.time-r.hour))
			c.bits.Set(row, p.bits)
			if p.delta != 0 {
				c.delta.Set(row, p.delta)
			}
			if p.histogram != 0 {
				c.histogram.Set(row, b.histogramOf(p))
			}
			row++
		}
	}
	return c.block
}

func seriesBlock(descriptions []description) *clickhouse.Block {
	c := newPlaceColumns(schema.MetricSeries)
	environment, metric := clickhouse.NewDictionary(c.block, schema.Environment), clickhouse.NewDictionary(c.block, schema.MetricName)
	labelNames, labelValues := clickhouse.NewDictionaryLists(c.block, schema.LabelNames), clickhouse.NewDictionaryLists(c.block, schema.LabelValues)
	var names, values [][]byte
	for i := range descriptions {
		d := &descriptions[i]
		row := c.add(&d.place, d.service, 1)
		environment.Set(row, environment.Intern(d.environment))
		names, values = names[:0], values[:0]
		for name, value := range d.labels.All() {
			if string(name) == event.NameLabel {
				metric.Set(row, metric.Intern(value))
			} else {
				names, values = append(names, name), append(values, value)
			}
		}
		labelNames.Append(names)
		labelValues.Append(values)
	}
	return c.block
}

func metadataBlock(families []family, now time.Time) *clickhouse.Block {
	block := clickhouse.NewBlock(schema.MetricMetadata)
	block.Rows = len(families)
	clickhouse.NewNumbers[uint32](block, schema.Minute).Repeat(0, uint32(now.Truncate(time.Minute).Unix()), block.Rows)
	project, class := clickhouse.NewNumbers[uint32](block, schema.Project), clickhouse.NewNumbers[uint16](block, schema.RetentionClass)
	described, help := clickhouse.NewNumbers[uint64](block, schema.Described), clickhouse.NewTexts(block, schema.MetricHelp)
	name, kind, unit := clickhouse.NewDictionary(block, schema.MetricName), clickhouse.NewDictionary(block, schema.MetricType), clickhouse.NewDictionary(block, schema.MetricUnit)
	for row, f := range families {
		project.Set(row, uint32(f.project))
		class.Set(row, f.class)
		described.Set(row, uint64(now.UnixNano())+uint64(row))
		name.Set(row, name.Intern(f.Name))
		kind.Set(row, kind.Intern(f.Type))
		unit.Set(row, unit.Intern(f.Unit))
		help.Set(row, f.Help)
	}
	return block
}
