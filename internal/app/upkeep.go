package app

import (
	"context"

	"github.com/plimsoll/plimsoll/internal/backup"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/exports"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/lifecycle"
	"github.com/plimsoll/plimsoll/internal/prices"
	"github.com/plimsoll/plimsoll/internal/rollups"
	"github.com/plimsoll/plimsoll/internal/tiers"
	"github.com/plimsoll/plimsoll/internal/usage"
)

// upkeep is the parts that look after what is stored.
type upkeep struct {
	jobs    *jobs.Runner
	rollups *rollups.Rollups
	exports *exports.Exports
	tiers   *tiers.Tiers
	expiry  *lifecycle.Expiry
	backups *backup.Backups

	departing *storage // nil unless the events are to move from it to a server
}

func (s *server) wireJobs() {
	s.jobs = jobs.New(s.store, s.storage.cluster)
	s.jobs.RegisterRoutes(s.api)
	prices.NewRepricer(s.prices, s.jobs, s.storage.cluster, s.spools.Live(), s.budgets).Register(s.api)
	s.whenReady = append(s.whenReady, s.nodes.Leading(s.jobs.Run))
}

func (s *server) wireUpkeep(ctx context.Context, config Config) error {
	s.rollups = rollups.New(s.storage.cluster, s.store, s.spools, s.jobs)
	s.rollups.Register(s.api)
	usage.NewMeter(s.storage.cluster, s.storage.reader, s.store, s.tally).Register(s.reads)
	s.wireExports(config)
	s.wireTiers()
	s.wireErasure(config)
	if err := s.wireRetention(config); err != nil {
		return err
	}
	if err := s.wireBackups(ctx, config); err != nil {
		return err
	}
	return s.wireDoctor(ctx, config)
}

func (s *server) wireExports(config Config) {
	s.exports = exports.New(exports.Config{
		Dir: s.folder.path("exports"), Store: s.store, Runner: s.jobs, Nodes: s.nodes, Reads: s.reads,
		Sources:      []explore.Exporter{s.logs, s.spans, s.issues, s.calls, s.activity},
		ProjectBytes: int64(config.ExportSize), FreeShare: float64(config.Disk.DiskKeepFree) / 100,
	})
	s.exports.Register()
	s.always = append(s.always, s.exports.Run)
}
