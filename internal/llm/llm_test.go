package llm_test

import (
	"encoding/binary"
	"os"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/llm"
	"github.com/plimsoll/plimsoll/internal/pricing"
	"github.com/plimsoll/plimsoll/internal/spool"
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

// centAToken charges a cent for each token of output, unless the model is "unknown".
type centAToken struct{}

func (centAToken) Price(_ event.ProjectID, call *event.Call) pricing.Quote {
	return pricing.Quote{Priced: call.Model != "unknown", Cost: event.Money(call.Output) * event.Dollar / 100}
}

// proxied returns a call that took a second.
func proxied(at time.Time, id uint64, input, output int64) event.Call {
	call := event.Call{
		Time: at.UnixNano(), Duration: int64(time.Second), Provider: "openai", Operation: "chat", Model: "gpt-5", RequestModel: "gpt-5",
		Usage: event.Usage{Basis: event.Reported, Tokens: event.Tokens{Input: input, Output: output}},
	}
	binary.BigEndian.PutUint64(call.ID[8:], id)
	return call
}

// spanned returns a call as a span reports it. parent is 0 for none.
func spanned(call event.Call, trace, span, parent uint64) event.Call {
	call.Witness = event.BySpan
	binary.BigEndian.PutUint64(call.TraceID[8:], trace)
	binary.BigEndian.PutUint64(call.SpanID[:], span)
	binary.BigEndian.PutUint64(call.ParentID[:], parent)
	call.ID = event.SpanCallID(call.TraceID, call.SpanID)
	return call
}

func frameWith(project event.ProjectID, write func(*event.FrameWriter)) spool.ProjectFrame {
	var w event.FrameWriter
	w.Reset(30)
	w.SetOrigin(&event.Origin{Service: []byte("shop")})
	write(&w)
	return spool.ProjectFrame{Project: project, Payload: w.Bytes()}
}

func callFrame(project event.ProjectID, calls ...event.Call) spool.ProjectFrame {
	return frameWith(project, func(w *event.FrameWriter) {
		for _, call := range calls {
			w.AppendCall(&call, w.Keys(call.Attributes))
		}
	})
}

func bodyFrame(project event.ProjectID, bodies ...event.Body) spool.ProjectFrame {
	return frameWith(project, func(w *event.FrameWriter) {
		for _, body := range bodies {
			w.AppendBody(&body)
		}
	})
}

// tables is an engine of a test's own. Each batch has a new sink, as after a restart.
type tables struct {
	*clickhousetest.Server
	catalog *attributes.Catalog
	t       testing.TB
	last    uint64
}

func newTables(t testing.TB) *tables {
	server := clickhousetest.Start(t)
	return &tables{server, attributes.NewCatalog(server.Writer, event.Calls, false), t, 7 << 32}
}

func (s *tables) next(frames ...spool.ProjectFrame) spool.Batch {
	s.last++
	return spool.Batch{ID: s.last, Frames: frames}
}

func (s *tables) load(sink spool.Sink, batch spool.Batch) {
	s.t.Helper()
	if rejections, err := sink.Load(s.t.Context(), batch); err != nil || rejections != nil {
		s.t.Fatal(err, rejections)
	}
}

func (s *tables) loadCalls(frames ...spool.ProjectFrame) {
	s.t.Helper()
	s.load(llm.NewSink(s.Writer, s.catalog, centAToken{}), s.next(frames...))
}

func (s *tables) loadBodies(frames ...spool.ProjectFrame) {
	s.t.Helper()
	s.load(llm.NewBodySink(s.Writer), s.next(frames...))
}

// want checks the one value that sql selects.
func (s *tables) want(sql, want string) {
	s.t.Helper()
	if got := s.Text(s.t, sql); got != want {
		s.t.Errorf("%s\n got %q\nwant %q", sql, got, want)
	}
}
