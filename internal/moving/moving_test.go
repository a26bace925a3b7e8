package moving

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/engine"
)

func TestMain(m *testing.M) {
	engine.RunIfChild()
	os.Exit(m.Run())
}

func TestAMoveMendsItsOwnWorkAndTouchesNoOtherRows(t *testing.T) {
	from, to := clickhousetest.Start(t), clickhousetest.Start(t)
	run := func() (int64, error) {
		move := Move{Arrived: func(context.Context) error { return nil }}
		return move.Run(t.Context(), from.Admin, to.Cluster)
	}
	const (
		logs     = "INSERT INTO log_events (project, retention_class, minute, position, float_0) SELECT "
		contents = "SELECT (count(), uniqExact(position), countIf(isNaN(float_0)), (SELECT sum(spans) FROM span_rollups)) FROM log_events WHERE project = 1"
	)
	moves := func(when string) {
		t.Helper()
		if rows, err := run(); err != nil || rows != 2001 {
			t.Fatalf("%s: moved %d rows, with %v", when, rows, err)
		}
		if got := to.Text(t, contents); got != "(1000,1000,1000,6)" {
			t.Fatalf("%s: the server has %s", when, got)
		}
	}
	from.Exec(t, "SYSTEM STOP MERGES")
	from.Exec(t, logs+"1, 30, toDateTime('2027-01-04'), number, nan FROM numbers(1000)")
	from.Exec(t, "INSERT INTO activity_feed (project, minute) SELECT 1, toDateTime('2027-01-04') FROM numbers(1000)")
	for range 2 {
		from.Exec(t, "INSERT INTO span_rollups (project, minute, spans) SELECT 1, toDateTime('2027-01-04'), 3")
	}
	to.Exec(t, logs+"0, 1, now(), 0, 0") // a probe
	moves("at first")
	if err := CheckFinished(t.Context(), to.Cluster); !clickhouse.Transient(err) {
		t.Errorf("another node would not wait for the move: %v", err)
	}
	if err := errors.Join(Finish(t.Context(), to.Cluster), CheckFinished(t.Context(), to.Cluster)); err != nil {
		t.Error(err)
	}
	const granules = "SELECT sum(marks) FROM system.parts WHERE active AND table = 'activity_feed'"
	if got, want := to.Text(t, granules), from.Text(t, granules); got != want {
		t.Errorf("the moved part has %s granules where it had %s", got, want)
	}
	moves("when all is there")

	// The server was killed with some of the parts attached.
	to.Exec(t, "CREATE TABLE log_events_arriving AS log_events")
	to.Exec(t, "INSERT INTO log_events_arriving SELECT * FROM log_events WHERE project = 1")
	to.Exec(t, "ALTER TABLE log_events DELETE WHERE position >= 400")
	moves("after a kill in the middle of attaching")

	from.Exec(t, logs+"1, 30, toDateTime('2026-01-01'), 0, 0") // which would be the first to move
	for _, foreign := range []string{
		"ALTER TABLE log_events UPDATE string_7 = 'x' WHERE project = 1 AND position = 7", // the count still agrees
		logs + "2, 30, toDateTime('2026-12-01'), 0, 0",
	} {
		to.Exec(t, foreign)
		const all = "SELECT (count(), countIf(string_7 = 'x')) FROM log_events"
		before := to.Text(t, all)
		if _, err := run(); !errors.Is(err, errNotEmpty) || to.Text(t, all) != before {
			t.Errorf("after %s: got %v, and %s where there was %s", foreign, err, to.Text(t, all), before)
		}
		to.Exec(t, "ALTER TABLE log_events UPDATE string_7 = '' WHERE 1")
	}
}
