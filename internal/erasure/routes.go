package erasure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

type requestInProject struct {
	api.InProject
	Body erasureRequest
}

// Paging is the parameters of a list.
type Paging struct {
	Limit  int32 `query:"limit" minimum:"1" maximum:"500" default:"50"`
	Cursor int64 `query:"cursor" minimum:"0" doc:"The next_cursor of the page before."`
}

type erasurePage struct {
	Rows       []Erasure `json:"rows" nullable:"false"`
	NextCursor string    `json:"next_cursor,omitempty"`
}

func (e *eraser) addRoutes() {
	const inProject, inOrganisation = api.ProjectPath + "/erasures", "/api/v1/erasures"
	type (
		projectErasures struct {
			api.InProject
			Paging
		}
		projectErasure struct {
			api.InProject
			jobs.JobPath
		}
		organisationErasures struct {
			api.InOrganisation
			Paging
		}
		organisationErasure struct {
			api.InOrganisation
			jobs.JobPath
		}
	)
	a := e.Reads.Server.API
	preview := api.Operation("preview-erasure", http.MethodPost, inProject+"/preview", api.ProjectAdmin)
	deletion := api.Operation("delete-project", http.MethodDelete, api.ProjectPath, api.OrganisationAdmin)
	preview.DefaultStatus, deletion.DefaultStatus = http.StatusOK, http.StatusAccepted
	huma.Register(a, preview, e.answerPreview)
	huma.Register(a, deletion, e.deleteProject)
	huma.Register(a, api.Operation("order-erasure", http.MethodPost, inProject, api.ProjectAdmin), e.orderErasure)
	huma.Register(a, api.Operation("list-erasures", http.MethodGet, inProject, api.ProjectAdmin),
		func(ctx context.Context, in *projectErasures) (*api.Reply[erasurePage], error) {
			return api.Answer(e.list(ctx, in.Paging))
		})
	huma.Register(a, api.Operation("get-erasure", http.MethodGet, inProject+"/{id}", api.ProjectAdmin),
		func(ctx context.Context, in *projectErasure) (*api.Reply[Erasure], error) {
			return api.Answer(e.get(ctx, in.ID))
		})
	huma.Register(a, api.Operation("list-organisation-erasures", http.MethodGet, inOrganisation, api.OrganisationAdmin),
		func(ctx context.Context, in *organisationErasures) (*api.Reply[erasurePage], error) {
			return api.Answer(e.list(ctx, in.Paging))
		})
	huma.Register(a, api.Operation("get-organisation-erasure", http.MethodGet, inOrganisation+"/{id}", api.OrganisationAdmin),
		func(ctx context.Context, in *organisationErasure) (*api.Reply[Erasure], error) {
			return api.Answer(e.get(ctx, in.ID))
		})
}

// selectionOf checks a request. Its errors are fit for the caller.
func selectionOf(ctx context.Context, r erasureRequest) (selection, error) {
	access, now := api.AccessFrom(ctx), time.Now()
	e := control.Erasure{Owner: access.Project.Owner(), Signal: cmp.Or(r.Signal, allSignals), Author: access.Actor, Ordered: now.UTC().Truncate(time.Second)}
	refuse := func(field, cause string) (selection, error) {
		return selection{}, api.Explain(control.Refuse(field, "%s", cause))
	}
	isSearch := r.Q != "" || r.From != "" || r.To != "" || e.Signal != allSignals
	switch {
	case r.Project && (isSearch || r.Customer != ""):
		return refuse("project", "a project is erased whole, so give nothing else")
	case r.Project:
		e.Kind = control.ProjectErasure
	case r.Customer != "" && isSearch:
		return refuse("customer", "a customer is erased whole; for a part, search for customer:NAME instead")
	case r.Customer != "":
		e.Kind, e.Subject = control.CustomerErasure, &r.Customer
	default:
		e.Kind, e.Subject = control.SearchErasure, &r.Q
	}
	// The search and the times are refused as a read's are.
	read, err := explore.Select(ctx, explore.Ranged{Searched: explore.Searched{Q: r.Q}, From: r.From, To: r.To}, control.Retention.OfRollups)
	if err != nil {
		return selection{}, err
	}
	e.From, e.To = boundOf(r.From, now), boundOf(r.To, now)
	search := read.Search
	switch {
	case e.Kind == control.SearchErasure && len(query.Terms(search)) == 0 && r.From == "" && r.To == "":
		return refuse("q", "give a search, a range or a customer; to erase all of a signal, give to as now")
	case e.From.After(now):
		return refuse("from", "the range has yet to begin")
	case !e.To.IsZero() && !e.From.Before(e.To):
		return refuse("to", "the range holds no time")
	}
	s, err := newSelection(e)
	if b := query.NewBuilder(schema.Calls, s.scope, nowhere{}); err == nil && s.covers(event.Calls) {
		if b.Condition(search); b.Err() != nil {
			return refuse("q", b.Err().Error())
		}
	}
	return s, err
}

// nowhere is the places of a search that is only checked.
type nowhere struct{}

func (nowhere) Of(string) []string { return nil }
func (nowhere) KeysIn(int) int     { return 0 }

// boundOf reads a time that has been checked. It is kept to those that a row can have.
func boundOf(text string, now time.Time) time.Time {
	if text == "" {
		return time.Time{}
	}
	t, _ := explore.ParseTime("", text, now)
	return query.NewScope(0, nil, now.Sub(time.Unix(0, 0)), now).Since(t).From()
}

