package issues_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/grouping"
	"github.com/plimsoll/plimsoll/internal/issues"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

var errCrash = errors.New("crash")

// crashing loses the answer to one statement, of either database.
type crashing struct {
	load.Writer
	issues.Ledger
	left int
}

func (c *crashing) after(err error) error {
	if c.left--; err == nil && c.left == 0 {
		return errCrash
	}
	return err
}

func (c *crashing) Insert(ctx context.Context, batch uint64, block *clickhouse.Block) error {
	return c.after(c.Writer.Insert(ctx, batch, block))
}

func (c *crashing) Run(ctx context.Context, table *schema.Table, batch uint64, s clickhouse.Statement, visit func(clickhouse.Row) error) error {
	return c.after(c.Writer.Run(ctx, table, batch, s, visit))
}

func (c *crashing) CountIssues(ctx context.Context, counts *control.BatchCounts) error {
	return c.after(c.Ledger.CountIssues(ctx, counts))
}

func (s *store) crashingAt(step int) *issues.Sink {
	c := &crashing{s.Writer, s.rows, step}
	return issues.NewSink(c, s.catalog, c, nil)
}

func TestACrashAfterAnyStatementLosesAndDoublesNothing(t *testing.T) {
	s, now := newStore(t), time.Now()
	for step, crashed := 1, true; crashed; step++ {
		project := event.ProjectID(step)
		s.load(frameOf(project, thrown(now, 1, "A")))
		batch := s.next(frameOf(project, thrown(now, 1, "A"), thrown(now, 2, "A"), thrown(now, 3, "B"), thrown(now.AddDate(0, 0, -3), 4, "B")))
		_, err := s.crashingAt(step).Load(t.Context(), batch)
		if crashed = errors.Is(err, errCrash); !crashed && (err != nil || step < 6) {
			t.Fatalf("step %d ended with %v", step, err)
		}
		batch.Resumed = true
		for range 2 {
			if rejections := must(s.sink().Load(t.Context(), batch)); rejections != nil {
				t.Error(rejections)
			}
			s.wantIssues(project, "A=2 B=2")
		}
	}
}

func TestWhatCountsAsTheSameEvent(t *testing.T) {
	s := newStore(t)
	// The table's buckets of time, and its days, end within the window.
	at := time.Now().Truncate(24 * time.Hour).Add(-time.Minute)
	s.load(frameOf(1, thrown(at, 1, "A"), thrown(at.Add(time.Hour), 1, "B"), thrown(at, 2, "A")), frameOf(2, thrown(at, 1, "A")))
	for _, apart := range []time.Duration{0, 15 * time.Minute, -15 * time.Minute} {
		s.load(frameOf(1, thrown(at.Add(apart), 1, "B")))
	}
	s.load(frameOf(1, thrown(at.Add(-15*time.Minute-1), 2, "C")), frameOf(2, thrown(at, 2, "A")))
	s.wantIssues(1, "A=2 C=1")
	s.wantIssues(2, "A=2")

	late := thrown(at.Add(-72*time.Hour), 1, "D")
	late.AtArrival = true
	s.load(frameOf(1, late), frameOf(3, late))
	s.wantIssues(1, "A=2 C=1")
	s.wantIssues(3, "D=1")
}

// renaming is source maps that change an error's issue, once they work.
type renaming struct{ err error }

func (r renaming) Apply(_ context.Context, _ event.ProjectID, _ string, fault *event.Fault, _ func() []byte) ([]byte, error) {
	fault.Exceptions[0].Type = "Mapped"
	return []byte(`{"mapped":true}`), r.err
}

