package control

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

func TestStoredRepricingsBecomeJobs(t *testing.T) {
	t.Parallel()
	check := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := openSQLite(filepath.Join(t.TempDir(), "rows.db"))
	check(nil, err)
	files, _ := fs.Sub(embedded, "migrations")
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files, goose.WithDisableGlobalRegistry(true))
	check(nil, err)
	check(provider.UpTo(t.Context(), 19))
	check(db.ExecContext(t.Context(), `INSERT INTO organisations (id, name, created_at) VALUES (3, 'acme', 1);
		INSERT INTO projects (id, organisation_id, name, created_at, logs_days, ingest_bytes_per_second, spool_share_percent, concurrent_reads, reads_per_minute)
			VALUES (7, 3, 'shop', 1, 30, 1, 1, 1, 1);
		INSERT INTO counters VALUES ('repricings', 6);
		INSERT INTO repricings VALUES (4, 7, 10, 20, 'a"b\*', '{"Calls":2}', 'ann', 100, 200), (5, 7, 10, 20, '', '{"Applied":10,"Counted":15}', 'ann', 300, 0),
			(6, 7, 10, 20, '', '{}', 'ann', 400, 0)`))
	check(nil, sqliteFile{db}.migrate(t.Context()))
	s := &Store{db: db, place: sqliteFile{db}, read: rows.New(db)}
	defer func() { check(nil, s.Close()) }()

	check(s.CreateJob(t.Context(), Job{Kind: "next"}))
	all, err := s.Jobs(t.Context(), JobFilter{}, 10)
	check(nil, err)
	var got string
	for _, job := range all {
		got += fmt.Sprintln(job.ID, job.Kind, job.Organisation, job.Subject, job.From, job.To, job.State, job.Progress, string(job.Saved), job.Locks)
	}
	const want = `7 next 0  0 0 waiting 0 null []
6 repricing 3  10 20 waiting 0 {} [data/7/llm llm_new_prices]
5 repricing 3  10 20 running 0 {"Applied":10,"Counted":15} [data/7/llm llm_new_prices]
4 repricing 3 a"b\* 10 20 done 1 {"Calls":2} [data/7/llm llm_new_prices]
`
	if got != want {
		t.Errorf("the jobs are\n%swant\n%s", got, want)
	}
	if within, err := s.IsWithinRepricingStep(t.Context(), 7); !within || err != nil {
		t.Errorf("the interrupted step was forgotten: %v", err)
	}
}
