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
		// A rollup has no class to tell its retention, so it keeps what it has.
		sql := fmt.Sprintf(`SELECT project, toInt64(max(logs)), toInt64(max(spans)), toInt64(max(rollups)), toInt64(max(errors)) FROM (
	SELECT project, max(retention_class) AS logs, 0 AS spans, 0 AS rollups, 0 AS errors FROM %s GROUP BY project
	UNION ALL SELECT project, 0, max(retention_class), 0, 0 FROM %s GROUP BY project
	UNION ALL SELECT project, 0, 0, dateDiff('day', min(minute), now()) + 1, 0 FROM %s GROUP BY project
	UNION ALL SELECT project, 0, 0, 0, max(retention_class) FROM %s GROUP BY project
) WHERE project != 0 GROUP BY project`, schema.Logs.Name, schema.Spans.Name, schema.SpanRollups.Name, schema.Errors.Name)
		err := s.storage.admin.Query(ctx, clickhouse.Statement{Name: "adopt", SQL: sql}, func(row clickhouse.Row) error {
			slog.Warn("ClickHouse has rows from before this data folder; check their project's name, keys and retention", "project", row.Int(0))
			found[event.ProjectID(row.Int(0))] = control.Retention{
				LogsDays: int(row.Int(1)), SpansDays: int(row.Int(2)), RollupsDays: int(row.Int(3)), ErrorsDays: int(row.Int(4)),
			}
			return nil
		})
		return found, err
	})
}
