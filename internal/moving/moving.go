// Package moving copies the events of the embedded ClickHouse to a server, and proves that both have the same.
//
// It keeps no journal: each partition's checksums on the two sides tell what is left to do.
package moving

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/clock"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	mutationPoll = 200 * time.Millisecond
	reportEvery  = 10 * time.Second
)

// Move is the copying of one engine to one shard. Both must be migrated, and nothing else may write to either.
type Move struct {
	// Arrived is called after each partition, and may make room for the next.
	Arrived func(context.Context) error

	verified map[partition]digest
}

// Run returns the rows that both sides have, once every partition is equal. After an error or a crash it can be run again.
// All go to one shard, whose rollups so keep summing exactly its rows.
func (m *Move) Run(ctx context.Context, from *clickhouse.Admin, cluster *clickhouse.Cluster) (rows int64, err error) {
	shard, others, err := cluster.Heir(ctx)
	if err != nil {
		return 0, err
	}
	if err := cmp.Or(awaitMutations(ctx, from), shard.CatchUp(ctx, schema.TableNames()...)); err != nil {
		return 0, err
	}
	all, err := listPartitions(ctx, from)
	if err != nil {
		return 0, err
	}
	begun, err := listExpected(ctx, shard, all)
	for i := 0; err == nil && i < len(others); i++ {
		_, err = listExpected(ctx, others[i], nil)
	}
	if err != nil {
		return 0, err
	}
	if m.verified == nil {
		m.verified = map[partition]digest{}
	}
	// What the server has comes first, so that nothing is added to a database that turns out to be another's.
	all = slices.Concat(begun, slices.DeleteFunc(all, func(p partition) bool { return slices.Contains(begun, p) }))
	var reported time.Time
	for i, p := range all {
		if time.Since(reported) >= reportEvery {
			slog.Info("moving events to the ClickHouse server", "partitions_done", i, "partitions", len(all), "rows_done", rows)
			reported = time.Now()
		}
		if i == len(begun) {
			err = shard.Exec(ctx, clickhouse.Statement{Name: "move", SQL: "CREATE VIEW IF NOT EXISTS " + sign + " AS SELECT 1"})
		}
		if _, done := m.verified[p]; err == nil && !done {
			err = m.verify(ctx, p, from, shard.Admin)
		}
		if err != nil {
			return 0, err
		}
		rows += m.verified[p].rows
	}
	for _, replica := range shard.Replicas { // of a move that was killed
		for _, table := range schema.TableNames() {
			if err := dropStaging(ctx, replica, table); err != nil {
				return 0, err
			}
		}
	}
	return rows, nil
}

func (m *Move) verify(ctx context.Context, p partition, from, to *clickhouse.Admin) error {
	equal, err := p.transfer(ctx, from, to)
	if err != nil {
		return fmt.Errorf("%s: %w", p, err)
	}
	if err = m.Arrived(ctx); err == nil {
		m.verified[p] = equal
	}
	return err
}

// listPartitions returns the oldest first, so that those for an S3 tier pass while the server's disk has room.
func listPartitions(ctx context.Context, admin *clickhouse.Admin) (all []partition, _ error) {
	for _, table := range schema.TableNames() {
		s := clickhouse.Statement{Name: "move-list", SQL: fmt.Sprintf("SELECT DISTINCT _partition_id FROM %s WHERE %s SETTINGS %s", table, ofProjects, whole)}
		if err := admin.Query(ctx, s, func(row clickhouse.Row) error {
			all = append(all, partition{table, string(row.Text(0))})
			return nil
		}); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(all, func(a, b partition) int { return cmp.Compare(a.id, b.id) })
	return all, nil
}

var errNotEmpty = errors.New("the server has events that the embedded ClickHouse lacks, and a move deletes nothing: name an empty database in --clickhouse, or drop this one")

// listExpected returns a shard's partitions, unless it has others.
func listExpected(ctx context.Context, shard *clickhouse.Shard, expected []partition) ([]partition, error) {
	found, err := listPartitions(ctx, shard.Admin)
	for _, p := range found {
		if !slices.Contains(expected, p) {
			return nil, shard.Blame(fmt.Errorf("%s: %w", p, errNotEmpty))
		}
	}
	return found, err
}

// awaitMutations waits for what expiry had ordered before the stop, since that changes rows.
func awaitMutations(ctx context.Context, admin *clickhouse.Admin) error {
	s := clickhouse.Statement{Name: "move-wait", SQL: "SELECT table, latest_fail_reason FROM system.mutations WHERE database = currentDatabase() AND NOT is_done"}
	for {
		working := false
		err := admin.Query(ctx, s, func(row clickhouse.Row) error {
			if working = true; len(row.Text(1)) > 0 {
				return fmt.Errorf("the embedded ClickHouse cannot finish rewriting %s; start without --clickhouse, and ask plimsoll doctor: %s", row.Text(0), row.Text(1))
			}
			return nil
		})
		if err != nil || !working {
			return err
		}
		if err := clock.Sleep(ctx, mutationPoll); err != nil {
			return err
		}
	}
}
