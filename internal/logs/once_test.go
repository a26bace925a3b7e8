package logs_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/logs"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// stepper is a loader's sink and inserter, and stops the loader dead at one of its steps.
type stepper struct {
	spool.Sink
	load.Inserter
	stopAt, steps int
	stop          func()
}

var errStopped = errors.New("stopped")

func (s *stepper) around(work func() error) error {
	for _, action := range []func() error{work, func() error { return nil }} {
		if s.steps++; s.steps == s.stopAt {
			s.stop()
			return errStopped
		}
		if err := action(); err != nil {
			return err
		}
	}
	return nil
}

func (s *stepper) Load(ctx context.Context, batch spool.Batch) (rejections []spool.Rejection, err error) {
	err = s.around(func() (err error) {
		rejections, err = s.Sink.Load(ctx, batch)
		return err
	})
	return rejections, err
}

func (s *stepper) Insert(ctx context.Context, batch uint64, block *clickhouse.Block) error {
	return s.around(func() error { return s.Inserter.Insert(ctx, batch, block) })
}

func openSpool(dir string) *spool.Spool {
	return must(spool.Open(spool.Config{Dir: dir, MaxBytes: 1 << 30, Signals: []event.Signal{event.Logs}, Logger: slog.New(slog.DiscardHandler)}))
}

func check(err error) { must(0, err) }

// runLoader is one life of a process. It reports whether it was stopped before the spool was empty.
func runLoader(t *testing.T, server *clickhousetest.Server, dir string, stopAt int) (stopped bool) {
	spooled := openSpool(dir)
	defer func() { check(spooled.Close()) }()
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	s := &stepper{Inserter: server.Writer, stopAt: stopAt, stop: stop}
	s.Sink = logs.NewSink(s, attributes.NewCatalog(server.Writer, event.Logs, false))
	go func() {
		for tick := time.Tick(time.Millisecond); ctx.Err() == nil && spooled.PendingBytes() > 0; {
			<-tick
		}
		stop()
	}()
	check(spooled.NewLoader(event.Logs, s, func(spool.Rejection) {}).Run(ctx))
	return spooled.PendingBytes() > 0
}

// spoolRows returns a spool of twelve rows over three days, of which the fifth is poison.
func spoolRows(t *testing.T, project event.ProjectID) (dir string) {
	dir = t.TempDir()
	spooled := openSpool(dir)
	for i := range 12 {
		r := record{time: time.Now().Add(-time.Duration(i%3) * 24 * time.Hour), message: "same", attributes: map[string]any{"row": int64(i)}}
		if i == 4 {
			r.service = "poison"
		}
		check(spooled.Append(spool.Entry{Project: project, SharePercent: 100, Frames: []spool.Frame{{Signal: event.Logs, Payload: frameOf(r)}}}))
	}
	check(spooled.Close())
	return dir
}

func expectRows(t *testing.T, server *clickhousetest.Server, project event.ProjectID, want int) {
	t.Helper()
	got := server.Text(t, fmt.Sprintf(`SELECT count(), uniqExact(LogAttributes['row']), (SELECT count() FROM log_events WHERE project = %[1]d)
		FROM otel_logs WHERE Project = %[1]d`, project))
	if got != fmt.Sprintf("(%[1]d,%[1]d,%[1]d)", want) {
		t.Errorf("project %d has (rows, distinct rows, rows by the projection) %s, want %d", project, got, want)
	}
}

const refusePoison = "ALTER TABLE log_events ADD CONSTRAINT healthy CHECK service != 'poison'"

func TestStoppedAtEveryStepNothingIsLostOrDoubled(t *testing.T) {
	server := clickhousetest.Start(t)
	server.Exec(t, refusePoison)
	var dirs []string
	for stopped := true; stopped; {
		step := len(dirs) + 1
		dir := spoolRows(t, event.ProjectID(step))
		dirs, stopped = append(dirs, dir), runLoader(t, server, dir, step)
		// The recovery is stopped too, a little later each time.
		for again := 2; runLoader(t, server, dir, again); again++ {
			if again > 100 {
				t.Fatal("the loader makes no progress")
			}
		}
		expectRows(t, server, event.ProjectID(step), 11)
	}
	if len(dirs) < 10 {
		t.Errorf("the loader had only %d steps", len(dirs))
	}

	server.Exec(t, "ALTER TABLE log_events DROP CONSTRAINT healthy")
	for i, dir := range dirs {
		spooled := openSpool(dir)
		if records := must(spooled.Replay(event.ProjectID(i + 1))); records != 1 {
			t.Errorf("stopped at step %d, %d records were set aside", i+1, records)
		}
		check(spooled.Close())
		runLoader(t, server, dir, 0)
		expectRows(t, server, event.ProjectID(i+1), 12)
	}
}

