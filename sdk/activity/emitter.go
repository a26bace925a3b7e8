package activity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// defaultQueueBytes holds some 25,000 usual events.
	defaultQueueBytes = 8 << 20
	// batchBytes is under the megabyte that reverse proxies take by default.
	batchBytes = 512 << 10
	// linger lets a batch fill, and is too short for a customer to notice.
	linger = 100 * time.Millisecond
)

var errNoRoom = errors.New("the queue is full")

// Config says where an Emitter sends to. URL and Key are required.
type Config struct {
	URL string // of Plimsoll, such as http://127.0.0.1:4318
	Key string // an ingest key

	Service, Environment string
	// QueueBytes bounds the events that wait or are being sent, as JSON. By default it is 8 MiB.
	QueueBytes int
	Client     *http.Client // by default http.DefaultClient
	Logger     *slog.Logger // told of every loss, and why; by default slog.Default()
}

// Stats count events. Each one that was emitted is in exactly one of them.
type Stats struct {
	Pending int64 // in the queue, or being sent
	Sent    int64 // on Plimsoll's disk
	Refused int64 // for good, such as for an unknown category or a wrong key
	Dropped int64 // since the queue was full, or the Emitter closed
}

// Emitter sends events in the background. It is safe for concurrent use.
type Emitter struct {
	config   Config
	endpoint endpoint

	wake    chan struct{} // holds a token when the queue has grown
	closing chan struct{}
	done    chan struct{}
	abandon context.CancelFunc

	mu     sync.Mutex
	queue  [][]byte // an event stays until it is settled
	bytes  int
	closed bool
	stats  Stats
	losses losses
}

// losses are those that Emit has not logged, since a logger can block.
type losses struct {
	events int
	cause  error
}

// NewEmitter starts an Emitter. Close it before the program ends.
func NewEmitter(config Config) (*Emitter, error) {
	endpoint, err := newEndpoint(config.URL, config.Key, config.Client)
	if err != nil {
		return nil, err
	}
	config.QueueBytes, config.Logger = cmp.Or(config.QueueBytes, defaultQueueBytes), cmp.Or(config.Logger, slog.Default())
	ctx, abandon := context.WithCancel(context.Background())
	e := &Emitter{
		config: config, endpoint: endpoint, abandon: abandon,
		wake: make(chan struct{}, 1), closing: make(chan struct{}), done: make(chan struct{}),
	}
	go e.run(ctx)
	return e, nil
}

// Emit queues an event, or drops it if there is no room. It never waits, and retains nothing of event.
// ctx only gives the correlation id, and may have ended.
func (e *Emitter) Emit(ctx context.Context, event Event) {
	if event.ID == "" {
		event.ID = newID()
	}
	if event.Time.IsZero() {
		event.Time = time.Now()
	}
	event.CorrelationID = cmp.Or(event.CorrelationID, CorrelationID(ctx))
	event.Environment = cmp.Or(event.Environment, e.config.Environment)
	line, err := event.line(e.config.Service)

	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case err != nil:
		e.stats.Refused++
		e.losses = losses{e.losses.events + 1, err}
	case e.closed || e.bytes+len(line) > e.config.QueueBytes:
		e.stats.Dropped++
		e.losses = losses{e.losses.events + 1, errNoRoom}
	default:
		e.queue, e.bytes = append(e.queue, line), e.bytes+len(line)
		e.stats.Pending++
	}
	select {
	case e.wake <- struct{}{}:
	default:
	}
}

// Stats returns the counts so far.
func (e *Emitter) Stats() Stats {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.stats
}

// Close sends what is pending. If ctx ends first, it drops the rest and returns an error.
func (e *Emitter) Close(ctx context.Context) error {
	e.mu.Lock()
	if !e.closed {
		e.closed = true
		close(e.closing)
	}
	e.mu.Unlock()
	defer context.AfterFunc(ctx, e.abandon)()
	<-e.done

	e.mu.Lock()
	defer e.mu.Unlock()
	unsent := e.stats.Pending
	e.stats.Pending, e.stats.Dropped, e.queue = 0, e.stats.Dropped+unsent, nil
	if unsent > 0 {
		return fmt.Errorf("activity: %d events were not sent: %w", unsent, cmp.Or(ctx.Err(), context.Canceled))
	}
	return nil
}

func (e *Emitter) run(ctx context.Context) {
	defer close(e.done)
	defer e.abandon()
	defer e.logLosses()
	for ctx.Err() == nil {
		e.logLosses()
		batch, full, closed := e.nextBatch()
		if len(batch) > 0 {
			e.deliver(ctx, batch)
		} else if closed {
			return
		}
		if !full {
			e.awaitEvents()
		}
	}
}

func (e *Emitter) awaitEvents() {
	select {
	case <-e.wake:
	case <-e.closing:
	}
	select {
	case <-time.After(linger):
	case <-e.closing:
	}
}

// nextBatch returns the oldest events, and whether others did not fit.
func (e *Emitter) nextBatch() (batch [][]byte, full, closed bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	count := 0
	for size := 0; count < len(e.queue) && size < batchBytes; count++ {
		size += len(e.queue[count])
	}
	return slices.Clone(e.queue[:count]), count < len(e.queue), e.closed
}

// settle takes the oldest events off the queue. Those of them that were not accepted were refused.
func (e *Emitter) settle(count, accepted int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, line := range e.queue[:count] {
		e.bytes -= len(line)
	}
	clear(e.queue[:count])
	e.queue = e.queue[count:]
	e.stats.Pending -= int64(count)
	e.stats.Sent += int64(accepted)
	e.stats.Refused += int64(count - accepted)
}

func (e *Emitter) logLosses() {
	e.mu.Lock()
	lost := e.losses
	e.losses = losses{}
	e.mu.Unlock()
	if lost.events > 0 {
		e.config.Logger.Warn("activity events were lost", "events", lost.events, "cause", lost.cause)
	}
}
