package quiz

import (
	"fmt"
	"net/url"
	"time"

	"github.com/plimsoll/plimsoll/bench/corpus"
	"github.com/plimsoll/plimsoll/internal/event"
)

// TopPrompts is the name of the query on calls that has a target.
const TopPrompts = "the week's top prompts"

// The aggregates of the overview of LLM calls.
const (
	costSum       = "sum(cost_usd)"
	inputSum      = "sum(input_tokens)"
	cacheReadSum  = "sum(cache_read_tokens)"
	outputSum     = "sum(output_tokens)"
	failedRatio   = "ratio(status:(error OR timeout OR refused))"
	unpricedRatio = "ratio(pricing:unpriced)"
	overviewSums  = costSum + ",count," + inputSum + "," + cacheReadSum + ",sum(cache_write_tokens)," + outputSum + "," + failedRatio + "," + unpricedRatio + ",ratio(estimated:true)"

	topGroups = 20
)

type callQuery struct {
	Query
	oracle callOracle
}

type callOracle interface {
	add(*corpus.Call)
	truth() Truth
}

func askCalls(name, path string, parameters url.Values, oracle callOracle) callQuery {
	return callQuery{Query{Name: name, Plimsoll: PlimsollRequest{path, parameters}}, oracle}
}

// callQueries reads s anew for each call, since the subjects are chosen on the way.
func callQueries(s *Subjects) []callQuery {
	hasWord := func(word string) func(*corpus.Call) bool { return func(c *corpus.Call) bool { return c.Word == word } }
	isSubject := func(c *corpus.Call) bool { return c.ResponseID == s.ResponseID && s.ResponseID != "" }
	return []callQuery{
		dearest(TopPrompts, "prompt", func(c *corpus.Call) string { return c.Prompt }),
		dearest("top models", "model", func(c *corpus.Call) string { return c.Model }),
		dearest("top customers", "customer", func(c *corpus.Call) string { return c.Customer }),
		dearest("top users", "user", func(c *corpus.Call) string { return c.User }),
		dearest("top conversations", "conversation", func(c *corpus.Call) string { return c.Conversation }),
		askCalls("calls per hour by model", "llm/stats", url.Values{"by": {"model"}, "step": {"1h"}, "agg": {overviewSums}}, hourlyCalls{newCounts(0, TimeField, "model")}),
		askCalls("p50 and p95 of latency and first token by model", "llm/stats",
			url.Values{"by": {"model"}, "agg": {costSum + ",p50(duration_ms),p95(duration_ms),p50(first_token_ms),p95(first_token_ms)"}}, callDurations{}),
		newestCalls("newest 100 calls", "", func(*corpus.Call) bool { return true }),
		newestCalls("newest 100 of a user", "user:"+s.User, func(c *corpus.Call) bool { return c.User == s.User }),
		askCalls("dearest 100 calls", "llm", url.Values{"sort": {"-cost_usd"}}, &firstCalls{matches: func(*corpus.Call) bool { return true }, byCost: true}),
		askCalls("one call, by its id and time", "llm/calls/"+s.CallID+"?time="+s.CallTime, nil, &firstCalls{matches: isSubject, shown: true}),
		askCalls("one call, by its id alone", "llm/calls/"+s.CallID, nil, &firstCalls{matches: isSubject, shown: true}),
		askCalls("the calls of a trace", "llm?q=trace_id:"+s.TraceID, nil, &firstCalls{matches: isSubject}),
		askCalls("a conversation", "llm/conversations/"+s.Conversation, nil,
			&firstCalls{matches: func(c *corpus.Call) bool { return c.Conversation == s.Conversation && s.Conversation != "" }, oldestFirst: true, shown: true}),
		newestCalls("newest 100 with a common word in their bodies", corpus.CommonWord, hasWord(corpus.CommonWord)),
		newestCalls("newest 100 with a rare word", corpus.RareWord, hasWord(corpus.RareWord)),
		askCalls("count of the common word", "llm/stats", url.Values{"q": {corpus.CommonWord}}, matchingCalls{newCounts(0), hasWord(corpus.CommonWord)}),
	}
}

// dearest asks for the groups that have a name and cost the most.
func dearest(name, field string, of func(*corpus.Call) string) callQuery {
	parameters := url.Values{"by": {field}, "q": {"-" + field + `:""`}, "agg": {overviewSums}, "limit": {fmt.Sprint(topGroups)}}
	return askCalls(name, "llm/stats", parameters, spending{field, of, map[string]spent{}})
}

func newestCalls(name, search string, matches func(*corpus.Call) bool) callQuery {
	return askCalls(name, "llm", url.Values{"q": {search}}, &firstCalls{matches: matches})
}

// SolveCalls works out the answers by looking at every call. It passes each request to send for as long as that returns true.
func SolveCalls(config corpus.Config, send func(request []byte) bool) (Key, error) {
	key := Key{Corpus: config, Answers: map[string]Truth{}}
	s, queries := &key.Subjects, callQueries(&key.Subjects)
	middle := config.Start().Add(config.End.Sub(config.Start()) / 2).UnixNano()
	for request := range corpus.Calls(config, func(c *corpus.Call) {
		if s.User == "" {
			s.User = c.User
		}
		if s.CallID == "" && c.Time >= middle && c.Opens && c.HasBody && !c.Failed {
			id := event.SpanCallID(c.TraceID, c.SpanID)
			s.CallID, s.CallTime, s.TraceID = hexID(id[:]), timeText(time.Unix(0, c.Time)), hexID(c.TraceID[:])
			s.ResponseID, s.Conversation = c.ResponseID, c.Conversation
		}
		for _, query := range queries {
			query.oracle.add(c)
		}
	}) {
		if !send(request) {
			break
		}
	}
	if s.CallID == "" {
		return key, fmt.Errorf("%d calls are too few to hold the one that the queries look for", config.Rows)
	}
	for _, query := range queries {
		key.Answers[query.Name] = query.oracle.truth()
	}
	return key, nil
}
