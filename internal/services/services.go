// Package services answers how services perform, from the rollups of their spans.
package services

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Services reads the rollups of spans.
type Services struct{ Reader *clickhouse.Reader }

// Register adds the routes.
func (s Services) Register(routes explore.Routes) {
	get(routes, "", "Give the rate, errors and latency of services or their operations", s.figures)
	get(routes, "/latencies", "Count spans by time and duration", s.latencies)
	get(routes, "/versions", "List where services changed their version", s.versions)
	get(routes, "/map", "Give which services call which, and what else they use", s.serviceMap)
}

func get[In explore.Selecting, Out any](routes explore.Routes, suffix, summary string, answer func(context.Context, explore.Selection, In) (Out, error)) {
	path := "/services" + suffix
	operation := huma.Operation{OperationID: "get" + strings.ReplaceAll(path, "/", "-"), Path: api.ProjectPath + path, Summary: summary}
	explore.Get(routes, control.Retention.OfRollups, operation, func(ctx context.Context, selection explore.Selection, in In) (out Out, err error) {
		for _, term := range query.Terms(selection.Search) {
			if err := checkField("q", term.Field); err != nil {
				return out, err
			}
		}
		return answer(ctx, selection, in)
	})
}

func checkField(parameter, field string) error {
	if slices.ContainsFunc(schema.RollupKeys, func(c schema.Column) bool { return c.Name == field }) {
		return nil
	}
	return explore.InvalidError(fmt.Sprintf("%s: %q is not among the fields of rollups, which are %s; for any other, ask spans/stats",
		parameter, field, schema.Names(schema.RollupKeys...)))
}

// OfCategory is the parameters of a read of one category of spans.
type OfCategory struct {
	explore.Ranged
	Category string `query:"category" enum:"request,database,queue,call,internal,all" doc:"By default request, or all if q or by names the category."`
	Step     string `query:"step" doc:"The width of a bucket of time. It is rounded up to whole minutes, and past an hour to whole hours."`
}

// narrowed adds the category to a search. grouped says that the categories are told apart.
func (in OfCategory) narrowed(search query.Node, grouped bool) query.Node {
	category := in.Category
	if category == "" && !grouped && !query.Tests(search, schema.Category.Name) {
		category = "request"
	}
	if category == "" || category == "all" {
		return search
	}
	return query.And{search, query.Equal(schema.Category.Name, category)}
}

// read runs the statement that build makes on the rollups.
func (s Services) read(ctx context.Context, scope query.Scope, purpose string, build func(*query.Builder) string, visit func(clickhouse.Row) error) error {
	b := query.NewBuilder(schema.SpanRollups, scope, nil)
	return s.Reader.Read(ctx, scope.Lock(), b.Statement(purpose, build(b)), visit)
}
