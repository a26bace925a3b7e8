package customers

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

func (f *fixture) notifications(customer string) []customerNotification {
	var list api.ListOf[customerNotification]
	f.call(http.MethodGet, customerPath+"notifications", f.token(customer), "", &list)
	slices.Reverse(list.Rows)
	return list.Rows
}

// kinds has an i for each incident and an r for each recovery, oldest first.
func (f *fixture) kinds(customer string) (initials string) {
	for _, n := range f.notifications(customer) {
		initials += n.Kind[:1]
	}
	return initials
}

// Each step is a batch of outcomes, a batch that is late by a duration, a duration that passes, or a restart.
func TestNotifications(t *testing.T) {
	t.Parallel()
	for steps, want := range map[string]string{
		"SSS":                                   "",
		"FFFF FF 3h F":                          "i",
		"FF S SS":                               "ir",
		"FSFSFS":                                "ir",
		"FSFSF":                                 "i",
		"F restart F restart S restart S":       "ir",
		"F S F S F S F S 14m":                   "iri",
		"F S F S F S F S restart 16m":           "irir",
		"F S F 5h":                              "iri",
		"F S F S 16m F S 16m":                   "iriri",
		"F S F S 16m F S 31m":                   "iririr",
		"F S F S 16m 61m F S":                   "iririr",
		"F S 3h F S":                            "irir",
		"F@2h":                                  "",
		"F@2h S":                                "",
		"F@50m":                                 "i",
		"F S@1m":                                "i",
		"F 5m S F@1m":                           "ir",
		"S F@1m":                                "ir",
		"S 5m F@1m":                             "i",
		"S 59m S 2m S@50m F@3m":                 "ir",
		"F S 10m S F@1m 15m":                    "irir",
		"F 721h F":                              "ii",
		"F S 3h restart F restart 3h restart S": "irir",
	} {
		t.Run(steps, func(t *testing.T) {
			t.Parallel()
			f := start(t)
			for step := range strings.FieldsSeq(steps) {
				f.take(step)
			}
			equal(t, "the notifications", f.kinds("acme"), want)
			equal(t, "another customer's", f.kinds("globex"), "")
		})
	}
}

func (f *fixture) take(step string) {
	if passing, err := time.ParseDuration(step); err == nil {
		f.pass(passing)
		return
	}
	if step == "restart" {
		f.restart()
		check(f.t, f.Stored(f.t.Context(), 0, f.history.events)) // all of it again
		return
	}
	outcomes, late, isLate := strings.Cut(step, "@")
	events := f.happen("acme", outcomes)
	for i := 0; isLate && i < len(events); i++ {
		events[i].Time -= int64(must(time.ParseDuration(late)))
	}
	f.load(events)
}

func TestEachTypeHasItsOwnIncidentUpToALimit(t *testing.T) {
	t.Parallel()
	f := start(t)
	events := f.happen("acme", strings.Repeat("F", maxIncidentsOfCustomer+5))
	for i := range events {
		events[i].Type = fmt.Append(nil, "job ", i)
	}
	f.load(slices.Concat(events, f.happen("acme", "S"), f.happen("globex", "F")))
	equal(t, "the notifications", f.kinds("acme"), strings.Repeat("i", maxIncidentsOfCustomer))
	equal(t, "another customer's", f.kinds("globex"), "i")
}

func TestAnUnknownProjectHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	f := start(t)
	events := slices.Concat(f.happen("acme", "F"), f.happen("globex", "F"))
	events[1].Project = 2
	if err := f.Stored(t.Context(), 0, f.history.store(events)); err != nil {
		t.Fatalf("an event of a project that the row store lacks holds up the others: %v", err)
	}
	equal(t, "the notifications", f.kinds("acme"), "i")
}

func TestTheStateIsTheLatestEvent(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.load(f.happen("acme", "FS"))
	mark := func(customer, state string) int {
		return f.call(http.MethodPost, fmt.Sprint(customerPath, "notifications/", f.notifications("acme")[0].ID, "/", state), f.token(customer), "", nil)
	}
	equal(t, "for another customer", mark("globex", "dismissed"), http.StatusNotFound)
	equal(t, "at first", f.notifications("acme")[0].State, "created")
	for _, state := range []string{"seen", "seen", "dismissed", "seen", "dismissed"} {
		equal(t, "the status", mark("acme", state), http.StatusNoContent)
		shown := f.notifications("acme")
		equal(t, "the states", []string{shown[0].State, shown[1].State}, []string{state, "created"})
	}
}

func TestNotificationsGoWithRetention(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.load(f.happen("acme", "F"))
	f.pass(47 * time.Hour)
	f.load(f.happen("acme", "S"))
	f.call(http.MethodPost, customerPath+"notifications/1/seen", f.token("acme"), "", nil)
	must(f.store.UpdateProject(t.Context(), 1, func(p *control.Project) { p.Retention.ActivityDays = 1 }))
	equal(t, "what is shown", f.kinds("acme"), "r")
	check(t, f.store.PruneCustomers(t.Context(), f.now()))
	equal(t, "what is stored", len(must(f.store.Notifications(t.Context(), control.Customer{Project: 1, Name: "acme"}, 10))), 1)
}
