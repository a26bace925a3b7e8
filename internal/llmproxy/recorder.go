package llmproxy

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

const (
	// Room for the bodies of the largest request, or of a second of long prompts at full speed.
	maxQueuedBodyBytes = 256 << 20
	// Room for the usage of 200,000 calls, while the spool takes nothing at all.
	maxQueuedUsageBytes = 256 << 20
	// About what a queued call holds besides its texts.
	callBytes = 1 << 10

	// A batch is small enough to be an entry of the spool, and to keep no other project waiting.
	maxBatchCalls, maxBatchBytes = 1000, 4 << 20
	// Calls that end within this time share an fsync.
	linger = 20 * time.Millisecond
	// A project whose calls the spool did not take waits this long.
	retryDelay = time.Second
)

var (
	errUnreadable = errors.New("a call could not be made into a frame")
	errStalled    = errors.New("LLM calls are waiting for room in the spool")
)

// queued is a call that waits for the spool.
type queued struct {
	call                  intake.Call
	lease                 lease // of its request
	usageBytes, bodyBytes int
}

// recorder stores calls in batches. Adding to it never waits.
type recorder struct {
	gate          Gate
	tally         Tally
	usage, bodies *quota
	waiting       prometheus.Gauge
	wake          chan struct{}
	asks          chan chan<- bool // for a flush, and whether it stored everything

	mutex  sync.Mutex
	queues map[event.ProjectID][]*queued

	// Only the goroutine that stores uses these.
	stalled map[event.ProjectID]stall
	batch   []intake.Call
}

// stall is a project's calls that are to be tried again.
type stall struct {
	calls []*queued
	tried time.Time
}

func newRecorder(gate Gate, tally Tally, metrics prometheus.Registerer) *recorder {
	return &recorder{
		gate: gate, tally: tally, usage: newQuota(maxQueuedUsageBytes), bodies: newQuota(maxQueuedBodyBytes),
		waiting: promauto.With(metrics).NewGauge(prometheus.GaugeOpts{Name: "plimsoll_llm_queued_calls", Help: "Proxied calls that have ended and are not yet in the spool."}),
		wake:    make(chan struct{}, 1),
		asks:    make(chan chan<- bool),
		queues:  map[event.ProjectID][]*queued{},
		stalled: map[event.ProjectID]stall{},
	}
}

