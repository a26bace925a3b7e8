package waterfall

import (
	"cmp"
	"slices"
)

// stretch is a piece of the critical path: a span's own work, or the wait before it began.
type stretch struct {
	span     *node
	from, to int64
	since    *node // for a wait, the span at whose end it began
}

// tracer follows the critical path backwards from the end of a trace. It leaves a span only once the cursor
// has reached that span's start, so it enters none twice.
type tracer struct {
	cursor    int64
	stretches []stretch
}

// criticalPath returns stretches that cover a trace's duration. The nodes are in order of their start.
func criticalPath(nodes []*node, duration int64) []stretch {
	lastToEnd := make([]*node, len(nodes)) // among the nodes up to each index
	for i, n := range nodes {
		lastToEnd[i] = n
		if before := lastToEnd[max(i-1, 0)]; before.end > n.end || before.end == n.end && before.depth < n.depth {
			lastToEnd[i] = before
		}
	}

	t := tracer{cursor: duration}
	// Each turn takes the span that let the previous one begin: its parent if that can be, or else whatever ended last.
	for previous, begun := lastToEnd[len(nodes)-1], len(nodes); t.cursor > 0; {
		for nodes[begun-1].start >= t.cursor {
			begun--
		}
		next := lastToEnd[begun-1]
		isParent := len(t.stretches) > 0 && previous.hasSpanAbove() && previous.parent.start < t.cursor
		if isParent {
			next = previous.parent
		}
		t.back(next.end, stretch{span: previous, since: next})
		t.descend(next, !isParent)
		previous = next
	}
	slices.Reverse(t.stretches)
	return t.stretches
}

// back moves the cursor to an earlier time, and gives what it passes to s.
func (t *tracer) back(to int64, s stretch) {
	if to < t.cursor {
		s.from, s.to = to, t.cursor
		t.cursor, t.stretches = to, append(t.stretches, s)
	}
}

func (t *tracer) work(n *node, backTo int64) { t.back(backTo, stretch{span: n}) }

// visit is a span that the cursor is in.
type visit struct {
	*node
	untried []*node // its children, by their end
	// isEnding says that the cursor is where the span ended or was given up on, and not where it began a child.
	isEnding bool
}

func newVisit(n *node, isEnding bool) visit {
	n.isOnPath = true
	slices.SortStableFunc(n.children, func(a, b *node) int { return cmp.Or(cmp.Compare(a.end, b.end), cmp.Compare(b.start, a.start)) })
	return visit{n, n.children, isEnding}
}

// descend takes the cursor back to a span's start, through the children that the span waited for.
func (t *tracer) descend(top *node, isEnding bool) {
	for visits := []visit{newVisit(top, isEnding)}; len(visits) > 0; {
		v := &visits[len(visits)-1]
		child := v.awaited(t.cursor)
		if child == nil {
			t.work(v.node, v.start)
			visits = visits[:len(visits)-1]
			continue
		}
		t.work(v.node, child.end)
		v.isEnding = false
		visits = append(visits, newVisit(child, true))
	}
}

// awaited returns the last child that the span waited for before the cursor, or nil.
func (v *visit) awaited(cursor int64) *node {
	for len(v.untried) > 0 && cursor > v.start {
		child := v.untried[len(v.untried)-1]
		v.untried = v.untried[:len(v.untried)-1]
		if child.start >= cursor || child.end <= max(v.start, child.start) {
			continue
		}
		// Rounded clocks make steps overlap a little that in truth followed each other.
		hasEnded := child.end-cursor <= min(clockGrain, (child.end-child.start)/10)
		if hasEnded || v.isEnding && wasCutShort(v.node, child) {
			return child
		}
	}
	return nil
}

// wasCutShort reports whether a parent was waiting for a child that is still running, and had not merely set it going.
func wasCutShort(parent, child *node) bool {
	if parent.isProducer() || child.isConsumer() {
		return false
	}
	return child.end <= parent.end || parent.Failed || child.isServer()
}
