package channels

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/outbound"
)

const routingKey = "0123456789abcdef0123456789abcdef"

type fixture struct {
	*Channels
	t  *testing.T
	by control.Author
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	store, err := control.Open(t.Context(), storetest.Location(t))
	check(t, err)
	t.Cleanup(func() { check(t, store.Close()) })
	_, err = store.Bootstrap(t.Context(), "", "")
	check(t, err)
	f := &fixture{t: t, by: control.Author{Project: 1, Name: "test"}}
	f.configure(Config{
		Store: store, SecretKey: "first", Origin: "https://plimsoll.example", SMTP: SMTP{Host: "mail.invalid"},
		Guard: outbound.Guard{Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}},
	})
	return f
}

func (f *fixture) configure(config Config) {
	config.Metrics = prometheus.NewRegistry()
	var err error
	f.Channels, err = New(config)
	check(f.t, err)
}

// start delivers until stop is called or the test ends.
func (f *fixture) start() (stop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	var running sync.WaitGroup
	channels := f.Channels
	running.Go(func() { channels.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	f.t.Cleanup(stop)
	return stop
}

func (f *fixture) saveChannel(draft Draft, old *control.Definition) control.Definition {
	f.t.Helper()
	definition, err := f.Prepare(f.t.Context(), f.by, draft, old)
	check(f.t, err)
	definition, err = f.store.SaveDefinition(f.t.Context(), f.by, definition)
	check(f.t, err)
	return definition
}

func alertTo(id int64, channels ...string) control.Definition {
	return control.Definition{ID: id, Project: 1, Name: "Errors", Channels: channels}
}

func (f *fixture) enqueue(alert control.Definition, ownWebhook string, notices ...control.Notice) {
	f.t.Helper()
	check(f.t, f.store.UpdateAlerts(f.t.Context(), []control.AlertUpdate{{Alert: alert, Webhook: ownWebhook, Standing: "{}", Notices: notices}}))
}

func (f *fixture) notify(alert control.Definition, ownWebhook string, statuses ...control.NoticeStatus) {
	f.t.Helper()
	for _, status := range statuses {
		f.enqueue(alert, ownWebhook, control.Notice{Status: status})
	}
}

// log returns every delivery, oldest first.
func (f *fixture) log() []control.Delivery {
	all, err := f.store.Deliveries(f.t.Context(), f.by, control.Queue{}, 0, 100_000)
	check(f.t, err)
	slices.Reverse(all)
	return all
}

// firstTried waits for an attempt at the first delivery.
func (f *fixture) firstTried() control.Delivery {
	f.t.Helper()
	wait(f.t, "an attempt", func() bool { return f.log()[0].Attempts > 0 })
	return f.log()[0]
}

func (f *fixture) waitEmpty() {
	f.t.Helper()
	wait(f.t, "an empty outbox", func() bool {
		queues, err := f.store.WaitingQueues(f.t.Context())
		return err == nil && len(queues) == 0
	})
}

type received struct {
	header http.Header
	body   string
}

// receiver is a server on loopback that remembers every request.
type receiver struct {
	url   string
	mutex sync.Mutex
	all   []received
}

// newReceiver accepts everything, unless answer says otherwise of the request with that number, from 1.
func newReceiver(t *testing.T, answer func(w http.ResponseWriter, r *http.Request, number int)) *receiver {
	r := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mutex.Lock()
		r.all = append(r.all, received{request.Header, string(body)})
		number := len(r.all)
		r.mutex.Unlock()
		if answer != nil {
			answer(w, request, number)
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func refusing(status, times int) func(http.ResponseWriter, *http.Request, int) {
	return func(w http.ResponseWriter, r *http.Request, number int) {
		if number <= times {
			http.Error(w, "cannot POST "+r.URL.RequestURI()+" as "+r.Header.Get("Authorization"), status)
		}
	}
}

func (r *receiver) requests() []received {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.all)
}

func bodiesOf[Body any](t *testing.T, r *receiver) (bodies []Body) {
	for _, request := range r.requests() {
		var body Body
		check(t, json.Unmarshal([]byte(request.body), &body))
		bodies = append(bodies, body)
	}
	return bodies
}

func statusesAt(t *testing.T, r *receiver) string {
	var statuses []string
	for _, body := range bodiesOf[struct{ Status string }](t, r) {
		statuses = append(statuses, body.Status)
	}
	return strings.Join(statuses, " ")
}

func wait(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(25 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q: %s", what, part, text)
		}
	}
}
