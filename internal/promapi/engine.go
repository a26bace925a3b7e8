// Package promapi evaluates PromQL with Prometheus's own engine, and answers Prometheus's HTTP API.
package promapi

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/storage"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
)

const (
	// maxSamples bounds what one evaluation holds at once, at 16 bytes each.
	maxSamples = 20_000_000
	// maxSteps is Prometheus's own limit, which Grafana keeps to.
	maxSteps = 11_000
	// The defaults of Prometheus.
	defaultLookback     = 5 * time.Minute
	defaultSubqueryStep = time.Minute
)

// Metadata describes a metric.
type Metadata struct {
	Type string `json:"type"`
	Help string `json:"help"`
	Unit string `json:"unit"`
}

// Config is where an Engine finds its series.
type Config struct {
	// Stored returns the series that were sent as metrics, and Metadata describes them by name, in a new map.
	// Given hints with a Step and a Range, Stored may leave out the samples between the ranges.
	Stored   func(query.Scope) storage.Queryable
	Metadata func(context.Context, query.Scope) (map[string]Metadata, error)
	// TooMuch is the error of either when it is asked for more than it may hold. Its text is advice.
	TooMuch error
	// Reader reads the events from which other series are derived, for as long as their Project keeps them.
	Reader  *clickhouse.Reader
	Project func(event.ProjectID) (control.Project, bool)
}

// Engine implements explore.PromQL.
type Engine struct {
	config Config
	parser parser.Parser
	engine *promql.Engine
}

// New returns an engine, which is safe for concurrent use.
func New(config Config) *Engine {
	syntax := parser.NewParser(parser.Options{})
	return &Engine{config, syntax, promql.NewEngine(promql.EngineOpts{
		Logger:                   slog.Default(),
		Parser:                   syntax,
		MaxSamples:               maxSamples,
		Timeout:                  24 * time.Hour, // the reader's deadline comes first
		LookbackDelta:            defaultLookback,
		NoStepSubqueryIntervalFn: func(int64) int64 { return defaultSubqueryStep.Milliseconds() },
		EnableAtModifier:         true,
		EnableNegativeOffset:     true,
	})}
}

// question is an expression and when to evaluate it. Without a step that is once, at from.
type question struct {
	expr           string
	from, to       time.Time
	step, lookback time.Duration
}

func (q question) checkRange() error {
	switch {
	case q.to.Before(q.from):
		return explore.InvalidError("the end of the range is before its start")
	case q.step < time.Millisecond:
		return explore.InvalidError("the step must be 1ms or more")
	case q.to.Sub(q.from)/q.step > maxSteps:
		return explore.InvalidError(fmt.Sprintf("the range has more than %d steps; use a larger step or a shorter range", maxSteps))
	}
	return nil
}

// evaluationError is an expression that is valid, and cannot be evaluated on these series.
type evaluationError string

func (e evaluationError) Error() string { return string(e) }
func (e evaluationError) Unwrap() error { return explore.InvalidError(e) }

// evaluate returns a result that is valid until release is called. After an error there is nothing to release.
func (e *Engine) evaluate(ctx context.Context, scope query.Scope, q question) (result *promql.Result, release func(), err error) {
	if err := checkSize(q.expr); err != nil {
		return nil, nil, err
	}
	ctx, cancel := e.config.Reader.WithDeadline(ctx)
	defer cancel()
	series, options := e.seriesOf(scope), promql.NewPrometheusQueryOpts(false, q.lookback, nil)
	var prepared promql.Query
	if q.step == 0 {
		prepared, err = e.engine.NewInstantQuery(ctx, series, options, q.expr, q.from)
	} else {
		prepared, err = e.engine.NewRangeQuery(ctx, series, options, q.expr, q.from, q.to, q.step)
	}
	if err != nil {
		return nil, nil, mistake(q.expr, err)
	}
	statement := prepared.Statement().(*parser.EvalStmt)
	if err := checkBounds(q.expr, statement.Expr, q.to.Sub(q.from)); err != nil {
		prepared.Close()
		return nil, nil, err
	}
	series.steps = stepsOf(statement) // before usages makes the derived series smoothed
	series.derived.usages, series.operators = usages(statement), firstOperators(statement.Expr)
	if result = prepared.Exec(ctx); result.Err != nil {
		prepared.Close()
		return nil, nil, e.explain(ctx, result.Err)
	}
	return result, prepared.Close, nil
}

// explain tells the failures of storage from what is wrong with the expression.
func (e *Engine) explain(ctx context.Context, err error) error {
	if failure, ok := errors.AsType[storageError](err); ok {
		return e.blame(failure.error)
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return clickhouse.ErrTimeout
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, ok := errors.AsType[promql.ErrTooManySamples](err); ok {
		return errTooManySamples
	}
	return evaluationError(err.Error())
}

// blame makes it the caller's fault to have asked storage for too much.
func (e *Engine) blame(err error) error {
	if errors.Is(err, e.config.TooMuch) {
		return evaluationError(e.config.TooMuch.Error())
	}
	return err
}

var errTooManySamples = evaluationError(fmt.Sprintf(
	"the query would hold more than %d samples; select fewer series, shorten the range or use a larger step", maxSamples))

// Instant implements explore.PromQL.
func (e *Engine) Instant(ctx context.Context, scope query.Scope, expr string, at time.Time) ([]explore.Series, error) {
	return e.plain(ctx, scope, question{expr: expr, from: at, to: at})
}

// Range implements explore.PromQL.
func (e *Engine) Range(ctx context.Context, scope query.Scope, expr string, from, to time.Time, step time.Duration) ([]explore.Series, error) {
	q := question{expr: expr, from: from, to: to, step: step}
	if err := q.checkRange(); err != nil {
		return nil, err
	}
	return e.plain(ctx, scope, q)
}

const errHistograms = evaluationError("the result has native histograms, not numbers; use histogram_quantile, histogram_count or histogram_avg")

func (e *Engine) plain(ctx context.Context, scope query.Scope, q question) ([]explore.Series, error) {
	result, release, err := e.evaluate(ctx, scope, q)
	if err != nil {
		return nil, err
	}
	defer release()
	all := []explore.Series{}
	add := func(metric labels.Labels, floats ...promql.FPoint) {
		points := make([]explore.Point, len(floats))
		for i, point := range floats {
			points[i] = explore.Point{Time: time.UnixMilli(point.T).UTC(), Value: point.F}
		}
		all = append(all, explore.Series{Labels: metric.Map(), Points: points})
	}
	switch value := result.Value.(type) {
	case promql.Scalar:
		add(labels.EmptyLabels(), promql.FPoint{T: value.T, F: value.V})
	case promql.Vector:
		for _, sample := range value {
			if sample.H != nil {
				return nil, errHistograms
			}
			add(sample.Metric, promql.FPoint{T: sample.T, F: sample.F})
		}
	case promql.Matrix:
		for _, series := range value {
			if len(series.Histograms) > 0 {
				return nil, errHistograms
			}
			add(series.Metric, series.Floats...)
		}
	default:
		return nil, evaluationError("the result is a string, not numbers")
	}
	return all, nil
}
