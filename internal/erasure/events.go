package erasure

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const daySQL = "toStartOfDay(minute)"

// eraseEvents deletes the rows of logs, spans, errors or activity, and then mends what was summed up from them.
func (w *work) eraseEvents(ctx context.Context, src Source) error {
	signal := src.table.Signal
	name := signal.String()
	found, err := w.find(ctx, name, signal, func(found *finding) error {
		if _, err := w.eraseAsides(ctx, src); err != nil {
			return err
		}
		if err := w.survey(ctx, src, found); err != nil || found.Rows == 0 {
			return err
		}
		return w.noteBeforeDeleting(ctx, src, *found)
	})
	if err != nil {
		return err
	}
	if found.Rows > 0 {
		if err := w.deleteFound(ctx, src, found); err != nil {
			return err
		}
	}
	return w.step(ctx, name+"-mend", func() error {
		switch signal {
		case event.Spans:
			return w.rebuild(ctx, signal, found.Days)
		case event.Errors:
			return w.recountIssues(ctx)
		case event.Activities:
			w.Customers.ForgetEvents(w.Project)
			return w.mendActivityRollups(ctx, found)
		}
		return nil
	})
}

// survey finds the days and the batches that hold the selected rows. The SQL of a search is right only for rows whose
// keys had their places when it was made, so what is deleted is confined to those batches.
func (w *work) survey(ctx context.Context, src Source, found *finding) error {
	build := func() (clickhouse.Statement, error) {
		return src.build(ctx, w.scope, "survey", func(b *query.Builder) string {
			return fmt.Sprintf("SELECT %s, toUInt32(bitShiftRight(batch, 32)), max(toUInt32(batch)), count() %s GROUP BY 1, 2", daySQL, b.From(w.searchIn(src.table)))
		})
	}
	statement, err := build()
	if err != nil {
		return err
	}
	found.Batches = map[uint32]uint32{}
	if err := w.readForJob(ctx, statement, func(row clickhouse.Row) error {
		epoch := uint32(row.Int(1))
		found.Days, found.Batches[epoch], found.Rows = append(found.Days, row.Int(0)), max(found.Batches[epoch], uint32(row.Int(2))), found.Rows+row.Int(3)
		return nil
	}); err != nil {
		return err
	}
	slices.Sort(found.Days)
	if found.Days = slices.Compact(found.Days); found.Rows == 0 {
		return unchanged(statement, build)
	}
	// A batch that is still in flight would store again what is deleted, and count its issues without it.
	return w.paused(ctx, src.table.Signal, func() error { return unchanged(statement, build) })
}

// unchanged has a step begin again if a key that its statement uses has got a new place since.
func unchanged(statement clickhouse.Statement, build func() (clickhouse.Statement, error)) error {
	fresh, err := build()
	if err == nil && (fresh.SQL != statement.SQL || !slices.Equal(fresh.Parameters, statement.Parameters)) {
		return jobs.Again(jobs.Fail("a field of the search was stored in a new column meanwhile"))
	}
	return err
}

func (f finding) onItsDays(p *clickhouse.Parameters) string {
	return fmt.Sprintf("minute >= %s AND minute < %s AND has(%s, %s)",
		p.Second(f.first().Unix()), p.Second(f.last().Add(day).Unix()), p.Seconds(f.Days), daySQL)
}

func (f finding) first() time.Time { return time.Unix(f.Days[0], 0).UTC() }
func (f finding) last() time.Time  { return time.Unix(f.Days[len(f.Days)-1], 0).UTC() }

// fromFound returns the clauses for exactly the rows that were found.
func (w *work) fromFound(b *query.Builder, src Source, f finding, conditions ...string) string {
	var epochs, ends []int64
	for _, epoch := range slices.Sorted(maps.Keys(f.Batches)) {
		epochs, ends = append(epochs, int64(epoch)), append(ends, int64(f.Batches[epoch])+1)
	}
	// For any other epoch the index is 0, and so is the element.
	batches := fmt.Sprintf("toUInt32(batch) < arrayElement(%s, indexOf(%s, toInt64(bitShiftRight(batch, 32))))", b.Ints(ends), b.Ints(epochs))
	return b.From(w.searchIn(src.table), append(conditions, f.onItsDays(&b.Parameters), batches)...)
}

// noteBeforeDeleting keeps what only the rows can tell: which of Kafka's records they were, and which issues count them.
func (w *work) noteBeforeDeleting(ctx context.Context, src Source, found finding) error {
	read := func(format string, visit func(clickhouse.Row), conditions ...string) error {
		statement, err := src.build(ctx, w.scope, "note", func(b *query.Builder) string { return fmt.Sprintf(format, w.fromFound(b, src, found, conditions...)) })
		if err != nil {
			return err
		}
		return w.readForJob(ctx, statement, func(row clickhouse.Row) error { visit(row); return nil })
	}
	switch src.table {
	case schema.Logs:
		places := control.Places{}
		err := read("SELECT source_topic, source_place %s", func(row clickhouse.Row) { places.Add(uint64(row.Int(0)), uint64(row.Int(1))) }, "source_topic != 0")
		if err != nil {
			return err
		}
		return w.Store.AddErasedPlaces(ctx, w.Project, places)
	case schema.Errors:
		events := map[string]int64{}
		err := read("SELECT fingerprint, count() %s GROUP BY 1", func(row clickhouse.Row) { events[hex.EncodeToString(row.Text(0))] += row.Int(1) })
		if err != nil {
			return err
		}
		return w.Store.NoteErasedErrors(ctx, w.Erasure, events)
	}
	return nil
}

