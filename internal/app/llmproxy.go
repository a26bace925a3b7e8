package app

import (
	"context"
	"errors"
	"net/http"

	"github.com/plimsoll/plimsoll/internal/budgets"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/llmproxy"
	"github.com/plimsoll/plimsoll/internal/nodes"
	"github.com/plimsoll/plimsoll/internal/outbound"
	"github.com/plimsoll/plimsoll/internal/pricing"
	"github.com/plimsoll/plimsoll/internal/spool"
)

func (s *server) wireProxy(ctx context.Context, config Config) error {
	guard := outbound.Guard{Allow: config.OutboundAllow}
	providers, err := llmproxy.OpenProviders(ctx, llmproxy.ProvidersConfig{
		Store: s.store, Guard: guard, SecretKey: config.SecretKey, VendorOf: pricing.Bundled().VendorOf,
	})
	if err != nil {
		return err
	}
	providers.Register(s.api)
	s.proxy = llmproxy.New(llmproxy.Config{
		Keys: s.store, Site: s.api.Site, Providers: providers, Transport: outbound.NewTransport(guard, http.ProxyFromEnvironment),
		Gate: s.gate, Tally: s.tally, Budgets: s.budgets, Metrics: s.metrics, Timeout: config.LLMTimeout,
	})
	s.proxy.Register(s.api.Mux)
	return nil
}

func (s *server) wireBudgets(ctx context.Context, spooled *spool.Spool) (err error) {
	if s.budgets, err = budgets.Open(ctx, s.store, s.nodes, s.prices, s.folder.path("budget-balances")); err != nil {
		return err
	}
	s.budgets.Register(s.api)
	const loadedCall = "calls-loaded"
	loaded := func(ctx context.Context) error {
		if err := s.proxy.AwaitRecorded(ctx); err != nil {
			return err
		}
		return spooled.AwaitLoaded(ctx, event.Calls)
	}
	nodes.Handle(s.nodes, loadedCall, func(ctx context.Context, _ nodes.None) (nodes.None, error) { return nodes.None{}, loaded(ctx) })
	s.spending = budgets.Recorded{Store: s.store, Reader: s.storage.reader, Loaded: func(ctx context.Context) error {
		return errors.Join(loaded(ctx), nodes.Each(s.nodes.Peers(), func(peer nodes.Peer) error { return s.nodes.Tell(ctx, peer, loadedCall, nodes.None{}) }))
	}}
	return nil
}
