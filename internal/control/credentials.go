package control

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Generated secrets begin with these, so that people and secret scanners recognise them. Presets need not.
const (
	KeyPrefix   = "plk_"
	TokenPrefix = "plt_"

	minterPrefix  = "plm_"
	analystPrefix = "plq_"
	sessionPrefix = "pls_"
	linkPrefix    = "pll_"
)

const (
	kindKey     = "key"
	kindDSN     = "dsn"
	kindMinter  = "minter"
	kindAnalyst = "analyst"
	kindToken   = "token"
	kindSession = "session"
)

// Owner is what a key or token belongs to.
type Owner struct {
	Organisation OrganisationID
	Project      event.ProjectID // 0 for the whole organisation
}

// Owner returns the project as the owner of keys and tokens.
func (p Project) Owner() Owner { return Owner{p.Organisation, p.ID} }

// credential is a key or token to be stored.
type credential struct {
	owner              Owner
	kind, name, secret string
	role               Role
	services           []string
	preset, spendsLLM  bool
}

func newSecret(prefix string) string {
	const (
		alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		length   = 40
	)
	secret := []byte(prefix)
	for len(secret) < len(prefix)+length {
		var random [1]byte
		_, _ = rand.Read(random[:]) // never fails
		// Passing over the two values beyond the alphabet keeps every character equally likely.
		if i := int(random[0] % 64); i < len(alphabet) {
			secret = append(secret, alphabet[i])
		}
	}
	return string(secret)
}

func hashOf(secret string) []byte {
	hash := sha256.Sum256([]byte(secret))
	return hash[:]
}

func (s *Store) createCredential(ctx context.Context, c credential) (row rows.Credential, err error) {
	err = s.change(ctx, func(q *rows.Queries) error {
		if c.owner.Project != 0 {
			if project, exists := s.Project(c.owner.Project); !exists || project.Owner() != c.owner {
				return ErrNotFound
			}
		}
		row, err = addAndReadCredential(ctx, q, c)
		return err
	})
	return row, err
}

func addAndReadCredential(ctx context.Context, q *rows.Queries, c credential) (rows.Credential, error) {
	if err := addCredential(ctx, q, c); err != nil {
		return rows.Credential{}, err
	}
	return q.CredentialByHash(ctx, hashOf(c.secret))
}

func addCredential(ctx context.Context, q *rows.Queries, c credential) error {
	if err := checkName(c.name); err != nil {
		return err
	}
	services, err := json.Marshal(c.services)
	if err != nil {
		return err
	}
	id, err := nextID(ctx, q, "credentials")
	if err != nil {
		return err
	}
	return q.AddCredential(ctx, rows.AddCredentialParams{
		ID:             id,
		OrganisationID: int64(c.owner.Organisation),
		ProjectID:      int64(c.owner.Project),
		Kind:           c.kind,
		Name:           c.name,
		Sha256:         hashOf(c.secret),
		Role:           string(c.role),
		Services:       string(services),
		SpendsLlm:      c.spendsLLM,
		Preset:         c.preset,
		CreatedAt:      time.Now().Unix(),
	})
}

func activeCredentials(ctx context.Context, q *rows.Queries, owner Owner, kind string) ([]rows.Credential, error) {
	return q.ActiveCredentialsOf(ctx, rows.ActiveCredentialsOfParams{
		OrganisationID: int64(owner.Organisation), ProjectID: int64(owner.Project), Kind: kind,
	})
}

func revokeCredential(ctx context.Context, q *rows.Queries, owner Owner, kind string, id int64) (name string, err error) {
	return found(q.RevokeCredential(ctx, rows.RevokeCredentialParams{
		ID: id, OrganisationID: int64(owner.Organisation), ProjectID: int64(owner.Project), Kind: kind,
	}))
}
