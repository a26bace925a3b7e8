package lifecycle_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/lifecycle"
)

func TestMain(m *testing.M) {
	engine.RunIfChild()
	os.Exit(m.Run())
}

const diskBytes = 1 << 40

// fixture is an expiry with its settings and its disk.
type fixture struct {
	*clickhousetest.Server
	t      *testing.T
	expiry *lifecycle.Expiry

	kept       map[event.ProjectID]control.Retention
	unreadable error
	onRead     func() // called before each read of the settings
	free       uint64

	issuesBefore map[event.ProjectID]time.Time
	early        []control.EarlyDeletion
}

func (f *fixture) Projects(context.Context) (projects []control.Project, err error) {
	f.onRead()
	for id, retention := range f.kept {
		projects = append(projects, control.Project{ID: id, Retention: retention})
	}
	return projects, f.unreadable
}

func (f *fixture) ExpireIssues(_ context.Context, project event.ProjectID, before time.Time) error {
	f.issuesBefore[project] = before
	return nil
}

func (f *fixture) NoteEarlyDeletion(_ context.Context, deletion control.EarlyDeletion) error {
	f.early = append(f.early, deletion)
	return nil
}

func (f *fixture) restart(keepFree int) {
	f.expiry = lifecycle.NewExpiry(f.Cluster, f, lifecycle.Disk{
		Ballast: filepath.Join(f.t.TempDir(), "ballast"), KeepFreePercent: keepFree, Space: func() (uint64, uint64, error) { return f.free, diskBytes, nil },
	})
}

func (f *fixture) keepLogs(days map[event.ProjectID]int) {
	clear(f.kept)
	for project, kept := range days {
		f.kept[project] = control.Retention{LogsDays: kept}
	}
}

func (f *fixture) once() {
	f.t.Helper()
	if err := f.expiry.Once(f.t.Context()); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) await(condition string) {
	f.t.Helper()
	for deadline, tick := time.Now().Add(time.Minute), time.Tick(20*time.Millisecond); f.Text(f.t, condition) != "1"; <-tick {
		if time.Now().After(deadline) {
			f.t.Fatal("never true: ", condition)
		}
	}
}

const unfinished = "SELECT count() FROM system.mutations WHERE NOT is_done"

func (f *fixture) settle() {
	f.t.Helper()
	for f.once(); f.expiry.State().Deleting; f.once() {
		f.await("SELECT (" + unfinished + ") = 0")
	}
}

func (f *fixture) want(sql, want string) {
	f.t.Helper()
	if got := f.Text(f.t, sql); got != want {
		f.t.Errorf("%s is %s, want %s", sql, got, want)
	}
}

// addLogs takes pairs of a project and an age in hours.
func (f *fixture) addLogs(rows string) {
	f.Exec(f.t, `INSERT INTO log_events (project, retention_class, minute, position)
		SELECT row.1, 30, now() - toIntervalHour(row.2), row.2 FROM (SELECT arrayJoin([`+rows+`]) AS row)`)
}

const logsLeft = "SELECT arraySort(groupArray((project, position))) FROM log_events"

func TestExpiry(t *testing.T) {
	server := clickhousetest.Start(t)
	for name, test := range map[string]func(*fixture){
		"signals expire by their own settings": signalsExpireByTheirOwnSettings,
		"projects share partitions":            projectsSharePartitions,
		"lengthening saves what is left":       lengtheningSavesWhatIsLeft,
		"a failure is shown and spreads not":   aFailureIsContained,
		"the oldest days go early if chosen":   oldestDaysGoEarly,
	} {
		t.Run(name, func(t *testing.T) {
			f := &fixture{Server: server, t: t, onRead: func() {}, kept: map[event.ProjectID]control.Retention{}, issuesBefore: map[event.ProjectID]time.Time{}}
			f.restart(0)
			for table := range strings.FieldsSeq(f.Text(t, "SELECT arrayStringConcat(groupUniqArray(table), ' ') FROM system.parts WHERE active AND table != 'migrations'")) {
				f.Exec(t, "TRUNCATE TABLE "+table)
			}
			test(f)
		})
	}
}

