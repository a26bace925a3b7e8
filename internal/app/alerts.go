package app

import (
	"context"

	"github.com/plimsoll/plimsoll/internal/alerts"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/outbound"
)

func (s *server) wireAlerts(ctx context.Context, config Config, reads explore.Routes) (err error) {
	loaded := func(ctx context.Context, signal event.Signal) error {
		select {
		case <-s.ready:
			return s.spools.Live().AwaitLoaded(ctx, signal)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	s.alerts, err = alerts.Open(ctx, alerts.Config{
		Store: s.store, Sources: s.sources, PromQL: s.promql, Loaded: loaded, Metrics: s.metrics,
		CheckWebhook: outbound.Guard{Allow: config.OutboundAllow}.CheckURL,
	})
	if err == nil {
		s.alerts.Register(reads)
	}
	return err
}
