package control

import (
	"context"
	"errors"
	"slices"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// projectTables have a project_id, and their rows go with the project. What refers to those rows goes by its foreign key.
var projectTables = []string{
	"intake_counts", "saved_searches", "demos", "pipelines", "source_bundles", "source_files", "issues", "releases", "price_overrides",
	"llm_providers", "llm_budgets", "activity_settings", "customer_debug_modes", "customer_incidents", "customer_notifications",
	"definitions", "alert_history", "silences", "deliveries", "erased_errors", "erased_places",
}

// DeleteProject removes a project with all that it has here, apart from the audit log and the receipts of erasures.
// Its keys and tokens stop working before it returns. It can be repeated, for what the spool has added since.
func (s *Store) DeleteProject(ctx context.Context, project Owner) error {
	defer s.definitionChanges.Add(1)
	id := int64(project.Project)
	if id == 0 { // which stands for a whole organisation
		return ErrNotFound
	}
	return s.change(ctx, func(q *rows.Queries) error {
		// Credentials keep their rows, so that a preset one is not made again.
		err := errors.Join(q.RevokeCredentialsOfProject(ctx, id), q.DeleteStandingsOfProject(ctx, id), q.ForgetSubjectsOfProject(ctx, id))
		for _, table := range projectTables {
			err = errors.Join(err, q.DeleteOfProject(ctx, table, id))
		}
		err = errors.Join(err, q.NoteDeletedIncidents(ctx), pruneAccounts(ctx, q, 0), reviseBudget(ctx, q, 0))
		return errors.Join(err, leavePermits(ctx, q, project), q.DeleteProject(ctx, id))
	}, aboutDefinitions, AboutPipelines, AboutPrices, AboutProviders, AboutSourceMaps, AboutBudgets)
}

// leavePermits takes a project out of the permits that list others too. One that lists no other stays, and opens nothing.
func leavePermits(ctx context.Context, q *rows.Queries, project Owner) error {
	members, err := readMembers(ctx, q, project.Organisation)
	for _, user := range members {
		m, changed := user.Membership(project.Organisation), false
		m.Permits = slices.Clone(m.Permits)
		for i, permit := range m.Permits {
			others := slices.DeleteFunc(slices.Clone(permit.Projects), func(id event.ProjectID) bool { return id == project.Project })
			if len(others) > 0 && len(others) < len(permit.Projects) {
				m.Permits[i].Projects, changed = others, true
			}
		}
		if changed && err == nil {
			err = setMembership(ctx, q, user, m)
		}
	}
	return err
}
