// Package usage tells what takes the room: projects, services, keys, columns and patterns.
//
// ClickHouse knows the bytes of each part, which holds the rows of many projects. So rows are counted, and a
// partition's bytes are shared out among them by what a sample of each service's rows takes when it is compressed.
package usage

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	day = 24 * time.Hour
	// Counting this many samples of metrics takes about a second. More are shared out by their series.
	maxCountedSamples = 100_000_000
	// What has been counted is remembered after each statement, so a request that runs out of time is not in vain.
	periodsPerStatement = 32
)

// holding is the tables whose bytes are charged to the rows of the first.
type holding struct{ schema.Holding }

var holdings = func() (all []holding) {
	for _, h := range schema.Holdings() {
		all = append(all, holding{h})
	}
	return all
}()

func (h holding) table() *schema.Table { return h.Tables[0] }

// hasEvents reports whether its rows have times and fields of their own, and so differ enough in size to be sampled.
func (h holding) hasEvents() bool { return h.table().Has(schema.Batch) }

// end is End in seconds.
func (h holding) end(start int64) int64 { return h.End(time.Unix(start, 0)).Unix() }

// partition is what one shard says of the active parts of one.
type partition struct {
	table   string
	holding string // the name of that which it is in, if any
	start   int64  // of its day or month, in seconds
	version int64  // changes with its rows

	parts, rows, bytes, remoteBytes int64
	columnBytes, uncompressedBytes  int64
}

// query asks one replica of each shard.
func (m *Meter) query(ctx context.Context, statement clickhouse.Statement, visit func(clickhouse.Row) error) error {
	shards, err := m.cluster.Shards(ctx)
	if err != nil {
		return err
	}
	return clickhouse.QueryEach(ctx, shards, statement, visit)
}

func (m *Meter) partitions(ctx context.Context) (all []partition, err error) {
	s := clickhouse.Statement{Name: "usage-parts", SQL: `SELECT table, partition_id, max(greatest(max_block_number, data_version)), count(), sum(rows),
	sum(bytes_on_disk), sumIf(bytes_on_disk, disk_name IN (SELECT name FROM system.disks WHERE is_remote)), sum(data_compressed_bytes), sum(data_uncompressed_bytes)
FROM system.parts WHERE active AND database = currentDatabase() GROUP BY table, partition_id`}
	err = m.query(ctx, s, func(row clickhouse.Row) error {
		p := partition{
			table: string(row.Text(0)), version: row.Int(2), parts: row.Int(3), rows: row.Int(4),
			bytes: row.Int(5), remoteBytes: row.Int(6), columnBytes: row.Int(7), uncompressedBytes: row.Int(8),
		}
		if placed, is := schema.PartitionOf(p.table, string(row.Text(1))); is {
			p.holding, p.start = placed.Name, placed.Start.Unix()
		}
		all = append(all, p)
		return nil
	})
	return all, err
}

// cell is the rows of one service on one day, in one shard.
type cell struct {
	project event.ProjectID
	service string
	day     int64 // its start, in seconds
	rows    float64
}

// period is a day or month of a holding.
type period struct {
	contents
	bytes, remoteBytes int64
	// These are of the first table alone, without its indexes.
	columnBytes, uncompressedBytes int64

	cells []cell
}

// contents differs once a period has other rows.
type contents struct{ rows, versions int64 }

// stock is what a holding has at one moment. It is not changed once it is taken.
type stock struct {
	holding
	periods       map[int64]*period // by start
	rows          int64
	estimatedRows bool
}

