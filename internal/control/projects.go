package control

import (
	"context"
	"fmt"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	projectsCounter  = "projects"
	maxRetentionDays = 36500
	day              = 24 * time.Hour
)

// Project is a tenant.
type Project struct {
	ID           event.ProjectID
	Name         string
	Limits       Limits
	Retention    Retention
	Organisation OrganisationID
	Created      time.Time
	Demo         bool // the demo sends to it
}

// Retention says how long a project's records are kept.
type Retention struct {
	LogsDays, SpansDays, ErrorsDays int
	// The bodies of LLM calls go with their calls, if that is sooner.
	LLMDays, LLMBodiesDays int
	// DiscardsLLMBodies keeps new bodies from being stored.
	DiscardsLLMBodies bool
	// RollupsDays applies to the figures of services. They stay at least as long as their spans.
	RollupsDays  int
	ActivityDays int
	MetricsDays  int
}

// Days returns the retention of a signal's records.
func (r Retention) Days(signal event.Signal) int {
	switch signal {
	case event.Spans:
		return r.SpansDays
	case event.Errors:
		return r.ErrorsDays
	case event.Calls:
		return r.LLMDays
	case event.Bodies:
		return min(r.LLMBodiesDays, r.LLMDays)
	case event.Activities:
		return r.ActivityDays
	case event.Metrics:
		return r.MetricsDays
	default:
		return r.LogsDays
	}
}

// Of returns Days as a duration.
func (r Retention) Of(signal event.Signal) time.Duration { return time.Duration(r.Days(signal)) * day }

// OfRollups returns how long the figures of services are kept.
func (r Retention) OfRollups() time.Duration {
	return time.Duration(max(r.RollupsDays, r.SpansDays)) * day
}

// Limits keep one project's flood from slowing the others.
type Limits struct {
	IngestBytesPerSecond int64 // of decompressed bodies; 0 is no limit
	SpoolSharePercent    int
	ConcurrentReads      int
	ReadsPerMinute       int // 0 is no limit
	ActiveSeries         int // the most series of metrics that may be receiving samples
}

// Check returns why a project cannot be saved.
func (p Project) Check() error {
	for _, setting := range []struct {
		name               string
		value, least, most int64
	}{
		{"logs_days", int64(p.Retention.LogsDays), 1, maxRetentionDays},
		{"spans_days", int64(p.Retention.SpansDays), 1, maxRetentionDays},
		{"errors_days", int64(p.Retention.ErrorsDays), 1, maxRetentionDays},
		{"llm_days", int64(p.Retention.LLMDays), 1, maxRetentionDays},
		{"llm_bodies_days", int64(p.Retention.LLMBodiesDays), 1, maxRetentionDays},
		{"activity_days", int64(p.Retention.ActivityDays), 1, maxRetentionDays},
		{"metrics_days", int64(p.Retention.MetricsDays), 1, maxRetentionDays},
		{"rollups_days", int64(p.Retention.RollupsDays), 1, maxRetentionDays},
		{"ingest_bytes_per_second", p.Limits.IngestBytesPerSecond, 0, 1e12},
		{"spool_share_percent", int64(p.Limits.SpoolSharePercent), 1, 100},
		{"concurrent_reads", int64(p.Limits.ConcurrentReads), 1, 1000},
		{"reads_per_minute", int64(p.Limits.ReadsPerMinute), 0, 1e6},
		{"active_series", int64(p.Limits.ActiveSeries), 1, 1e8},
	} {
		if setting.value < setting.least || setting.value > setting.most {
			return InField(setting.name, invalid("must be from %d to %d, not %d", setting.least, setting.most, setting.value))
		}
	}
	return checkName(p.Name)
}

// Projects reads every project from the database, in order of id. An unreadable row is an error.
func (s *Store) Projects(ctx context.Context) ([]Project, error) { return readProjects(ctx, s.read) }

// CreateProject adds a project with the default limits and retention, under an id never used before.
func (s *Store) CreateProject(ctx context.Context, organisation OrganisationID, name string) (project Project, err error) {
	err = s.change(ctx, func(q *rows.Queries) error {
		project, err = addProject(ctx, q, organisation, name)
		return err
	})
	return project, err
}

// UpdateProject stores what edit does to a project's name, limits and retention, and returns the result.
func (s *Store) UpdateProject(ctx context.Context, id event.ProjectID, edit func(*Project)) (project Project, err error) {
	err = s.change(ctx, func(q *rows.Queries) error {
		if project, err = readProject(ctx, q, id); err != nil {
			return err
		}
		edit(&project)
		return saveProject(ctx, q, project)
	})
	return project, err
}

