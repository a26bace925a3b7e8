package main

import (
	"context"

	"github.com/plimsoll/plimsoll/internal/engine"
)

type engineCommand struct{}

func (engineCommand) Run(ctx context.Context, c *console) error {
	library, err := engine.FindLibrary(ctx, "", c.notes)
	if err != nil {
		return err
	}
	return c.print(library)
}
