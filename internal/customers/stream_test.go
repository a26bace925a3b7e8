package customers

import (
	"bytes"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/limits"
)

func TestStreamsNeedNoQuery(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.load(f.happen("acme", "F"))
	token := f.token("acme")
	w := f.watch(token, "")
	elsewhere := f.happen("acme", "FF")
	elsewhere[0].Environment, elsewhere[1].Project = "staging", must(f.store.CreateProject(t.Context(), 1, "other")).ID
	f.load(slices.Concat(elsewhere, f.happen("globex", "F")))
	batch := f.load(f.happen("acme", "SFS"))
	equal(t, "what is pushed", w.next(1), idsOf(batch[1:2]))

	last := w.leave()
	check(t, f.Stored(t.Context(), 0, batch)) // as after an error
	missed := f.load(f.happen("acme", strings.Repeat("F", 3*eventsPerTake+1)))
	w = f.watch(token, last)
	equal(t, "after a reconnect", w.next(len(missed)), idsOf(missed))

	f.restart()
	equal(t, "the rest of a stream whose server stopped", w.next(1), nil)
	w = f.watch(token, w.leave())
	check(t, f.Stored(t.Context(), 0, missed)) // as after a crash
	next := f.load(f.happen("acme", "F"))
	equal(t, "after a restart", w.next(1), idsOf(next))
	equal(t, "queries", f.history.queries.Load(), 0)
}

func TestStreamCatchesUpOnWhatMemoryLacks(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*fixture){
		"restart": (*fixture).restart,
		"absence": func(f *fixture) { f.pass(holdFor + time.Second) },
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			last := f.watch(f.token("acme"), "").leave()
			f.awaitNoStream()
			missed := f.load(f.happen("acme", strings.Repeat("F", 250)))
			lose(f)
			// A query finds the last row of a batch that is still being inserted.
			loading := f.history.store(f.happen("acme", "FF"))
			f.history.events = slices.Delete(f.history.events, 250, 251)
			w := f.watch(f.token("acme"), last)
			equal(t, "what was missed", w.next(250), idsOf(missed))
			check(t, f.Stored(t.Context(), 0, loading))
			equal(t, "what follows", w.next(2), idsOf(loading))
			equal(t, "queries", f.history.queries.Load(), 3)
		})
	}
}

func TestAFloodCostsOnlyItsOwnCustomer(t *testing.T) {
	t.Parallel()
	f := start(t)
	flooded, quiet := f.watch(f.token("acme"), ""), f.watch(f.token("globex"), "").leave()
	early := f.load(f.happen("globex", "F"))
	flood, message := f.happen("acme", strings.Repeat("F", 80)), bytes.Repeat([]byte("x"), maxHeldBytes/64)
	for i := range flood {
		flood[i].Message = message
	}
	f.load(flood)
	f.hub.mu.Lock()
	if held := f.hub.channels[control.Customer{Project: 1, Name: "acme"}].bytes; held > maxHeldBytes {
		t.Errorf("%d bytes are held", held)
	}
	f.hub.mu.Unlock()
	equal(t, "the flood", flooded.next(len(flood)), idsOf(flood))
	equal(t, "the other customer's", f.watch(f.token("globex"), quiet).next(1), idsOf(early))
	equal(t, "queries", f.history.queries.Load(), 1)
}

func TestHeldEventsBorrowNothing(t *testing.T) {
	t.Parallel()
	text := []byte("kept")
	e := event.StoredActivity{Activity: event.Activity{
		ID: text, Type: text, Category: text, Message: text, CorrelationID: text, Context: text, Stages: []event.Stage{{Name: text}},
	}}
	h := hold(&e, time.Now())
	clear(text)
	clear(e.Stages)
	equal(t, "the texts", string(slices.Concat(h.ID, h.Type, h.Category, h.Message, h.CorrelationID, h.Context, h.Stages[0].Name)), strings.Repeat("kept", 7))
}

func TestDebugModeEndsByItself(t *testing.T) {
	t.Parallel()
	f := start(t)
	var state debugState
	equal(t, "too long", f.call(http.MethodPut, customerPath+"debug", f.token("acme"), `{"hours":169}`, nil), http.StatusUnprocessableEntity)
	f.call(http.MethodPut, customerPath+"debug", f.token("acme"), `{"hours":168}`, &state)
	equal(t, "its length", state.DebugUntil.Sub(f.now()), 7*24*time.Hour)

	f.restart()
	ours, theirs := f.watch(f.token("acme"), ""), f.watch(f.token("globex"), "")
	both := f.load(slices.Concat(f.happen("acme", "SF"), f.happen("globex", "SF")))
	equal(t, "in debug mode", ours.next(2), idsOf(both[:2]))
	equal(t, "another customer", theirs.next(1), idsOf(both[3:]))

	f.clock.Add(int64(7 * 24 * time.Hour))
	later := f.load(f.happen("acme", "SF"))
	equal(t, "a week later", ours.next(1), idsOf(later[1:]))
	f.call(http.MethodGet, customerPath+"session", f.token("acme"), "", &state)
	equal(t, "its end in the session", state.DebugUntil, nil)
}

