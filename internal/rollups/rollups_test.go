package rollups

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/activity"
	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/jobs/jobstest"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
	"github.com/plimsoll/plimsoll/internal/traces"
)

func TestMain(m *testing.M) {
	engine.RunIfChild()
	os.Exit(m.Run())
}

// fixture loads the same rows into two projects. Only the first is damaged and rebuilt, so the second shows what the loader makes.
type fixture struct {
	*clickhousetest.Server
	t       *testing.T
	rollup  *schema.Rollup
	sink    spool.Sink
	runner  *jobs.Runner
	today   time.Time
	batches uint64

	keptDays     int
	deletedEarly time.Time
	// lastBatch is what the loader finishes before it pauses.
	lastBatch func()
	pauses    int
}

func (f *fixture) Project(id event.ProjectID) (control.Project, bool) {
	return control.Project{ID: id, Retention: control.Retention{SpansDays: f.keptDays, ActivityDays: f.keptDays}}, true
}

func (f *fixture) DeletedEarlyBefore(context.Context) (time.Time, error) { return f.deletedEarly, nil }

func (f *fixture) Pause(context.Context, ...event.Signal) (func(), error) {
	if f.pauses++; f.lastBatch != nil {
		f.lastBatch()
		f.lastBatch = nil
	}
	return func() {}, nil
}

