package jobs

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	maxRunning = 4
	// Of one project or one kind, so that neither a busy tenant nor hours of exports keep all else waiting.
	maxRunningAlike = maxRunning - 1
)

// Runner runs the jobs of every kind and project.
type Runner struct {
	store   *control.Store
	cluster *clickhouse.Cluster
	kinds   map[string]Kind
	changed atomic.Pointer[chan struct{}] // closed when a job is ordered or changes its state

	mu       sync.Mutex // held while a job changes its state
	running  map[int64]*Run
	setbacks map[int64]setback
}

// New starts nothing.
func New(store *control.Store, cluster *clickhouse.Cluster) *Runner {
	r := &Runner{store: store, cluster: cluster, kinds: map[string]Kind{}, running: map[int64]*Run{}, setbacks: map[int64]setback{}}
	r.changed.Store(new(make(chan struct{})))
	store.Follow(control.AboutJobs, func(context.Context) error { r.announce(); return nil })
	return r
}

func (r *Runner) announce() { close(*r.changed.Swap(new(make(chan struct{})))) }

// Run works until ctx ends, and goes on where an earlier run stopped. Without jobs it sleeps.
func (r *Runner) Run(ctx context.Context) {
	var attempts sync.WaitGroup
	defer attempts.Wait()
	for retry := (spool.Retry{}); ctx.Err() == nil; {
		changed := *r.changed.Load()
		due, err := r.startWhatMay(ctx, &attempts)
		if err != nil && ctx.Err() == nil {
			retry.Wait(ctx, slog.Default(), "could not start jobs; trying again", err)
			continue
		}
		select {
		case <-changed:
		case <-due:
		case <-ctx.Done():
		}
	}
}

// startWhatMay returns when the next job that is held up is due. Such a job keeps its locks, but leaves its place to others.
func (r *Runner) startWhatMay(ctx context.Context, attempts *sync.WaitGroup) (due <-chan time.Time, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	unfinished, err := r.store.UnfinishedJobs(ctx)
	var soonest time.Time
	for i := range unfinished {
		job := &unfinished[i]
		_, blocked := blockerOf(*job, unfinished)
		switch at := r.setbacks[job.ID].due; {
		case r.running[job.ID] != nil:
		case time.Now().Before(at):
			if soonest.IsZero() || at.Before(soonest) {
				soonest, due = at, time.After(time.Until(at))
			}
		case job.Cancelling && job.Started.IsZero() || r.hasRoomLocked(*job) && !blocked:
			if err := r.startLocked(ctx, job, attempts); err != nil {
				return nil, err
			}
		}
	}
	return due, err
}

func (r *Runner) hasRoomLocked(job Job) bool {
	ofProject, ofKind := 0, 0
	for _, run := range r.running {
		if run.Job().Project == job.Project {
			ofProject++
		}
		if run.Job().Kind == job.Kind {
			ofKind++
		}
	}
	return len(r.running) < maxRunning && max(ofProject, ofKind) < maxRunningAlike
}

// blockerOf returns a job that has a lock in common with a waiting one, and has begun or comes first.
func blockerOf(job Job, unfinished []Job) (Job, bool) {
	for _, other := range unfinished {
		if job.State == control.JobWaiting && (other.State == control.JobRunning || other.ID < job.ID) && overlap(job.Locks, other.Locks) {
			return other, true
		}
	}
	return Job{}, false
}

func overlap(locks, others []string) bool {
	covers := func(outer, inner string) bool { return strings.HasPrefix(inner+"/", outer+"/") }
	return slices.ContainsFunc(locks, func(a string) bool {
		return slices.ContainsFunc(others, func(b string) bool { return covers(a, b) || covers(b, a) })
	})
}

func (r *Runner) startLocked(ctx context.Context, job *Job, attempts *sync.WaitGroup) error {
	if job.State == control.JobWaiting {
		if job.State = control.JobRunning; !job.Cancelling {
			job.Started = time.Now()
		}
		if err := r.store.SaveJob(ctx, *job); err != nil {
			return err
		}
	}
	work, interrupt := context.WithCancel(ctx)
	run := &Run{runner: r, kind: r.kinds[job.Kind], job: *job, interrupt: interrupt, taken: map[string]bool{}}
	run.cancelling.Store(job.Cancelling)
	r.running[job.ID] = run
	attempts.Go(func() {
		defer r.announce()
		defer interrupt()
		err := run.attempt(ctx, work)
		r.mu.Lock()
		defer r.mu.Unlock()
		if delete(r.running, run.Job().ID); err == nil || ctx.Err() == nil {
			r.concludeLocked(ctx, run, err)
		}
	})
	return nil
}
