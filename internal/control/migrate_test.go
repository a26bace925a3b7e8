package control

import (
	"fmt"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/plimsoll/plimsoll/internal/control/storetest"
)

// laterBuild returns this build's migrations, followed by more.
func laterBuild(more ...string) fs.FS {
	files := fstest.MapFS{}
	for _, name := range must(fs.Glob(embedded, "migrations/*")) {
		files[name] = &fstest.MapFile{Data: must(fs.ReadFile(embedded, name))}
	}
	for _, text := range more {
		files[fmt.Sprintf("migrations/%05d_later.sql", len(files)+1)] = &fstest.MapFile{Data: []byte("-- +goose Up\n" + text)}
	}
	return files
}

func testRollingUpgrade(t *testing.T, _ *storetest.Postgres, dsn string) {
	const additive, breaking = "-- additive\nALTER TABLE projects ADD COLUMN later BIGINT NOT NULL DEFAULT 0;", "ALTER TABLE projects DROP COLUMN name;"
	ctx, running := t.Context(), must(joined(t, dsn, "a"))
	must(running.Bootstrap(ctx, "key", "admin"))
	newer := must(openPostgres(ctx, dsn))
	defer func() { check(newer.Close()) }()

	check(newer.migrateWith(ctx, laterBuild(additive)))
	must(running.CreateProject(ctx, 1, "during the upgrade"))
	same(t, "the projects after a restart of the older build", len(must(openAt(t, dsn).Projects(ctx))), 2)
	cut := must(running.Cut(ctx))
	wantError(t, cut.CopyTo(ctx, newFile(t)), "finish the upgrade")
	check(cut.Close())

	wantError(t, newer.migrateWith(ctx, laterBuild(additive, breaking)), "stop them all first")
	running.claim.release()
	check(newer.migrateWith(ctx, laterBuild(additive, breaking)))
	_, err := Open(ctx, dsn)
	wantError(t, err, "a newer Plimsoll wrote it")
}
