package app

import "context"

type erasureWiring struct{}

func (s *server) wireErasure(context.Context, Config) error { return nil }
