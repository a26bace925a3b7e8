package explore

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
)

// Routes is what the routes of every signal share.
type Routes struct {
	Server *api.Server
	Reader *clickhouse.Reader
	Quotas *Quotas
	Feed   *Feed
}

// Searched is the parameters of every read.
type Searched struct {
	api.InProject
	Q string `query:"q" doc:"A search. Empty matches everything."`
}

// Resolve refuses a parameter that no read takes, so that a mistyped filter cannot pass for no filter.
// Those of the other reads are ignored, since a page sends them all the same state.
func (*Searched) Resolve(ctx huma.Context) (unknown []error) {
	known := []string{
		"q", "from", "to", "sort", "limit", "cursor", "by", "agg", "step", "field", "contains",
		"row", "before", "after", "focus", "focus_from", "focus_to", "format", "columns",
	}
	for _, parameter := range ctx.Operation().Parameters {
		if parameter.In == "query" {
			known = append(known, parameter.Name)
		}
	}
	url := ctx.URL()
	for name := range url.Query() {
		if !slices.Contains(known, name) {
			unknown = append(unknown, &huma.ErrorDetail{Location: "query." + name, Message: "unknown parameter"})
		}
	}
	return unknown
}

// Ranged is the parameters of a read of stored rows.
type Ranged struct {
	Searched
	From string `query:"from" doc:"Inclusive. RFC 3339, now or now-15m. By default, the start of retention."`
	To   string `query:"to" doc:"Exclusive. By default there is no end."`
}

// Everything stands in for Ranged in a read that has neither a search nor a range of time.
type Everything struct{}

// Selecting is parameters that embed Ranged or Everything.
type Selecting interface{ ranged() Ranged }

func (r Ranged) ranged() Ranged   { return r }
func (Everything) ranged() Ranged { return Ranged{} }

// Select returns the rows that the caller asks about and may see.
func Select(ctx context.Context, in Ranged, retention func(control.Retention) time.Duration) (Selection, error) {
	access, now := api.AccessFrom(ctx), time.Now()
	scope := query.NewScope(access.Project.ID, access.Services, retention(access.Project.Retention), now)
	if access.BodyServices == nil || len(access.BodyServices) > 0 {
		scope = scope.WithBodies(access.BodyServices, now.Add(-access.Project.Retention.Of(event.Bodies)))
	}
	search, err := query.Parse(in.Q)
	if err == nil {
		scope, err = narrow(scope, "", in.From, in.To, now)
	}
	return Selection{scope, search}, asProblem(err)
}

// Guard runs read under the quota of the caller's project and one deadline. Its errors are fit for the caller.
func (r Routes) Guard(ctx context.Context, read func(context.Context) error) error {
	return r.GuardFor(ctx, api.AccessFrom(ctx).Project, read)
}

// GuardPartial is Guard for an answer that a person looks at. It goes without the shards that are missing, and says so.
// Nothing that read finds may be kept, or be sent before it returns.
func (r Routes) GuardPartial(ctx context.Context, read func(context.Context) error) error {
	gaps := api.GapsFrom(ctx)
	return r.Guard(clickhouse.Partial(ctx, func(missing []string) bool {
		gaps.Note(missing)
		return true
	}), read)
}

// GuardFor is Guard for a read that did not come through the API.
func (r Routes) GuardFor(ctx context.Context, project control.Project, read func(context.Context) error) error {
	done, err := r.Quotas.admit(ctx, project)
	if err != nil {
		return asProblem(err)
	}
	defer done()
	ctx, cancel := r.Reader.WithDeadline(ctx)
	defer cancel()
	return asProblem(read(ctx))
}

// Get registers a guarded read of what is stored within retention, which may be partial.
func Get[In Selecting, Out any](
	routes Routes, retention func(control.Retention) time.Duration, operation huma.Operation, answer func(context.Context, Selection, In) (Out, error),
) {
	operation.Method = http.MethodGet
	huma.Register(routes.Server.API, api.MayBePartial(operation), func(ctx context.Context, in *In) (*struct{ Body Out }, error) {
		selection, err := Select(ctx, (*in).ranged(), retention)
		if err != nil {
			return nil, err
		}
		var reply struct{ Body Out }
		return &reply, routes.GuardPartial(ctx, func(ctx context.Context) (err error) {
			reply.Body, err = answer(ctx, selection, *in)
			return err
		})
	})
}
