package control

import (
	"context"
	"encoding/hex"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// DSN is a key that ships inside applications, and so is no secret. It can only write Sentry's protocol.
type DSN struct {
	ID        KeyID
	Project   event.ProjectID
	Name      string // of the service that its events belong to, unless they name one
	PublicKey string
}

// CreateDSN adds a DSN.
func (s *Store) CreateDSN(ctx context.Context, project Project, name string) (DSN, error) {
	row, err := s.createCredential(ctx, credential{owner: project.Owner(), kind: kindDSN, name: name, secret: newSecret("")})
	if err != nil {
		return DSN{}, err
	}
	return dsnFromRow(row), nil
}

// DSNs lists a project's active DSNs, oldest first.
func (s *Store) DSNs(ctx context.Context, project Project) (dsns []DSN, err error) {
	stored, err := activeCredentials(ctx, s.read, project.Owner(), kindDSN)
	for _, row := range stored {
		dsns = append(dsns, dsnFromRow(row))
	}
	return dsns, err
}

// RevokeDSN ends one of the project's DSNs for good, and returns its name.
func (s *Store) RevokeDSN(ctx context.Context, project Project, id KeyID) (name string, err error) {
	err = s.change(ctx, func(q *rows.Queries) error {
		name, err = revokeCredential(ctx, q, project.Owner(), kindDSN, int64(id))
		return err
	})
	return name, err
}

// DSN returns, from memory, the active DSN with this public key and its project.
func (s *Store) DSN(publicKey string) (DSN, Project, bool) {
	current := s.current.Load()
	dsn := current.dsns[publicKey]
	project, found := current.projects[dsn.Project]
	return dsn, project, found
}

// dsnFromRow takes the public key from the hash of a secret that nobody was told. So the key can be
// shown again, and no lookup of a secret by its hash can ever find it.
func dsnFromRow(row rows.Credential) DSN {
	return DSN{KeyID(row.ID), event.ProjectID(row.ProjectID), row.Name, hex.EncodeToString(row.Sha256[:16])}
}
