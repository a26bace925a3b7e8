package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
)

// Keeps a mutation's text short. The next round takes the rest.
const maxRewrittenParts = 1000

// rewrite is a mutation that deletes the expired rows of parts that have live ones too. It goes on in ClickHouse,
// so one that lacks room keeps nothing from being dropped.
type rewrite struct {
	kind    kind
	expired cutoffs
}

// marker tells the mutations of a target from those of other features.
func (t target) marker() string {
	if t.longLived {
		return "expiry of rollups"
	}
	return "expiry of rows"
}

// orderRewrite makes one mutation for all of parts, since each makes a new version of every part of the table.
// It names them, so it touches no row that has come since the survey.
func (e *sweeper) orderRewrite(ctx context.Context, k kind, t target, parts []*part) error {
	expired := cutoffs{}
	var names []string
	for _, p := range parts[:min(len(parts), maxRewrittenParts)] {
		maps.Copy(expired, p.expired)
		names = append(names, p.name)
	}
	var projects, kept []int64
	for project, cutoff := range expired {
		projects, kept = append(projects, int64(project)), append(kept, cutoff)
	}
	s := clickhouse.Statement{Name: "expire-rows"}
	p := &s.Parameters
	// For any other project the index is 0, and so is the element.
	s.SQL = fmt.Sprintf("ALTER TABLE %s DELETE WHERE _part IN %s AND toInt64(minute) < arrayElement(%s, indexOf(%s, project)) AND NOT ignore('%s')",
		t.table.Name, p.Texts(names), p.Ints(kept), p.Ints(projects), t.marker())
	if !e.mutationsHidden {
		s.SQL += " SETTINGS mutations_sync = 0"
	}
	if err := e.checkStillDue(ctx, k, expired); err != nil {
		return err
	}
	err := e.execWithRoom(ctx, e.shard.Admin, s)
	if err == nil {
		e.rewrites[t] = rewrite{k, expired}
	}
	return err
}

// followRewrites leaves in e.rewrites those that are still at work. It cancels any that fails, which ClickHouse would
// retry for ever, and any that may delete what a longer retention now keeps, as one from before a restart may.
func (e *sweeper) followRewrites(ctx context.Context) (failure error) {
	type mutation struct{ table, id, marker, failure string }
	var unfinished []mutation
	s := clickhouse.Statement{Name: "expire-follow"}
	s.SQL = `SELECT table, mutation_id, extract(command, 'ignore\\(\'(expiry of \\w+)') AS marker, latest_fail_reason
FROM system.mutations WHERE database = currentDatabase() AND NOT is_done AND marker != ''`
	err := e.shard.Read(ctx, s, func(row clickhouse.Row) error {
		unfinished = append(unfinished, mutation{string(row.Text(0)), string(row.Text(1)), string(row.Text(2)), string(row.Text(3))})
		return nil
	})
	if e.mutationsHidden = clickhouse.Hidden(err); err != nil && !e.mutationsHidden {
		return err
	}
	working := map[target]rewrite{}
	for _, m := range unfinished {
		wanted := false
		for t, r := range e.rewrites {
			if t.table.Name == m.table && t.marker() == m.marker && m.failure == "" && e.checkStillDue(ctx, r.kind, r.expired) == nil {
				working[t], wanted = r, true
			}
		}
		if wanted {
			continue
		}
		if m.failure != "" {
			failure = errors.Join(failure, fmt.Errorf("rewrite parts of %s: %s", m.table, m.failure))
		}
		kill := clickhouse.Statement{Name: "expire-cancel"}
		kill.SQL = fmt.Sprintf("KILL MUTATION WHERE database = currentDatabase() AND table = %s AND mutation_id = %s",
			kill.Parameters.Text(m.table), kill.Parameters.Text(m.id))
		failure = errors.Join(failure, e.shard.Exec(ctx, kill))
	}
	e.rewrites = working
	return failure
}
