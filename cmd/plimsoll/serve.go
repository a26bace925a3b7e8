package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/plimsoll/plimsoll/internal/app"
)

type serveCommand struct {
	Settings app.Config `embed:""`
	Config   configFile `help:"A YAML file whose keys are the names of these flags." placeholder:"FILE"`
}

func (s *serveCommand) Run(ctx context.Context, c *console) error {
	slog.SetDefault(slog.New(slog.NewTextHandler(c.notes, nil)))
	return app.Run(ctx, s.Settings, version(), os.Stdout, c.notes)
}
