package lifecycle

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/schema"
)

type routes struct {
	expiry *Expiry
	store  *control.Store
	reads  explore.Routes
	turn   chan struct{} // held while measuring, since the account has few connections
}

// Register adds the routes that show what retention does, and what a change to it would.
func (e *Expiry) Register(reads explore.Routes, store *control.Store) {
	r, a := routes{e, store, reads, make(chan struct{}, 1)}, reads.Server.API
	huma.Register(a, api.Operation("preview-retention", http.MethodGet, api.ProjectPath+"/retention/preview", api.ProjectAdmin), r.preview)
	huma.Register(a, api.Operation("get-retention-status", http.MethodGet, api.ProjectPath+"/retention/status", api.AllServices), r.status)
	huma.Register(a, api.Operation("get-server-retention", http.MethodGet, api.ServerPath+"/retention", api.Operator), r.server)
}

func (r routes) measure(ctx context.Context, use func(context.Context, *gauge)) error {
	return r.reads.Guard(ctx, func(ctx context.Context) error {
		select {
		case r.turn <- struct{}{}:
			defer func() { <-r.turn }()
		case <-ctx.Done():
			return clickhouse.ErrOverloaded
		}
		g := newGauge(ctx, r.expiry.cluster, api.AccessFrom(ctx).Project.ID)
		use(ctx, g)
		return g.err
	})
}

// keptFrom is to the minute, which is as far as the indexes go.
func (k kind) keptFrom(retention control.Retention, now time.Time) time.Time {
	return now.Add(-k.retention(retention)).UTC().Truncate(time.Minute)
}

func (k kind) days(retention control.Retention) int { return int(k.retention(retention) / day) }

type proposal struct {
	api.InProject
	LogsDays      int `query:"logs_days" minimum:"1" maximum:"36500"`
	SpansDays     int `query:"spans_days" minimum:"1" maximum:"36500"`
	ErrorsDays    int `query:"errors_days" minimum:"1" maximum:"36500"`
	LLMDays       int `query:"llm_days" minimum:"1" maximum:"36500"`
	LLMBodiesDays int `query:"llm_bodies_days" minimum:"1" maximum:"36500"`
	ActivityDays  int `query:"activity_days" minimum:"1" maximum:"36500"`
	MetricsDays   int `query:"metrics_days" minimum:"1" maximum:"36500"`
	RollupsDays   int `query:"rollups_days" minimum:"1" maximum:"36500"`
}

// Resolve refuses a mistyped setting, whose preview would say that nothing is deleted.
func (*proposal) Resolve(ctx huma.Context) (unknown []error) {
	url := ctx.URL()
	given := url.Query()
	for _, parameter := range ctx.Operation().Parameters {
		given.Del(parameter.Name)
	}
	for name := range given {
		unknown = append(unknown, &huma.ErrorDetail{Location: "query." + name, Message: "unknown parameter"})
	}
	return unknown
}

func (p *proposal) appliedTo(r control.Retention) control.Retention {
	return control.Retention{
		LogsDays: cmp.Or(p.LogsDays, r.LogsDays), SpansDays: cmp.Or(p.SpansDays, r.SpansDays), ErrorsDays: cmp.Or(p.ErrorsDays, r.ErrorsDays),
		LLMDays: cmp.Or(p.LLMDays, r.LLMDays), LLMBodiesDays: cmp.Or(p.LLMBodiesDays, r.LLMBodiesDays),
		ActivityDays: cmp.Or(p.ActivityDays, r.ActivityDays), MetricsDays: cmp.Or(p.MetricsDays, r.MetricsDays), RollupsDays: cmp.Or(p.RollupsDays, r.RollupsDays),
	}
}

type (
	// RetentionPreview is what a change would delete that is kept now.
	RetentionPreview struct {
		Rows   []RetentionLoss `json:"rows" nullable:"false" doc:"One for each kind that would be kept for less time."`
		Issues int64           `json:"issues" doc:"Those that would have no events left, and go with their comments."`
	}
	// RetentionLoss is what it would delete of one kind.
	RetentionLoss struct {
		Kind     string    `json:"kind" enum:"logs,spans,errors,llm,llm_bodies,activity,metrics,rollups" doc:"Its setting is this name with _days."`
		Days     int       `json:"days"`
		NewDays  int       `json:"new_days"`
		KeptFrom time.Time `json:"kept_from" doc:"After the change."`
		Rows     int64     `json:"rows"`
		Bytes    *int64    `json:"bytes" doc:"An estimate; null if the account in ClickHouse may not read system.parts."`
	}
)

func (r routes) preview(ctx context.Context, in *proposal) (*api.Reply[RetentionPreview], error) {
	project, now := api.AccessFrom(ctx).Project, time.Now()
	current, proposed := project.Retention, in.appliedTo(project.Retention)
	preview := RetentionPreview{Rows: []RetentionLoss{}}
	err := r.measure(ctx, func(ctx context.Context, g *gauge) {
		for _, k := range kinds() {
			from, to := k.keptFrom(current, now), k.keptFrom(proposed, now)
			if !from.Before(to) {
				continue
			}
			rows := g.count(ctx, k, from, to)
			preview.Rows = append(preview.Rows, RetentionLoss{k.name, k.days(current), k.days(proposed), to, rows, g.bytes(k, rows)})
			if k.targets[0].table == schema.Errors && g.err == nil {
				preview.Issues, g.err = r.store.CountIssuesBefore(ctx, project.ID, to)
			}
		}
	})
	return api.Answer(preview, err)
}

