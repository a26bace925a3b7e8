package llm_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
	"github.com/plimsoll/plimsoll/internal/intake/otlp"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// seen is a call from a second before midnight, of 100 tokens of input and the given output.
func seen(output int64) sighting {
	return sighting{Call: proxied(midnight().Add(-time.Second), 1, 100, output)}
}

func (s sighting) numbered(id uint64) sighting { s.ID = proxied(midnight(), id, 0, 0).ID; return s }
func (s sighting) answer(id string) sighting   { s.ResponseID = id; return s }
func (s sighting) of(model string) sighting    { s.Model, s.RequestModel = model, model; return s }
func (s sighting) unused() sighting            { s.Usage = event.Usage{}; return s }
func (s sighting) failed() sighting            { s.Status = event.CallFailed; return s.unused() }
func (s sighting) enclosing() sighting         { s.Witness = event.ByEnclosingSpan; return s }
func (s sighting) miscounted() sighting        { s.Input = 7; return s }
func (s sighting) cached() sighting            { s.Input, s.CacheRead = 10, 90; return s }

func (s sighting) left() sighting {
	s.Status, s.Basis = event.CallInterrupted, event.Estimated
	return s
}

// from moves it later by some seconds, and gives it a length.
func (s sighting) from(start, length float64) sighting {
	s.Time, s.Duration = s.Time+int64(start*1e9), int64(length*1e9)
	return s
}

func (s sighting) by(scope string, span, parent uint64) sighting {
	return sighting{spanned(s.Call, 1, span, parent), scope}
}

// under gives a proxied call a traceparent.
func (s sighting) under(trace, span uint64) sighting {
	within := spanned(s.Call, trace, span, 0)
	s.TraceID, s.SpanID = within.TraceID, within.SpanID
	return s
}

