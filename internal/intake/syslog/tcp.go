package syslog

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
)

const (
	// maxConnections, each in the middle of the longest message, hold 256 MiB. Usually they hold an eighth of that.
	maxConnections = 2048
	handshakeTime  = 10 * time.Second
)

// acceptStreams leaves connections past the limit waiting, since closing one would lose what it has sent.
func acceptStreams(ctx context.Context, listener net.Listener, q *queue) {
	var connections sync.WaitGroup
	defer connections.Wait()
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	places, warnings := semaphore.NewWeighted(maxConnections), rate.Sometimes{Interval: time.Minute}
	warn := func(problem string, cause any) {
		warnings.Do(func() { slog.Warn(problem, "address", listener.Addr(), "cause", cause) })
	}
	for ctx.Err() == nil {
		if !places.TryAcquire(1) {
			warn("new syslog connections must wait", "too many are open")
			if places.Acquire(ctx, 1) != nil {
				return
			}
		}
		conn, err := listener.Accept()
		if err != nil {
			if places.Release(1); ctx.Err() == nil {
				warn("could not accept a syslog connection", err)
				pause(ctx)
			}
			continue
		}
		connections.Go(func() {
			defer places.Release(1)
			defer func() { _ = conn.Close() }()
			defer drainAtShutdown(ctx, conn)()
			if err := handshake(ctx, conn); err != nil {
				warn("a syslog sender's TLS handshake failed", err)
				return
			}
			readStream(ctx, conn, q)
		})
	}
}

func handshake(ctx context.Context, conn net.Conn) error {
	secured, isTLS := conn.(*tls.Conn)
	if !isTLS {
		return nil
	}
	// A sender may have finished its side and written messages, so a shutdown does not cancel this.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handshakeTime)
	defer cancel()
	return secured.HandshakeContext(ctx)
}

// readStream has no limit on silence: a sender would learn of the close only by losing its next message.
// TCP's keep-alives find the senders that are gone.
func readStream(ctx context.Context, conn net.Conn, q *queue) {
	defer context.AfterFunc(ctx, func() {
		// A sender that notices stops writing, and keeps the rest for its next connection.
		if closer, ok := conn.(interface{ CloseWrite() error }); ok {
			_ = closer.CloseWrite()
		}
	})()
	sender := conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr()
	var frames framer
	scanner := frames.scanner(conn)
	for scanner.Scan() {
		m := message{text: scanner.Bytes(), sender: sender, fault: frames.fault}
		if frames.unterminated && scanner.Err() != nil {
			m.fault = cutOff
		}
		q.put(m, true)
	}
}
