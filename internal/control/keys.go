package control

import (
	"cmp"
	"context"
	"slices"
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
	Expires time.Time // zero unless it was rotated
	// SpendsLLM is the right to call a provider with the credential that the project has stored for it.
	SpendsLLM bool
}

// CreateKey adds an ingest key. Its secret cannot be had again.
func (s *Store) CreateKey(ctx context.Context, project Project, name string, spendsLLM bool) (key Key, secret string, err error) {
	secret = newSecret(KeyPrefix)
	row, err := s.createCredential(ctx, credential{owner: project.Owner(), kind: kindKey, name: name, secret: secret, spendsLLM: spendsLLM})
	if err != nil {
		return Key{}, "", err
	}
	return keyFromRow(row), secret, nil
}

// Keys lists a project's active ingest keys, oldest first.
func (s *Store) Keys(ctx context.Context, project Project) ([]Key, error) {
	return activeKeys(ctx, s.read, project)
}

func activeKeys(ctx context.Context, q *rows.Queries, project Project) (keys []Key, err error) {
	stored, err := activeCredentials(ctx, q, project.Owner(), kindKey)
	for _, row := range stored {
		if key := keyFromRow(row); !expired(key.Expires) {
			keys = append(keys, key)
		}
	}
	return keys, err
}

func activeKey(ctx context.Context, q *rows.Queries, project Project, id KeyID) (Key, error) {
	keys, err := activeKeys(ctx, q, project)
	if i := slices.IndexFunc(keys, func(k Key) bool { return k.ID == id }); i >= 0 {
		return keys[i], nil
	}
	return Key{}, cmp.Or(err, ErrNotFound)
}

// SetKeySpendsLLM gives or takes that right of one of the project's ingest keys.
func (s *Store) SetKeySpendsLLM(ctx context.Context, project Project, id KeyID, spends bool) (key Key, err error) {
	err = s.change(ctx, func(q *rows.Queries) error {
		if key, err = activeKey(ctx, q, project, id); err != nil {
			return err
		}
		key.SpendsLLM = spends
		return q.SetKeySpendsLLM(ctx, rows.SetKeySpendsLLMParams{ID: int64(id), SpendsLlm: spends})
	})
	return key, err
}

// RevokeKey ends one of the project's ingest keys for good, and returns its name.
func (s *Store) RevokeKey(ctx context.Context, project Project, id KeyID) (name string, err error) {
	err = s.change(ctx, func(q *rows.Queries) error {
		name, err = revokeCredential(ctx, q, project.Owner(), kindKey, int64(id))
		return err
	})
	return name, err
}

// RotateKey adds a key with the name and rights of an old one, which ends after grace, or sooner if it already would.
func (s *Store) RotateKey(ctx context.Context, project Project, id KeyID, grace time.Duration) (key Key, secret string, err error) {
	secret = newSecret(KeyPrefix)
	err = s.change(ctx, func(q *rows.Queries) error {
		old, err := activeKey(ctx, q, project, id)
		if err != nil {
			return err
		}
		if err := retire(ctx, q, project, old, grace); err != nil {
			return err
		}
		row, err := addAndReadCredential(ctx, q, credential{owner: project.Owner(), kind: kindKey, name: old.Name, secret: secret, spendsLLM: old.SpendsLLM})
		if err != nil {
			return err
		}
		key = keyFromRow(row)
		return q.AddKeySuccessor(ctx, rows.AddKeySuccessorParams{KeyID: row.ID, FirstID: int64(s.FirstKey(id))})
	})
	return key, secret, err
}

func retire(ctx context.Context, q *rows.Queries, project Project, key Key, grace time.Duration) (err error) {
	if end := time.Now().Add(grace); grace <= 0 {
		_, err = revokeCredential(ctx, q, project.Owner(), kindKey, int64(key.ID))
	} else if key.Expires.IsZero() || end.Before(key.Expires) {
		err = q.ExpireCredential(ctx, rows.ExpireCredentialParams{ID: int64(key.ID), ExpiresAt: end.Unix()})
	}
	return err
}

func keyFromRow(row rows.Credential) Key {
	return Key{KeyID(row.ID), event.ProjectID(row.ProjectID), row.Name, fromUnix(row.CreatedAt), fromUnix(row.ExpiresAt), row.SpendsLlm}
}