// takeStock counts the rows of the periods that have changed since it last did.
func (m *Meter) takeStock(ctx context.Context, h holding, partitions []partition) (*stock, error) {
	s := &stock{holding: h, periods: map[int64]*period{}}
	for _, part := range partitions {
		if part.holding != h.Name {
			continue
		}
		if s.periods[part.start] == nil {
			s.periods[part.start] = &period{}
		}
		p := s.periods[part.start]
		p.bytes, p.remoteBytes = p.bytes+part.bytes, p.remoteBytes+part.remoteBytes
		if part.table == h.table().Name {
			p.rows, p.versions, s.rows = p.rows+part.rows, p.versions+part.version, s.rows+part.rows
			p.columnBytes, p.uncompressedBytes = p.columnBytes+part.columnBytes, p.uncompressedBytes+part.uncompressedBytes
		}
	}
	s.estimatedRows = h.table() == schema.MetricSamples && s.rows > m.maxCountedSamples

	known := m.counted[h.Name]
	maps.DeleteFunc(known, func(start int64, old *period) bool {
		return s.periods[start] == nil || s.periods[start].contents != old.contents
	})
	var changed []int64
	for start, p := range s.periods {
		if old := known[start]; old != nil {
			p.cells = old.cells
		} else if p.rows > 0 {
			changed = append(changed, start)
		}
	}
	slices.Sort(changed)
	for starts := range slices.Chunk(changed, periodsPerStatement) {
		if err := m.count(ctx, s, starts); err != nil {
			return nil, err
		}
		for _, start := range starts {
			known[start] = s.periods[start]
		}
	}
	return s, nil
}

// count fills in the cells of some periods, from a projection where the table has one.
func (m *Meter) count(ctx context.Context, s *stock, starts []int64) error {
	statement := clickhouse.Statement{Name: "usage-count"}
	p, table, minute, class := &statement.Parameters, s.table(), schema.Minute.Name, "1"
	switch {
	case s.estimatedRows:
		table = schema.MetricSeries
	case table == schema.Calls:
		minute = schema.HourSQL
	case s.LongLived:
		class = fmt.Sprint("retention_class = ", schema.LongLived)
	}
	var during []string
	for _, start := range starts {
		during = append(during, fmt.Sprintf("%[1]s >= %s AND %[1]s < %[3]s", minute, p.Second(start), p.Second(s.end(start))))
	}
	statement.SQL = fmt.Sprintf("SELECT project, service, toStartOfDay(%s) AS day, count() FROM %s WHERE %s AND (%s) GROUP BY project, service, day",
		minute, table.Name, class, strings.Join(during, " OR "))
	names := map[string]string{}
	err := m.query(ctx, statement, func(row clickhouse.Row) error {
		if _, known := names[string(row.Text(1))]; !known {
			names[string(row.Text(1))] = string(row.Text(1))
		}
		c := cell{event.ProjectID(row.Int(0)), names[string(row.Text(1))], row.Int(2), float64(row.Int(3))}
		after, _ := slices.BinarySearch(starts, c.day+1)
		within := s.periods[starts[after-1]]
		within.cells = append(within.cells, c)
		return nil
	})
	for i := 0; s.estimatedRows && i < len(starts); i++ {
		s.periods[starts[i]].scaleCellsToRows()
	}
	return err
}

func (p *period) scaleCellsToRows() {
	total := 0.0
	for _, c := range p.cells {
		total += c.rows
	}
	for i := range p.cells {
		p.cells[i].rows *= float64(p.rows) / total
	}
}

// days is a range of whole days in UTC, in seconds.
type days struct{ from, to int64 }

var allDays = days{0, 1 << 62}

func (d days) has(c cell) bool { return c.day >= d.from && c.day < d.to }

// cellsOf returns those of a project on some days.
func (s *stock) cellsOf(project event.ProjectID, during days) (cells []cell) {
	for _, p := range s.periods {
		for _, c := range p.cells {
			if c.project == project && during.has(c) {
				cells = append(cells, c)
			}
		}
	}
	return cells
}

// rowBytes returns what a row takes in memory, on average.
func (s *stock) rowBytes() float64 {
	total := int64(1)
	for _, p := range s.periods {
		total += p.uncompressedBytes
	}
	return float64(total) / float64(max(s.rows, 1))
}
