// Package syslog receives RFC 5424 and RFC 3164 messages over UDP, TCP and TLS.
package syslog

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

const (
	// At a shutdown, what is on its way has drainTime to be read, and a full spool has shutdownPatience to take it.
	drainTime        = 500 * time.Millisecond
	shutdownPatience = 10 * time.Second
	// errorPause follows a failure to accept or receive, such as having too many files open.
	errorPause = time.Second
)

// Config says where messages come from and where they go.
type Config struct {
	Gate    *intake.Gate
	Project event.ProjectID
	// Zone is that of times which name none.
	Zone *time.Location

	UDP     *net.UDPConn   // or nil
	Streams []net.Listener // of TCP, with or without TLS
}

// Run receives until ctx ends, and returns when it has closed the sockets and stored what it read.
func Run(ctx context.Context, config Config) {
	patience, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(shutdownPatience, giveUp) })()

	var running sync.WaitGroup
	// Each socket has its own queue, so that a connection which fills one costs no datagram its place.
	start := func(receive func(*queue)) {
		q := newQueue()
		running.Go(func() { newWriter(config).run(patience, q) })
		running.Go(func() {
			defer q.close()
			receive(q)
		})
	}
	if config.UDP != nil {
		start(func(q *queue) { receiveDatagrams(ctx, config, q) })
	}
	for _, listener := range config.Streams {
		start(func(q *queue) { acceptStreams(ctx, listener, q) })
	}
	running.Wait()
}

// drainAtShutdown makes reads of conn fail drainTime after ctx has ended.
func drainAtShutdown(ctx context.Context, conn net.Conn) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now().Add(drainTime)) })
}

func pause(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(errorPause):
	}
}
