package prices

import (
	"cmp"
	"context"
	"encoding/json"
	"math/big"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/pricing"
)

const listedRepricings = 50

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

// RepricingTally is the result of a repricing's job.
type RepricingTally struct {
	Calls      int64   `json:"calls" doc:"How many were priced afresh."`
	Changed    int64   `json:"changed" doc:"How many of those had another cost, or none."`
	Difference float64 `json:"difference_usd" doc:"By how much their sum rose."`
}

func tallyOf(progress control.RepricingProgress) RepricingTally {
	tally := RepricingTally{Calls: progress.Calls, Changed: progress.Changed}
	if progress.Difference != nil {
		tally.Difference, _ = new(big.Rat).SetFrac(progress.Difference, big.NewInt(int64(event.Dollar))).Float64()
	}
	return tally
}

type repricing struct {
	ID       int64     `json:"id" doc:"That of its job."`
	From     time.Time `json:"from"`
	To       time.Time `json:"to"`
	Model    string    `json:"model,omitempty"`
	State    string    `json:"state" enum:"waiting,running,done,failed,cancelled"`
	Progress float64   `json:"progress" doc:"From 0 to 1."`
	RepricingTally
	Error   string    `json:"error,omitempty" doc:"What is holding it up, or why it has failed."`
	Author  string    `json:"author"`
	Created time.Time `json:"created"`
}

func (r *Repricer) show(job jobs.Job) repricing {
	job = r.runner.Latest(job)
	var progress control.RepricingProgress
	_ = json.Unmarshal(job.Saved, &progress) // the job itself fails on what cannot be read
	return repricing{
		ID: job.ID, From: time.Unix(0, job.From).UTC(), To: time.Unix(0, job.To).UTC(), Model: job.Subject, State: string(job.State),
		Progress: job.Progress, RepricingTally: tallyOf(progress), Error: job.Cause, Author: job.Author, Created: job.Created,
	}
}

func (r *Repricer) list(ctx context.Context, _ *api.InProject) (*api.Reply[api.ListOf[repricing]], error) {
	all, err := r.prices.store.Jobs(ctx, control.JobFilter{Project: api.AccessFrom(ctx).Project.ID, Kind: control.Repricing}, listedRepricings)
	return api.Answer(api.ShowAll(all, r.show), err)
}

type repricingCreation struct {
	api.InProject
	Body RepricingDraft
}

func (r *Repricer) create(ctx context.Context, in *repricingCreation) (*api.Reply[repricing], error) {
	order, err := in.Body.read(api.AccessFrom(ctx).Project.ID)
	if err != nil {
		return nil, api.Explain(err)
	}
	job, err := r.runner.Order(ctx, order)
	shown := r.show(job)
	api.Describe(ctx, cmp.Or(job.Subject, "all models"), "from "+shown.From.Format(time.RFC3339)+" to "+shown.To.Format(time.RFC3339))
	return api.Answer(shown, err)
}

func (d RepricingDraft) read(project event.ProjectID) (order jobs.Order, err error) {
	from, err := parseTime("from", d.From)
	if err != nil {
		return order, err
	}
	to, err := parseTime("to", cmp.Or(d.To, "now"))
	if err != nil {
		return order, err
	}
	if !from.Before(to) {
		return order, control.InvalidError("to must be after from; a date stands for its start")
	}
	model := strings.TrimSpace(d.Model)
	if err := pricing.CheckPattern(model); err != nil {
		return order, control.InvalidError(err.Error())
	}
	return orderOf(project, from, to, model), nil
}
