package promapi

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
)

// engineVersion is that of the Prometheus in go.mod. Grafana chooses by it which parameters to send.
const engineVersion = "3.16.0"

// endpoint answers one path. What it refuses in the request, it refuses with an explore.InvalidError.
type endpoint func(context.Context, query.Scope, *form) (reply, error)

// Register adds the routes under /prometheus/api/v1.
func (e *Engine) Register(routes explore.Routes) {
	for path, answer := range map[string]endpoint{
		"query":               e.instantQuery,
		"query_range":         e.rangeQuery,
		"series":              e.series,
		"labels":              e.labelNames,
		"label/{name}/values": e.labelValues,
		"metadata":            e.metadata,
	} {
		register(routes, path, e.guarded(routes, answer))
	}
	// These read nothing. Grafana asks for the last four, and shows an error if they fail.
	for path, answer := range map[string]endpoint{
		"format_query":     e.formatQuery,
		"query_exemplars":  constant([]any{}),
		"rules":            constant(map[string][]any{"groups": {}}),
		"alerts":           constant(map[string][]any{"alerts": {}}),
		"status/buildinfo": constant(map[string]string{"application": "Plimsoll", "version": engineVersion}),
	} {
		register(routes, path, answer)
	}
}

func constant(data any) endpoint {
	return func(context.Context, query.Scope, *form) (reply, error) { return replyWith(data), nil }
}

// guarded puts an endpoint under the project's read quota.
func (e *Engine) guarded(routes explore.Routes, answer endpoint) endpoint {
	return func(ctx context.Context, scope query.Scope, f *form) (answered reply, err error) {
		var cause error
		err = routes.GuardPartial(ctx, func(ctx context.Context) error {
			answered, cause = answer(ctx, scope, f)
			cause = e.blame(cause)
			return cause
		})
		if _, invalid := errors.AsType[explore.InvalidError](cause); invalid {
			err = cause // which says more than the guard's problem
		}
		return answered, err
	}
}

// register goes beneath huma's handlers, since neither the forms nor the errors are of its kind.
func register(routes explore.Routes, path string, answer endpoint) {
	handle := huma.Middlewares{api.Compress}.Handler(func(ctx huma.Context) {
		r, w := humago.Unwrap(ctx)
		serve(w, r.WithContext(ctx.Context()), answer)
	})
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		operation := api.Compatible("query-prometheus", "/prometheus/api/v1/"+path)
		operation.Method = method
		routes.Server.API.Adapter().Handle(&operation, routes.Server.API.Middlewares().Handler(handle))
	}
}

func serve(w http.ResponseWriter, r *http.Request, answer endpoint) {
	ctx := r.Context()
	if r.Method == http.MethodPost {
		api.Unaudited(ctx)
	}
	access := api.AccessFrom(ctx)
	scope := query.NewScope(access.Project.ID, access.Services, access.Project.Retention.Of(event.Metrics), time.Now())
	var answered reply
	f, err := readForm(w, r)
	if err == nil {
		answered, err = answer(ctx, scope, f)
	}
	if err != nil {
		refuse(w, r, err)
		return
	}
	if missing := api.GapsFrom(ctx).Missing(); missing != nil {
		answered.warnings = append(answered.warnings, missing.Warning())
	}
	answered.writeTo(w)
}

// failure is the shape of Prometheus's errors, with the place of a mistake added.
type failure struct {
	Status string `json:"status"`
	Type   string `json:"errorType"`
	Error  string `json:"error"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

func refuse(w http.ResponseWriter, r *http.Request, err error) {
	status, f := http.StatusBadRequest, failure{Status: "error", Type: "bad_data", Error: err.Error()}
	_, invalid := errors.AsType[explore.InvalidError](err)
	if fault, ok := errors.AsType[*explore.PromQLError](err); ok {
		f.Line, f.Column = fault.Line, fault.Column
	} else if _, ok := errors.AsType[evaluationError](err); ok {
		status, f.Type = http.StatusUnprocessableEntity, "execution"
	} else if problem, ok := errors.AsType[*api.Problem](err); ok {
		maps.Copy(w.Header(), problem.GetHeaders())
		status, f.Type = inPrometheusTerms(problem.Status)
		if problem.Advice != "" {
			f.Error += "; " + problem.Advice
		}
	} else if !invalid {
		if r.Context().Err() == nil {
			slog.ErrorContext(r.Context(), "request failed", "method", r.Method, "path", r.URL.Path, "error", err)
		}
		status, f.Type, f.Error = http.StatusInternalServerError, "internal", "the server failed to answer; its log has the cause"
	}
	writeJSON(w, status, f)
}

func inPrometheusTerms(status int) (int, string) {
	switch status {
	case http.StatusGatewayTimeout:
		return http.StatusServiceUnavailable, "timeout"
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		return status, "unavailable"
	}
	return http.StatusUnprocessableEntity, "execution"
}
