package app

import "context"

func (s *server) wireUsage(context.Context, Config) error { return nil }
