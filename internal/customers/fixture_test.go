package customers

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/event"
)

const adminToken = "admin_token_of_the_tests"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %.600s\nwant %.600s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// history is the Reads of streams, and counts their queries. The tests in e2e have the real ones.
type history struct {
	Reads
	queries atomic.Int64

	mu     sync.Mutex
	events []event.StoredActivity
}

func (h *history) Since(_ context.Context, v event.Viewer, all bool, stretches []event.Stretch) (page []event.CustomerEvent, more bool, _ error) {
	const pageSize = 100
	h.queries.Add(1)
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, stretch := range stretches {
		for _, e := range after(h.events, stretch.After) {
			if e.StreamID <= stretch.Last && string(e.Customer) == v.Customer && (all || e.Notable()) {
				e.StreamID += stretch.Shift
				page = append(page, h.Show(&e))
			}
		}
	}
	return page[:min(len(page), pageSize)], len(page) > pageSize, nil
}

func (*history) Show(e *event.StoredActivity) event.CustomerEvent {
	return event.CustomerEvent{ID: string(e.ID), Message: string(e.Message), StreamID: e.StreamID}
}

func (*history) Explain(_ event.ProjectID, category string) event.Explanation {
	return event.Explanation{Sentence: category}
}

// store numbers events and keeps them, as the sink does before it tells of them.
func (h *history) store(events []event.StoredActivity) []event.StoredActivity {
	h.mu.Lock()
	defer h.mu.Unlock()
	for i := range events {
		events[i].StreamID = uint64(len(h.events) + 1)
		events[i].ID = fmt.Append(nil, events[i].StreamID)
		h.events = append(h.events, events[i])
	}
	return events
}

// fixture is a portal in front of project 1, whose clock stands still.
type fixture struct {
	*Portal
	t       testing.TB
	history *history
	clock   atomic.Int64
	server  *httptest.Server
}

func start(t testing.TB) *fixture {
	store := must(control.Open(t.Context(), storetest.Location(t)))
	must(store.Bootstrap(t.Context(), "", adminToken))
	f := &fixture{t: t, history: &history{}}
	f.clock.Store(time.Now().Truncate(time.Second).UnixNano())
	f.open(store)
	t.Cleanup(func() {
		f.stop()
		check(t, store.Close())
	})
	return f
}

func (f *fixture) open(store *control.Store) {
	f.Portal = must(Open(f.t.Context(), store, f.history, "secret key"))
	f.now = func() time.Time { return time.Unix(0, f.clock.Load()) }
	routes := api.New(store, "test")
	f.Register(routes)
	f.server = httptest.NewServer(routes)
}

func (f *fixture) stop() {
	f.EndStreams()
	f.server.Close()
}

func (f *fixture) restart() {
	f.stop()
	f.open(f.store)
}

func (f *fixture) pass(d time.Duration) {
	f.clock.Add(int64(d))
	check(f.t, f.tidy(f.t.Context()))
}

// happen returns a delivery for each letter, F for a failure and S for a success, a millisecond apart and ending now.
func (f *fixture) happen(customer, outcomes string) (events []event.StoredActivity) {
	for _, letter := range outcomes {
		e := event.Activity{Time: f.clock.Add(int64(time.Millisecond)), Customer: []byte(customer), Type: []byte("delivery")}
		if letter == 'F' {
			e.Outcome, e.Category = event.ActivityFailed, []byte("timeout")
		}
		events = append(events, event.StoredActivity{Activity: e, Project: 1, Service: "courier"})
	}
	return events
}

func (f *fixture) load(events []event.StoredActivity) []event.StoredActivity {
	check(f.t, f.Stored(f.t.Context(), 0, f.history.store(events)))
	return events
}

func (f *fixture) token(customer string) string {
	return must(f.keys.sign(pass{customer: control.Customer{Project: 1, Name: customer}, expires: f.now().AddDate(2, 0, 0)}))
}

// request takes the names and values of headers in turn.
func (f *fixture) request(method, path, token, body string, headers ...string) *http.Response {
	ctx, cancel := context.WithTimeout(f.t.Context(), time.Minute)
	f.t.Cleanup(cancel)
	r := must(http.NewRequestWithContext(ctx, method, f.server.URL+path, strings.NewReader(body)))
	r.Header.Set("Authorization", "Bearer "+token)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return must(f.server.Client().Do(r))
}

// call returns the status, and decodes any reply into target.
func (f *fixture) call(method, path, token, body string, target any) int {
	response := f.request(method, path, token, body)
	text := must(io.ReadAll(response.Body))
	if check(f.t, response.Body.Close()); target != nil {
		check(f.t, json.Unmarshal(text, target))
	}
	return response.StatusCode
}

// watcher reads a stream as a browser does.
type watcher struct {
	t      testing.TB
	body   io.Closer
	lines  *bufio.Scanner
	lastID string
}

func (f *fixture) watch(token, lastID string) *watcher {
	f.t.Helper()
	response := f.request(http.MethodGet, customerPath+"events/stream", token, "", "Last-Event-ID", lastID)
	if response.StatusCode != http.StatusOK {
		f.t.Fatalf("the stream's status is %d", response.StatusCode)
	}
	w := &watcher{t: f.t, body: response.Body, lines: bufio.NewScanner(response.Body)}
	w.lines.Buffer(nil, 1<<20)
	w.block()
	return w
}

// block returns the data of the next block, which may have none.
func (w *watcher) block() (data string, ok bool) {
	for w.lines.Scan() {
		switch name, value, _ := strings.Cut(w.lines.Text(), ": "); {
		case w.lines.Text() == "":
			return data, true
		case name == "id":
			w.lastID = value
		case name == "data":
			data = value
		}
	}
	check(w.t, w.lines.Err())
	return "", false
}

// next returns the ids of the next events, fewer than count if the stream ends.
func (w *watcher) next(count int) (ids []string) {
	for len(ids) < count {
		data, ok := w.block()
		if !ok {
			break
		}
		if data != "" {
			var e event.CustomerEvent
			check(w.t, json.Unmarshal([]byte(data), &e))
			ids = append(ids, e.ID)
		}
	}
	return ids
}

func (w *watcher) leave() string {
	check(w.t, w.body.Close())
	return w.lastID
}

// awaitNoStream returns once the server has noticed that every watcher has left.
func (f *fixture) awaitNoStream() {
	for open := 1; open > 0; runtime.Gosched() {
		f.hub.mu.Lock()
		open = f.hub.streams
		f.hub.mu.Unlock()
	}
}

func idsOf(events []event.StoredActivity) (ids []string) {
	for _, e := range events {
		ids = append(ids, string(e.ID))
	}
	return ids
}
