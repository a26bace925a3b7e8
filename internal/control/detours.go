package control

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// No stream catches up on events that are older.
const detourLife = 31 * 24 * time.Hour

// Detour is a stretch of the customers' streams that does not hold the events with its stream ids.
//
// A stream has batches in the order in which they were finished. A batch gets its ids before it is stored, and is a
// detour with no events until it is finished. If a later one has overtaken it by then, it stays so, and its events
// come in a second detour at the stream's head. So nobody waits for a node that died with half a batch stored.
type Detour struct {
	First, Last uint64
	// Shift is how much lower the ids of the events that it holds are. With 0 it holds none.
	Shift uint64
}

// ReserveStreamIDs returns the first of count ids, from least on, that no other batch has. A batch that is not finished gets the same again.
func (s *Store) ReserveStreamIDs(ctx context.Context, batch, least uint64, count int) (first uint64, _ error) {
	return writeValue(ctx, s, func(q *rows.Queries) (uint64, error) {
		reserved, err := reservationOf(ctx, q, batch)
		if err == nil && reserved == (Detour{}) {
			reserved, err = addDetour(ctx, q, batch, least, uint64(count), 0)
		}
		return reserved.First, err
	})
}

// Reservation returns the ids of a batch that is not finished, or else nothing.
func (s *Store) Reservation(ctx context.Context, batch uint64) (Detour, error) {
	return reservationOf(ctx, s.read, batch)
}

// OtherReservations returns the ids of the latest other batches that were begun since a time and are not finished.
func (s *Store) OtherReservations(ctx context.Context, batch uint64, since time.Time) (all []event.Stretch, err error) {
	stored, err := s.read.UnfinishedDetours(ctx, rows.UnfinishedDetoursParams{Batch: int64(batch), MadeAt: since.Unix()})
	for _, row := range stored {
		all = append(all, event.Stretch{After: uint64(row.FirstID) - 1, Last: uint64(row.LastID)})
	}
	return all, err
}

func reservationOf(ctx context.Context, q *rows.Queries, batch uint64) (Detour, error) {
	row, err := q.DetourOfBatch(ctx, int64(batch))
	if errors.Is(err, sql.ErrNoRows) {
		return Detour{}, nil
	}
	return detourFromRow(row), err
}

// addDetour takes new ids, for a batch or else for the events whose first id is source.
func addDetour(ctx context.Context, q *rows.Queries, batch, least, count, source uint64) (d Detour, _ error) {
	portal, err := q.CustomerPortal(ctx)
	if err != nil {
		return d, err
	}
	d.First = max(least, uint64(portal.Reserved)+1, uint64(portal.StreamHead)+1)
	if d.Last = d.First + count - 1; source != 0 {
		d.Shift = d.First - source
	}
	if err := q.SetReservedStreamID(ctx, int64(d.Last)); err != nil {
		return d, err
	}
	return d, q.AddDetour(ctx, rows.AddDetourParams{LastID: int64(d.Last), FirstID: int64(d.First), Shift: int64(d.Shift), Batch: int64(batch), MadeAt: now().Unix()})
}

// finishBatch ends a reservation, and returns how far its events have moved to come after head.
func finishBatch(ctx context.Context, q *rows.Queries, reserved Detour, hasEvents bool, head uint64) (shift uint64, _ error) {
	if head < reserved.First || !hasEvents {
		return 0, q.DeleteDetour(ctx, int64(reserved.Last))
	}
	if err := q.CloseDetour(ctx, int64(reserved.Last)); err != nil {
		return 0, err
	}
	moved, err := addDetour(ctx, q, 0, 0, reserved.Last-reserved.First+1, reserved.First)
	return moved.Shift, err
}

// Detours returns, in order, the first of those that end after a stream id.
func (s *Store) Detours(ctx context.Context, after uint64, limit int32) (detours []Detour, err error) {
	stored, err := s.read.Detours(ctx, rows.DetoursParams{LastID: int64(after), Limit: limit})
	for _, row := range stored {
		detours = append(detours, detourFromRow(row))
	}
	return detours, err
}

func detourFromRow(row rows.StreamDetour) Detour {
	return Detour{uint64(row.FirstID), uint64(row.LastID), uint64(row.Shift)}
}
