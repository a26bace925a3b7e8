package promapi

import (
	"context"

	"github.com/prometheus/prometheus/promql"

	"github.com/plimsoll/plimsoll/internal/query"
)

// Prometheus's own bound on a reply's warnings, and on its infos.
const maxNotes = 10

func (e *Engine) instantQuery(ctx context.Context, scope query.Scope, f *form) (reply, error) {
	f.require("query")
	at := f.instant("time")
	return e.answer(ctx, scope, f, question{from: at, to: at})
}

func (e *Engine) rangeQuery(ctx context.Context, scope query.Scope, f *form) (reply, error) {
	f.require("query", "start", "end", "step")
	q := question{from: f.instant("start"), to: f.instant("end"), step: f.duration("step")}
	if f.err == nil {
		f.err = q.checkRange()
	}
	return e.answer(ctx, scope, f, q)
}

func (e *Engine) answer(ctx context.Context, scope query.Scope, f *form, q question) (reply, error) {
	q.expr, q.lookback = f.text("query"), f.unlessZero("lookback_delta")
	timeout, limit := f.unlessZero("timeout"), f.limit()
	if f.err != nil {
		return reply{}, f.err
	}
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	result, release, err := e.evaluate(ctx, scope, q)
	if err != nil {
		return reply{}, err
	}
	var r reply
	r.warnings, r.infos = result.Warnings.AsStrings(q.expr, maxNotes, maxNotes)
	value := result.Value
	switch all := value.(type) {
	case promql.Vector:
		value = truncate(&r, all, limit)
	case promql.Matrix:
		value = truncate(&r, all, limit)
	}
	r.data = func(out *encoder) {
		defer release()
		out.result(value)
	}
	return r, nil
}

// truncate keeps the first items, and has the reply say so in the words that Grafana looks for.
func truncate[List ~[]Item, Item any](r *reply, all List, limit int) List {
	if len(all) <= limit {
		return all
	}
	r.warnings = append(r.warnings, "results truncated due to limit")
	return all[:limit]
}

func (e *Engine) formatQuery(_ context.Context, _ query.Scope, f *form) (reply, error) {
	parsed, err := e.parse(f.text("query"))
	if err != nil {
		return reply{}, err
	}
	return replyWith(parsed.Pretty(0)), nil
}
