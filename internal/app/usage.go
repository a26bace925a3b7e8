package app

import (
	"context"

	"github.com/plimsoll/plimsoll/internal/usage"
)

func (s *server) wireUsage(context.Context, Config) error {
	usage.NewMeter(s.storage.admin, s.storage.reader, s.store, s.tally).Register(s.reads)
	return nil
}
