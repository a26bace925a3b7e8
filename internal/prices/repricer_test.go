package prices

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/jobs/jobstest"
	"github.com/plimsoll/plimsoll/internal/pricing"
	"github.com/plimsoll/plimsoll/internal/schema"
)

func TestMain(m *testing.M) {
	engine.RunIfChild()
	os.Exit(m.Run())
}

const day = 24 * time.Hour

var start = time.Date(2026, 11, 1, 0, 0, 0, 0, time.UTC)

type spoolFunc func()

func (f spoolFunc) AwaitLoaded(context.Context, event.Signal) error { f(); return nil }

// ledger is an empty table of calls, and the prices of project 1.
type ledger struct {
	testing.TB
	*Repricer
	server  *clickhousetest.Server
	stop    func()
	latest  int64 // the job
	batches int
	charged event.Money // to budgets
}

func (l *ledger) Correct(_ context.Context, _ event.ProjectID, changes control.CostChanges, save func(*control.Corrections) error) error {
	for _, change := range changes {
		l.charged += change
	}
	return save(nil)
}

func newLedger(t testing.TB, server *clickhousetest.Server) *ledger {
	l := &ledger{TB: t, server: server}
	server.Exec(t, "TRUNCATE TABLE llm_calls")
	store, err := control.Open(t.Context(), storetest.Location(t))
	l.check(err)
	t.Cleanup(func() { l.check(store.Close()) })
	_, err = store.Bootstrap(t.Context(), "", "")
	l.check(err)
	l.restart(store)
	return l
}

func (l *ledger) restart(store *control.Store) {
	prices, err := Open(l.Context(), store)
	l.check(err)
	l.Repricer = NewRepricer(prices, jobs.New(store, l.server.Cluster), l.server.Cluster, spoolFunc(func() {}), l)
	l.stop = jobstest.Start(l, l.runner)
}

