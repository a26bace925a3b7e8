package app

import (
	"context"
	"net/http"

	"github.com/plimsoll/plimsoll/internal/budgets"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/llmproxy"
	"github.com/plimsoll/plimsoll/internal/outbound"
	"github.com/plimsoll/plimsoll/internal/pricing"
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

func (s *server) wireBudgets(ctx context.Context) (err error) {
	if s.budgets, err = budgets.Open(ctx, s.store, s.nodes, s.prices, s.folder.path("budget-balances")); err != nil {
		return err
	}
	s.budgets.Register(s.api)
	s.spending = budgets.Recorded{Store: s.store, Reader: s.storage.reader, Loaded: func(ctx context.Context) error {
		if err := s.proxy.AwaitRecorded(ctx); err != nil {
			return err
		}
		return s.spools.Live().AwaitLoaded(ctx, event.Calls)
	}}
	return nil
}
