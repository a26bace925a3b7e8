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
		shards, err := s.storage.cluster.Shards(ctx)
		if err != nil {
			return nil, err
		}
		found := map[event.ProjectID]control.Retention{}
		var kept control.Retention
		for table, days := range map[*schema.Table]*int{
			schema.Logs: &kept.LogsDays, schema.Spans: &kept.SpansDays, schema.SpanRollups: &kept.RollupsDays,
			schema.Errors: &kept.ErrorsDays, schema.Calls: &kept.LLMDays, schema.Bodies: &kept.LLMBodiesDays, schema.Activity: &kept.ActivityDays,
			schema.MetricSeries: &kept.MetricsDays,
		} {
			longest := "max(retention_class)"
			if table == schema.SpanRollups { // which has no class to tell its retention, so it keeps what it has
				longest = "dateDiff('day', min(minute), now()) + 1"
			}
			sql := fmt.Sprintf("SELECT project, toInt64(%s) FROM %s WHERE project != 0 GROUP BY project", longest, table.Name)
			if err := clickhouse.QueryEach(ctx, shards, clickhouse.Statement{Name: "adopt", SQL: sql}, func(row clickhouse.Row) error {
				project := event.ProjectID(row.Int(0))
				kept = found[project]
				*days = max(*days, int(row.Int(1)))
				found[project] = kept
				return nil
			}); err != nil {
				return nil, err
			}
		}
		for project := range found {
			slog.Warn("ClickHouse has rows from before this data folder; check their project's name, keys and retention", "project", project)
		}
		return found, nil
	})
}
