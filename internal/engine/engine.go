// Package engine obtains the embedded ClickHouse and keeps it running as a child process.
package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// Config describes an engine.
type Config struct {
	Library  string
	Dir      string
	Accounts []Account
	Logger   *slog.Logger
	Bucket   *Bucket // nil if all parts are local
}

// BucketDisk names the disk, and the volume of the default policy, that a Bucket adds.
const BucketDisk = "s3"

// Bucket is an S3 service on loopback that parts can be moved to.
type Bucket struct {
	Endpoint, AccessKey string
	// Pointers is the folder of the small files that name each file's objects.
	Pointers   string
	Cache      string
	CacheBytes int64
	// Serve runs from before the engine's first start until after its end.
	Serve func(context.Context)
	// Mend runs before each start, while no engine has the folder.
	Mend func() error
	// Outlast reports whether the bucket was away, once it is back. A start can fail for that alone.
	Outlast func(context.Context) bool
}

// Engine supervises one ClickHouse.
type Engine struct {
	config    Config
	passwords map[string]string

	mu      sync.Mutex
	current *process      // nil while none is listening
	started chan struct{} // closed when current is set
}

// New prepares an engine, with a fresh password for each account. It starts nothing.
func New(config Config) (*Engine, error) {
	dir, err := filepath.Abs(config.Dir)
	if err != nil {
		return nil, err
	}
	config.Dir = dir
	if config.Logger == nil {
		config.Logger = slog.Default()
	}
	e := &Engine{config: config, passwords: map[string]string{}, started: make(chan struct{})}
	for _, account := range config.Accounts {
		e.passwords[account.Name] = cmp.Or(account.Password, rand.Text())
	}
	return e, os.MkdirAll(dir, 0o700)
}

// Password returns an account's password, which exists only in this process's memory.
func (e *Engine) Password(account string) string { return e.passwords[account] }

// Address waits until the engine listens for the native protocol. It changes with each restart.
func (e *Engine) Address(ctx context.Context) (string, error) {
	for {
		current, started := e.state()
		if current != nil {
			return current.address, nil
		}
		select {
		case <-started:
		case <-ctx.Done():
			return "", fmt.Errorf("wait for the embedded ClickHouse: %w", ctx.Err())
		}
	}
}

// PID returns the engine's process id, or 0 while none is listening.
func (e *Engine) PID() int {
	if current, _ := e.state(); current != nil {
		return current.command.Process.Pid
	}
	return 0
}

func (e *Engine) state() (*process, <-chan struct{}) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.current, e.started
}

func (e *Engine) setCurrent(p *process) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.current = p; p != nil {
		close(e.started)
	} else {
		e.started = make(chan struct{})
	}
}

const (
	firstRestartDelay = 50 * time.Millisecond
	lastRestartDelay  = time.Second
	// An engine that ran this long is not in a crash loop.
	steadyAfter = time.Second
)

// Run keeps the engine running until ctx ends, and returns once it has stopped.
// It fails only if the engine refuses its very first start, which no retry would mend.
func (e *Engine) Run(ctx context.Context) error {
	if bucket := e.config.Bucket; bucket != nil {
		var served sync.WaitGroup
		defer served.Wait()
		serving, stop := context.WithCancel(context.WithoutCancel(ctx))
		defer stop()
		served.Go(func() { bucket.Serve(serving) })
	}
	delay := firstRestartDelay
	for first := true; ; first = false {
		p, err := e.start(ctx)
		if err == nil {
			began := time.Now()
			err = e.serve(ctx, p)
			if time.Since(began) > steadyAfter {
				delay = firstRestartDelay
			}
		} else if bucket := e.config.Bucket; bucket != nil && ctx.Err() == nil && bucket.Outlast(ctx) {
			continue
		} else if first && ctx.Err() == nil && !errors.Is(err, errKilled) {
			return fmt.Errorf("the embedded ClickHouse did not start: %w", err)
		}
		if ctx.Err() != nil {
			return nil
		}
		e.config.Logger.Warn("the embedded ClickHouse stopped; restarting it", "cause", err, "log", filepath.Join(e.config.Dir, logFile))
		select {
		case <-time.After(delay):
			delay = min(2*delay, lastRestartDelay)
		case <-ctx.Done():
			return nil
		}
	}
}

func (e *Engine) serve(ctx context.Context, p *process) error {
	e.setCurrent(p)
	select {
	case <-p.exited:
	case <-ctx.Done():
	}
	e.setCurrent(nil)
	return p.stop()
}
