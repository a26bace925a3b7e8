package explore

import (
	"bytes"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	maxTailsPerProject = 32
	// What one tail may fall behind by. The tails of a project share the same frames.
	maxTailBacklogBytes = 16 << 20
)

// Feed hands each acknowledged frame to the live tails of its project.
type Feed struct {
	mu     sync.RWMutex
	tails  map[topic]map[*subscription]bool
	closed chan struct{}
}

type topic struct {
	project event.ProjectID
	signal  event.Signal
}

type subscription struct {
	arrived chan struct{}

	mu      sync.Mutex
	frames  [][]byte
	bytes   int
	skipped int
}

// NewFeed returns a feed without tails.
func NewFeed() *Feed {
	return &Feed{tails: map[topic]map[*subscription]bool{}, closed: make(chan struct{})}
}

// Publish never waits for a tail, and does not retain the payload.
func (f *Feed) Publish(project event.ProjectID, frame spool.Frame) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	copied := sync.OnceValue(func() []byte { return bytes.Clone(frame.Payload) })
	for s := range f.tails[topic{project, frame.Signal}] {
		s.mu.Lock()
		if s.bytes > 0 && s.bytes+len(frame.Payload) > maxTailBacklogBytes {
			s.skipped++
		} else {
			s.frames, s.bytes = append(s.frames, copied()), s.bytes+len(frame.Payload)
		}
		s.mu.Unlock()
		select {
		case s.arrived <- struct{}{}:
		default:
		}
	}
}

// Close ends every tail, which would otherwise hold up a shutdown.
func (f *Feed) Close() { close(f.closed) }

func (f *Feed) subscribe(t topic) (*subscription, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.tails[t]) >= maxTailsPerProject {
		return nil, overQuota(5*time.Second, "have %d live tails", maxTailsPerProject)
	}
	if f.tails[t] == nil {
		f.tails[t] = map[*subscription]bool{}
	}
	s := &subscription{arrived: make(chan struct{}, 1)}
	f.tails[t][s] = true
	return s, nil
}

func (f *Feed) unsubscribe(t topic, s *subscription) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.tails[t], s)
}

// take returns what has arrived, and how many frames did not fit.
func (s *subscription) take() (frames [][]byte, skipped int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	frames, skipped = s.frames, s.skipped
	s.frames, s.bytes, s.skipped = nil, 0, 0
	return frames, skipped
}
