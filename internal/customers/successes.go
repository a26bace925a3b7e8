package customers

import (
	"hash/maphash"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// maxSuccesses takes about 10 MB, twice over.
const maxSuccesses = 1 << 18

// successes remembers when each customer's events of each type last succeeded, for a failure that arrives after the
// success that ended it. It holds at least the last newsworthy, unless that has more than maxSuccesses.
type successes struct {
	seed             maphash.Seed
	current, earlier map[uint64]int64
	began            time.Time
}

func newSuccesses() *successes {
	return &successes{seed: maphash.MakeSeed(), current: map[uint64]int64{}}
}

func (s *successes) note(e *event.StoredActivity, now time.Time) {
	if since(e.Time, now) > newsworthy {
		return
	}
	if len(s.current) >= maxSuccesses || now.Sub(s.began) > newsworthy {
		s.current, s.earlier, s.began = map[uint64]int64{}, s.current, now
	}
	key := s.keyOf(e.Project, e.Environment, maphash.Bytes(s.seed, e.Customer), maphash.Bytes(s.seed, e.Type))
	s.current[key] = max(s.current[key], e.Time)
}

// last returns nanoseconds, or 0 if it knows of none.
func (s *successes) last(i control.Incident) int64 {
	key := s.keyOf(i.Customer.Project, i.Customer.Environment, maphash.String(s.seed, i.Customer.Name), maphash.String(s.seed, i.Type))
	return max(s.current[key], s.earlier[key])
}

func (s *successes) keyOf(project event.ProjectID, environment string, customerHash, typeHash uint64) uint64 {
	return maphash.Comparable(s.seed, [...]uint64{uint64(project), maphash.String(s.seed, environment), customerHash, typeHash})
}
