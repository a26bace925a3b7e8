package app

import (
	"context"

	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/exports"
	"github.com/plimsoll/plimsoll/internal/rollups"
)

type rebuildWiring struct {
	rollups *rollups.Rollups
	exports *exports.Exports
}

func (s *server) wireRebuilds(_ context.Context, config Config) error {
	s.rollups = rollups.New(s.storage.admin, s.store, s.spool, s.jobs)
	s.rollups.Register(s.api)
	s.exports = exports.New(exports.Config{
		Dir: s.folder.path("exports"), Store: s.store, Runner: s.jobs, Reads: s.reads,
		Sources:      []explore.Exporter{s.logs, s.spans, s.issues, s.calls, s.activity},
		ProjectBytes: int64(config.ExportSize), FreeShare: float64(config.Disk.DiskKeepFree) / 100,
	})
	s.exports.Register()
	s.always = append(s.always, s.exports.Run)
	return nil
}
