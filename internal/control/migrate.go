package control

import (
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

// migrate applies each pending migration in a transaction of its own.
func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect) error {
	files, err := fs.Sub(embedded, "migrations")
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
	if applied > known {
		return fmt.Errorf("a newer Plimsoll wrote it (schema %d; this build reads up to %d), so upgrade Plimsoll", applied, known)
	}
	checksums, err := checksumsOf(files, provider.ListSources())
	if err != nil {
		return err
	}
	q := rows.New(db)
	if applied > 0 {
		if err := verifyChecksums(ctx, q, checksums); err != nil {
			return err
		}
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	// Every start does this, which covers a crash between a migration and its checksum.
	for version, checksum := range checksums {
		if err := q.AddMigrationChecksum(ctx, rows.AddMigrationChecksumParams{Version: version, Sha256: checksum}); err != nil {
			return err
		}
	}
	return nil
}

func checksumsOf(files fs.FS, sources []*goose.Source) (map[int64]string, error) {
	checksums := map[int64]string{}
	for _, source := range sources {
		text, err := fs.ReadFile(files, source.Path)
		if err != nil {
			return nil, err
		}
		checksums[source.Version] = fmt.Sprintf("%x", sha256.Sum256(text))
	}
	return checksums, nil
}

func verifyChecksums(ctx context.Context, q *rows.Queries, checksums map[int64]string) error {
	recorded, err := q.MigrationChecksums(ctx)
	if err != nil {
		return err
	}
	for _, migration := range recorded {
		if migration.Sha256 != checksums[migration.Version] {
			return fmt.Errorf("its migration %d differs from this build's; run the build that made it", migration.Version)
		}
	}
	return nil
}
