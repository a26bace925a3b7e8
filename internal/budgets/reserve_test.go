package budgets

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

const exceeded = "budget_exceeded"

func TestParallelCalls(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ limit, maxOutput, want int64 }{
		{1000, 90, 10},
		{1000, 290, 8}, // the last may cost three calls' worth
		{1000, 0, 10},
		{1099, 0, 10},
		{1000, presumedOutput, 0},
		{1000, 64_000, 10}, // as frameworks state by default
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			f := start(t)
			id := f.limitProject(event.Money(c.limit))
			var passed atomic.Int64
			var calls sync.WaitGroup
			for range 100 {
				calls.Go(func() {
					if sent, err := f.send(request{maxOutput: c.maxOutput}); err != nil {
						equal(t, "the refusal", codeOf(err), exceeded)
					} else {
						passed.Add(1)
						sent.end(100)
					}
				})
			}
			calls.Wait()
			equal(t, "calls that were sent", passed.Load(), c.want)
			f.wantSpent(id, event.Money(100*c.want))
		})
	}
}

func TestRandomCallsNeverPassALimit(t *testing.T) {
	t.Parallel()
	f := start(t)
	all, each := f.limitProject(20_000), f.limit(control.BudgetTarget{Scope: ofCustomer}, "total", 3000)
	var spent [8]atomic.Int64
	var callers sync.WaitGroup
	for seed := range uint64(20) {
		callers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 7))
			for range 30 {
				customer, most := random.IntN(len(spent)), 1+random.Int64N(500)
				if sent, err := f.send(request{forCustomer(fmt.Sprint(customer)), most}); err == nil {
					tokens := 10 + random.Int64N(most+1)
					spent[customer].Add(tokens)
					sent.end(tokens)
				}
			}
		})
	}
	callers.Wait()
	var total, most int64
	for i := range spent {
		total, most = total+spent[i].Load(), max(most, spent[i].Load())
	}
	if total > 20_000 || total < 19_500 || most > 3000 {
		t.Errorf("%d was spent in all, and %d by one customer", total, most)
	}
	f.crash()
	f.wantSpent(all, event.Money(total))
	f.wantSpent(each, event.Money(most))
}

func TestAnOpenEndedCallGoesAloneAndKeepsItsTurn(t *testing.T) {
	t.Parallel()
	f := start(t)
	id := f.limitProject(1000)
	first := must(f.send(request{maxOutput: 90}))
	open, later := make(chan *flight), make(chan string)
	go func() { open <- must(f.send(request{})) }()
	f.waitForQueue(1)
	go func() { later <- f.spend(event.Call{}) }()
	f.waitForQueue(2)
	first.end(100)
	alone := <-open
	f.waitForQueue(1)
	alone.end(1500)
	equal(t, "the call behind it", <-later, exceeded)
	f.wantSpent(id, 1600)
}

func TestALongPromptIsJudgedByItsLikelySize(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.limitProject(30_000)
	for most, want := range map[int64]string{130_000: exceeded, 100_000: ""} {
		settle, err := f.Reserve(t.Context(), 1, &event.Call{Key: 1}, func() (int64, int64) { return most, 90 })
		if equal(t, fmt.Sprint("at most ", most, " tokens"), codeOf(err), want); err == nil {
			settle(&event.Call{Status: event.CallFailed})
		}
	}
}

func TestWaitsEnd(t *testing.T) {
	t.Parallel()
	f := start(t)
	id := f.limitProject(150)
	first := must(f.send(request{maxOutput: 90}))
	outcome := make(chan string)

	ctx, leave := context.WithCancel(t.Context())
	go func() { _, err := f.sendUntil(ctx, request{maxOutput: 90}); outcome <- codeOf(err) }()
	f.waitForQueue(1)
	go func() { must(f.send(request{maxOutput: 10})).end(20); outcome <- "" }()
	f.waitForQueue(2)
	leave()
	equal(t, "a caller who left, and the one behind", <-outcome+<-outcome, context.Canceled.Error())

	go func() { outcome <- f.spend(event.Call{}) }()
	f.waitForQueue(1)
	must(f.save(t.Context(), control.Budget{ID: id, BudgetTarget: control.BudgetTarget{Project: 1, Scope: ofProject}, Period: "total", Limit: 250 * mill}))
	equal(t, "a call for which the limit was raised", <-outcome, "")

	go func() { outcome <- f.spend(event.Call{}) }()
	f.waitForQueue(1)
	must(f.remove(t.Context(), 1, id))
	equal(t, "a call whose budget was deleted", <-outcome, "")
	first.end(100)

	f.limitProject(150)
	must(f.send(request{maxOutput: 90}))
	f.patience = time.Millisecond
	equal(t, "a call that waited too long", f.spend(event.Call{}), "budget_reserved")
}

