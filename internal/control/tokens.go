package control

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// TokenID identifies an API token.
type TokenID int64

// Role is what a token may do where it belongs.
type Role string

// The roles. Only an admin changes anything.
const (
	Admin  Role = "admin"
	Viewer Role = "viewer"
)

// Every read of a restricted token carries its services to ClickHouse, so the list is bounded.
const (
	maxServices     = 100
	maxServiceBytes = 1024
)

// Grant is the access that a token gives.
type Grant struct {
	Owner
	Role Role
	// Services are the only ones whose records a viewer sees; nil is all. The list must not be modified.
	Services []string
}

// Token is an API token, without its secret.
type Token struct {
	Grant
	ID      TokenID
	Name    string
	Created time.Time
}

// Sees reports whether the grant gives any access to project.
func (g Grant) Sees(project Project) bool {
	return g.Organisation == project.Organisation && (g.Project == 0 || g.Project == project.ID)
}

// IsOrganisationAdmin reports whether the grant covers everything in its organisation.
func (g Grant) IsOrganisationAdmin() bool { return g.Project == 0 && g.Role == Admin }

func (g Grant) check() error {
	switch {
	case g.Role != Admin && g.Role != Viewer:
		return invalid("role must be %s or %s", Admin, Viewer)
	case g.Project == 0 && g.Role != Admin:
		return invalid("a viewer must belong to a project")
	case g.Services == nil:
		return nil
	case g.Role != Viewer:
		return invalid("only a viewer can be restricted to services")
	case len(g.Services) == 0 || len(g.Services) > maxServices:
		return invalid("services must list from 1 to %d names; leave it out to allow all", maxServices)
	}
	for _, service := range g.Services {
		if service == "" || len(service) > maxServiceBytes || strings.ContainsFunc(service, unicode.IsControl) {
			return invalid("each of services must be a name of 1 to %d bytes without control characters", maxServiceBytes)
		}
	}
	return nil
}

// CreateToken adds an API token. Its secret cannot be had again.
func (s *Store) CreateToken(ctx context.Context, name string, grant Grant) (token Token, secret string, err error) {
	if err := grant.check(); err != nil {
		return Token{}, "", err
	}
	secret = newSecret(TokenPrefix)
	row, err := s.createCredential(ctx, credential{
		owner: grant.Owner, kind: kindToken, name: name, secret: secret, role: grant.Role, services: grant.Services,
	})
	if err != nil {
		return Token{}, "", err
	}
	token, err = tokenFromRow(row)
	return token, secret, err
}

// Tokens lists the active tokens of exactly this owner, oldest first.
func (s *Store) Tokens(ctx context.Context, owner Owner) ([]Token, error) {
	stored, err := activeCredentials(ctx, s.read, owner, kindToken)
	if err != nil {
		return nil, err
	}
	return convertAll(stored, tokenFromRow)
}

// RevokeToken ends one of the owner's tokens for good. An organisation keeps its last one.
func (s *Store) RevokeToken(ctx context.Context, owner Owner, id TokenID) error {
	return s.change(ctx, func(q *rows.Queries) error {
		if err := revokeCredential(ctx, q, owner, kindToken, int64(id)); err != nil || owner.Project != 0 {
			return err
		}
		left, err := activeCredentials(ctx, q, owner, kindToken)
		if err == nil && len(left) == 0 {
			return invalid("this is the organisation's last admin token; create another before revoking it")
		}
		return err
	})
}

func tokenFromRow(row rows.Credential) (Token, error) {
	grant := Grant{Owner: Owner{OrganisationID(row.OrganisationID), event.ProjectID(row.ProjectID)}, Role: Role(row.Role)}
	err := json.Unmarshal([]byte(row.Services), &grant.Services)
	if err == nil {
		err = grant.check()
	}
	if err != nil {
		return Token{}, fmt.Errorf("the row of token %d is damaged: %s", row.ID, err.Error())
	}
	return Token{Grant: grant, ID: TokenID(row.ID), Name: row.Name, Created: fromUnix(row.CreatedAt)}, nil
}