// The last two steps are the loader's own: it records the batch as done, then deletes its segments.
func TestStoppedAfterTheLastInsert(t *testing.T) {
	server := clickhousetest.Start(t)
	for i, tearCursor := range []bool{true, false} {
		project := event.ProjectID(i + 1)
		dir := spoolRows(t, project)
		segment := must(filepath.Glob(filepath.Join(dir, "*.segment")))[0]
		contents := must(os.ReadFile(segment))
		runLoader(t, server, dir, 0)
		check(os.WriteFile(segment, contents, 0o600))
		if cursor := filepath.Join(dir, "logs.cursor"); tearCursor {
			slots := must(os.ReadFile(cursor))
			clear(slots[20:40]) // the second write went to the first slot
			check(os.WriteFile(cursor, slots, 0o600))
		}
		spooled := openSpool(dir)
		if resumes := spooled.PendingBytes() > 0; resumes != tearCursor {
			t.Errorf("with the cursor torn %v, the batch is pending %v", tearCursor, resumes)
		}
		check(spooled.Close())
		runLoader(t, server, dir, 0)
		expectRows(t, server, project, 12)
	}
}

func TestNothingLooksAtABatchWhileItsInsertRuns(t *testing.T) {
	s := newStore(t)
	s.Exec(t, "ALTER TABLE log_events ADD CONSTRAINT slow CHECK sleepEachRow(1) + project > 0")
	batch := spool.Batch{ID: 7, Frames: []spool.ProjectFrame{{Project: 1, Payload: frameOf(record{time: time.Now(), attributes: map[string]any{"row": true}})}}}
	loaded := make(chan error, 1)
	go func() {
		_, err := s.sink.Load(t.Context(), batch)
		loaded <- err
	}()
	for s.Text(t, "SELECT count() FROM system.processes WHERE query_id LIKE 'load-%'") == "0" && len(loaded) == 0 {
		runtime.Gosched()
	}
	seen := false
	err := s.Writer.Stored(t.Context(), schema.Logs, batch.ID, 0, time.Now().UnixNano(), func(int) { seen = true })
	if !seen && !errors.Is(err, clickhouse.ErrStillRunning) { // it waits a little for its turn, and may get it
		t.Errorf("during the insert the look found nothing, with %v", err)
	}
	check(<-loaded)
	expectRows(t, s.Server, 1, 1)
}

func TestUnreadableFrameIsSetAsideAlone(t *testing.T) {
	s := newStore(t)
	good := frameOf(record{time: time.Now(), message: "good"})
	frames := []spool.ProjectFrame{{Project: 1, Payload: []byte{2}}, {Project: 1, Payload: good}, {Project: 1, Payload: good[:len(good)-1]}}
	rejections := must(s.sink.Load(t.Context(), spool.Batch{ID: 1, Frames: frames}))
	if stored := s.messages(""); len(rejections) != 2 || len(stored) != 1 {
		t.Errorf("set aside %v and stored %q", rejections, stored)
	}
}

func TestCountsSurviveAProjectionThatAPowerCutZeroed(t *testing.T) {
	s := newStore(t)
	s.load(1, slices.Repeat([]record{{time: time.Now().Add(-time.Hour)}}, 20_000)...)
	data := filepath.Join(s.Text(t, "SELECT path FROM system.projection_parts WHERE active"), "data.bin")
	check(os.WriteFile(data, make([]byte, must(os.Stat(data)).Size()), 0o600))
	stats, err := s.Stats(t.Context(), selecting(""), explore.StatsRequest{By: []string{"level"}, Aggregates: []explore.Aggregate{must(explore.ParseAggregate("count"))}, Limit: 1})
	if err != nil || string(stats.Rows[0].Values["count"]) != "20000" {
		t.Errorf("got %v, %v", stats, err)
	}
}
