package control

import (
	"context"
	"errors"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Edit changes projects, pipelines and definitions in one transaction.
type Edit struct{ q *rows.Queries }

// Edit makes all of work's changes, or none.
func (s *Store) Edit(ctx context.Context, work func(Edit) error) error {
	defer s.definitionChanges.Add(1)
	return s.change(ctx, func(q *rows.Queries) error { return work(Edit{q}) }, aboutDefinitions, AboutPipelines)
}

// Rehearse returns the error that Edit would, and changes nothing.
func (s *Store) Rehearse(ctx context.Context, work func(Edit) error) error {
	undo := errors.New("rehearsed")
	err := s.write(ctx, func(q *rows.Queries) error {
		if err := work(Edit{q}); err != nil {
			return err
		}
		return undo
	})
	if errors.Is(err, undo) {
		return nil
	}
	return err
}

// ForeseeProject returns the project that would be created after this many others.
func (s *Store) ForeseeProject(ctx context.Context, organisation OrganisationID, name string, others int) (Project, error) {
	last, err := s.read.Counter(ctx, projectsCounter)
	return newProject(event.ProjectID(last+1+int64(others)), organisation, name), err
}

// AddProject creates one that was foreseen, or returns ErrOvertaken if its id has been taken.
func (e Edit) AddProject(ctx context.Context, foreseen Project) error {
	id, err := nextID(ctx, e.q, projectsCounter)
	if err != nil {
		return err
	}
	if event.ProjectID(id) != foreseen.ID {
		return ErrOvertaken
	}
	return saveProject(ctx, e.q, foreseen)
}

// ReplaceProject returns ErrOvertaken unless the project is still as it was before.
func (e Edit) ReplaceProject(ctx context.Context, before, after Project) error {
	stored, err := readProject(ctx, e.q, before.ID)
	if err != nil {
		return err
	}
	if stored != before {
		return ErrOvertaken
	}
	return saveProject(ctx, e.q, after)
}

// SavePipeline is Store.SavePipeline.
func (e Edit) SavePipeline(ctx context.Context, p SavedPipeline) error {
	return savePipeline(ctx, e.q, p)
}

// SaveDefinition is Store.SaveDefinition.
func (e Edit) SaveDefinition(ctx context.Context, by Author, d Definition) error {
	_, err := saveDefinition(ctx, e.q, by, d)
	return err
}

// DeleteDefinition removes one that was read.
func (e Edit) DeleteDefinition(ctx context.Context, d Definition) error {
	return deleteDefinition(ctx, e.q, d)
}