func signalsExpireByTheirOwnSettings(f *fixture) {
	t := f.t
	f.Exec(t, "INSERT INTO error_events (project, minute, position) SELECT 1, now() - toIntervalDay(days), arrayJoin([0, 5, 9]) AS days")
	f.Exec(t, "INSERT INTO span_rollups (project, retention_class, minute, resolution) SELECT 1, arrayJoin([0, 14]), now() - toIntervalDay(days), arrayJoin([1, 40, 100]) AS days")
	activity := []string{"activity_events", "activity_feed", "activity_rollups", "activity_ids"}
	for _, table := range activity { // whose months are cut by the day; project 9 is unknown to the settings
		f.Exec(t, "INSERT INTO "+table+" (project, minute) SELECT arrayJoin([1, 9]), now() - toIntervalDay(number) FROM numbers(45)")
	}
	metrics := []string{"metric_samples", "metric_series", "metric_metadata"}
	for _, table := range metrics { // project 9 shares only the partitions of odd days
		f.Exec(t, "INSERT INTO "+table+" (project, minute) SELECT arrayJoin(if(number % 2, [1, 9], [1])), now() - toIntervalDay(number) FROM numbers(8)")
	}
	f.kept[1] = control.Retention{MetricsDays: 4, LogsDays: 1, SpansDays: 30, RollupsDays: 60, ErrorsDays: 7, ActivityDays: 2}
	f.settle()
	f.want("SELECT arraySort(groupArray(position)) FROM error_events", "[0,5]")
	f.want("SELECT arraySort(groupArray((retention_class, resolution))) FROM span_rollups", "[(0,1),(0,40),(14,1)]")
	for _, table := range activity {
		f.want("SELECT [countIf(project = 1), countIf(project = 9)] FROM "+table, "[3,45]")
	}
	for _, table := range metrics {
		f.want("SELECT [countIf(project = 1), countIf(project = 9)] FROM "+table, "[5,4]")
	}
	if age := time.Since(f.issuesBefore[1]); age < 7*24*time.Hour || age > 8*24*time.Hour {
		t.Errorf("issues went that were last seen %s ago", age)
	}
}

func projectsSharePartitions(f *fixture) {
	f.addLogs("(1, 24), (1, 71), (1, 120), (2, 120), (1, 240), (2, 240), (1, 960), (9, 960)") // project 9 is unknown to the settings
	const all = "[(1,24),(1,71),(1,120),(1,240),(1,960),(2,120),(2,240),(9,960)]"
	f.keepLogs(map[event.ProjectID]int{1: 1})
	if f.unreadable = errors.New("unreadable"); !errors.Is(f.expiry.Once(f.t.Context()), f.unreadable) {
		f.t.Error("unreadable settings were no failure")
	}
	f.unreadable = nil
	f.keepLogs(map[event.ProjectID]int{1: 0, 2: -1})
	f.settle()
	f.want(logsLeft, all)

	const mutations = "SELECT count() FROM system.mutations WHERE table = 'log_events'"
	before, _ := strconv.Atoi(f.Text(f.t, mutations))
	f.keepLogs(map[event.ProjectID]int{1: 3, 2: 7})
	f.settle()
	const left = "[(1,24),(1,71),(2,120),(9,960)]"
	f.want(logsLeft, left)
	f.want(mutations, fmt.Sprint(before+1))

	// Partitions that are known to be clean are not read again, until a late row comes.
	reads := f.Admin.Queries()
	f.once()
	reads, idle := f.Admin.Queries(), f.Admin.Queries()-reads
	f.restart(0)
	if f.once(); f.Admin.Queries()-reads <= idle {
		f.t.Errorf("an idle round took %d queries, and a first one %d", idle, f.Admin.Queries()-reads)
	}
	f.addLogs("(1, 120)")
	f.settle()
	f.want(logsLeft, left)
}

