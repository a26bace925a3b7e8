package budgets

import (
	"fmt"
	"net/http"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// refusal is why a call is not sent.
type refusal struct {
	status        int
	code, message string
	retry         bool
}

func (r refusal) Error() string { return r.message }

// Refusal returns what the caller is told, and whether sending the call again may help.
func (r refusal) Refusal() (status int, code, message string, retry bool) {
	return r.status, r.code, r.message, r.retry
}

func (b *Budgets) exceededLocked(c *claim, s *share) error {
	left, needs := s.account.left(), c.needs(s.account)
	why := "is spent."
	if left > 0 {
		why = fmt.Sprintf("has $%s left, and this call may cost $%s. A shorter one, or one with a lower maximum of tokens, may still fit.", left, needs)
	}
	resets := "It does not reset."
	if s.id.Ends != 0 {
		resets = fmt.Sprintf("It resets at %s.", time.Unix(s.id.Ends, 0).UTC().Format(time.RFC3339))
	}
	return refusal{status: http.StatusTooManyRequests, code: "budget_exceeded", message: fmt.Sprintf("%s %s %s", b.nameLocked(c, s.budget), why, resets)}
}

func (b *Budgets) busyLocked(c *claim) error {
	message := b.nameLocked(c, c.waitsFor.budget) + " has too little left for this call beside those under way. Try again, or state a lower maximum of tokens."
	return refusal{status: http.StatusTooManyRequests, code: "budget_reserved", message: message, retry: true}
}

func (b *Budgets) unpriced(c *claim, call *event.Call) error {
	return b.cannotCount(c, "model_unpriced", fmt.Sprintf(
		"the model %.200q, which has no price. Give it one on the page of prices in the project's settings, or with POST /api/v1/projects/%d/llm/price-overrides.",
		call.RequestModel, c.project))
}

func (b *Budgets) unpriceable(c *claim) error {
	return b.cannotCount(c, "operation_unpriced",
		"this operation, whose usage is not read, so no price override can price it. Send it with a key or a project that has no budget.")
}

func (b *Budgets) cannotCount(c *claim, code, what string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return refusal{status: http.StatusBadRequest, code: code, message: b.nameLocked(c, c.shares[0].budget) + " cannot count the cost of " + what}
}

func unavailable() error {
	const message = "what this call would spend of its budget cannot be saved. The server's log has the cause."
	return refusal{status: http.StatusServiceUnavailable, code: "budget_unavailable", message: message, retry: true}
}

func (b *Budgets) nameLocked(c *claim, one *budget) string {
	return fmt.Sprintf("budget %d (%s)", one.ID, b.describeLocked(one, c.customer))
}

// describeLocked words a budget. A customer, if there is one, stands in for each.
func (b *Budgets) describeLocked(one *budget, customer string) string {
	period := "in total"
	if one.Period == daily || one.Period == monthly {
		period = "a " + one.Period
	}
	whom := "the project"
	switch {
	case one.Scope == ofKey:
		whom = fmt.Sprint("key ", b.currentKey(one))
	case one.isForEach() && customer == "":
		whom = "each customer"
	case one.isForEach():
		whom = fmt.Sprintf("each customer, here %.200q", customer)
	case one.Scope == ofCustomer:
		whom = fmt.Sprintf("the customer %q", one.Customer)
	}
	return fmt.Sprintf("$%s %s for %s", one.Limit, period, whom)
}

func (b *Budgets) currentKey(one *budget) int64 {
	line := b.store.KeyLine(one.Key)
	return int64(line[len(line)-1])
}
