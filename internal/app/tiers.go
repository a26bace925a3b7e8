package app

import "context"

// Tiers is a group of settings.
type Tiers struct{}

type tierWiring struct{}

func (s *server) wireTiers(context.Context, Config) error { return nil }
