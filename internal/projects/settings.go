package projects

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

type (
	// ProjectLimits are shown whole. In a request, one that is left out stays as it is.
	ProjectLimits struct {
		IngestBytesPerSecond *int64 `json:"ingest_bytes_per_second,omitempty" doc:"Of decompressed bodies; 0 is no limit."`
		SpoolSharePercent    *int   `json:"spool_share_percent,omitempty" doc:"The most of the spool that the project may fill."`
		ConcurrentReads      *int   `json:"concurrent_reads,omitempty"`
		ReadsPerMinute       *int   `json:"reads_per_minute,omitempty" doc:"0 is no limit."`
		ActiveSeries         *int   `json:"active_series,omitempty" doc:"The most series of metrics that may be receiving samples. Past it, new series are refused."`
	}
	// ProjectRetention is shown and changed as ProjectLimits are.
	ProjectRetention struct {
		LogsDays    *int `json:"logs_days,omitempty" doc:"From 1 to 36500."`
		SpansDays   *int `json:"spans_days,omitempty" doc:"From 1 to 36500."`
		ErrorsDays  *int `json:"errors_days,omitempty" doc:"For the events of issues. From 1 to 36500."`
		RollupsDays *int `json:"rollups_days,omitempty" doc:"For the figures of services, which stay at least as long as spans. From 1 to 36500."`

		LLMDays          *int  `json:"llm_days,omitempty" doc:"For LLM calls, with their tokens and costs. From 1 to 36500."`
		LLMBodiesDays    *int  `json:"llm_bodies_days,omitempty" doc:"For their requests and responses, which stay no longer than the calls. From 1 to 36500."`
		DiscardLLMBodies *bool `json:"discard_llm_bodies,omitempty" doc:"Store no new requests or responses."`

		ActivityDays *int `json:"activity_days,omitempty" doc:"For the activity of customers. From 1 to 36500."`
		MetricsDays  *int `json:"metrics_days,omitempty" doc:"From 1 to 36500."`
	}
)

type limitsInProject struct {
	api.InProject
	Body ProjectLimits
}

type retentionInProject struct {
	api.InProject
	Body ProjectRetention
}

// ShowLimits gives every setting.
func ShowLimits(l control.Limits) ProjectLimits {
	return ProjectLimits{&l.IngestBytesPerSecond, &l.SpoolSharePercent, &l.ConcurrentReads, &l.ReadsPerMinute, &l.ActiveSeries}
}

// ShowRetention gives every setting.
func ShowRetention(r control.Retention) ProjectRetention {
	return ProjectRetention{&r.LogsDays, &r.SpansDays, &r.ErrorsDays, &r.RollupsDays, &r.LLMDays, &r.LLMBodiesDays, &r.DiscardsLLMBodies, &r.ActivityDays, &r.MetricsDays}
}

// Change sets those that are given.
func (l ProjectLimits) Change(p *control.Project) {
	setIfGiven(&p.Limits.IngestBytesPerSecond, l.IngestBytesPerSecond)
	setIfGiven(&p.Limits.SpoolSharePercent, l.SpoolSharePercent)
	setIfGiven(&p.Limits.ConcurrentReads, l.ConcurrentReads)
	setIfGiven(&p.Limits.ReadsPerMinute, l.ReadsPerMinute)
	setIfGiven(&p.Limits.ActiveSeries, l.ActiveSeries)
}

// Change sets those that are given.
func (r ProjectRetention) Change(p *control.Project) {
	setIfGiven(&p.Retention.LogsDays, r.LogsDays)
	setIfGiven(&p.Retention.SpansDays, r.SpansDays)
	setIfGiven(&p.Retention.ErrorsDays, r.ErrorsDays)
	setIfGiven(&p.Retention.RollupsDays, r.RollupsDays)
	setIfGiven(&p.Retention.LLMDays, r.LLMDays)
	setIfGiven(&p.Retention.LLMBodiesDays, r.LLMBodiesDays)
	setIfGiven(&p.Retention.DiscardsLLMBodies, r.DiscardLLMBodies)
	setIfGiven(&p.Retention.ActivityDays, r.ActivityDays)
	setIfGiven(&p.Retention.MetricsDays, r.MetricsDays)
}

func setIfGiven[Value any](setting, given *Value) {
	if given != nil {
		*setting = *given
	}
}

func getLimits(ctx context.Context, _ *api.InProject) (*api.Reply[ProjectLimits], error) {
	return api.Answer(ShowLimits(api.AccessFrom(ctx).Project.Limits), nil)
}

func (r routes) setLimits(ctx context.Context, in *limitsInProject) (*api.Reply[ProjectLimits], error) {
	updated, err := r.update(ctx, in.Body.Change)
	describeChange(ctx, ShowLimits(api.AccessFrom(ctx).Project.Limits), ShowLimits(updated.Limits))
	return api.Answer(ShowLimits(updated.Limits), err)
}

func getRetention(ctx context.Context, _ *api.InProject) (*api.Reply[ProjectRetention], error) {
	return api.Answer(ShowRetention(api.AccessFrom(ctx).Project.Retention), nil)
}

func (r routes) setRetention(ctx context.Context, in *retentionInProject) (*api.Reply[ProjectRetention], error) {
	updated, err := r.update(ctx, in.Body.Change)
	describeChange(ctx, ShowRetention(api.AccessFrom(ctx).Project.Retention), ShowRetention(updated.Retention))
	return api.Answer(ShowRetention(updated.Retention), err)
}

// describeChange tells the audit log which settings differ, by their names in the API.
func describeChange[Settings ProjectLimits | ProjectRetention](ctx context.Context, before, after Settings) {
	var changes []string
	for field, value := range reflect.ValueOf(after).Fields() {
		if was := reflect.ValueOf(before).FieldByIndex(field.Index).Elem(); !was.Equal(value.Elem()) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			changes = append(changes, fmt.Sprintf("%s from %v to %v", name, was, value.Elem()))
		}
	}
	api.Describe(ctx, api.AccessFrom(ctx).Project.Name, strings.Join(changes, ", "))
}
