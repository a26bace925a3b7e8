package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/jobs/jobstest"
	"github.com/plimsoll/plimsoll/internal/spool"
)

func TestChecks(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for name, test := range map[string]func(*fixture){"provoked": testProvoked, "recorded": testRecordedReplicas, "grants": testMissingGrants} {
		t.Run(name, func(t *testing.T) {
			own := *f
			own.T, own.config = t, newConfig(t)
			own.config.Folders.Engine = f.config.Folders.Engine
			test(&own)
		})
	}
}

func testProvoked(f *fixture) {
	t, d := f.T, f.doctor("migrator")
	f.exec("CREATE TABLE t (n UInt64) ENGINE = MergeTree ORDER BY n", "SYSTEM STOP MERGES t", "INSERT INTO t SELECT 1", "INSERT INTO t SELECT 2", "INSERT INTO t SELECT 3")
	defer f.exec("DROP TABLE t SYNC")
	f.exec("ALTER TABLE t DELETE WHERE throwIf(n = 2, 'a secret') SETTINGS mutations_sync = 0")
	expect(t, d)
	d.limits.partsInPartition, d.limits.idleMutation = 3, 0
	has(t, expect(t, d, "mutations warning", "too-many-parts warning"), "3 parts to do, is not being worked on", "t has 3 parts, 3 of them in the partition all")
	d.limits = defaultLimits
	f.exec("SYSTEM START MERGES t")
	wait(t, "the mutation to fail", func() bool { return f.text("SELECT any(latest_fail_reason) FROM system.mutations") != "" })
	if found := expect(t, d, "mutations warning"); !strings.Contains(found, "fails with FUNCTION_THROW_IF_VALUE_IS_NON_ZERO") || strings.Contains(found, "a secret") {
		t.Errorf("got %s, want the error's name without its message", found)
	}
	f.exec("KILL MUTATION WHERE table = 't'")

	f.exec("CREATE TABLE u (n UInt64) ENGINE = MergeTree ORDER BY n", "INSERT INTO u SELECT 1")
	part := f.text("SELECT path FROM system.parts WHERE table = 'u'")
	f.exec("DETACH TABLE u SYNC")
	must(t, os.Truncate(filepath.Join(part, "data.bin"), 1))
	f.exec("ATTACH TABLE u")
	has(t, expect(t, d, "detached-parts/broken critical"), "broken-on-start_all_1_1_0")
	f.exec("DROP TABLE u SYNC")

	works := false
	d.config.Jobs.Register(jobs.Kind{Name: "backup", Run: func(context.Context, *jobs.Run) error {
		if works {
			return nil
		}
		return jobs.Fail("no room")
	}})
	jobstest.Start(t, d.config.Jobs)
	job, err := d.config.Jobs.OrderAs(t.Context(), "test", jobs.Order{Kind: "backup"})
	must(t, err)
	jobstest.Await(t, d.config.Jobs, job.ID, control.JobFailed)
	has(t, expect(t, d, "jobs warning"), "(backup): no room")
	works = true
	jobstest.Finish(t, d.config.Jobs, jobs.Order{Kind: "backup"})

	send := func(bytes int) {
		must(t, f.config.Spool.Append(spool.Entry{Project: 7, SharePercent: 100, Frames: []spool.Frame{{Signal: event.Logs, Payload: make([]byte, bytes)}}}))
	}
	send(10)
	expect(t, d)
	d.limits.spoolLag = time.Nanosecond
	has(t, expect(t, d, "spool warning"), "logs: the oldest has waited")
	d.limits = defaultLimits
	send(500)
	expect(t, d, "spool warning")
	send(350)
	expect(t, d, "spool critical")
	ctx, stop := context.WithCancel(t.Context())
	must(t, f.config.Spool.NewLoader(event.Logs, refusingSink{}, func(spool.Rejection) { stop() }).Run(ctx))
	d.limits.spoolLag = time.Nanosecond
	has(t, expect(t, d, "set-aside/refused warning"), "project 7: 1 batch")
	must(t, os.WriteFile(filepath.Join(f.config.Folders.Spool, "aside", "1.damaged"), nil, 0o600))
	d.checks = slices.Insert(d.checks, 0, Check{Name: "blind", Run: func(context.Context) (Outcome, error) { return Outcome{}, errors.New("no light") }})
	has(t, expect(t, d, "set-aside/damaged critical", "set-aside/refused warning", "checks/errors warning"), "1.damaged", "blind: no light")
}

