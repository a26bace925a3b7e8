package clickhousetest

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Host is an engine that runs until its test ends, unless it is killed.
type Host struct {
	Engine *engine.Engine
	Dir    string

	t       testing.TB
	stop    context.CancelFunc
	stopped chan struct{}
}

// AccountOf returns an account with a role, whose password is the same on every host that is given it.
func AccountOf(role schema.Role) engine.Account {
	return engine.Account{Name: role.Name, Password: rand.Text(), Grants: role.Grants, RowFilters: role.RowFilters, Settings: map[string]string{}}
}

// NewHost returns once the engine listens. Each of configuration is a file of its config.d.
func NewHost(t testing.TB, accounts []engine.Account, configuration ...string) *Host {
	t.Helper()
	h := &Host{Dir: t.TempDir(), t: t}
	library, err := engine.FindLibrary(t.Context(), os.Getenv("PLIMSOLL_ENGINE"), os.Stderr)
	if err == nil {
		h.Engine, err = engine.New(engine.Config{Library: library, Dir: h.Dir, Accounts: accounts})
	}
	if err != nil {
		t.Fatal(err)
	}
	h.Configure(configuration...)
	t.Cleanup(func() { h.stop(); <-h.stopped })
	h.Start()
	return h
}

// Configure writes the files of config.d, which the next start reads.
func (h *Host) Configure(configuration ...string) {
	h.t.Helper()
	err := os.MkdirAll(filepath.Join(h.Dir, "config.d"), 0o700)
	for i := 0; err == nil && i < len(configuration); i++ {
		err = os.WriteFile(filepath.Join(h.Dir, "config.d", fmt.Sprint(i, ".xml")), []byte(configuration[i]), 0o600)
	}
	if err != nil {
		h.t.Fatal(err)
	}
}

// Start runs the engine again after Kill.
func (h *Host) Start() {
	h.t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	h.stop, h.stopped = stop, make(chan struct{})
	go func() {
		defer close(h.stopped)
		defer stop()
		if err := h.Engine.Run(ctx); err != nil {
			h.t.Error(err)
		}
	}()
	if _, err := h.Engine.Address(ctx); err != nil {
		h.t.Fatal(err)
	}
}

// Kill ends the engine with SIGKILL, and keeps it down.
func (h *Host) Kill() {
	if pid := h.Engine.PID(); pid != 0 {
		_ = syscall.Kill(pid, syscall.SIGKILL) // fails only if it has just ended
	}
	h.stop()
	<-h.stopped
}

// Endpoint returns the way in for an account.
func (h *Host) Endpoint(account string) clickhouse.Endpoint {
	return clickhouse.Endpoint{Address: h.Engine.Address, Database: clickhouse.DefaultDatabase, User: account, Password: h.Engine.Password(account)}
}
