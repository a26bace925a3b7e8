package llm

import (
	"cmp"
	"hash/maphash"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	// maxSkew is how far an application's clock may be from the proxy's, where no response id ties their reports.
	maxSkew = 2 * time.Second
	// maxLag is how much longer a call takes its caller than the proxy, without retries.
	maxLag = 500 * time.Millisecond
	// maxCompared bounds the work for one report among very many that are alike. The nearest in time come first.
	maxCompared = 2048
)

// clue is what two reports have in common before they are compared.
type clue struct {
	project       event.ProjectID
	trace         [16]byte
	responseID    string
	input, output int64
}

// likeness is one way to find another report of a call.
type likeness struct {
	clue func(*report) (_ clue, has bool)
	// seeks tells the reports that look for another.
	seeks func(*report) bool
	// withProxy says that one of the two must be the proxy's.
	withProxy bool
	// onlyOne says that a clue which a reporter gave twice means nothing.
	onlyOne bool
	reach   time.Duration // between their ends
	same    func(a, b *report) bool
}

// likenesses are in order of their strength. The query of lookUp must find all that they could match.
func likenesses() []likeness {
	const far = schema.MaxEchoDistance
	var (
		fresh, vague = (*report).fresh, (*report).vague
		byBoth       = func(r *report) (clue, bool) {
			return clue{trace: r.trace, responseID: r.responseID}, r.hasTrace() && r.responseID != ""
		}
		byResponse = func(r *report) (clue, bool) { return clue{responseID: r.responseID}, r.responseID != "" }
		byTrace    = func(r *report) (clue, bool) { return clue{trace: r.trace}, r.hasTrace() }
		byTokens   = func(r *report) (clue, bool) { return clue{input: r.input, output: r.output}, !r.vague() }
		byUncached = func(r *report) (clue, bool) { return clue{input: r.input - r.cached, output: r.output}, !r.vague() }
		byNothing  = func(*report) (clue, bool) { return clue{}, true }
	)
	return []likeness{
		{clue: byBoth, seeks: fresh, reach: far, same: shareACount},
		{clue: byResponse, seeks: fresh, reach: far, same: shareACount},
		{clue: byTrace, seeks: fresh, reach: far, same: sameTokens},
		{clue: byTokens, seeks: fresh, reach: far, same: sameTokens, withProxy: true},
		{clue: byUncached, seeks: fresh, reach: far, same: sameTokens, withProxy: true},
		{clue: byResponse, seeks: fresh, reach: maxSkew, same: nested, onlyOne: true},
		{clue: byTrace, seeks: vague, reach: maxSkew, same: sameMoment},
		{clue: byNothing, seeks: vague, reach: maxSkew, same: sameMoment, withProxy: true},
	}
}

// shareACount is wanted besides a response id, which some servers give to many calls.
func shareACount(a, b *report) bool {
	return a.vague() || b.vague() || sameInput(a, b) || a.output == b.output && a.output > 0
}

func sameTokens(a, b *report) bool {
	return !a.vague() && !b.vague() && a.output == b.output && sameInput(a, b) && couldBeOne(a, b)
}

// sameMoment is for reports without tokens to compare. A span that failed may cover several attempts.
func sameMoment(a, b *report) bool {
	return (near(a.duration(), b.duration(), maxLag) || a.failed && b.failed) && couldBeOne(a, b)
}

// couldBeOne reports whether nothing tells a and b apart, and one ran within the other.
func couldBeOne(a, b *report) bool {
	if a.responseID != "" && b.responseID != "" && a.responseID != b.responseID || a.hasTrace() && b.hasTrace() && a.trace != b.trace {
		return false
	}
	if b.proxied() {
		a, b = b, a
	}
	within := nested(a, b)
	if a.proxied() { // retries make a span start early, and a slow reader makes it end late
		within = a.duration() <= b.duration()+int64(maxLag) && (near(a.start, b.start, maxSkew) || near(a.end, b.end, maxSkew))
	}
	return within && sameOutcome(a, b) && sameModel(a, b)
}

// lane is one reporter's reports that have a clue, by their ends.
type lane struct {
	reporter
	reports []*report
}