type refusingSink struct{}

func (refusingSink) Idle() {}

func (refusingSink) Load(_ context.Context, batch spool.Batch) ([]spool.Rejection, error) {
	return []spool.Rejection{{ProjectFrame: batch.Frames[0], Records: 1}}, nil
}

// The embedded engine cannot replicate, so the checks' own SQL reads rows in tables of the system tables' structure.
func testRecordedReplicas(f *fixture) {
	f.config.Folders.Engine, f.config.Ignore = "", []string{"disk", "cancelled-queries", "long-queries"}
	t, d := f.T, f.doctor("owner")
	d.system.table, d.system.host = func(name string) string { return "recorded." + name }, "host"
	f.exec("CREATE DATABASE recorded ENGINE = Memory")
	for _, table := range []string{"replicas", "parts", "disks", "mutations", "detached_parts"} {
		f.exec(fmt.Sprintf("CREATE TABLE recorded.%s ENGINE = Memory EMPTY AS SELECT '' AS host, * FROM system.%[1]s", table))
	}
	record := func(table, columns string, rows ...string) {
		f.exec("TRUNCATE TABLE recorded."+table, fmt.Sprintf("INSERT INTO recorded.%s (%s) SELECT * FROM values((%s))", table, columns, strings.Join(rows, "), (")))
	}
	// a1 and a2 are one shard, and b1 is another, which is far smaller.
	replicas := func(a1, a2, b1 string) {
		record("replicas", "host, database, table, zookeeper_path, is_readonly, is_session_expired, zookeeper_exception, total_replicas, active_replicas",
			"'a1', 'plimsoll', 'logs', '/a/logs', "+a1, "'a2', 'plimsoll', 'logs', '/a/logs', "+a2, "'b1', 'plimsoll', 'logs', '/b/logs', "+b1,
			"'a1', 'other', 'theirs', '/theirs', 1, 1, '', 0, 0")
	}
	parts := func(a2Rows string) {
		record("parts", "host, database, table, active, disk_name, rows, bytes_on_disk",
			"'a1', 'plimsoll', 'logs', 1, 'default', 1e9, 1e12", "'a2', 'plimsoll', 'logs', 1, 'default', "+a2Rows+", 1e12", "'b1', 'plimsoll', 'logs', 1, 'default', 1e6, 1e9",
			"'a1', 'plimsoll', 'logs', 1, 's3', 0, 9e12")
	}
	disks := func(a2Free, b1Free string) {
		record("disks", "host, name, is_remote, total_space, free_space",
			"'a1', 'default', 0, 4e12, 2.95e12", "'a2', 'default', 0, 4e12, "+a2Free, "'b1', 'default', 0, 4e12, "+b1Free, "'a1', 's3', 1, 1e18, 0")
	}
	const well, cutOff = "0, 0, '', 2, 2", "1, 1, 'Coordination::Exception: Session expired', 0, 0"
	replicas(well, well, well)
	parts("0.91e9")
	disks("2.9e12", "2e12") // other programs fill half of b1
	expect(t, d)

	replicas(well, "1, 0, '', 2, 1", well)
	has(t, expect(t, d, "read-only-replicas/read-only critical"), "a2: 1 of 1 table")
	replicas(well, cutOff, well)
	has(t, expect(t, d, "read-only-replicas/read-only critical"), "a2 has no session")
	replicas(cutOff, cutOff, cutOff)
	has(t, expect(t, d, "read-only-replicas/keeper critical"), "quorum")
	replicas(well, well, "0, 0, '', 2, 1")
	expect(t, d, "read-only-replicas/absent warning")
	replicas(well, well, well)

	parts("0.89e9")
	has(t, expect(t, d, "replicas-apart/rows warning"), "logs: 1,000,000,000 rows on a1, 890,000,000 rows on a2")
	parts("1e9")
	disks("1.85e12", "2e12") // a2 keeps a tebibyte of parts that have moved
	d.memory.History = map[string][]point{}
	has(t, expect(t, d, "untracked-space/default on a2 warning", "replicas-apart/disk warning"), "2.0 TiB in use, and parts account for only 931 GiB")
	disks("2.9e12", "5e8")
	expect(t, d, "clickhouse-disks/default on b1 critical", "untracked-space/default on b1 warning")
}

