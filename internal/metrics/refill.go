package metrics

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// What is read back at a time. At the usual 15 seconds it is one chunk of each series.
	refillStep     = 15 * time.Minute
	refillAttempts = 3
	refillPause    = 10 * time.Second
)

// want asks for a project to be refilled, unless that has been asked before.
func (r *Recent) want(project event.ProjectID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, asked := r.unfilled[project]; !asked {
		r.unfilled[project] = true
		select {
		case r.wanted <- struct{}{}:
		default:
		}
	}
}

// Refiller reads back into a Recent what was stored before the start, for each project once it is written to or read.
type Refiller struct {
	sink   *Sink
	reader *clickhouse.Reader
}

// NewRefiller returns a Refiller of the sink's Recent.
func NewRefiller(sink *Sink, reader *clickhouse.Reader) *Refiller { return &Refiller{sink, reader} }

// Run refills until ctx ends. It returns at once if the sink has no Recent.
func (f *Refiller) Run(ctx context.Context) {
	if f.sink.recent == nil {
		return
	}
	var retry <-chan time.Time
	for failures := 0; ; {
		select {
		case <-ctx.Done():
			return
		case <-f.sink.recent.wanted:
			failures = 0
		case <-retry:
		}
		if err := f.Once(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("could not read recent samples back into memory, so queries read them from ClickHouse", "cause", err)
			if failures++; failures < refillAttempts {
				retry = time.After(refillPause)
			}
		}
	}
}

// Once refills the projects that wait for it, a step of each in turn. The next call goes on with those that fail.
func (f *Refiller) Once(ctx context.Context) error {
	r, failed := f.sink.recent, map[event.ProjectID]error{}
	for {
		r.mu.RLock()
		waiting := maps.Clone(r.unfilled)
		r.mu.RUnlock()
		maps.DeleteFunc(waiting, func(project event.ProjectID, waits bool) bool { return !waits || failed[project] != nil })
		if len(waiting) == 0 {
			return errors.Join(slices.Collect(maps.Values(failed))...)
		}
		for project := range waiting {
			switch e, err := f.read(ctx, project); {
			case err == nil:
				r.takeIn(e)
			case errors.Is(err, errNoMore):
				r.endRefill(project)
			default:
				failed[project] = err
			}
		}
	}
}

// errNoMore ends the refill of a project that has reached its floor, or its share of the memory.
var errNoMore = errors.New("nothing more can be refilled")

// read returns the latest step of what is unread. The loader goes on meanwhile, and keeps what it stores of that period,
// so a sample may be held twice but is never left out.
func (f *Refiller) read(ctx context.Context, project event.ProjectID) (*excerpt, error) {
	e, err := f.begin(ctx, project)
	if err != nil {
		return nil, err
	}
	if err := e.readSamples(ctx, f.reader); err != nil {
		return nil, err
	}
	return e, e.readDescriptions(ctx, f.reader, f.sink.recent.unknownIn(e))
}

func (f *Refiller) begin(ctx context.Context, project event.ProjectID) (*excerpt, error) {
	r := f.sink.recent
	r.changing.Lock()
	defer r.changing.Unlock()
	if err := f.sink.admit(ctx, rand.Uint64(), project); err != nil {
		return nil, err
	}
	p, free := r.projects[project], r.maxBytes
	for _, other := range r.projects {
		free -= other.bytes
	}
	p.missed = math.MinInt64
	e := &excerpt{
		project: project,
		period:  period{max(0, p.floor+1, p.unread-refillStep.Milliseconds()+1), p.unread},
		room:    max(free, r.maxBytes/len(r.projects)-p.bytes), // trim takes the latter from a larger project
	}
	if e.empty() {
		return nil, errNoMore
	}
	return e, nil
}

// unknownIn returns the hashes of the excerpt's series that are not held.
func (r *Recent) unknownIn(e *excerpt) map[uint64]bool {
	r.changing.Lock()
	defer r.changing.Unlock()
	p, unknown := r.projects[e.project], map[uint64]bool{}
	for hash := range e.series {
		if p.byHash[hash] == nil {
			unknown[hash] = true
		}
	}
	return unknown
}

func (r *Recent) takeIn(e *excerpt) {
	r.changing.Lock()
	defer r.changing.Unlock()
	defer r.trim()
	p := r.projects[e.project]
	p.describe(e.descriptions)
	if p.missed >= e.first { // the step is taken again, and the loader now knows these series
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for hash, read := range e.series {
		s := p.byHash[hash]
		if s == nil {
			p.floor = max(p.floor, read.full[len(read.full)-1].latest)
			continue
		}
		p.bytes -= s.size()
		s.full, s.deltas = slices.Concat(read.full, s.full), s.deltas || read.deltas
		p.bytes += s.size()
		p.span = period{min(p.span.first, e.first), max(p.span.last, e.last)}
	}
	p.unread, p.refilled = e.first-1, true
}

// endRefill gives up what is still unread.
func (r *Recent) endRefill(project event.ProjectID) {
	r.changing.Lock()
	defer r.changing.Unlock()
	p := r.projects[project]
	p.dropUpTo(p.unread)
	p.refilled = true
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unfilled[project] = false
}
