package control

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/event"
)

func wantReport(t *testing.T, tally *Tally, days int, want ...string) {
	t.Helper()
	var got []string
	for _, c := range must(tally.Report(t.Context(), 1, days)) {
		got = append(got, fmt.Sprintf("%s %s %q %d %d %q", c.Day, c.KeyName, c.Reason, c.Records, c.Bytes, c.Example))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// tallyAt returns a tally whose clock the test moves. It starts on 4 March in UTC, but the 5th locally.
func tallyAt(store *Store) (*Tally, *time.Time) {
	tally, now := NewTally(store, nil), time.Date(2025, 3, 5, 8, 30, 0, 0, time.FixedZone("Tokyo", 9*3600))
	tally.now = func() time.Time { return now }
	return tally, &now
}

func TestTallyAddsUpAndForgets(t *testing.T) {
	store := bootstrapped(t, storetest.Location(t))
	key, _, _ := store.IngestKey("key")
	tally, now := tallyAt(store)
	for _, example := range []string{"first", "second", "third"} {
		check(tally.Flush(t.Context()))
		tally.Accepted(1, key, event.Logs, 10, 100)
		tally.Accepted(2, key, event.Logs, 1, 1)
		tally.Refused(1, key, event.Logs, "malformed", 1, example)
	}
	*now = now.Add(time.Hour)
	tally.Refused(1, 0, event.Logs, "set_aside", 4, "")
	const latest = `2025-03-05  "set_aside" 4 0 ""`
	wantReport(t, tally, 2, latest, `2025-03-04 PLIMSOLL_INGEST_KEY "" 30 300 ""`, `2025-03-04 PLIMSOLL_INGEST_KEY "malformed" 3 0 "third"`)
	wantReport(t, tally, 1, latest)

	*now = now.AddDate(0, 0, keptDays-1)
	check(tally.Flush(t.Context()))
	wantReport(t, tally, 1000, latest)
}

func TestTallyKeepsCountsThatItCouldNotSave(t *testing.T) {
	store := bootstrapped(t, storetest.Location(t))
	tally, _ := tallyAt(store)
	tally.Accepted(1, 0, event.Logs, 1, 10)
	must(store.db.Exec("ALTER TABLE intake_counts RENAME TO away"))
	wantError(t, tally.Flush(t.Context()), "save intake counts")
	must(store.db.Exec("ALTER TABLE away RENAME TO intake_counts"))
	tally.Accepted(1, 0, event.Logs, 2, 20)

	ended, end := context.WithCancel(t.Context())
	end()
	check(tally.Run(ended))
	restarted, _ := tallyAt(store)
	wantReport(t, restarted, 1, `2025-03-04  "" 3 30 ""`)
}

func TestReportIsExactDuringFlushes(t *testing.T) {
	tally, _ := tallyAt(bootstrapped(t, storetest.Location(t)))
	var flushing sync.WaitGroup
	defer flushing.Wait()
	for sent := 1; sent <= 50; sent++ {
		tally.Accepted(1, 0, event.Logs, 1, 0)
		flushing.Go(func() { check(tally.Flush(t.Context())) })
		wantReport(t, tally, 1, fmt.Sprintf(`2025-03-04  "" %d 0 ""`, sent))
	}
}

func TestTallyMetrics(t *testing.T) {
	registry := prometheus.NewRegistry()
	tally := NewTally(openAt(t, storetest.Location(t)), registry)
	tally.Accepted(1, 1, event.Logs, 5, 900)
	tally.Refused(1, 1, event.Logs, "too_old", 2, "")
	var got []string
	for _, family := range must(registry.Gather()) {
		got = append(got, fmt.Sprint(family.GetName(), " ", family.GetMetric()[0].GetCounter().GetValue()))
	}
	want := []string{"plimsoll_intake_accepted_bytes_total 900", "plimsoll_intake_accepted_records_total 5", "plimsoll_intake_refused_records_total 2"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestExamplesAreRedactedShortText(t *testing.T) {
	got := storableExample("near password=hunter2secret \x00" + strings.Repeat("世", 1000))
	if strings.Contains(got, "hunter2") || strings.Contains(got, "\x00") || !utf8.ValidString(got) || len(got) > maxExampleBytes+10 {
		t.Errorf("got %q", got)
	}
}
