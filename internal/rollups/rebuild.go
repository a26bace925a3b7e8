// Package rollups works out rollups again from the rows that they sum up, while those go on being loaded.
//
// A few days at a time are summed up into a draft, which is compared with the rollup. Only if the two differ is the
// loader paused: the draft catches up with the rows that came meanwhile, and replaces the stretches that are wrong.
// A shard's rollups sum up its own rows, so each has its own draft. They go through the days together.
// Nothing depends on what an earlier attempt has done, since the next compares again.
package rollups

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	hour = 60 * 60
	day  = 24 * hour
	// A statement sums up about this many rows, and a draft holds as many days as have them. That bounds memory, and the pause.
	rowsAtOnce = 20_000_000
)

// period is some time in seconds, from inclusive and to exclusive.
type period struct{ from, to int64 }

func (p period) isEmpty() bool { return p.from >= p.to }

func dayOf(seconds int64) int64 { return seconds / day * day }

func utc(seconds int64) time.Time { return time.Unix(seconds, 0).UTC() }

// wholeDays returns those that a range touches, within the times that a row can have.
func wholeDays(from, to time.Time) period {
	end := dayOf(time.Now().Unix()) + 2*day
	return period{dayOf(min(max(0, from.Unix()), end)), dayOf(min(max(0, to.Add(day*time.Second-1).Unix()), end))}
}

// Outcome is what a rebuild has done. Its days are in UTC.
type Outcome struct {
	Days     int      `json:"days"`     // that were compared with their rows
	Repaired []string `json:"repaired"` // of those, the ones that differed
	Kept     []string `json:"kept"`     // the days whose rollups were left, since their rows are gone or may be
}

// rebuild is the work on one rollup of one project.
type rebuild struct {
	draft // of no shard
	*Rollups
	// afterErasure says that a day without rows has been emptied, and has not expired.
	afterErasure bool
	// force lowers hours and days also where they hold more than their minutes do.
	force bool

	outcome Outcome
}

// cover rebuilds some days, and calls advanced with the end of each few.
func (r *rebuild) cover(ctx context.Context, days period, advanced func(end int64) error) error {
	if err := r.catchUp(ctx); err != nil {
		return err
	}
	shards, err := r.database.Shards(ctx)
	if err != nil {
		return err
	}
	rows := map[int64]int64{}
	for _, shard := range shards {
		if err := r.salvage(ctx, r.on(shard)); err != nil {
			return err
		}
		if err := r.on(shard).survey(ctx, days, rows); err != nil {
			return err
		}
	}
	if err := r.dropDraft(ctx, r.Rollup, r.project); err != nil {
		return err
	}
	floor, err := r.floor(ctx)
	if err != nil {
		return err
	}
	hours := slices.Sorted(maps.Keys(rows))
	for ; len(hours) > 0 && hours[0] < floor; hours = hours[1:] {
		note(&r.outcome.Kept, hours[0])
	}
	for len(hours) > 0 {
		taken := leading(hours, rows, day)
		during := period{dayOf(hours[0]), dayOf(hours[taken-1]) + day}
		if err := r.mend(ctx, shards, during, hours[:taken], rows); err != nil {
			return err
		}
		if err := advanced(during.to); err != nil {
			return err
		}
		hours = hours[taken:]
	}
	return nil
}

func note(days *[]string, seconds int64) {
	date := utc(seconds).Format(time.DateOnly)
	if at, found := slices.BinarySearch(*days, date); !found {
		*days = slices.Insert(*days, at, date)
	}
}

// survey counts the rows of each hour that has any, or has rollups. most keeps the highest count of any shard.
func (d draft) survey(ctx context.Context, during period, most map[int64]int64) error {
	s := clickhouse.Statement{Name: "rebuild-survey"}
	s.SQL = fmt.Sprintf("SELECT %[1]s AS hour, count() FROM %[2]s WHERE %[4]s GROUP BY hour UNION ALL SELECT DISTINCT %[1]s, toUInt64(0) FROM %[3]s WHERE %[4]s",
		schema.HourSQL, d.Source.Name, d.Name, d.within(&s.Parameters, during))
	return d.shard.Query(ctx, s, func(row clickhouse.Row) error {
		most[row.Int(0)] = max(most[row.Int(0)], row.Int(1))
		return nil
	})
}

func (r *rebuild) catchUp(ctx context.Context) error {
	return r.database.CatchUp(ctx, r.Source.Name, r.Name)
}

// paused calls do between two batches, once every replica has all those before.
func (r *rebuild) paused(ctx context.Context, do func() error) error {
	resume, err := r.loaders.Pause(ctx, r.Signal)
	if err != nil {
		return err
	}
	defer resume()
	if err := r.catchUp(ctx); err != nil {
		return err
	}
	return do()
}

