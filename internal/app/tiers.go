package app

import (
	"context"

	"github.com/plimsoll/plimsoll/internal/tiers"
)

// Tiers is a group of settings.
type Tiers struct{}

type tierWiring struct{ tiers *tiers.Tiers }

func (s *server) wireTiers(context.Context, Config) error {
	s.tiers = &tiers.Tiers{}
	s.tiers.Register(s.api)
	return nil
}