// sharing returns the reports whose clue another may have too. Most clues are unique, and a hash shows that more cheaply than lanes would.
func (c *census) sharing(by likeness) (found []*report) {
	seed, places, seen := maphash.MakeSeed(), make([]*uint8, len(c.reports)), make([]uint8, 16*len(c.reports))
	for i, r := range c.reports {
		if key, has := by.clue(r); has {
			places[i] = &seen[maphash.Comparable(seed, key)%uint64(len(seen))]
			*places[i] = min(*places[i]+1, 2)
		}
	}
	for i, times := range places {
		if times != nil && *times > 1 {
			found = append(found, c.reports[i])
		}
	}
	return found
}

func lanesOf(reports []*report, by likeness) map[clue][]*lane {
	type laneKey struct {
		clue
		reporter
	}
	lanes, known := map[clue][]*lane{}, map[laneKey]*lane{}
	for _, r := range reports {
		key, _ := by.clue(r)
		taken := by.withProxy && !r.proxied() && r.call.head.proxied()
		if key.project = r.project; taken {
			continue
		}
		l := known[laneKey{key, r.reporter}]
		if l == nil {
			l = &lane{reporter: r.reporter}
			known[laneKey{key, r.reporter}], lanes[key] = l, append(lanes[key], l)
		}
		l.reports = append(l.reports, r)
	}
	return lanes
}

// joinBy gives each report the nearest match from each other reporter.
func (c *census) joinBy(by likeness) {
	first := c.reports[0].reporter
	if !slices.ContainsFunc(c.reports, func(r *report) bool { return r.reporter != first }) ||
		by.withProxy && !slices.ContainsFunc(c.reports, (*report).proxied) {
		return
	}
	reports := c.sharing(by)
	lanes := lanesOf(reports, by)
	for _, r := range reports {
		key, _ := by.clue(r)
		if key.project = r.project; !by.seeks(r) {
			continue
		}
		for _, l := range lanes[key][:min(len(lanes[key]), maxCompared)] {
			withProxy := r.proxied() || l.witness == event.ByProxy
			if !withProxy && (by.withProxy || r.encloses() || l.witness == event.ByEnclosingSpan) || by.onlyOne && len(l.reports) > 1 || l.hasReported(r, key) {
				continue
			}
			if match := l.nearest(r, by, key); match != nil {
				c.join(r, match)
			}
		}
	}
}

// hasReported spares the search of a lane whose reporter could add nothing to r's call.
func (l *lane) hasReported(r *report, key clue) bool {
	return slices.ContainsFunc(r.call.reports, func(had *report) bool {
		return had.reporter == l.reporter && (had == r || had.proxied() || had.hasUsage() && key.binds(had, r.call.head.proxied()))
	})
}

// binds reports whether r keeps its reporter's other reports from its call. Against a proxied call's response id it does
// only if it has that id too: otherwise it is of a like call beside it, and is an echo either way.
func (key clue) binds(r *report, withProxy bool) bool {
	return !withProxy || key.responseID == "" || r.responseID == key.responseID || r.proxied()
}

func (key clue) rivals(x, y *report) bool {
	withProxy := x.call.head.proxied() || y.call.head.proxied()
	return shareReporter(x, y) && key.binds(x, withProxy) && key.binds(y, withProxy)
}

func (l *lane) nearest(r *report, by likeness, key clue) *report {
	after, _ := slices.BinarySearchFunc(l.reports, r.end, func(other *report, end int64) int { return cmp.Compare(other.end, end) })
	before := after - 1
	for range min(len(l.reports), maxCompared) {
		var other *report
		if after == len(l.reports) || before >= 0 && r.end-l.reports[before].end < l.reports[after].end-r.end {
			other, before = l.reports[before], before-1
		} else {
			other, after = l.reports[after], after+1
		}
		if !near(r.end, other.end, by.reach) {
			break
		}
		// A sum that has given way would only keep a proxied call from its own span.
		idle := (r.proxied() || other.proxied()) && (!r.call.head.counts || !other.call.head.counts)
		if !idle && mayJoin(r, other, key.rivals) && by.same(r, other) {
			return other
		}
	}
	return nil
}
