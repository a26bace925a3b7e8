package intake

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
)

type cardinalityRequest struct {
	api.InProject
	Limit int `query:"limit" default:"20" minimum:"1" maximum:"1000" doc:"How many metrics to list."`
}

type cardinality struct {
	ActiveSeries int                 `json:"active_series" doc:"Those with a sample in the last 20 minutes, since this server started."`
	Limit        int                 `json:"limit"`
	Metrics      []MetricCardinality `json:"metrics" doc:"Largest first."`
}

// RegisterCardinality adds the route that tells a project's owner where its active series come from.
func (g *Gate) RegisterCardinality(server *api.Server) {
	operation := api.Operation("get-metrics-cardinality", http.MethodGet, api.ProjectPath+"/metrics/cardinality", api.AllServices)
	huma.Register(server.API, operation, func(ctx context.Context, in *cardinalityRequest) (*api.Reply[cardinality], error) {
		project := api.AccessFrom(ctx).Project
		series, largest := g.series.of(project.ID, periodOf(time.Now())).active.largest(in.Limit)
		return api.Answer(cardinality{series, project.Limits.ActiveSeries, largest}, nil)
	})
}
