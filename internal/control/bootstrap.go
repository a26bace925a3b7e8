package control

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"regexp"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

// What a first start creates.
const (
	// FirstOrganisation is that of whoever runs the server.
	FirstOrganisation OrganisationID = 1

	firstProject = 1
	firstName    = "default"
)

var presetForm = regexp.MustCompile(`^\w*$`)

// Credentials is what Bootstrap made. The secrets are empty except on a first start.
type Credentials struct {
	FirstStart            bool
	IngestKey, AdminToken string
}

// Bootstrap prepares the store at every start. ingestKey and adminToken are presets, or empty.
//
// A first start creates an organisation, project 1, an ingest key and the organisation's admin token.
// Later, a new preset takes the place of the previous one; a preset that was revoked stays revoked.
func (s *Store) Bootstrap(ctx context.Context, ingestKey, adminToken string) (Credentials, error) {
	if err := checkPresets(ingestKey, adminToken); err != nil {
		return Credentials{}, err
	}
	var made Credentials
	err := s.change(ctx, func(q *rows.Queries) error {
		organisations, err := q.CountOrganisations(ctx)
		if err != nil {
			return err
		}
		if organisations == 0 {
			made = Credentials{true, cmp.Or(ingestKey, newSecret(KeyPrefix)), cmp.Or(adminToken, newSecret(TokenPrefix))}
			if err := addFirstProject(ctx, q); err != nil {
				return err
			}
		}
		if err := install(ctx, q, credential{
			owner: Owner{FirstOrganisation, firstProject}, kind: kindKey, name: firstName,
			secret: cmp.Or(made.IngestKey, ingestKey), preset: ingestKey != "", spendsLLM: true,
		}); err != nil {
			return err
		}
		if err := q.JoinPresetKeys(ctx); err != nil { // a new preset is a rotation
			return err
		}
		return install(ctx, q, credential{
			owner: Owner{Organisation: FirstOrganisation}, kind: kindToken, name: firstName, role: Admin,
			secret: cmp.Or(made.AdminToken, adminToken), preset: adminToken != "",
		})
	})
	if err != nil {
		return Credentials{}, err
	}
	return made, nil
}

func checkPresets(ingestKey, adminToken string) error {
	switch {
	case !presetForm.MatchString(ingestKey):
		return invalid("PLIMSOLL_INGEST_KEY may hold only letters, digits and _")
	case !presetForm.MatchString(adminToken):
		return invalid("PLIMSOLL_ADMIN_TOKEN may hold only letters, digits and _")
	case ingestKey != "" && ingestKey == adminToken:
		return invalid("PLIMSOLL_INGEST_KEY and PLIMSOLL_ADMIN_TOKEN must differ, or every sender would be an admin")
	}
	return nil
}

func addFirstProject(ctx context.Context, q *rows.Queries) error {
	id, err := addOrganisation(ctx, q, firstName)
	if err == nil {
		_, err = addProject(ctx, q, id, firstName)
	}
	return err
}

// install puts c in the place of any earlier preset of its kind, unless it is active already or was revoked.
func install(ctx context.Context, q *rows.Queries, c credential) error {
	if c.secret == "" {
		return nil
	}
	variable := map[string]string{kindKey: "PLIMSOLL_INGEST_KEY", kindToken: "PLIMSOLL_ADMIN_TOKEN"}[c.kind]
	if c.owner.Project != 0 {
		if _, err := readProject(ctx, q, c.owner.Project); errors.Is(err, ErrNotFound) {
			slog.WarnContext(ctx, variable+" is ignored, since project 1 has been deleted")
			return nil
		}
	}
	known, err := q.CredentialByHash(ctx, hashOf(c.secret))
	isNew := errors.Is(err, sql.ErrNoRows)
	switch {
	case isNew:
	case err != nil:
		return err
	case known.Kind != c.kind:
		return invalid("%s must be a %s, but its value is known as a %s; choose another", variable, c.kind, known.Kind)
	case known.State == "revoked":
		slog.WarnContext(ctx, variable+" was revoked and stays so; set it to a new value")
		return nil
	case known.State == "active":
		return nil
	}
	if err := q.ReplacePresets(ctx, c.kind); err != nil {
		return err
	}
	if !isNew {
		return q.RestorePreset(ctx, known.ID)
	}
	if c.preset {
		c.name = variable
	}
	return addCredential(ctx, q, c)
}
