package activity

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
)

// Projects is the part of control.Store that a customer's reads use. It answers from memory.
type Projects interface {
	Project(event.ProjectID) (control.Project, bool)
	ActivitySettings(event.ProjectID) *control.ActivitySettings
}

// Reads answers a customer, each time with one bounded query. Its problems say nothing of what is behind it.
type Reads struct {
	reader   *clickhouse.Reader
	projects Projects
	ready    <-chan struct{}
}

// NewReads starts no read until ready is closed.
func NewReads(reader *clickhouse.Reader, projects Projects, ready <-chan struct{}) *Reads {
	return &Reads{reader, projects, ready}
}

func (r *Reads) scope(viewer event.Viewer, now time.Time) (query.Scope, error) {
	project, known := r.projects.Project(viewer.Project)
	if !known || viewer.Customer == "" {
		return query.Scope{}, api.NewProblem(http.StatusNotFound, "not_found", "there is no such customer")
	}
	return query.NewViewerScope(viewer, project.Retention.Of(event.Activities), now), nil
}

func (r *Reads) read(ctx context.Context, scope query.Scope, statement clickhouse.Statement, visit func(clickhouse.Row) error) (err error) {
	ctx, cancel := r.reader.WithDeadline(ctx)
	defer cancel()
	select {
	case <-r.ready:
		err = r.reader.Read(ctx, scope.Lock(), statement, visit)
	case <-ctx.Done():
		err = clickhouse.ErrUnavailable
	}
	if !clickhouse.Transient(err) {
		return err
	}
	if !errors.Is(err, clickhouse.ErrUnavailable) { // an outage is logged by others, and once
		slog.WarnContext(ctx, "a customer's read failed", "project", scope.Lock().Project, "read", statement.Name, "cause", err)
	}
	return api.TryLater(http.StatusServiceUnavailable, "unavailable", "activity cannot be shown right now; try again shortly", time.Second)
}

func invalid(detail string) error {
	return api.NewProblem(http.StatusBadRequest, "invalid_request", detail)
}
