package quiz

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/bench/corpus"
	"github.com/plimsoll/plimsoll/internal/event"
)

// spending checks every digit of the top groups' sums.
type spending struct {
	field  string
	of     func(*corpus.Call) string
	groups map[string]spent
}

type spent struct{ cost, calls, input, cacheRead, output, failed, unpriced int64 }

func (s spending) add(c *corpus.Call) {
	name := s.of(c)
	if name == "" {
		return
	}
	g := s.groups[name]
	g.cost, g.calls, g.input, g.cacheRead, g.output = g.cost+c.Cost, g.calls+1, g.input+c.Input, g.cacheRead+c.CacheRead, g.output+c.Output
	if c.Failed {
		g.failed++
	} else if !c.Priced {
		g.unpriced++
	}
	s.groups[name] = g
}

func (s spending) truth() (truth Truth) {
	names := slices.SortedFunc(maps.Keys(s.groups), func(a, b string) int {
		if order := cmp.Compare(s.groups[b].cost, s.groups[a].cost); order != 0 {
			return order
		}
		return strings.Compare(a, b)
	})
	for _, name := range names[:min(len(names), topGroups)] {
		g := s.groups[name]
		truth.Rows = append(truth.Rows, Record{
			s.field: name, ValueField: text(g.calls), costSum: dollars(g.cost), inputSum: text(g.input), cacheReadSum: text(g.cacheRead), outputSum: text(g.output),
			failedRatio: text(float64(g.failed) / float64(g.calls)), unpricedRatio: text(float64(g.unpriced) / float64(g.calls)),
		})
	}
	return truth
}

// dollars spells null for what is not priced, since no model here is free.
func dollars(trillionths int64) string {
	if trillionths == 0 {
		return ""
	}
	return event.Money(trillionths).String()
}

type hourlyCalls struct{ counts }

func (h hourlyCalls) add(c *corpus.Call) {
	h.groups[timeText(time.Unix(0, c.Time).Truncate(time.Hour))+" "+c.Model]++
}

func (h hourlyCalls) truth() Truth { return h.counts.truth("") }

type matchingCalls struct {
	counts
	matches func(*corpus.Call) bool
}

func (m matchingCalls) add(c *corpus.Call) {
	if m.matches(c) {
		m.groups[""]++
	}
}

func (m matchingCalls) truth() Truth { return m.counts.truth("") }

// callDurations holds each model's, in microseconds. Its p95 must lie between the two nearest.
type callDurations map[string][]int32

func (d callDurations) add(c *corpus.Call) {
	d[c.Model] = append(d[c.Model], int32(c.Duration.Microseconds()))
}

func (d callDurations) truth() Truth {
	const rounding = 1e-6
	truth := Truth{By: []string{"model"}, Groups: map[string]Bounds{}}
	for model, durations := range d {
		slices.Sort(durations)
		below := (len(durations) - 1) * 95 / 100
		truth.Groups[model] = Bounds{float64(durations[below])/1e3 - rounding, float64(durations[min(below+1, len(durations)-1)])/1e3 + rounding}
	}
	return truth
}

// firstCalls is a page of calls, newest first unless it says otherwise.
type firstCalls struct {
	matches             func(*corpus.Call) bool
	byCost, oldestFirst bool
	shown               bool // with their bodies
	calls               []corpus.Call
	leastCost           int64
}

func (f *firstCalls) add(c *corpus.Call) {
	if !f.matches(c) || c.Cost < f.leastCost {
		return
	}
	if f.calls = append(f.calls, *c); len(f.calls) > 10*pageRows {
		f.trim()
	}
}

// trim relies on the calls' coming in order of time.
func (f *firstCalls) trim() {
	if f.byCost {
		slices.SortStableFunc(f.calls, func(a, b corpus.Call) int { return cmp.Compare(a.Cost, b.Cost) })
	}
	if f.calls = slices.Delete(f.calls, 0, max(0, len(f.calls)-pageRows)); f.byCost {
		f.leastCost = f.calls[0].Cost
	}
}

func (f *firstCalls) truth() (truth Truth) {
	if !f.oldestFirst {
		f.trim()
		slices.Reverse(f.calls)
	}
	for _, c := range f.calls {
		record := Record{
			TimeField: timeText(time.Unix(0, c.Time)), "trace_id": hexID(c.TraceID[:]), "response_id": c.ResponseID,
			"model": c.Model, "prompt": c.Prompt, "prompt_version": c.Version, "user": c.User, "customer": c.Customer, "cost_usd": dollars(c.Cost),
		}
		if !c.Failed {
			record["input_tokens"], record["output_tokens"] = fmt.Sprint(c.Input), fmt.Sprint(c.Output)
		}
		if f.shown {
			record["bodies"] = map[bool]string{true: "shown", false: "absent"}[c.HasBody]
		}
		truth.Rows = append(truth.Rows, record)
	}
	return truth
}
