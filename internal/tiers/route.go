package tiers

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
)

// Register adds the route of the status. ready is closed once ClickHouse has its tables.
func (t *Tiers) Register(server *api.Server, ready <-chan struct{}) {
	huma.Register(server.API, huma.Operation{
		OperationID: "get-storage", Method: http.MethodGet, Path: api.ServerPath + "/storage",
		Summary: "Show what is on local disk and what is in the bucket", Metadata: api.Needs(api.Operator),
	}, func(ctx context.Context, _ *struct{}) (*struct{ Body storageStatus }, error) {
		status, err := Status{}, clickhouse.ErrUnavailable
		select {
		case <-ready:
			status, err = t.Status(ctx)
		default:
		}
		switch {
		case clickhouse.Hidden(err):
			err = api.NewProblem(http.StatusConflict, "missing_grant", "the account in --clickhouse needs the grant SELECT ON system.parts")
		case clickhouse.Transient(err):
			err = api.NewProblem(http.StatusServiceUnavailable, "clickhouse_unavailable", clickhouse.ErrUnavailable.Error())
		}
		return &struct{ Body storageStatus }{storageStatus(status)}, err
	})
}

// storageStatus names the type in the OpenAPI document.
type storageStatus Status
