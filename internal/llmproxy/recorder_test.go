package llmproxy

import (
	"net/http"
	"testing"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

func addCalls(r *recorder, project event.ProjectID, count int) {
	for range count {
		r.add(project, intake.Call{Body: event.Body{Response: make([]byte, 100)}}, lease{})
	}
}

func TestPressureShedsBodiesBeforeUsage(t *testing.T) {
	stored := newSink()
	r := newRecorder(stored, stored, nil)
	r.bodies.limit, r.usage.limit = 400, 8*callBytes // of which a project may have three quarters
	addCalls(r, 1, 7)
	addCalls(r, 2, 1)
	r.drain(t.Context())
	equal(t, "calls and batches", []int{len(stored.recorded), int(stored.attempts.Load())}, []int{7, 2})
	equal(t, "what was counted", stored.refused, map[string]int{"llm_bodies queue_full": 3, "llm queue_full": 1})
}

func TestUsageWaitsForTheSpoolAndHoldsUpNobodyElse(t *testing.T) {
	stored := newSink()
	stored.broken.Store(true)
	r := newRecorder(stored, stored, nil)
	for range 2 {
		addCalls(r, 1, 2)
		addCalls(r, 2, 1)
		r.flush(t.Context(), patience)
	}
	equal(t, "calls and attempts meanwhile", []int{len(stored.recorded), int(stored.attempts.Load())}, []int{2, 3})
	stored.broken.Store(false)
	r.drain(t.Context())
	equal(t, "calls in the end", len(stored.recorded), 6)

	stored.broken.Store(true)
	addCalls(r, 1, 1)
	r.drain(t.Context())
	equal(t, "what was counted", stored.refused, map[string]int{"llm_bodies spool_unavailable": 5, "llm lost_at_shutdown": 1})
}

func TestCallsSucceedWhileNothingCanBeStored(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, _ *http.Request) { say(w, 200, chatReply) })
	f.broken.Store(true)
	for f.attempts.Load() == 0 {
		f.do("POST "+chatPath, chatRequest, bearer).is(200, chatReply)
	}
	f.broken.Store(false)
	f.expect("ok 200 12+5")
}

func TestAwaitRecorded(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, _ *http.Request) { say(w, 200, chatReply) })
	f.do("POST "+chatPath, chatRequest, bearer).is(200, chatReply)
	f.front.Close() // which waits for the call to end
	equal(t, "the error, and the calls that are stored", []any{f.proxy.AwaitRecorded(t.Context()), len(f.recorded)}, []any{nil, 1})

	f.broken.Store(true)
	defer f.broken.Store(false)
	addCalls(f.proxy.recorder, 1, 1)
	equal(t, "the error while the spool takes nothing", f.proxy.AwaitRecorded(t.Context()), errStalled)
}
