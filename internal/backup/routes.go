package backup

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/jobs"
)

const listPatience = 30 * time.Second

// These name the types in the OpenAPI document.
type (
	backupOrder Order
	backupRow   struct {
		Summary
		Destination string `json:"destination"`
	}
)

type backupList struct {
	Rows     []backupRow     `json:"rows" nullable:"false" doc:"By destination, and then newest first."`
	Schedule *backupSchedule `json:"schedule,omitempty"`
	Embedded bool            `json:"embedded" doc:"False with a ClickHouse server, whose events may be left out."`
}

type backupSchedule struct {
	Destination   string    `json:"destination"`
	EverySeconds  int64     `json:"every_seconds"`
	Keep          int       `json:"keep" doc:"0 keeps all."`
	WithoutEvents bool      `json:"without_events"`
	Next          time.Time `json:"next"`
}

// Register adds the routes.
func (b *Backups) Register(server *api.Server) {
	huma.Register(server.API, huma.Operation{
		OperationID: "list-backups", Method: http.MethodGet, Path: api.ServerPath + "/backups",
		Summary: "List the server's backups, and its schedule", Metadata: api.Needs(api.Operator),
	}, func(ctx context.Context, input *struct {
		Destination string `query:"destination" maxLength:"1000" doc:"Read this folder or bucket, in place of what the server remembers."`
	}) (*api.Reply[backupList], error) {
		return api.Answer(b.list(ctx, input.Destination))
	})
	huma.Register(server.API, huma.Operation{
		OperationID: "create-backup", Method: http.MethodPost, Path: api.ServerPath + "/backups", DefaultStatus: http.StatusAccepted,
		Summary: "Order a backup, whose job has it as its result", Metadata: api.Needs(api.Operator),
	}, func(ctx context.Context, input *struct{ Body backupOrder }) (*api.Reply[jobs.JobStatus], error) {
		order, err := b.complete(Order(input.Body))
		if err != nil {
			return nil, err
		}
		api.Describe(ctx, order.Destination, "")
		job, err := b.config.Jobs.Order(ctx, order.job())
		return b.config.Jobs.Answer(ctx, job, err)
	})
}

func badDestination(detail string) error {
	problem := api.NewProblem(http.StatusUnprocessableEntity, "invalid_request", detail)
	problem.Field = "destination"
	return problem
}

func (b *Backups) complete(order Order) (Order, error) {
	if scheduled := b.config.Schedule; order.Destination == "" {
		order.Destination, order.WithoutEvents = scheduled.Destination, cmp.Or(order.WithoutEvents, scheduled.WithoutEvents)
	}
	if order.Destination == "" {
		return order, badDestination("give a folder or a bucket, since the server has no --backup-to")
	}
	to, err := b.open(order)
	if err != nil {
		return order, badDestination(err.Error())
	}
	order.Destination = to.String()
	return order, nil
}

func (b *Backups) list(ctx context.Context, address string) (backupList, error) {
	list, held := backupList{Rows: []backupRow{}, Embedded: b.config.isEmbedded()}, b.Held()
	if s := b.config.Schedule; s.Destination != "" {
		next := time.Now().Add(max(0, time.Until(b.due()))).UTC().Truncate(time.Second)
		list.Schedule = &backupSchedule{s.Destination, int64(s.Every.Seconds()), s.Keep, s.WithoutEvents, next}
	}
	if address != "" {
		ctx, cancel := context.WithTimeout(ctx, listPatience)
		defer cancel()
		source, err := OpenSource(ctx, address, b.config.Access)
		if err != nil {
			return list, badDestination(err.Error())
		}
		held = []Destination{source.Destination()}
	}
	for _, d := range held {
		for _, s := range d.Backups {
			list.Rows = append(list.Rows, backupRow{s, d.Address})
		}
	}
	return list, nil
}
