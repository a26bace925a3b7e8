package app

import "context"

// Backups is a group of settings.
type Backups struct{}

type backupWiring struct{}

func (s *server) wireBackups(context.Context, Config) error { return nil }
