package issues_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/issues"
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

// thrown returns an error whose type decides its issue.
func thrown(at time.Time, id uint64, kind string) event.Error {
	e := event.Error{Time: at.UnixNano(), Level: []byte("error"), Details: []byte("{}"), Fault: event.Fault{Exceptions: []event.Exception{{Type: kind}}}}
	binary.BigEndian.PutUint64(e.ID[8:], id)
	return e
}

func frameOf(project event.ProjectID, errors ...event.Error) spool.ProjectFrame {
	var w event.FrameWriter
	w.Reset(30)
	w.SetOrigin(&event.Origin{Service: []byte("shop")})
	for _, e := range errors {
		w.AppendError(&e, w.Keys(e.Attributes))
	}
	return spool.ProjectFrame{Project: project, Payload: w.Bytes()}
}

type store struct {
	*clickhousetest.Server
	rows    *control.Store
	catalog *attributes.Catalog
	t       testing.TB
	last    uint64
}

func newStore(t testing.TB) *store {
	server, rows := clickhousetest.Start(t), must(control.Open(t.Context(), storetest.Location(t)))
	t.Cleanup(func() { _ = rows.Close() })
	return &store{server, rows, attributes.NewCatalog(server.Writer, event.Errors, false), t, 7 << 32}
}

func (s *store) sink() *issues.Sink { return issues.NewSink(s.Writer, s.catalog, s.rows, nil) }

func (s *store) next(frames ...spool.ProjectFrame) spool.Batch {
	s.last++
	return spool.Batch{ID: s.last, Frames: frames}
}

func (s *store) load(frames ...spool.ProjectFrame) {
	s.t.Helper()
	if rejections, err := s.sink().Load(s.t.Context(), s.next(frames...)); err != nil || rejections != nil {
		s.t.Fatal(err, rejections)
	}
}

// wantIssues checks the title and count of each of a project's issues, and that the table has as many rows for each.
func (s *store) wantIssues(project event.ProjectID, want string) {
	s.t.Helper()
	by := control.Triager{Project: control.Project{ID: project}, Grants: control.Grants{{Role: control.Viewer}}}
	found, _, err := s.rows.Issues(s.t.Context(), by, control.IssueSearch{Sort: control.ByCount, Limit: 100})
	var counted []string
	for _, issue := range found {
		counted = append(counted, fmt.Sprintf("%s=%d", issue.Title, issue.Count))
	}
	slices.Sort(counted)
	stored := s.Text(s.t, fmt.Sprintf(`SELECT arrayStringConcat(arraySort(groupArray(line)), ' ') FROM (
		SELECT concat(argMin(title, time), '=', count()) AS line FROM error_events WHERE project = %d GROUP BY fingerprint)`, project))
	if err != nil || strings.Join(counted, " ") != want || stored != want {
		s.t.Errorf("project %d has the issues %q and the rows %q, want %q (%v)", project, counted, stored, want, err)
	}
}