func addProject(ctx context.Context, q *rows.Queries, organisation OrganisationID, name string) (Project, error) {
	id, err := nextID(ctx, q, projectsCounter)
	if err != nil {
		return Project{}, err
	}
	project := newProject(event.ProjectID(id), organisation, name)
	return project, saveProject(ctx, q, project)
}

func newProject(id event.ProjectID, organisation OrganisationID, name string) Project {
	return Project{
		ID:           id,
		Name:         name,
		Limits:       Limits{SpoolSharePercent: 50, ConcurrentReads: 4, ActiveSeries: 1_000_000},
		Retention:    Retention{LogsDays: 30, SpansDays: 14, ErrorsDays: 30, LLMDays: 365, LLMBodiesDays: 30, RollupsDays: 400, ActivityDays: 365, MetricsDays: 90},
		Organisation: organisation,
		Created:      now(),
	}
}

func saveProject(ctx context.Context, q *rows.Queries, p Project) error {
	if err := p.Check(); err != nil {
		return err
	}
	return q.SaveProject(ctx, rows.SaveProjectParams{
		ID:                   int64(p.ID),
		OrganisationID:       int64(p.Organisation),
		Name:                 p.Name,
		CreatedAt:            p.Created.Unix(),
		LogsDays:             int64(p.Retention.LogsDays),
		SpansDays:            int64(p.Retention.SpansDays),
		ErrorsDays:           int64(p.Retention.ErrorsDays),
		LlmDays:              int64(p.Retention.LLMDays),
		LlmBodiesDays:        int64(p.Retention.LLMBodiesDays),
		DiscardsLlmBodies:    p.Retention.DiscardsLLMBodies,
		ActivityDays:         int64(p.Retention.ActivityDays),
		MetricsDays:          int64(p.Retention.MetricsDays),
		RollupsDays:          int64(p.Retention.RollupsDays),
		IngestBytesPerSecond: p.Limits.IngestBytesPerSecond,
		SpoolSharePercent:    int64(p.Limits.SpoolSharePercent),
		ConcurrentReads:      int64(p.Limits.ConcurrentReads),
		ReadsPerMinute:       int64(p.Limits.ReadsPerMinute),
		ActiveSeries:         int64(p.Limits.ActiveSeries),
	})
}

func readProject(ctx context.Context, q *rows.Queries, id event.ProjectID) (Project, error) {
	row, err := found(q.Project(ctx, int64(id)))
	if err != nil {
		return Project{}, fmt.Errorf("read project %d: %w", id, err)
	}
	return projectFromRow(row)
}

func readProjects(ctx context.Context, q *rows.Queries) ([]Project, error) {
	stored, err := q.Projects(ctx)
	if err != nil {
		return nil, fmt.Errorf("read projects: %w", err)
	}
	return convertAll(stored, projectFromRow)
}

func projectFromRow(row rows.Project) (Project, error) {
	project := Project{
		ID:   event.ProjectID(row.ID),
		Name: row.Name,
		Limits: Limits{
			IngestBytesPerSecond: row.IngestBytesPerSecond,
			SpoolSharePercent:    int(row.SpoolSharePercent),
			ConcurrentReads:      int(row.ConcurrentReads),
			ReadsPerMinute:       int(row.ReadsPerMinute),
			ActiveSeries:         int(row.ActiveSeries),
		},
		Retention: Retention{
			LogsDays: int(row.LogsDays), SpansDays: int(row.SpansDays), ErrorsDays: int(row.ErrorsDays), RollupsDays: int(row.RollupsDays),
			LLMDays: int(row.LlmDays), LLMBodiesDays: int(row.LlmBodiesDays), DiscardsLLMBodies: row.DiscardsLlmBodies,
			ActivityDays: int(row.ActivityDays), MetricsDays: int(row.MetricsDays),
		},
		Organisation: OrganisationID(row.OrganisationID),
		Created:      fromUnix(row.CreatedAt),
		Demo:         row.Demo,
	}
	if err := project.Check(); err != nil {
		// Not wrapped: damage to the database is no mistake of the caller's.
		return Project{}, fmt.Errorf("the row of project %d is damaged: %s", row.ID, err.Error())
	}
	return project, nil
}
