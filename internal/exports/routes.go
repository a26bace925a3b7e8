package exports

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/nodes"
)

const (
	exportsPath = api.ProjectPath + "/exports"
	gzipType    = "application/gzip"
)

// ExportOrder asks for an export.
type ExportOrder struct {
	Signal  string `json:"signal" enum:"logs,spans,errors,llm,activity"`
	Q       string `json:"q,omitempty" doc:"A search. Empty matches everything."`
	From    string `json:"from,omitempty" maxLength:"100" doc:"Inclusive. RFC 3339, now or now-15m. By default, the start of retention."`
	To      string `json:"to,omitempty" maxLength:"100" doc:"Exclusive. By default there is no end."`
	Format  string `json:"format,omitempty" enum:"csv,jsonl" default:"csv"`
	Columns string `json:"columns,omitempty" maxLength:"16000" doc:"The fields of a CSV file, separated by commas."`
	Sort    string `json:"sort,omitempty" enum:"-time,time" default:"-time"`
}

// ExportStatus is an export as the API shows it.
type ExportStatus struct {
	Job       jobs.JobStatus `json:"job" doc:"Its id is the export's."`
	Signal    string         `json:"signal"`
	Q         string         `json:"q"`
	Format    string         `json:"format"`
	FileName  string         `json:"file_name"`
	Available bool           `json:"available" doc:"The file can be downloaded."`
	Expires   time.Time      `json:"expires,omitzero" required:"false" doc:"When the file and the job are deleted. None until the job has ended."`
	Result
}

type orderInput struct {
	api.InProject
	Body ExportOrder
}

type exportInput struct {
	api.InProject
	jobs.JobPath
}

// Register adds the routes of exports. Whoever may search may export, and sees their own; a project's admins see all.
func (e *Exports) Register() {
	operation := func(id, method, path, summary string) huma.Operation {
		described := api.Operation(id, method, exportsPath+path, api.AnyToken)
		described.Summary = summary
		return described
	}
	routes := e.reads.Server.API
	huma.Register(routes, operation("create-export", http.MethodPost, "", "Export a search of any size to a file"), e.order)
	huma.Register(routes, operation("list-exports", http.MethodGet, "", "List exports"), e.list)
	huma.Register(routes, operation("get-export", http.MethodGet, "/{id}", "Show an export"), func(ctx context.Context, in *exportInput) (*api.Reply[ExportStatus], error) {
		_, shown, err := e.find(ctx, in.ID)
		return api.Answer(shown, err)
	})
	huma.Register(routes, operation("delete-export", http.MethodDelete, "/{id}", "Stop an export, and delete its file"), e.delete)
	download := operation("download-export", http.MethodGet, "/{id}/file", "Download an export's file")
	download.Responses = map[string]*huma.Response{"200": {
		Description: "The file, in gzip. Range resumes a download.",
		Content:     map[string]*huma.MediaType{gzipType: {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}},
	}}
	huma.Register(routes, download, e.download)
}

func (e *Exports) order(ctx context.Context, in *orderInput) (*api.Reply[jobs.JobStatus], error) {
	access, asked, source := api.AccessFrom(ctx), in.Body, e.sources[in.Body.Signal]
	selection, err := explore.Select(ctx, explore.Ranged{Searched: explore.Searched{Q: asked.Q}, From: asked.From, To: asked.To}, source.KeptFor)
	if err != nil {
		return nil, err
	}
	from, to := selection.Scope.From(), selection.Scope.To()
	// A trial on no rows refuses now what the job would fail on later.
	err = e.reads.Guard(ctx, func(ctx context.Context) error {
		file, err := source.File(e.reads, asked.Format, asked.Columns, asked.Sort)
		if err == nil {
			_, err = file.Count(ctx, explore.Selection{Scope: selection.Scope.Before(from.Add(1)), Search: selection.Search})
		}
		return err
	})
	if err == nil {
		err = e.checkRoom(access.Project.ID)
	}
	if noRoom, is := errors.AsType[roomError](err); is {
		return nil, api.NewProblem(http.StatusConflict, "no_room", noRoom.Error())
	}
	if err != nil {
		return nil, err
	}
	order := jobs.Order{
		Kind: kind, Project: access.Project.ID, Subject: asked.Signal, From: from,
		Parameters: parameters{asked.Signal, asked.Q, asked.Format, asked.Columns, asked.Sort, from, to, access.BodyServices},
		// It only reads, so it keeps neither an erasure nor a backup waiting.
		Locks: []string{fmt.Sprint("exports/", access.Project.ID)},
	}
	if order.To = to; asked.To == "" {
		order.To = time.Now()
	}
	job, err := e.runner.Order(ctx, order)
	api.Describe(ctx, fmt.Sprint("export ", job.ID), asked.Signal) // a search may name what is later erased
	return e.runner.Answer(ctx, job, err)
}

