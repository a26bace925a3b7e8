package promapi

import (
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/storage"
)

// usage is what an expression does with a selector of derived series, which decides how little of them is enough.
type usage struct {
	// atSteps says that only the steps of the query matter, or with increase the two ends of the range at each.
	atSteps, increase bool
	lookback          int64
	// sum, if set, adds the increases up at once, so ClickHouse may as well.
	sum *parser.AggregateExpr
}

// usages looks at each selector of derived series, and returns it by the matcher that names them.
//
// It also has rate and increase take such series as smoothed. Otherwise they would extrapolate from the samples inside
// their range, and not give the count of events.
func usages(statement *parser.EvalStmt) map[*labels.Matcher]usage {
	all := map[*labels.Matcher]usage{}
	parser.Inspect(statement.Expr, func(node parser.Node, path []parser.Node) error {
		selector, _ := node.(*parser.VectorSelector)
		if selector == nil || naming(selector.LabelMatchers) == nil {
			return nil
		}
		u := usage{lookback: statement.LookbackDelta.Milliseconds()}
		isRange := ancestor[parser.MatrixSelector](path, 1) != nil
		if call := ancestor[parser.Call](path, 2); isRange && call != nil && !selector.Anchored {
			u.increase = call.Func.Name == "rate" || call.Func.Name == "increase"
		}
		if sum := ancestor[parser.AggregateExpr](path, 3); u.increase && sum != nil && sum.Op == parser.SUM {
			u.sum = sum
		}
		u.atSteps = (u.increase || !isRange && !selector.Smoothed) && !slices.ContainsFunc(path, isSubquery)
		selector.Smoothed = selector.Smoothed || u.increase
		all[naming(selector.LabelMatchers)] = u
		return nil
	})
	return all
}

// ancestor returns the node so many levels up, if it is a Node.
func ancestor[Node any](path []parser.Node, levels int) (node *Node) {
	if levels <= len(path) {
		node, _ = any(path[len(path)-levels]).(*Node)
	}
	return node
}

func isSubquery(node parser.Node) bool {
	_, is := node.(*parser.SubqueryExpr)
	return is
}

// needs reports whether series must be told apart by a label.
func (u usage) needs(label string, matchers []*labels.Matcher) bool {
	return u.sum == nil || slices.Contains(u.sum.Grouping, label) != u.sum.Without ||
		slices.ContainsFunc(matchers, func(m *labels.Matcher) bool { return m.Name == label })
}

// instants returns when the counters need a sample, between earliest and latest. They count from the first of these.
// Where their values show, that is origin, so that all selectors of one expression agree.
func (u usage) instants(hints *storage.SelectHints, origin, earliest, latest int64) (instants []int64) {
	if hints.Start > latest || hints.End < earliest {
		return nil
	}
	add := func(t int64) { instants = append(instants, min(max(t, earliest), latest)) }
	if !u.increase {
		add(origin)
	}
	if !u.atSteps {
		minute, first, last := time.Minute.Milliseconds(), max(hints.Start, earliest), min(hints.End, latest)
		for t := roundDown(first, minute); t < last; t += minute {
			add(max(t, first))
		}
		add(last)
		return instants
	}
	// This undoes what the engine has added to the times of its steps.
	first, last := hints.Start+hints.Range+u.lookback-1, hints.End
	if u.increase {
		last -= u.lookback
	}
	for t := first; t <= last; t += max(hints.Step, 1) {
		add(t - hints.Range)
		add(t)
	}
	return instants
}
