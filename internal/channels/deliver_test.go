package channels

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/outbound"
)

const firing, resolved = control.NoticeFiring, control.NoticeResolved

func TestARetryKeepsItsPlaceAndItsIDThroughARestart(t *testing.T) {
	f := newFixture(t)
	hook := newReceiver(t, refusing(http.StatusBadGateway, 2))
	f.notify(alertTo(1), hook.url, firing, resolved)
	stop := f.start()
	equal(t, "the state after a failure", f.firstTried().State, control.DeliveryWaiting)
	stop()
	f.start()
	f.waitEmpty()
	equal(t, "the requests", statusesAt(t, hook), "firing firing firing resolved")
	ids := map[string]int{}
	for _, request := range hook.requests() {
		ids[request.header.Get(idHeader)]++
	}
	log := f.log()
	equal(t, "the ids", ids, map[string]int{log[0].Nonce: 3, log[1].Nonce: 1})
	equal(t, "the first in the log", fmt.Sprintf("%s %d %q", log[0].State, log[0].Attempts, log[0].Problem), `delivered 3 ""`)
}

func TestAChannelThatHangsDelaysNoOther(t *testing.T) {
	f := newFixture(t)
	freed := make(chan struct{})
	stuck, well := newReceiver(t, func(http.ResponseWriter, *http.Request, int) { <-freed }), newReceiver(t, nil)
	free := sync.OnceFunc(func() { close(freed) })
	defer free()
	f.saveChannel(Draft{Name: "stuck", Kind: webhook, URL: stuck.url}, nil)
	f.saveChannel(Draft{Name: "well", Kind: webhook, URL: well.url}, nil)
	f.start()
	const alerts = 20
	for id := range int64(alerts) {
		f.notify(alertTo(id+1, "stuck", "well"), "", firing, resolved)
	}
	wait(t, "the other channel", func() bool { return len(well.requests()) == 2*alerts && len(stuck.requests()) >= attemptsAtOnce })
	equal(t, "the requests that hang", len(stuck.requests()), attemptsAtOnce)
	free()
	f.waitEmpty()
	orders := map[int64]string{}
	for _, body := range bodiesOf[webhookBody](t, stuck) {
		orders[body.Alert.ID] += string(body.Status) + " "
	}
	for id := range int64(alerts) {
		equal(t, "the order of an alert", orders[id+1], "firing resolved ")
	}
}

func TestARefusedNoticeHoldsUpNoLaterOneAndShowsNoSecret(t *testing.T) {
	f := newFixture(t)
	hook := newReceiver(t, refusing(http.StatusBadRequest, 1))
	f.saveChannel(Draft{Name: "hook", Kind: webhook, URL: hook.url + "/in/path-secret?key=query-secret", Headers: map[string]string{"authorization": "Bearer header-secret"}}, nil)
	f.start()
	f.notify(alertTo(1, "hook"), "", firing, resolved)
	f.waitEmpty()
	log := f.log()
	equal(t, "the states", fmt.Sprint(log[0].State, " ", log[1].State), "failed delivered")
	equal(t, "the problem", log[0].Problem, "the receiver answered 400 Bad Request: cannot POST /in/…?key=… as Bearer …")
}