func newFixture(t *testing.T, server *clickhousetest.Server, rollup *schema.Rollup, sink spool.Sink) *fixture {
	store, err := control.Open(t.Context(), storetest.Location(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	f := &fixture{Server: server, t: t, rollup: rollup, sink: sink, runner: jobs.New(store, server.Cluster), today: time.Now().UTC().Truncate(24 * time.Hour), keptDays: 60}
	rollups := New(server.Cluster, f, f, f.runner)
	f.runner.Register(jobs.Kind{Name: "erasure", Run: func(ctx context.Context, run *jobs.Run) error {
		kept, err := rollups.AfterErasure(ctx, run, 1, rollup.Signal, time.Time{}, time.Now())
		_ = run.SetResult(len(kept))
		return err
	}})
	jobstest.Start(t, f.runner)
	return f
}

func (f *fixture) date(daysAgo int) string {
	return f.today.AddDate(0, 0, -daysAgo).Format(time.DateOnly)
}

func (f *fixture) on(daysAgo int) string {
	return fmt.Sprintf("project = 1 AND toDate(minute) = '%s'", f.date(daysAgo))
}

// load stores a batch with the same times as every other, on each of some days.
func (f *fixture) load(daysAgo ...int) {
	f.batches++
	var w event.FrameWriter
	w.Reset(60)
	for _, ago := range daysAgo {
		for i := range 40 {
			n, at := f.batches<<32|uint64(ago<<16|i), f.today.AddDate(0, 0, -ago).Add(time.Duration(i)*36*time.Minute+time.Duration(f.batches)).UnixNano()
			w.SetOrigin(&event.Origin{Service: fmt.Append(nil, "service ", i%2), Environment: []byte("live")})
			name, took := []byte([]string{"pay", "ship", "secret"}[i%3]), time.Duration(i*i)*time.Millisecond
			if f.rollup == schema.OfActivity {
				e := event.Activity{Time: at, ID: fmt.Append(nil, n), Customer: fmt.Append(nil, "customer ", i%4), Type: name, Latency: took, HasLatency: i%5 > 0}
				if e.Outcome = event.ActivityOutcome(i % 4); e.Outcome == event.ActivityFailed {
					e.Category, e.OperatorsFault = []byte("refused"), i%8 == 1
				}
				w.AppendActivity(&e)
				continue
			}
			span := event.Span{Time: at, Duration: int64(took), Kind: event.ServerSpan, Name: name, Status: event.SpanStatus(i % 3)}
			binary.BigEndian.PutUint64(span.TraceID[:], n)
			binary.BigEndian.PutUint64(span.SpanID[:], n)
			w.AppendSpan(&span, nil)
		}
	}
	batch := spool.Batch{ID: 7<<32 | f.batches, Frames: []spool.ProjectFrame{{Project: 1, Payload: w.Bytes()}, {Project: 2, Payload: w.Bytes()}}}
	if rejections, err := f.sink.Load(f.t.Context(), batch); err != nil || rejections != nil {
		f.t.Error(err, rejections)
	}
}

// figures returns all of a project's rollups that meet a condition, merged.
func (f *fixture) figures(project int, condition string) string {
	var sums []string
	for _, figure := range f.rollup.Figures {
		sums = append(sums, fmt.Sprintf("%s(%s)", strings.Replace(figure.Combine, "groupArrayArray", "sumMap", 1), figure.Name))
	}
	return f.Text(f.t, fmt.Sprintf(`SELECT arraySort(groupArray(row)) FROM (SELECT toString((%[1]s, %[2]s)) AS row FROM %[3]s WHERE project = %[4]d AND %[5]s GROUP BY %[1]s)`,
		"retention_class, resolution, minute, "+schema.Names(f.rollup.Keys...), strings.Join(sums, ", "), f.rollup.Name, project, condition))
}

func (f *fixture) wantAsLoaded(what, condition string) {
	f.t.Helper()
	if got, want := f.figures(1, condition), f.figures(2, condition); got != want || want == "[]" {
		f.t.Fatalf("%s:\n got %.600s\nwant %.600s", what, got, want)
	}
}

func (f *fixture) order(force bool) jobs.Order {
	order, err := RebuildOrder{Signal: f.rollup.Signal.String(), From: "now-100d", Force: force}.order(control.Project{ID: 1})
	if err != nil {
		f.t.Fatal(err)
	}
	return order
}

func (f *fixture) rebuild(force bool, want Outcome) {
	f.t.Helper()
	var got Outcome
	err := json.Unmarshal(jobstest.Finish(f.t, f.runner, f.order(force)).Result, &got)
	if want.Repaired, want.Kept = append([]string{}, want.Repaired...), append([]string{}, want.Kept...); err != nil || !reflect.DeepEqual(got, want) {
		f.t.Fatalf("got %+v, %v; want %+v", got, err, want)
	}
}

func (f *fixture) alter(table *schema.Table, format string, args ...any) {
	f.t.Helper()
	f.Exec(f.t, "ALTER TABLE "+table.Name+" "+fmt.Sprintf(format, args...))
}

func (f *fixture) double(condition string) {
	f.Exec(f.t, fmt.Sprintf("INSERT INTO %[1]s SELECT * FROM %[1]s WHERE %s", f.rollup.Name, condition))
}

func (f *fixture) repairsAndErases(field string) {
	t, rollup := f.t, f.rollup
	f.load(1, 2, 3, 35)
	f.load(1, 2)
	if f.rebuild(false, Outcome{Days: 4}); f.pauses > 0 {
		t.Error("the loader was paused though nothing was wrong")
	}

	f.alter(rollup.Table, "DELETE WHERE %s", f.on(35))
	f.double(f.on(1))
	f.alter(rollup.Table, "UPDATE microseconds = 7 WHERE %s AND resolution = 3600", f.on(2))
	f.rebuild(false, Outcome{Days: 4, Repaired: []string{f.date(35), f.date(2), f.date(1)}})
	f.wantAsLoaded("after a loss, a doubling and a wrong figure", "1")

	f.double(f.on(1))
	f.lastBatch = func() { f.load(1) }
	f.rebuild(false, Outcome{Days: 4, Repaired: []string{f.date(1)}})
	f.load(1)
	f.wantAsLoaded("with a batch during the rebuild, and one after it", "1")

	f.alter(rollup.Source, "DELETE WHERE %s OR project = 1 AND %s = 'secret'", f.on(3), field)
	f.rebuild(false, Outcome{Days: 3, Repaired: []string{f.date(35), f.date(2), f.date(1)}, Kept: []string{f.date(3)}})
	f.wantAsLoaded("a day without rows", "toDate(minute) = '"+f.date(3)+"'")
	jobstest.Finish(t, f.runner, jobs.Order{Kind: "erasure", Project: 1})
	if left := f.figures(1, "1"); strings.Contains(left, "secret") || strings.Contains(left, f.date(3)) || !strings.Contains(left, "ship") {
		t.Errorf("after an erasure there is %.600s", left)
	}
	if drafts := f.Text(t, "SELECT groupArray(name) FROM system.tables WHERE name LIKE '"+rollup.Name+"_draft%'"); drafts != "[]" {
		t.Error("left behind:", drafts)
	}
}

func TestRebuilding(t *testing.T) {
	server := clickhousetest.Start(t)
	t.Run("activity", func(t *testing.T) {
		t.Parallel()
		sink := activity.NewSink(server.Writer, attributes.NewCatalog(server.Writer, event.Activities, false), nil)
		newFixture(t, server, schema.OfActivity, sink).repairsAndErases("type")
	})
	t.Run("spans", func(t *testing.T) {
		t.Parallel()
		f := newFixture(t, server, schema.OfSpans, traces.NewSink(server.Writer, attributes.NewCatalog(server.Writer, event.Spans, false)))
		f.repairsAndErases("name")
		f.Exec(t, "TRUNCATE TABLE span_events")
		f.Exec(t, "TRUNCATE TABLE span_rollups")
		f.keepsWhatHasExpired()
	})
}

func (f *fixture) keepsWhatHasExpired() {
	const longLived = "retention_class = 0"
	f.load(5, 6, 7)
	// One day has expired, and then had late spans under a longer retention. Another has lost some to a full disk.
	f.alter(schema.Spans, "DELETE WHERE %s OR %s AND name = 'pay'", f.on(6), f.on(7))
	f.alter(schema.SpanRollups, "DELETE WHERE %s AND resolution = 60", f.on(6))
	f.load(6)
	f.deletedEarly = f.today.AddDate(0, 0, -6)
	f.rebuild(false, Outcome{Days: 2, Kept: []string{f.date(7), f.date(6)}})
	f.wantAsLoaded("hours and days of expired spans", longLived)

	// A rebuild fails between its delete and its insert, and the day expires before it is retried.
	f.double(f.on(5))
	f.alter(schema.SpanRollups, "ADD CONSTRAINT closed CHECK project = 0")
	job, err := f.runner.OrderAs(f.t.Context(), "test", f.order(false))
	if err != nil {
		f.t.Fatal(err)
	}
	jobstest.Await(f.t, f.runner, job.ID, control.JobFailed)
	f.alter(schema.SpanRollups, "DROP CONSTRAINT closed")
	f.alter(schema.Spans, "DELETE WHERE %s", f.on(5))
	f.keptDays = 2
	if err := f.runner.Retry(f.t.Context(), job.ID); err != nil {
		f.t.Fatal(err)
	}
	jobstest.Await(f.t, f.runner, job.ID, control.JobDone)
	f.wantAsLoaded("hours and days that only the draft still had", longLived)

	f.keptDays = 60
	f.rebuild(true, Outcome{Days: 1, Repaired: []string{f.date(6)}, Kept: []string{f.date(7), f.date(5)}})
	if got := f.Text(f.t, "SELECT sum(spans) FROM span_rollups WHERE resolution = 3600 AND "+f.on(6)); got != "40" {
		f.t.Errorf("a forced rebuild left %s spans in the hours, want the 40 late ones", got)
	}
}
