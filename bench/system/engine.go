package system

import (
	"context"
	"errors"
	"os"

	"github.com/plimsoll/plimsoll/internal/engine"
)

// hosted is the engine that Plimsoll embeds, as a server.
type hosted struct {
	*engine.Engine
	stop func() error
}

// host returns once the engine listens. That outlasts an interrupt, until what uses it has stopped.
func host(ctx context.Context, dir string, accounts []engine.Account) (h hosted, _ error) {
	library, err := engine.FindLibrary(ctx, "", os.Stderr)
	if err == nil {
		h.Engine, err = engine.New(engine.Config{Library: library, Dir: dir, Accounts: accounts})
	}
	if err != nil {
		return h, err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	starting, giveUp := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() {
		defer giveUp()
		ended <- h.Run(running)
	}()
	h.stop = func() error { stop(); return <-ended }
	if _, err := h.Address(starting); err != nil {
		return h, errors.Join(err, h.stop())
	}
	return h, nil
}
