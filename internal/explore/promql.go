package explore

import (
	"context"
	"fmt"
	"time"

	"github.com/plimsoll/plimsoll/internal/query"
)

// PromQL evaluates expressions for the features that are not about metrics. The scope's retention is that of metrics.
// It takes nothing from the project's read quota, for which there is Routes.Guard.
//
// An expression that cannot be evaluated as it is written gives an error that wraps an InvalidError.
type PromQL interface {
	// Check returns a *PromQLError unless expr is valid, and gives a number or an instant vector.
	Check(expr string) error
	// Instant returns series of one point each. A number is one series with no labels.
	Instant(ctx context.Context, scope query.Scope, expr string, at time.Time) ([]Series, error)
	// Range evaluates expr at from and at each step after it, up to and including to. Where a series has no value it has no point.
	Range(ctx context.Context, scope query.Scope, expr string, from, to time.Time, step time.Duration) ([]Series, error)
}

// Series is what an expression gave for one set of labels.
type Series struct {
	Labels map[string]string // with __name__, if the result still has one
	Points []Point
}

// Point is a value at a time. It may be NaN or infinite, which encoding/json refuses.
type Point struct {
	Time  time.Time
	Value float64
}

// PromQLError is the first mistake in an expression.
type PromQLError struct {
	Line, Column int // from 1, in characters
	Cause        string
}

func (e *PromQLError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Cause)
}

// Unwrap makes the mistake the caller's.
func (e *PromQLError) Unwrap() error { return InvalidError(e.Error()) }
