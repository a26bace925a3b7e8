package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ClickHouse/ch-go"

	"github.com/plimsoll/plimsoll/internal/clock"
)

const (
	lockRetryDelay = 25 * time.Millisecond
	// The lock's rows fill the sockets of a holder that is frozen or gone within seconds, and then the server gives up on it.
	lockRowBytes           = 16 << 10
	lockSendTimeoutSeconds = 5
)

// whileLocked holds a lock as an idle query with a fixed id: ClickHouse runs one of an id at a time, and ends it if
// this process dies. It returns ErrStillRunning if another has the lock, and cancels work if it loses it.
func (p pool) whileLocked(ctx context.Context, id string, work func(context.Context) error) error {
	ctx, unlock := context.WithCancelCause(ctx)
	held, released := make(chan struct{}), make(chan struct{})
	defer func() { unlock(nil); <-released }()
	go func() {
		defer close(released)
		idle := Statement{SQL: fmt.Sprintf("SELECT number, sleep(0.01), repeat(' ', %d) FROM numbers(100000000) SETTINGS max_block_size = 1", lockRowBytes)}
		query := idle.query(id, func(row Row) error {
			if row.Int(0) == 0 {
				close(held)
			}
			return nil
		})
		query.Settings = append(query.Settings, ch.SettingInt("log_queries", 0),
			ch.SettingInt("send_timeout", lockSendTimeoutSeconds), ch.SettingInt("receive_timeout", lockSendTimeoutSeconds))
		unlock(p.do(ctx, query))
	}()
	select {
	case <-held:
		err := work(ctx)
		return cmp.Or(context.Cause(ctx), err)
	case <-released:
		return context.Cause(ctx)
	}
}

// onceLocked is whileLocked, but waits for its turn.
func (p pool) onceLocked(ctx context.Context, id string, work func(context.Context) error) error {
	for began := false; ; {
		err := p.whileLocked(ctx, id, func(ctx context.Context) error {
			began = true
			return work(ctx)
		})
		if began || !errors.Is(err, ErrStillRunning) {
			return err
		}
		if err := clock.Sleep(ctx, lockRetryDelay); err != nil {
			return err
		}
	}
}
