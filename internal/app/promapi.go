package app

import (
	"context"

	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/metrics"
	"github.com/plimsoll/plimsoll/internal/promapi"
	"github.com/plimsoll/plimsoll/internal/query"
)

func (s *server) wirePromQL(reads explore.Routes) {
	engine := promapi.New(promapi.Config{
		Stored: s.series.Stepwise, TooMuch: metrics.ErrTooMuch, Reader: s.storage.reader, Project: s.store.Project,
		Metadata: func(ctx context.Context, scope query.Scope) (map[string]promapi.Metadata, error) {
			all, err := s.series.Metadata(ctx, scope)
			byName := make(map[string]promapi.Metadata, len(all))
			for _, m := range all {
				byName[m.Name] = promapi.Metadata{Type: m.Type, Help: m.Help, Unit: m.Unit}
			}
			return byName, err
		},
	})
	engine.Register(reads)
	s.promql = engine
}
