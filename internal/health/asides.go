package health

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/nodes"
	"github.com/plimsoll/plimsoll/internal/spool"
)

type asideList struct {
	Rows []spool.Aside `json:"rows" nullable:"false"`
}

type replayed struct {
	Records int `json:"records" doc:"How many went back into the spool."`
}

func registerAsides(server *api.Server, spooled nodes.Spools) {
	huma.Register(server.API, huma.Operation{
		OperationID: "list-set-aside", Method: http.MethodGet, Path: api.ProjectPath + "/set-aside",
		Summary: "List the acknowledged records that ClickHouse refused", Metadata: api.Needs(api.AllServices),
	}, func(ctx context.Context, _ *api.InProject) (*struct{ Body asideList }, error) {
		asides, err := spooled.Asides(api.AccessFrom(ctx).Project.ID)
		return &struct{ Body asideList }{asideList{asides}}, explain(err)
	})
	huma.Register(server.API, huma.Operation{
		OperationID: "replay-set-aside", Method: http.MethodPost, Path: api.ProjectPath + "/set-aside/replay",
		Summary: "Load the records that were set aside again",
	}, func(ctx context.Context, _ *api.InProject) (*struct{ Body replayed }, error) {
		records, err := spooled.Replay(api.AccessFrom(ctx).Project.ID)
		return &struct{ Body replayed }{replayed{records}}, explain(err)
	})
}

func explain(err error) error {
	if trouble := nodes.Trouble(err); trouble != nil {
		return api.TryLater(http.StatusServiceUnavailable, "node_unavailable", trouble.Error(), nodes.Lease)
	}
	return err
}
