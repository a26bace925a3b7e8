package spool

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Pause holds no loader for longer than this while it waits for another, which may be stalled.
const pausePatience = 2 * time.Second

// gate holds a token while its signal has a batch in flight, or is paused.
type gate chan struct{}

func (g gate) enter(ctx context.Context) error {
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g gate) leave() { <-g }

// Pause returns once the loaders of signals, or all if none is named, are between batches: whatever they began is
// stored whole, with its rollups and counts. They begin no other until resume, which may be called again.
// Intake goes on, but nothing new can be searched, so be brief. Pauses of one signal take turns, and do not nest.
func (s *Spool) Pause(ctx context.Context, signals ...event.Signal) (resume func(), err error) {
	var gates []gate
	for _, signal := range s.config.Signals {
		if len(signals) == 0 || slices.Contains(signals, signal) {
			gates = append(gates, s.gates[signal])
		}
	}
	// A parked batch may be half stored.
	isOurs := func(p parkedBatch) bool { return len(signals) == 0 || slices.Contains(signals, p.signal) }
	for {
		if err := s.awaitUnparked(ctx, isOurs); err != nil {
			return nil, err
		}
		entered := enterInTurn(ctx, gates)
		leave := func() {
			for _, g := range gates[:entered] {
				g.leave()
			}
		}
		if entered == len(gates) && !s.anyParked(isOurs) {
			return sync.OnceFunc(leave), nil
		}
		if leave(); ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if entered < len(gates) {
			gates[0], gates[entered] = gates[entered], gates[0]
		}
	}
}

// enterInTurn waits for the first gate as long as it takes and for the others briefly. It returns how many it entered.
func enterInTurn(ctx context.Context, gates []gate) int {
	if len(gates) == 0 || gates[0].enter(ctx) != nil {
		return 0
	}
	ctx, cancel := context.WithTimeout(ctx, pausePatience)
	defer cancel()
	for i := 1; i < len(gates); i++ {
		if gates[i].enter(ctx) != nil {
			return i
		}
	}
	return len(gates)
}
