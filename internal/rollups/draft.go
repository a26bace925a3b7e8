package rollups

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// modestSettings leave cores and memory to searches.
const modestSettings = "SETTINGS max_threads = 2, max_bytes_before_external_group_by = 268435456, min_insert_block_size_bytes = 67108864," +
	" max_partitions_per_insert_block = 0, insert_deduplicate = 0, deduplicate_insert = 'disable'," +
	// A server's own defaults must not turn a limit into a short result.
	" timeout_overflow_mode = 'throw', read_overflow_mode = 'throw', group_by_overflow_mode = 'throw', set_overflow_mode = 'throw'"

var errRowsLeft = errors.New("rows were deleted while they were being summed up")

// draft is a table of its own that holds what one project's rollup should on one shard, for some days.
type draft struct {
	*schema.Rollup
	project event.ProjectID
	shard   *clickhouse.Shard
	run     *jobs.Run
}

// on returns the draft of a shard.
func (d draft) on(shard *clickhouse.Shard) draft {
	d.shard = shard
	return d
}

func (d draft) alone() []*clickhouse.Shard { return []*clickhouse.Shard{d.shard} }

func (d draft) table() string { return d.Draft(d.project) }

// dropDraft does so on every server, since a shard's replicas may have changed their order since it was made.
func (r *Rollups) dropDraft(ctx context.Context, rollup *schema.Rollup, project event.ProjectID) error {
	return r.database.Exec(ctx, clickhouse.Statement{Name: "rebuild-drop", SQL: "DROP TABLE IF EXISTS " + rollup.Draft(project) + " SYNC"})
}

func (d draft) create(ctx context.Context) error {
	return d.shard.Exec(ctx, clickhouse.Statement{Name: "rebuild-create", SQL: d.CreateDraft(d.project)})
}

// extent returns the days of the draft that an earlier attempt has left, which are none if there is none.
func (d draft) extent(ctx context.Context) (left period, err error) {
	exists := false
	err = d.shard.Query(ctx, clickhouse.Statement{Name: "rebuild-exists", SQL: "EXISTS TABLE " + d.table()}, func(row clickhouse.Row) error {
		exists = row.Int(0) != 0
		return nil
	})
	if err != nil || !exists {
		return left, err
	}
	return left, d.shard.Query(ctx, clickhouse.Statement{Name: "rebuild-extent", SQL: "SELECT min(minute), max(minute) FROM " + d.table()}, func(row clickhouse.Row) error {
		left = period{dayOf(row.Int(0)), dayOf(row.Int(1)) + day}
		return nil
	})
}

// within is true of the project's rows in a period, in the rollup or its source.
func (d draft) within(p *clickhouse.Parameters, during period) string {
	return fmt.Sprintf("project = %s AND minute >= %s AND minute < %s", p.Uint(uint64(d.project)), p.Second(during.from), p.Second(during.to))
}

// startSQL is when the stretch of a row's minute begins.
func startSQL(seconds any) string {
	return fmt.Sprintf("toDateTime(intDiv(toUInt32(minute), %[1]v) * %[1]v, 'UTC')", seconds)
}

func (d draft) finest() int64 { return int64(d.Resolutions[0].Seconds()) }

// fill sums up the rows of a period on some shards at once. If redone is not nil, it takes only the finest stretches that begin at those times.
func (d draft) fill(ctx context.Context, shards []*clickhouse.Shard, during period, redone []int64) error {
	s := clickhouse.Statement{Name: "sum"}
	condition, isRedone := d.within(&s.Parameters, during), 0
	if redone != nil {
		condition, isRedone = condition+" AND start IN "+s.Parameters.Seconds(redone), 1
	}
	var values, groups []string
	for _, key := range d.Keys {
		if strings.Contains(key.Computed, schema.Site.Name) {
			// A site is hashed once in its dictionary, whereas its text would be copied for each row.
			values, groups = append(values, "any("+key.Name+")"), append(groups, "sipHash128(site)")
		} else {
			values, groups = append(values, key.Name), append(groups, key.Name)
		}
	}
	for _, f := range d.Figures {
		values = append(values, f.Finish(f.Partial))
	}
	s.SQL = fmt.Sprintf("INSERT INTO %s %s SELECT %d, retention_class, %s AS start, %s FROM %s WHERE %s GROUP BY retention_class, start, %s",
		d.table(), modestSettings, isRedone, startSQL(d.finest()), strings.Join(values, ", "), d.Source.Name, condition, strings.Join(groups, ", "))
	return d.run.Exec(ctx, shards, "", s)
}

// outdated returns the starts of the finest stretches that have gained rows since they were filled, in order.
// Nothing but expiry takes rows away meanwhile, so a stretch with the same count has the same rows.
func (d draft) outdated(ctx context.Context, during period) (starts []int64, err error) {
	s := clickhouse.Statement{Name: "rebuild-recount"}
	s.SQL = fmt.Sprintf(`SELECT start, sum(gained) AS change FROM (
	SELECT %s AS start, toInt64(count()) AS gained FROM %s WHERE %s GROUP BY minute
	UNION ALL SELECT minute, -toInt64(%s) FROM %s
) GROUP BY start HAVING change != 0 ORDER BY start %s`,
		startSQL(d.finest()), d.Source.Name, d.within(&s.Parameters, during), d.Figures[0].Name, d.table(), modestSettings)
	err = d.shard.Query(ctx, s, func(row clickhouse.Row) error {
		if starts = append(starts, row.Int(0)); row.Int(1) < 0 {
			return jobs.Again(errRowsLeft)
		}
		return nil
	})
	return starts, err
}

// rowsSQL is a query for the draft's rows at every resolution, with the columns class, seconds and start before the given ones.
func (d draft) rowsSQL(columns string) string {
	var resolutions []string
	for _, resolution := range d.Resolutions {
		resolutions = append(resolutions, fmt.Sprint(resolution.Seconds()))
	}
	class := schema.RetentionClass.Name
	if d.Outlives {
		class = fmt.Sprintf("if(seconds = %d, retention_class, %d)", d.finest(), schema.LongLived)
	}
	return fmt.Sprintf(`SELECT %s AS class, seconds, %s AS start, %s FROM %[4]s ARRAY JOIN CAST([%[5]s] AS Array(UInt32)) AS seconds
	WHERE redone OR minute NOT IN (SELECT minute FROM %[4]s WHERE redone)`, class, startSQL("seconds"), columns, d.table(), strings.Join(resolutions, ", "))
}
