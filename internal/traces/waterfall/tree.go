package waterfall

import (
	"cmp"
	"slices"
	"time"
)

// Some SDKs read the clock in whole milliseconds, so times closer than this say nothing about order.
const clockGrain = int64(time.Millisecond)

func (n *node) isClient() bool   { return n.Kind == "client" }
func (n *node) isServer() bool   { return n.Kind == "server" }
func (n *node) isProducer() bool { return n.Kind == "producer" }
func (n *node) isConsumer() bool { return n.Kind == "consumer" }

// hasSpanAbove reports whether the node's parent is a span that came.
func (n *node) hasSpanAbove() bool { return n.parent != nil && n.parent.oddity != Missing }

// arrange joins nodes, which are in order of their start, and returns them and their missing parents in tree order.
func arrange(nodes []*node) []*node {
	findParents(nodes)
	breakCycles(nodes)

	var roots, strays []*node // a true root comes first, whatever the clocks say
	for _, n := range nodes {
		switch parent := n.parent; {
		case parent == nil && n.oddity == Cycle:
			strays = append(strays, n)
		case parent == nil:
			roots = append(roots, n)
		case parent.oddity == Missing && len(parent.children) == 0:
			parent.start, parent.end, parent.children = n.start, n.end, []*node{n}
			strays = append(strays, parent)
		case parent.oddity == Missing:
			parent.end, parent.children = max(parent.end, n.end), append(parent.children, n)
		default:
			parent.children = append(parent.children, n)
		}
	}

	rows := make([]*node, 0, len(nodes)+len(strays))
	pending := slices.Concat(roots, strays)
	slices.Reverse(pending)
	for len(pending) > 0 {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		n.row, rows = len(rows), append(rows, n)
		if n.hasSpanAbove() {
			n.skew = skew(n.parent, n)
			n.isEarly = n.skew < 0 || n.parent.isEarly
		}
		for _, child := range slices.Backward(n.children) {
			child.depth, pending = n.depth+1, append(pending, child)
		}
	}
	return rows
}

// namesakes are the spans that have one id. Zipkin gives the two sides of a call the same.
type namesakes struct{ first, caller, callee *node }

// parentOf chooses the side that a child belongs to.
func (s namesakes) parentOf(child *node) *node {
	if s.caller != nil && s.callee != nil && child.Service == s.caller.Service && child.Service != s.callee.Service {
		return s.caller
	}
	return cmp.Or(s.callee, s.first)
}

func findParents(nodes []*node) {
	byID := make(map[string]namesakes, len(nodes))
	for _, n := range nodes {
		same := byID[n.ID]
		same.first = cmp.Or(same.first, n)
		if n.isClient() || n.isProducer() {
			same.caller = cmp.Or(same.caller, n)
		} else if n.isServer() || n.isConsumer() {
			same.callee = cmp.Or(same.callee, n)
		}
		byID[n.ID] = same
	}
	for _, n := range nodes {
		switch caller := byID[n.ID].caller; {
		case caller != nil && (n.isServer() || n.isConsumer()):
			n.parent, n.oddity = caller, Shared
		case n.Parent == n.ID:
			n.oddity = Cycle
		case n.Parent != "":
			if _, known := byID[n.Parent]; !known {
				byID[n.Parent] = namesakes{first: &node{Span: &Span{ID: n.Parent}, oddity: Missing}}
			}
			n.parent = byID[n.Parent].parentOf(n)
		}
	}
}

// breakCycles makes a root of the earliest span of each cycle.
func breakCycles(nodes []*node) {
	reachedFrom := make(map[*node]*node, len(nodes))
	for _, origin := range nodes {
		n := origin
		for ; n != nil && reachedFrom[n] == nil; n = n.parent {
			reachedFrom[n] = origin
		}
		if n == nil || reachedFrom[n] != origin {
			continue
		}
		earliest := n
		for member := n.parent; member != n; member = member.parent {
			if member.start < earliest.start {
				earliest = member
			}
		}
		earliest.parent, earliest.oddity = nil, Cycle
	}
}

// skew returns the least difference between two clocks that explains where a child lies, or 0.
func skew(parent, child *node) (ahead int64) {
	isCall := parent.isClient() && child.isServer()
	switch {
	case !isCall && child.Service == parent.Service:
	case child.start < parent.start:
		ahead = child.start - parent.start
	case !isCall || parent.Failed: // it may have given up on an answer
	case child.Duration <= parent.Duration:
		ahead = max(0, child.end-parent.end)
	default: // the server went on after its answer
		ahead = max(0, child.start-parent.end)
	}
	if max(ahead, -ahead) <= clockGrain {
		return 0
	}
	return ahead
}
