package lifecycle

import (
	"context"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// partition is what ClickHouse knows of one without reading it.
type partition struct {
	id          string
	class       uint16
	rows        int64
	first, last int64 // minutes, in seconds
}

func listPartitions(ctx context.Context, admin *clickhouse.Admin, t target) (all []partition, _ error) {
	s := clickhouse.Statement{Name: "expire-list"}
	s.SQL = fmt.Sprintf("SELECT _partition_id, retention_class, count(), min(minute), max(minute) FROM %s WHERE %s GROUP BY _partition_id, retention_class",
		t.table.Name, t.rows())
	err := admin.Query(ctx, s, func(row clickhouse.Row) error {
		all = append(all, partition{string(row.Text(0)), uint16(row.Int(1)), row.Int(2), row.Int(3), row.Int(4)})
		return nil
	})
	return all, err
}

// mayHold reports whether the partition may have rows of a project from before its cutoff.
func (p partition) mayHold(project event.ProjectID, cutoff int64) bool {
	return p.first < cutoff && (project != probes || p.class == schema.RetentionClassFor(1))
}

// inspection is a partition's size, and a digest of what had expired in it, when it was found to have no such rows.
type inspection struct {
	rows    int64
	expired uint64
}

// surveyor finds a target's expired rows. It reads a partition only when that has changed or more of it is due, so
// a year of parts, which may be in S3, costs a round nothing.
type surveyor struct {
	target
	admin *clickhouse.Admin
	seed  maphash.Seed
	clean map[string]inspection // by partition
}

// part is one that has expired rows.
type part struct {
	name    string
	expired cutoffs // of the projects whose rows those are
	live    bool    // other rows must stay
}

func (v *surveyor) survey(ctx context.Context, due cutoffs) ([]*part, error) {
	partitions, err := listPartitions(ctx, v.admin, v.target)
	if err != nil {
		return nil, err
	}
	var suspects []partition
	inspected := map[string]inspection{}
	for _, p := range partitions {
		current := inspection{rows: p.rows}
		for project, cutoff := range due {
			if p.mayHold(project, cutoff) {
				current.expired += maphash.Comparable(v.seed, [2]int64{int64(project), min(cutoff, p.last+1)})
			}
		}
		if inspected[p.id] = current; current.expired != 0 && current != v.clean[p.id] {
			suspects = append(suspects, p)
		}
	}
	found, err := v.withExpiredRows(ctx, suspects, due)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(inspected, func(id string, _ inspection) bool { return found[id] })
	if v.clean = inspected; len(found) == 0 {
		return nil, nil
	}
	return v.expiredParts(ctx, slices.Collect(maps.Keys(found)), due)
}

// withExpiredRows returns the ids of those partitions that have any. The sort key rules out nearly all other rows.
func (v *surveyor) withExpiredRows(ctx context.Context, suspects []partition, due cutoffs) (map[string]bool, error) {
	byCutoff := map[int64][]int64{}
	for project, cutoff := range due {
		byCutoff[cutoff] = append(byCutoff[cutoff], int64(project))
	}
	found := map[string]bool{}
	for cutoff, projects := range byCutoff {
		var ids []string
		for _, p := range suspects {
			if !found[p.id] && slices.ContainsFunc(projects, func(project int64) bool { return p.mayHold(event.ProjectID(project), cutoff) }) {
				ids = append(ids, p.id)
			}
		}
		if len(ids) == 0 {
			continue
		}
		s := clickhouse.Statement{Name: "expire-find"}
		s.SQL = fmt.Sprintf("SELECT DISTINCT _partition_id FROM %s WHERE _partition_id IN %s AND project IN %s AND minute < %s %s",
			v.table.Name, s.Parameters.Texts(ids), s.Parameters.Ints(projects), s.Parameters.Second(cutoff), inBackground)
		if err := v.admin.Query(ctx, s, func(row clickhouse.Row) error {
			found[string(row.Text(0))] = true
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// A server's own defaults must not cut a survey short, or a part would seem to have no live rows.
const inBackground = "SETTINGS max_threads = 1, timeout_overflow_mode = 'throw', read_overflow_mode = 'throw', " +
	"result_overflow_mode = 'throw', group_by_overflow_mode = 'throw'"

// expiredParts returns the oldest first.
func (v *surveyor) expiredParts(ctx context.Context, partitions []string, due cutoffs) (parts []*part, _ error) {
	s := clickhouse.Statement{Name: "expire-survey"}
	s.SQL = fmt.Sprintf("SELECT _part, project, min(minute), max(minute) FROM %s WHERE _partition_id IN %s GROUP BY _part, project ORDER BY _part %s",
		v.table.Name, s.Parameters.Texts(partitions), inBackground)
	err := v.admin.Query(ctx, s, func(row clickhouse.Row) error {
		if name := string(row.Text(0)); len(parts) == 0 || parts[len(parts)-1].name != name {
			parts = append(parts, &part{name: name, expired: cutoffs{}})
		}
		p, project := parts[len(parts)-1], event.ProjectID(row.Int(1))
		if row.Int(2) < due[project] && project != probes { // whose rows are not worth a rewrite
			p.expired[project] = due[project]
		}
		p.live = p.live || row.Int(3) >= due[project]
		return nil
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(parts, func(p *part) bool { return p.live && len(p.expired) == 0 }), nil
}
