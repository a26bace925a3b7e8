package budgets

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/nodes"
	"github.com/plimsoll/plimsoll/internal/pricing"
)

// A token costs this much, in or out.
const mill = event.Dollar / 1000

const longestOutput = 100_000

type flatPrices struct{}

func (flatPrices) Price(_ event.ProjectID, call *event.Call) pricing.Quote {
	return pricing.Quote{Cost: event.Money(call.Input+call.Output) * mill, Priced: call.Basis != event.NoUsage && call.Model != "unknown"}
}

func (flatPrices) Most(_ event.ProjectID, call *event.Call, input, maxOutput int64) (event.Money, bool) {
	return event.Money(input+cmp.Or(maxOutput, longestOutput)) * mill, call.RequestModel != "unknown"
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture is running budgets, with project 1 and its key 1.
type fixture struct {
	*Budgets
	t    testing.TB
	path string
	node *nodes.Nodes
	stop func()
}

func start(t testing.TB) *fixture {
	return startAt(t, storetest.Location(t), "a")
}

func startAt(t testing.TB, location, node string) *fixture {
	store := must(control.Open(t.Context(), location))
	f := &fixture{t: t, path: filepath.Join(t.TempDir(), "balances")}
	f.node = must(nodes.Join(t.Context(), nodes.Config{Store: store, ID: node, SecretKey: "secret key"}))
	must(store.Bootstrap(t.Context(), "key", ""))
	f.open(store)
	t.Cleanup(func() {
		f.stop()
		if err := errors.Join(f.balances.close(), store.Close()); err != nil {
			t.Error(err)
		}
	})
	return f
}

func (f *fixture) open(store *control.Store) {
	b := must(Open(f.t.Context(), store, f.node, flatPrices{}, f.path))
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { b.Run(ctx) })
	f.Budgets, f.stop = b, func() { cancel(); running.Wait() }
}

// crash starts again without closing.
func (f *fixture) crash() {
	f.stop()
	if err := f.balances.close(); err != nil {
		f.t.Fatal(err)
	}
	f.open(f.store)
}

func (f *fixture) limit(target control.BudgetTarget, period string, tokens event.Money) int64 {
	target.Project = 1
	return must(f.save(f.t.Context(), control.Budget{BudgetTarget: target, Period: period, Limit: tokens * mill})).ID
}

func (f *fixture) limitProject(tokens event.Money) int64 {
	return f.limit(control.BudgetTarget{Scope: ofProject}, "total", tokens)
}

func (f *fixture) spentOf(id int64) event.Money {
	return must(f.show(f.t.Context(), f.find(1, id))).Rows[0].Spent
}

func (f *fixture) wantSpent(id int64, tokens event.Money) {
	f.t.Helper()
	if got := f.spentOf(id); got != tokens*mill {
		f.t.Errorf("$%s is spent, want $%s", got, tokens*mill)
	}
}

func (f *fixture) waitForQueue(length int) {
	f.t.Helper()
	for tick, end := time.Tick(time.Millisecond), time.Now().Add(30*time.Second); time.Now().Before(end); <-tick {
		f.mu.Lock()
		waiting := len(f.queues[1])
		f.mu.Unlock()
		if waiting == length {
			return
		}
	}
	f.t.Fatalf("%d calls never waited", length)
}

// request is a call with at most 10 tokens of input.
type request struct {
	event.Call
	maxOutput int64
}

// flight is a request that was admitted.
type flight struct {
	event.Call
	settle func(*event.Call)
}

func (f *fixture) send(r request) (*flight, error) { return f.sendUntil(f.t.Context(), r) }

func (f *fixture) sendUntil(ctx context.Context, r request) (*flight, error) {
	r.Time, r.Key, r.Operation = cmp.Or(r.Time, time.Now().UnixNano()), cmp.Or(r.Key, 1), cmp.Or(r.Operation, "chat")
	settle, err := f.Reserve(ctx, 1, &r.Call, func() (int64, int64) { return 10, r.maxOutput })
	return &flight{r.Call, settle}, err
}

// end settles the call for so many tokens in all.
func (c *flight) end(tokens int64) {
	c.Usage = event.Usage{Basis: event.Reported, Tokens: event.Tokens{Input: 10, Output: tokens - 10}}
	c.endAs(event.CallOK)
}

func (c *flight) endAs(status event.CallStatus) {
	c.Status, c.Duration = status, time.Now().UnixNano()-c.Time
	c.settle(&c.Call)
}

// spend makes a whole call of 100 tokens, and returns the code of its refusal or "".
func (f *fixture) spend(call event.Call) string {
	sent, err := f.send(request{call, 90})
	if err == nil {
		sent.end(100)
	}
	return codeOf(err)
}

func codeOf(err error) string {
	refused, _ := errors.AsType[refusal](err)
	if err != nil && refused.code == "" {
		return err.Error()
	}
	return refused.code
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func forCustomer(name string) event.Call { return event.Call{Tags: event.Tags{Customer: name}} }
