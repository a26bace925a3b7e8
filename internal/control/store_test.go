package control

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/event"
)

func must[Value any](value Value, err error) Value {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got error %v, want one line with %q", err, part)
	}
}

// newFile is for what concerns SQLite alone. It has characters that mean something in a URL.
func newFile(t *testing.T) string { return filepath.Join(t.TempDir(), "a b?c#%41.db") }

func openAt(t *testing.T, path string) *Store {
	store := must(Open(t.Context(), path))
	t.Cleanup(func() { check(store.Close()) })
	return store
}

func bootstrapped(t *testing.T, path string) *Store {
	store := openAt(t, path)
	must(store.Bootstrap(t.Context(), "key", "admin"))
	return store
}

func TestFilesAreDurablePrivateAndHoldNoSecret(t *testing.T) {
	path := newFile(t)
	store := openAt(t, path)
	made := must(store.Bootstrap(t.Context(), "", ""))

	var settings string
	check(store.db.QueryRow("SELECT journal_mode || synchronous FROM pragma_journal_mode, pragma_synchronous").Scan(&settings))
	if settings != "wal2" {
		t.Errorf("journal mode and synchronous are %s", settings)
	}
	for _, name := range []string{path, path + "-wal", path + "-shm"} {
		if mode := must(os.Stat(name)).Mode().Perm(); mode != 0o600 {
			t.Errorf("%s has mode %o", name, mode)
		}
		if content := string(must(os.ReadFile(name))); strings.Contains(content, made.IngestKey) || strings.Contains(content, made.AdminToken) {
			t.Errorf("%s holds a secret", name)
		}
	}
}

func TestOpenRefusesWhatItCannotRead(t *testing.T) {
	for damage, cause := range map[string]string{
		"INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)": "a newer Plimsoll",
		"UPDATE migration_checksums SET sha256 = 'other'":                          "migration 1 differs",
		"UPDATE credentials SET services = '[]' WHERE kind = 'token'":              "is damaged",
	} {
		path := storetest.Location(t)
		store := bootstrapped(t, path)
		must(store.db.Exec(damage))
		check(store.Close())
		_, err := Open(t.Context(), path)
		wantError(t, err, cause)
	}
}

func TestOpenRecordsAChecksumThatACrashLeftOut(t *testing.T) {
	path := storetest.Location(t)
	store := openAt(t, path)
	must(store.db.Exec("DELETE FROM migration_checksums"))
	check(store.Close())
	if len(must(openAt(t, path).read.MigrationChecksums(t.Context()))) == 0 {
		t.Error("no checksum was recorded")
	}
}

func TestChangesApplyAtOnceAndLast(t *testing.T) {
	path := storetest.Location(t)
	store := bootstrapped(t, path)
	want := must(store.UpdateProject(t.Context(), 1, func(p *Project) {
		p.Name, p.Retention.LogsDays, p.Limits = "shop", 7, Limits{1 << 35, 20, 3, 60, 5000}
	}))
	_, err := store.UpdateProject(t.Context(), 1, func(p *Project) { p.Name, p.Retention.LogsDays = "lost", 0 })
	wantError(t, err, "logs_days: must be from 1 to 36500")
	if _, got, _ := store.IngestKey("key"); got != want {
		t.Errorf("the key sees %+v, want %+v", got, want)
	}
	check(store.Close())
	if got, _ := openAt(t, path).Project(1); got != want {
		t.Errorf("after a restart %+v, want %+v", got, want)
	}
}

func TestUnreadableProjectIsAnError(t *testing.T) {
	for days, location := range map[string]string{"0": storetest.Location(t), "'soon'": newFile(t)} {
		store := bootstrapped(t, location)
		must(store.db.Exec("UPDATE projects SET logs_days = " + days))
		projects, err := store.Projects(t.Context())
		if _, blamesCaller := errors.AsType[InvalidError](err); err == nil || blamesCaller {
			t.Errorf("logs_days %s gave %v, %v", days, projects, err)
		}
	}
}

func TestProjectIDsAreNeverReused(t *testing.T) {
	store := bootstrapped(t, storetest.Location(t))
	var creating sync.WaitGroup
	for i := range 8 {
		creating.Go(func() { must(store.CreateProject(t.Context(), 1, fmt.Sprint("project ", i))) })
	}
	creating.Wait()
	must(store.db.Exec("DELETE FROM projects WHERE id = 9"))
	if next := must(store.CreateProject(t.Context(), 1, "next")); next.ID != 10 || len(must(store.Projects(t.Context()))) != 9 {
		t.Errorf("the next id is %d among %v", next.ID, must(store.Projects(t.Context())))
	}
}

func TestAdoptOnce(t *testing.T) {
	store := openAt(t, storetest.Location(t))
	must(store.Bootstrap(t.Context(), "", ""))
	found := map[event.ProjectID]Retention{1: {LogsDays: 400}, 7: {LogsDays: 14}}
	survey := func() (map[event.ProjectID]Retention, error) { return found, nil }
	check(store.AdoptOnce(t.Context(), survey))
	found[9] = Retention{LogsDays: 90}
	check(store.AdoptOnce(t.Context(), survey))
	must(store.CreateProject(t.Context(), 1, "new"))

	var got []string
	for _, p := range must(store.Projects(t.Context())) {
		got = append(got, fmt.Sprint(p.ID, ":", p.Retention.LogsDays))
	}
	if fmt.Sprint(got) != "[1:400 7:30 8:30]" {
		t.Errorf("projects and their days: %v", got)
	}
}
