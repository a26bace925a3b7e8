package load

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// Sharded is a sink that takes each batch to its shard, and takes turns with other nodes.
type Sharded struct {
	spool.Sink
	writer *clickhouse.Writer
	signal event.Signal
	shared bool

	// Guard, if set, runs each attempt, which may then hold the nodes' lock.
	Guard func(context.Context, func(context.Context) error) error

	turn chan struct{} // the check of a new shard uses the sink too
}

// NewSharded wraps a signal's sink. shared says that other nodes load into the same tables.
func NewSharded(sink spool.Sink, writer *clickhouse.Writer, signal event.Signal, shared bool) *Sharded {
	return &Sharded{Sink: sink, writer: writer, signal: signal, shared: shared, turn: make(chan struct{}, 1)}
}

// Load implements spool.Sink.
func (s *Sharded) Load(ctx context.Context, batch spool.Batch) (rejections []spool.Rejection, err error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	attempt := clickhouse.Attempt{Signal: s.signal, Resumed: batch.Resumed, Shared: s.shared}
	try := func(ctx context.Context) error {
		return s.writer.Try(clickhouse.OnShard(ctx, batch.Shard), attempt, func(ctx context.Context) (err error) {
			rejections, err = s.Sink.Load(ctx, batch)
			return err
		})
	}
	if s.Guard != nil {
		err = s.Guard(ctx, try)
	} else {
		err = try(ctx)
	}
	switch _, isServers := errors.AsType[*clickhouse.Exception](err); {
	case errors.Is(err, clickhouse.ErrShardGone):
		return nil, spool.ErrShardGone
	case batch.Shard != 0 && (isServers || clickhouse.Transient(err)) && !errors.Is(err, clickhouse.ErrStillRunning):
		return nil, fmt.Errorf("%w: %w", spool.ErrShardAway, err)
	}
	return rejections, err
}

// Idle implements spool.Sink.
func (s *Sharded) Idle() {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	s.Sink.Idle()
}

// Patience implements spool.PatientSink. It is 0 unless the wrapped sink is one.
func (s *Sharded) Patience() time.Duration {
	if patient, is := s.Sink.(spool.PatientSink); is {
		return patient.Patience()
	}
	return 0
}