// find returns an export that the caller may see: its author while they still see all that they did, or an admin.
func (e *Exports) find(ctx context.Context, id int64) (job jobs.Job, shown ExportStatus, err error) {
	if job, err = e.runner.Find(ctx, id); err != nil {
		return job, shown, err
	}
	if job.Kind != kind || hasExpired(job) {
		return job, shown, control.ErrNotFound
	}
	var asked parameters
	if err := errors.Join(json.Unmarshal(job.Parameters, &asked), json.Unmarshal(job.Result, &shown.Result)); err != nil {
		return job, shown, err
	}
	if asked.Signal == event.Calls.String() && !(control.Author{Services: api.AccessFrom(ctx).BodyServices}).Sees(asked.BodyServices) {
		return job, ExportStatus{}, control.ErrNotFound // its search may have been of what the calls said
	}
	if shown.Available = job.State == control.JobDone && e.sizeOf(job) == shown.Bytes; !shown.Available && job.State == control.JobDone {
		_, shown.Available = e.holder(ctx, job, shown.Result)
	}
	shown.Job, shown.Signal, shown.Q, shown.Format = e.runner.Show(ctx, job), asked.Signal, asked.Search, asked.Format
	shown.FileName = fmt.Sprintf("%s-%s.%s.gz", asked.Signal, job.Created.UTC().Format("20060102T150405Z"), asked.Format)
	shown.Expires = job.Expires
	return job, shown, nil
}

func (e *Exports) list(ctx context.Context, _ *struct{ api.InProject }) (*api.Reply[api.ListOf[ExportStatus]], error) {
	rows := []ExportStatus{}
	err := e.each(ctx, api.AccessFrom(ctx).Project.ID, func(job jobs.Job) error {
		_, shown, err := e.find(ctx, job.ID)
		if err == nil {
			rows = append(rows, shown)
		} else if !errors.Is(err, control.ErrNotFound) {
			return err
		}
		return nil
	})
	return api.Answer(api.ListOf[ExportStatus]{Rows: rows}, err)
}

func (e *Exports) delete(ctx context.Context, in *exportInput) (*struct{}, error) {
	job, _, err := e.find(ctx, in.ID)
	if err == nil {
		err = e.discard(ctx, job)
	}
	if err == nil { // a node that misses this finds the job gone at its next sweep
		_, _ = e.removeElsewhere(ctx, named{job.Project, job.ID})
	}
	if errors.Is(err, jobs.ErrBusy) {
		return nil, api.TryLater(http.StatusServiceUnavailable, "still_stopping", "the export has been asked to stop, and has yet to", stopPatience)
	}
	api.Describe(ctx, fmt.Sprint("export ", in.ID), "")
	return nil, api.Explain(err)
}

func (e *Exports) download(ctx context.Context, in *exportInput) (*huma.StreamResponse, error) {
	job, shown, err := e.find(ctx, in.ID)
	if err != nil {
		return nil, api.Explain(err)
	}
	if job.State != control.JobDone {
		return nil, api.NewProblem(http.StatusConflict, "not_done", cmp.Or(job.Cause, "the export has no file, since its job is "+string(job.State)))
	}
	if e.sizeOf(job) != shown.Bytes {
		return e.downloadElsewhere(ctx, job, shown.Result)
	}
	file, err := os.Open(e.path(job))
	if err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(response huma.Context) {
		defer func() { _ = file.Close() }() // it was only read
		r, w := humago.Unwrap(response)
		w.Header().Set("Content-Type", gzipType)
		w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s"`, shown.FileName))
		w.Header().Set("X-Accel-Buffering", "no")
		http.ServeContent(api.Impatient{ResponseWriter: w}, r, "", job.Finished, file)
	}}, nil
}

func (e *Exports) downloadElsewhere(ctx context.Context, job jobs.Job, done Result) (*huma.StreamResponse, error) {
	peer, found := e.holder(ctx, job, done)
	if !found || nodes.WasRelayed(ctx) {
		return nil, api.NewProblem(http.StatusGone, "file_gone", "the export's file is no longer on the server; export again")
	}
	return &huma.StreamResponse{Body: func(response huma.Context) {
		r, w := humago.Unwrap(response)
		if e.nodes.Relay(api.Impatient{ResponseWriter: w}, r, api.AccessFrom(ctx).Visit, peer) != nil {
			api.WriteProblem(w, api.TryLater(http.StatusServiceUnavailable, "node_unavailable", "the node that has the export's file cannot be reached", nodes.Lease))
		}
	}}, nil
}
