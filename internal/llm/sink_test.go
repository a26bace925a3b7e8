package llm_test

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/llm"
)

func TestCallsAndBodiesAreStoredOnce(t *testing.T) {
	t.Parallel()
	s, now := newTables(t), time.Now()

	whole := proxied(now, 1, 50, 2)
	whole.FirstToken, whole.Key, whole.HTTPStatus, whole.Streamed, whole.Status = 5e6, 9, 200, true, event.CallInterrupted
	whole.CacheRead, whole.CacheWrite, whole.Reasoning, whole.HasReasoning = 900, 60, 1, true
	whole.Vendor, whole.ResponseID, whole.FinishReason, whole.ErrorType, whole.ErrorMessage = "vendor", "response", "stop", "type", "message"
	whole.Tags = event.Tags{User: "user", Customer: "customer", Conversation: "conversation", Prompt: "prompt", PromptVersion: "2"}
	whole.Terms = []event.Term{{Name: "service_tier", Value: "flex"}}
	whole.Attributes = []event.Attribute{{Key: []byte("feature"), Value: event.StringValue([]byte("search"))}}
	unpriced, unused, collected := proxied(now, 2, 1, 1), proxied(now.AddDate(0, 0, -2), 3, 0, 0), proxied(now, 4, 1, 3)
	unpriced.Model, unused.Usage, collected.AtArrival = "unknown", event.Usage{}, true
	batch := s.next(callFrame(1, whole, unpriced, unused, whole, collected), callFrame(2, whole))
	for range 2 {
		s.load(llm.NewSink(s.Writer, s.catalog, centAToken{}), batch)
		batch.Resumed = true
	}
	collected.Time -= int64(50 * time.Hour)
	s.loadCalls(callFrame(1, unused, whole, collected))
	s.want("SELECT toString(arraySort(groupArray((project, pricing, cost_usd, output_tokens)))) FROM counted_llm_calls",
		"[(1,'none',NULL,NULL),(1,'priced',0.02,2),(1,'priced',0.03,3),(1,'unpriced',NULL,1),(2,'priced',0.02,2)]")
	s.want("SELECT toString(tuple(* EXCEPT (project, time, id, trace_id, span_id))) FROM counted_llm_calls WHERE project = 2",
		"('shop','','proxy',9,'openai','chat','gpt-5','gpt-5','response','interrupted',200,'type','message','stop',true,1000,5,"+
			"'user','customer','conversation','prompt','2',50,900,60,2,1,false,0.02,'priced',{'feature':'search'})")
	s.want("SELECT concat(vendor, ' ', hex(usage)) FROM llm_calls WHERE project = 2", "vendor "+strings.ToUpper(hex.EncodeToString(event.AppendUsage(nil, &whole.Usage))))

	first := event.Body{
		Time: whole.Time, Call: whole.ID, Dialect: "messages", Cut: true, Response: []byte("Bad Gateway"),
		Request: []byte(`{"content":["One\nTwo \"3\": \\",true,-4.5,{"arguments":"{\"a\":\"Caf\\u00e9\\nFive\"}"}]}`),
	}
	later, other := first, first
	later.Time++
	other.Response = nil
	s.loadBodies(bodyFrame(1, first, later, first))
	s.loadBodies(bodyFrame(1, first, other))
	s.want("SELECT toString((count(), uniqExact(id), min(cut), any(dialect), any(service))) FROM llm_bodies", "(3,1,1,'messages','shop')")
	s.want("SELECT any(request) FROM llm_bodies", string(first.Request))
	s.want("SELECT any(said) FROM llm_bodies WHERE response != ''", "one\ntwo \"3\": \\\n-4.5\n{\"a\":\"café\nfive\"}\nbad gateway\n")
}

// BenchmarkLoad stores batches of 10,000 calls that a server answers alike, at 1,000 a second.
func BenchmarkLoad(b *testing.B) {
	for _, routes := range []string{"proxy", "span", "proxy and span"} {
		b.Run(routes, func(b *testing.B) {
			const count = 10_000
			s, last := newTables(b), uint64(0)
			sink := llm.NewSink(s.Writer, s.catalog, centAToken{})
			for b.Loop() {
				var byProxy, bySpan []event.Call
				for range count {
					last++
					call := proxied(midnight().Add(time.Duration(last)*time.Millisecond), last, 100, 10)
					call.ResponseID = fmt.Sprint("response-", last)
					byProxy, bySpan = append(byProxy, call), append(bySpan, spanned(call, last, 1, 0))
				}
				if routes != "span" {
					s.load(sink, s.next(callFrame(1, byProxy...)))
				}
				if routes != "proxy" {
					s.load(sink, s.next(callFrame(1, bySpan...)))
				}
			}
			b.ReportMetric(float64(last)/b.Elapsed().Seconds(), "calls/s")
		})
	}
}
