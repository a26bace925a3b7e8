package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"
)

const pollInterval = 5 * time.Millisecond

var errKilled = errors.New("killed")

// process is one life of the engine.
type process struct {
	command  *exec.Cmd
	address  string
	input    io.Closer // closing it asks for a clean shutdown
	lifeline io.Closer
	output   complaints
	exited   chan struct{}
}

// start returns a process that is listening.
func (e *Engine) start(ctx context.Context) (*process, error) {
	lock, err := e.lockFolder(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }()
	if err := e.writeConfiguration(); err != nil {
		return nil, err
	}
	if bucket := e.config.Bucket; bucket != nil {
		if err := bucket.Mend(); err != nil {
			return nil, fmt.Errorf("mend the pointers to the bucket: %w", err)
		}
	}
	p, err := e.spawn(lock)
	if err != nil {
		return nil, err
	}
	for tick := time.Tick(pollInterval); ; {
		select {
		case <-tick:
			written, _ := os.ReadFile(filepath.Join(e.config.Dir, portFile))
			if port, complete := strings.CutSuffix(string(written), "\n"); complete {
				p.address = net.JoinHostPort("127.0.0.1", port)
				return p, nil
			}
		case <-p.exited:
			return nil, p.stop()
		case <-ctx.Done():
			return nil, p.stop()
		}
	}
}

// lockFolder waits for an earlier engine to let go. The child inherits the lock and holds it to its end.
func (e *Engine) lockFolder(ctx context.Context) (*os.File, error) {
	lock, err := os.OpenFile(filepath.Join(e.config.Dir, lockFile), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*shutdownPatience)
	defer cancel()
	for tick := time.Tick(pollInterval); ; <-tick {
		err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return lock, nil
		}
		if ctx.Err() != nil || !errors.Is(err, syscall.EWOULDBLOCK) {
			_ = lock.Close()
			return nil, fmt.Errorf("another engine still uses %s: %w", e.config.Dir, err)
		}
	}
}

func (e *Engine) spawn(lock *os.File) (*process, error) {
	self, err := ownBinary()
	if err != nil {
		return nil, err
	}
	childEnd, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = childEnd.Close() }()

	// Unless it is interactive and reads from a terminal, the engine aborts when a client resets its connection.
	input, terminal, err := pty.Open()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open a pseudo-terminal: %w", err), lifeline.Close())
	}
	defer func() { _ = terminal.Close() }()

	command := exec.Command(self, childVerb, e.config.Library,
		"--config-file="+filepath.Join(e.config.Dir, configFile), "--log-level=warning", "--queries-file", bootFile, "/dev/stdin",
		"--interactive", "--disable_suggestion", "--progress=off", "--progress-table=off", "--history_file="+os.DevNull)
	p := &process{command: command, input: input, lifeline: lifeline, exited: make(chan struct{})}
	command.Args[0] = os.Args[0]
	command.Dir = e.config.Dir
	command.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true", "no_proxy=127.0.0.1", "TZ=UTC", allocatorSettings())
	command.ExtraFiles = []*os.File{childEnd, lock}
	command.Stdin, command.Stderr = terminal, &p.output
	if err := command.Start(); err != nil {
		return nil, errors.Join(err, input.Close(), lifeline.Close())
	}
	go func() {
		_ = command.Wait() // its status is 0 even when it could not start; stop gives the cause
		close(p.exited)
	}()
	return p, nil
}

// allocatorSettings turns off the heap profiler that the engine is built with, which slows short queries by
// a seventh, and shares arenas between cores, so that one's freed memory serves the next. Large blocks are kept for
// a few seconds like the rest, or every insert would fault its pages in again.
func allocatorSettings() string {
	return fmt.Sprintf("JE_MALLOC_CONF=prof:false,oversize_threshold:1073741824,percpu_arena:disabled,narenas:%d", max(1, runtime.NumCPU()/2))
}

// ownBinary prefers the kernel's link, which still works after an upgrade has replaced the file.
func ownBinary() (string, error) {
	if link := fmt.Sprintf("/proc/%d/exe", os.Getpid()); isFile(link) {
		return link, nil
	}
	return os.Executable()
}

// stop waits for the process to end, and returns why it did.
func (p *process) stop() error {
	_, _ = p.input.Close(), p.lifeline.Close()
	<-p.exited
	if status, ok := p.command.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signal() == syscall.SIGKILL {
		return errKilled
	}
	return fmt.Errorf("%s%s", p.output.cause(), p.command.ProcessState)
}

// complaints keeps the start of what the engine prints. All else goes to its log.
type complaints struct{ text []byte }

func (c *complaints) Write(written []byte) (int, error) {
	const mostKept = 4096
	c.text = append(c.text, written[:min(len(written), mostKept-len(c.text))]...)
	return len(written), nil
}

func (c *complaints) cause() string {
	for line := range strings.Lines(string(c.text)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "Logging ") {
			return line + "; "
		}
	}
	return ""
}