func (l *ledger) check(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

// stored is calls of 1,000 input tokens each, evenly spread over a time.
type stored struct {
	project, standing, calls int
	model, pricing, usd      string
	after, over              time.Duration
}

func (l *ledger) insert(s stored) {
	l.batches++
	usage := event.AppendUsage(nil, &event.Usage{Basis: event.Reported, Tokens: event.Tokens{Input: 1000}})
	l.server.Exec(l, fmt.Sprintf(`INSERT INTO llm_calls (project, standing, batch, position, id, time, minute, model, usage, pricing, cost_usd, prompt, customer)
		SELECT %d, %d, %d, number, sipHash128(%[3]d, number), fromUnixTimestamp64Nano(toInt64(%d + number * %d), 'UTC') AS t, toStartOfMinute(t), '%s', unhex('%x'), '%s', '%s',
		toString(number %% 50), toString(number %% 997) FROM numbers(%d)`,
		s.project, s.standing, l.batches, start.Add(s.after).UnixNano(), int64(s.over)/int64(s.calls), s.model, usage, s.pricing, s.usd, s.calls))
}

func (l *ledger) override(model string, input event.Money) int64 {
	rates := map[string]event.Money{"input_mtok": input, "output_mtok": 0}
	saved, err := l.prices.save(l.Context(), control.PriceOverride{Project: 1, Override: pricing.Override{Model: model, Rates: rates}})
	l.check(err)
	return saved.ID
}

func (l *ledger) begin(model string, from, to time.Duration) {
	job, err := l.runner.OrderAs(l.Context(), "test", orderOf(1, start.Add(from), start.Add(to), model))
	l.check(err)
	l.latest = job.ID
}

func (l *ledger) await(state control.JobState) {
	l.Helper()
	jobstest.Await(l, l.runner, l.latest, state)
}

func (l *ledger) reports(want string) {
	l.Helper()
	all, err := l.prices.store.Jobs(l.Context(), control.JobFilter{}, 1)
	l.check(err)
	s := l.show(all[0])
	if got := fmt.Sprintf("%s %.1f: %d of %d by %v", s.State, s.Progress, s.Changed, s.Calls, s.Difference); got != want {
		l.Errorf("the repricing is %q, want %q", got, want)
	}
}

func (l *ledger) reprice(model string, from, to time.Duration, want string) {
	l.Helper()
	l.begin(model, from, to)
	l.await(control.JobDone)
	l.reports(want)
}

// sums checks the cost and the number of a project's priced calls, in the rows and in each projection.
func (l *ledger) sums(project int, want string) {
	l.Helper()
	for by, setting := range map[string]string{"time": "optimize_use_projections = 0", "prompt": "force_optimize_projection = 1", "customer": "force_optimize_projection = 1"} {
		got := l.server.Text(l, fmt.Sprintf(`SELECT concat('$', toString(sum(usd)), ' for ', toString(sumIf(calls, pricing = 'priced'))) FROM (
			SELECT pricing, sum(cost_usd) AS usd, count() AS calls FROM llm_calls WHERE project = %d AND standing = 0 GROUP BY %s, pricing SETTINGS %s)`, project, by, setting))
		if got != want {
			l.Errorf("project %d by %s has %s, want %s", project, by, got, want)
		}
	}
}

// watched counts the statements that change something, and fails one of them before or after it has run.
type watched struct {
	Database
	names  []string
	failAt int // from 1; odd fails before a statement, and even after it
	onFail func()
}

var errCrash = errors.New("crash")

func (w *watched) Exec(ctx context.Context, s clickhouse.Statement) error {
	w.names = append(w.names, s.Name)
	if w.failAt == 2*len(w.names)-1 {
		w.onFail()
		return errCrash
	}
	if err := w.Database.Exec(ctx, s); err != nil || w.failAt != 2*len(w.names) {
		return err
	}
	w.onFail()
	return errCrash
}

func TestRepricing(t *testing.T) {
	server := clickhousetest.Start(t)
	for name, test := range map[string]func(*ledger){
		"changes only what it was asked to": changesOnlyWhatWasAsked,
		"follows the overrides in force":    followsOverrides,
		"goes on after a crash":             survivesCrashes,
		"waits for what is being loaded":    waitsForTheLoader,
		"leaves no mutations to pile up":    outlastsStuckMutations,
		"stops only between steps":          stopsBetweenSteps,
		"notices that its prices were lost": noticesLostPrices,
	} {
		t.Run(name, func(t *testing.T) { test(newLedger(t, server)) })
	}
}

func changesOnlyWhatWasAsked(l *ledger) {
	l.stepCalls = 1000
	l.insert(stored{project: 1, calls: 3000, model: "own-2026-01-01", pricing: schema.Unpriced, usd: "0", over: 3000 * time.Second})
	l.insert(stored{project: 2, calls: 100, model: "own", pricing: schema.Priced, usd: "1", over: time.Hour})
	l.insert(stored{project: 1, calls: 10, model: "gpt-4o", pricing: schema.Priced, usd: "1", over: time.Hour})
	l.insert(stored{project: 1, calls: 10, model: "own", pricing: schema.Unused, usd: "0", over: time.Hour})
	l.insert(stored{project: 1, standing: schema.Echoes, calls: 10, model: "own", pricing: schema.Unpriced, usd: "0", over: time.Hour})
	l.insert(stored{project: 1, calls: 1, model: "own", pricing: schema.Unpriced, usd: "0", after: time.Hour / 2})
	l.server.Exec(l, fmt.Sprintf("INSERT INTO llm_calls (project, standing, id, time, minute) SELECT project, %d, id, time, minute FROM llm_calls WHERE batch = %d", schema.Retracts, l.batches))
	l.override("own", 2*event.Dollar)

	l.reprice("own", 90*time.Second, 2590*time.Second, "done 1.0: 2500 of 2500 by 5")
	l.sums(1, "$15 for 2510")
	l.sums(2, "$100 for 100")
	if echoes := l.server.Text(l, "SELECT sum(cost_usd) FROM llm_calls WHERE standing != 0"); echoes != "0" {
		l.Errorf("echoes cost %s", echoes)
	}

	database := &watched{Database: l.database}
	l.database = database
	l.reprice("own", 90*time.Second, 2590*time.Second, "done 1.0: 0 of 2500 by 0")
	l.reprice("", day, 2*day, "done 1.0: 0 of 0 by 0")
	if got := fmt.Sprint(database.names); got != "[reprice-prepare reprice-prepare]" {
		l.Errorf("with nothing to change it ran %s", got)
	}
}

func followsOverrides(l *ledger) {
	l.insert(stored{project: 1, calls: 100, model: "own", pricing: schema.Unpriced, usd: "0", over: 3 * day})
	l.insert(stored{project: 1, calls: 100, model: "gpt-4o", pricing: schema.Priced, usd: "0.0025", over: 3 * day})
	id := l.override("*", 0)
	l.reprice("", 0, 3*day, "done 1.0: 200 of 200 by -0.25")
	l.sums(1, "$0 for 200")

	_, err := l.prices.delete(l.Context(), 1, id)
	l.check(err)
	l.reprice("", 0, 3*day, "done 1.0: 200 of 200 by 0.25")
	l.sums(1, "$0.25 for 100")
}

// survivesCrashes stops a job of two steps before and after each statement of its first, and within its second.
func survivesCrashes(l *ledger) {
	l.insert(stored{project: 1, calls: 100, model: "own", pricing: schema.Priced, usd: "0", over: 100 * time.Minute})
	for round, failAt := range []int{3, 4, 5, 6, 8, 9} {
		l.override("own", event.Money(round+1)*10*event.Dollar)
		want := "running 0.0: 50 of 50 by 0.5"
		if failAt > 6 {
			want = "running 0.5: 100 of 100 by 1"
		}
		crashed := false
		l.stepCalls, l.database = 50, &watched{Database: jobs.Whole(l.server.Cluster), failAt: failAt, onFail: func() { crashed = true; l.reports(want) }}
		if l.reprice("", 0, day, "done 1.0: 100 of 100 by 1"); !crashed {
			l.Fatalf("nothing failed at %d", failAt)
		}
		l.sums(1, fmt.Sprintf("$%d for 100", round+1))
		if l.charged != event.Money(round+1)*event.Dollar {
			l.Errorf("after a failure at %d, budgets have been charged $%s", failAt, l.charged)
		}
		if left := l.server.Text(l, "SELECT count() FROM "+schema.NewPrices.Name); left != "0" {
			l.Errorf("after a failure at %d, %s new prices are left in memory", failAt, left)
		}
	}
}

func (l *ledger) awaitMutation() {
	for tick := time.Tick(10 * time.Millisecond); l.server.Text(l, "SELECT count() FROM system.mutations WHERE NOT is_done") == "0"; {
		<-tick
	}
}

func outlastsStuckMutations(l *ledger) {
	l.insert(stored{project: 1, calls: 100, model: "own", pricing: schema.Unpriced, usd: "0", over: time.Hour})
	l.override("own", 10*event.Dollar)
	l.server.Exec(l, "SYSTEM STOP MERGES llm_calls")
	l.begin("", 0, day)
	for range 3 {
		l.awaitMutation()
		l.stop()
		l.restart(l.prices.store)
	}
	if waiting := l.server.Text(l, "SELECT count() FROM system.mutations WHERE NOT is_done"); waiting != "1" {
		l.Errorf("%s mutations are waiting", waiting)
	}
	l.server.Exec(l, "SYSTEM START MERGES llm_calls")
	l.await(control.JobDone)
	l.reports("done 1.0: 100 of 100 by 1")
	l.sums(1, "$1 for 100")
}

// forgetful loses the first new prices, as a restart of ClickHouse does.
type forgetful struct {
	Database
	forgot bool
}

func (f *forgetful) Insert(ctx context.Context, block *clickhouse.Block) error {
	if !f.forgot {
		f.forgot = true
		return nil
	}
	return f.Database.Insert(ctx, block)
}

func noticesLostPrices(l *ledger) {
	l.insert(stored{project: 1, calls: 100, model: "own", pricing: schema.Unpriced, usd: "0", over: time.Hour})
	l.override("own", 10*event.Dollar)
	l.database = &forgetful{Database: l.database}
	l.reprice("", 0, day, "done 1.0: 100 of 100 by 1")
	l.sums(1, "$1 for 100")
}

func stopsBetweenSteps(l *ledger) {
	l.insert(stored{project: 1, calls: 100, model: "own", pricing: schema.Unpriced, usd: "0", over: 100 * time.Minute})
	l.override("own", 10*event.Dollar)
	l.server.Exec(l, "SYSTEM STOP MERGES llm_calls")
	l.stepCalls = 50
	l.begin("", 0, day)
	l.awaitMutation()
	l.check(l.runner.Cancel(l.Context(), l.latest))
	l.server.Exec(l, "SYSTEM START MERGES llm_calls")
	l.await(control.JobCancelled)
	l.reports("cancelled 0.5: 50 of 50 by 0.5")
	if l.sums(1, "$0.5 for 50"); l.charged != event.Dollar/2 {
		l.Errorf("budgets have been charged $%s", l.charged)
	}
}

func waitsForTheLoader(l *ledger) {
	l.override("own", event.Dollar)
	l.spool = spoolFunc(func() { l.insert(stored{project: 1, calls: 1, model: "own", pricing: schema.Unpriced, usd: "0"}) })
	l.reprice("", 0, day, "done 1.0: 1 of 1 by 0.001")
}

// BenchmarkRepricing changes every one of a week's million calls.
func BenchmarkRepricing(b *testing.B) {
	l := newLedger(b, clickhousetest.Start(b))
	l.insert(stored{project: 1, calls: 1e6, model: "own", pricing: schema.Priced, usd: "0", over: 7 * day})
	for rate := event.Dollar; b.Loop(); rate += event.Dollar {
		l.override("own", rate)
		l.reprice("", 0, 7*day, "done 1.0: 1000000 of 1000000 by 1000")
	}
}
