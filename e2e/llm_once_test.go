package e2e

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func TestACallSeenByProxyAndSpanCountsOnce(t *testing.T) {
	t.Parallel()
	for _, first := range []string{"proxy", "span"} {
		t.Run(first+" first", func(t *testing.T) {
			t.Parallel()
			began, finish := time.Now(), make(chan struct{})
			p := withProvider(t, suite.NewProject(t), func(w http.ResponseWriter, r *http.Request) {
				answerChat(w, r)
				if first == "span" { // the caller has all that it needs, and the proxy waits for the end
					_ = http.NewResponseController(w).Flush()
					select {
					case <-finish:
					case <-r.Context().Done():
					}
				}
			})
			response, err := p.Open(t.Context(), p.chat("", "traceparent", "00-"+traceID(1)+"-"+spanID(1)+"-01"))
			harness.Check(t, err)
			span := spansOf("assistant", serverSpan(1, 1, began, time.Since(began), fields{"name": "chat gpt-4o", "kind": 3, "attributes": keyValues(fields{
				"gen_ai.operation.name": "chat", "gen_ai.provider.name": "openai", "gen_ai.request.model": "gpt-4o", "gen_ai.response.id": "chatcmpl-7",
				"gen_ai.response.model": "gpt-4o-2024-08-06", "gen_ai.usage.input_tokens": 12, "gen_ai.usage.output_tokens": 997,
			})}))
			if first == "span" {
				p.SendSpans(span)
			}
			equal(t, "the first report", p.calls(1)[0].Source, first)
			close(finish)
			_, err = io.Copy(io.Discard, response.Body)
			harness.Check(t, errors.Join(err, response.Body.Close()))
			p.SendSpans(span)

			// It is stored after both reports.
			p.Do(p.chat("", "X-Plimsoll-Prompt", "last")).OK()
			p.calls(1, "q=prompt:last")
			equal(t, "the call's trace", p.calls(2)[0].TraceID, traceID(1))
			equal(t, "the cost of both calls", p.totalCost(), "0.02")
		})
	}
}

func TestASpanThatIsRepeatedCostsOnceInEveryView(t *testing.T) {
	t.Parallel()
	p := withProvider(t, suite.NewProject(t), answerChat)
	start := time.Now().Add(-time.Minute)
	usage := fields{"gen_ai.usage.input_tokens": 4000, "gen_ai.usage.output_tokens": 1000, "customer.id": "acme", "gen_ai.conversation.id": "c1"}
	parent, child := modelSpan(1, start, "gpt-4o", usage), modelSpan(1, start, "gpt-4o", usage)
	child["spanId"], child["parentSpanId"] = spanID(2), spanID(1)
	p.SendSpans(spansOf("assistant", child))
	p.calls(1)
	p.SendSpans(spansOf("assistant", child, parent))
	p.SendSpans(spansOf("assistant", parent, modelSpan(9, start, "last", nil)))
	p.calls(1, "q=model:last")

	equal(t, "the call", p.calls(1, "q=customer:acme")[0].Cost, "0.02")
	p.calls(1, "q=trace_id:"+traceID(1))
	for _, from := range []string{"now-1h", "now-7d"} {
		contains(t, "the statistics from "+from, p.Get("/llm/stats", "agg=count,sum(cost_usd)", "q=model:gpt-4o", "from="+from).OK().Body, `"count":1,`, `"sum(cost_usd)":0.02}`)
	}
	for _, route := range []string{"/llm/export", "/llm/monthly-costs"} {
		text := p.Get(route, "from=now-1h").OK().Body
		equal(t, "acme, and its cost, in "+text, []int{strings.Count(text, "acme"), strings.Count(text, "0.02")}, []int{1, 1})
	}
	var conversation struct{ Calls []llmCall }
	p.Get("/llm/conversations/c1").Into(&conversation)
	equal(t, "the conversation's call", only(t, conversation.Calls).Cost, "0.02")
}
