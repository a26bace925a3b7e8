// Package llmproxy passes calls on to the providers of language models, unchanged, and records them.
package llmproxy

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

const pathPrefix = "/llm/"

// Budgets decides whether a call may be made.
type Budgets interface {
	// Reserve refuses a call with an error that has the method
	// Refusal() (status int, code, message string, retry bool). Otherwise settle is called once, with the finished call.
	Reserve(ctx context.Context, project event.ProjectID, call *event.Call, size func() (input, maxOutput int64)) (settle func(*event.Call), err error)
	// Collected is given each fetch of a background response that has its usage.
	Collected(project event.ProjectID, call *event.Call)
}

// Gate stores calls durably.
type Gate interface {
	Record(ctx context.Context, project event.ProjectID, calls []intake.Call) error
}

// Tally tells a project's owner of what was not passed on or not stored.
type Tally interface {
	Refused(p event.ProjectID, k control.KeyID, s event.Signal, reason string, records int, example string)
}

// Config is what a Proxy depends on.
type Config struct {
	Keys interface {
		KeyBySecret(secret string) (control.Key, control.Project, bool)
		IsSecret(text string) bool
	}
	Site      api.Site
	Providers *Providers
	Transport http.RoundTripper
	Gate      Gate
	Tally     Tally
	Budgets   Budgets               // nil for none
	Metrics   prometheus.Registerer // nil for none
	// Timeout is how long a call may go without a byte moving.
	Timeout time.Duration
}

// Proxy serves /llm/{provider}/….
type Proxy struct {
	config   Config
	memory   memory
	recorder *recorder
	cutting  atomic.Bool

	// Each call holds this for reading until it is in the recorder's queue.
	calls sync.RWMutex
	// The calls that have ended, and are not in that queue yet.
	ended backlog
	// Buffers for replies. A stream's is small, because thousands may be open.
	streamBuffers, replyBuffers sync.Pool
}

// New returns a Proxy. Nothing is stored unless Run runs.
func New(config Config) *Proxy {
	return &Proxy{
		config:        config,
		memory:        memory{quota: newQuota(maxHeldBytes)},
		recorder:      newRecorder(config.Gate, config.Tally, config.Metrics),
		streamBuffers: sync.Pool{New: func() any { return new(make([]byte, 4<<10)) }},
		replyBuffers:  sync.Pool{New: func() any { return new(make([]byte, 32<<10)) }},
	}
}

// Register adds the proxy's route to mux.
func (p *Proxy) Register(mux *http.ServeMux) { mux.HandleFunc(pathPrefix, p.serve) }

// Run records calls until ctx ends, which must be after the listeners have closed. Then it waits for the calls that
// are still ending, and stores all that is left.
func (p *Proxy) Run(ctx context.Context) {
	p.recorder.run(ctx)
	p.calls.Lock()
	defer p.calls.Unlock()
	p.recorder.drain(context.WithoutCancel(ctx))
}

// AwaitRecorded returns once the calls that have ended are in the spool.
func (p *Proxy) AwaitRecorded(ctx context.Context) error {
	p.ended.wait()
	return p.recorder.await(ctx)
}

// ExpectCut says that the server is about to close its connections, so that no caller is blamed for leaving.
func (p *Proxy) ExpectCut() { p.cutting.Store(true) }

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.calls.RLock()
	x := &exchange{proxy: p, w: w, r: r, controller: http.NewResponseController(w), started: time.Now()}
	defer x.end()
	if refusal := x.admit(); refusal != nil {
		x.turnAway(refusal)
		return
	}
	x.forward()
}
