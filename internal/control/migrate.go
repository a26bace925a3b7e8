package control

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

//go:embed migrations/*.sql
var embedded embed.FS

// additiveMark is a line of a migration after which the build before can still use the row store.
const additiveMark = "\n-- additive\n"

// migration is what is recorded of a file.
type migration struct {
	checksum string
	additive bool
}

// migrate applies each pending migration in a transaction of its own. It calls alone before any that is not additive.
func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, source fs.FS, alone func() error) error {
	files, err := fs.Sub(source, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	applied, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	q := rows.New(db)
	if applied > known {
		if additive, err := q.AdditiveMigrationsAfter(ctx, known); err != nil || additive != applied-known {
			return cmp.Or(err, fmt.Errorf("a newer Plimsoll wrote it (schema %d; this build reads up to %d), so upgrade Plimsoll", applied, known))
		}
	}
	migrations, err := readMigrations(files, provider.ListSources())
	if err == nil && applied > 0 {
		err = verifyChecksums(ctx, q, migrations, known)
	}
	for version := applied + 1; version <= known && err == nil; version++ {
		if !migrations[version].additive {
			err = alone()
		}
	}
	if err == nil {
		_, err = provider.Up(ctx)
	}
	// Every start does this, which covers a crash between a migration and its record.
	for version, m := range migrations {
		if err == nil {
			err = q.AddMigrationChecksum(ctx, rows.AddMigrationChecksumParams{Version: version, Sha256: m.checksum})
		}
		if err == nil && m.additive {
			err = q.AddAdditiveMigration(ctx, version)
		}
	}
	return err
}

func readMigrations(files fs.FS, sources []*goose.Source) (map[int64]migration, error) {
	migrations := map[int64]migration{}
	for _, source := range sources {
		text, err := fs.ReadFile(files, source.Path)
		if err != nil {
			return nil, err
		}
		migrations[source.Version] = migration{fmt.Sprintf("%x", sha256.Sum256(text)), bytes.Contains(text, []byte(additiveMark))}
	}
	return migrations, nil
}

func verifyChecksums(ctx context.Context, q *rows.Queries, migrations map[int64]migration, known int64) error {
	recorded, err := q.MigrationChecksums(ctx)
	if err != nil {
		return err
	}
	for _, migration := range recorded {
		if migration.Version <= known && migration.Sha256 != migrations[migration.Version].checksum {
			return fmt.Errorf("its migration %d differs from this build's; run the build that made it", migration.Version)
		}
	}
	return nil
}
