package nodes

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// node is one that has joined, and listens.
type node struct {
	*Nodes
	spools Spools
	stop   func() // as a kill would
}

func join(t *testing.T, dsn string, config Config) (*node, error) {
	store, err := control.Open(t.Context(), dsn)
	check(t, err)
	t.Cleanup(func() { check(t, store.Close()) })
	mux := api.New(store, "test")
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)
	config.Store, config.URL = store, server.URL
	joined, err := Join(t.Context(), config)
	if err != nil {
		return nil, err
	}
	joined.Register(mux)
	own, err := spool.Open(spool.Config{Dir: t.TempDir(), MaxBytes: 1 << 20, Signals: []event.Signal{event.Logs}, Logger: slog.Default()})
	check(t, err)
	t.Cleanup(func() { check(t, own.Close()) })
	return &node{Nodes: joined, spools: NewSpools(joined, own, func(context.Context) error { return nil })}, nil
}

func (n *node) run(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- n.Run(ctx) }()
	n.stop = sync.OnceFunc(func() { cancel(); check(t, <-ended) })
	t.Cleanup(n.stop)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(45 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for", what)
		}
	}
}

func TestTwoNodes(t *testing.T) {
	ctx, dsn := t.Context(), storetest.StartPostgres(t).DSN()
	a, err := join(t, dsn, Config{ID: "a", SecretKey: "shared"})
	check(t, err)
	Handle(a.Nodes, "halve", func(_ context.Context, n int) (int, error) {
		if n%2 != 0 {
			return 0, errors.New("it is odd,\nand stays so")
		}
		return n / 2, nil
	})
	a.HandleStream("echo", func(_ context.Context, in io.Reader, out io.Writer) error {
		_, err := io.Copy(out, in)
		return err
	})
	a.run(t)
	await(t, "the first to lead", a.Leads)
	b, err := join(t, dsn, Config{ID: "b", SecretKey: "shared"})
	check(t, err)
	b.run(t)
	await(t, "the second to see it", func() bool { return b.IsLive("a") })
	peer := b.Peers()[0]

	t.Run("refuse one that differs", func(t *testing.T) {
		_, err := join(t, dsn, Config{ID: "c", SecretKey: "other"})
		wantError(t, err, "another secret key")
		_, err = join(t, dsn, Config{ID: "d", SecretKey: "shared", Embedded: true})
		wantError(t, err, "only if all have --clickhouse")

		misconfigured := &Nodes{store: b.store}
		misconfigured.current.Store(b.current.Load())
		misconfigured.secure, _, _ = secureWith("other")
		misconfigured.secure.VerifyConnection = nil // so that it is the other end that refuses
		misconfigured.peers = misconfigured.newTransport()
		if _, err := Call[int](ctx, misconfigured, peer, "halve", 4); !errors.Is(err, ErrUnreachable) {
			t.Errorf("a call with another key: %v", err)
		}
	})
	t.Run("call each other", func(t *testing.T) {
		if half, err := Call[int](ctx, b.Nodes, peer, "halve", 42); half != 21 || err != nil {
			t.Errorf("got %d, %v", half, err)
		}
		wantError(t, b.Tell(ctx, peer, "halve", 1), "it is odd,\nand stays so")
		if err := b.Tell(ctx, peer, "of a later version", 1); !errors.Is(err, ErrUnknownCall) {
			t.Errorf("an unknown call: %v", err)
		}
		in, send := io.Pipe()
		stream, err := b.Stream(ctx, peer, "echo", in)
		check(t, err)
		_, err = send.Write([]byte("ping"))
		check(t, err)
		echo := make([]byte, 4)
		if _, err := io.ReadFull(stream, echo); string(echo) != "ping" {
			t.Errorf("before the question has ended: %q, %v", echo, err)
		}
		check(t, errors.Join(send.Close(), stream.Close()))
	})
	isPaused := func(n *node) bool {
		briefly, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
		resume, err := n.spools.Spool.Pause(briefly)
		if err == nil {
			resume()
		}
		return err != nil
	}
	t.Run("pause each other's loaders", func(t *testing.T) {
		resume, err := a.spools.Pause(ctx, event.Logs)
		check(t, err)
		briefly, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
		if !isPaused(b) || b.spools.AwaitPauses(briefly) == nil {
			t.Error("the peer could load, now or after a restart")
		}
		resume()
		await(t, "the peer to go on", func() bool { return !isPaused(b) })
	})
	t.Run("fail over, and fence the former leader", func(t *testing.T) {
		terms := make(chan context.Context, 1)
		go a.Lead(ctx, func(leading context.Context) { terms <- leading })
		former := context.WithoutCancel(<-terms)
		if check(t, a.store.SetAlertProgress(former, time.Now())); b.Leads() {
			t.Fatal("both lead")
		}
		_, err := a.spools.Pause(ctx)
		check(t, err)
		a.stop()
		await(t, "the second to lead", b.Leads)
		await(t, "the dead node's pause to end", func() bool { return !isPaused(b) })
		if strict, lenient := b.spools.AwaitLoaded(ctx, event.Logs), b.spools.Live().AwaitLoaded(ctx, event.Logs); !errors.Is(strict, ErrDown) || lenient != nil {
			t.Errorf("waits for all spools: %v, and for the live ones: %v", strict, lenient)
		}
		if err := a.store.SetAlertProgress(former, time.Now()); !errors.Is(err, control.ErrDeposed) {
			t.Errorf("the former leader's write: %v", err)
		}
		if len(b.Peers()) != 0 || len(b.Listed()) != 1 {
			t.Errorf("live %v, listed %v", b.Peers(), b.Listed())
		}
		check(t, a.Leave(true))
		await(t, "it to be off the list", func() bool { return len(b.Listed()) == 0 })
	})
}
