package syslog

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/intake"
)

const (
	maxDatagramBytes = 64 << 10
	// socketBytes rides out a burst. The system may grant less.
	socketBytes     = 8 << 20
	countDropsEvery = time.Second
)

var (
	errQueueFull = &intake.Refusal{
		Reason: "udp_dropped",
		Detail: "syslog over UDP came faster than the spool or the project's limits could take it; TCP makes a sender wait instead",
	}
	errSocketFull = &intake.Refusal{
		Reason: "udp_overflow",
		Detail: "the system dropped syslog datagrams before they were read; raise net.core.rmem_max, or send over TCP",
	}
)

func receiveDatagrams(ctx context.Context, config Config, q *queue) {
	conn := config.UDP
	defer func() { _ = conn.Close() }()
	_ = conn.SetReadBuffer(socketBytes) // what a smaller one drops is counted
	defer drainAtShutdown(ctx, conn)()

	var counting sync.WaitGroup
	defer counting.Wait()
	ended := make(chan struct{})
	defer close(ended)
	counting.Go(func() { countSystemDrops(config, ended) })

	datagram := make([]byte, maxDatagramBytes)
	for {
		size, sender, err := conn.ReadFromUDPAddrPort(datagram)
		switch {
		case err != nil && ctx.Err() != nil:
			return
		case err != nil:
			slog.Warn("could not receive a syslog datagram", "cause", err)
			pause(ctx)
		case !q.put(message{text: datagram[:size], sender: sender.Addr()}, false):
			config.Gate.Lost(config.Project, 1, errQueueFull)
		}
	}
}

// countSystemDrops looks once more when ended is closed.
func countSystemDrops(config Config, ended <-chan struct{}) {
	var counted uint32
	for last := false; !last; {
		select {
		case <-ended:
			last = true
		case <-time.After(countDropsEvery):
		}
		if drops, known := systemDrops(config.UDP); known && drops != counted {
			config.Gate.Lost(config.Project, int(drops-counted), errSocketFull)
			counted = drops
		}
	}
}
