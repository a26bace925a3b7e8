package intake

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// maxRepeats bounds the work for an exception that one trace has again and again. Past it, a span
	// and a log of one occurrence count as two.
	maxRepeats = 256
	// maxRemembered is the fewest reports of each sort that are remembered. Twice as many take some 5 MiB.
	maxRemembered = 1 << 14
)

// sighting is what tells one report of an exception from another in its trace.
type sighting struct {
	at           int64
	span, parent [8]byte
	start, end   int64  // of the span
	reporter     uint64 // stands for the span's name, or the logger
	text         uint64 // stands for the text of the stack
	place        uint64 // stands for where it was raised; zero if that is unknown
	// above is the parent of the last enclosing span that reported it too.
	above [8]byte
}

// likeness is what all reports of an exception in one trace and service have in common.
type likeness [16]byte

func likenessOf(project event.ProjectID, service []byte, e *event.Error) likeness {
	raised := &e.Exceptions[len(e.Exceptions)-1]
	return idOf(numberBytes(int64(project)), e.TraceID[:], service, []byte(shortType(raised.Type)), []byte(shortValue(raised.Value)))
}

// occurrences numbers the times that an exception happens in a trace, which spans and logs do not say.
// Spans and logs are numbered apart, so that the first of each get one id, whichever node they reach.
// What is forgotten is numbered from the start again.
type occurrences struct {
	mu          sync.Mutex
	spans, logs recentLists[sighting]
	events      recentLists[[16]byte] // the ids that Sentry's SDKs gave
}

// noteEvent has later spans and logs of an occurrence take the id of its event, which tells more than they do.
func (o *occurrences) noteEvent(like likeness, id [16]byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !slices.Contains(o.events.get(like), id) {
		o.events.add(like, id)
	}
}

// id returns the id of the occurrence that s tells of.
func (o *occurrences) id(like likeness, s *sighting, inLog bool) [16]byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	lists := &o.spans
	if inLog {
		lists = &o.logs
	}
	seen, number := lists.get(like), 0
	for number < len(seen) && !seen[number].absorb(s, inLog) {
		number++
	}
	if number == len(seen) {
		lists.add(like, *s)
	}
	switch events := o.events.get(like); {
	case number < len(events):
		return events[number]
	case number < maxRepeats:
		return idOf(like[:], numberBytes(int64(number)))
	}
	return idOf(like[:], s.span[:], numberBytes(s.at))
}

// recentLists forgets the lists that were added to longest ago. Each has at most maxRepeats items.
type recentLists[Item any] struct {
	recent, older map[likeness][]Item
	items         int // in recent
}

func (l *recentLists[Item]) get(like likeness) []Item {
	if list, found := l.recent[like]; found {
		return list
	}
	return l.older[like]
}

func (l *recentLists[Item]) add(like likeness, item Item) {
	list := l.get(like)
	if len(list) == maxRepeats {
		return
	}
	if l.recent == nil || l.items >= maxRemembered {
		l.recent, l.older, l.items = map[likeness][]Item{}, l.recent, 0
	}
	l.items += len(list) + 1 - len(l.recent[like])
	l.recent[like] = append(list, item)
}

// absorb reports whether next tells of the same occurrence as s, which it keeps as the innermost report.
func (s *sighting) absorb(next *sighting, inLog bool) bool {
	switch {
	case s.place != next.place && s.place != 0 && next.place != 0:
		return false
	case inLog || s.span == next.span:
		// The same code telling of the same stack at another time is a retry. Anything else is a copy, or a layer further up.
		return s.reporter != next.reporter || s.text != next.text || s.at == next.at && s.span == next.span
	case next.span == s.above || next.encloses(s):
		s.above = next.parent
		return true
	case s.encloses(next):
		*s = *next
		return true
	}
	return false
}

// encloses goes by time for spans further apart than parent and child. Siblings and namesakes only ran side by side.
func (s *sighting) encloses(inner *sighting) bool {
	return inner.parent == s.span || s.start <= inner.start && inner.end <= s.end && s.parent != inner.parent && s.reporter != inner.reporter
}

func idOf(parts ...[]byte) [16]byte {
	var joined []byte
	for _, part := range parts {
		joined = append(binary.AppendUvarint(joined, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(joined)
	return [16]byte(sum[:])
}

func numberBytes(n int64) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(n)) }
