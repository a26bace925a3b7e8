package tiers

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
)

// Register adds the route of the status.
func (t *Tiers) Register(server *api.Server) {
	huma.Register(server.API, huma.Operation{
		OperationID: "get-storage", Method: http.MethodGet, Path: api.ServerPath + "/storage",
		Summary: "Show what is on local disk and what is in the bucket", Metadata: api.Needs(api.Operator),
	}, func(ctx context.Context, _ *struct{}) (*struct{ Body storageStatus }, error) {
		status, err := t.Status(ctx)
		return &struct{ Body storageStatus }{storageStatus(status)}, err
	})
}

// storageStatus names the type in the OpenAPI document.
type storageStatus Status