func (w *work) deleteFound(ctx context.Context, src Source, found finding) error {
	deleteFrom := func(table *schema.Table, from func(*query.Builder) string) error {
		statement, err := src.build(ctx, w.scope, "delete", func(b *query.Builder) string { return deletion(from(b)) })
		if err != nil {
			return err
		}
		return w.mutate(ctx, table.Name, statement)
	}
	// The feed lacks some columns, so its rows are found through the events of their batch, before those go.
	if src.table == schema.Activity {
		if err := deleteFrom(schema.ActivityFeed, func(b *query.Builder) string {
			notable := fmt.Sprintf("(batch, position) IN (SELECT batch, position %s)", w.fromFound(b, src, found, "(outcome IN ('failed', 'warning') OR milestone)"))
			return b.FromParted(schema.ActivityFeed, query.And{}, []string{found.onItsDays(&b.Parameters) + " AND " + notable})
		}); err != nil {
			return err
		}
	}
	return deleteFrom(src.table, func(b *query.Builder) string { return w.fromFound(b, src, found) })
}

// eraseSpanRollups reaches those whose spans have expired, if the search is of nothing that they lack. It must follow
// every rebuild, which would take a day that has lost its minutes but not its hours for one that has expired.
func (w *work) eraseSpanRollups(ctx context.Context, _ gone) error {
	if !w.covers(event.Spans) || !w.reachesSpanRollups() {
		return nil
	}
	b := query.NewBuilder(schema.SpanRollups, w.scope, nil)
	from := w.fromSpanRollups(b)
	matching, err := reader(w.readForJob).number(ctx, b.Statement("erasure-rollups", "SELECT count() "+from))
	if err != nil || matching == 0 {
		return err
	}
	return w.mutate(ctx, schema.SpanRollups.Name, b.Statement("erasure-rollups", deletion(from)))
}

func (s selection) reachesSpanRollups() bool {
	return testsOnly(s.search, schema.Service.Name, schema.Environment.Name, schema.Category.Name, schema.Operation.Name, schema.Peer.Name)
}

// fromSpanRollups is of those that lie wholly in the range, and had ended before the order.
func (w *work) fromSpanRollups(b *query.Builder) string {
	first, end := w.scope.From().Add(time.Second-1).Unix(), min(w.scope.To().Unix(), w.Ordered.Unix())
	return b.FromParted(schema.SpanRollups, w.search, []string{fmt.Sprintf("minute >= %s AND minute + resolution <= %s", b.Second(first), b.Second(end))})
}

// mendActivityRollups needs no rebuild for a customer's past days, since a rollup has only one customer.
func (w *work) mendActivityRollups(ctx context.Context, found finding) error {
	days, today := found.Days, w.Ordered.Truncate(day).Unix()
	if past, _ := slices.BinarySearch(days, today); w.customer != "" && past > 0 {
		if err := w.mutate(ctx, schema.ActivityRollups.Name, w.inProject("rollups", func(p *clickhouse.Parameters, inProject string) string {
			return fmt.Sprintf("ALTER TABLE %s DELETE WHERE %s AND customer = %s AND minute < %s", schema.ActivityRollups.Name, inProject, p.Text(w.customer), p.Second(today))
		})); err != nil {
			return err
		}
		days = days[past:]
	}
	return w.rebuild(ctx, event.Activities, days)
}

// rebuild passes over the days in between, whose rollups may be all that is left of them.
func (w *work) rebuild(ctx context.Context, signal event.Signal, days []int64) error {
	for first, last := 0, 0; last < len(days); last++ {
		if last+1 < len(days) && days[last+1]-days[last] == int64(day.Seconds()) {
			continue
		}
		stretch := finding{Days: days[first : last+1]}
		kept, err := w.Rollups.AfterErasure(ctx, w.run, w.Project, signal, stretch.first(), stretch.last().Add(day-1))
		if first = last + 1; err != nil {
			return err
		}
		if len(kept) > 0 && signal == event.Spans && !w.reachesSpanRollups() {
			w.remain(aggregates.Code, "%s", aggregates.Text)
		}
	}
	return nil
}

// recountIssues does for the issues that were noted what the loader would have done without the erased events.
func (w *work) recountIssues(ctx context.Context) (err error) {
	for more := true; more && err == nil; {
		err = w.paused(ctx, event.Errors, func() (err error) {
			var deleted int64
			deleted, more, err = w.Store.RecountErasedIssues(ctx, w.Erasure, func(fingerprints []string) (*control.BatchCounts, error) {
				return w.countErrors(ctx, fingerprints)
			})
			if err == nil {
				w.state.Others[issuesCode] += deleted
			}
			return err
		})
		err = cmp.Or(err, ctx.Err())
	}
	return err
}

func (w *work) countErrors(ctx context.Context, fingerprints []string) (*control.BatchCounts, error) {
	b, counts := query.NewBuilder(schema.Errors, w.whole, nil), &control.BatchCounts{}
	sql := fmt.Sprintf("SELECT %s %s", schema.Names(schema.Tallied...), b.From(query.And{}, b.IDIn(schema.Fingerprint, fingerprints)))
	return counts, w.readForJob(ctx, b.Statement("erasure-recount", sql), func(row clickhouse.Row) error {
		load.Tally(counts, row)
		return nil
	})
}
