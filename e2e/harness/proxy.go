package harness

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// Proxy passes TCP between two loopback ports, and fails on demand. It keeps its port throughout.
type Proxy struct {
	listener net.Listener
	target   string
	frozen   atomic.Bool
	tap      atomic.Pointer[tap]

	mu  sync.Mutex
	up  context.Context // connections end with it
	cut context.CancelFunc
}

// NewProxy forwards to target until the test ends.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	p := &Proxy{listener: listener, target: target}
	p.up, p.cut = context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { p.forward(client) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		p.Cut()
		running.Wait()
	})
	return p
}

// Address returns where the proxy listens.
func (p *Proxy) Address() string { return p.listener.Addr().String() }

// Cut hangs up on every connection, new ones too.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut()
}

// Freeze keeps connections open and drops the replies, like a network that has lost a route.
func (p *Proxy) Freeze() { p.frozen.Store(true) }

// Mend ends the connections so far, and lets new ones work.
func (p *Proxy) Mend() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut()
	p.up, p.cut = context.WithCancel(context.Background())
	p.frozen.Store(false)
}

func (p *Proxy) forward(client net.Conn) {
	defer func() { _ = client.Close() }()
	p.mu.Lock()
	ctx, hangUp := context.WithCancel(p.up)
	p.mu.Unlock()
	defer hangUp()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", p.target)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	pipe := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		hangUp()
	}
	go pipe(io.MultiWriter(tapped{p}, server), client)
	go pipe(freezable{client, &p.frozen}, server)
	<-ctx.Done()
}

type tap struct {
	sync.Mutex
	sent []byte
}

// Tap returns a function for all that clients have sent since.
func (p *Proxy) Tap() func() []byte {
	t := &tap{}
	p.tap.Store(t)
	return func() []byte {
		t.Lock()
		defer t.Unlock()
		return t.sent
	}
}

type tapped struct{ *Proxy }

func (p tapped) Write(data []byte) (int, error) {
	if t := p.tap.Load(); t != nil {
		t.Lock()
		defer t.Unlock()
		t.sent = append(t.sent, data...)
	}
	return len(data), nil
}

type freezable struct {
	to     io.Writer
	frozen *atomic.Bool
}

func (f freezable) Write(data []byte) (int, error) {
	if f.frozen.Load() {
		return len(data), nil
	}
	return f.to.Write(data)
}
