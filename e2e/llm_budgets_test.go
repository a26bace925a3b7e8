package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// A call that states this may cost a few per cent more than answerChat's cent.
const statedMaximum = `,"max_tokens":1000`

type llmBudget struct {
	ID       int
	KeyID    int         `json:"key_id"`
	Spent    json.Number `json:"spent_usd"`
	ResetsAt time.Time   `json:"resets_at"`
	Counting bool
}

func (p *llmProject) budget(draft fields) (made llmBudget) {
	p.t.Helper()
	p.Call(http.MethodPost, "/llm/budgets", harness.JSON(draft)).Into(&made)
	return made
}

func (p *llmProject) listed(budget llmBudget) llmBudget {
	p.t.Helper()
	var list struct{ Rows []llmBudget }
	p.Get("/llm/budgets").Into(&list)
	return only(p.t, slices.DeleteFunc(list.Rows, func(other llmBudget) bool { return other.ID != budget.ID }))
}

func (p *llmProject) spent(budget llmBudget) string { return string(p.listed(budget).Spent) }

// waitSpent waits, because a call is settled after its reply.
func (p *llmProject) waitSpent(budget llmBudget, want string) {
	p.t.Helper()
	harness.Wait(p.t, "$"+want+" to be spent", func() bool { listed := p.listed(budget); return string(listed.Spent) == want && !listed.Counting })
}

// burst sends a request so many times at once, and counts the statuses. 0 is no reply.
func (p *llmProject) burst(count int, request harness.Request) map[int]int {
	statuses := map[int]int{}
	var counting sync.Mutex
	var calls sync.WaitGroup
	for range count {
		calls.Go(func() {
			reply, _ := p.Try(request)
			counting.Lock()
			defer counting.Unlock()
			statuses[reply.Status]++
		})
	}
	calls.Wait()
	return statuses
}

func TestABudgetHoldsUnderParallelCalls(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		members string
		limit   float64
	}{"a stated maximum": {statedMaximum, 0.105}, "none": {"", 0.1}, "none, and half a call to spare": {"", 0.105}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := withProvider(t, suite.NewProject(t), answerChat)
			budget := p.budget(fields{"scope": "key", "key_id": p.keyID, "period": "total", "limit_usd": c.limit})
			equal(t, "the statuses", p.burst(100, p.chat(c.members)), map[int]int{http.StatusOK: 10, http.StatusTooManyRequests: 90})
			equal(t, "requests that reached the provider", len(p.requests()), 10)
			p.calls(100)
			equal(t, "what was spent, by the budget and by the calls", []string{p.spent(budget), p.totalCost()}, []string{"0.1", "0.1"})
		})
	}
}

func TestAModestBudgetTakesOrdinaryCalls(t *testing.T) {
	t.Parallel()
	p := withProvider(t, suite.NewProject(t), answerChat)
	p.budget(fields{"scope": "customer", "period": "day", "limit_usd": 0.25})
	for name, members := range map[string]string{
		"no maximum":      "",
		"a huge maximum":  `,"max_tokens":64000`,
		"several answers": `,"n":3`,
		"a long prompt":   statedMaximum + `,"prediction":{"type":"content","content":"` + strings.Repeat("Where is my parcel? ", 10_000) + `"}`,
	} {
		equal(t, "the statuses with "+name, p.burst(10, p.chat(members, "X-Plimsoll-Customer", name)), map[int]int{http.StatusOK: 10})
	}
}

func TestABudgetStartsFromWhatWasSpent(t *testing.T) {
	t.Parallel()
	p := withProvider(t, suite.NewProject(t), answerChat)
	as := func(customer string) harness.Request { return p.chat(statedMaximum, "X-Plimsoll-Customer", customer) }
	p.Do(as("acme")).OK()
	var rotated harness.Credential
	p.Call(http.MethodPost, fmt.Sprint("/keys/", p.keyID, "/rotate"), `{"grace_hours":0}`).Into(&rotated)
	p.Key = rotated.Key
	p.Do(as("acme")).OK()
	p.Do(as("globex")).OK()
	other := p.chat("")
	other.Secret = p.Create("/keys", fields{"name": "other", "spends_llm_credentials": true}).Key
	p.Do(other).OK()

	// These calls are not in ClickHouse yet.
	made := map[string]llmBudget{}
	for _, c := range []struct {
		want  string
		draft fields
	}{
		{"0.04", fields{"scope": "project"}},
		{"0.03", fields{"scope": "key", "key_id": rotated.ID}},
		{"0.02", fields{"scope": "customer", "limit_usd": 0.025}},
		{"0.01", fields{"scope": "customer", "customer": "globex"}},
	} {
		draft := fields{"period": "total", "limit_usd": 1}
		maps.Copy(draft, c.draft)
		made[c.want] = p.budget(draft)
		p.waitSpent(made[c.want], c.want)
	}
	refused := p.Do(as("acme"))
	equal(t, "acme's next call", []any{refused.Status, refused.Header.Get("X-Should-Retry")}, []any{http.StatusTooManyRequests, "false"})
	p.Do(as("initech")).OK()

	each := fmt.Sprint("/llm/budgets/", made["0.02"].ID)
	p.Set(each, fields{"scope": "customer", "period": "total", "limit_usd": 0.035})
	p.Call(http.MethodPost, fmt.Sprint("/keys/", rotated.ID, "/rotate"), `{"grace_hours":0}`).Into(&rotated)
	p.Key = rotated.Key
	equal(t, "acme's calls under a higher limit", p.burst(3, as("acme")), map[int]int{http.StatusOK: 1, http.StatusTooManyRequests: 2})
	p.waitSpent(made["0.03"], "0.05")
	equal(t, "the budget's key", p.listed(made["0.03"]).KeyID, rotated.ID)

	p.Call(http.MethodDelete, each, "").OK()
	p.Do(as("acme")).OK()
	contains(t, "the audit log", p.API(http.MethodGet, "/audit?limit=1000", nil).OK().Body, "budget.create", "budget.replace", "budget.delete", "$0.035 in total for each customer")
}

