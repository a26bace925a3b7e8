package customers

import (
	"context"
	"fmt"
	"net/http"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/limits"
)

const (
	// A page opens with five requests, and a customer may have a few dozen people looking.
	requestsPerSecond, requestBurst = 10, 100
	requestCost                     = time.Second / requestsPerSecond
	requestCredit                   = (requestBurst - 1) * requestCost
	// So that a burst waits behind itself, and not in front of other customers.
	queriesAtOnce = 3
	// One that is forgotten has been quiet for long, and has no query under way.
	maxAllowances = 50_000
)

// allowance is what one customer may ask, in all environments and with all tokens together.
type allowance struct {
	meter   *limits.Meter
	key     limits.Key
	queries chan struct{} // on this node
}

type allowances struct {
	meter  *limits.Meter
	recent *lru.Cache[limits.Key, *allowance]
}

func newAllowances(meter *limits.Meter) *allowances {
	recent, _ := lru.New[limits.Key, *allowance](maxAllowances) // fails only for a size below 1
	return &allowances{meter, recent}
}

func (all *allowances) of(c control.Customer, ofOperators bool) *allowance {
	key := limits.Key{Project: c.Project, Name: "by " + c.Name}
	if ofOperators {
		key.Name = "about " + c.Name
	}
	if known, found := all.recent.Get(key); found {
		return known
	}
	fresh := &allowance{all.meter, key, make(chan struct{}, queriesAtOnce)}
	if raced, found, _ := all.recent.PeekOrAdd(key, fresh); found {
		return raced
	}
	return fresh
}

func (a *allowance) spend(now time.Time) *api.Problem {
	if a.meter.Spend(a.key, now, requestCost, requestCredit) == 0 {
		return nil
	}
	return api.TryLater(http.StatusTooManyRequests, "rate_limited", fmt.Sprintf("a customer may make %d requests a second", requestsPerSecond), time.Second)
}

// await is spend for what waits rather than be refused.
func (a *allowance) await(ctx context.Context, now time.Time) error {
	select {
	case <-time.After(a.meter.Owe(a.key, now, requestCost) - requestCredit):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// inTurn runs a query once few enough of the allowance's others are running.
func (a *allowance) inTurn(ctx context.Context, query func() error) error {
	select {
	case a.queries <- struct{}{}:
		defer func() { <-a.queries }()
		return query()
	case <-ctx.Done():
		return ctx.Err()
	}
}
