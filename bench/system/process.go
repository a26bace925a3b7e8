package system

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const (
	// A first start may download the engine.
	startPatience = 5 * time.Minute
	stopPatience  = 2 * time.Minute
)

// process is a server's own process.
type process struct {
	command *exec.Cmd
	log     string
	exited  chan struct{}
	failure error // set before exited is closed
}

// launch starts a command, with its output in the place's log, and waits until ready succeeds.
func launch(ctx context.Context, command *exec.Cmd, place Place, ready func(context.Context) error) (*process, error) {
	p := &process{command: command, log: place.File("output.log"), exited: make(chan struct{})}
	log, err := os.Create(p.log)
	if err != nil {
		return nil, err
	}
	command.Stdout, command.Stderr = log, log
	if err := errors.Join(command.Start(), log.Close()); err != nil {
		return nil, err
	}
	go func() {
		p.failure = command.Wait()
		close(p.exited)
	}()
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	for {
		notReady := ready(ctx)
		if notReady == nil {
			return p, nil
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-p.exited:
			return nil, fmt.Errorf("it ended at once (%s): see %s", command.ProcessState, p.log)
		case <-ctx.Done():
			return nil, errors.Join(fmt.Errorf("it is not ready: %w", notReady), p.Stop())
		}
	}
}

func (p *process) PIDs() []int { return []int{p.command.Process.Pid} }

func (p *process) Stop() error {
	_ = p.command.Process.Signal(syscall.SIGTERM) // fails only if it has ended, which is reported below
	defer time.AfterFunc(stopPatience, func() { _ = p.command.Process.Kill() }).Stop()
	if <-p.exited; p.failure != nil {
		return fmt.Errorf("it did not stop cleanly (%w): see %s", p.failure, p.log)
	}
	return nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
