package control

import (
	"context"
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// snapshot is what every request needs, kept in memory. It is replaced whole and never modified.
// Credentials are found by the hash of their secret, so a lookup's timing tells nothing of one.
type snapshot struct {
	projects map[event.ProjectID]Project
	keys     map[string]Key
	tokens   map[string]Token
	dsns     map[string]DSN // by their public keys
	lines    keyLines
	activity projectsActivity

	minters       map[string]Minter
	activeMinters map[MinterID]bool

	analysts map[string]Token
}

func loadSnapshot(ctx context.Context, q *rows.Queries) (*snapshot, error) {
	projects, err := readProjects(ctx, q)
	if err != nil {
		return nil, err
	}
	credentials, err := q.ActiveCredentials(ctx)
	if err != nil {
		return nil, err
	}
	lines, err := readKeyLines(ctx, q)
	if err != nil {
		return nil, err
	}
	activity, err := readActivitySettings(ctx, q)
	if err != nil {
		return nil, err
	}
	loaded := &snapshot{
		projects: map[event.ProjectID]Project{}, keys: map[string]Key{}, tokens: map[string]Token{}, dsns: map[string]DSN{},
		lines: lines, activity: activity, minters: map[string]Minter{}, activeMinters: map[MinterID]bool{},
		analysts: map[string]Token{},
	}
	for _, project := range projects {
		loaded.projects[project.ID] = project
	}
	for _, row := range credentials {
		switch row.Kind {
		case kindKey:
			loaded.keys[string(row.Sha256)] = keyFromRow(row)
		case kindDSN:
			dsn := dsnFromRow(row)
			loaded.dsns[dsn.PublicKey] = dsn
		case kindMinter:
			loaded.minters[string(row.Sha256)], loaded.activeMinters[MinterID(row.ID)] = minterFromRow(row), true
		case kindAnalyst:
			if loaded.analysts[string(row.Sha256)], err = tokenFromRow(row); err != nil {
				return nil, err
			}
		case kindToken:
			if loaded.tokens[string(row.Sha256)], err = tokenFromRow(row); err != nil {
				return nil, err
			}
		}
	}
	return loaded, nil
}

// Project returns a project from memory.
func (s *Store) Project(id event.ProjectID) (Project, bool) {
	project, found := s.current.Load().projects[id]
	return project, found
}

// IngestKey returns, from memory, the active ingest key with this secret and its project.
func (s *Store) IngestKey(secret string) (KeyID, Project, bool) {
	key, project, found := s.KeyBySecret(secret)
	return key.ID, project, found
}

// KeyBySecret is IngestKey for those who need more of the key than its id.
func (s *Store) KeyBySecret(secret string) (Key, Project, bool) {
	current, hash := s.current.Load(), sha256.Sum256([]byte(secret))
	key, found := current.keys[string(hash[:])]
	if !found || expired(key.Expires) {
		return Key{}, Project{}, false
	}
	project, found := current.projects[key.Project]
	return key, project, found
}

// IsSecret reports whether text is, or looks like, a credential of this server, which must not be sent elsewhere.
func (s *Store) IsSecret(text string) bool {
	_, _, isKey := s.KeyBySecret(text)
	_, isToken := s.Authenticate(text)
	begins := func(prefix string) bool { return strings.HasPrefix(text, prefix) }
	return isKey || isToken || slices.ContainsFunc([]string{KeyPrefix, TokenPrefix, minterPrefix, analystPrefix, sessionPrefix}, begins)
}

// Authenticate returns, from memory, the active API token with this secret.
func (s *Store) Authenticate(secret string) (Token, bool) {
	hash := sha256.Sum256([]byte(secret))
	token, found := s.current.Load().tokens[string(hash[:])]
	return token, found
}
