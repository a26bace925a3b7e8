package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

const adoptionsCounter = "adoptions"

// AdoptOnce gives each project that survey finds a row, and at least that retention. It does so once in the
// life of a row store, for events that were stored before it.
func (s *Store) AdoptOnce(ctx context.Context, survey func() (map[event.ProjectID]Retention, error)) error {
	if done, err := s.read.Counter(ctx, adoptionsCounter); err != nil || done > 0 {
		return err
	}
	found, err := survey()
	if err != nil {
		return err
	}
	return s.change(ctx, func(q *rows.Queries) error {
		for id, retention := range found {
			if err := adopt(ctx, q, id, retention); err != nil {
				return err
			}
		}
		_, err := nextID(ctx, q, adoptionsCounter)
		return err
	})
}

func adopt(ctx context.Context, q *rows.Queries, id event.ProjectID, retention Retention) error {
	project, err := readProject(ctx, q, id)
	if errors.Is(err, ErrNotFound) {
		if deletions, err := q.CountErasuresOfProject(ctx, int64(id)); err != nil || deletions > 0 {
			return err // its rows are still to be deleted
		}
		project = newProject(id, FirstOrganisation, fmt.Sprintf("Recovered %d", id))
		var last int64
		if last, err = q.Counter(ctx, projectsCounter); err == nil && last < int64(id) {
			_, err = q.ReserveIDs(ctx, rows.ReserveIDsParams{Name: projectsCounter, Count: int64(id) - last})
		}
	}
	if err != nil {
		return err
	}
	atLeast := func(days *int, found int) { *days = min(max(*days, found), maxRetentionDays) }
	atLeast(&project.Retention.LogsDays, retention.LogsDays)
	atLeast(&project.Retention.SpansDays, retention.SpansDays)
	atLeast(&project.Retention.ErrorsDays, retention.ErrorsDays)
	atLeast(&project.Retention.LLMDays, retention.LLMDays)
	atLeast(&project.Retention.LLMBodiesDays, retention.LLMBodiesDays)
	atLeast(&project.Retention.ActivityDays, retention.ActivityDays)
	atLeast(&project.Retention.MetricsDays, retention.MetricsDays)
	atLeast(&project.Retention.RollupsDays, retention.RollupsDays)
	return saveProject(ctx, q, project)
}
