package nodes

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/clock"
	"github.com/plimsoll/plimsoll/internal/control"
)

const (
	beatInterval = 500 * time.Millisecond
	// Lease is how long a node may be silent before the others count it as down, and one of them takes its lead.
	Lease = 6 * time.Second
	// A leader with peers stops work this long after its last beat, which is before another can begin.
	leadWithoutBeat = Lease * 3 / 4
	// A change waits this long for the peers to take it up. One that is slower does so by itself.
	announcePatience = time.Second
	leavePatience    = 3 * time.Second
)

var errSucceeded = errors.New("another Plimsoll has used the PostgreSQL database in this one's place while it was cut off; stop one of them")

func isHeard(node control.Node) bool { return node.State == control.NodeRunning && node.Silent < Lease }

// Run keeps this node on the list and its memory up to date. It returns when ctx ends, or with the reason why this node must stop.
func (n *Nodes) Run(ctx context.Context) error {
	if !n.Shared() {
		return nil
	}
	ctx, stop := context.WithCancelCause(ctx)
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer stop(nil)
	defer n.stopServing()
	helpers.Go(func() { stop(n.follow(ctx)) })
	helpers.Go(func() { n.campaign(ctx) })
	lapse := time.AfterFunc(leadWithoutBeat, n.standDown)
	defer lapse.Stop()
	var inTouchSince, last time.Time
	for {
		began := time.Now()
		roll, err := n.store.Beat(ctx)
		switch {
		case errors.Is(context.Cause(ctx), control.ErrCannotFollow):
			return context.Cause(ctx)
		case ctx.Err() != nil:
			return nil
		case err != nil:
			n.noteAway(err, began)
		default:
			if last.IsZero() || n.view().away || time.Since(last) > Lease/2 {
				inTouchSince = time.Now()
			}
			// After an outage of PostgreSQL every node seems silent, until it too has found its way back.
			if err := n.take(roll, began, time.Since(inTouchSince) < Lease); err != nil {
				return err
			}
			last = time.Now()
			lapse.Reset(leadWithoutBeat - time.Since(began))
		}
		select {
		case <-time.After(beatInterval):
		case <-n.hurry:
		case <-ctx.Done():
		}
	}
}

func (n *Nodes) beatNow() {
	select {
	case n.hurry <- struct{}{}:
	default:
	}
}

// Refresh returns once Peers and Listed are no older than the call.
func (n *Nodes) Refresh(ctx context.Context) error {
	if !n.Shared() {
		return nil
	}
	asked := time.Now()
	for n.beatNow(); n.view().asOf.Before(asked); {
		if err := cmp.Or(clock.Sleep(ctx, time.Millisecond), n.serving.Err()); err != nil {
			return err
		}
	}
	if n.view().away {
		return control.ErrAway
	}
	return nil
}

func (n *Nodes) noteAway(cause error, asOf time.Time) {
	n.update(func(v *view) {
		if !v.away {
			slog.Warn("lost PostgreSQL; intake goes on with the keys in memory", "cause", cause)
		}
		v.away, v.asOf = true, asOf
		v.loseTouch()
	})
}

// take makes a roll the view. If lenient, those that were live stay so though they are silent.
func (n *Nodes) take(roll control.Roll, asOf time.Time, lenient bool) (err error) {
	own := slices.IndexFunc(roll.Nodes, func(node control.Node) bool { return node.Run == n.self.Run })
	switch {
	case own < 0:
		return errSucceeded
	case roll.Nodes[own].State == control.NodeForgotten:
		return errForgotten
	}
	n.update(func(v *view) {
		if v.away {
			slog.Info("PostgreSQL is back")
		}
		if v.away || v.inTouch == nil {
			v.inTouch, v.loseTouch = context.WithCancel(context.Background())
		}
		before := v.live
		v.asOf, v.lenient = asOf, lenient
		v.listed, v.live, v.leader, v.term, v.away = nil, nil, "", roll.Term, false
		if roll.Nodes[own].Leads {
			v.leader = n.self.ID
		}
		for _, node := range roll.Nodes {
			if node.Run == n.self.Run || node.State == control.NodeForgotten {
				continue
			}
			wasLive := slices.ContainsFunc(before, func(p Peer) bool { return p.Run == node.Run })
			peer := Peer{node, isHeard(node) || lenient && wasLive && node.State == control.NodeRunning}
			if v.listed = append(v.listed, peer); !peer.Live {
				if wasLive {
					slog.Warn("a node is down, and what its spool holds waits for its return", "node", node.ID, "name", node.Name)
				}
				continue
			}
			if v.live = append(v.live, peer); node.Leads {
				v.leader = node.ID
			}
			// One was let in while the other was cut off. That may take an embedded server's place, but not bring another key.
			if isLater := node.Run > n.self.Run; isLater == (node.Embedded || n.self.Embedded) {
				err = errors.Join(err, n.agree(node))
			}
		}
		n.crown(v)
	})
	return err
}

// update replaces the view, and tells of a change that matters.
func (n *Nodes) update(edit func(*view)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	before := n.view()
	after := *before
	edit(&after)
	alike := func(a, b Peer) bool { return a.Run == b.Run && a.Live == b.Live }
	if !slices.EqualFunc(before.listed, after.listed, alike) || before.leader != after.leader || before.term != after.term || before.reign != after.reign {
		after.changed = make(chan struct{})
		defer close(before.changed)
	}
	n.current.Store(&after)
}

const catchUpCall = "catch-up"

func (n *Nodes) followChanges() {
	Handle(n, catchUpCall, func(ctx context.Context, _ None) (None, error) { return None{}, n.store.CatchUp(ctx) })
	n.store.AnnounceWith(func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), announcePatience)
		defer cancel()
		_ = Each(n.Peers(), func(peer Peer) error { return n.Tell(ctx, peer, catchUpCall, None{}) })
	})
}

func (n *Nodes) follow(ctx context.Context) error {
	for failing := false; clock.Sleep(ctx, beatInterval) == nil; {
		err := n.store.CatchUp(ctx)
		if errors.Is(err, control.ErrCannotFollow) {
			return err
		}
		if err != nil && !failing && !errors.Is(err, control.ErrAway) && ctx.Err() == nil {
			slog.Error("cannot follow what another node has changed", "cause", err)
		}
		failing = err != nil
	}
	return nil
}

// Leave takes this node off the list if its spool is empty. Otherwise it stays there, as down. Call it once Run has returned.
func (n *Nodes) Leave(empty bool) error {
	if !n.Shared() {
		return nil
	}
	n.stopServing()
	ctx, cancel := context.WithTimeout(context.Background(), leavePatience)
	defer cancel()
	return n.store.Leave(ctx, empty)
}
