package nodes

import (
	"context"
	"errors"
	"log/slog"

	"github.com/plimsoll/plimsoll/internal/clock"
	"github.com/plimsoll/plimsoll/internal/control"
)

// reign is a stretch of time in which this node leads.
type reign struct {
	context.Context
	end  context.CancelFunc
	term int64
}

// Leads reports whether this node does at present.
func (n *Nodes) Leads() bool { return !n.Shared() || n.view().reign != nil }

// Leader returns the peer that leads. There is none if this node does, or for some seconds after a leader has died.
func (n *Nodes) Leader() (_ Peer, found bool) {
	v := n.view()
	for _, peer := range v.live {
		if peer.ID == v.leader {
			return peer, true
		}
	}
	return Peer{}, false
}

// Lead calls work each time that this node begins to lead, with a context that ends when it stops. Writes to the row store
// under that context fail once another node leads. Calls do not overlap. Lead returns once ctx and work have ended.
func (n *Nodes) Lead(ctx context.Context, work func(context.Context)) {
	if !n.Shared() {
		work(ctx)
		return
	}
	for done := (*reign)(nil); ctx.Err() == nil; {
		v := n.view()
		if v.reign != nil && v.reign != done {
			done = v.reign
			n.serve(ctx, done, work)
		}
		select {
		case <-v.changed:
		case <-ctx.Done():
		}
	}
}

func (n *Nodes) serve(ctx context.Context, during *reign, work func(context.Context)) {
	n.leading.RLock()
	defer n.leading.RUnlock()
	leading, cancel := context.WithCancel(context.WithValue(control.InTerm(ctx, during.term), beyondKey{}, ctx))
	defer cancel()
	defer context.AfterFunc(during, cancel)()
	if during.Err() == nil {
		work(leading)
	}
}

type beyondKey struct{}

// Beyond returns the context that Lead was given, for recording what has happened whoever leads by now.
func Beyond(leading context.Context) context.Context {
	if ctx, found := leading.Value(beyondKey{}).(context.Context); found {
		return ctx
	}
	return leading
}

// Resign hands the lead to a peer, if there is one, once the work under it has ended. This node does not take it again.
func (n *Nodes) Resign(ctx context.Context) error {
	if len(n.Peers()) == 0 {
		return nil
	}
	n.update(func(v *view) {
		if v.resigned = true; v.reign != nil {
			v.reign.end()
			v.reign = nil
		}
	})
	idle := make(chan struct{})
	go func() {
		n.leading.Lock()
		defer n.leading.Unlock()
		close(idle)
	}()
	select {
	case <-idle:
		return n.store.Resign(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Leading returns a function that calls Lead with work.
func (n *Nodes) Leading(work func(context.Context)) func(context.Context) {
	return func(ctx context.Context) { n.Lead(ctx, work) }
}

// crown begins or ends the reign, as a view that has just been read requires.
func (n *Nodes) crown(v *view) {
	leads := v.leader == n.self.ID && !v.resigned
	if v.reign != nil && (!leads || v.reign.term != v.term) {
		slog.Warn("another node has taken the lead")
		v.reign.end()
		v.reign = nil
	}
	if leads && v.reign == nil {
		if len(v.listed) > 0 {
			slog.Info("this node leads", "node", n.self.ID)
		}
		v.reign = &reign{term: v.term}
		v.reign.Context, v.reign.end = context.WithCancel(context.Background())
	}
}

// standDown leaves a node without peers as it is: its work waits for PostgreSQL, and loses nothing that it has in memory.
func (n *Nodes) standDown() {
	n.update(func(v *view) {
		if v.reign != nil && len(v.live) > 0 {
			slog.Warn("this node stops leading until it reaches PostgreSQL again")
			v.reign.end()
			v.reign = nil
		}
	})
}

// campaign takes the lead whenever no live node has it.
func (n *Nodes) campaign(ctx context.Context) {
	for ctx.Err() == nil {
		v := n.view()
		if v.leader != "" || v.resigned {
			select {
			case <-v.changed:
			case <-ctx.Done():
			}
			continue
		}
		if err := n.store.TakeLead(ctx, v.term); err == nil || errors.Is(err, control.ErrDeposed) {
			n.beatNow()
		}
		_ = clock.Sleep(ctx, beatInterval)
	}
}
