package alerts

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/plimsoll/plimsoll/internal/explore"
)

// expression is a rule's PromQL. A comparison hides whether a series is well or gone, so it is taken apart.
type expression struct {
	// values is what is evaluated.
	values string
	// inclusive says that a value equal to the threshold breaches.
	inclusive bool
	// sparse says that values leaves out some series that are well, so that their absence is no lack of data.
	sparse bool
	// filters says that there is no threshold, and every series of values breaches.
	filters bool
	// presence, if known, returns the series that values would if all of them breached.
	presence string
}

func (r *rule) compileExpression(engine explore.PromQL) error {
	if strings.TrimSpace(r.PromQL) == "" {
		return errors.New("give an expression, such as rate(http_errors_total[5m]) > 1")
	}
	if err := engine.Check(r.PromQL); err != nil {
		return err
	}
	tree, err := parser.NewParser(parser.Options{}).ParseExpr(r.PromQL)
	if err != nil {
		return err
	}
	if r.values = tree.String(); r.above != nil || r.below != nil {
		r.sparse = hasFilter(tree)
		r.allowForNoEvents(unbracketed(tree))
		return nil
	}
	if r.takeThreshold(unbracketed(tree)) {
		return nil
	}
	if tree.Type() != parser.ValueTypeVector {
		return errors.New("this gives a number whatever happens, so it needs above or below")
	}
	if r.filters = true; liftFilters(&tree) {
		r.presence = tree.String()
	}
	return nil
}

// takeThreshold reads an expression such as x > 5 as the values x and a threshold.
func (r *rule) takeThreshold(tree parser.Expr) bool {
	comparison, isBinary := tree.(*parser.BinaryExpr)
	if !isBinary || comparison.ReturnBool {
		return false
	}
	bound, isNumber := unbracketed(comparison.RHS).(*parser.NumberLiteral)
	switch {
	case !isNumber || hasFilter(comparison.LHS) || math.IsNaN(bound.Val) || math.IsInf(bound.Val, 0):
		return false
	case comparison.Op == parser.GTR || comparison.Op == parser.GTE:
		r.above = &bound.Val
	case comparison.Op == parser.LSS || comparison.Op == parser.LTE:
		r.below = &bound.Val
	default:
		return false
	}
	r.values, r.inclusive = comparison.LHS.String(), comparison.Op == parser.GTE || comparison.Op == parser.LTE
	r.allowForNoEvents(unbracketed(comparison.LHS))
	return true
}

// derivedPrefix begins the names of the series that are counted from events.
const derivedPrefix = "plimsoll:"

// allowForNoEvents is for values that count events. Such a series vanishes when it has none, which is 0 and no lack of data.
func (r *rule) allowForNoEvents(values parser.Expr) {
	countsEvents := values.Type() == parser.ValueTypeVector
	parser.Inspect(values, func(node parser.Node, _ []parser.Node) error {
		if selector, isSelector := node.(*parser.VectorSelector); isSelector {
			countsEvents = countsEvents && strings.HasPrefix(selector.Name, derivedPrefix) && strings.HasSuffix(selector.Name, "_total")
		}
		return nil
	})
	if !countsEvents || hasFilter(values) {
		return
	}
	ratio, isBinary := values.(*parser.BinaryExpr)
	if isBinary && ratio.Op == parser.DIV && ratio.VectorMatching != nil && !ratio.VectorMatching.On && len(ratio.VectorMatching.MatchingLabels) == 0 {
		r.values = fmt.Sprintf("((%[1]s) or (%[2]s) * 0) / (%[2]s)", ratio.LHS, ratio.RHS)
	} else {
		r.sparse = r.below == nil
	}
}

func isFilter(e *parser.BinaryExpr) bool {
	return e.Op.IsSetOperator() || e.Op.IsComparisonOperator() && !e.ReturnBool
}

// liftFilters makes the comparisons at the top of a tree keep every series. It returns false if the series
// that are left may still come and go as their values change, as those of absent(x) or count(x > 5) do.
func liftFilters(tree *parser.Expr) bool {
	*tree = unbracketed(*tree)
	e, isBinary := (*tree).(*parser.BinaryExpr)
	switch {
	case !isBinary || !isFilter(e):
		return !hasFilter(*tree)
	case e.Op == parser.LAND || e.Op == parser.LUNLESS:
		*tree = e.LHS
		return liftFilters(tree)
	}
	e.ReturnBool = e.Op.IsComparisonOperator()
	lifted := liftFilters(&e.LHS) && liftFilters(&e.RHS)
	e.LHS, e.RHS = &parser.ParenExpr{Expr: e.LHS}, &parser.ParenExpr{Expr: e.RHS}
	return lifted
}

func hasFilter(tree parser.Expr) (found bool) {
	parser.Inspect(tree, func(node parser.Node, _ []parser.Node) error {
		switch node := node.(type) {
		case *parser.BinaryExpr:
			found = found || isFilter(node) && node.Op != parser.LOR
		case *parser.Call:
			found = found || strings.HasPrefix(node.Func.Name, "absent")
		case *parser.AggregateExpr:
			found = found || node.Op == parser.TOPK || node.Op == parser.BOTTOMK
		}
		return nil
	})
	return found
}

func unbracketed(tree parser.Expr) parser.Expr {
	for {
		brackets, isBracketed := tree.(*parser.ParenExpr)
		if !isBracketed {
			return tree
		}
		tree = brackets.Expr
	}
}

// add takes a series' value. Of two that differ only in their metric's name, the worse counts.
func (a answer) add(r *rule, key string, m measure) {
	if other, found := a.groups[key]; !found || math.IsNaN(other.value) || r.excess(m.value) > r.excess(other.value) {
		a.groups[key] = m
	}
}
