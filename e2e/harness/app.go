package harness

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

// Options say how a server is started.
type Options struct {
	Data string // by default a temporary folder that has the tables already, so name one to test a first start
	Args []string
	Env  []string
}

// App is a server of one test's own. Its Project is the first, with the credentials that the banner gave.
type App struct {
	*Project
}

// server outlives its processes.
type server struct {
	suite   *Suite
	options Options

	process    *Process
	earlierLog string
	key, token string
	addresses  atomic.Pointer[addresses] // nil while it is down, when its ports may be anybody's
}

type addresses struct{ url, grpc string }

var (
	bannerAddresses   = regexp.MustCompile(`OTLP/HTTP +(\S+)\s+OTLP/gRPC +(\S+)\n`)
	bannerCredentials = regexp.MustCompile(`export PLIMSOLL_INGEST_KEY=(\S+)\s+export PLIMSOLL_TOKEN=(\S+)\n`)
)

// ServeArgs returns the arguments of a server on free loopback ports. Those in extra win.
func ServeArgs(extra ...string) []string {
	return append([]string{"serve", "--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0"}, extra...)
}

// Start returns once a new server has printed its banner, which is before ClickHouse is ready.
func (s *Suite) Start(t *testing.T, options Options) *App {
	t.Helper()
	isNew := options.Data == ""
	if isNew {
		options.Data = t.TempDir()
	}
	if options.Args = append(elsewhere(t, options), options.Args...); isNew {
		s.addTables(t, options)
	}
	own := &server{suite: s, options: options}
	t.Cleanup(own.destroy)
	own.logOnFailure(t)
	own.start(t)
	return &App{own.firstProject(t)}
}

func (s *server) start(t *testing.T) {
	t.Helper()
	if s.process != nil {
		s.earlierLog = s.log()
	}
	s.process = s.suite.spawn(t, s.options.Env, ServeArgs(slices.Concat([]string{"--data", s.options.Data}, s.options.Args)...))
	found := bannerAddresses.FindStringSubmatch(s.process.Banner(t))
	s.addresses.Store(&addresses{found[1], found[2]})
	if found := bannerCredentials.FindStringSubmatch(s.process.Stdout.String()); found != nil && s.key == "" {
		s.key, s.token = found[1], found[2]
	}
}

// Banner waits for what a server prints once it listens.
func (p *Process) Banner(t *testing.T) string {
	t.Helper()
	printed := func() bool { return bannerAddresses.MatchString(p.Stdout.String()) }
	Wait(t, "the banner", func() bool { return printed() || p.Exited() })
	if !printed() {
		t.Fatalf("the server did not start: %s", &p.Stderr)
	}
	return p.Stdout.String()
}

func (s *server) firstProject(t *testing.T) *Project {
	return &Project{t: t, server: s, ID: 1, Key: s.key, Token: s.token}
}

// log returns the end of what all of the server's lives have logged.
func (s *server) log() string {
	const mostLines = 30
	lines := strings.SplitAfter(s.earlierLog+s.process.Stderr.String(), "\n")
	return strings.Join(lines[max(0, len(lines)-mostLines):], "")
}

func (s *server) logOnFailure(t *testing.T) {
	t.Cleanup(func() {
		if t.Failed() && s.process != nil && s.log() != "" {
			t.Logf("the end of the server's log:\n%s", s.log())
		}
	})
}

func (s *server) destroy() {
	if s.addresses.Store(nil); s.process != nil {
		s.process.destroy()
	}
}

// Data returns the data folder.
func (a *App) Data() string { return a.server.options.Data }

// Process returns the server's latest process.
func (a *App) Process() *Process { return a.server.process }

// Engine waits for the server's child, which need not be listening yet.
func (a *App) Engine() (engine *os.Process) {
	a.t.Helper()
	NeedsEmbedded(a.t)
	Wait(a.t, "the engine's process", func() bool {
		if engine = a.Process().child(); engine == nil {
			return false
		}
		// Before its first real child, Go starts one of a single thread to see what the kernel can do.
		stat, err := statOf(engine.Pid)
		return err == nil && stat.NumThreads > 1
	})
	return engine
}

// Signal sends the server a signal that ends it, and does not wait.
func (a *App) Signal(signal syscall.Signal) {
	a.t.Helper()
	if a.Process().Exited() {
		a.t.Fatal("the server has ended by itself")
	}
	a.server.addresses.Store(nil)
	a.Process().Signal(signal)
}

// Kill ends the server, but not its engine, with SIGKILL.
func (a *App) Kill() {
	a.t.Helper()
	a.Signal(syscall.SIGKILL)
	a.Process().Wait(a.t)
}

// Stop ends the server with SIGTERM, and expects a clean exit.
func (a *App) Stop() {
	a.t.Helper()
	a.Signal(syscall.SIGTERM)
	a.Process().Succeed(a.t)
}

// Restart starts a server that has ended, on the same folder and on new ports.
func (a *App) Restart() {
	a.t.Helper()
	a.server.start(a.t)
}