type (
	// ExpiryProgress is how the deleting of all projects' rows has fared since the server started.
	ExpiryProgress struct {
		LastRun  *time.Time `json:"last_run" doc:"When it last left nothing to delete."`
		Deleting bool       `json:"deleting"`
		Failure  string     `json:"failure,omitempty" doc:"Why it last failed, until it succeeds. It is tried again by itself."`
	}
	// RetentionStatus is what a project has stored, against what it should.
	RetentionStatus struct {
		Rows []RetentionApplied `json:"rows" nullable:"false"`
		ExpiryProgress
		DeletedEarlyBefore time.Time `json:"deleted_early_before,omitzero" required:"false" doc:"Logs, spans, errors, LLM bodies and metrics before this were deleted for lack of disk."`
	}
	// RetentionApplied is that for one kind.
	RetentionApplied struct {
		Kind        string     `json:"kind" enum:"logs,spans,errors,llm,llm_bodies,activity,metrics,rollups" doc:"Its setting is this name with _days."`
		Days        int        `json:"days" doc:"In force, which for llm_bodies and rollups may differ from the setting."`
		KeptFrom    time.Time  `json:"kept_from"`
		Oldest      *time.Time `json:"oldest" doc:"The start of the UTC day of the oldest stored row."`
		Rows        int64      `json:"rows" doc:"All that are stored."`
		Bytes       *int64     `json:"bytes" doc:"An estimate; null if the account in ClickHouse may not read system.parts."`
		ExpiredRows int64      `json:"expired_rows" doc:"Those that reads hide. They are deleted once their whole day, or month, has expired."`
		OverdueRows int64      `json:"overdue_rows" doc:"Those among them whose day or month has."`
	}
)

func showProgress(s State, explain func(error) string) ExpiryProgress {
	shown := ExpiryProgress{Deleting: s.Deleting}
	if !s.LastRun.IsZero() {
		shown.LastRun = new(s.LastRun.UTC())
	}
	if s.Failure != nil {
		shown.Failure = explain(s.Failure)
	}
	return shown
}

func explainToTenant(failure error) string {
	return cmp.Or(jobs.SortOf(failure), "expired rows could not be deleted; the server's log has the cause")
}

func (r routes) status(ctx context.Context, _ *api.InProject) (*api.Reply[RetentionStatus], error) {
	retention, now := api.AccessFrom(ctx).Project.Retention, time.Now()
	status := RetentionStatus{ExpiryProgress: showProgress(r.expiry.State(), explainToTenant)}
	err := r.measure(ctx, func(ctx context.Context, g *gauge) {
		for _, k := range kinds() {
			a := RetentionApplied{Kind: k.name, Days: k.days(retention), KeptFrom: k.keptFrom(retention, now), Rows: g.count(ctx, k, time.Time{}, time.Time{})}
			if a.Bytes = g.bytes(k, a.Rows); a.Rows > 0 {
				a.Oldest, a.ExpiredRows = new(g.oldestDay(ctx, k)), g.count(ctx, k, time.Time{}, a.KeptFrom)
			}
			if a.ExpiredRows > 0 {
				a.OverdueRows = g.count(ctx, k, time.Time{}, k.start(a.KeptFrom))
			}
			status.Rows = append(status.Rows, a)
		}
	})
	if err == nil {
		status.DeletedEarlyBefore, err = r.store.DeletedEarlyBefore(ctx)
	}
	return api.Answer(status, err)
}

type (
	// ServerRetention is how expiry fares, and what a lack of disk has cost.
	ServerRetention struct {
		ExpiryProgress
		KeepFreePercent int          `json:"keep_free_percent" doc:"The value of --disk-keep-free. With 0, nothing is deleted early."`
		Shortage        string       `json:"shortage,omitempty" doc:"Why that share is not free."`
		EarlyDeletions  []DeletedDay `json:"early_deletions" nullable:"false" doc:"The latest 400, newest first."`
	}
	// DeletedDay is one that was deleted early.
	DeletedDay struct {
		Day   time.Time `json:"day"`
		Time  time.Time `json:"time" doc:"When it was deleted."`
		Rows  int64     `json:"rows"`
		Bytes int64     `json:"bytes"`
	}
)

func (r routes) server(ctx context.Context, _ *struct{}) (*api.Reply[ServerRetention], error) {
	state := r.expiry.State()
	deletions, err := r.store.EarlyDeletions(ctx)
	shown := ServerRetention{
		ExpiryProgress: showProgress(state, error.Error), KeepFreePercent: r.expiry.disk.KeepFreePercent,
		EarlyDeletions: api.ShowAll(deletions, func(d control.EarlyDeletion) DeletedDay { return DeletedDay(d) }).Rows,
	}
	if state.Shortage != nil {
		shown.Shortage = state.Shortage.Error()
	}
	return api.Answer(shown, err)
}
