package jobs

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

// reach is one of the three places where jobs are served.
type reach struct {
	noun, path string
	need       api.Need
	filter     func(api.Access) control.JobFilter
}

var (
	ofProject = reach{"job", api.ProjectPath + "/jobs", api.AnyToken, func(access api.Access) control.JobFilter {
		return control.JobFilter{Project: access.Project.ID}
	}}
	// It still has the job that deleted a project.
	ofOrganisation = reach{"organisation-job", "/api/v1/jobs", api.OrganisationAdmin, func(access api.Access) control.JobFilter {
		return control.JobFilter{Organisation: access.Organisation}
	}}
	ofServer = reach{"server-job", api.ServerPath + "/jobs", api.Operator, func(api.Access) control.JobFilter { return control.JobFilter{} }}
)

// JobQuery is the parameters of a list.
type JobQuery struct {
	Kind   string `query:"kind" maxLength:"64"`
	State  string `query:"state" enum:"waiting,running,done,failed,cancelled"`
	Limit  int32  `query:"limit" minimum:"1" maximum:"500" default:"50"`
	Cursor int64  `query:"cursor" minimum:"0" doc:"The next_cursor of the page before."`
}

// JobPath is the parameter that names a job.
type JobPath struct {
	ID int64 `path:"id"`
}

func (q JobQuery) query() JobQuery { return q }
func (p JobPath) id() int64        { return p.ID }

type jobPage struct {
	Rows       []JobStatus `json:"rows" nullable:"false"`
	NextCursor string      `json:"next_cursor,omitempty"`
}

// RegisterRoutes adds the routes of jobs to server.
func (r *Runner) RegisterRoutes(server *api.Server) {
	type (
		projectJobs struct {
			api.InProject
			JobQuery
		}
		projectJob struct {
			api.InProject
			JobPath
		}
		organisationJobs struct {
			api.InOrganisation
			JobQuery
		}
		organisationJob struct {
			api.InOrganisation
			JobPath
		}
	)
	register[projectJobs, projectJob](r, server, ofProject)
	register[organisationJobs, organisationJob](r, server, ofOrganisation)
	register[JobQuery, JobPath](r, server, ofServer)
}

func register[Many interface{ query() JobQuery }, One interface{ id() int64 }](r *Runner, server *api.Server, in reach) {
	huma.Register(server.API, api.Operation("list-"+in.noun+"s", http.MethodGet, in.path, in.need), func(ctx context.Context, input *Many) (*api.Reply[jobPage], error) {
		return api.Answer(r.list(ctx, in, (*input).query()))
	})
	huma.Register(server.API, api.Operation("get-"+in.noun, http.MethodGet, in.path+"/{id}", in.need), func(ctx context.Context, input *One) (*api.Reply[JobStatus], error) {
		return api.Answer(r.get(ctx, in, (*input).id()))
	})
	for verb, change := range map[string]func(context.Context, int64) error{"cancel": r.Cancel, "retry": r.Retry} {
		operation := api.Operation(verb+"-"+in.noun, http.MethodPost, in.path+"/{id}/"+verb, in.need)
		operation.DefaultStatus = http.StatusOK
		huma.Register(server.API, operation, func(ctx context.Context, input *One) (*api.Reply[JobStatus], error) {
			return api.Answer(r.act(ctx, in, (*input).id(), change))
		})
	}
}

func (r *Runner) list(ctx context.Context, in reach, q JobQuery) (jobPage, error) {
	access, page := api.AccessFrom(ctx), jobPage{Rows: []JobStatus{}}
	filter := in.filter(access)
	filter.Kind, filter.State, filter.Below = q.Kind, control.JobState(q.State), q.Cursor
	for {
		stored, err := r.store.Jobs(ctx, filter, q.Limit+1)
		for _, job := range stored {
			if filter.Below = job.ID; !r.sees(access, job) {
				continue
			}
			if len(page.Rows) == int(q.Limit) {
				page.NextCursor = strconv.FormatInt(page.Rows[q.Limit-1].ID, 10)
				return page, nil
			}
			page.Rows = append(page.Rows, r.showIn(ctx, in, job))
		}
		if len(stored) <= int(q.Limit) {
			return page, err
		}
	}
}

func (r *Runner) find(ctx context.Context, in reach, id int64) (Job, error) {
	access := api.AccessFrom(ctx)
	filter := in.filter(access)
	job, err := r.store.Job(ctx, id)
	foreign := filter.Project != 0 && filter.Project != job.Project || filter.Organisation != 0 && filter.Organisation != job.Organisation
	if err == nil && (foreign || !r.sees(access, job)) {
		return Job{}, control.ErrNotFound
	}
	return job, err
}

func (r *Runner) get(ctx context.Context, in reach, id int64) (JobStatus, error) {
	job, err := r.find(ctx, in, id)
	return r.showIn(ctx, in, job), err
}

func (r *Runner) showIn(ctx context.Context, in reach, job Job) JobStatus {
	shown := r.Show(ctx, job)
	if in.need == api.Operator && shown.Error != "" {
		shown.Detail = job.Detail
	}
	return shown
}

func (r *Runner) act(ctx context.Context, in reach, id int64, change func(context.Context, int64) error) (JobStatus, error) {
	job, err := r.find(ctx, in, id)
	if err != nil {
		return JobStatus{}, err
	}
	if !r.manages(api.AccessFrom(ctx), job) {
		return JobStatus{}, api.Forbidden("this needs an admin of the project")
	}
	if err := change(ctx, id); err != nil {
		return JobStatus{}, err
	}
	api.Describe(ctx, fmt.Sprint("job ", id), job.Kind)
	return r.get(ctx, in, id)
}
