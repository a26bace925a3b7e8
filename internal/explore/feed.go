package explore

import (
	"bytes"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/limits"
	"github.com/plimsoll/plimsoll/internal/nodes"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	maxTailsPerProject = 32
	// What one tail may fall behind by. The tails of a project share the same frames.
	maxTailBacklogBytes = 16 << 20
)

// Feed hands each acknowledged frame to the live tails of its project.
type Feed struct {
	meter    *limits.Meter
	nodes    *nodes.Nodes // nil unless it is shared
	closed   chan struct{}
	finished chan struct{}
	relaying atomic.Int64 // streams to other nodes

	mu    sync.RWMutex
	tails map[topic]map[*subscription]bool
	early *early // nil but for a node's first seconds beside others
}

type topic struct {
	project event.ProjectID
	signal  event.Signal
}

func (t topic) key() limits.Key { return limits.Key{Project: t.project, Name: fmt.Sprint(t.signal)} }

// subscription is a tail's, or that of another node for all its tails of a topic.
type subscription struct {
	ofPeer  bool
	relay   *relay // nil unless frames come from other nodes too
	arrived chan struct{}

	mu      sync.Mutex
	pending arrivals
	bytes   int
}

type arrivals struct {
	Frames [][]byte
	// Skipped counts the frames that did not fit, and Unreachable the nodes that were lost.
	Skipped, Unreachable int
}

// NewFeed returns a feed without tails.
func NewFeed() *Feed {
	return &Feed{meter: limits.NewMeter(), tails: map[topic]map[*subscription]bool{}, closed: make(chan struct{}), finished: make(chan struct{})}
}

// Meter is that of the projects' tails, for sharing with other nodes.
func (f *Feed) Meter() *limits.Meter { return f.meter }

// Publish never waits for a tail, and does not retain the payload.
func (f *Feed) Publish(project event.ProjectID, frame spool.Frame) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	t, copied := topic{project, frame.Signal}, sync.OnceValue(func() []byte { return bytes.Clone(frame.Payload) })
	for s := range f.tails[t] {
		s.add(len(frame.Payload), copied)
	}
	if f.early != nil {
		f.early.add(t, len(frame.Payload), copied)
	}
}

// Close ends every tail, which would otherwise hold up a shutdown.
func (f *Feed) Close() { close(f.closed) }

func (f *Feed) subscribe(t topic) (*subscription, error) {
	if !f.meter.TryHold(t.key(), maxTailsPerProject) {
		return nil, overQuota(5*time.Second, "have %d live tails", maxTailsPerProject)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	s := newSubscription(false)
	if s.relay = f.relayLocked(t); s.relay == nil && f.nodes != nil {
		s.relay = f.startRelay(t)
	}
	f.addLocked(t, s)
	return s, nil
}

func (f *Feed) addLocked(t topic, s *subscription) {
	if f.tails[t] == nil {
		f.tails[t] = map[*subscription]bool{}
	}
	f.tails[t][s] = true
}

func (f *Feed) relayLocked(t topic) *relay {
	for s := range f.tails[t] {
		if s.relay != nil {
			return s.relay
		}
	}
	return nil
}

func (f *Feed) unsubscribe(t topic, s *subscription) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if delete(f.tails[t], s); !s.ofPeer {
		f.meter.Release(t.key())
	}
	if s.relay != nil && f.relayLocked(t) == nil {
		s.relay.stop()
	}
}

func newSubscription(ofPeer bool) *subscription {
	return &subscription{ofPeer: ofPeer, arrived: make(chan struct{}, 1)}
}

// add asks for the frame only if it fits.
func (s *subscription) add(size int, frame func() []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bytes > 0 && s.bytes+size > maxTailBacklogBytes {
		s.pending.Skipped++
	} else {
		s.pending.Frames, s.bytes = append(s.pending.Frames, frame()), s.bytes+size
	}
	s.wake()
}

func (s *subscription) miss(frames, nodes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending.Skipped += frames
	s.pending.Unreachable += nodes
	s.wake()
}

func (s *subscription) wake() {
	select {
	case s.arrived <- struct{}{}:
	default:
	}
}

func (s *subscription) take() (taken arrivals) {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken, s.pending, s.bytes = s.pending, arrivals{}, 0
	return taken
}