func stories() []story {
	const hour = 3600
	of := func(name string, calls, cents int64, sent ...sighting) story { return story{name, sent, calls, cents} }
	return []story{
		of("a span sent twice", 1, 2, seen(2).by("sdk", 1, 0), seen(2).by("sdk", 1, 0)),
		of("two proxied calls with all in common", 2, 4, seen(2).answer("a").under(1, 1), seen(2).answer("a").under(1, 1).numbered(2)),
		of("and one span of them", 2, 4, seen(2).answer("a"), seen(2).answer("a").numbered(2), seen(2).answer("a").by("sdk", 1, 0)),
		of("two like spans, one proxied", 2, 4, seen(2), seen(2).by("sdk", 1, 0), seen(2).by("sdk", 2, 0)),
		of("the proxy's tokens win", 1, 5, seen(5).answer("a"), seen(2).answer("a").from(600, 1).by("sdk", 1, 0)),
		of("even if no count agrees", 1, 5, seen(5).answer("a").miscounted(), seen(2).answer("a").by("sdk", 1, 0)),
		of("an id that comes again an hour later", 2, 4, seen(2).answer("a"), seen(2).answer("a").from(hour, 1).by("sdk", 1, 0)),
		of("an id that only one of two like spans has", 2, 4, seen(2).answer("a"), seen(2).answer("b").numbered(2), seen(2).answer("a").by("sdk", 1, 0), seen(2).by("sdk", 2, 0)),
		of("other response ids", 2, 4, seen(2).answer("a"), seen(2).answer("b").by("sdk", 1, 0)),
		of("other traces", 2, 4, seen(2).under(2, 7), seen(2).by("sdk", 1, 0)),
		of("other models", 2, 4, seen(2).of("claude"), seen(2).by("sdk", 1, 0)),
		of("other tokens", 2, 5, seen(3), seen(2).by("sdk", 1, 0)),
		of("other times", 2, 4, seen(2).from(10, 1), seen(2).by("sdk", 1, 0)),
		of("a dated model", 1, 2, seen(2).of("gpt-5-2025-08-07"), seen(2).by("sdk", 1, 0)),
		of("a slow reader", 1, 2, seen(2), seen(2).from(0, 60).by("sdk", 1, 0)),
		of("a stream's span without usage", 1, 2, seen(2), seen(0).unused().by("sdk", 1, 0)),
		of("it keeps no other span out", 1, 2, seen(2), seen(0).unused().by("a", 1, 0), seen(2).by("b", 2, 0)),
		of("a caller who left", 1, 3, seen(3).left(), seen(0).failed().by("sdk", 1, 0)),
		of("a retry within a span", 2, 2, seen(0).failed().from(0, 0.1), seen(2).numbered(2).from(8, 1), seen(2).from(0, 9).by("sdk", 1, 0)),
		of("two failures within a span", 2, 0, seen(0).failed(), seen(0).failed().numbered(2).from(8, 1), seen(0).failed().from(0, 9).by("sdk", 1, 0)),
		of("a failure and then a child", 2, 2, seen(2).from(0, 9).by("a", 1, 0), seen(0).failed().by("b", 2, 1), seen(2).from(8, 1).by("b", 3, 1)),
		of("a child without usage", 1, 2, seen(2).by("a", 1, 0), seen(0).unused().by("b", 2, 1)),
		of("three layers of one library", 1, 2, seen(2).by("a", 1, 0), seen(2).by("a", 2, 1), seen(2).by("a", 3, 2)),
		of("two libraries and the proxy", 1, 2, seen(2).cached().by("a", 1, 0), seen(2).by("b", 2, 1), seen(2).cached()),
		of("a parent that sums", 2, 5, seen(5).from(0, 3).by("a", 1, 0), seen(2).by("a", 2, 1), seen(3).from(2, 1).by("a", 3, 1)),
		of("with the id of its last call", 2, 5, seen(5).answer("z").from(0, 3).by("a", 1, 0), seen(2).answer("y").by("a", 2, 1),
			seen(3).answer("z").from(2, 1).by("a", 3, 1), seen(3).answer("z").from(2, 1)),
		of("a parent without usage", 2, 5, seen(0).unused().from(0, 3).by("a", 1, 0), seen(2).by("a", 2, 1), seen(3).from(2, 1).by("a", 3, 1)),
		of("another model within a call", 2, 7, seen(5).from(0, 3).by("a", 1, 0), seen(2).of("claude").by("b", 2, 1)),
		of("a smaller model within a call", 2, 7, seen(5).from(0, 3).by("a", 1, 0), seen(2).of("gpt-5-mini").by("a", 2, 1)),
		of("a newer model within a call", 2, 7, seen(2).from(0, 3).by("a", 1, 0), seen(5).of("gpt-5.1").by("a", 2, 1)),
		of("another response within a call", 2, 7, seen(2).answer("y").from(0, 3).by("a", 1, 0), seen(5).answer("z").miscounted().by("a", 2, 1)),
		of("a parent with an id of its own making", 1, 2, seen(2).answer("y").by("a", 1, 0), seen(2).answer("z").by("b", 2, 1)),
		of("an agent alone", 1, 5, seen(5).by("a", 1, 0).enclosing()),
		of("an agent of many hours", 2, 5, seen(5).from(-9*hour, 10*hour).by("a", 1, 0).enclosing(), seen(2).by("b", 2, 8), seen(3).from(-hour, 1).by("b", 3, 9)),
		of("an agent of proxied calls", 2, 5, seen(5).from(0, 3).by("a", 1, 0).enclosing(), seen(2).under(1, 8), seen(3).numbered(2).from(2, 1).under(1, 9)),
		of("agents of one untraced call", 1, 2, seen(2).from(0, 1.2).by("a", 1, 0).enclosing(), seen(2).from(0, 1.1).by("a", 2, 1).enclosing(), seen(2)),
		of("an agent beside a call", 2, 7, seen(5).from(0, 3).by("a", 1, 9).enclosing(), seen(2).by("b", 2, 9)),
		of("an agent and its embedding", 2, 5, seen(5).from(0, 3).by("a", 1, 0).enclosing(), seen(0).of("embedder").by("b", 2, 1)),
		of("an agent whose call has no usage", 2, 5, seen(5).from(0, 3).by("a", 1, 0).enclosing(), seen(0).unused().by("b", 2, 1)),
		of("a failure in two enclosing spans", 1, 0, seen(0).failed().by("a", 1, 0).enclosing(), seen(0).failed().from(0, 1.001).by("a", 2, 1).enclosing()),
		of("spans that are each other's parent", 1, 2, seen(2).by("a", 1, 2), seen(2).by("a", 2, 1)),
		of("and agents", 1, 2, seen(2).by("a", 1, 2).enclosing(), seen(2).by("a", 2, 1).enclosing()),
		of("a span that is its own parent", 1, 0, seen(0).unused().by("a", 1, 1)),
	}
}

