package traces_test

import (
	"encoding/binary"
	"os"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/spool"
	"github.com/plimsoll/plimsoll/internal/traces"
)

func TestMain(m *testing.M) {
	engine.RunIfChild()
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func spanAt(at time.Time, trace, id uint64) event.Span {
	span := event.Span{Time: at.UnixNano(), Duration: int64(id) * 1e6, Kind: event.ServerSpan, Name: []byte("work")}
	binary.BigEndian.PutUint64(span.TraceID[8:], trace)
	binary.BigEndian.PutUint64(span.SpanID[:], id)
	return span
}

func frameOf(project event.ProjectID, spans ...event.Span) spool.ProjectFrame {
	return frameKept(14, project, spans...)
}

func frameKept(days int, project event.ProjectID, spans ...event.Span) spool.ProjectFrame {
	var w event.FrameWriter
	w.Reset(days)
	w.SetOrigin(&event.Origin{Service: []byte("shop"), Resource: event.Object("{\n\"service.version\":\"1.2\"\n,\n\"zone\":\"eu\"\n}")})
	for _, span := range spans {
		w.AppendSpan(&span, w.Keys(span.Attributes))
	}
	return spool.ProjectFrame{Project: project, Payload: w.Bytes()}
}

type store struct {
	*clickhousetest.Server
	traces.Store
	t    *testing.T
	last uint64
}

func newStore(t *testing.T) *store {
	server := clickhousetest.Start(t)
	signal := traces.Signal(attributes.NewCatalog(server.Writer, event.Spans, false))
	return &store{server, traces.Store{Explorer: &explore.Explorer[*traces.Span]{Signal: signal, Reader: server.Reader}}, t, 7 << 32}
}

func (s *store) next(frames ...spool.ProjectFrame) spool.Batch {
	s.last++
	return spool.Batch{ID: s.last, Frames: frames}
}

func (s *store) load(frames ...spool.ProjectFrame) {
	s.t.Helper()
	if rejections, err := traces.NewSink(s.Writer, s.Catalog).Load(s.t.Context(), s.next(frames...)); err != nil || rejections != nil {
		s.t.Fatal(err, rejections)
	}
}

// wantSpans checks how many rows a project has, and that each resolution of its rollups counts as many.
func (s *store) wantSpans(project, want string) {
	s.t.Helper()
	got := s.Text(s.t, `SELECT arrayDistinct(groupArray(n)) FROM (
		SELECT count() AS n FROM span_events WHERE project = `+project+` UNION ALL
		SELECT arrayJoin([sum(spans), sum(arraySum(mapValues(durations)))]) FROM span_rollups WHERE project = `+project+` GROUP BY resolution
		UNION ALL SELECT toUInt64(`+want+` * uniqExact(resolution) / 3) FROM span_rollups WHERE project = `+project+`)`)
	if got != "["+want+"]" {
		s.t.Errorf("project %s has the counts %s, want %s", project, got, want)
	}
}

func wholeScope(project event.ProjectID) query.Scope {
	return query.NewScope(project, nil, 400*24*time.Hour, time.Now())
}
