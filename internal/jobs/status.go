package jobs

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
)

// JobStatus is a job as the API shows it.
type JobStatus struct {
	ID          int64     `json:"id"`
	Kind        string    `json:"kind"`
	Title       string    `json:"title"`
	Subject     string    `json:"subject,omitempty" doc:"What it is about, such as a model or a topic."`
	From        time.Time `json:"from,omitzero" required:"false" doc:"The start of the data that it covers."`
	To          time.Time `json:"to,omitzero" required:"false"`
	Project     uint32    `json:"project,omitempty" doc:"None for a job of the server."`
	ProjectName string    `json:"project_name,omitempty" doc:"None once the project is deleted."`

	State      string        `json:"state" enum:"waiting,running,done,failed,cancelled"`
	Cancelling bool          `json:"cancelling,omitempty" doc:"It has been asked to stop, and has yet to."`
	Progress   float64       `json:"progress" doc:"From 0 to 1."`
	Step       string        `json:"step,omitempty" doc:"What it is doing or waiting for."`
	Statement  *JobStatement `json:"statement,omitempty" doc:"What ClickHouse is running for it."`
	Error      string        `json:"error,omitempty" doc:"Why it has failed or, while it runs, what holds it up and is tried again."`
	Detail     string        `json:"error_detail,omitempty" doc:"The whole message, only under /api/v1/server."`
	Result     any           `json:"result,omitempty" doc:"Its receipt, whose form depends on the kind."`
	CanCancel  bool          `json:"can_cancel"`
	CanRetry   bool          `json:"can_retry"`

	Author   string    `json:"author"`
	Created  time.Time `json:"created"`
	Started  time.Time `json:"started,omitzero" required:"false"`
	Finished time.Time `json:"finished,omitzero" required:"false"`
}

// JobStatement is a job's long statement.
type JobStatement struct {
	QueryID   string  `json:"query_id"`
	Confirmed bool    `json:"confirmed" doc:"ClickHouse's system tables have shown it running."`
	Progress  float64 `json:"progress,omitempty" doc:"The share of its rows that a query has read."`
	PartsLeft int64   `json:"parts_left,omitempty" doc:"How many parts a mutation has yet to rewrite."`
}

// Answer is the reply of an operation that has ordered a job: return runner.Answer(ctx, job, err).
func (r *Runner) Answer(ctx context.Context, job Job, err error) (*api.Reply[JobStatus], error) {
	if err != nil {
		return nil, api.Explain(err)
	}
	return api.Answer(r.Show(ctx, job), nil)
}

// Latest returns a job with the progress that it has made since it was saved.
func (r *Runner) Latest(job Job) Job {
	job, _ = r.latest(job)
	return job
}

func (r *Runner) latest(job Job) (Job, clickhouse.Sighting) {
	r.mu.Lock()
	run := r.running[job.ID]
	r.mu.Unlock()
	if run == nil {
		return job, clickhouse.Sighting{}
	}
	run.mu.Lock()
	defer run.mu.Unlock()
	job = run.job
	if job.Cancelling = run.cancelling.Load(); run.moved {
		job.Cause = ""
	}
	return job, run.sightingLocked()
}

// Show presents a job to the caller of an operation.
func (r *Runner) Show(ctx context.Context, job Job) JobStatus {
	job, seen := r.latest(job)
	project, _ := r.store.Project(job.Project)
	manages := r.manages(api.AccessFrom(ctx), job)
	shown := JobStatus{
		ID: job.ID, Kind: job.Kind, Title: cmp.Or(r.kinds[job.Kind].Title, job.Kind), Subject: job.Subject, From: fromNanos(job.From), To: fromNanos(job.To),
		Project: uint32(job.Project), ProjectName: project.Name, State: string(job.State), Cancelling: job.Cancelling, Progress: job.Progress,
		Step: job.Stage, Error: job.Cause, CanCancel: manages && !job.Cancelling && r.whyNotCancel(job) == "", CanRetry: manages && job.State == control.JobFailed,
		Author: job.Author, Created: job.Created, Started: job.Started.UTC().Truncate(time.Second), Finished: job.Finished,
	}
	if job.State == control.JobWaiting {
		shown.Step = r.awaited(ctx, job)
	}
	if job.Statement != nil && job.State == control.JobRunning {
		shown.Statement = &JobStatement{job.Statement.QueryID, seen.Fate == clickhouse.Running, seen.Share, seen.PartsLeft}
	}
	if string(job.Result) != "null" {
		shown.Result = job.Result
	}
	return shown
}

// awaited says why a job has not begun, and names only a job that the caller may see.
func (r *Runner) awaited(ctx context.Context, job Job) string {
	unfinished, _ := r.store.UnfinishedJobs(ctx) // without them, the vaguest answer still holds
	switch blocker, blocked := blockerOf(job, unfinished); {
	case !blocked:
		return "Waiting for its turn"
	case blocker.Project == job.Project && r.sees(api.AccessFrom(ctx), blocker) || job.Project == 0:
		return fmt.Sprintf("Waiting for job %d, which works on the same data", blocker.ID)
	}
	return "Waiting for another job to end"
}

func fromNanos(nanos int64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos).UTC()
}

// Find returns a job of the request's project that its caller may see, or control.ErrNotFound.
func (r *Runner) Find(ctx context.Context, id int64) (Job, error) { return r.find(ctx, ofProject, id) }

// manages takes a job that is within the request's path. Outside a project, only admins get that far.
func (r *Runner) manages(access api.Access, job Job) bool {
	if access.Project.ID == 0 || len(access.Caller.Grants.On(access.Project).AtLeast(control.Admin)) > 0 {
		return true
	}
	return r.kinds[job.Kind].Audience == Orderer && job.Owner == ownerOf(access.Caller) && control.Author{Services: access.Services}.Sees(job.Services)
}

func (r *Runner) sees(access api.Access, job Job) bool {
	return r.manages(access, job) || r.kinds[job.Kind].Audience == Everyone && access.Services == nil
}