func TestMendingAChannelEndsItsPause(t *testing.T) {
	f := newFixture(t)
	busy := newReceiver(t, func(w http.ResponseWriter, _ *http.Request, _ int) {
		w.Header().Set("Retry-After", "100")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	other := newReceiver(t, nil)
	saved := f.saveChannel(Draft{Name: "hook", Kind: webhook, URL: busy.url}, nil)
	f.notify(alertTo(1, "hook"), "", firing)
	f.start()
	tried := f.firstTried()
	equal(t, "the pause", tried.Due.Sub(tried.Tried), 100*time.Second)
	f.saveChannel(Draft{Name: "hook", Kind: webhook, URL: other.url}, &saved)
	f.waitEmpty()
	equal(t, "what each got", []string{statusesAt(t, busy), statusesAt(t, other)}, []string{"firing", "firing"})
}

func TestWhatWaitsFollowsAnAlertsNewWebhook(t *testing.T) {
	f := newFixture(t)
	mistyped, right := newReceiver(t, refusing(http.StatusNotFound, 1000)), newReceiver(t, nil)
	f.notify(alertTo(1), mistyped.url, firing)
	f.notify(alertTo(1), right.url, resolved)
	f.start()
	f.waitEmpty()
	equal(t, "what the new one got", statusesAt(t, right), "firing resolved")
}

func TestWhatCannotBeDeliveredSaysWhy(t *testing.T) {
	for name, c := range map[string]struct {
		spoil   func(*fixture, control.Definition)
		state   control.DeliveryState
		problem string
	}{
		"deleted": {func(f *fixture, saved control.Definition) {
			_, err := f.store.DeleteDefinition(f.t.Context(), f.by, control.Channel, saved.ID)
			check(f.t, err)
		}, control.DeliveryFailed, "deleted"},
		"no longer allowed": {func(f *fixture, _ control.Definition) {
			f.config.Guard = outbound.Guard{}
			f.configure(f.config)
		}, control.DeliveryWaiting, "PLIMSOLL_OUTBOUND_ALLOW"},
		"another secret key": {func(f *fixture, _ control.Definition) {
			f.config.SecretKey = "second"
			f.configure(f.config)
		}, control.DeliveryWaiting, "PLIMSOLL_SECRET_KEY"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			hook := newReceiver(t, nil)
			saved := f.saveChannel(Draft{Name: "hook", Kind: webhook, URL: hook.url}, nil)
			f.notify(alertTo(1, "hook"), "", firing)
			c.spoil(f, saved)
			f.start()
			tried := f.firstTried()
			equal(t, "the state", tried.State, c.state)
			contains(t, "the problem", tried.Problem, c.problem)
			equal(t, "the requests", len(hook.requests()), 0)
		})
	}
}

func TestARedirectIsNoDelivery(t *testing.T) {
	f := newFixture(t)
	elsewhere := newReceiver(t, nil)
	moved := newReceiver(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		http.Redirect(w, r, elsewhere.url, http.StatusFound)
	})
	f.notify(alertTo(1), moved.url, firing)
	f.start()
	contains(t, "the problem", f.firstTried().Problem, "302", "redirects are not followed")
	equal(t, "the requests elsewhere", len(elsewhere.requests()), 0)
}

func TestPausesGrowUntilADayHasPassed(t *testing.T) {
	now := time.Now()
	after := func(attempts int64, age time.Duration) control.Attempt {
		return outcomeOf(errors.New("down"), channel{}, []control.Delivery{{Attempts: attempts, Created: now.Add(-age)}}, now)
	}
	for attempts, longest := range map[int64]time.Duration{0: time.Second, 3: 8 * time.Second, 7: longestPause, 700: longestPause} {
		if pause := after(attempts, time.Hour).Due.Sub(now); pause > longest || pause < longest*3/4 {
			t.Errorf("the pause after %d attempts is %v, want about %v", attempts, pause, longest)
		}
	}
	equal(t, "the state after a day", after(700, giveUpAfter).State, control.DeliveryFailed)
}

func TestTheOutboxAndItsLogAreBounded(t *testing.T) {
	f := newFixture(t)
	notices := make([]control.Notice, 5100)
	for range 3 {
		f.enqueue(alertTo(1), "https://hooks.invalid", notices...)
	}
	front, err := f.store.WaitingDeliveries(t.Context(), control.Queue{Alert: 1}, 1)
	check(t, err)
	check(t, f.store.RecordAttempt(t.Context(), front, control.Attempt{State: control.DeliveryWaiting}))
	check(t, f.store.PruneDeliveries(t.Context()))
	log, states := f.log(), map[control.DeliveryState]int{}
	for _, d := range log {
		states[d.State]++
	}
	equal(t, "the states", states, map[control.DeliveryState]int{control.DeliveryWaiting: 5000, control.DeliveryFailed: 5000})
	equal(t, "the state of the newest", log[len(log)-1].State, control.DeliveryWaiting)
}

func TestTheLogShowsOnlyAlertsThatAreSeen(t *testing.T) {
	f := newFixture(t)
	ofCart := alertTo(1)
	ofCart.Services = []string{"cart"}
	f.notify(ofCart, "https://hooks.invalid", firing, resolved)
	f.enqueue(alertTo(2), "https://hooks.invalid", make([]control.Notice, 250)...)
	var seen []string
	for before := int64(0); ; {
		page, err := f.store.Deliveries(t.Context(), control.Author{Project: 1, Services: []string{"cart"}}, control.Queue{}, before, 1)
		if check(t, err); len(page) == 0 {
			break
		}
		seen, before = append(seen, string(page[0].Notice.Status)), page[0].ID
	}
	equal(t, "what a member of one service sees", strings.Join(seen, " "), "resolved firing")
}
