package app

import "context"

// Disk is a group of settings.
type Disk struct{}

type retentionWiring struct{}

func (s *server) wireRetention(context.Context, Config) error { return nil }
