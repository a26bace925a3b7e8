package app

import "context"

// Health is a group of settings.
type Health struct{}

type doctorWiring struct{}

func (s *server) wireDoctor(context.Context, Config) error { return nil }
