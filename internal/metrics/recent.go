package metrics

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
)

// Nothing older is answered from memory. It is the shortest retention, so expiry never deletes what is.
const recentWindow = day

// Recent is a copy in memory of each project's latest samples, which spares dashboards and alerts a query to ClickHouse.
//
// It has every stored sample of a project that is later than the project's floor. Whatever it cannot keep raises the
// floor, so it is never stale and never short. That needs its Sink to be the only one that writes to the tables.
// The exception is what was stored before the start, which is left to ClickHouse until a Refiller has read it back.
// A nil Recent has nothing.
type Recent struct {
	maxBytes int
	now      func() time.Time

	changing sync.Mutex // held by the loader or the Refiller, who alone change projects and what is in it

	mu       sync.RWMutex // for the maps
	projects map[event.ProjectID]*heldProject
	unfilled map[event.ProjectID]bool // false once a project's refill has ended
	wanted   chan struct{}            // tells of a new one in unfilled
}

// NewRecent returns a Recent that takes about maxBytes at most.
func NewRecent(maxBytes int, now func() time.Time) *Recent {
	return &Recent{
		maxBytes: maxBytes, now: now,
		projects: map[event.ProjectID]*heldProject{}, unfilled: map[event.ProjectID]bool{}, wanted: make(chan struct{}, 1),
	}
}

type heldProject struct {
	mu     sync.RWMutex
	floor  int64
	unread int64                    // samples up to this time may be missing, until the refill comes to them
	byName map[string][]*heldSeries // each in the order of its labels

	// The rest is guarded by Recent.changing.
	byHash   map[uint64]*heldSeries
	span     period // of all that it holds
	bytes    int
	missed   int64 // the latest sample that the loader has left to the refill during its current step
	refilled bool  // in part at least, so unread may not rise again
}

type heldSeries struct {
	id      event.SeriesID
	labels  labels.Labels
	service string
	deltas  bool
	// The bytes of a chunk never change, though the open one's grow. So a reader needs the lock only to copy the chunk itself.
	full []chunk
	open chunk

	encoder   encoder
	points    int   // in open
	described int64 // the end of the last hour in which it may get samples without another description
}

// each calls visit with the matching series that have samples in the part of asked that is in memory, and with that part.
// A name's series come in order, until visit returns false. each returns the rest of asked.
func (r *Recent) each(scope query.Scope, asked period, matchers []*labels.Matcher, visit func(*heldSeries, period) bool) (rest period) {
	if r == nil || asked.empty() {
		return asked
	}
	r.mu.RLock()
	p := r.projects[scope.Lock().Project]
	r.mu.RUnlock()
	if p == nil {
		r.want(scope.Lock().Project)
		return asked
	}
	p.mu.RLock()
	defer p.mu.RUnlock()
	floor := max(p.floor, p.unread, r.now().Add(-recentWindow).UnixMilli())
	held := period{max(asked.first, floor+1), asked.last}
	if held.empty() {
		return asked
	}
	names := namesOf(matchers)
	if names == nil {
		names = slices.Sorted(maps.Keys(p.byName))
	}
	others := slices.DeleteFunc(slices.Clone(matchers), func(m *labels.Matcher) bool { return m.Name == event.NameLabel })
	for _, name := range names {
		if slices.ContainsFunc(matchers, func(m *labels.Matcher) bool { return m.Name == event.NameLabel && !m.Matches(name) }) {
			continue
		}
		for _, s := range p.byName[name] {
			if s.matches(others) && scope.Allows(s.service) && s.touches(held) && !visit(s, held) {
				break
			}
		}
	}
	return period{asked.first, held.first - 1}
}

func (s *heldSeries) matches(matchers []*labels.Matcher) bool {
	for _, m := range matchers {
		if !m.Matches(s.labels.Get(m.Name)) {
			return false
		}
	}
	return true
}

func (s *heldSeries) touches(p period) bool {
	return s.open.touches(p) || slices.ContainsFunc(s.full, func(c chunk) bool { return c.touches(p) })
}

func (c *chunk) touches(p period) bool {
	return len(c.encoded) > 0 && c.earliest <= p.last && c.latest >= p.first
}

// find returns the matching series of the part of asked that is in memory, and the rest of asked.
func (r *Recent) find(scope query.Scope, asked selection) (found []series, rest period) {
	var chunks []chunk // many series share an array
	rest = r.each(scope, asked.period, asked.matchers, func(s *heldSeries, held period) bool {
		found = append(found, series{id: s.id, labels: s.labels})
		if !asked.withSamples {
			return true
		}
		if most := len(s.full) + 1; cap(chunks)-len(chunks) < most {
			chunks = make([]chunk, 0, max(most, min(2*cap(chunks), 1024)))
		}
		start := len(chunks)
		for i := range s.full {
			chunks = appendPart(chunks, &s.full[i], held)
		}
		chunks = appendPart(chunks, &s.open, held)
		found[len(found)-1].chunks, found[len(found)-1].deltas = slices.Clip(chunks[start:]), s.deltas
		return true
	})
	return found, rest
}

func appendPart(chunks []chunk, c *chunk, p period) []chunk {
	if !c.touches(p) {
		return chunks
	}
	return append(chunks, chunk{max(c.earliest, p.first), min(c.latest, p.last), c.encoded})
}
