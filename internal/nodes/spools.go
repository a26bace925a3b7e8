package nodes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/clock"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// A wait for a live peer that cannot be reached ends after this, by when one that had died would be known to be down.
const unreachablePatience = 2 * Lease

// ErrDown says that work needs the spool of a node that is down. It passes when that returns or is forgotten.
var ErrDown = errors.New("a node is down, and its spool may hold rows; an operator must start it or forget it")

// Spools is this node's spool, with the methods that wait for it, pause it or search it extended to those of the others.
// Any other method is of this node's alone.
type Spools struct {
	*spool.Spool
	nodes  *Nodes
	pauses *pauses
	strict bool
}

const (
	awaitCall = "spool-await"
	drainCall = "spool-drain"
)

// NewSpools answers peers' calls about own. awaitSpooled returns once the LLM calls that have ended are in that.
// The result fails with ErrDown while a node is.
func NewSpools(n *Nodes, own *spool.Spool, awaitSpooled func(context.Context) error) Spools {
	s := Spools{own, n, &pauses{held: map[string]chan struct{}{}}, true}
	Handle(n, awaitCall, func(ctx context.Context, signals []string) (_ None, err error) {
		for _, signal := range s.named(signals) {
			if signal == event.Calls && err == nil {
				err = awaitSpooled(ctx)
			}
			if err == nil {
				err = own.AwaitLoaded(ctx, signal)
			}
		}
		return None{}, err
	})
	Handle(n, drainCall, func(ctx context.Context, _ None) (None, error) {
		if err := awaitSpooled(ctx); err != nil {
			return None{}, err
		}
		return None{}, own.Drain(ctx)
	})
	s.answerPauses()
	s.answerAsides()
	return s
}

// Live returns Spools that pass over the nodes that are down.
func (s Spools) Live() Spools {
	s.strict = false
	return s
}

// Signals travel by name, since a later build may have more.
func namesOf(signals []event.Signal) (names []string) {
	for _, signal := range signals {
		names = append(names, signal.String())
	}
	return names
}

// named returns all signals if there is no name.
func (s Spools) named(names []string) []event.Signal {
	return slices.DeleteFunc(slices.Clone(s.Signals()), func(signal event.Signal) bool { return len(names) > 0 && !slices.Contains(names, signal.String()) })
}

func (s Spools) peers(ctx context.Context) ([]Peer, error) {
	if s.strict {
		return s.nodes.Everyone(ctx)
	}
	return s.nodes.Peers(), nil
}

// Everyone returns the peers as of now, or ErrDown if any is.
func (n *Nodes) Everyone(ctx context.Context) ([]Peer, error) {
	if err := n.Refresh(ctx); err != nil {
		return nil, err
	}
	listed := n.Listed()
	if down := slices.IndexFunc(listed, func(p Peer) bool { return !p.Live }); down >= 0 {
		return nil, fmt.Errorf("%w: %s", ErrDown, listed[down])
	}
	return listed, nil
}

// AwaitLoaded returns once all of a signal that any node had acknowledged before the call has been loaded.
func (s Spools) AwaitLoaded(ctx context.Context, signal event.Signal) error {
	return s.await(ctx, []event.Signal{signal}, func() error { return s.Spool.AwaitLoaded(ctx, signal) })
}

// AwaitAllLoaded is AwaitLoaded for every signal.
func (s Spools) AwaitAllLoaded(ctx context.Context) error {
	return s.await(ctx, nil, func() error { return s.Spool.AwaitAllLoaded(ctx) })
}

func (s Spools) await(ctx context.Context, signals []event.Signal, own func() error) error {
	peers, err := s.peers(ctx)
	if err != nil {
		return err
	}
	return beside(own, peers, func(peer Peer) error {
		if s.strict {
			return s.nodes.Tell(ctx, peer, awaitCall, namesOf(signals))
		}
		return s.nodes.tellWhileLive(ctx, peer, awaitCall, namesOf(signals), unreachablePatience)
	})
}

// beside runs own while it calls peers.
func beside(own func() error, peers []Peer, call func(Peer) error) error {
	if len(peers) == 0 {
		return own()
	}
	others := make(chan error, 1)
	go func() { others <- Each(peers, call) }()
	return errors.Join(own(), <-others)
}

// tellWhileLive repeats a call until it is answered, the peer is down, or it has not been reached for patience.
// None of those is an error.
func (n *Nodes) tellWhileLive(ctx context.Context, peer Peer, name string, question any, patience time.Duration) error {
	whileLive, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		for changed := n.Changed(); n.IsLive(peer.ID) && whileLive.Err() == nil; changed = n.Changed() {
			select {
			case <-changed:
			case <-whileLive.Done():
			}
		}
	}()
	for lostAt := (time.Time{}); ; {
		err := n.Tell(whileLive, peer, name, question)
		if _, unsent := errors.AsType[dialError](err); !unsent || lostAt.IsZero() {
			lostAt = time.Now()
		}
		if err == nil || errors.Is(err, ErrUnknownCall) || time.Since(lostAt) > patience || clock.Sleep(whileLive, beatInterval/2) != nil {
			return ctx.Err()
		}
	}
}

// Drain returns once all that any node had acknowledged before the call has been loaded, and deleted from its spool.
func (s Spools) Drain(ctx context.Context) error {
	peers, err := s.peers(ctx)
	if err != nil {
		return err
	}
	return beside(func() error { return s.Spool.Drain(ctx) }, peers, func(peer Peer) error { return s.nodes.Tell(ctx, peer, drainCall, None{}) })
}
