package promapi

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/prometheus/promql/parser"
)

// The engine counts samples, but not what these two bound.
const (
	// It takes 16 bytes for each step of a subquery. This is a year at ten seconds, and more.
	maxSubquerySteps = 4_000_000
	// A label that is made of others may be this many times as long as one that is stored.
	maxLabelGrowth = 256
	// Text in an expression counts as a label for each so many bytes.
	usualLabelBytes = 32
)

// checkBounds refuses an expression that would take too much memory, in a query whose range has some length.
func checkBounds(text string, expr parser.Expr, length time.Duration) error {
	if labelGrowth(expr) > maxLabelGrowth {
		return mistakeAt(text, 0, fmt.Sprintf("label_join and label_replace would make a label of more than %d others; join fewer, or nest them less", maxLabelGrowth))
	}
	return checkSubqueries(text, expr, length)
}

// labelGrowth returns how many stored labels the longest label of a result may be made of.
func labelGrowth(node parser.Node) float64 {
	longest := 1.0
	for _, child := range parser.Children(node) {
		longest = max(longest, labelGrowth(child))
	}
	call, _ := node.(*parser.Call)
	if call == nil || call.Func.Name != "label_join" && call.Func.Name != "label_replace" {
		return longest
	}
	var written string // the separator, or the replacement
	parser.Inspect(call.Args[2], func(node parser.Node, _ []parser.Node) error {
		if literal, is := node.(*parser.StringLiteral); is {
			written = literal.Val
		}
		return nil
	})
	own := float64(len(written)) / usualLabelBytes
	if call.Func.Name == "label_join" {
		return max(longest, float64(len(call.Args)-3)*(longest+own))
	}
	return max(longest, float64(strings.Count(written, "$"))*longest+own)
}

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
