package explore

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/clock"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/nodes"
)

const (
	relayCall = "tail"
	// A tail waits this long for the other nodes before it says that it is connected.
	relayPatience = time.Second
	finishPause   = 20 * time.Millisecond
	// A node that has just started keeps its frames this long, for the tails on nodes that have yet to notice it.
	earlyTime = 10 * time.Second
)

// relayRequest asks a node for the frames that it acknowledges. They cross whole, so that scope is decided only at the tail.
type relayRequest struct {
	Project event.ProjectID
	Signal  event.Signal
	// Missed is how long the asker has had tails without hearing from this node, if it never has.
	Missed time.Duration
}

// relay brings one topic's frames from the other nodes, for as long as it has tails on this one.
type relay struct {
	stop      context.CancelFunc
	connected chan struct{}
}

// early is the first frames of a node.
type early struct {
	mu     sync.Mutex
	frames []earlyFrame
	bytes  int
}

type earlyFrame struct {
	topic   topic
	at      time.Time
	payload []byte // nil if it did not fit
}

func (e *early) add(t topic, size int, copied func() []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	frame := earlyFrame{topic: t, at: time.Now()}
	if e.bytes+size <= maxTailBacklogBytes {
		frame.payload, e.bytes = copied(), e.bytes+size
	}
	e.frames = append(e.frames, frame)
}

// Share has tails see the frames of all nodes. Call it before the server runs, and run the result.
func (f *Feed) Share(n *nodes.Nodes) func(context.Context) {
	if f.nodes = n; len(n.Peers()) > 0 {
		f.early = &early{}
	}
	nodes.Offer(n, relayCall, func(ctx context.Context, request relayRequest, send func(arrivals) error) error {
		t, s := topic{request.Project, request.Signal}, newSubscription(true)
		f.subscribePeer(t, s, time.Now().Add(-request.Missed))
		defer f.unsubscribe(t, s)
		f.relaying.Add(1)
		defer f.relaying.Add(-1)
		for {
			if err := send(s.take()); err != nil {
				return err
			}
			select {
			case <-s.arrived:
			case <-f.finished:
				return send(s.take())
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	})
	return func(ctx context.Context) {
		_ = clock.Sleep(ctx, earlyTime)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.early = nil
	}
}

// Finish sends the other nodes the last frames, so that their tails know that they have missed none. Call it once intake has ended.
func (f *Feed) Finish() {
	close(f.finished)
	for end := time.Now().Add(relayPatience); f.relaying.Load() > 0 && time.Now().Before(end); {
		time.Sleep(finishPause)
	}
}

func (f *Feed) subscribePeer(t topic, s *subscription, since time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.addLocked(t, s)
	if f.early == nil {
		return
	}
	for _, frame := range f.early.frames {
		switch {
		case frame.topic != t || frame.at.Before(since):
		case frame.payload == nil:
			s.miss(1, 0)
		default:
			s.add(len(frame.payload), func() []byte { return frame.payload })
		}
	}
}

func (f *Feed) startRelay(t topic) *relay {
	ctx, stop := context.WithCancel(context.Background())
	r, began := &relay{stop, make(chan struct{})}, time.Now()
	connect := sync.OnceFunc(func() { close(r.connected) })
	var mu sync.Mutex
	awaited := slices.Clone(f.nodes.Peers())
	answered := func(run int64) {
		mu.Lock()
		defer mu.Unlock()
		if awaited = slices.DeleteFunc(awaited, func(p nodes.Peer) bool { return p.Run == run }); len(awaited) == 0 {
			connect()
		}
	}
	answered(0)
	time.AfterFunc(relayPatience, connect)
	go f.nodes.EachPeer(ctx, func(working context.Context, peer nodes.Peer) {
		f.listen(working, peer, t, began, func(a arrivals) {
			f.deliver(r, t, a)
			answered(peer.Run)
		})
	})
	return r
}

// listen hears a peer's frames until ctx ends, or the peer stops in good order. It says once of each outage that a node is missing.
func (f *Feed) listen(ctx context.Context, peer nodes.Peer, t topic, began time.Time, hear func(arrivals)) {
	for heard, missing := false, false; ctx.Err() == nil; _ = clock.Sleep(ctx, nodes.RetryPause) {
		request := relayRequest{Project: t.project, Signal: t.signal}
		if !heard {
			request.Missed = time.Since(began)
		}
		if nodes.Listen(ctx, f.nodes, peer, relayCall, request, func(a arrivals) { heard, missing = true, false; hear(a) }) == nil {
			return
		}
		if !missing {
			hear(arrivals{Unreachable: 1})
		}
		missing = true
	}
}

// deliver hands what a relay has heard to this node's own tails.
func (f *Feed) deliver(from *relay, t topic, a arrivals) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for s := range f.tails[t] {
		if s.relay != from {
			continue
		}
		for _, frame := range a.Frames {
			s.add(len(frame), func() []byte { return frame })
		}
		if a.Skipped+a.Unreachable > 0 {
			s.miss(a.Skipped, a.Unreachable)
		}
	}
}