func TestBudgetsThatMakeNoSense(t *testing.T) {
	t.Parallel()
	p := withProvider(t, suite.NewProject(t), answerChat)
	foreign := p.NewProject("other").Create("/keys", fields{"name": "theirs"}).ID
	p.budget(fields{"scope": "project", "period": "day", "limit_usd": 1})
	for members, cause := range map[string]string{
		`"scope":"project","limit_usd":2`:                            "is already $1 a day for the project",
		`"scope":"key","limit_usd":2`:                                "key_id is needed",
		`"scope":"project","customer":"acme","limit_usd":2`:          "customer is only for",
		`"scope":"customer","limit_usd":-1`:                          "limit_usd",
		`"scope":"customer"`:                                         "limit_usd",
		fmt.Sprint(`"scope":"key","limit_usd":2,"key_id":`, foreign): "the project has no key",
	} {
		reply := p.Call(http.MethodPost, "/llm/budgets", `{"period":"day",`+members+`}`)
		equal(t, "the class of the status for "+members, reply.Status/100, 4)
		contains(t, "the reply to "+members, reply.Body, cause)
	}
}

func TestAPriceLetsAModelThroughABudget(t *testing.T) {
	t.Parallel()
	p := withProvider(t, suite.NewProject(t), func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"model":"homemade","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":500}}`)
	})
	request := p.chat(statedMaximum)
	request.Body = strings.Replace(request.Body, "gpt-4o", "homemade", 1)
	budget := p.budget(fields{"scope": "project", "period": "total", "limit_usd": 1})
	contains(t, "the refusal", p.Do(request).Body, "model_unpriced")
	p.Create("/llm/price-overrides", fields{"model": "homemade", "rates": fields{"input_mtok": 0, "output_mtok": 4}})
	p.Do(request).OK()
	p.waitSpent(budget, "0.002")

	request.Path = "/llm/openai/v1/images/generations"
	contains(t, "an operation that has no price", p.Do(request).Body, "operation_unpriced")
	p.Do(harness.Request{Method: http.MethodGet, Path: "/llm/openai/v1/models", Secret: p.Key}).OK()
}

func TestABackgroundResponseIsNotFree(t *testing.T) {
	t.Parallel()
	p := withProvider(t, suite.NewProject(t), func(w http.ResponseWriter, r *http.Request) {
		state := `"status":"queued","usage":null`
		if r.Method == http.MethodGet {
			state = `"status":"completed","usage":{"input_tokens":12,"output_tokens":997}`
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"id":"resp_7","object":"response","background":true,"model":"gpt-4o-2024-08-06","output":[],`+state+`}`)
	})
	budget := p.budget(fields{"scope": "project", "period": "total", "limit_usd": 0.05})
	begin := harness.Request{Method: http.MethodPost, Path: "/llm/openai/v1/responses", Secret: p.Key, Body: `{"model":"gpt-4o","input":"Hi","background":true,"max_output_tokens":3000}`}
	equal(t, "two that may cost 3 cents each", p.burst(2, begin), map[int]int{http.StatusOK: 1, http.StatusTooManyRequests: 1})
	for range 2 {
		p.Do(harness.Request{Method: http.MethodGet, Path: "/llm/openai/v1/responses/resp_7", Secret: p.Key}).OK()
		p.waitSpent(budget, "0.01")
	}
	p.Do(begin).OK()
	p.calls(4)
	equal(t, "the recorded cost", p.totalCost(), "0.01")
}