func TestASourceMapMayArriveBetweenTwoAttempts(t *testing.T) {
	s, now := newStore(t), time.Now()
	batch := s.next(frameOf(1, thrown(now.AddDate(0, 0, -3), 1, "A"), thrown(now, 2, "A"), thrown(now, 3, "B")))
	if _, err := s.crashingAt(2).Load(t.Context(), batch); !errors.Is(err, errCrash) { // after the first day's insert
		t.Fatal(err)
	}
	batch.Resumed = true
	if _, err := issues.NewSink(s.Writer, s.catalog, s.rows, renaming{errCrash}).Load(t.Context(), batch); !errors.Is(err, errCrash) {
		t.Fatal(err)
	}
	must(issues.NewSink(s.Writer, s.catalog, s.rows, renaming{}).Load(t.Context(), batch))
	s.wantIssues(1, "A=1 Mapped=2")
	if got := s.Text(t, "SELECT countIf(details LIKE '%mapped%' AND fault LIKE '%Mapped%') FROM error_events"); got != "2" {
		t.Errorf("%s rows are stored as they were mapped", got)
	}
}

// mappingRelease is source maps that apply to one release, and change nothing.
type mappingRelease string

func (m mappingRelease) Apply(_ context.Context, _ event.ProjectID, release string, _ *event.Fault, details func() []byte) ([]byte, error) {
	if release != string(m) {
		return nil, nil
	}
	return details(), nil
}

func TestAStackIsStoredOnceUnlessItIsMapped(t *testing.T) {
	s := newStore(t)
	plain := thrown(time.Now(), 1, "A")
	plain.StackText, plain.Details = []byte("A\n    at pay (/app/a.js:1:2)"), []byte(`{"message":"failed"}`)
	plain.Exceptions[0].Frames = []event.StackFrame{{Function: "pay"}}
	mapped := plain
	mapped.ID[0], mapped.Release = 1, []byte("2")
	must(issues.NewSink(s.Writer, s.catalog, s.rows, mappingRelease("2")).Load(t.Context(), s.next(frameOf(1, plain, mapped))))
	s.wantIssues(1, "A=2")
	for release, want := range map[string]string{
		"":  `0 1 {"message":"failed"}`,
		"2": `1 0 {"message":"failed","exception":{"values":[{"type":"A","stacktrace":{"frames":[{"function":"pay"}]}}]},"stack_text":"A\n    at pay (/app/a.js:1:2)"}`,
	} {
		got := s.Text(t, "SELECT concat(fault LIKE '%pay%', ' ', stack_text LIKE '%pay%', ' ', details) FROM error_events WHERE release = '"+release+"'")
		if got != want {
			t.Errorf("release %q is stored as %s", release, got)
		}
	}
}

func TestClickHouseAloneCanPutDetailsTogether(t *testing.T) {
	s, now := newStore(t), time.Now()
	plain, cut, mapped := thrown(now, 1, "A"), thrown(now, 2, "A"), thrown(now, 3, "A")
	cut.Details, cut.Recurring = []byte("[\xff,2,\xff]"), [][]byte{[]byte("1"), []byte("3")}
	mapped.Details, mapped.Recurring, mapped.Release = []byte("[\xff]"), [][]byte{[]byte("3")}, []byte("2")
	must(issues.NewSink(s.Writer, s.catalog, s.rows, mappingRelease("2")).Load(t.Context(), s.next(frameOf(1, plain, cut, mapped))))
	const whole = `arrayStringConcat(arrayMap(concat, splitByString('\xff', details), arrayPushBack(recurring, '')))`
	if got := s.Text(t, "SELECT arrayStringConcat(arraySort(groupArray("+whole+")), ' ') FROM error_events"); got != "[1,2,3] [3] {}" {
		t.Errorf("read %s", got)
	}
}

type panicking struct{}

func (panicking) Apply(context.Context, event.ProjectID, string, *event.Fault, func() []byte) ([]byte, error) {
	panic("an odd map")
}

func TestAnEventIsStoredWhateverSourceMapsDo(t *testing.T) {
	s := newStore(t)
	must(issues.NewSink(s.Writer, s.catalog, s.rows, panicking{}).Load(t.Context(), s.next(frameOf(1, thrown(time.Now(), 1, "A")))))
	s.wantIssues(1, "A=1")
	if got := s.Text(t, "SELECT details FROM error_events"); got != "{}" {
		t.Errorf("its details are %q", got)
	}
}

