package control

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestDeletingAProjectKnowsEveryTable(t *testing.T) {
	t.Parallel()
	store, err := Open(t.Context(), filepath.Join(t.TempDir(), "control.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = store.Close() }()
	tables, err := store.db.QueryContext(t.Context(), "SELECT t.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table' AND c.name = 'project_id'")
	if err != nil {
		t.Fatal(err)
	}
	// These stay on purpose, go with another table, or are left to the job.
	known := slices.Concat(projectTables, []string{"audit_entries", "credentials", "erasures", "issue_watermarks", "source_scripts", "jobs"})
	seen := 0
	for ; tables.Next(); seen++ {
		var name string
		if err := tables.Scan(&name); err != nil || !slices.Contains(known, name) {
			t.Errorf("the rows of %s would outlive their project (%v)", name, err)
		}
	}
	if seen != len(known) {
		t.Errorf("%d tables have a project, and %d are known", seen, len(known))
	}
}
