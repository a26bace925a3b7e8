package query

import (
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Intake stores no time further ahead than ten minutes, by the clock of the node that took it.
const horizon = time.Hour

// Scope is the rows that a read may touch. No SQL on events is built without one, and the zero Scope
// holds no rows.
type Scope struct {
	lock     schema.Lock
	from, to int64 // nanoseconds; from is inclusive and to exclusive
	kept     int64 // where retention starts
	// bodiesKept is where that of the bodies of calls starts.
	bodiesKept int64
}

// NewScope returns all that a project has kept. services is nil unless the reader is restricted to some.
func NewScope(project event.ProjectID, services []string, retention time.Duration, now time.Time) Scope {
	kept := max(0, now.Add(-retention).UnixNano())
	return Scope{
		lock: schema.Lock{Project: project, Services: services},
		kept: kept,
		from: kept,
		to:   now.Add(horizon).Truncate(time.Minute).UnixNano(),
	}
}

// WithBodies opens the bodies of calls from a time on. services is nil unless only theirs are open.
func (s Scope) WithBodies(services []string, kept time.Time) Scope {
	s.lock.Bodies, s.lock.BodyServices, s.bodiesKept = true, services, max(0, kept.UnixNano())
	return s
}

// AllowsBodies reports whether the reader may see what a service's calls said.
func (s Scope) AllowsBodies(service string) bool {
	return s.lock.Bodies && s.Allows(service) && (s.lock.BodyServices == nil || slices.Contains(s.lock.BodyServices, service))
}

// Since narrows the scope to the rows at or after from.
func (s Scope) Since(from time.Time) Scope {
	s.from = s.clamp(from)
	return s
}

// Before narrows the scope to the rows before to.
func (s Scope) Before(to time.Time) Scope {
	s.to = s.clamp(to)
	return s
}

// Preceding returns the period of some length that ends where the scope starts, if all of it is kept.
func (s Scope) Preceding(length time.Duration) (Scope, bool) {
	if length <= 0 || int64(length) > s.from-s.kept {
		return Scope{}, false
	}
	s.from, s.to = s.from-int64(length), s.from
	return s, true
}

// Earlier moves the scope's start back, as far as retention allows.
func (s Scope) Earlier(by time.Duration) Scope {
	s.from = max(s.kept, s.from-int64(by))
	return s
}

// Widened makes the scope start at a whole unit of time, the first within retention if need be, and with
// atEnd makes it end at one.
func (s Scope) Widened(unit time.Duration, atEnd bool) Scope {
	u := int64(unit)
	if s.from >= s.to {
		return s
	}
	if atEnd {
		s.to = (s.to + u - 1) / u * u
	}
	s.from = min(s.to, max(s.from/u*u, (s.kept+u-1)/u*u))
	return s
}

func (s Scope) clamp(t time.Time) int64 {
	switch {
	case t.Before(s.From()):
		return s.from
	case t.After(s.To()):
		return s.to
	}
	return t.UnixNano()
}

// From returns the earliest time in the scope.
func (s Scope) From() time.Time { return time.Unix(0, s.from).UTC() }

// To returns the first time past the scope.
func (s Scope) To() time.Time { return time.Unix(0, s.to).UTC() }

// Lock returns what the row policy should open for this scope.
func (s Scope) Lock() schema.Lock { return s.lock }

// Allows reports whether the reader may see a service.
func (s Scope) Allows(service string) bool {
	return s.lock.Services == nil || slices.Contains(s.lock.Services, service)
}