// leading returns how many of the hours to take together: whole units of one month, until they have enough rows.
func leading(hours []int64, rows map[int64]int64, unit int64) (taken int) {
	first := utc(hours[0])
	nextMonth := time.Date(first.Year(), first.Month()+1, 1, 0, 0, 0, 0, time.UTC).Unix()
	for total := int64(0); taken < len(hours) && hours[taken] < nextMonth; taken++ {
		if total >= rowsAtOnce && hours[taken]/unit != hours[taken-1]/unit {
			break
		}
		total += rows[hours[taken]]
	}
	return taken
}

// floor returns the first day of which neither expiry nor a full disk can have taken rows.
func (r *rebuild) floor(ctx context.Context) (int64, error) {
	project, exists := r.store.Project(r.project)
	if !exists {
		return 0, jobs.Fail("the project has been deleted")
	}
	if r.afterErasure && !r.Outlives { // whatever has expired is on its way out of both tables
		return 0, nil
	}
	floor := dayOf(max(0, time.Now().Add(-project.Retention.Of(r.Signal)).Unix()))
	if !r.Outlives {
		return floor, nil
	}
	early, err := r.store.DeletedEarlyBefore(ctx)
	return max(floor, dayOf(early.Unix()+day-1)), jobs.Again(err)
}

// mend makes the rollup of some days agree with their rows.
func (r *rebuild) mend(ctx context.Context, shards []*clickhouse.Shard, during period, hours []int64, rows map[int64]int64) error {
	for _, shard := range shards {
		if err := r.on(shard).create(ctx); err != nil {
			return err
		}
	}
	for len(hours) > 0 {
		taken := leading(hours, rows, hour)
		if err := r.fill(ctx, shards, period{hours[0], hours[taken-1] + hour}, nil); err != nil {
			return err
		}
		hours = hours[taken:]
	}
	var compared []string
	for _, shard := range shards {
		verdict, err := r.judge(ctx, r.on(shard), during)
		if err == nil && len(verdict.wrong) > 0 { // or only overtaken by the loader
			verdict, err = r.correct(ctx, r.on(shard), during)
		}
		if err != nil {
			return err
		}
		for _, start := range verdict.compared {
			note(&compared, start)
		}
		for _, l := range verdict.wrong {
			note(&r.outcome.Repaired, l.day)
		}
		for _, start := range verdict.kept {
			note(&r.outcome.Kept, start)
		}
	}
	if err := r.dropDraft(ctx, r.Rollup, r.project); err != nil {
		return err
	}
	r.outcome.Days += len(compared)
	return nil
}

// correct brings a draft up to date and replaces what differs from it.
func (r *rebuild) correct(ctx context.Context, d draft, during period) (v verdict, err error) {
	err = r.paused(ctx, func() error {
		outdated, err := d.outdated(ctx, during)
		if err == nil && len(outdated) > 0 {
			err = d.fill(ctx, d.alone(), period{outdated[0], outdated[len(outdated)-1] + r.finest()}, outdated)
		}
		if err == nil {
			v, err = r.judge(ctx, d, during)
		}
		if err == nil && len(v.wrong) > 0 {
			err = d.replace(ctx, v.wrong)
		}
		return err
	})
	return v, err
}

// verdict is what is to become of some days.
type verdict struct {
	compared, kept []int64
	wrong          []layer
}

func (r *rebuild) judge(ctx context.Context, d draft, during period) (v verdict, err error) {
	days, err := d.compare(ctx, during)
	if err != nil {
		return v, err
	}
	floor, err := r.floor(ctx) // which may have risen while the rows were read
	for start, layers := range days {
		stored, drafted := map[int64]int64{}, map[int64]int64{} // by resolution
		for _, l := range layers {
			stored[l.resolution], drafted[l.resolution] = stored[l.resolution]+l.stored, drafted[l.resolution]+l.drafted
		}
		rows, wrong := drafted[r.finest()], wrongOnes(layers)
		if start < floor || rows == 0 && !r.afterErasure {
			v.kept = append(v.kept, start)
			continue
		}
		// Minutes expire with their spans. So this day has expired once, and what rows it has came after retention was lengthened.
		if r.Outlives && !r.force && min(stored[hour], stored[day]) > max(rows, stored[r.finest()]) {
			v.kept, wrong = append(v.kept, start), slices.DeleteFunc(wrong, layer.isLongLived)
		}
		v.compared, v.wrong = append(v.compared, start), append(v.wrong, wrong...)
	}
	return v, err
}

// salvage finishes a replacement that was interrupted, for the days whose rows have expired since. The draft
// is then all that is left of their hours.
func (r *rebuild) salvage(ctx context.Context, d draft) error {
	left, err := d.extent(ctx)
	if err != nil || left.isEmpty() || !r.Outlives {
		return err
	}
	floor, err := r.floor(ctx)
	if left.to = min(left.to, floor); err != nil || left.isEmpty() {
		return err
	}
	return r.paused(ctx, func() error {
		days, err := d.compare(ctx, left)
		lost := slices.DeleteFunc(wrongOnes(slices.Concat(slices.Collect(maps.Values(days))...)), func(l layer) bool { return !l.isLongLived() || l.stored >= l.drafted })
		if err != nil || len(lost) == 0 {
			return err
		}
		return d.replace(ctx, lost)
	})
}