func (e *eraser) answerPreview(ctx context.Context, in *requestInProject) (*api.Reply[erasurePreview], error) {
	api.Unaudited(ctx)
	s, err := selectionOf(ctx, in.Body)
	if err != nil {
		return nil, err
	}
	var reply api.Reply[erasurePreview]
	return &reply, e.Reads.Guard(ctx, func(ctx context.Context) (err error) {
		reply.Body, err = e.preview(ctx, s)
		return err
	})
}

func (e *eraser) orderErasure(ctx context.Context, in *requestInProject) (*api.Reply[Erasure], error) {
	if in.Body.Project {
		return nil, api.Explain(control.Refuse("project", "to erase a project, DELETE it"))
	}
	s, err := selectionOf(ctx, in.Body)
	if err != nil {
		return nil, err
	}
	return api.Answer(e.order(ctx, erasureJob, s.Erasure))
}

func (e *eraser) deleteProject(ctx context.Context, _ *api.InProject) (*api.Reply[Erasure], error) {
	project := api.AccessFrom(ctx).Project
	if setting := e.SettingOf(project); setting != "" {
		return nil, api.NewProblem(http.StatusConflict, "project_in_use", "the server sends data to this project; first start it without "+setting)
	}
	s, err := selectionOf(ctx, erasureRequest{Project: true})
	if err != nil {
		return nil, err
	}
	ordered, err := e.order(ctx, deletionJob, s.Erasure)
	if err != nil {
		return nil, api.Explain(err)
	}
	api.Describe(ctx, project.Name, fmt.Sprint("erasure ", ordered.ID))
	ctx = context.WithoutCancel(ctx)
	return api.Answer(ordered, errors.Join(e.closeProject(ctx, project.Owner()), e.cancelJobs(ctx, project.ID)))
}

// cancelJobs spares a deletion the wait for those that it makes pointless.
func (e *eraser) cancelJobs(ctx context.Context, project event.ProjectID) error {
	unfinished, err := e.Store.UnfinishedJobs(ctx)
	for _, job := range unfinished {
		if job.Project == project && job.Kind != deletionJob {
			_ = e.Jobs.Cancel(ctx, job.ID) // one that cannot be is waited for
		}
	}
	return err
}

func (e *eraser) order(ctx context.Context, kind string, erasure control.Erasure) (Erasure, error) {
	ctx = context.WithoutCancel(ctx)
	subject := "a " + string(erasure.Kind)
	if erasure.Signal != allSignals {
		subject += " of " + labels[erasure.Signal]
	}
	e.ordering.Lock()
	defer e.ordering.Unlock()
	job, err := e.Jobs.Order(ctx, jobs.Order{
		Kind: kind, Project: erasure.Project, Subject: subject, From: erasure.From, To: erasure.To, Locks: []string{jobs.Data(erasure.Project)},
	})
	if erasure.ID = job.ID; err == nil {
		err = e.Store.AddErasure(ctx, erasure)
	}
	if err != nil {
		return Erasure{}, err
	}
	api.Describe(ctx, fmt.Sprint("erasure ", erasure.ID), subject)
	return e.show(ctx, erasure)
}

func ownerOf(ctx context.Context) control.Owner {
	access := api.AccessFrom(ctx)
	return control.Owner{Organisation: access.Organisation, Project: access.Project.ID}
}

func (e *eraser) get(ctx context.Context, id int64) (Erasure, error) {
	stored, err := e.Store.Erasure(ctx, id)
	if err != nil {
		return Erasure{}, err
	}
	if owner := ownerOf(ctx); stored.Organisation != owner.Organisation || owner.Project != 0 && stored.Project != owner.Project {
		return Erasure{}, control.ErrNotFound
	}
	return e.show(ctx, stored)
}

func (e *eraser) list(ctx context.Context, paging Paging) (erasurePage, error) {
	stored, err := e.Store.Erasures(ctx, ownerOf(ctx), paging.Cursor, paging.Limit+1)
	page := erasurePage{Rows: []Erasure{}}
	if len(stored) > int(paging.Limit) {
		stored = stored[:paging.Limit]
		page.NextCursor = strconv.FormatInt(stored[len(stored)-1].ID, 10)
	}
	for _, one := range stored {
		shown, failure := e.show(ctx, one)
		page.Rows, err = append(page.Rows, shown), errors.Join(err, failure)
	}
	return page, err
}

func (e *eraser) show(ctx context.Context, stored control.Erasure) (Erasure, error) {
	shown := Erasure{
		ID: stored.ID, Job: stored.ID, Project: uint32(stored.Project), Kind: string(stored.Kind), Signal: stored.Signal,
		From: unlessZero(stored.From), To: unlessZero(stored.To), Author: stored.Author, Ordered: stored.Ordered,
	}
	if stored.Receipt != "" {
		shown.State, shown.Progress = string(control.JobDone), 1
		err := json.Unmarshal([]byte(stored.Receipt), &shown.Receipt)
		return shown, err
	}
	job, err := e.Store.Job(ctx, stored.ID)
	switch {
	case errors.Is(err, control.ErrNotFound): // it was given up, and has since been pruned
		shown.State = string(control.JobCancelled)
		return shown, nil
	case job.State == control.JobDone: // just now
		if stored, err = e.Store.Erasure(ctx, stored.ID); err == nil && stored.Receipt != "" {
			return e.show(ctx, stored)
		}
	}
	status := e.Jobs.Show(ctx, job)
	shown.State, shown.Step, shown.Progress, shown.Cause = status.State, status.Step, status.Progress, status.Error
	return shown, err
}

func unlessZero(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}
