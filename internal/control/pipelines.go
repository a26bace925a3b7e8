package control

import (
	"cmp"
	"context"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// SavedPipeline is the steps that a project's admin last saved.
type SavedPipeline struct {
	Project event.ProjectID
	Version int64
	Steps   string // JSON
	Author  string
	Updated time.Time
}

// Pipelines returns those of all projects.
func (s *Store) Pipelines(ctx context.Context) ([]SavedPipeline, error) {
	stored, err := s.read.Pipelines(ctx)
	if err != nil {
		return nil, err
	}
	return convertAll(stored, func(row rows.Pipeline) (SavedPipeline, error) {
		return SavedPipeline{event.ProjectID(row.ProjectID), row.Version, row.Steps, row.Author, fromUnix(row.UpdatedAt)}, nil
	})
}

// SavePipeline replaces a project's pipeline.
func (s *Store) SavePipeline(ctx context.Context, p SavedPipeline) error {
	return s.writeAbout(ctx, AboutPipelines, func(q *rows.Queries) error { return savePipeline(ctx, q, p) })
}

func savePipeline(ctx context.Context, q *rows.Queries, p SavedPipeline) error {
	if stored, err := q.PipelineVersion(ctx, int64(p.Project)); err != nil || stored >= p.Version { // on another node, a moment ago
		return cmp.Or(err, ErrOvertaken)
	}
	return q.SavePipeline(ctx, rows.SavePipelineParams{
		ProjectID: int64(p.Project), Version: p.Version, Steps: p.Steps, Author: p.Author, UpdatedAt: p.Updated.Unix(),
	})
}