func TestStreamEndsWithItsToken(t *testing.T) {
	t.Parallel()
	f := start(t)
	var (
		made  minter
		token customerToken
	)
	f.call(http.MethodPost, "/api/v1/projects/1/minters", adminToken, `{"name":"shop"}`, &made)
	f.call(http.MethodPost, "/api/v1/projects/1/customers/acme/tokens", made.Secret, "", &token)
	revoked := f.watch(token.Token, "")
	f.call(http.MethodDelete, "/api/v1/projects/1/minters/"+strconv.FormatInt(made.ID, 10), adminToken, "", nil)
	_, open := revoked.block()
	equal(t, "open after its minter is revoked", open, false)

	f.call(http.MethodPost, "/api/v1/projects/1/customers/acme/tokens", adminToken, "", &token)
	f.clock.Store(token.ExpiresAt.Add(-10 * time.Millisecond).UnixNano())
	_, open = f.watch(token.Token, "").block()
	equal(t, "open after it expires", open, false)
}

func TestAStreamIDIsOneCustomers(t *testing.T) {
	t.Parallel()
	f := start(t)
	theirs := f.watch(f.token("globex"), "").leave()
	for _, id := range []string{theirs, "1", theirs + "AA", "%"} {
		equal(t, id, f.request(http.MethodGet, customerPath+"events/stream", f.token("acme"), "", "Last-Event-ID", id).StatusCode, http.StatusBadRequest)
	}
}

func TestLimitsAreEachCustomersOwn(t *testing.T) {
	t.Parallel()
	f := start(t)
	status := func(path, token string) (int, string) {
		var problem struct{ Code string }
		return f.call(http.MethodGet, path, token, "", &problem), problem.Code
	}
	for range min(maxStreamsOfCustomer, requestBurst) {
		f.watch(f.token("acme"), "")
	}
	_, code := status(customerPath+"session", f.token("acme"))
	equal(t, "past the burst", code, "rate_limited")
	for path, token := range map[string]string{customerPath + "session": f.token("globex"), "/api/v1/projects/1/customers/acme/session": adminToken} {
		got, _ := status(path, token)
		equal(t, "for another at "+path, got, http.StatusOK)
	}
	f.pass(time.Second)
	_, code = status(customerPath+"events/stream", f.token("acme"))
	equal(t, "one stream more", code, "too_many_streams")
	f.watch(f.token("globex"), "")
}

func TestOneProjectCannotTakeEveryStream(t *testing.T) {
	t.Parallel()
	h := newHub(0, limits.NewMeter())
	var last *subscription
	for i := range maxStreamsOfProject {
		last = must(h.subscribe(control.Customer{Project: 1, Name: strconv.Itoa(i)}))
	}
	if _, err := h.subscribe(control.Customer{Project: 1, Name: "late"}); err == nil {
		t.Error("a project has more streams than it may")
	}
	must(h.subscribe(control.Customer{Project: 2, Name: "late"}))
	last.cancel(time.Now())
	must(h.subscribe(control.Customer{Project: 1, Name: "late"}))
}

func TestAStalledReaderHoldsUpNobodyAndMissesNothing(t *testing.T) {
	t.Parallel()
	f := start(t)
	stalled, other := f.watch(f.token("acme"), ""), f.watch(f.token("globex"), "")
	var sent []string
	for range 2 {
		flood, message := f.happen("acme", strings.Repeat("F", 200)), bytes.Repeat([]byte("x"), 50_000)
		for i := range flood {
			flood[i].Message = message
		}
		sent = append(sent, idsOf(f.load(flood))...)
		theirs := f.load(f.happen("globex", "F"))
		equal(t, "the other customer's", other.next(1), idsOf(theirs))
	}
	f.pass(holdFor + time.Second)
	equal(t, "once it reads", stalled.next(len(sent)), sent)
	if f.history.queries.Load() == 0 {
		t.Error("the reader never fell behind")
	}
}

// BenchmarkStreams pushes an event to each of 5,000 streams. Its time and memory include those of the readers.
func BenchmarkStreams(b *testing.B) {
	f, watchers := start(b), make([]*watcher, 5000)
	inUse := func() uint64 {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return memory.HeapAlloc + memory.StackInuse
	}
	before := inUse()
	for i := range watchers {
		watchers[i] = f.watch(f.token(strconv.Itoa(i)), "")
	}
	each := float64(inUse()-before) / float64(len(watchers))
	for b.Loop() {
		var batch []event.StoredActivity
		for i := range watchers {
			batch = append(batch, f.happen(strconv.Itoa(i), "F")...)
		}
		f.load(batch)
		for _, w := range watchers {
			w.next(1)
		}
	}
	b.ReportMetric(each, "B/stream")
	b.ReportMetric(float64(f.history.queries.Load()), "queries")
}
