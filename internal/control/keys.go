package control

import (
	"context"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// KeyID identifies an ingest key.
type KeyID int64

// Key is an ingest key, without its secret. It can only write records into its project.
type Key struct {
	ID      KeyID
	Project event.ProjectID
	Name    string
	Created time.Time
}

// CreateKey adds an ingest key. Its secret cannot be had again.
func (s *Store) CreateKey(ctx context.Context, project Project, name string) (key Key, secret string, err error) {
	secret = newSecret(KeyPrefix)
	row, err := s.createCredential(ctx, credential{owner: project.Owner(), kind: kindKey, name: name, secret: secret})
	if err != nil {
		return Key{}, "", err
	}
	return keyFromRow(row), secret, nil
}

// Keys lists a project's active ingest keys, oldest first.
func (s *Store) Keys(ctx context.Context, project Project) ([]Key, error) {
	stored, err := activeCredentials(ctx, s.read, project.Owner(), kindKey)
	keys := make([]Key, len(stored))
	for i, row := range stored {
		keys[i] = keyFromRow(row)
	}
	return keys, err
}

// RevokeKey ends one of the project's ingest keys for good.
func (s *Store) RevokeKey(ctx context.Context, project Project, id KeyID) error {
	return s.change(ctx, func(q *rows.Queries) error {
		return revokeCredential(ctx, q, project.Owner(), kindKey, int64(id))
	})
}

func keyFromRow(row rows.Credential) Key {
	return Key{ID: KeyID(row.ID), Project: event.ProjectID(row.ProjectID), Name: row.Name, Created: fromUnix(row.CreatedAt)}
}
