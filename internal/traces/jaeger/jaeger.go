// Package jaeger answers the part of Jaeger's query API that Grafana's data source calls.
package jaeger

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/traces"
)

// maxNames is more than a drop-down list can be used with. The commonest are kept.
const maxNames = 10_000

// Dependency is the calls that one service made to another.
type Dependency struct {
	Parent string `json:"parent"`
	Child  string `json:"child"`
	Calls  int64  `json:"callCount"`
}

// API serves Jaeger's routes.
type API struct {
	Store        traces.Store
	Dependencies func(context.Context, query.Scope) ([]Dependency, error)
}

// Register adds the routes under /jaeger/api.
func (a API) Register(routes explore.Routes) {
	get(a, routes, "services", "/services", a.services)
	get(a, routes, "operations", "/services/{service}/operations", a.operations)
	get(a, routes, "traces", "/traces", a.search)
	get(a, routes, "trace", "/traces/{trace_id}", a.trace)
	get(a, routes, "dependencies", "/dependencies", a.dependencies)
}

// envelope is the shape of every answer.
type envelope[Item any] struct {
	Data   []Item  `json:"data"`
	Total  int     `json:"total"`
	Limit  int     `json:"limit"`
	Offset int     `json:"offset"`
	Errors []fault `json:"errors"`
}

// fault is what went wrong with a part of an answer.
type fault struct {
	Code    int    `json:"code"`
	Message string `json:"msg"`
}

func get[In explore.Selecting, Item any](a API, routes explore.Routes, name, path string, answer func(context.Context, query.Scope, In) ([]Item, error)) {
	operation := api.Compatible("get-jaeger-"+name, "/jaeger/api"+path)
	operation.Middlewares = huma.Middlewares{api.Compress}
	// The answer has no type for huma, which would list it among the OpenAPI document's.
	explore.Get(routes, a.Store.Retention, operation, func(ctx context.Context, all explore.Selection, in In) (any, error) {
		items, err := answer(ctx, all.Scope, in)
		reply := envelope[Item]{Data: append([]Item{}, items...), Total: len(items)}
		if missing := api.GapsFrom(ctx).Missing(); missing != nil {
			reply.Errors = []fault{{http.StatusServiceUnavailable, missing.Warning()}}
		}
		return reply, err
	})
}

func (a API) services(ctx context.Context, scope query.Scope, _ explore.Everything) ([]string, error) {
	names, err := a.names(ctx, scope, query.And{}, "service")
	for i, name := range names {
		names[i] = cmp.Or(name, unnamedService)
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

type operationsInput struct {
	explore.Everything
	Service string `path:"service" maxLength:"1000"`
}

func (a API) operations(ctx context.Context, scope query.Scope, in operationsInput) ([]string, error) {
	names, err := a.names(ctx, scope, ofService(in.Service), "name")
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), err
}

func (a API) names(ctx context.Context, scope query.Scope, search query.Node, field string) ([]string, error) {
	count, err := explore.ParseAggregate("count")
	if err != nil {
		return nil, err
	}
	request := explore.StatsRequest{By: []string{field}, Aggregates: []explore.Aggregate{count}, Limit: maxNames}
	stats, err := a.Store.Stats(ctx, explore.Selection{Scope: scope, Search: search}, request)
	names := make([]string, len(stats.Rows))
	for i, row := range stats.Rows {
		_ = json.Unmarshal(row.Group[field], &names[i]) // it is a string, or there is none
	}
	return names, err
}

// traceInput ignores the range that Grafana may add, since a trace is found as quickly without one.
type traceInput struct {
	explore.Everything
	TraceID string `path:"trace_id" maxLength:"100"`
}

func (a API) trace(ctx context.Context, scope query.Scope, in traceInput) ([]trace, error) {
	id, err := traces.ParseID(in.TraceID)
	if err != nil {
		return nil, err
	}
	stored, err := a.Store.Trace(ctx, scope, id, "")
	if err != nil {
		return nil, err
	}
	if len(stored.Spans) == 0 {
		return nil, traces.ErrNoSuchTrace()
	}
	converted, err := convert(stored)
	return []trace{converted}, err
}

type dependenciesInput struct {
	explore.Everything
	End      int64 `query:"endTs" minimum:"0" doc:"Milliseconds since the epoch."`
	Lookback int64 `query:"lookback" minimum:"0" default:"86400000" doc:"Milliseconds."`
}

func (a API) dependencies(ctx context.Context, scope query.Scope, in dependenciesInput) ([]Dependency, error) {
	end := cmp.Or(in.End, time.Now().UnixMilli())
	all, err := a.Dependencies(ctx, scope.Since(time.UnixMilli(end-in.Lookback)).Before(time.UnixMilli(end)))
	for i, d := range all {
		all[i].Parent, all[i].Child = cmp.Or(d.Parent, unnamedService), cmp.Or(d.Child, unnamedService)
	}
	return all, err
}
