// Package waterfall lays a trace out as a tree, and finds its critical path and where its time went.
//
// It takes whatever was sent, however broken, in n log n steps and without recursion. Times are never corrected.
package waterfall

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Span is what the analysis needs of a span.
type Span struct {
	Label
	ID, Parent string // Parent is empty for a root
	Start      time.Time
	Duration   time.Duration
	Failed     bool
}

// Label is what many spans of a trace have in common.
type Label struct {
	Service   string `json:"service"`
	Name      string `json:"name"`
	Kind      string `json:"kind"`
	Category  string `json:"category"`
	Operation string `json:"operation"`
	Peer      string `json:"peer"`
}

// Analysis is a trace as its page shows it.
type Analysis struct {
	Time         time.Time `json:"time" doc:"When the first span began. Every start_ns counts from it."`
	Duration     int64     `json:"duration_ns" doc:"Until the last span ended."`
	Labels       []Label   `json:"labels" nullable:"false"`
	Rows         []Bar     `json:"rows" nullable:"false" doc:"Each is followed by its descendants. Siblings are in order of time."`
	CriticalPath []Segment `json:"critical_path" nullable:"false" doc:"In order of time. It covers the whole duration, with no overlap."`
	Account      []Part    `json:"account" nullable:"false" doc:"Where the time on the critical path went, largest first. It adds up to the duration."`
}

// Bar is a span, or the place of a parent that is missing.
type Bar struct {
	SpanID   string `json:"span_id"`
	Label    int    `json:"label" doc:"An index into labels."`
	Depth    int    `json:"depth"`
	Start    int64  `json:"start_ns"`
	Duration int64  `json:"duration_ns"`
	Failed   bool   `json:"error,omitempty"`
	Skew     int64  `json:"skew_ns,omitempty" doc:"The least by which its clock is ahead of its parent's; negative if it is behind."`
	Oddity   Oddity `json:"oddity,omitempty" enum:"missing,cycle,shared"`
}

// Oddity says why a bar is not simply a span under the parent that it names.
type Oddity string

// The oddities.
const (
	Missing Oddity = "missing" // no such span came, and the bar covers those that name it as their parent
	Cycle   Oddity = "cycle"   // it is its own ancestor, and is shown as a root
	Shared  Oddity = "shared"  // it has its caller's id, as in Zipkin, and is shown under that
)

// Analyse takes a trace's spans in any order, and gives the same answer for each.
func Analyse(spans []Span) Analysis {
	if len(spans) == 0 {
		return Analysis{Labels: []Label{}, Rows: []Bar{}, CriticalPath: []Segment{}, Account: []Part{}}
	}
	nodes := newNodes(spans)
	analysis := Analysis{Time: nodes[0].Start}
	for _, n := range nodes {
		analysis.Duration = max(analysis.Duration, n.end)
	}
	rows := arrange(nodes)
	analysis.Labels, analysis.Rows = draw(rows)
	analysis.CriticalPath, analysis.Account = account(rows, criticalPath(nodes, analysis.Duration))
	return analysis
}

// node is a span in the tree.
type node struct {
	*Span
	start, end int64 // nanoseconds into the trace
	parent     *node
	children   []*node
	oddity     Oddity

	row, depth int
	skew       int64
	isEarly    bool // its clock, or an ancestor's, is behind
	isOnPath   bool
	owner      Owner
}

// newNodes returns the spans in order of their start.
func newNodes(spans []Span) []*node {
	all, nodes := make([]node, len(spans)), make([]*node, len(spans))
	for i := range spans {
		all[i].Span, nodes[i] = &spans[i], &all[i]
	}
	slices.SortFunc(nodes, func(a, b *node) int {
		if order := cmp.Or(a.Start.Compare(b.Start), cmp.Compare(b.Duration, a.Duration)); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Kind, b.Kind))
	})
	for _, n := range nodes {
		n.start = int64(n.Start.Sub(nodes[0].Start))
		n.end = n.start + min(int64(n.Duration), math.MaxInt64-n.start)
	}
	return nodes
}

func draw(rows []*node) ([]Label, []Bar) {
	var labels numbering[Label]
	bars := make([]Bar, len(rows))
	for i, n := range rows {
		bars[i] = Bar{
			SpanID: n.ID, Label: labels.of(n.Label), Depth: n.depth, Start: n.start, Duration: n.end - n.start,
			Failed: n.Failed, Skew: n.skew, Oddity: n.oddity,
		}
	}
	return labels.values, bars
}

// numbering gives each distinct value the next index.
type numbering[T comparable] struct {
	values  []T
	indexes map[T]int
}

func (n *numbering[T]) of(value T) int {
	index, known := n.indexes[value]
	if !known {
		if n.indexes == nil {
			n.indexes = map[T]int{}
		}
		index = len(n.values)
		n.indexes[value], n.values = index, append(n.values, value)
	}
	return index
}
