package doctor

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/jobs"
)

const healthPath = api.ServerPath + "/health"

type healthQuestion struct {
	Fresh bool `query:"fresh" doc:"Run every check now, in place of answering with the background's latest report."`
}

type healthChannel struct {
	ID          int64           `json:"id"`
	Name        string          `json:"name"`
	Project     event.ProjectID `json:"project"`
	ProjectName string          `json:"project_name"`
	Notified    bool            `json:"notified" doc:"Whether it hears of the server's health."`
	Problem     string          `json:"problem,omitempty" doc:"What went wrong in the last attempt to deliver to it."`
	Tried       time.Time       `json:"tried,omitzero" required:"false"`
}

type healthAudience struct {
	Channels []int64 `json:"channels" nullable:"false" maxItems:"20" doc:"The ids of channels in projects of organisation 1."`
}

// Register adds the routes of the health page.
func (d *Doctor) Register(server *api.Server) {
	operation := func(id, method, path, summary string) huma.Operation {
		described := api.Operation(id, method, healthPath+path, api.Operator)
		described.Summary = summary
		return described
	}
	huma.Register(server.API, operation("get-health", http.MethodGet, "", "Show what is wrong with the server, and the checks that pass"), d.getHealth)
	huma.Register(server.API, operation("list-health-channels", http.MethodGet, "/channels", "List the channels that can hear of the server's health"), d.listChannels)
	huma.Register(server.API, operation("set-health-channels", http.MethodPut, "/channels", "Choose the channels that hear of the server's health"), d.setChannels)
	move := operation("create-quarantine", http.MethodPost, "/quarantine", "Move orphaned parts aside, each once its live copy has been verified")
	move.DefaultStatus = http.StatusAccepted
	huma.Register(server.API, move, d.orderQuarantine)
	huma.Register(server.API, operation("delete-quarantine", http.MethodDelete, "/quarantine", "Delete the parts that were moved aside"), d.deleteQuarantine)
}

func (d *Doctor) getHealth(ctx context.Context, in *healthQuestion) (*api.Reply[HealthReport], error) {
	if in.Fresh {
		return api.Answer(d.Examine(ctx))
	}
	return api.Answer(d.Latest(ctx))
}

func (d *Doctor) listChannels(ctx context.Context, _ *struct{}) (*api.Reply[api.ListOf[healthChannel]], error) {
	store := d.config.Store
	all, err := store.ChannelsForHealth(ctx)
	if err != nil {
		return nil, err
	}
	notified, err := store.HealthChannels(ctx)
	list := api.ShowAll(all, func(channel control.Definition) healthChannel {
		project, _ := store.Project(channel.Project)
		shown := healthChannel{ID: channel.ID, Name: channel.Name, Project: channel.Project, ProjectName: project.Name}
		shown.Notified = slices.ContainsFunc(notified, func(other control.Definition) bool { return other.ID == channel.ID })
		if shown.Notified && err == nil {
			var last control.Attempt
			last, err = store.LastAttempt(ctx, channel.ID)
			shown.Problem, shown.Tried = last.Problem, last.Tried
		}
		return shown
	})
	return api.Answer(list, err)
}

func (d *Doctor) setChannels(ctx context.Context, in *struct{ Body healthAudience }) (*api.Reply[api.ListOf[healthChannel]], error) {
	if err := d.config.Store.SetHealthChannels(ctx, in.Body.Channels); err != nil {
		return nil, api.Explain(err)
	}
	api.Describe(ctx, "the server's health", fmt.Sprint("channels ", in.Body.Channels))
	return d.listChannels(ctx, nil)
}

func notEmbedded() error {
	return api.NewProblem(http.StatusConflict, "not_embedded", "this needs the embedded ClickHouse, since Plimsoll cannot reach the files of a server")
}

func (d *Doctor) orderQuarantine(ctx context.Context, _ *struct{}) (*api.Reply[jobs.JobStatus], error) {
	if !d.isEmbedded() {
		return nil, notEmbedded()
	}
	job, err := d.config.Jobs.Order(ctx, jobs.Order{Kind: quarantineJob, Locks: []string{jobs.AllData}, Key: quarantineJob})
	return d.config.Jobs.Answer(ctx, job, err)
}

func (d *Doctor) deleteQuarantine(ctx context.Context, _ *struct{}) (*api.Reply[QuarantineReceipt], error) {
	switch {
	case !d.isEmbedded():
		return nil, notEmbedded()
	case !d.isReady():
		return nil, cannotCompare()
	}
	receipt, err := d.emptyQuarantine(ctx)
	if clickhouse.Transient(err) {
		return nil, cannotCompare()
	}
	api.Describe(ctx, "the parts that were moved aside", tally{receipt.Parts, receipt.Bytes}.String())
	return api.Answer(receipt, err)
}

func cannotCompare() error {
	return api.NewProblem(http.StatusConflict, "clickhouse_unavailable", "nothing is deleted while ClickHouse cannot say that the live copies are whole")
}
