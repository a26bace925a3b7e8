package activity

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// rollupKey tells the rows of the rollups apart.
type rollupKey struct {
	project                        event.ProjectID
	class                          uint16
	resolution, start              int64 // in seconds
	customer, environment, service string
}

// summedAlready returns the rollups that an earlier attempt has added the batch to. Each names it, also once it is merged.
func summedAlready(ctx context.Context, writer load.Writer, batch *load.Batch) (map[rollupKey]bool, error) {
	if !batch.Resumed {
		return nil, nil
	}
	var s clickhouse.Statement
	// Without materialize, the members of loaded would each need a grant of their own.
	s.SQL = fmt.Sprintf("SELECT project, retention_class, resolution, minute, customer, environment, service FROM %s WHERE %s AND materialize(loaded)[toUInt32(%s)] >= %s",
		schema.ActivityRollups.Name, during(&s.Parameters, batch), s.Parameters.Uint(batch.ID>>32), s.Parameters.Uint(batch.ID&(1<<32-1)))
	summed := map[rollupKey]bool{}
	return summed, writer.Run(ctx, schema.ActivityRollups, batch.ID, s, func(row clickhouse.Row) error {
		summed[rollupKey{event.ProjectID(row.Int(0)), uint16(row.Int(1)), row.Int(2), row.Int(3), string(row.Text(4)), string(row.Text(5)), string(row.Text(6))}] = true
		return nil
	})
}

// rollups sums up events into a block of their table.
type rollups struct {
	block                       *clickhouse.Block
	project, resolution, minute *clickhouse.Numbers[uint32]
	class                       *clickhouse.Numbers[uint16]
	customer                    *clickhouse.Texts
	environment, service        *clickhouse.Dictionary
	loaded                      *clickhouse.Maps[uint32, uint32]
	standings                   []*clickhouse.Numbers[int64] // as schema.Standings
	latencySum                  *clickhouse.Numbers[int64]
	latencies                   *clickhouse.Maps[uint16, int64]
	kinds                       *clickhouse.Maps[string, int64]

	group   []int32
	buckets []uint16
	names   []string
	name    []byte
}

func newRollups() *rollups {
	block := clickhouse.NewBlock(schema.ActivityRollups)
	r := &rollups{
		block:       block,
		project:     clickhouse.NewNumbers[uint32](block, schema.Project),
		resolution:  clickhouse.NewNumbers[uint32](block, schema.Resolution),
		minute:      clickhouse.NewNumbers[uint32](block, schema.Minute),
		class:       clickhouse.NewNumbers[uint16](block, schema.RetentionClass),
		customer:    clickhouse.NewTexts(block, schema.ActivityCustomer),
		environment: clickhouse.NewDictionary(block, schema.Environment),
		service:     clickhouse.NewDictionary(block, schema.Service),
		loaded:      clickhouse.NewMaps[uint32, uint32](block, schema.Loaded),
		latencySum:  clickhouse.NewNumbers[int64](block, schema.LatencySum.Column),
		latencies:   clickhouse.NewMaps[uint16, int64](block, schema.Latencies.Column),
		kinds:       clickhouse.NewMaps[string, int64](block, schema.Kinds.Column),
	}
	for _, f := range schema.Standings {
		r.standings = append(r.standings, clickhouse.NewNumbers[int64](block, f.Column))
	}
	return r
}

// summing is one batch on its way into rollups.
type summing struct {
	*rollups
	batch  *load.Batch
	events []event.StoredActivity // by position
	summed map[rollupKey]bool
	known  interned
}

// insert adds the events at positions to the rollups that are not among summed.
func (r *rollups) insert(
	ctx context.Context, writer load.Writer, batch *load.Batch, events []event.StoredActivity, positions []int32, summed map[rollupKey]bool,
) error {
	r.block.Reset()
	for s := (summing{r, batch, events, summed, interned{}}); len(positions) > 0; {
		end := leading(positions, func(first, other int32) bool {
			return sameViewer(&events[first], &events[other]) && batch.SamePartition(first, other)
		})
		s.addStretches(positions[:end], schema.QuarterHourly)
		s.addStretches(positions[:end], schema.Hourly)
		positions = positions[end:]
	}
	if r.block.Rows == 0 {
		return nil
	}
	return writer.Insert(ctx, batch.ID, r.block)
}

// addStretches takes the events of one viewer, in order of time.
func (s summing) addStretches(positions []int32, resolution time.Duration) {
	for len(positions) > 0 {
		first := &s.events[positions[0]]
		start := startOf(first.Time, resolution)
		end := leading(positions, func(_, other int32) bool { return startOf(s.events[other].Time, resolution) == start })
		s.group = append(s.group[:0], positions[:end]...)
		slices.SortFunc(s.group, func(a, b int32) int { return strings.Compare(s.events[a].Service, s.events[b].Service) })
		for group := s.group; len(group) > 0; {
			size := leading(group, func(first, other int32) bool { return s.events[first].Service == s.events[other].Service })
			s.addRow(group[:size], int64(resolution/time.Second), start)
			group = group[size:]
		}
		positions = positions[end:]
	}
}

func (s summing) addRow(positions []int32, resolution, start int64) {
	e, row := &s.events[positions[0]], s.block.Rows
	f, _ := s.batch.At(positions[0])
	if len(s.summed) > 0 && s.summed[rollupKey{e.Project, f.Class, resolution, start, string(e.Customer), e.Environment, e.Service}] {
		return
	}
	s.block.Rows++
	s.project.Set(row, uint32(e.Project))
	s.class.Set(row, f.Class)
	s.resolution.Set(row, uint32(resolution))
	s.minute.Set(row, uint32(start))
	s.customer.Set(row, e.Customer)
	s.environment.Set(row, s.environment.Intern([]byte(e.Environment)))
	s.service.Set(row, s.service.Intern([]byte(e.Service)))
	s.loaded.Add(uint32(s.batch.ID>>32), uint32(s.batch.ID))
	s.loaded.End()
	s.setFigures(row, positions)
}

func (s summing) setFigures(row int, positions []int32) {
	var (
		total        standing
		microseconds int64
	)
	s.buckets, s.names = s.buckets[:0], s.names[:0]
	for _, position := range positions {
		e := &s.events[position]
		total.add(standingOf(&e.Activity))
		if e.HasLatency {
			microseconds += e.Latency.Microseconds()
			s.buckets = append(s.buckets, schema.BucketOfLatency(e.Latency.Microseconds()))
		}
		if s.name = append(append(s.name[:0], e.Type...), schema.KindSeparator); e.Outcome == event.ActivityFailed {
			s.name = append(s.name, e.Category...)
		}
		s.names = append(s.names, s.known.of(s.name))
	}
	for i, value := range total.figures() {
		s.standings[i].Set(row, *value)
	}
	s.latencySum.Set(row, microseconds)
	setCounts(s.latencies, s.buckets)
	setCounts(s.kinds, s.names)
}

// setCounts gives a row the number of times that each of keys occurs.
func setCounts[Key uint16 | string](column *clickhouse.Maps[Key, int64], keys []Key) {
	slices.Sort(keys)
	for start, end := 0, 1; start < len(keys); end++ {
		if end == len(keys) || keys[end] != keys[start] {
			column.Add(keys[start], int64(end-start))
			start = end
		}
	}
	column.End()
}
