package control

import (
	"context"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// MinterID identifies a minter.
type MinterID int64

// Minter is a credential, without its secret, that can only make tokens for its project's customers.
type Minter struct {
	ID      MinterID
	Project event.ProjectID
	Name    string
	Created time.Time
}

// CreateMinter adds a minter. Its secret cannot be had again.
func (s *Store) CreateMinter(ctx context.Context, project Project, name string) (minter Minter, secret string, err error) {
	secret = newSecret(minterPrefix)
	row, err := s.createCredential(ctx, credential{owner: project.Owner(), kind: kindMinter, name: name, secret: secret})
	if err != nil {
		return Minter{}, "", err
	}
	return minterFromRow(row), secret, nil
}

// Minters lists a project's active minters, oldest first.
func (s *Store) Minters(ctx context.Context, project Project) (minters []Minter, err error) {
	stored, err := activeCredentials(ctx, s.read, project.Owner(), kindMinter)
	for _, row := range stored {
		minters = append(minters, minterFromRow(row))
	}
	return minters, err
}

// RevokeMinter ends one of the project's minters for good, and returns its name.
func (s *Store) RevokeMinter(ctx context.Context, project Project, id MinterID) (name string, err error) {
	err = s.change(ctx, func(q *rows.Queries) error {
		name, err = revokeCredential(ctx, q, project.Owner(), kindMinter, int64(id))
		return err
	}, AboutMinters)
	return name, err
}

// MinterBySecret returns, from memory, the active minter with this secret.
func (s *Store) MinterBySecret(secret string) (Minter, bool) {
	minter, found := s.current.Load().minters[string(hashOf(secret))]
	return minter, found
}

// MinterIsActive reports, from memory, whether a minter has not been revoked.
func (s *Store) MinterIsActive(id MinterID) bool { return s.current.Load().activeMinters[id] }

func minterFromRow(row rows.Credential) Minter {
	return Minter{MinterID(row.ID), event.ProjectID(row.ProjectID), row.Name, fromUnix(row.CreatedAt)}
}
