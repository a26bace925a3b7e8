// Package jobstest runs jobs in a test.
package jobstest

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/jobs"
)

// A job that is held up is tried again for ever.
const patience = 2 * time.Minute

// Start runs runner, whose kinds must be registered, until the test ends or stop is called. It may then be started again.
func Start(t testing.TB, runner *jobs.Runner) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { runner.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

// Finish orders a job, and fails the test unless that ends as done.
func Finish(t testing.TB, runner *jobs.Runner, order jobs.Order) jobs.Job {
	t.Helper()
	job, err := runner.OrderAs(t.Context(), "test", order)
	if err != nil {
		t.Fatal(err)
	}
	return Await(t, runner, job.ID, control.JobDone)
}

// Await fails the test unless the job ends in the given state.
func Await(t testing.TB, runner *jobs.Runner, id int64, want control.JobState) jobs.Job {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	job, err := runner.Await(ctx, id)
	if err != nil {
		t.Fatalf("job %d has not ended: %v; it is held up by %q", id, err, job.Detail)
	}
	if job.State != want {
		t.Fatalf("job %d is %s, want %s: %s", id, job.State, want, job.Detail)
	}
	return job
}
