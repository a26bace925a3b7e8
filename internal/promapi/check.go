package promapi

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/plimsoll/plimsoll/internal/explore"
)

const (
	// A variable of Grafana's with "All" chosen spells out thousands of values in one string.
	maxExpressionBytes = 256 << 10
	// Parsing takes time with the square of the depth, and cannot be cancelled. The longest rules in use have hundreds.
	maxTokens = 4000
)

// Check implements explore.PromQL.
func (e *Engine) Check(expr string) error {
	parsed, err := e.parse(expr)
	if err != nil {
		return err
	}
	start := int(parsed.PositionRange().Start)
	switch parsed.Type() {
	case parser.ValueTypeMatrix:
		return mistakeAt(expr, start, "this is a range vector; give it to a function such as rate or avg_over_time")
	case parser.ValueTypeString:
		return mistakeAt(expr, start, "this is a string, not a number or series")
	}
	return checkBounds(expr, parsed, 0)
}

func (e *Engine) parse(expr string) (parser.Expr, error) {
	if err := checkSize(expr); err != nil {
		return nil, err
	}
	parsed, err := e.parser.ParseExpr(expr)
	if err != nil {
		return nil, mistake(expr, err)
	}
	return parsed, nil
}

func checkSize(expr string) error {
	if len(expr) > maxExpressionBytes {
		return mistakeAt(expr, 0, fmt.Sprintf("the expression is longer than %d KiB", maxExpressionBytes>>10))
	}
	if len(expr) <= maxTokens {
		return nil
	}
	var token parser.Item
	lexer := parser.Lex(expr)
	for range maxTokens + 1 {
		if lexer.NextItem(&token); token.Typ == parser.EOF || token.Typ == parser.ERROR {
			return nil
		}
	}
	return mistakeAt(expr, int(token.Pos), fmt.Sprintf("the expression has more than %d names, values and operators", maxTokens))
}

// mistake gives the place of what the parser or the engine refused.
func mistake(expr string, err error) error {
	if faults, ok := errors.AsType[parser.ParseErrors](err); ok && len(faults) > 0 {
		return mistakeAt(expr, int(faults[0].PositionRange.Start), faults[0].Err.Error())
	}
	return explore.InvalidError(err.Error())
}

func mistakeAt(expr string, offset int, cause string) error {
	before := expr[:max(0, min(offset, len(expr)))]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return &explore.PromQLError{Line: 1 + strings.Count(before, "\n"), Column: 1 + utf8.RuneCountInString(line), Cause: cause}
}