func TestRefusedEventsAreSetAsideAndNotCounted(t *testing.T) {
	s, now := newStore(t), time.Now()
	s.Exec(t, "ALTER TABLE error_events ADD CONSTRAINT picky CHECK title != 'B'")
	batch := s.next(frameOf(1, thrown(now, 1, "A"), thrown(now, 2, "B"), thrown(now, 3, "A")))
	must(s.sink().Load(t.Context(), batch))
	s.wantIssues(1, "A=2")

	// The spool did not learn of that attempt, and by the next the table would take the row.
	s.Exec(t, "ALTER TABLE error_events DROP CONSTRAINT picky")
	batch.Resumed = true
	rejections := must(s.sink().Load(t.Context(), batch))
	if len(rejections) != 1 || rejections[0].Records != 1 {
		t.Fatal(rejections)
	}
	s.wantIssues(1, "A=2")
	s.load(rejections[0].ProjectFrame)
	s.wantIssues(1, "A=2 B=1")
}

func TestNewRulesSplitNoIssue(t *testing.T) {
	s, now := newStore(t), time.Now()
	s.load(frameOf(1, thrown(now, 1, "A")))
	sink := s.sink()
	sink.GroupBy(func(service string, fault *event.Fault) grouping.Group {
		group := grouping.Of(service, fault)
		group.Earlier, group.Fingerprint = [][16]byte{group.Fingerprint}, [16]byte{2}
		return group
	})
	must(sink.Load(t.Context(), s.next(frameOf(1, thrown(now, 2, "A"), thrown(now, 3, "B"), thrown(now.Add(1), 4, "C")))))
	s.wantIssues(1, "A=2 B=2")
}

func TestTheTailShowsARowAsItWillBeStored(t *testing.T) {
	s, e := newStore(t), thrown(time.Now(), 1, "KeyError")
	e.TraceID, e.SpanID, e.Release, e.User, e.Transaction = [16]byte{1}, [8]byte{2}, []byte("1.0"), []byte("7"), "GET /cart"
	e.Attributes = []event.Attribute{{Key: []byte("plan"), Value: event.StringValue([]byte("free"))}}
	frame := frameOf(1, e)
	s.load(frame)
	explorer := explore.Explorer[*issues.ErrorRow]{Signal: issues.Signal(s.catalog), Reader: s.Reader}
	for text, matches := range map[string]bool{
		"keyerror cart level:error user:7 release:1.0 plan:free fingerprint:* span_id:0200000000000000": true, "key": false, "culprit:cart": false,
	} {
		search, live := must(query.Parse(text)), []*issues.ErrorRow{}
		err := explorer.FrameRows(frame.Payload, func(row *issues.ErrorRow) bool {
			if query.Match(search, row) {
				live = append(live, row)
			}
			return true
		})
		stored := must(explorer.Rows(t.Context(), explore.Selection{Scope: query.NewScope(1, nil, time.Hour, time.Now()), Search: search}, explore.PageRequest{Limit: 9})).Rows
		if got, want := string(must(json.Marshal(live))), string(must(json.Marshal(stored))); err != nil || got != want || (len(live) == 1) != matches {
			t.Errorf("%s: the tail has %s, and the table %s (%v)", text, got, want, err)
		}
	}
}

func TestAGranuleOfLargeEventsStaysSmallThroughAMerge(t *testing.T) {
	s, now := newStore(t), time.Now().Truncate(time.Hour)
	for part := range uint64(2) {
		var errors []event.Error
		for id := range uint64(400) {
			e := thrown(now, 1+2*id+part, "A")
			e.Details = fmt.Appendf(nil, `{"extra":"%s"}`, strings.Repeat("x", 50_000))
			errors = append(errors, e)
		}
		s.load(frameOf(1, errors...))
	}
	s.Exec(t, "OPTIMIZE TABLE error_events FINAL")
	if got := s.Text(t, "SELECT max(rows_in_granule) BETWEEN 40 AND 170 FROM mergeTreeIndex(currentDatabase(), error_events)"); got != "1" {
		t.Error("one event cannot be read without hundreds of others")
	}
}
