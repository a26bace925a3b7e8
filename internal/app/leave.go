package app

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/plimsoll/plimsoll/internal/nodes"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	// A node with peers goes on serving for this long after /readyz has begun to fail, for the load balancer to notice.
	leaveNotice = 2 * time.Second
	// A notice that is being sent gets five seconds.
	resignPatience = 8 * time.Second
)

// afterNotice returns a context that ends after told, once /readyz fails and a peer can take over.
func (s *server) afterNotice(told context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := context.WithCancel(context.WithoutCancel(told))
	context.AfterFunc(told, func() {
		defer stop()
		if close(s.leaving); len(s.nodes.Peers()) == 0 {
			return
		}
		noticed := time.After(leaveNotice)
		resigning, cancel := context.WithTimeout(ctx, resignPatience)
		defer cancel()
		if err := s.nodes.Resign(resigning); err != nil {
			slog.Warn("could not hand over the lead, which another node takes once this one has stopped", "cause", err)
		}
		<-noticed
	})
	return ctx, stop
}

// drain is for a node that may never come back. With SQLite or the embedded engine, the folder is the server, and its spool can wait.
func (s *server) drain(ctx context.Context, timeout time.Duration) {
	if !s.nodes.Shared() || s.storage.engine != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if s.spool.PendingBytes() > 0 {
		slog.Info("loading the spool before this node leaves", "pending", humanize.IBytes(uint64(s.spool.PendingBytes())), "at_most", timeout.String())
	}
	if _ = s.spool.Drain(ctx); s.spool.PendingBytes() > 0 {
		slog.Warn("this node stops with rows in its spool, which are loaded when it starts again with this data folder",
			"pending", humanize.IBytes(uint64(s.spool.PendingBytes())), "data", string(s.folder))
	}
}

// leave is given no spool if the start failed before that was opened.
func (f folder) leave(joined *nodes.Nodes, spooled *spool.Spool) {
	if !joined.Shared() {
		return
	}
	held, err := spool.Summarise(f.path("spool"))
	empty := held.SegmentBytes == 0 && (err == nil || errors.Is(err, fs.ErrNotExist))
	if spooled != nil {
		empty = err == nil && spooled.PendingBytes() == 0
	}
	if len(held.Asides) > 0 {
		slog.Warn("this node stays on the list as down, since it has rows that were set aside", "projects", len(held.Asides))
	}
	if err := joined.Leave(empty && len(held.Asides) == 0); err != nil {
		slog.Warn("could not tell the other nodes that this one has left, so they will count it as down", "cause", err)
	}
}
