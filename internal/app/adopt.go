package app

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// adopt handles a new row store in front of old tables. Without it, a new project could get an old
// one's id and see its rows, and default retention could delete rows that were meant to stay longer.
func (s *server) adopt(ctx context.Context) error {
	return s.store.AdoptOnce(ctx, func() (map[event.ProjectID]control.Retention, error) {
		found := map[event.ProjectID]control.Retention{}
		sql := fmt.Sprintf("SELECT project, max(retention_class) FROM %s WHERE project != 0 GROUP BY project", schema.Logs.Name)
		err := s.storage.admin.Query(ctx, clickhouse.Statement{Name: "adopt", SQL: sql}, func(row clickhouse.Row) error {
			slog.Warn("ClickHouse has rows from before this data folder; check their project's name, keys and retention", "project", row.Int(0))
			found[event.ProjectID(row.Int(0))] = control.Retention{LogsDays: int(row.Int(1))}
			return nil
		})
		return found, err
	})
}
