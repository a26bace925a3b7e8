package tiers

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// part is an active one of ClickHouse.
type part struct {
	table, partition, name, path string
	rows, bytes                  int64
	age                          time.Duration // since it was written
	end                          time.Time     // of its day or month, if its table moves
	inBucket, misplaced          bool
}

// parts returns those of every table, the oldest partition first. It reads only what ClickHouse has in memory.
func (t *Tiers) parts(ctx context.Context, admin *clickhouse.Admin) (parts []part, err error) {
	s := clickhouse.Statement{Name: "tier-parts"}
	s.SQL = fmt.Sprintf(`SELECT table, partition_id, name, path, rows, bytes_on_disk, toInt64(now() - modification_time), disk_name = %s
FROM system.parts WHERE database = currentDatabase() AND active AND rows > 0 ORDER BY partition_id`, s.Parameters.Text(t.disk))
	tables, now := movables(), time.Now()
	err = admin.Query(ctx, s, func(row clickhouse.Row) error {
		p := part{
			table: string(row.Text(0)), partition: string(row.Text(1)), name: string(row.Text(2)), path: string(row.Text(3)),
			rows: row.Int(4), bytes: row.Int(5), age: time.Duration(row.Int(6)) * time.Second, inBucket: row.Int(7) == 1,
		}
		belongs := false // as of any table's part that ClickHouse put there for lack of room
		if i := slices.IndexFunc(tables, func(m movable) bool { return m.table.Name == p.table }); i >= 0 {
			placed, _ := schema.PartitionOf(p.table, p.partition) // as every table that moves is in a holding
			p.end = placed.End(placed.Start)
			belongs = t.config.Settings != nil && tables[i].belongsInBucket(p.end, t.config.Settings.After, now)
		}
		p.misplaced = t.config.Settings != nil && p.inBucket != belongs
		parts = append(parts, p)
		return nil
	})
	return parts, err
}

// restTime is how long a partition with so many parts in the bucket must have had no new part before more follow them.
// Parts are not merged there, so a trickle of late rows must gather locally.
func restTime(partsInBucket int) time.Duration {
	return min(day, time.Second<<min(partsInBucket+1, 20))
}

// due returns the parts to move now, and how long the next must wait, which is at most longest.
func due(parts []part, longest time.Duration) (ready []part, wait time.Duration) {
	type partition struct{ table, id string }
	inBucket, youngest := map[partition]int{}, map[partition]time.Duration{}
	for _, p := range parts {
		key := partition{p.table, p.partition}
		if age, known := youngest[key]; p.inBucket {
			inBucket[key]++
		} else if !known || p.age < age {
			youngest[key] = p.age
		}
	}
	wait = longest
	for _, p := range parts {
		key := partition{p.table, p.partition}
		switch left := min(restTime(inBucket[key])-youngest[key], day-p.age); {
		case !p.misplaced:
		case p.inBucket || left <= 0:
			ready = append(ready, p)
		default:
			wait = min(wait, left)
		}
	}
	return ready, wait
}
