package customers

import (
	"context"
	"fmt"
	"net/http"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

const (
	// A page opens with five requests, and a customer may have a few dozen people looking.
	requestsPerSecond, requestBurst = 10, 100
	// So that a burst waits behind itself, and not in front of other customers.
	queriesAtOnce = 3
	// One that is forgotten has its burst again, which it would after ten quiet seconds anyway.
	maxAllowances = 50_000
)

// allowance is what one customer may ask, in all environments and with all tokens together.
type allowance struct {
	requests *rate.Limiter
	queries  chan struct{}
}

type allowances struct {
	recent *lru.Cache[allowanceKey, *allowance]
}

type allowanceKey struct {
	control.Customer
	ofOperators bool
}

func newAllowances() *allowances {
	recent, _ := lru.New[allowanceKey, *allowance](maxAllowances) // fails only for a size below 1
	return &allowances{recent}
}

func (all *allowances) of(c control.Customer, ofOperators bool) *allowance {
	c.Environment = ""
	key := allowanceKey{c, ofOperators}
	if known, found := all.recent.Get(key); found {
		return known
	}
	fresh := &allowance{rate.NewLimiter(requestsPerSecond, requestBurst), make(chan struct{}, queriesAtOnce)}
	if raced, found, _ := all.recent.PeekOrAdd(key, fresh); found {
		return raced
	}
	return fresh
}

func (a *allowance) spend(now time.Time) *api.Problem {
	if a.requests.AllowN(now, 1) {
		return nil
	}
	return api.TryLater(http.StatusTooManyRequests, "rate_limited", fmt.Sprintf("a customer may make %d requests a second", requestsPerSecond), time.Second)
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
