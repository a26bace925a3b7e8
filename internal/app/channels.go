package app

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/plimsoll/plimsoll/internal/channels"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/nodes"
	"github.com/plimsoll/plimsoll/internal/outbound"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// notifier is all that tells the outside world: the channels and the heartbeat.
type notifier struct {
	*channels.Channels
	heartbeat channels.Heartbeat
	health    func(context.Context) error
}

func (s *server) wireChannels(config Config, origin string, spooled *spool.Spool) error {
	wired, err := channels.New(channels.Config{
		Store: s.store, Guard: outbound.Guard{Allow: config.OutboundAllow}, SecretKey: config.SecretKey, SMTP: config.SMTP, Origin: origin, Metrics: s.metrics,
	})
	if err != nil {
		return err
	}
	wired.Register(s.api)
	s.channels = notifier{wired, config.Heartbeat, func(ctx context.Context) error { return s.couldAlert(ctx, spooled) }}
	return nil
}

// run does not wait for ClickHouse, whose absence may be just what there is to tell.
// Only the leader sends the heartbeat, since only its health says whether alerts work.
func (n notifier) run(ctx context.Context, group *errgroup.Group, among *nodes.Nodes) {
	beat := func(ctx context.Context) { n.heartbeat.Run(ctx, n.health) }
	runEach(ctx, group, []func(context.Context){among.Leading(n.Run), among.Leading(beat)})
}

// couldAlert returns why trouble might now go unnoticed.
func (s *server) couldAlert(ctx context.Context, spooled *spool.Spool) error {
	select {
	case <-s.ready:
	case <-ctx.Done():
		return errors.New("ClickHouse is not ready")
	}
	ping := clickhouse.Statement{Name: "heartbeat", SQL: "SELECT 1"}
	if err := s.storage.reader.Read(ctx, schema.Lock{}, ping, func(clickhouse.Row) error { return nil }); err != nil {
		return fmt.Errorf("ClickHouse does not answer: %w", err)
	}
	return errors.Join(spooled.Accepting(), s.alerts.Stalled())
}
