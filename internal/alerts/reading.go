package alerts

import (
	"fmt"
	"math"

	"github.com/plimsoll/plimsoll/internal/explore"
)

// A rule that must notice a group's absence stores each group, and has to see all of them in every evaluation.
const mostRemembered = 2000

var errTooManyGroups = explore.InvalidError(fmt.Sprintf(
	"there are more than %d groups, and this rule must see them all; narrow the search, or group by a field with fewer values", mostRemembered))

// measure is a group's value, which is NaN if it has none.
type measure struct {
	labels map[string]string
	value  float64
}

// answer is the result of one query for one rule.
type answer struct {
	groups map[string]measure // nil if the query was not needed
	// truncated says that there are more groups, none of which has a greater value.
	truncated bool
	err       error
	// burdens says that the query should not share a statement, or a place in line, with others.
	burdens bool
}

type verdict int

const (
	healthy   verdict = iota
	breached          // the rule's condition holds
	unknown           // there is no data
	undecided         // the group stays as it is
	over              // an issue is too old to be news
)

// sample is what a window says of one group.
type sample struct {
	labels             map[string]string
	about, fingerprint string
	value              float64
	verdict            verdict
	absent             bool // no data was found for it
	certain            bool // more data would hardly change the verdict
}

// reading is what a window says of every group.
type reading struct {
	samples map[string]sample
	missing sample // stands for each group that has none
	// settling says that the server has just started, so that senders may still hold some of the window's data.
	settling bool
}

func (r reading) of(key string) sample {
	if s, found := r.samples[key]; found {
		return s
	}
	return r.missing
}

// excess returns how far a value is past the rule's thresholds, which is not positive if it is within them.
func (r *rule) excess(value float64) float64 {
	excess := math.Inf(-1)
	if r.above != nil {
		excess = value - *r.above
	}
	if r.below != nil {
		excess = max(excess, *r.below-value)
	}
	return excess
}

func (r *rule) judge(m measure) sample {
	s := sample{labels: m.labels, value: m.value}
	switch excess := r.excess(m.value); {
	case math.IsNaN(m.value):
		s.verdict = unknown
	case excess > 0 || excess == 0 && r.inclusive:
		s.verdict = breached
	}
	// More rows make a total grow, and hardly move another statistic. An expression may do anything.
	s.certain = s.verdict != unknown && r.Kind != PromQL && (!r.aggregate.IsTotal() || r.above != nil && m.value > *r.above)
	return s
}

// read judges the answers to a rule's queries.
func (r *rule) read(answers []answer) (reading, error) {
	for _, a := range answers {
		if a.err != nil {
			return reading{}, a.err
		}
	}
	first := answers[0]
	if first.truncated && r.below != nil || r.remembers() && (first.truncated || len(first.groups) > mostRemembered) {
		return reading{}, errTooManyGroups
	}
	if r.filters {
		return readFiltered(first, answers[1]), nil
	}
	nothing := measure{value: math.NaN()}
	if r.Kind != PromQL && r.aggregate.IsTotal() {
		nothing.value = 0
	}
	seen, least := reading{samples: make(map[string]sample, len(first.groups)), missing: r.judge(nothing)}, math.Inf(1)
	if r.sparse {
		seen.missing.verdict = healthy
	}
	for key, m := range first.groups {
		if r.Kind == SLO {
			m.value /= r.budget()
		}
		if m.value < least {
			least = m.value
		}
		if r.Kind == SLO {
			m.value = r.burnRate(m.value, answers[1], key)
		}
		if s := r.judge(m); s.verdict != unknown || seen.missing.verdict != unknown {
			seen.samples[key] = s
		}
	}
	if first.truncated {
		if seen.missing = (sample{value: math.NaN(), about: "it is no longer among the groups that breach"}); r.excess(least) > 0 {
			seen.missing.verdict = undecided
		}
	}
	seen.missing.absent = true
	return seen, nil
}

// burnRate returns the lesser of a group's two rates. The long window shows that it matters, and the short that it goes on.
func (r *rule) burnRate(long float64, short answer, key string) float64 {
	if m, found := short.groups[key]; found && !math.IsNaN(m.value) {
		return min(long, m.value/r.budget())
	}
	if long > *r.above && !short.truncated {
		return math.NaN()
	}
	return long
}

// readFiltered reads an expression that returns only the series that breach.
func readFiltered(breaching, present answer) reading {
	seen := reading{samples: map[string]sample{}, missing: sample{value: math.NaN(), absent: true}}
	if present.groups != nil {
		seen.missing.verdict = unknown
	}
	for key, m := range present.groups {
		seen.samples[key] = sample{labels: m.labels, value: math.NaN()}
	}
	for key, m := range breaching.groups {
		seen.samples[key] = sample{labels: m.labels, value: m.value, verdict: breached}
	}
	return seen
}
