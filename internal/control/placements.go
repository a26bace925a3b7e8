package control

import (
	"context"
	"fmt"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Placement says where some of an attribute's values are stored. Placements are only ever added,
// and Sequence grows with each.
type Placement struct {
	Sequence   int64
	Key, Place string
}

// Placements returns those that follow afterSequence, in Sequence order.
func (s *Store) Placements(ctx context.Context, project event.ProjectID, signal event.Signal, afterSequence int64) ([]Placement, error) {
	stored, err := s.read.Placements(ctx, rows.PlacementsParams{ProjectID: int64(project), Signal: signal.String(), Sequence: afterSequence})
	if err != nil {
		return nil, fmt.Errorf("read placements: %w", err)
	}
	placements := make([]Placement, len(stored))
	for i, row := range stored {
		placements[i] = Placement{Sequence: row.Sequence, Key: string(row.Attribute), Place: row.Place}
	}
	return placements, nil
}

// AddPlacements stores added in one durable transaction, ignoring their Sequence and pairs already there.
func (s *Store) AddPlacements(ctx context.Context, project event.ProjectID, signal event.Signal, added []Placement) error {
	if len(added) == 0 {
		return nil
	}
	err := s.write(ctx, func(q *rows.Queries) error {
		count := int64(len(added))
		last, err := q.ReserveIDs(ctx, rows.ReserveIDsParams{Name: "placements", Count: count})
		if err != nil {
			return err
		}
		for i, placement := range added {
			if err := q.AddPlacement(ctx, rows.AddPlacementParams{
				ProjectID: int64(project), Signal: signal.String(), Sequence: last - count + 1 + int64(i),
				Attribute: []byte(placement.Key), Place: placement.Place,
			}); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("add placements: %w", err)
	}
	return nil
}
