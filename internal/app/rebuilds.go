package app

import "context"

type rebuildWiring struct{}

func (s *server) wireRebuilds(context.Context, Config) error { return nil }
