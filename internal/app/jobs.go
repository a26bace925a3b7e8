package app

import (
	"context"

	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/prices"
)

type jobWiring struct{ jobs *jobs.Runner }

func (s *server) wireJobs(context.Context, Config) error {
	s.jobs = jobs.New(s.store, s.storage.admin)
	s.jobs.RegisterRoutes(s.api)
	prices.NewRepricer(s.prices, s.jobs, s.storage.admin, s.spool, s.budgets).Register(s.api)
	s.whenReady = append(s.whenReady, s.jobs.Run)
	return nil
}
