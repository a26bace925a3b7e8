package jobs

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

// Await returns a job once it is done, has failed or is cancelled.
func (r *Runner) Await(ctx context.Context, id int64) (Job, error) {
	for {
		changed := *r.changed.Load()
		job, err := r.store.Job(ctx, id)
		if err != nil || !job.Finished.IsZero() {
			return job, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return job, ctx.Err()
		}
	}
}

// whyNotCancel is empty if a job may be cancelled.
func (r *Runner) whyNotCancel(job Job) string {
	switch when := r.kinds[job.Kind].Cancel; {
	case job.State == control.JobDone || job.State == control.JobCancelled:
		return "the job has ended"
	case when == Never:
		return "a job of this kind cannot be cancelled"
	case job.State == control.JobFailed || job.Cancelling:
		return ""
	case when == OnceFailed:
		return "a job of this kind can be cancelled only once it has failed"
	case when == UntilBegun && !job.Started.IsZero():
		return "the job has begun, and stopping it now would leave its work half done"
	}
	return ""
}

// Cancel asks a job to stop, durably. It stays unfinished until it has, and has cleared up.
func (r *Runner) Cancel(ctx context.Context, id int64) error {
	return r.manage(ctx, id, func(job Job) error {
		if reason := r.whyNotCancel(job); reason != "" {
			return api.NewProblem(http.StatusConflict, "cannot_cancel", reason)
		}
		if job.State == control.JobFailed {
			job.Cancelling = true
			return r.requeue(ctx, job)
		}
		if err := r.store.AskJobToStop(ctx, id); err != nil {
			return err
		}
		if run := r.running[id]; run != nil {
			if run.cancelling.Store(true); run.stopsAtOnce() {
				run.interrupt()
			}
		}
		return nil
	})
}

// Retry queues a failed job again. It goes on from what it had saved.
func (r *Runner) Retry(ctx context.Context, id int64) error {
	return r.manage(ctx, id, func(job Job) error {
		if job.State != control.JobFailed {
			return api.NewProblem(http.StatusConflict, "cannot_retry", "only a job that has failed can be retried")
		}
		return r.requeue(ctx, job)
	})
}

func (r *Runner) requeue(ctx context.Context, job Job) error {
	job.State, job.Cause, job.Detail, job.Finished, job.Expires = control.JobWaiting, "", "", time.Time{}, time.Time{}
	return r.store.MoveJob(ctx, job, false)
}

// ErrBusy refuses to forget a job in the midst of its work.
var ErrBusy = errors.New("the job is running")

// Forget deletes all record of a job that is not running, whatever its kind allows, and without calling Abandon.
// A job that shares a lock with the caller's is never running.
func (r *Runner) Forget(ctx context.Context, id int64) error {
	err := r.manage(ctx, id, func(job Job) error {
		if job.State == control.JobRunning {
			return Again(ErrBusy)
		}
		return r.store.DeleteJob(ctx, id)
	})
	if errors.Is(err, control.ErrNotFound) {
		return nil
	}
	return err
}

// manage calls change while the job's state holds still, and has the runner look at it at once.
func (r *Runner) manage(ctx context.Context, id int64, change func(Job) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	job, err := r.store.Job(ctx, id)
	if err == nil {
		err = change(job)
	}
	if err == nil {
		delete(r.setbacks, id)
		r.announce()
	}
	return err
}