func TestWhatACallIsCharged(t *testing.T) {
	t.Parallel()
	estimate := event.Usage{Basis: event.Estimated, Tokens: event.Tokens{Input: 10, Output: 3}}
	for name, c := range map[string]struct {
		call event.Call
		want event.Money
	}{
		"failed":                       {event.Call{Status: event.CallFailed}, 0},
		"failed in mid-stream":         {event.Call{Status: event.CallFailed, Usage: estimate}, 13},
		"interrupted":                  {event.Call{Status: event.CallInterrupted, Usage: estimate}, 13},
		"interrupted before any reply": {event.Call{Status: event.CallInterrupted}, 10 / inputMargin},
		"unreadable":                   {event.Call{}, 10 + presumedOutput},
		"answered by an unknown model": {event.Call{Model: "unknown", Usage: estimate}, 10 + presumedOutput},
		"in the background":            {event.Call{Operation: "responses"}, 10_000},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t)
			id := f.limitProject(50_000)
			must(f.send(request{c.call, 9990})).endAs(c.call.Status)
			f.wantSpent(id, c.want)
		})
	}
}

func TestACollectedResponseIsChargedItsCostOnce(t *testing.T) {
	t.Parallel()
	f := start(t)
	id := f.limitProject(1000)
	must(f.send(request{Call: event.Call{Operation: "responses", ResponseID: "r"}})).endAs(event.CallOK)
	equal(t, "a call meanwhile", f.spend(event.Call{}), exceeded)
	fetched := &event.Call{ResponseID: "r", Usage: event.Usage{Basis: event.Reported, Tokens: event.Tokens{Output: 300}}}
	f.Collected(2, fetched)
	f.wantSpent(id, 1000)
	f.Collected(1, fetched)
	f.Collected(1, fetched)
	f.wantSpent(id, 300)
}

func TestAnOverrunIsExpectedAgain(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.limitProject(1000)
	must(f.send(request{maxOutput: 90})).end(600)
	equal(t, "a call like it", f.spend(event.Call{}), exceeded)
}

func TestRefusalsSayWhy(t *testing.T) {
	t.Parallel()
	f := start(t)
	unpriced := event.Call{RequestModel: "unknown"}
	equal(t, "an unpriced model without a budget", f.spend(unpriced), "")
	f.limit(control.BudgetTarget{Scope: ofCustomer}, monthly, 50)
	dear := forCustomer("acme")
	dear.Time, unpriced.Customer = time.Date(2031, 12, 31, 23, 59, 0, 0, time.UTC).UnixNano(), "acme"
	for want, call := range map[string]event.Call{
		`budget 1 ($0.05 a month for each customer, here "acme") has $0.05 left, and this call may cost $0.1.`: dear,
		"It resets at 2032-01-01T00:00:00Z.":          dear,
		`the model "unknown", which has no price`:     unpriced,
		"POST /api/v1/projects/1/llm/price-overrides": unpriced,
		"cannot count the cost of this operation":     {Operation: "other", Tags: dear.Tags},
	} {
		if _, err := f.send(request{call, 90}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPeriodsAreUTCs(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.limit(control.BudgetTarget{Scope: ofProject}, daily, 100)
	f.limit(control.BudgetTarget{Scope: ofProject}, monthly, 200)
	for _, c := range [][2]string{
		{"2031-01-29T23:59:59Z", ""}, {"2031-01-30T08:00:00+09:00", exceeded}, {"2031-01-30T00:00:00Z", ""},
		{"2031-01-31T23:59:59Z", exceeded}, {"2031-02-01T00:00:00Z", ""},
	} {
		equal(t, c[0], f.spend(event.Call{Time: must(time.Parse(time.RFC3339, c[0])).UnixNano()}), c[1])
	}
}

func TestCustomers(t *testing.T) {
	t.Parallel()
	f := start(t)
	each := f.limit(control.BudgetTarget{Scope: ofCustomer}, "total", 100)
	own := f.limit(control.BudgetTarget{Scope: ofCustomer, Customer: "big"}, "total", 300)
	for i, c := range [][2]string{{"a", ""}, {"a", exceeded}, {"b", ""}, {"", ""}, {"", ""}, {"big", ""}, {"big", ""}} {
		equal(t, fmt.Sprint("call ", i), f.spend(forCustomer(c[0])), c[1])
	}
	f.wantSpent(each, 200)
	must(f.remove(t.Context(), 1, own))
	equal(t, "a customer who has lost its own budget", f.spend(forCustomer("big")), exceeded)
}

func TestARotatedKeyKeepsItsBudget(t *testing.T) {
	t.Parallel()
	f := start(t)
	project, _ := f.store.Project(1)
	id := f.limit(control.BudgetTarget{Scope: ofKey, Key: 1}, "total", 300)
	equal(t, "the first key", f.spend(event.Call{}), "")
	must(f.store.Bootstrap(t.Context(), "second", ""))
	key, _, _ := f.store.IngestKey("second")
	for _, want := range []string{"", "", exceeded} {
		equal(t, "a later key", f.spend(event.Call{Key: int64(key)}), want)
		equal(t, "the budget's key", f.currentKey(f.find(1, id)), int64(key))
		next, _, err := f.store.RotateKey(t.Context(), project, key, 0)
		key = must(next, err).ID
	}
	equal(t, "another key", f.spend(event.Call{Key: 99}), "")
}

func BenchmarkCall(b *testing.B) {
	for _, budgeted := range []bool{false, true} {
		b.Run(fmt.Sprint("budgeted=", budgeted), func(b *testing.B) {
			f := start(b)
			if budgeted {
				f.limitProject(9e9)
			}
			for b.Loop() {
				must(f.send(request{maxOutput: 4000})).end(11)
			}
		})
	}
}
