package prices

import (
	"cmp"
	"context"
	"math/big"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/pricing"
)

// Register adds the routes of repricings to server.
func (r *Repricer) Register(server *api.Server) {
	const path = api.ProjectPath + "/llm/repricings"
	huma.Register(server.API, api.Operation("list-repricings", http.MethodGet, path, api.AllServices), r.list)
	huma.Register(server.API, api.Operation("create-repricing", http.MethodPost, path, api.ProjectAdmin), r.create)
}

// RepricingDraft says which calls are to be priced afresh.
type RepricingDraft struct {
	From  string `json:"from" doc:"Inclusive. A date, a time, or now-30d."`
	To    string `json:"to,omitempty" doc:"Exclusive. By default, now."`
	Model string `json:"model,omitempty" maxLength:"256" doc:"As in an override. By default, all."`
}

type repricing struct {
	ID         int64     `json:"id"`
	From       time.Time `json:"from"`
	To         time.Time `json:"to"`
	Model      string    `json:"model,omitempty"`
	State      string    `json:"state" enum:"waiting,running,done"`
	Progress   float64   `json:"progress" doc:"From 0 to 1."`
	Calls      int64     `json:"calls" doc:"How many were priced afresh."`
	Changed    int64     `json:"changed" doc:"How many of those had another cost, or none."`
	Difference float64   `json:"difference_usd" doc:"By how much their sum rose."`
	Error      string    `json:"error,omitempty" doc:"What is holding it up."`
	Author     string    `json:"author"`
	Created    time.Time `json:"created"`
}

func (r *Repricer) show(job control.Repricing) repricing {
	shown := repricing{
		ID: job.ID, From: time.Unix(0, job.From).UTC(), To: time.Unix(0, job.To).UTC(), Model: job.Model, State: "waiting",
		Calls: job.Calls, Changed: job.Changed, Author: job.Author, Created: job.Created,
	}
	if job.Difference != nil {
		shown.Difference, _ = new(big.Rat).SetFrac(job.Difference, big.NewInt(int64(event.Dollar))).Float64()
	}
	if job.Total > 0 {
		shown.State, shown.Progress = "running", float64(job.Checked)/float64(job.Total)
	}
	if !job.Finished.IsZero() {
		shown.State, shown.Progress = "done", 1
	} else if trouble := r.trouble.Load(); trouble != nil {
		shown.Error = *trouble
	}
	return shown
}

func (r *Repricer) list(ctx context.Context, _ *api.InProject) (*api.Reply[api.ListOf[repricing]], error) {
	all, err := r.prices.store.Repricings(ctx, api.AccessFrom(ctx).Project.ID)
	return api.Answer(api.ShowAll(all, r.show), err)
}

type repricingCreation struct {
	api.InProject
	Body RepricingDraft
}

func (r *Repricer) create(ctx context.Context, in *repricingCreation) (*api.Reply[repricing], error) {
	job, err := in.Body.read()
	if err != nil {
		return nil, api.Explain(err)
	}
	access := api.AccessFrom(ctx)
	job.Project, job.Author = access.Project.ID, access.Actor
	job, err = r.order(ctx, job)
	shown := r.show(job)
	api.Describe(ctx, cmp.Or(job.Model, "all models"), "from "+shown.From.Format(time.RFC3339)+" to "+shown.To.Format(time.RFC3339))
	return api.Answer(shown, err)
}

func (d RepricingDraft) read() (job control.Repricing, err error) {
	from, err := parseTime("from", d.From)
	if err != nil {
		return job, err
	}
	to, err := parseTime("to", cmp.Or(d.To, "now"))
	if err != nil {
		return job, err
	}
	if !from.Before(to) {
		return job, control.InvalidError("to must be after from; a date stands for its start")
	}
	job = control.Repricing{From: from.UnixNano(), To: to.UnixNano(), Model: strings.TrimSpace(d.Model)}
	if err := pricing.CheckPattern(job.Model); err != nil {
		return job, control.InvalidError(err.Error())
	}
	return job, nil
}
