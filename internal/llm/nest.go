package llm

import (
	"cmp"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// joinParents finds the spans that report the same call as a child does.
func (c *census) joinParents() {
	for _, child := range c.reports {
		parent := c.parentOf(child)
		if parent == nil || parent.encloses() || child.encloses() || !wraps(parent, child) {
			continue
		}
		rivals := shareReporter
		if child.proxied() { // its traceparent names the span, whatever like spans it was matched with before
			rivals = func(x, y *report) bool { return x.proxied() && y.proxied() }
		} else if parent.reporter == child.reporter { // it reports each layer of itself
			rivals = func(x, y *report) bool { return x.reporter == y.reporter && (x.proxied() || x.parent == y.parent) }
		}
		if mayJoin(parent, child, rivals) {
			c.join(parent, child)
		}
	}
}

func wraps(parent, child *report) bool {
	switch {
	case parent.responseID != "" && parent.responseID == child.responseID: // even if it is a sum, with the id of its last call
		return true
	case !sameOutcome(parent, child), exceeds(parent, child):
		return false
	case parent.responseID != "" && child.responseID != "" && !shareACount(parent, child): // the AI SDK makes some ids up
		return false
	case parent.vague() && parent.call.head.proxied(): // that may be another child's call
		return false
	}
	return sameModel(parent, child) || parent.hasUsage() && parent.size() == child.size()
}

func exceeds(a, b *report) bool { return !a.vague() && !b.vague() && a.size() > b.size() }

// dropSums stops the spans from counting whose usage is that of calls within them.
func (c *census) dropSums() {
	enclosing := map[reportID][]*report{} // the reports of each trace that has such a span
	for _, r := range c.reports {
		if parent := c.parentOf(r); parent != nil {
			c.dropIfSum(parent, r)
			if r.encloses() && parent.encloses() && r.size() == parent.size() { // either will do, and the longer gives way
				c.dropIfSum(r, parent)
			}
		}
		if r.encloses() {
			enclosing[reportID{r.project, r.trace}] = nil
		}
	}
	for _, r := range c.reports {
		if reports, wanted := enclosing[reportID{r.project, r.trace}]; wanted {
			enclosing[reportID{r.project, r.trace}] = append(reports, r)
		}
	}
	for _, r := range c.reports {
		if r.encloses() {
			c.dropIfHolding(r, enclosing[reportID{r.project, r.trace}])
		}
	}
}

// dropIfHolding goes by time, since the spans between an agent's and a call's are no calls, and may not have come yet.
func (c *census) dropIfHolding(outer *report, trace []*report) {
	first, _ := slices.BinarySearchFunc(trace, outer.start, func(r *report, start int64) int { return cmp.Compare(r.end, start) })
	for _, inner := range trace[first:min(len(trace), first+maxCompared)] {
		if !outer.counts || inner.end > outer.end+outer.duration()+int64(maxSkew) {
			return
		}
		beside := inner.parent == outer.parent && !inner.proxied() || inner.isParentOf(outer)
		if !beside && outer.holds(inner) {
			c.dropIfSum(outer, inner)
		}
	}
}

func (c *census) dropIfSum(outer, inner *report) {
	if !outer.counts || outer.call == inner.call || !outer.fresh() && !inner.fresh() || !near(outer.start, inner.start, schema.MaxCallReach) {
		return
	}
	// If a child gave way to it, it is that one call.
	if sumsUp(outer, inner) && !slices.ContainsFunc(outer.call.reports, func(r *report) bool { return r.hasUsage() && outer.isParentOf(r) }) {
		c.giveWay(outer, outer, inner)
	}
}

// sumsUp reports whether outer's usage, if it has any, includes that of a report within it. It never holds in a circle.
func sumsUp(outer, inner *report) bool {
	switch {
	case outer.hasUsage() && !inner.hasUsage():
		return false
	case outer.witness == event.BySpan:
		return !inner.encloses() && sameModel(outer, inner) && (exceeds(outer, inner) || !outer.hasUsage())
	case !outer.hasUsage() && inner.hasUsage():
		return true
	case inner.encloses():
		return cmp.Or(cmp.Compare(outer.size(), inner.size()), compareLengths(outer, inner)) > 0
	}
	// An agent's usage leaves out its embeddings, and sometimes reasoning or the cache.
	return (inner.output > 0) == (outer.output > 0) && (inner.input <= outer.input || inner.output > 0 && inner.output <= outer.output)
}
