package harness

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
)

// addTables gives a new data folder the embedded engine's empty tables, since making them is a third of the work of a start.
func (s *Suite) addTables(t *testing.T, options Options) {
	t.Helper()
	namesServer := func(setting string) bool {
		return strings.HasPrefix(setting, "--clickhouse") || strings.HasPrefix(setting, "PLIMSOLL_CLICKHOUSE")
	}
	if slices.ContainsFunc(slices.Concat(options.Args, options.Env), namesServer) {
		return
	}
	tables := filepath.Join(s.dir, "tables")
	s.makeTables.Do(func() {
		migrated := clickhousetest.Start(t)
		migrated.Kill()
		Check(t, os.CopyFS(tables, os.DirFS(filepath.Join(migrated.Dir, "data"))))
	})
	Check(t, os.Mkdir(filepath.Join(options.Data, "clickhouse"), 0o700))
	Check(t, os.CopyFS(filepath.Join(options.Data, "clickhouse", "data"), os.DirFS(tables)))
}
