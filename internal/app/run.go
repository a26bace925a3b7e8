package app

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	"github.com/plimsoll/plimsoll/internal/accounts"
	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/apply"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/demo"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake/syslog"
	"github.com/plimsoll/plimsoll/internal/pipelines"
	"github.com/plimsoll/plimsoll/internal/prices"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// Requests in flight get this long to finish: less than the 30 seconds after which Kubernetes kills.
const shutdownGrace = 20 * time.Second

// Run serves until ctx ends. It tells out where to send data, and progress of a download.
func Run(ctx context.Context, config Config, version string, out, progress io.Writer) error {
	if err := config.complete(); err != nil {
		return err
	}
	data := folder(config.Data)
	lock, err := data.lock()
	if err != nil {
		return err
	}
	defer closeLogged(lock)
	ports, err := listen(config)
	if err != nil {
		return err
	}
	defer ports.close()
	if err := data.makeRoom(); err != nil {
		return err
	}
	if config.SecretKey == "" {
		if config.SecretKey, err = data.secretKey(); err != nil {
			return err
		}
	}
	departing, err := newDeparting(ctx, config, progress)
	if err != nil {
		return err
	}
	storage, err := newStorage(ctx, config, progress)
	if err != nil {
		return err
	}
	store, err := data.claimRowStore(ctx, config.Database)
	if err != nil {
		return err
	}
	defer closeLogged(store)
	joined, err := data.join(ctx, config, store, ports, version)
	if err != nil {
		return err
	}
	var spooled *spool.Spool
	defer func() { data.leave(joined, spooled) }()
	if err := config.OIDC.checkOrganisations(ctx, store); err != nil {
		return err
	}
	if err := config.Syslog.checkProject(store); err != nil {
		return err
	}
	piped, err := pipelines.Open(ctx, store, config.Pipelines)
	if err != nil {
		return err
	}
	priced, err := prices.Open(ctx, store)
	if err != nil {
		return err
	}
	signals := []event.Signal{event.Logs, event.Spans, event.Errors, event.Calls, event.Bodies, event.Activities, event.Metrics}
	spooled, err = spool.Open(spool.Config{Dir: data.path("spool"), MaxBytes: int64(config.SpoolSize), Signals: signals, Logger: slog.Default(), Router: storage.router()})
	if err != nil {
		return err
	}
	defer closeLogged(spooled)
	s, err := wire(ctx, config, storage, store, joined, spooled, piped, priced, version)
	if err != nil {
		return err
	}
	s.departing = departing
	if err := s.wireBudgets(ctx); err != nil {
		return err
	}
	defer closeLogged(s.budgets)
	s.wireLive()
	s.api.Site = api.Site{PublicURL: config.PublicURL.url, TrustedProxies: config.TrustedProxies}
	s.console.Port, s.console.Secure = ports.sql, ports.certificate != nil
	s.syslog = config.Syslog.receiver(s.gate, ports.syslog)
	accounts.Register(s.api, store, config.accounts(ports))
	s.wireJobs()
	if err := s.wireKafka(config, spooled); err != nil {
		return err
	}
	if err := s.wireProxy(ctx, config); err != nil {
		return err
	}
	if err := s.wireChannels(config, config.origin(ports), spooled); err != nil {
		return err
	}
	if err := errors.Join(s.wireUpkeep(ctx, config), s.wireTracing(ctx, config)); err != nil {
		return err
	}
	apply.Register(s.api, apply.Features{Store: store, Pipelines: piped, Channels: s.channels.Channels, Alerts: s.alerts, Dashboards: s.dashboards})
	if config.Demo {
		if s.demo, err = demo.New(ctx, store, s.api.Mux); err != nil {
			return err
		}
	}
	credentials, err := store.Bootstrap(ctx, config.IngestKey, config.AdminToken)
	if err != nil {
		return err
	}
	piped.WarnOfUnknownProjects()
	// Nothing may fail the start from here to the banner, which is the only place that has the credentials.
	var setup control.Link
	if credentials.FirstStart || len(joined.Peers()) == 0 { // a new one would replace that which another node has printed
		setup, err = store.CreateSetupLink(ctx)
	}
	if err = errors.Join(err, os.WriteFile(data.origin(), []byte(config.origin(ports)+"\n"), 0o600)); err != nil {
		slog.Error("could not prepare for the first sign-in or for plimsoll recover", "cause", err)
	}
	printBanner(out, config, version, ports, credentials, setup, s.demo)
	return s.run(ctx, ports, config.Node.DrainTimeout)
}

