package metrics

import (
	"math"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Forget leaves all that a project has stored so far to ClickHouse, after some of it has been erased there.
func (s *Store) Forget(project event.ProjectID) {
	r := s.recent
	if r == nil {
		return
	}
	r.changing.Lock()
	defer r.changing.Unlock()
	p := r.projects[project]
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.floor = max(p.floor, p.unread, p.span.last)
	p.byName, p.byHash, p.span, p.bytes = map[string][]*heldSeries{}, map[uint64]*heldSeries{}, period{math.MaxInt64, p.floor}, 0
	p.refilled = true
}