func lengtheningSavesWhatIsLeft(f *fixture) {
	f.addLogs("(1, 120), (1, 240), (1, 360)")
	f.keepLogs(map[event.ProjectID]int{1: 2})
	f.onRead = func() {
		if f.Text(f.t, "SELECT count() FROM log_events") == "2" {
			f.keepLogs(map[event.ProjectID]int{1: 30})
		}
	}
	f.settle()
	f.want(logsLeft, "[(1,120),(1,240)]")

	f.onRead = func() {}
	f.addLogs("(1, 480), (2, 480)")
	f.Exec(f.t, "SYSTEM STOP MERGES log_events")
	defer f.Exec(f.t, "SYSTEM START MERGES log_events")
	for _, restarts := range []bool{false, true} {
		f.keepLogs(map[event.ProjectID]int{1: 15})
		f.once()
		f.once()
		f.want(unfinished, "1")
		if f.keepLogs(map[event.ProjectID]int{1: 30}); restarts {
			f.restart(0)
		}
		f.once()
		f.want(unfinished, "0")
	}
	f.want(logsLeft, "[(1,120),(1,240),(1,480),(2,480)]")
}

func aFailureIsContained(f *fixture) {
	f.addLogs("(1, 240)")
	f.Exec(f.t, "INSERT INTO error_events (project, minute, title) SELECT arrayJoin([1, 2]), now() - toIntervalDay(10), 'kept'")
	f.kept[1] = control.Retention{LogsDays: 2, ErrorsDays: 2}
	f.Exec(f.t, "RENAME TABLE error_events TO elsewhere")
	err := f.expiry.Once(f.t.Context())
	f.Exec(f.t, "RENAME TABLE elsewhere TO error_events")
	if state := f.expiry.State(); err == nil || state.Failure == nil || state.FailingSince.IsZero() || !state.LastRun.IsZero() {
		f.t.Errorf("a round without a table gave %v and %+v", err, state)
	}
	f.want(logsLeft, "[]")
	if f.once(); len(f.issuesBefore) > 0 {
		f.t.Error("issues went before their events")
	}
	f.settle()
	if state := f.expiry.State(); state.Failure != nil || !state.FailingSince.IsZero() || state.LastRun.IsZero() || len(f.issuesBefore) == 0 {
		f.t.Errorf("afterwards the state is %+v, and issues went before %v", state, f.issuesBefore)
	}
}

func oldestDaysGoEarly(f *fixture) {
	f.addLogs("(1, 0), (1, 24), (1, 72), (2, 96), (1, 120)")
	for _, table := range []string{"metric_samples", "llm_calls", "activity_events", "span_rollups"} {
		f.Exec(f.t, "INSERT INTO "+table+" (project, retention_class, minute) SELECT 1, 30, now() - toIntervalDay(5)")
	}
	const all, share = "[(1,0),(1,24),(1,72),(1,120),(2,96)]", diskBytes / 10
	f.once() // on a full disk
	f.want(logsLeft, all)

	f.restart(10)
	if f.once(); f.expiry.State().Shortage == nil || len(f.early) > 0 {
		f.t.Errorf("%d days went though they could not free the share", len(f.early))
	}
	f.want(logsLeft, all)

	const leaving = "SELECT sum(bytes_on_disk) FROM system.parts WHERE NOT active AND rows > 0"
	f.Exec(f.t, "SYSTEM STOP CLEANUP")
	defer f.Exec(f.t, "SYSTEM START CLEANUP")
	oldest, _ := strconv.ParseUint(f.Text(f.t, "SELECT ("+leaving+") + sum(bytes_on_disk) FROM system.parts WHERE active AND table IN ('log_events', 'metric_samples') AND toDate(min_time) = today() - 5"), 10, 64)
	f.free = share - oldest - 1
	f.once()
	f.want(logsLeft, "[(1,0),(1,24),(1,72)]")
	f.want("SELECT arrayMap(assumeNotNull, [(SELECT count() FROM metric_samples), (SELECT count() FROM llm_calls), (SELECT count() FROM activity_events), (SELECT count() FROM span_rollups)])", "[0,1,1,1]")
	if len(f.early) != 2 || f.early[0].Rows != 2 || !f.early[0].Day.Before(f.early[1].Day) || f.expiry.State().Shortage != nil {
		f.t.Errorf("noted %+v, with %v", f.early, f.expiry.State().Shortage)
	}

	// The parts are removed, but the disk has no more room, as when a snapshot holds them.
	f.Exec(f.t, "SYSTEM START CLEANUP")
	f.await("SELECT (" + leaving + ") = 0")
	f.addLogs("(1, 144), (1, 168), (1, 192)")
	f.free = share - 1
	f.once()
	f.want("SELECT count() FROM log_events", "6")
}
