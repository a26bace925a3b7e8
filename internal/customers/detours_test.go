package customers

import (
	"fmt"
	"slices"
	"testing"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// begin numbers a batch that others may pass, and stores its events the first time.
func (f *fixture) begin(batch uint64, events []event.StoredActivity) []event.StoredActivity {
	first, _, err := f.Number(f.t.Context(), batch, 1, len(events), true)
	check(f.t, err)
	f.history.mu.Lock()
	defer f.history.mu.Unlock()
	for i := range events {
		if e := &events[i]; e.StreamID == 0 {
			e.StreamID, e.ID = first+uint64(i), fmt.Appendf(nil, "%d.%d", batch, i)
			f.history.events = append(f.history.events, *e)
		}
	}
	return events
}

func (f *fixture) finish(batch uint64, events []event.StoredActivity) []string {
	check(f.t, f.Stored(f.t.Context(), batch, slices.Clone(events)))
	return idsOf(events)
}

func TestABatchThatIsOvertakenComesOnceWhenItIsFinished(t *testing.T) {
	t.Parallel()
	f := start(t)
	token := f.token("acme")
	live := f.watch(token, "")
	fromStart := live.lastID
	dead, later := f.begin(1, f.happen("acme", "FF")), f.begin(2, f.happen("acme", "F"))
	want := f.finish(2, later)
	equal(t, "the later batch", live.next(1), want)

	f.restart()
	resumed := f.watch(token, fromStart)
	equal(t, "from storage, beside the unfinished batch", resumed.next(1), want)
	want = append(want, f.finish(1, f.begin(1, dead))...)
	f.finish(1, f.begin(1, dead)) // as after a crash before the spool's cursor has moved
	for batch := uint64(3); batch < 3+detoursAtOnce+10; batch += 2 {
		first, second := f.begin(batch, f.happen("acme", "F")), f.begin(batch+1, f.happen("acme", "F"))
		want = slices.Concat(want, f.finish(batch+1, second), f.finish(batch, first))
	}
	equal(t, "pushed", resumed.next(1), want[1:2])
	withinLate := resumed.lastID
	equal(t, "pushed next", resumed.next(len(want)-2), want[2:])

	f.restart()
	equal(t, "all from storage", f.watch(token, fromStart).next(len(want)), want)
	equal(t, "from within the late batch", f.watch(token, withinLate).next(len(want)-2), want[2:])
}

func TestTwoLoadersKeepOneIncident(t *testing.T) {
	t.Parallel()
	f := start(t)
	other := &fixture{Portal: must(Open(t.Context(), f.store, f.history, "secret key")), t: t, history: f.history}
	other.now = f.now
	load := func(on *fixture, batch uint64, events []event.StoredActivity) {
		on.hub.skip(must(f.store.Portal(t.Context())).StreamHead)
		on.finish(batch, on.begin(batch, events))
	}
	notified := func(customer string) (kinds []string) {
		for _, n := range must(f.store.Notifications(t.Context(), control.Customer{Project: 1, Name: customer}, 10)) {
			kinds = append(kinds, fmt.Sprint(n.Number, n.Kind))
		}
		return kinds
	}
	w := f.watch(f.token("acme"), "")
	load(f, 1, f.happen("acme", "F"))
	load(other, 2, f.happen("acme", "F"))
	load(other, 3, f.happen("acme", "S"))
	load(f, 4, f.happen("acme", "S"))
	equal(t, "a stream that had no news of the other", w.next(2), []string{"1.0", "2.0"})
	equal(t, "in turn", notified("acme"), []string{"2recovery", "1incident"})

	retried := f.happen("globex", "FS")
	load(f, 5, retried[1:])
	load(other, 6, retried[:1])
	must(f.refresh(t.Context()))
	must(other.refresh(t.Context()))
	equal(t, "with the success loaded first, by the other", notified("globex"), []string{"2recovery", "1incident"})
}
