package jobs

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
)

// Run is one attempt at a job. Only Progress may be called from several goroutines.
type Run struct {
	runner     *Runner
	kind       Kind
	interrupt  context.CancelFunc
	cancelling atomic.Bool
	taken      map[string]bool // the steps that this attempt has come to
	advanced   bool            // it has saved new state, or finished a step

	failedMeanwhile map[string]error // the step whose statement failed while nobody watched

	mu    sync.Mutex
	job   Job
	seen  map[uint32]clickhouse.Sighting // of job.Statement, by shard
	moved bool                           // this attempt has been seen to get on, so what held up the last is no longer shown
}

// Job returns the job as it stands.
func (r *Run) Job() Job {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.job
}

func (r *Run) change(edit func(*Job)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	edit(&r.job)
}

// commit makes a change that holds only once it is on disk.
func (r *Run) commit(write func(Job) error, edit func(*Job)) error {
	job := r.Job()
	edit(&job)
	if err := write(job); err != nil {
		return Again(err)
	}
	r.change(edit)
	return nil
}

func (r *Run) storing(ctx context.Context) func(Job) error {
	return func(job Job) error { return r.runner.store.SaveJob(ctx, job) }
}

// advance commits a change that shows earlier trouble to be over.
func (r *Run) advance(write func(Job) error, edit func(*Job)) error {
	err := r.commit(write, func(job *Job) {
		edit(job)
		job.Cause, job.Detail = "", ""
	})
	r.advanced = r.advanced || err == nil
	return err
}

// Load decodes the order's parameters, and the state that was saved last if any was. Either may be nil.
func (r *Run) Load(parameters, state any) (err error) {
	job := r.Job()
	if parameters != nil {
		err = json.Unmarshal(job.Parameters, parameters)
	}
	if state != nil && err == nil {
		err = json.Unmarshal(job.Saved, state)
	}
	return err
}

// Save stores state durably, as JSON, along with the progress and the result.
func (r *Run) Save(ctx context.Context, state any) error { return r.SaveWith(state, r.storing(ctx)) }

// SaveWith is Save through a method of the row store that saves the job in one transaction with something else.
func (r *Run) SaveWith(state any, write func(Job) error) error {
	saved, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return r.advance(write, func(job *Job) { job.Saved = saved })
}

// Progress shows what the job is doing, in words that anybody who sees it may read, and how far it has come as a whole.
// It writes nothing, so it may be called often.
func (r *Run) Progress(stage string, done, total int64) {
	share := min(1, max(0, float64(done)/float64(max(total, 1))))
	r.change(func(job *Job) {
		r.moved = r.moved || share > job.Progress
		job.Stage, job.Progress = stage, share
	})
}

// SetResult gives the job a receipt, as JSON, for all who see it. It is stored with the next save, or when the job ends.
func (r *Run) SetResult(result any) error {
	encoded, err := json.Marshal(result)
	if err == nil {
		r.change(func(job *Job) { job.Result = encoded })
	}
	return err
}

// Cancelled returns ErrCancelled if somebody has asked the job to stop.
func (r *Run) Cancelled() error {
	if r.cancelling.Load() {
		return ErrCancelled
	}
	return nil
}

// Step calls work, unless it has succeeded under this name in an earlier attempt. No two steps of a job share a name,
// and a name holds nothing that users sent. Work that was interrupted is called again.
func (r *Run) Step(ctx context.Context, name string, work func() error) error {
	if done, err := r.take(name); done || err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	return r.advance(r.storing(ctx), func(job *Job) { job.Steps = append(job.Steps, name) })
}

func (r *Run) take(step string) (done bool, err error) {
	if r.taken[step] {
		return false, fmt.Errorf("two steps of the job are named %q", step)
	}
	r.taken[step] = step != ""
	return slices.Contains(r.Job().Steps, step), nil
}