func closeLogged(resource io.Closer) {
	if err := resource.Close(); err != nil {
		slog.Error("could not close cleanly", "cause", err)
	}
}

// run stops in layers, so that requests in flight still have all that they need: first the listeners, then
// the recording of proxied calls, then the background work, and last the engine. A failure in any layer stops them all.
// A node that is told to stop first gives notice, and loads its spool before the background work ends.
func (s *server) run(told context.Context, ports listeners, drainTimeout time.Duration) error {
	noticed, stopServing := s.afterNotice(told)
	defer stopServing()
	group, ctx := errgroup.WithContext(noticed)
	working, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	hosting, stopEngine := context.WithCancel(context.WithoutCancel(ctx))
	recording, stopRecording := context.WithCancel(context.WithoutCancel(ctx))
	group.Go(func() error {
		defer stopRecording()
		return s.serve(ctx, ports)
	})
	group.Go(func() error {
		defer stopWork()
		s.proxy.Run(recording)
		if s.feed.Finish(); told.Err() != nil {
			s.drain(working, drainTimeout)
		}
		return nil
	})
	group.Go(func() error { return s.tally.Run(working) })
	context.AfterFunc(ctx, s.store.StopWaiting)
	group.Go(func() error { return s.nodes.Run(working) })
	runEach(working, group, append(s.always, s.maps.Run, s.portal.Run, s.budgets.Run, s.nodes.Leading(s.alerts.Run)))
	s.channels.run(working, group, s.nodes)
	group.Go(func() error {
		defer stopEngine()
		defer s.storage.close()
		return s.work(working)
	})
	if s.storage.engine != nil {
		group.Go(func() error { return s.storage.engine.Run(hosting) })
	}
	return group.Wait()
}

func (s *server) work(ctx context.Context) error {
	check := s.storage.check(s.folder.path("clickhouse-accounts.sql"), func(ctx context.Context) error {
		err := s.probe(ctx)
		if errors.Is(err, clickhouse.ErrDiskFull) || errors.Is(err, clickhouse.ErrOverloaded) { // expiry may be all that can make room
			return errors.Join(err, s.expiry.Once(ctx))
		}
		return err
	}, s.probeRoute)
	if err := s.prepareStorage(ctx, check); err != nil || ctx.Err() != nil {
		return err
	}
	if err := s.meetPeers(ctx); err != nil || ctx.Err() != nil {
		return unless(err, context.Canceled)
	}
	close(s.ready)
	group, ctx := errgroup.WithContext(ctx)
	for _, loader := range s.loaders {
		group.Go(func() error { return loader.Run(ctx) })
	}
	group.Go(func() error { s.storage.cluster.Run(ctx, check); return nil })
	group.Go(func() error { s.nodes.Lead(ctx, func(ctx context.Context) { _ = s.expiry.Run(ctx) }); return nil }) // it never fails
	group.Go(func() error { s.budgets.CountEarlier(ctx, s.spending); return nil })
	runEach(ctx, group, append(s.whenReady, s.refiller.Run))
	return group.Wait()
}

func runEach(ctx context.Context, group *errgroup.Group, tasks []func(context.Context)) {
	for _, run := range tasks {
		group.Go(func() error { run(ctx); return nil })
	}
}

func (s *server) serve(ctx context.Context, ports listeners) error {
	web := &http.Server{
		Handler:           s.api,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    128 << 10, // room for the longest search with every byte escaped
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return unless(web.Serve(ports.http), http.ErrServerClosed) })
	if ports.grpc != nil {
		group.Go(func() error { return unless(s.grpc.Serve(ports.grpc), grpc.ErrServerStopped) })
	}
	group.Go(func() error { syslog.Run(ctx, s.syslog); return nil })
	group.Go(func() error { s.kafka.Run(ctx); return nil })
	group.Go(func() error { s.console.Serve(ctx); return nil })
	if s.demo != nil { // a sender like any other, so it stops with the listeners
		group.Go(func() error { s.runDemo(ctx); return nil })
	}

	<-ctx.Done()
	s.feed.Close()
	s.portal.EndStreams()
	giveUp := time.AfterFunc(shutdownGrace, func() {
		s.proxy.ExpectCut()
		_ = web.Close()
		s.grpc.Stop()
	})
	defer giveUp.Stop()
	group.Go(func() error { return web.Shutdown(context.WithoutCancel(ctx)) })
	s.grpc.GracefulStop()
	return group.Wait()
}

func unless(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}
