package traces_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/traces"
)

var errCrash = errors.New("crash")

// crashing loses the answer to one of the writer's statements.
type crashing struct {
	traces.Writer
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

func TestACrashAfterAnyStatementLosesAndDoublesNothing(t *testing.T) {
	s, now := newStore(t), time.Now()
	for step, crashed := 1, true; crashed; step++ {
		project := event.ProjectID(step)
		s.load(frameOf(project, spanAt(now, 1, 1)))
		batch := s.next(frameOf(project, spanAt(now, 1, 1), spanAt(now, 1, 2), spanAt(now.AddDate(0, 0, -40), 1, 3)))
		_, err := traces.NewSink(&crashing{s.Writer, step}, s.Catalog).Load(t.Context(), batch)
		if crashed = errors.Is(err, errCrash); !crashed && (err != nil || step < 6) {
			t.Fatalf("step %d ended with %v", step, err)
		}
		s.Exec(t, "OPTIMIZE TABLE span_rollups FINAL")
		batch.Resumed = true
		must(traces.NewSink(s.Writer, s.Catalog).Load(t.Context(), batch))
		s.wantSpans(fmt.Sprint(project), "3")
		if trace := must(s.Trace(t.Context(), wholeScope(project), fmt.Sprintf("%032x", 1), "")); len(trace.Spans) != 3 {
			t.Errorf("after a crash at step %d the trace has %d spans", step, len(trace.Spans))
		}
	}
}

func TestRollupsThatWereWrittenInPartAreFinished(t *testing.T) {
	s, now := newStore(t), time.Now()
	batch := s.next(frameOf(1, spanAt(now, 1, 1), spanAt(now.AddDate(0, 0, -40), 2, 1)))
	must(traces.NewSink(s.Writer, s.Catalog).Load(t.Context(), batch))
	s.Exec(t, "ALTER TABLE span_rollups DELETE WHERE resolution != 60 AND minute > now() - toIntervalDay(2)")
	batch.Resumed = true
	must(traces.NewSink(s.Writer, s.Catalog).Load(t.Context(), batch))
	s.wantSpans("1", "2")
}

func TestWhatCountsAsTheSameSpan(t *testing.T) {
	s, now := newStore(t), time.Now()
	client := spanAt(now, 1, 1)
	client.Kind = event.ClientSpan
	var large []event.Span
	for id := range uint64(100) {
		large = append(large, spanAt(now, 3, 1+id%50))
	}
	s.load(frameOf(1, spanAt(now, 1, 1), spanAt(now, 1, 1), spanAt(now, 2, 1)), frameOf(1, large...))
	s.load(frameOf(1, client, spanAt(now, 1, 1)), frameOf(2, spanAt(now, 1, 1)))
	s.wantSpans("1", "53")
	s.wantSpans("2", "1")

	adrift := func(minutesAgo time.Duration, id uint64) event.Span {
		span := spanAt(now.Add(-minutesAgo*time.Minute), 1, id)
		span.AtArrival = true
		return span
	}
	s.load(frameOf(3, adrift(14, 1), adrift(12, 2), adrift(9, 2)))
	s.load(frameOf(3, adrift(0, 1), adrift(0, 3)))
	s.wantSpans("3", "3")
}

func TestACopyIsLeftOutAcrossAChangeOfRetention(t *testing.T) {
	s, now := newStore(t), time.Now()
	s.load(frameOf(1, spanAt(now, 1, 1), spanAt(now, 2, 1)), frameKept(90, 1, spanAt(now, 1, 1), spanAt(now, 3, 1)))
	s.wantSpans("1", "3")
}

// measuring notes the largest table that is sent along with a statement.
type measuring struct {
	traces.Writer
	most int
}

func (m *measuring) Run(ctx context.Context, table *schema.Table, batch uint64, s clickhouse.Statement, visit func(clickhouse.Row) error) error {
	if s.With != nil {
		m.most = max(m.most, s.With.Rows)
	}
	return m.Writer.Run(ctx, table, batch, s, visit)
}

func TestABacklogFromAWrongClockIsLookedUpInPieces(t *testing.T) {
	s, now := newStore(t), time.Now()
	writer := &measuring{Writer: s.Writer}
	for _, arrival := range []time.Time{now.Add(-5 * time.Minute), now} {
		spans := make([]event.Span, 40_000)
		for i := range spans {
			spans[i] = spanAt(arrival, uint64(i+1), 1)
			spans[i].AtArrival = true
		}
		must(traces.NewSink(writer, s.Catalog).Load(t.Context(), s.next(frameOf(1, spans...))))
	}
	s.wantSpans("1", "40000")
	if writer.most > 500_000 {
		t.Errorf("%d spans were asked for at once", writer.most)
	}
}

func TestRefusedSpansAreSetAsideAndNotCounted(t *testing.T) {
	s, now := newStore(t), time.Now()
	s.Exec(t, "ALTER TABLE span_events ADD CONSTRAINT short CHECK duration != 2000000")
	rejections := must(traces.NewSink(s.Writer, s.Catalog).Load(t.Context(), s.next(frameOf(1, spanAt(now, 1, 1), spanAt(now, 1, 2), spanAt(now, 1, 3)))))
	if len(rejections) != 1 || rejections[0].Records != 1 {
		t.Fatal(rejections)
	}
	s.wantSpans("1", "2")
	s.Exec(t, "ALTER TABLE span_events DROP CONSTRAINT short")
	s.load(rejections[0].ProjectFrame)
	s.wantSpans("1", "3")
}

func TestABatchMaySpanMorePartitionsThanOneInsertUsuallyMay(t *testing.T) {
	s, now := newStore(t), time.Now()
	var spans []event.Span
	for day := range 105 {
		spans = append(spans, spanAt(now.AddDate(0, 0, -day), 1, uint64(day+1)))
	}
	s.load(frameOf(1, spans...))
	s.wantSpans("1", "105")
}

func TestATraceIsFoundWithoutAScan(t *testing.T) {
	s, now := newStore(t), time.Now().Truncate(time.Hour)
	var spans []event.Span
	for i := range uint64(100_000) {
		spans = append(spans, spanAt(now.Add(-time.Duration(i)*time.Second/10), (i/10+1)*0x9e3779b97f4a7c15, i+1))
	}
	s.load(frameOf(1, spans...))
	id := event.HexID(spans[50_000].TraceID[:])
	b := query.NewBuilder(schema.Spans, wholeScope(1), must(s.Catalog.Project(t.Context(), 1)))
	statement := b.Statement("test", "SELECT duration "+b.From(query.Equal("trace_id", id)))
	statement.MaxRowsRead = 20_000
	found := 0
	if err := s.Reader.Read(t.Context(), wholeScope(1).Lock(), statement, func(clickhouse.Row) error { found++; return nil }); err != nil || found != 10 {
		t.Error(found, err)
	}

	// A trace may skip minutes, and a scope may end within one.
	late := now.Add(-10*time.Minute + time.Second)
	s.load(frameOf(1, spanAt(late, 1, 1), spanAt(late.Add(time.Second), 1, 2), spanAt(late.Add(-2*time.Hour), 1, 3), spanAt(late.Add(-2*time.Hour+time.Second), 1, 4)))
	for want, scope := range []query.Scope{
		wholeScope(1).Since(now), wholeScope(1).Since(late.Add(1)), wholeScope(1).Since(late),
		wholeScope(1).Before(late.Add(1)), wholeScope(1),
	} {
		if trace, err := s.Trace(t.Context(), scope, fmt.Sprintf("%032x", 1), ""); err != nil || len(trace.Spans) != want {
			t.Errorf("%d spans, want %d (%v)", len(trace.Spans), want, err)
		}
	}
}

func TestATraceThatNeverEndsIsCutInLittleMemory(t *testing.T) {
	s, now := newStore(t), time.Now()
	spans := make([]event.Span, traces.MaxSpans)
	for round := range 8 {
		for i := range spans {
			id := round*len(spans) + i + 1
			spans[i] = spanAt(now.Add(-time.Duration(id)*time.Millisecond), 1, uint64(id))
		}
		s.load(frameOf(1, spans...))
	}
	s.Explorer.Reader = clickhouse.NewReader(s.Endpoint("reader"), clickhouse.ReadLimits{Timeout: time.Minute, MemoryBytes: 96 << 20, Threads: 1})
	trace, err := s.Outline(t.Context(), wholeScope(1), fmt.Sprintf("%032x", 1))
	if err != nil || !trace.Truncated || len(trace.Spans) != traces.MaxSpans {
		t.Errorf("%d spans, %v", len(trace.Spans), err)
	}
}

func TestShorthandsAreExpandedForTheAPIAndTheView(t *testing.T) {
	s, now := newStore(t), time.Now()
	const (
		events = `[{"time":"2025-01-02T03:04:05Z","name":"exception","attributes":{"exception.message":%[1]q,"exception.stacktrace":%[2]q}}]`
		links  = `[{"trace_id":"%032x","span_id":"%016x","attributes":{}},{"trace_id":"%032x","span_id":"0000000000000000","attributes":{}}]`
	)
	var spans []event.Span
	for i, message := range []string{"no stock", "", "e", `a "b" \1`, "\x03"} {
		span := spanAt(now, 1, uint64(i+1))
		span.ParentID[7] = byte(i) // the first is a root
		stack := "Error: " + message + "\n\tat pay\nCaused by: " + message
		span.Events = bytes.ReplaceAll(fmt.Appendf(nil, events, message, stack), []byte(`\x03`), []byte(`\u0003`))
		span.Links = fmt.Appendf(nil, links, 1, i, 2)
		spans = append(spans, span)
	}
	s.load(frameOf(1, spans...))
	if got := s.Text(t, "SELECT countIf(events LIKE '%stock%' OR links LIKE '%01\"%') FROM span_events"); got != "0" {
		t.Errorf("%s spans spell out what their other columns hold", got)
	}
	// As an earlier version stored them.
	s.Exec(t, `INSERT INTO span_events (project, minute, time, trace_id, span_ids, site, events, links, exception_message)
		SELECT 2, minute, time, trace_id, span_ids, site, replaceAll(events, '\x03', exception_message),
			replaceAll(replaceAll(links, '\x01', hex(trace_id)), '\x02', hex(parent_span_id)), exception_message FROM span_events`)
	s.Exec(t, "INSERT INTO trace_minutes SELECT 2, * EXCEPT project FROM trace_minutes")
	for project := event.ProjectID(1); project <= 2; project++ {
		read := must(s.Trace(t.Context(), wholeScope(project), fmt.Sprintf("%032x", 1), "")).Spans
		slices.SortFunc(read, func(a, b *traces.Span) int { return strings.Compare(a.SpanID, b.SpanID) })
		for i, sent := range spans {
			if !bytes.Equal(read[i].Events, sent.Events) || !bytes.Equal(read[i].Links, sent.Links) {
				t.Errorf("span %d of project %d has the events %s and the links %s", i+1, project, read[i].Events, read[i].Links)
			}
		}
		got := s.Text(t, fmt.Sprintf(`SELECT concat("Events.Attributes"[1]['exception.stacktrace'], ' ', "Links.TraceId"[1] = TraceId)
			FROM otel_traces WHERE Project = %d AND ParentSpanId = ''`, project))
		got += s.Text(t, fmt.Sprintf(`SELECT concat(' ', countIf("Links.SpanId"[1] = ParentSpanId)) FROM otel_traces WHERE Project = %d`, project))
		if got != "Error: no stock\n\tat pay\nCaused by: no stock 1 4" {
			t.Errorf("the view shows project %d as %q", project, got)
		}
	}
}
