package activity_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/activity"
	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const day = 24 * time.Hour

func TestMain(m *testing.M) {
	engine.RunIfChild()
	os.Exit(m.Run())
}

// Each case has a project of its own in one engine.
func TestOnTheEngine(t *testing.T) {
	server := clickhousetest.Start(t)
	urgent := clickhouse.NewUrgentReader(server.Endpoint("reader"), clickhouse.ReadLimits{Timeout: time.Minute, MemoryBytes: 1 << 30, Threads: 2})
	t.Cleanup(urgent.Close)
	shared := &engineState{Server: server, urgent: urgent, catalog: attributes.NewCatalog(server.Writer, event.Activities, false)}
	for name, test := range map[string]func(*project){
		"a crash after any statement loses and doubles nothing": testCrashes,
		"an id counts once in a project":                        testRepeats,
		"a refused row is in no rollup":                         testRefusal,
		"stream ids grow though the clock was set back":         testStreamIDs,
		"the feed pages through what is notable":                testFeed,
		"a customer sees only what is allowed today":            testShown,
		"a stream resumes in order of loading":                  testSince,
		"rollups equal the rows":                                testRollups,
		"retention clips every read":                            testRetention,
		"bad input is refused":                                  testBadInput,
		"the row policy holds without a WHERE clause":           testPolicy,
		"operators search it as any signal":                     testSignal,
		"customers are ranked by trouble":                       testRanking,
	} {
		t.Run(name, func(t *testing.T) { test(shared.newProject(t)) }) // in turn, since a table has one loader at a time
	}
}

type engineState struct {
	*clickhousetest.Server
	urgent   *clickhouse.Reader
	catalog  *attributes.Catalog
	projects atomic.Uint32
}

// project is its own activity.Projects and activity.Listener.
type project struct {
	*engineState
	*activity.Reads
	t        *testing.T
	id       event.ProjectID
	days     int
	settings *control.ActivitySettings
	sink     *activity.Sink
	batches  uint64
	told     string // the last events, as ids and stream ids

	numbered   event.Stretch // the last batch
	unfinished []event.Stretch
}

func (e *engineState) newProject(t *testing.T) *project {
	p := &project{engineState: e, t: t, id: event.ProjectID(e.projects.Add(1)), days: 365, settings: control.DefaultActivitySettings()}
	ready := make(chan struct{})
	close(ready)
	p.Reads, p.sink, p.batches = activity.NewReads(e.urgent, p, ready), activity.NewSink(e.Writer, e.catalog, p), uint64(p.id)<<32
	return p
}

func (p *project) Project(id event.ProjectID) (control.Project, bool) {
	return control.Project{ID: id, Retention: control.Retention{ActivityDays: p.days}}, id == p.id
}

func (p *project) ActivitySettings(event.ProjectID) *control.ActivitySettings { return p.settings }

func (p *project) Number(_ context.Context, _, least uint64, count int, _ bool) (uint64, []event.Stretch, error) {
	p.numbered = event.Stretch{After: least - 1, Last: least + uint64(count) - 1}
	return least, p.unfinished, nil
}

func (p *project) Stored(_ context.Context, _ uint64, events []event.StoredActivity) error {
	var told []string
	for _, e := range events {
		told = append(told, fmt.Sprintf("%s@%d", e.ID, e.StreamID))
	}
	p.told = strings.Join(told, " ")
	return nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// did returns an event of acme's.
func did(id string, at time.Time, outcome event.ActivityOutcome) event.Activity {
	a := event.Activity{ID: []byte(id), Time: at.UnixNano(), Customer: []byte("acme"), Type: []byte("delivery"), Outcome: outcome}
	if outcome == event.ActivityFailed {
		a.Category = []byte("table_missing")
	}
	return a
}

func of(customer string, a event.Activity) event.Activity {
	a.Customer = []byte(customer)
	return a
}

func (p *project) frameFrom(service, environment string, events ...event.Activity) spool.ProjectFrame {
	var w event.FrameWriter
	w.Reset(365)
	w.SetOrigin(&event.Origin{Service: []byte(service), Environment: []byte(environment)})
	for _, a := range events {
		w.AppendActivity(&a)
	}
	return spool.ProjectFrame{Project: p.id, Payload: w.Bytes()}
}

func (p *project) frame(events ...event.Activity) spool.ProjectFrame {
	return p.frameFrom("shop", "", events...)
}

func (p *project) next(frames ...spool.ProjectFrame) spool.Batch {
	p.batches++
	return spool.Batch{ID: p.batches, Frames: frames}
}

func (p *project) load(frames ...spool.ProjectFrame) {
	p.t.Helper()
	if rejections, err := p.sink.Load(p.t.Context(), p.next(frames...)); err != nil || rejections != nil {
		p.t.Fatal(err, rejections)
	}
}

func (p *project) acme() event.Viewer { return event.Viewer{Project: p.id, Customer: "acme"} }

func (p *project) scope() query.Scope { return query.NewScope(p.id, nil, 365*day, time.Now()) }

func (p *project) same(what string, got, want any) {
	p.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		p.t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func asJSON(value any) string { return string(must(json.Marshal(value))) }

func idsOf(events []event.CustomerEvent) string {
	var ids []string
	for _, e := range events {
		ids = append(ids, e.ID)
	}
	return strings.Join(ids, " ")
}

// wantStored checks the ids of the project's rows, and that the rollups of each resolution count as many.
func (p *project) wantStored(want string) {
	p.t.Helper()
	count := len(strings.Fields(want))
	p.same("the rows and the rollups", p.Text(p.t, fmt.Sprintf(`SELECT concat(
		(SELECT arrayStringConcat(arraySort(groupArray(id)), ' ') FROM activity_events WHERE project = %d), ' ',
		(SELECT [sumIf(events, resolution = 900), sumIf(events, resolution = 3600)] FROM activity_rollups WHERE project = %[1]d))`, p.id)),
		fmt.Sprintf("%s [%d,%[2]d]", want, count))
}