// storiesInEveryOrder sends each story in every way that its reports can fall into as many batches.
func storiesInEveryOrder(s *tables) {
	var all []story
	batches := make([][]spool.ProjectFrame, 4)
	for _, story := range stories() {
		ways, count := 1, len(story.sent)
		for range count {
			ways *= count
		}
		for way := range ways {
			all = append(all, story)
			for _, sent := range story.sent {
				batches[way%count] = append(batches[way%count], sent.frame(len(all)))
				way /= count
			}
		}
	}
	for _, frames := range batches {
		s.loadThroughCrashes(frames)
	}
	s.wantStories(all)
	s.want("SELECT count() FROM counted_llm_calls WHERE customer IN (SELECT customer FROM llm_calls WHERE cache_read_tokens = 90) AND cache_read_tokens != 90", "0")
}

// realExports sends what instrumentations sent: alone, and before and after the proxy's account of the same calls.
func realExports(s *tables) {
	var (
		all     []story
		batches [3][]spool.ProjectFrame
	)
	for name, calls := range map[string]int{
		"ai-sdk-4": 7, "ai-sdk-5": 7, "ai-sdk-6": 7, "ai-sdk-7": 7, "ai-sdk-7-legacy": 7, "opentelemetry": 6, "openinference": 8, "openllmetry": 6, "openllmetry-0.14": 5,
	} {
		spans := exported(s, name)
		for _, proxyRound := range []int{-1, 0, 1, 2} {
			story, number := story{name: name, calls: int64(calls)}, len(all)+1
			for i, span := range spans {
				batches[1] = append(batches[1], span.frame(number))
				if i >= calls { // Anthropic's SDK reports OpenInference's last two again
					continue
				}
				if story.cents += span.Output; proxyRound >= 0 {
					call := sighting{Call: span.Call}.numbered(uint64(i + 1))
					call.Witness, call.TraceID, call.SpanID, call.ParentID = event.ByProxy, [16]byte{}, [8]byte{}, [8]byte{}
					call.Time, call.Duration = call.Time+1e6, call.Duration*3/4
					story.sent, batches[proxyRound] = append(story.sent, call), append(batches[proxyRound], call.frame(number))
				}
			}
			all = append(all, story)
		}
	}
	for _, frames := range slices.Concat(batches[:], batches[1:2]) {
		s.loadCalls(frames...)
	}
	s.wantStories(all)
}

func exported(s *tables, name string) (spans []sighting) {
	h := intaketest.New(s.t, 0)
	otlp.RegisterHTTP(h.Mux, h.Gate)
	export := must(os.ReadFile(fmt.Sprintf("../genai/testdata/%s.spans.json", name)))
	if reply := h.Post("/v1/traces", export, "Content-Type", "application/json"); reply.Code != http.StatusOK {
		s.t.Fatal(reply.Body)
	}
	for _, call := range h.Calls() {
		call.Attributes = nil
		spans = append(spans, sighting{call.Call, strings.ReplaceAll(call.Row.Scope, `"`, "")})
	}
	return spans
}
