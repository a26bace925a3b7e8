package e2e

import (
	"encoding/json"
	"maps"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// modelSpan reports a call of a model, with a trace of its own.
func modelSpan(id int, at time.Time, model string, attributes fields) fields {
	all := fields{"gen_ai.operation.name": "chat", "gen_ai.provider.name": "openai", "gen_ai.request.model": model}
	maps.Copy(all, attributes)
	return serverSpan(id, id, at, time.Second, fields{"name": "chat " + model, "kind": 3, "attributes": keyValues(all)})
}

func TestTheCostOfASpan(t *testing.T) {
	t.Parallel()
	p := withProvider(t, suite.NewProject(t), answerChat)
	p.Create(overridesRoute, fields{"model": "cached", "rates": fields{"input_mtok": 3, "cache_read_mtok": 0.3, "cache_write_mtok": 3.75, "output_mtok": 0}})
	p.Create(overridesRoute, fields{"model": "thinker", "rates": fields{"input_mtok": 0, "output_mtok": 4}})
	start := time.Now().Add(-time.Minute)
	p.SendSpans(spansOf("assistant",
		modelSpan(1, start, "cached", fields{"gen_ai.usage.input_tokens": 1000, "gen_ai.usage.cache_read.input_tokens": 900, "gen_ai.usage.cache_creation.input_tokens": 50}),
		modelSpan(2, start.Add(time.Second), "thinker", fields{"gen_ai.usage.output_tokens": 500, "gen_ai.usage.reasoning.output_tokens": 400}),
		modelSpan(3, start.Add(2*time.Second), "homemade", fields{"gen_ai.usage.input_tokens": 10, "gen_ai.usage.output_tokens": 10}),
	))
	calls := p.calls(3)
	equal(t, "cached input", []any{calls[0].tokens()[:3], calls[0].Cost}, []any{[]*int{new(50), new(900), new(50)}, json.Number("0.0006075")})
	equal(t, "reasoning", []any{calls[1].tokens()[3:], calls[1].Cost}, []any{[]*int{new(500), new(400)}, json.Number("0.002")})
	equal(t, "an unknown model", []string{calls[2].Pricing, string(calls[2].Cost)}, []string{"unpriced", ""})
	contains(t, "the total of an unknown model", p.Get("/llm/stats", "agg=sum(cost_usd)", "q=model:homemade").OK().Body, `"sum(cost_usd)":null`)
	equal(t, "the total", p.totalCost(), "0.0026075")
}

func TestTotalsOfCallsHoldWhileTheyLoad(t *testing.T) {
	t.Parallel()
	const calls, perRequest = 1200, 100
	p := withProvider(t, suite.NewProject(t), answerChat)
	p.WaitReadable()
	start := time.Now().Add(-time.Minute)
	counted := func() int {
		var stats struct{ Rows []harness.Bucket }
		p.Get("/llm/stats", "agg=count,distinct(trace_id),sum(input_tokens)").Into(&stats)
		if len(stats.Rows) == 0 {
			return 0
		}
		values := stats.Rows[0].Values
		equal(t, "the count, beside the distinct count", values["count"], values["distinct(trace_id)"])
		return values["count"]
	}
	for sent := 0; sent < calls; sent += perRequest {
		var spans []fields
		for id := max(1, sent-perRequest); id <= sent+perRequest; id++ { // the last request's again
			spans = append(spans, modelSpan(id, start, "gpt-4o", fields{"gen_ai.usage.input_tokens": 0, "gen_ai.usage.output_tokens": 100_000, "customer.id": "acme"}))
		}
		p.SendSpans(spansOf("assistant", spans...))
		counted()
	}
	harness.Wait(t, "all the calls", func() bool { return counted() >= calls })

	var first, second struct {
		Rows []llmCall
		Next string `json:"next_cursor"`
	}
	p.Get("/llm", "limit=1000").Into(&first)
	p.Get("/llm", "limit=1000", "cursor="+first.Next).Into(&second)
	equal(t, "the pages, a call's cost and the total", []any{len(first.Rows), len(second.Rows), string(first.Rows[0].Cost), p.totalCost()}, []any{1000, 200, "1", "1200"})
	contains(t, "the monthly costs", p.Get("/llm/monthly-costs", "from=now-1h").OK().Body, `"acme",1200,0,0,0,120000000,1200,`)
}
