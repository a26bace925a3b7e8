package app

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/erasure"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/tiers"
)

func (s *server) wireErasure(config Config) {
	erasure.Register(erasure.Config{
		Store: s.store, Tally: s.tally, Spool: s.spools, Nodes: s.nodes, Cluster: s.storage.cluster, Jobs: s.jobs, Reads: s.reads,
		Sources: []erasure.Source{
			erasure.SourceOf(s.logs.Signal), erasure.SourceOf(s.spans.Signal), erasure.SourceOf(s.issues.Signal),
			erasure.SourceOf(s.calls.Signal), erasure.SourceOf(s.activity.Signal),
		},
		Alerts: s.alerts, Budgets: s.budgets, Customers: s.portal, Rollups: s.rollups, Exports: s.exports,
		ForgetSeries: func(project event.ProjectID) {
			s.series.Forget(project)
			s.gate.ForgetSeries(project)
		},
		AwaitSpooled: s.proxy.AwaitRecorded,
		Sweep: func(ctx context.Context) error {
			if err := s.tiers.Settle(ctx); err != nil || s.storage.engine == nil {
				return err
			}
			return s.storage.engine.ClearLog()
		},
		Beyond: func(project event.ProjectID) []erasure.Remnant { return s.beyondErasure(config, project) },
		SettingOf: func(project control.Project) string {
			switch syslog := config.Syslog; {
			case s.kafka.Feeds(project.ID):
				return "its Kafka source"
			case syslog.Project == project.ID && syslog.UDP+syslog.TCP+syslog.TLS != "":
				return "syslog, or with another --syslog-project"
			case project.Demo && config.Demo:
				return "--demo"
			}
			return ""
		},
	})
}

// beyondErasure is shown to a project's admins, so it gives no address or path.
func (s *server) beyondErasure(config Config, project event.ProjectID) (remains []erasure.Remnant) {
	add := func(applies bool, code, text string) {
		if applies {
			remains = append(remains, erasure.Remnant{Code: code, Text: text})
		}
	}
	var times []time.Time
	for _, destination := range s.backups.Held() {
		for _, backup := range destination.Backups {
			times = append(times, backup.Time)
		}
	}
	backups := "This server knows of no backup. Any copy of its data that was made in another way still holds what is erased."
	if len(times) > 0 {
		backups = fmt.Sprintf("Backups still hold what is erased, and a restore brings it back. This server knows of %d, the latest from %s. An operator can make a new one and prune the others.",
			len(times), slices.MaxFunc(times, time.Time.Compare).UTC().Format(time.RFC3339))
	}
	add(true, "backups", backups)
	add(s.kafka.Feeds(project), "kafka", "Kafka's topics keep their records. A replay passes over those whose logs were erased, but records that have yet to be read are stored.")
	add(slices.ContainsFunc(s.tiers.Problems(), func(p tiers.BucketProblem) bool { return p.Code == "versioned" }), "bucket_versions",
		"The bucket keeps earlier versions of deleted objects, until an operator removes them.")
	quarantined, _ := os.ReadDir(s.folder.path("clickhouse/quarantine"))
	add(len(quarantined) > 0, "quarantine", "Copies of parts that plimsoll doctor --fix has moved aside stay until an operator deletes them.")
	add(s.folder.hasLeftEvents(), "left_events", "The copy of the events from before their move to a ClickHouse server stays until an operator deletes it.")
	add(s.storage.engine == nil, "clickhouse_logs", "The ClickHouse server's own logs, and its backups, may quote earlier searches for what is erased.")
	add(s.nodes.Shared() && s.storage.engine == nil, "former_nodes", "The data folder of a node that has left or was given up may still hold exports and the rows of its spool.")
	add(config.Database != "", "postgresql", "PostgreSQL's write-ahead log, its statistics, its own backups, and rows that an older transaction there still sees may hold what is erased.")
	return remains
}
