package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/jobs/jobstest"
)

// hang starts a query over a table whose client stops reading, so that ClickHouse is stuck in a write and sees no KILL.
func (f *fixture) hang(table string) (release func()) {
	ctx, cancel := context.WithCancel(f.Context())
	reading := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		sql := "SELECT randomString(100000) FROM " + table + " SETTINGS max_block_size = 200, max_threads = 1"
		_ = f.owner.Query(ctx, clickhouse.Statement{Name: "hung", SQL: sql}, func(clickhouse.Row) error {
			close(reading)
			<-ctx.Done()
			return ctx.Err()
		})
	})
	<-reading
	release = func() { cancel(); running.Wait() }
	f.Cleanup(release)
	return release
}

func TestAHungQueryLeavesCopiesOfMovedParts(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.exec("CREATE TABLE events (day UInt8, n UInt64) ENGINE = MergeTree PARTITION BY day ORDER BY n SETTINGS old_parts_lifetime = 0")
	for day := 1; day <= 5; day++ {
		f.exec(fmt.Sprintf("INSERT INTO events SELECT %d, number FROM numbers(2000)", day))
	}
	d := f.doctor("migrator")
	jobstest.Start(t, d.config.Jobs)
	fix := func() string {
		var receipt QuarantineReceipt
		must(t, json.Unmarshal(jobstest.Finish(t, d.config.Jobs, jobs.Order{Kind: quarantineJob}).Result, &receipt))
		return fmt.Sprint("moved ", receipt.Parts, ", left ", receipt.Left)
	}
	pathOf := func(day int) string {
		return f.text(fmt.Sprintf("SELECT path FROM system.parts WHERE table = 'events' AND active AND partition = '%d'", day))
	}
	expect(t, d)

	release := f.hang("events")
	local := filepath.Dir(filepath.Clean(pathOf(1)))
	f.exec("ALTER TABLE events MOVE PARTITION 1 TO DISK 'cold'", "ALTER TABLE events MOVE PARTITION 2 TO DISK 'cold'",
		"ALTER TABLE events MOVE PARTITION 3 TO DISK 'cold'", "ALTER TABLE events DELETE IN PARTITION 4 WHERE n < 1000")
	expect(t, d) // any query may hold parts for a while
	has(t, fix(), "moved 0", "the query hung-")

	d.limits.longQuery, d.limits.cancelledQuery, d.limits.inactivePart = 0, 0, 0
	has(t, expect(t, d, "long-queries warning", "inactive-parts warning", "untracked-space/copies warning"), "hung-", "old copies of 3 parts", filepath.Join(local, "1_1_1_0"))
	f.exec("KILL QUERY WHERE query_id LIKE 'hung-%' ASYNC")
	expect(t, d, "cancelled-queries critical", "inactive-parts warning", "untracked-space/copies warning")

	// One live copy is damaged, one folder has no live copy, and one is a merge's.
	damaged, err := os.ReadFile(filepath.Join(pathOf(3), "data.bin"))
	must(t, err)
	damaged[len(damaged)/2] ^= 0xff
	must(t, os.WriteFile(filepath.Join(pathOf(3), "data.bin"), damaged, 0o600))
	for _, name := range []string{"9_9_9_0", "tmp_merge_5_5_5_1"} {
		must(t, os.CopyFS(filepath.Join(local, name), os.DirFS(pathOf(5))))
	}
	has(t, fix(), "moved 2", "{events 3_3_3_0 its live copy 3_3_3_0_6 is damaged", "{events 9_9_9_0 no live part has its rows}")
	for _, kept := range []string{"3_3_3_0", "9_9_9_0", "tmp_merge_5_5_5_1", "5_5_5_0", "../../../../quarantine/events/1_1_1_0"} {
		_, err := os.Stat(filepath.Join(local, kept, "data.bin"))
		must(t, err)
	}

	release()
	d.limits = defaultLimits
	wait(t, "ClickHouse to delete the copy that was left", func() bool {
		_, err := os.Stat(filepath.Join(local, "3_3_3_0"))
		return err != nil
	})
	has(t, expect(t, d, "untracked-space/parts warning", "quarantine warning"), "still holds 2 parts")
	must(t, os.RemoveAll(filepath.Join(local, "9_9_9_0")))
	d.limits.strayBytes = 5000
	must(t, os.Chtimes(filepath.Join(local, "tmp_merge_5_5_5_1", "data.bin"), time.Time{}, time.Now().Add(-2*time.Hour)))
	has(t, expect(t, d, "untracked-space/files warning", "quarantine warning"), "tmp_merge_5_5_5_1: ")
	d.limits = defaultLimits

	f.exec("ALTER TABLE events DETACH PARTITION 2")
	receipt, err := d.emptyQuarantine(t.Context())
	must(t, err)
	has(t, fmt.Sprint(receipt.Parts, receipt.Left), "1 [{events 2_2_2_0 its live copy has been detached")
	expect(t, d, "detached-parts/detached warning", "quarantine warning")
	f.exec("ALTER TABLE events ATTACH PARTITION 2")
	_, err = d.emptyQuarantine(t.Context())
	must(t, err)
	expect(t, d)
	has(t, f.text("SELECT (count(), sum(n)) FROM events WHERE day != 3"), "(7000,7496500)")
}
