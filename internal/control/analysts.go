package control

import (
	"context"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

// CreateAnalyst adds an account for the SQL port: a viewer's token of one project, which the API does not take.
// Its password cannot be had again.
func (s *Store) CreateAnalyst(ctx context.Context, project Project, name string, services []string) (analyst Token, password string, err error) {
	if err := checkRole(Viewer, services); err != nil {
		return Token{}, "", err
	}
	password = newSecret(analystPrefix)
	row, err := s.createCredential(ctx, credential{
		owner: project.Owner(), kind: kindAnalyst, name: name, secret: password, role: Viewer, services: services,
	})
	if err != nil {
		return Token{}, "", err
	}
	analyst, err = tokenFromRow(row)
	return analyst, password, err
}

// Analysts lists a project's active analysts, oldest first.
func (s *Store) Analysts(ctx context.Context, project Project) ([]Token, error) {
	stored, err := activeCredentials(ctx, s.read, project.Owner(), kindAnalyst)
	if err != nil {
		return nil, err
	}
	return convertAll(stored, tokenFromRow)
}

// RevokeAnalyst ends one of the project's analysts for good, and returns its name.
func (s *Store) RevokeAnalyst(ctx context.Context, project Project, id TokenID) (name string, err error) {
	err = s.change(ctx, func(q *rows.Queries) error {
		name, err = revokeCredential(ctx, q, project.Owner(), kindAnalyst, int64(id))
		return err
	})
	return name, err
}

// AnalystByPassword returns, from memory, the active analyst with this password and its project.
func (s *Store) AnalystByPassword(password string) (Token, Project, bool) {
	current := s.current.Load()
	analyst, isActive := current.analysts[string(hashOf(password))]
	project, exists := current.projects[analyst.Project]
	return analyst, project, isActive && exists
}
