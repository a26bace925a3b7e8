package promapi

import (
	"fmt"
	"slices"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/storage"
)

// The engine gives each series that an operator makes room for every step, but counts only the samples that it has.
// So many short-lived series take far more memory than maxSamples allows.
const (
	maxSeriesSteps = 50_000_000
	// roomySteps is the most for which the engine makes room ahead.
	roomySteps = 5000
)

var errTooManySeriesSteps = evaluationError(fmt.Sprintf(
	"the query's series times its steps are more than %d; select fewer series, aggregate them first or use a larger step", maxSeriesSteps))

// firstOperators returns the first operator that makes new series of each selector's, by the selector's first matcher.
func firstOperators(expr parser.Expr) map[*labels.Matcher]parser.Node {
	operators := map[*labels.Matcher]parser.Node{}
	parser.Inspect(expr, func(node parser.Node, path []parser.Node) error {
		if selector, is := node.(*parser.VectorSelector); is {
			for _, ancestor := range path {
				if makesSeries(ancestor) {
					operators[selector.LabelMatchers[0]] = ancestor
				}
			}
		}
		return nil
	})
	return operators
}

// makesSeries is false for selectors and the functions of their ranges, whose series share their spare room.
func makesSeries(node parser.Node) bool {
	switch node := node.(type) {
	case *parser.AggregateExpr, *parser.BinaryExpr:
		return true
	case *parser.Call:
		return !slices.Contains(node.Func.ArgTypes, parser.ValueTypeMatrix)
	}
	return false
}

// boundedSet fails once an operator would make too many series of it.
type boundedSet struct {
	storage.SeriesSet
	seen, most int
	aggregate  *parser.AggregateExpr // if that is the operator
	groups     map[uint64]struct{}   // of the series after the most, so that the usual query hashes none
	err        error
}

// bounded returns set for an operator, which may be nil.
func bounded(set storage.SeriesSet, hints *storage.SelectHints, operator parser.Node) storage.SeriesSet {
	if operator == nil || hints.Step == 0 {
		return set
	}
	steps := min(max(0, hints.End-hints.Start-hints.Range)/hints.Step+1, roomySteps)
	b := &boundedSet{SeriesSet: set, most: int(maxSeriesSteps / steps), groups: map[uint64]struct{}{}}
	if b.aggregate, _ = operator.(*parser.AggregateExpr); b.aggregate != nil {
		slices.Sort(b.aggregate.Grouping) // as the engine does, and as hashing needs
	}
	return b
}

func (b *boundedSet) Next() bool {
	if !b.SeriesSet.Next() {
		return false
	}
	if b.seen++; b.seen > b.most && (b.aggregate == nil || b.addGroup(b.At().Labels()) > b.most) {
		b.err = errTooManySeriesSteps
	}
	return b.err == nil
}

// addGroup returns how many there are with that of a series.
func (b *boundedSet) addGroup(series labels.Labels) int {
	hash := series.HashForLabels
	if b.aggregate.Without {
		hash = series.HashWithoutLabels
	}
	group, _ := hash(nil, b.aggregate.Grouping...)
	b.groups[group] = struct{}{}
	return len(b.groups)
}

func (b *boundedSet) Err() error {
	if b.err != nil {
		return b.err
	}
	return b.SeriesSet.Err()
}
