package usage

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
)

// During is the parameters of a project's usage.
type During struct {
	api.InProject
	From string `query:"from" doc:"RFC 3339 or now-7d, widened to a whole day in UTC. By default, all that is stored."`
	To   string `query:"to" doc:"Exclusive, and widened likewise."`
}

func (in During) days() (d days, err error) {
	d, now := allDays, time.Now()
	var from, to time.Time
	if in.From != "" {
		from, err = explore.ParseTime("from", in.From, now)
		d.from = from.Truncate(day).Unix()
	}
	if err == nil && in.To != "" {
		if to, err = explore.ParseTime("to", in.To, now); err == nil && to.Before(from) {
			err = explore.InvalidError("to is before from")
		}
		d.to = to.Add(day - 1).Truncate(day).Unix()
	}
	return d, err
}

type columnsInput struct {
	During
	Signal string `query:"signal" default:"logs" enum:"logs,spans,errors,llm,llm_bodies,activity"`
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

type patternsInput struct {
	During
	Limit int `query:"limit" default:"50" minimum:"1" maximum:"1000"`
}

func named(signal string) holding {
	return holdings[slices.IndexFunc(holdings, func(h holding) bool { return h.Name == signal })]
}

// Register adds the routes of usage.
func (m *Meter) Register(reads explore.Routes) {
	get(reads, "get-usage", "/usage", "Show what a project stores, by signal, service, day and key",
		func(ctx context.Context, project control.Project, during days, _ During) (ProjectUsage, error) {
			return m.ofProject(ctx, project, during)
		})
	get(reads, "get-usage-columns", "/usage/columns", "Show what each field and attribute of a signal takes",
		func(ctx context.Context, project control.Project, during days, in columnsInput) (ColumnsUsage, error) {
			return m.ofColumns(ctx, named(in.Signal), project, during, in.Limit)
		})
	get(reads, "get-usage-patterns", "/usage/patterns", "Show the patterns of logs that cost most",
		func(ctx context.Context, project control.Project, during days, in patternsInput) (PatternsUsage, error) {
			return m.ofPatterns(ctx, named(event.Logs.String()), project, during, in.Limit)
		})

	operation := api.Operation("get-server-usage", http.MethodGet, api.ServerPath+"/usage", api.Operator)
	operation.Summary = "Show what all projects store"
	nobody := control.Project{Limits: control.Limits{ConcurrentReads: 4}} // whose quota this takes
	huma.Register(reads.Server.API, operation, func(ctx context.Context, _ *struct{}) (*api.Reply[ServerUsage], error) {
		var reply api.Reply[ServerUsage]
		return &reply, reads.GuardFor(ctx, nobody, func(ctx context.Context) (err error) {
			reply.Body, err = m.ofServer(ctx)
			return explain(err)
		})
	})
}

// get registers a read of a project's usage, which covers all of its services.
func get[In interface{ days() (days, error) }, Out any](
	reads explore.Routes, id, path, summary string, answer func(context.Context, control.Project, days, In) (Out, error),
) {
	operation := api.Operation(id, http.MethodGet, api.ProjectPath+path, api.AllServices)
	operation.Summary = summary
	huma.Register(reads.Server.API, operation, func(ctx context.Context, in *In) (*api.Reply[Out], error) {
		var reply api.Reply[Out]
		return &reply, reads.Guard(ctx, func(ctx context.Context) error {
			during, err := (*in).days()
			if err == nil {
				reply.Body, err = answer(ctx, api.AccessFrom(ctx).Project, during, *in)
			}
			return explain(err)
		})
	})
}

func explain(err error) error {
	if errors.Is(err, clickhouse.ErrDenied) {
		return api.NewProblem(http.StatusNotImplemented, "missing_grant", "usage needs SELECT on system.parts and system.disks for the account in --clickhouse")
	}
	return err
}
