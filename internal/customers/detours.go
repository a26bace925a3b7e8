package customers

import (
	"context"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// One query goes through at most this many, which keeps its text short.
	detoursAtOnce = 100
	// A node that died may never finish its batch, and senders have long stopped sending its events again.
	resendTime = 24 * time.Hour
)

// Number returns the first stream id of a batch of count events, from least on, and the ids of the batches that
// are under way beside it. mayWait says that later batches may pass it.
func (p *Portal) Number(ctx context.Context, batch, least uint64, count int, mayWait bool) (first uint64, unfinished []event.Stretch, err error) {
	if p.others == nil && !mayWait {
		return least, nil, nil
	}
	if first, err = p.store.ReserveStreamIDs(ctx, batch, least, count); err == nil {
		unfinished, err = p.store.OtherReservations(ctx, batch, time.Now().Add(-resendTime))
	}
	return first, unfinished, err
}

// stretches says which stored events a stream has after one of its ids, and up to which it has looked: upTo at most.
func (p *Portal) stretches(ctx context.Context, after, upTo uint64) (all []event.Stretch, reached uint64, err error) {
	detours, err := p.store.Detours(ctx, after, detoursAtOnce)
	if len(detours) == detoursAtOnce {
		upTo = min(upTo, detours[len(detours)-1].Last)
	}
	add := func(last, shift uint64) {
		if last = min(last, upTo); after < last {
			all = append(all, event.Stretch{After: after - shift, Last: last - shift, Shift: shift})
			after = last
		}
	}
	for _, d := range detours {
		if add(d.First-1, 0); d.Shift != 0 {
			add(d.Last, d.Shift)
		}
		after = d.Last
	}
	add(upTo, 0)
	return all, upTo, err
}
