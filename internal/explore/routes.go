package explore

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/query"
)

const (
	maxGroupFields = 8
	maxAggregates  = 16
)

// Suggested is the parameters of a list of suggestions.
type Suggested struct {
	Ranged
	Contains string `query:"contains" maxLength:"1000" doc:"Only those that contain this, in any letter case."`
	Limit    int    `query:"limit" default:"100" minimum:"1" maximum:"10000"`
}

type rowsInput struct {
	Ranged
	Sort   string `query:"sort" maxLength:"1000" doc:"A field, with a leading - for descending. By default -time."`
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"10000"`
	Cursor string `query:"cursor" maxLength:"4000"`
}

type statsInput struct {
	Ranged
	By    string `query:"by" maxLength:"4000" doc:"Fields to group by, separated by commas."`
	Agg   string `query:"agg" default:"count" maxLength:"4000" doc:"Any of count, sum(x), avg(x), min(x), max(x), p95(x), distinct(x) and ratio(search)."`
	Step  string `query:"step" doc:"The width of a bucket of time, such as 30s or 1h."`
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"10000" doc:"The most groups to return."`
}

type valuesInput struct {
	Suggested
	Field string `query:"field" required:"true" maxLength:"1000"`
}

// Register adds the routes of one signal.
func (e *Explorer[Row]) Register(routes Routes) {
	get(e, routes, "", "Search %s", func(ctx context.Context, s Selection, in rowsInput) (Page[Row], error) {
		return e.Rows(ctx, s, PageRequest{in.Sort, in.Limit, in.Cursor})
	})
	get(e, routes, "/around", "Show the %s around one", func(ctx context.Context, s Selection, in aroundInput) (Surroundings[Row], error) {
		return e.Around(ctx, s, in.Row, in.Before, in.After)
	})
	get(e, routes, "/stats", "Aggregate %s", func(ctx context.Context, s Selection, in statsInput) (Stats, error) {
		request, err := in.request(s.Scope)
		if err != nil {
			return Stats{}, err
		}
		return e.Stats(ctx, s, request)
	})
	get(e, routes, "/fields", "List the fields of %s", func(ctx context.Context, s Selection, in Suggested) (List[FieldCount], error) {
		return e.Fields(ctx, s, in.Contains, in.Limit)
	})
	get(e, routes, "/values", "List the top values of a field of %s", func(ctx context.Context, s Selection, in valuesInput) (List[ValueCount], error) {
		return e.Values(ctx, s, in.Field, in.Contains, in.Limit)
	})
	get(e, routes, "/differences", "Find what sets some %s apart from the rest", func(ctx context.Context, s Selection, in differencesInput) (Differences, error) {
		focus, err := in.focus(s.Scope)
		if err != nil {
			return Differences{}, err
		}
		return e.Differences(ctx, s, focus, in.Limit)
	})
	e.registerExport(routes)
	huma.Register(routes.Server.API, e.operation("/tail", "Stream %s as they arrive"), func(ctx context.Context, in *Searched) (*huma.StreamResponse, error) {
		stream, err := e.startTail(ctx, routes, *in)
		return stream, asProblem(err)
	})
}

func (e *Explorer[Row]) operation(suffix, summary string) huma.Operation {
	path := "/" + e.Table.Signal.String() + suffix
	return huma.Operation{
		OperationID: "get" + strings.ReplaceAll(path, "/", "-"), Method: http.MethodGet, Path: api.ProjectPath + path,
		Summary: fmt.Sprintf(summary, e.Table.Signal),
	}
}

// get registers one of the reads that every signal has.
func get[Row query.Record, In Selecting, Out any](e *Explorer[Row], routes Routes, suffix, summary string, answer func(context.Context, Selection, In) (Out, error)) {
	Get(routes, e.Retention, e.operation(suffix, summary), answer)
}

func (e *Explorer[Row]) selection(ctx context.Context, in Ranged) (Selection, error) {
	return Select(ctx, in, e.Retention)
}

func (in statsInput) request(scope query.Scope) (request StatsRequest, err error) {
	request = StatsRequest{Limit: in.Limit, FillFrom: in.From != ""}
	if in.To != "" {
		request.FillTo = scope.To()
	} else if in.From != "" {
		request.FillTo = time.Now() // or a service that has gone silent would look well
	}
	for _, field := range SplitList(in.By) {
		if field == "time" {
			return request, InvalidError("to group by time, give a step such as 1m")
		}
		request.By = append(request.By, unquoteField(field))
	}
	for _, text := range SplitList(in.Agg) {
		aggregate, err := ParseAggregate(text)
		if err != nil {
			return request, err
		}
		request.Aggregates = append(request.Aggregates, aggregate)
	}
	if len(request.By) > maxGroupFields || len(request.Aggregates) > maxAggregates || len(request.Aggregates) == 0 {
		return request, InvalidError(fmt.Sprintf("by takes at most %d fields, and agg from 1 to %d aggregates", maxGroupFields, maxAggregates))
	}
	if in.Step != "" {
		request.Step, err = ParseStep(in.Step)
	}
	return request, err
}

func (e *Explorer[Row]) startTail(ctx context.Context, routes Routes, in Searched) (*huma.StreamResponse, error) {
	selection, err := e.selection(ctx, Ranged{Searched: in})
	if err != nil {
		return nil, err
	}
	if e.Table.Bodies != nil && query.Tests(selection.Search, query.MessageField) {
		if !selection.Scope.Lock().Bodies {
			return nil, query.ErrBodiesHidden
		}
		return nil, InvalidError("a live tail cannot search the requests and responses of calls; name a field, as in model:gpt-5")
	}
	topic := topic{selection.Scope.Lock().Project, e.Table.Signal}
	subscription, err := routes.Feed.subscribe(topic)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { routes.Feed.unsubscribe(topic, subscription) })
	return &huma.StreamResponse{Body: func(response huma.Context) {
		_, w := humago.Unwrap(response)
		stillAllowed := func() bool { return routes.Server.StillAllowed(ctx, e.Table.Bodies != nil) }
		tail[Row]{e.Signal, selection, subscription, stillAllowed}.stream(ctx, w, routes.Feed.closed)
	}}, nil
}
