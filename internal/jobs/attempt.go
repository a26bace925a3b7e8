package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
)

const (
	defaultKeep     = 90 * 24 * time.Hour
	firstRetryDelay = 100 * time.Millisecond
	lastRetryDelay  = 15 * time.Second
	// ClickHouse's messages can quote a whole statement.
	maxDetailLength = 4000
)

// attempt returns ErrCancelled once it has cleared up after a cancelled job. work ends when the job is interrupted.
func (r *Run) attempt(ctx, work context.Context) error {
	if !r.stopsAtOnce() {
		if err := r.work(work); err == nil || !r.stopsAtOnce() && !errors.Is(err, ErrCancelled) {
			return err
		}
	}
	return cmp.Or(Again(r.abandon(ctx)), ErrCancelled)
}

// stopsAtOnce reports whether the job is cancelled, and need not first reach a place of its own choosing.
func (r *Run) stopsAtOnce() bool {
	return r.cancelling.Load() && (r.kind.Cancel != WhenChecked || r.Job().Started.IsZero())
}

func (r *Run) work(ctx context.Context) error {
	if r.kind.Run == nil {
		return Fail("this version of Plimsoll does not know the kind of job")
	}
	if err := r.rejoin(ctx); err != nil {
		return err
	}
	return r.call(ctx, r.kind.Run)
}

func (r *Run) abandon(ctx context.Context) error {
	if err := r.stopStatement(ctx); err != nil {
		return err
	}
	if r.kind.Abandon == nil {
		return nil
	}
	return r.call(ctx, r.kind.Abandon)
}

// call survives a panic, which would otherwise end the server at every start.
func (r *Run) call(ctx context.Context, work func(context.Context, *Run) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return work(ctx, r)
}

// setback is a job's failures in a row, and when it is to be tried again.
type setback struct {
	failures int
	due      time.Time
}

// concludeLocked stores what an attempt has led to.
func (r *Runner) concludeLocked(ctx context.Context, run *Run, err error) {
	job, failures := run.Job(), 1
	if !run.advanced {
		failures += r.setbacks[job.ID].failures
	}
	known := job.Cause
	job.Cause, job.Detail, job.Cancelling = "", "", run.cancelling.Load()
	switch {
	case err == nil:
		job.State, job.Progress = control.JobDone, 1
	case errors.Is(err, ErrCancelled):
		job.State = control.JobCancelled
	default:
		job.Cause, job.Detail = explain(err), fmt.Sprintf("%.*s", maxDetailLength, err)
		if !isWorthRepeating(err, failures) {
			job.State = control.JobFailed
		}
	}
	over := job.State == control.JobDone || job.State == control.JobCancelled
	if over {
		job.JobCourse = control.JobCourse{Progress: job.Progress}
	}
	if job.State != control.JobRunning {
		job.Cancelling, job.Finished = false, time.Now()
	}
	if over || job.State == control.JobFailed && run.kind.Cancel != Never {
		job.Expires = time.Now().Add(cmp.Or(run.kind.Keep, defaultKeep))
	}
	if job.State != control.JobRunning || job.Cause != known {
		report(job, run.kind)
	}
	if err := r.store.MoveJob(context.WithoutCancel(ctx), job, over && run.kind.Confidential); err != nil {
		slog.Error("could not save a job, which will be run again", "job", job.ID, "cause", err)
	} else if job.State != control.JobRunning {
		delete(r.setbacks, job.ID)
		return
	}
	r.setbacks[job.ID] = setback{failures, time.Now().Add(min(firstRetryDelay<<min(failures-1, 10), lastRetryDelay))}
}

func report(job Job, kind Kind) {
	log, cause := slog.With("job", job.ID, "kind", job.Kind, "project", job.Project), job.Detail
	if kind.Confidential {
		cause = job.Cause
	}
	switch job.State {
	case control.JobRunning:
		log.Warn("a job is held up, and is tried again", "cause", cause)
	case control.JobFailed:
		log.Error("a job has failed", "cause", cause)
	default:
		log.Info("a job has ended", "state", job.State)
	}
}
