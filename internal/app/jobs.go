package app

import (
	"context"

	"github.com/plimsoll/plimsoll/internal/prices"
)

type jobWiring struct{}

func (s *server) wireJobs(context.Context, Config) error {
	repricer := prices.NewRepricer(s.prices, s.storage.admin, s.spool, s.budgets)
	repricer.Register(s.api)
	s.whenReady = append(s.whenReady, repricer.Run)
	return nil
}
