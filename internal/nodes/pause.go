package nodes

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// A peer that is paused asks the holder when the pause is over, and asks again if the connection breaks. So it stays
// paused for as long as the holder relies on that, and no longer than the holder lives.
const (
	pauseCall      = "spool-pause"
	awaitPauseCall = "spool-await-pause"
	// One node whose batch is stuck keeps the others paused for this long, and then all go on.
	pausePatience = 30 * time.Second
)

type pauseOrder struct {
	Holder  string   `json:"holder"`
	Pause   string   `json:"pause"`
	Signals []string `json:"signals"`
}

// pauses are those that this node holds.
type pauses struct {
	mu   sync.Mutex
	held map[string]chan struct{} // closed at its end
}

func (p *pauses) begin() (id string, end func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	id = rand.Text()
	p.held[id] = make(chan struct{})
	return id, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		close(p.held[id])
		delete(p.held, id)
	}
}

// await waits for one to end, or without an id for all.
func (p *pauses) await(ctx context.Context, id string) (None, error) {
	p.mu.Lock()
	held := maps.Clone(p.held)
	p.mu.Unlock()
	for other, over := range held {
		if id == "" || id == other {
			select {
			case <-over:
			case <-ctx.Done():
			}
		}
	}
	return None{}, ctx.Err()
}

func (s Spools) answerPauses() {
	Handle(s.nodes, awaitPauseCall, s.pauses.await)
	Handle(s.nodes, pauseCall, func(ctx context.Context, order pauseOrder) (None, error) {
		signals := s.named(order.Signals)
		if len(signals) == 0 {
			return None{}, nil
		}
		if err := s.nodes.Refresh(ctx); err != nil {
			return None{}, err
		}
		peers := s.nodes.Peers()
		holder := slices.IndexFunc(peers, func(p Peer) bool { return p.ID == order.Holder })
		if holder < 0 {
			return None{}, fmt.Errorf("it counts node %s as down", order.Holder)
		}
		resume, err := s.Spool.Pause(ctx, signals...)
		if err == nil {
			go func() {
				defer resume()
				_ = s.nodes.tellWhileLive(s.nodes.serving, peers[holder], awaitPauseCall, order.Pause, math.MaxInt64)
			}()
		}
		return None{}, err
	})
}

// Pause returns once every node's loaders of signals, or all if none is named, are between batches. See spool.Spool.Pause.
func (s Spools) Pause(ctx context.Context, signals ...event.Signal) (resume func(), err error) {
	// Pauses take turns here first, so two cannot each hold what the other waits for.
	resumeOwn, err := s.Spool.Pause(ctx, signals...)
	if err != nil || !s.nodes.Shared() {
		return resumeOwn, err
	}
	// A node that joins from now on finds this pause, and one that has joined is on the list that is read next.
	id, end := s.pauses.begin()
	resume = sync.OnceFunc(func() { end(); resumeOwn() })
	var peers []Peer
	if err = s.nodes.Refresh(ctx); err == nil {
		peers, err = s.peers(ctx)
	}
	if err == nil {
		patient, cancel := context.WithTimeout(ctx, pausePatience)
		defer cancel()
		err = Each(peers, func(peer Peer) error {
			err := s.nodes.Tell(patient, peer, pauseCall, pauseOrder{s.nodes.ID(), id, namesOf(signals)})
			if err != nil && ctx.Err() == nil {
				return fmt.Errorf("%w in time, or cannot pause: %s: %v", ErrUnreachable, peer, err) //nolint:errorlint // the deadline is not the caller's
			}
			return err
		})
	}
	if err != nil {
		resume()
		return nil, err
	}
	return resume, nil
}

// AwaitPauses returns once the pauses are over that began before this node joined. Its loaders must not run until then.
func (s Spools) AwaitPauses(ctx context.Context) error {
	return Each(s.nodes.Peers(), func(peer Peer) error {
		if !peer.Leads { // only jobs pause
			return nil
		}
		return s.nodes.tellWhileLive(ctx, peer, awaitPauseCall, "", unreachablePatience)
	})
}