// add takes over request, which is the memory of the call's body.
func (r *recorder) add(project event.ProjectID, call intake.Call, request lease) {
	q := &queued{call: call, lease: request, usageBytes: usageBytes(&call)}
	if !r.usage.take(project, q.usageBytes) {
		r.count(project, q, event.Calls, "queue_full", "too many calls were waiting for the spool, so calls were passed on and not recorded")
		q.lease.end()
		return
	}
	if size := request.bytes + cap(call.Body.Response); q.hasBody() && r.bodies.take(project, size) {
		q.bodyBytes = size
	} else {
		r.shed(project, q, "queue_full", "too many bodies were waiting for the spool, so calls were recorded without theirs")
	}
	r.waiting.Inc()
	r.mutex.Lock()
	r.queues[project] = append(r.queues[project], q)
	r.mutex.Unlock()
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (q *queued) hasBody() bool { return len(q.call.Body.Request)+len(q.call.Body.Response) > 0 }

// usageBytes counts the texts whose length a caller or an upstream chooses.
func usageBytes(c *intake.Call) int {
	size := callBytes
	for _, text := range [...]string{c.Service, c.Environment, c.Model, c.RequestModel, c.ResponseID, c.ErrorMessage, c.User, c.Customer, c.Conversation, c.Prompt, c.PromptVersion} {
		size += len(text)
	}
	for _, field := range c.Fields {
		size += callBytes/8 + len(field.Key) + len(field.Value.Text)
	}
	return size
}

func (r *recorder) count(project event.ProjectID, q *queued, signal event.Signal, reason, detail string) {
	r.tally.Refused(project, control.KeyID(q.call.Key), signal, reason, 1, detail)
}

// shed gives up a call's body, if it has one.
func (r *recorder) shed(project event.ProjectID, q *queued, reason, detail string) {
	if q.hasBody() {
		r.count(project, q, event.Bodies, reason, detail)
	}
	r.freeBody(project, q)
}

func (r *recorder) freeBody(project event.ProjectID, q *queued) {
	r.bodies.give(project, q.bodyBytes)
	q.call.Body, q.bodyBytes = event.Body{}, 0
	q.lease.end()
}

func (r *recorder) run(ctx context.Context) {
	var retry <-chan time.Time
	for {
		var asker chan<- bool
		select {
		case <-ctx.Done():
			return
		case asker = <-r.asks:
		case <-retry:
		case <-r.wake:
			time.Sleep(linger)
		}
		if r.flush(context.WithoutCancel(ctx), retryDelay); len(r.stalled) > 0 {
			retry = time.After(retryDelay)
		}
		if asker != nil {
			asker <- len(r.stalled) == 0
		}
	}
}

// await returns once all that has been added is stored.
func (r *recorder) await(ctx context.Context) error {
	stored := make(chan bool)
	select {
	case r.asks <- stored:
		if !<-stored {
			return errStalled
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// drain makes a last attempt, and counts what is lost.
func (r *recorder) drain(ctx context.Context) {
	r.flush(ctx, 0)
	for project, stalled := range r.stalled {
		slog.ErrorContext(ctx, "the spool took no LLM calls before the server stopped, so they are lost", "project", project, "calls", len(stalled.calls))
		for _, q := range stalled.calls {
			r.count(project, q, event.Calls, "lost_at_shutdown", "the spool could not take calls before the server stopped")
		}
	}
}

// flush stores what is queued, but for the projects that have failed within pause.
func (r *recorder) flush(ctx context.Context, pause time.Duration) {
	r.mutex.Lock()
	taken := r.queues
	r.queues = map[event.ProjectID][]*queued{}
	r.mutex.Unlock()

	for project, stalled := range r.stalled {
		if time.Since(stalled.tried) >= pause {
			taken[project] = append(stalled.calls, taken[project]...)
		} else {
			r.stall(project, stalled.calls, taken[project], stalled.tried)
			delete(taken, project)
		}
	}
	for project, calls := range taken {
		left, err := r.store(ctx, project, calls)
		if err == nil {
			delete(r.stalled, project)
			continue
		}
		if _, known := r.stalled[project]; !known {
			slog.WarnContext(ctx, "the usage of LLM calls stays in memory for now, without their bodies", "project", project, "cause", err)
		}
		r.stall(project, nil, left, time.Now())
	}
}

func (r *recorder) stall(project event.ProjectID, earlier, calls []*queued, tried time.Time) {
	for _, q := range calls {
		r.shed(project, q, "spool_unavailable", "the spool could take nothing, so calls waited for it without their bodies")
	}
	r.stalled[project] = stall{append(earlier, calls...), tried}
}

// store returns the calls that are left after an error.
func (r *recorder) store(ctx context.Context, project event.ProjectID, calls []*queued) ([]*queued, error) {
	for len(calls) > 0 {
		batch := r.batch[:0]
		for size := 0; len(batch) < min(len(calls), maxBatchCalls) && size < maxBatchBytes; {
			q := calls[len(batch)]
			batch, size = append(batch, q.call), size+q.usageBytes+q.bodyBytes
		}
		err := errUnreadable
		guarded(func() { err = r.gate.Record(ctx, project, batch) })
		stored := len(batch)
		r.batch = slices.Delete(batch, 0, stored)
		if err != nil {
			return calls, err
		}
		for _, q := range calls[:stored] {
			r.freeBody(project, q)
			r.usage.give(project, q.usageBytes)
		}
		r.waiting.Sub(float64(stored))
		calls = calls[stored:]
	}
	return nil, nil
}
