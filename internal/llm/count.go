package llm

import (
	"slices"

	"github.com/plimsoll/plimsoll/internal/schema"
)

// maxReportsOfACall is past the proxy and every instrumentation that a program could have at once.
const maxReportsOfACall = 16

// sameCall is the reports that are known to be of one call. No other than head counts, nor does head if it is a sum.
type sameCall struct {
	head    *report
	reports []*report
}

// verdict is how a report of the batch is stored.
type verdict struct {
	standing uint8
	twin     [16]byte
	// retracts are the stored reports that count no longer because of it. Their retractions commit with its row.
	retracts []*report
}

// countedBy returns the id of the report that counts in r's place, or zero.
func (r *report) countedBy() [16]byte {
	if head := r.call.head; head != r {
		return head.id
	}
	return [16]byte{}
}

// census decides which of a batch's reports count. A stored echo stays one, and a proxied call always counts.
// It depends on nothing but the batch and other batches' rows, so a second attempt decides as the first did.
type census struct {
	reports  []*report // by their ends
	spans    map[spanKey]*report
	verdicts []verdict // by position
}

type spanKey struct {
	reportID // of the trace
	span     [8]byte
}

// judge returns the verdict at each position of a batch. reports are its own, and the stored ones that may bear on them.
func judge(positions int, reports map[reportID]*report) []verdict {
	c := census{spans: map[spanKey]*report{}, verdicts: make([]verdict, positions)}
	for _, r := range reports {
		r.call, c.reports = &sameCall{r, []*report{r}}, append(c.reports, r)
		if !r.proxied() {
			c.spans[spanKey{reportID{r.project, r.trace}, r.span}] = r
		}
	}
	slices.SortFunc(c.reports, compareEnds)
	for _, r := range c.reports {
		if twin := reports[reportID{r.project, r.twin}]; twin != nil && !r.counts && twin.call != r.call {
			twin.call.absorb(r.call)
		}
	}
	c.joinParents()
	c.dropSums()
	for _, by := range likenesses() {
		c.joinBy(by)
	}
	for _, r := range c.reports {
		if r.fresh() && !r.counts {
			c.verdicts[r.position].standing, c.verdicts[r.position].twin = schema.Echoes, r.countedBy()
		}
	}
	return c.verdicts
}

func (c *census) parentOf(r *report) *report {
	if parent := c.spans[spanKey{reportID{r.project, r.trace}, r.parent}]; parent != r {
		return parent
	}
	return nil
}

func (s *sameCall) absorb(other *sameCall) {
	for _, r := range other.reports {
		r.call, s.reports = s, append(s.reports, r)
	}
}

// mayJoin reports whether a and b are taken for two calls, and could be one. rivals tells two reports that cannot be.
func mayJoin(a, b *report, rivals func(x, y *report) bool) bool {
	if a.call == b.call || !a.fresh() && !b.fresh() || len(a.call.reports)+len(b.call.reports) > maxReportsOfACall ||
		!near(a.start, b.start, schema.MaxEchoDistance) {
		return false
	}
	for _, x := range a.call.reports {
		if slices.ContainsFunc(b.call.reports, func(y *report) bool { return rivals(x, y) }) {
			return false
		}
	}
	return true
}

// shareReporter keeps like calls that ran side by side apart. A span without usage is matched with the proxy on
// little evidence, so there it does not keep out one that has a cost.
func shareReporter(x, y *report) bool {
	if x.reporter != y.reporter || x.encloses() && x.trace == y.trace && nested(x, y) {
		return false
	}
	return x.proxied() || x.hasUsage() == y.hasUsage() || !x.call.head.proxied() && !y.call.head.proxied()
}

// join makes one call of two. a or b is of the batch.
func (c *census) join(a, b *report) {
	winner, loser := a.call, b.call
	if loser.head.outranks(winner.head) {
		winner, loser = loser, winner
	}
	c.giveWay(loser.head, a, b)
	winner.absorb(loser)
}

// giveWay stops r from counting, on the evidence of a and b, of which one is of the batch.
func (c *census) giveWay(r, a, b *report) {
	if r.counts && !r.fresh() {
		proof := &c.verdicts[max(a.position, b.position)]
		proof.retracts = append(proof.retracts, r)
	}
	r.counts = false
}
