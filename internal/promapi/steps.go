package promapi

import (
	"cmp"

	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/storage"
)

// steps is how an expression looks at stored series. The zero value may look at any sample.
type steps struct {
	// regular says that each selector looks only at its range, or lookback, before each step of the query.
	regular  bool
	lookback int64
}

func stepsOf(statement *parser.EvalStmt) steps {
	s := steps{regular: true, lookback: statement.LookbackDelta.Milliseconds()}
	parser.Inspect(statement.Expr, func(node parser.Node, _ []parser.Node) error {
		selector, _ := node.(*parser.VectorSelector)
		looksAround := selector != nil && (selector.Anchored || selector.Smoothed)
		s.regular = s.regular && !isSubquery(node) && !looksAround
		return nil
	})
	return s
}

// exact returns hints whose Step and Range say which samples matter, or that have no Step.
func (s steps) exact(hints *storage.SelectHints) *storage.SelectHints {
	if hints == nil {
		return nil
	}
	exact := *hints
	if s.regular {
		exact.Range = cmp.Or(exact.Range, s.lookback)
	} else {
		exact.Step = 0
	}
	return &exact
}
