package promapi

import (
	"cmp"
	"fmt"
	"time"

	"github.com/prometheus/prometheus/promql/parser"
)

// The engine takes 16 bytes for each step of a subquery before it counts any sample. This is a year at ten seconds, and more.
const maxSubquerySteps = 4_000_000

// checkSubqueries refuses an expression whose subqueries have too many steps, in a query whose range has some length.
func checkSubqueries(text string, expr parser.Expr, length time.Duration) (err error) {
	var steps float64
	parser.Inspect(expr, func(node parser.Node, path []parser.Node) error {
		subquery, _ := node.(*parser.SubqueryExpr)
		if subquery == nil || err != nil {
			return nil
		}
		seconds := length.Seconds() + subquery.Range.Seconds()
		for _, ancestor := range path {
			if outer, is := ancestor.(*parser.SubqueryExpr); is {
				seconds += outer.Range.Seconds()
			}
		}
		step := max(cmp.Or(subquery.Step, defaultSubqueryStep).Truncate(time.Millisecond), time.Millisecond)
		if steps += seconds / step.Seconds(); steps > maxSubquerySteps {
			err = mistakeAt(text, int(subquery.PositionRange().Start),
				fmt.Sprintf("the subqueries have more than %d steps; use a larger step or a shorter range", maxSubquerySteps))
		}
		return nil
	})
	return err
}
