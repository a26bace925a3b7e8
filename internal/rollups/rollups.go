package rollups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const kind = "rebuild"

var bySignal = map[string]*schema.Rollup{event.Spans.String(): schema.OfSpans, event.Activities.String(): schema.OfActivity}

// Store is the part of control.Store that tells which rows may be gone.
type Store interface {
	Project(event.ProjectID) (control.Project, bool)
	DeletedEarlyBefore(context.Context) (time.Time, error)
}

// Loaders is the part of spool.Spool that holds a loader between two batches.
type Loaders interface {
	Pause(ctx context.Context, signals ...event.Signal) (resume func(), err error)
}

// Rollups rebuilds them, as jobs of their own or as part of an erasure.
type Rollups struct {
	database jobs.Database
	store    Store
	loaders  Loaders
	runner   *jobs.Runner
}

// New adds the kind of job to runner.
func New(cluster *clickhouse.Cluster, store Store, loaders Loaders, runner *jobs.Runner) *Rollups {
	r := &Rollups{jobs.Whole(cluster), store, loaders, runner}
	runner.Register(jobs.Kind{
		Name: kind, Title: "Rebuild rollups", Run: r.work, Audience: jobs.Everyone, Cancel: jobs.WhenChecked,
		Abandon: func(ctx context.Context, run *jobs.Run) error {
			if run.Job().Started.IsZero() { // the draft may be that of the job before it
				return nil
			}
			return r.dropDraft(ctx, bySignal[run.Job().Subject], run.Job().Project)
		},
	})
	return r
}

func (r *Rollups) begin(run *jobs.Run, project event.ProjectID, signal string) *rebuild {
	return &rebuild{draft: draft{Rollup: bySignal[signal], project: project, run: run}, Rollups: r, outcome: Outcome{Repaired: []string{}, Kept: []string{}}}
}

// AfterErasure makes the rollups of spans or activity agree with the rows that are left, on the days from one time
// to another, both included. It returns the days that keep some, since their spans had expired.
// run must hold the lock on the project's data, and no loader may be paused. It can be repeated, and saves no state.
func (r *Rollups) AfterErasure(ctx context.Context, run *jobs.Run, project event.ProjectID, signal event.Signal, from, to time.Time) (kept []time.Time, err error) {
	work := r.begin(run, project, signal.String())
	work.afterErasure = true
	err = work.cover(ctx, wholeDays(from, to.Add(1)), func(int64) error { return nil })
	for _, date := range work.outcome.Kept {
		start, _ := time.Parse(time.DateOnly, date) // as note wrote it
		kept = append(kept, start)
	}
	return kept, err
}

// Discard drops what a rebuild that has failed keeps of a project's figures. The caller must hold the lock on its data.
func (r *Rollups) Discard(ctx context.Context, project event.ProjectID) (err error) {
	for _, rollup := range bySignal {
		err = errors.Join(err, r.dropDraft(ctx, rollup, project))
	}
	return err
}

// parameters are those of a job, whose subject is the signal.
type parameters struct {
	From, To int64
	Force    bool
}

type progress struct {
	Next    int64
	Outcome Outcome
}

func (r *Rollups) work(ctx context.Context, run *jobs.Run) error {
	work := r.begin(run, run.Job().Project, run.Job().Subject)
	order, saved := parameters{}, progress{Outcome: work.outcome}
	if err := run.Load(&order, &saved); err != nil {
		return err
	}
	floor, err := work.floor(ctx)
	if err != nil {
		return err
	}
	work.force, work.outcome = order.Force, saved.Outcome
	first, repaired := max(order.From, floor), len(saved.Outcome.Repaired)
	show := func(next int64) {
		run.Progress("Comparing the days from "+utc(next).Format(time.DateOnly), next-first, order.To-first)
	}
	show(max(first, saved.Next))
	// A job stops only once some days are whole, so also those in which an earlier attempt was interrupted.
	err = work.cover(ctx, period{max(order.From, saved.Next), order.To}, func(end int64) error {
		show(end)
		saved.Next, repaired = end, len(work.outcome.Repaired)
		return errors.Join(run.SetResult(work.outcome), run.Save(ctx, progress{end, work.outcome}), run.Cancelled())
	})
	if err != nil && len(work.outcome.Repaired) > repaired { // the next attempt will find nothing wrong on the shards that came first
		err = cmp.Or(run.Save(ctx, progress{saved.Next, work.outcome}), err)
	}
	switch {
	case err == nil:
		return run.SetResult(work.outcome)
	case ctx.Err() == nil && !clickhouse.Transient(err) && run.Cancelled() != nil: // or one that keeps failing could not be given up
		return jobs.ErrCancelled
	}
	return err
}

// RebuildOrder asks for a rebuild.
type RebuildOrder struct {
	Signal string `json:"signal" enum:"spans,activity"`
	From   string `json:"from,omitempty" maxLength:"100" doc:"RFC 3339 or now-7d, widened to a whole day in UTC. By default, the start of retention."`
	To     string `json:"to,omitempty" maxLength:"100" doc:"Exclusive, and widened likewise. By default, the end of today."`
	Force  bool   `json:"force,omitempty" doc:"Also lower a day's hours that count more spans than its rows and its minutes, which otherwise is taken for a sign of expired spans."`
}

type rebuildInput struct {
	api.InProject
	Body RebuildOrder
}

// Register adds the route that orders a rebuild.
func (r *Rollups) Register(server *api.Server) {
	operation := api.Operation("rebuild-rollups", http.MethodPost, api.ProjectPath+"/rollups/rebuild", api.ProjectAdmin)
	operation.Summary = "Rebuild the rollups of spans or activity from their rows"
	operation.Description = "The job's result has days, which counts those compared, and the dates that were repaired and kept."
	huma.Register(server.API, operation, func(ctx context.Context, in *rebuildInput) (*api.Reply[jobs.JobStatus], error) {
		order, err := in.Body.order(api.AccessFrom(ctx).Project)
		if err != nil {
			return nil, api.NewProblem(http.StatusUnprocessableEntity, "invalid_request", err.Error())
		}
		api.Describe(ctx, "rollups of "+order.Subject, order.From.Format(time.DateOnly)+" to "+order.To.Format(time.DateOnly))
		job, err := r.runner.Order(ctx, order)
		return r.runner.Answer(ctx, job, err)
	})
}

func (o RebuildOrder) order(project control.Project) (_ jobs.Order, err error) {
	now := time.Now()
	from, to := now.Add(-project.Retention.Of(bySignal[o.Signal].Signal)), now
	if o.From != "" {
		from, err = explore.ParseTime("from", o.From, now)
	}
	if err == nil && o.To != "" {
		to, err = explore.ParseTime("to", o.To, now)
	}
	if err == nil && !from.Before(to) {
		err = errors.New("from must be before to; they are the start of retention and now unless given")
	}
	days := wholeDays(from, to)
	asked := parameters{days.from, days.to, o.Force}
	return jobs.Order{
		Kind: kind, Project: project.ID, Subject: o.Signal, From: utc(days.from), To: utc(days.to),
		Parameters: asked, Locks: []string{jobs.Data(project.ID, o.Signal)}, Key: fmt.Sprint(o.Signal, asked),
	}, err
}
