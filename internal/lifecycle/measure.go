package lifecycle

import (
	"context"
	"fmt"
	"sort"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
)

// gauge measures what one project has stored. It asks only for counts in ranges of the sort key, which ClickHouse answers
// from an index or a projection, but not under the reader's row policy. After an error it asks nothing more.
type gauge struct {
	shards  []*clickhouse.Shard
	project event.ProjectID
	sizes   map[sized]size // nil if the account may not see parts
	err     error
}

type size struct{ rows, bytes int64 }

// sized is a target as system.parts knows it.
type sized struct {
	table     string
	longLived bool
}

func (g *gauge) sizeOf(t target) size { return g.sizes[sized{t.table.Name, t.longLived}] }

func newGauge(ctx context.Context, cluster *clickhouse.Cluster, project event.ProjectID) *gauge {
	g := &gauge{project: project, sizes: map[sized]size{}}
	if g.shards, g.err = cluster.Shards(ctx); g.err != nil {
		return g
	}
	s := clickhouse.Statement{Name: "retention-sizes", SQL: `SELECT table, endsWith(partition_id, '-0') AS long_lived, sum(rows), sum(bytes_on_disk)
FROM system.parts WHERE database = currentDatabase() AND active GROUP BY table, long_lived`}
	g.err = clickhouse.QueryEach(ctx, g.shards, s, func(row clickhouse.Row) error {
		key := sized{string(row.Text(0)), row.Int(1) != 0}
		g.sizes[key] = size{g.sizes[key].rows + row.Int(2), g.sizes[key].bytes + row.Int(3)}
		return nil
	})
	if clickhouse.Hidden(g.err) {
		g.sizes, g.err = nil, nil
	}
	return g
}

// bytes takes rows to be of the average size, with what is derived from them, since projects share parts.
func (g *gauge) bytes(k kind, rows int64) *int64 {
	if g.sizes == nil {
		return nil
	}
	var all int64
	for _, t := range k.targets {
		all += g.sizeOf(t).bytes
	}
	return new(int64(float64(all) * float64(rows) / float64(max(1, rows, g.sizeOf(k.targets[0]).rows))))
}

// ask adds up the shards' answers to a query of one number, with a %s for the project's rows in a range. A zero time leaves that end open.
func (g *gauge) ask(ctx context.Context, k kind, format string, from, to time.Time) (number int64) {
	if g.err != nil || !to.IsZero() && to.Unix() <= max(0, from.Unix()) {
		return 0
	}
	s, t := clickhouse.Statement{Name: "retention-measure"}, k.targets[0]
	rows := fmt.Sprintf("FROM %s WHERE project = %s", t.table.Name, s.Parameters.Uint(uint64(g.project)))
	if t.longLived {
		rows += " AND " + t.rows()
	}
	if from.Unix() > 0 {
		rows += " AND minute >= " + s.Parameters.Second(from.Unix())
	}
	if !to.IsZero() {
		rows += " AND minute < " + s.Parameters.Second(to.Unix())
	}
	s.SQL = fmt.Sprintf(format, rows)
	g.err = clickhouse.QueryEach(ctx, g.shards, s, func(row clickhouse.Row) error {
		number += row.Int(0)
		return nil
	})
	return number
}

func (g *gauge) count(ctx context.Context, k kind, from, to time.Time) int64 {
	return g.ask(ctx, k, "SELECT count() %s", from, to)
}

// oldestDay looks for the first day with a row by halving, since the least time of a project would read all of its rows.
func (g *gauge) oldestDay(ctx context.Context, k kind) time.Time {
	first := time.Now().Unix()
	for i := 0; g.err == nil && i < len(g.shards); i++ {
		var partitions []partition
		partitions, g.err = listPartitions(ctx, g.shards[i].Admin, k.targets[0])
		for _, p := range partitions {
			first = min(first, p.first)
		}
	}
	start := daily(time.Unix(first, 0))
	hasRowBy := func(days int) bool {
		return g.ask(ctx, k, "SELECT 1 %s LIMIT 1", time.Time{}, start.AddDate(0, 0, days+1)) != 0
	}
	if hasRowBy(0) {
		return start
	}
	return start.AddDate(0, 0, sort.Search(int(time.Since(start)/day)+1, hasRowBy))
}
