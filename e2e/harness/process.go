package harness

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/plimsoll/plimsoll/internal/programtest"
)

// Process is one run of the binary.
type Process struct {
	Stdout, Stderr Output

	command *exec.Cmd
	exited  chan struct{}
}

// Output is what a process has printed so far.
type Output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *Output) Write(text []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(text)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Run starts the binary with env in place of any PLIMSOLL_ variables. It does not outlive the test.
func (s *Suite) Run(t *testing.T, env []string, args ...string) *Process {
	t.Helper()
	p := s.spawn(t, env, args)
	t.Cleanup(p.destroy)
	return p
}

// RunExample is Run for the program in the folder dir, which it builds.
func (s *Suite) RunExample(t *testing.T, dir string, env []string, args ...string) *Process {
	t.Helper()
	example := &Suite{binary: filepath.Join(t.TempDir(), "example")}
	if output, err := exec.Command("go", "build", "-C", dir, "-o", example.binary).CombinedOutput(); err != nil {
		t.Fatalf("build %s: %v\n%s", dir, err, output)
	}
	return example.Run(t, env, args...)
}

func (s *Suite) spawn(t *testing.T, env, args []string) *Process {
	t.Helper()
	p := &Process{command: exec.Command(s.binary, args...), exited: make(chan struct{})}
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "PLIMSOLL_") })
	p.command.Env = slices.Concat(inherited, env)
	p.command.Stdout, p.command.Stderr = &p.Stdout, &p.Stderr
	p.command.SysProcAttr = programtest.EndWithParent()
	Check(t, p.command.Start())
	go func() {
		_ = p.command.Wait() // Wait reports the status
		close(p.exited)
	}()
	return p
}

// PID returns the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Signal has no effect once the process has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait returns the exit status.
func (p *Process) Wait(t *testing.T) int {
	t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		t.Fatalf("%v has not ended; it printed:\n%s%s", p.command.Args, &p.Stdout, &p.Stderr)
	}
	return p.command.ProcessState.ExitCode()
}

// Succeed waits for the status 0, and returns the standard output.
func (p *Process) Succeed(t *testing.T) string {
	t.Helper()
	if status := p.Wait(t); status != 0 {
		t.Fatalf("%v ended with status %d:\n%s", p.command.Args, status, &p.Stderr)
	}
	return p.Stdout.String()
}

// child returns the process's live child, or nil. Its handle can never reach a later process of the same id.
func (p *Process) child() *os.Process {
	all, _ := procfs.AllProcs()
	for _, candidate := range slices.Backward(all) {
		if stat, err := candidate.Stat(); err == nil && stat.PPID == p.PID() && stat.State != "Z" && !p.Exited() {
			child, _ := os.FindProcess(stat.PID) // it never fails on Unix
			return child
		}
	}
	return nil
}

// destroy kills the process and its child, and waits until neither can write to a file.
func (p *Process) destroy() {
	child := p.child()
	p.Signal(syscall.SIGKILL)
	<-p.exited
	for child != nil && child.Kill() == nil && Alive(child.Pid) {
		time.Sleep(time.Millisecond)
	}
}

// Alive reports whether a process still runs. One that only waits to be reaped does not.
func Alive(pid int) bool {
	stat, err := statOf(pid)
	return err == nil && (stat.State != "Z" || stat.NumThreads > 1)
}

// CPUTime returns how much processor time a process has used.
func CPUTime(t *testing.T, pid int) time.Duration {
	t.Helper()
	stat, err := statOf(pid)
	Check(t, err)
	return time.Duration(stat.CPUTime() * float64(time.Second))
}

func statOf(pid int) (procfs.ProcStat, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return procfs.ProcStat{}, err
	}
	return process.Stat()
}
