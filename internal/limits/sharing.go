package limits

import (
	"context"
	"time"

	"github.com/plimsoll/plimsoll/internal/clock"
	"github.com/plimsoll/plimsoll/internal/nodes"
)

// Uses are gathered for this long after each report, which bounds both the traffic and how far a node is behind.
const reportInterval = 100 * time.Millisecond

// use is what a node tells of one key.
type use struct {
	Key  Key
	Cost time.Duration // since its last report
	Held int
}

// Share has the meter count together with those of the same name on other nodes. Call it before the server runs, and run the result.
func (m *Meter) Share(n *nodes.Nodes, name string) func(context.Context) {
	call := "uses-" + name
	nodes.Offer(n, call, func(ctx context.Context, _ nodes.None, send func([]use) error) error { return m.report(ctx, send) })
	return func(ctx context.Context) {
		n.EachPeer(ctx, func(ctx context.Context, peer nodes.Peer) {
			for ; ctx.Err() == nil; _ = clock.Sleep(ctx, nodes.RetryPause) {
				hearing := m.hear()
				_ = nodes.Listen(ctx, n, peer, call, nodes.None{}, hearing.add) // a node that is lost is logged by nodes
				hearing.close()
			}
		})
	}
}

// listener is what another node has yet to be told.
type listener struct {
	costs   map[Key]time.Duration
	changed chan struct{}
}

func (m *Meter) noteLocked(key Key, cost time.Duration) {
	for l := range m.listeners {
		l.note(key, cost)
	}
}

func (l *listener) note(key Key, cost time.Duration) {
	l.costs[key] += cost
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

// report tells another node the slots that this one holds and then each use, until ctx ends or send fails.
// send must give up within seconds, since uses gather meanwhile.
func (m *Meter) report(ctx context.Context, send func([]use) error) error {
	l := m.listen()
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.listeners, l)
	}()
	for {
		select {
		case <-l.changed:
		case <-ctx.Done():
			return nil
		}
		if err := send(m.take(l)); err != nil {
			return err
		}
		if clock.Sleep(ctx, reportInterval) != nil {
			return nil
		}
	}
}

func (m *Meter) listen() *listener {
	m.mu.Lock()
	defer m.mu.Unlock()
	l := &listener{map[Key]time.Duration{}, make(chan struct{}, 1)}
	m.listeners[l] = struct{}{}
	for key := range m.slots {
		l.note(key, 0)
	}
	return l
}

func (m *Meter) take(l *listener) (uses []use) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for key, cost := range l.costs {
		u := use{Key: key, Cost: cost}
		if s := m.slots[key]; s != nil {
			u.Held = s.here
		}
		uses = append(uses, u)
	}
	l.costs = map[Key]time.Duration{}
	return uses
}

// hearing takes what one report of another node sends.
type hearing struct{ meter *Meter }

// hear returns a hearing, which must be closed.
func (m *Meter) hear() *hearing { return &hearing{m} }

// add counts uses.
func (h *hearing) add(uses []use) {
	m, now := h.meter, time.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, use := range uses {
		if use.Cost > 0 {
			m.chargeLocked(use.Key, now, use.Cost)
		}
		h.setLocked(use.Key, use.Held)
	}
}

// close frees the slots of a node that is no longer heard.
func (h *hearing) close() {
	h.meter.mu.Lock()
	defer h.meter.mu.Unlock()
	for key := range h.meter.slots {
		h.setLocked(key, 0)
	}
}

func (h *hearing) setLocked(key Key, held int) {
	s := h.meter.slotsLocked(key)
	if s.elsewhere == nil {
		s.elsewhere = map[*hearing]int{}
	}
	if s.elsewhere[h] = held; held == 0 {
		delete(s.elsewhere, h)
	}
	h.meter.advanceLocked(key)
}