func testMissingGrants(f *fixture) {
	f.config.Folders.Engine = ""
	d := f.doctor("modest")
	has(f.T, expect(f.T, d, "checks/grants warning"), "GRANT SELECT ON system.processes TO modest;", "long-queries: it needs the grant SELECT ON system.processes")
	if state := d.results["mutations"].State; state != OK {
		f.Errorf("a check that has its grant is %s", state)
	}
}

func TestDaysUntilTheDiskIsFull(t *testing.T) {
	t.Parallel()
	const gib, total = 1 << 30, 1000
	for name, c := range map[string]struct {
		used func(hour int64) int64 // in GiB
		want string
	}{
		"steady":                  {func(int64) int64 { return 900 }, "ok"},
		"slow growth":             {func(h int64) int64 { return 100 + h }, "ok"},
		"expiry takes each day's": {func(h int64) int64 { return 600 + h%24*10 }, "ok"},
		"one import":              {func(h int64) int64 { return 100 + min(h/40, 1)*600 }, "ok"},
		"growth":                  {func(h int64) int64 { return 100 + 5*h }, "warning 660 GiB of 1000 GiB free, and at 120 GiB a day it is full in 5 days"},
		"growth beside expiry":    {func(h int64) int64 { return 300 + h%24*10 + 4*h }, "warning"},
		"fast growth":             {func(h int64) int64 { return 100 + 12*h }, "critical"},
		"little left":             {func(int64) int64 { return 995 }, "warning"},
		"full":                    {func(int64) int64 { return total }, "critical"},
	} {
		d, start := &Doctor{memory: memory{History: map[string][]point{}}}, time.Now().Truncate(day)
		var outcome Outcome
		for hour := range int64(49) {
			outcome = d.judgeDisks("disk", []disk{{name: "d", total: total * gib, free: (total - c.used(hour)) * gib}}, start.Add(time.Duration(hour)*time.Hour))
			if c.want == "ok" && len(outcome.Findings) > 0 {
				t.Errorf("%s, hour %d: %s", name, hour, outcome.Note)
			}
		}
		if got := string(worst(outcome.Findings)) + strings.TrimPrefix(outcome.Note, "d:"); !strings.HasPrefix(got, c.want) || len(d.memory.History["used/d"]) != 25 {
			t.Errorf("%s: got %q from %d points, want %q", name, got, len(d.memory.History["used/d"]), c.want)
		}
	}
}

func TestExpiryAndBackups(t *testing.T) {
	t.Parallel()
	ago := func(d time.Duration) time.Time { return time.Now().Add(-d) }
	finds := func(check Check, want int) {
		t.Helper()
		if outcome, err := check.Run(t.Context()); err != nil || len(outcome.Findings) != want {
			t.Errorf("got %+v and %v, want %d findings", outcome, err, want)
		}
	}
	expiry := func(state ExpiryState) Check {
		return ExpiryCheck(func(context.Context) (ExpiryState, error) { return state, nil })
	}
	backup := func(latest time.Time, every time.Duration) Check {
		return BackupCheck(func() BackupState { return BackupState{Latest: latest, Every: every} })
	}
	failure := errors.New("no")
	finds(expiry(ExpiryState{DeletedEarly: []time.Time{ago(time.Hour)}}), 0)
	finds(expiry(ExpiryState{Failure: failure, FailingSince: ago(time.Minute)}), 0)
	finds(expiry(ExpiryState{Failure: failure, FailingSince: ago(time.Hour), Shortage: failure}), 2)
	finds(backup(time.Time{}, 0), 0)
	finds(backup(time.Time{}, day), 0)
	finds(backup(ago(7*day), 0), 0)
	finds(backup(ago(9*day), 0), 1)
	finds(backup(ago(47*time.Hour), day), 0)
	finds(backup(ago(50*time.Hour), day), 1)
}
