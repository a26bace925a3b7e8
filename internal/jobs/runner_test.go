package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/jobs/jobstest"
)

func TestMain(m *testing.M) {
	engine.RunIfChild()
	os.Exit(m.Run())
}

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture is a runner that is running, on a row store with the projects 1 and 2.
type fixture struct {
	*testing.T
	*jobs.Runner
	store *control.Store
	stop  func()
}

func start(t *testing.T, cluster *clickhouse.Cluster, kinds ...jobs.Kind) *fixture {
	store := must(control.Open(t.Context(), storetest.Location(t)))
	t.Cleanup(func() { _ = store.Close() })
	must(store.Bootstrap(t.Context(), "key", "admin"))
	must(store.CreateProject(t.Context(), 1, "other"))
	f := &fixture{T: t, store: store}
	f.restart(cluster, kinds...)
	return f
}

func (f *fixture) restart(cluster *clickhouse.Cluster, kinds ...jobs.Kind) {
	if f.stop != nil {
		f.stop()
	}
	f.Runner = jobs.New(f.store, cluster)
	for _, kind := range kinds {
		f.Register(kind)
	}
	f.stop = jobstest.Start(f, f.Runner)
}

func (f *fixture) order(kind string, project event.ProjectID, locks ...string) int64 {
	return must(f.OrderAs(f.Context(), "test", jobs.Order{Kind: kind, Project: project, Locks: locks, Parameters: "private"})).ID
}

func (f *fixture) await(id int64, state control.JobState) jobs.Job {
	f.Helper()
	return jobstest.Await(f, f.Runner, id, state)
}

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// running checks which jobs are, once the runner has nothing left to do.
func (f *fixture) running(want ...int64) {
	f.Helper()
	synctest.Wait()
	var got []int64
	for _, job := range slices.Backward(must(f.store.Jobs(f.Context(), control.JobFilter{State: control.JobRunning}, 100))) {
		got = append(got, job.ID)
	}
	f.equal("the running jobs", got, want)
}

func untilInterrupted(ctx context.Context, _ *jobs.Run) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestFourRunAtOnceAndLocksExclude(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		hold := jobs.Kind{Name: "hold", Run: untilInterrupted, Cancel: jobs.AnyTime}
		other := jobs.Kind{Name: "other", Run: untilInterrupted, Cancel: jobs.AnyTime}
		f := start(t, nil, hold, other)
		end := func(ids ...int64) {
			for _, id := range ids {
				f.equal("cancelling", f.Cancel(t.Context(), id), nil)
				f.await(id, control.JobCancelled)
			}
		}
		for range 3 {
			f.order("hold", 1)
		}
		sameProject, sameKind, neither, fifth := f.order("other", 1), f.order("hold", 2), f.order("other", 2), f.order("other", 0)
		f.running(1, 2, 3, neither)
		end(sameProject) // it needs no place to be cancelled
		end(1)
		f.running(2, 3, sameKind, neither)
		end(fifth, 2, 3, sameKind, neither)

		spans := f.order("hold", 1, jobs.Data(1, "spans"))
		whole := f.order("hold", 1, jobs.Data(1))
		logs := f.order("hold", 1, jobs.Data(1, "logs"))
		beside := f.order("hold", 2, jobs.Data(12))
		all := f.order("hold", 0, jobs.AllData)
		f.running(spans, beside)
		f.restart(nil, hold)
		f.running(spans, beside)
		end(spans)
		f.running(whole, beside)
		end(whole, beside)
		f.running(logs)
		end(logs)
		f.running(all)

		keyed := jobs.Order{Kind: "hold", Project: 2, Key: "same"}
		f.equal("an order with the same key", must(f.OrderAs(t.Context(), "", keyed)).ID, must(f.OrderAs(t.Context(), "", keyed)).ID)
		for range 9 {
			f.order("hold", 2)
		}
		_, err := f.OrderAs(t.Context(), "", jobs.Order{Kind: "hold", Project: 2})
		f.equal("an eleventh", err, "10 jobs of this kind have yet to finish; wait for one of them, or cancel one")
	})
}

func TestErrorsAreRetriedOrFailTheJob(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var attempts, firstSteps, abandoned atomic.Int64
		var failure atomic.Pointer[error]
		kind := jobs.Kind{Name: "flaky", Confidential: true, Keep: 48 * time.Hour}
		kind.Abandon = func(context.Context, *jobs.Run) error { abandoned.Add(1); return nil }
		kind.Run = func(ctx context.Context, run *jobs.Run) error {
			attempts.Add(1)
			err := run.Step(ctx, "first", func() error { firstSteps.Add(1); return run.Save(ctx, "saved") })
			var parameters, saved string
			return errors.Join(err, run.Load(&parameters, &saved), run.SetResult(parameters[:1]+saved[:1]), *failure.Load())
		}
		f := start(t, nil, kind, jobs.Kind{Name: "broken", Cancel: jobs.Never, Keep: time.Hour, Run: func(context.Context, *jobs.Run) error { panic("at another's row") }})
		fails := func(cause error, shown string, wantAttempts int) int64 {
			t.Helper()
			attempts.Store(0)
			failure.Store(&cause)
			job := f.await(f.order("flaky", 1, "lock"), control.JobFailed)
			f.equal("the failure", []any{job.Cause, job.Detail, attempts.Load()}, []any{shown, cause, wantAttempts})
			return job.ID
		}
		givenUp := fails(&clickhouse.Exception{Code: 241, Message: "greedy"}, "ClickHouse ran out of memory", 5)
		fails(jobs.Fail("the folder is gone"), "the folder is gone", 1)
		retried := fails(&clickhouse.Exception{Code: 6, Name: "CANNOT_PARSE_TEXT", Message: "another's row"}, "ClickHouse answered with error 6 CANNOT_PARSE_TEXT", 1)
		broken := f.await(f.order("broken", 1), control.JobFailed)
		if strings.Contains(broken.Cause, "another's") || !strings.Contains(broken.Detail, "another's") {
			t.Errorf("a panic is shown as %q, and to operators as %q", broken.Cause, broken.Detail)
		}
		f.equal("giving up one that must be finished", f.Cancel(t.Context(), broken.ID) != nil, true)

		f.equal("giving one up", f.Cancel(t.Context(), givenUp), nil)
		f.equal("what is left of it", []any{string(f.await(givenUp, control.JobCancelled).Parameters), abandoned.Load()}, "[null 1]")

		failure.Store(&clickhouse.ErrUnavailable)
		f.equal("retrying one", f.Retry(t.Context(), retried), nil)
		next := f.order("flaky", 1, "lock")
		time.Sleep(2 * time.Minute) // of the test's own clock
		f.running(retried)
		f.equal("what holds it up", must(f.store.Job(t.Context(), retried)).Cause, clickhouse.ErrUnavailable)
		f.equal("cancelling it once begun", f.Cancel(t.Context(), retried) != nil, true)
		failure.Store(new(error))
		job := f.await(retried, control.JobDone)
		f.equal("the job", fmt.Sprintf("%s %s %s %v %q", job.Parameters, job.Saved, job.Result, job.Progress, job.Cause), `null null "ps" 1 ""`)
		f.await(next, control.JobDone)
		f.equal("first steps of four jobs", firstSteps.Load(), 4)

		time.Sleep(49 * time.Hour)
		f.await(f.order("flaky", 1), control.JobDone)
		f.equal("jobs within their kinds' Keep, or waiting for a retry", len(must(f.store.Jobs(t.Context(), control.JobFilter{}, 100))), 2)
	})
}
