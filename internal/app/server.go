// Package app is the server's configuration, wiring and lifecycle.
package app

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc"

	"github.com/plimsoll/plimsoll/internal/activity"
	"github.com/plimsoll/plimsoll/internal/alerts"
	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/budgets"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/customers"
	"github.com/plimsoll/plimsoll/internal/dashboards"
	"github.com/plimsoll/plimsoll/internal/demo"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/health"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/elastic"
	"github.com/plimsoll/plimsoll/internal/intake/jsonlines"
	"github.com/plimsoll/plimsoll/internal/intake/kafka"
	"github.com/plimsoll/plimsoll/internal/intake/loki"
	"github.com/plimsoll/plimsoll/internal/intake/otlp"
	"github.com/plimsoll/plimsoll/internal/intake/remotewrite"
	"github.com/plimsoll/plimsoll/internal/intake/sentry"
	"github.com/plimsoll/plimsoll/internal/intake/syslog"
	"github.com/plimsoll/plimsoll/internal/issues"
	"github.com/plimsoll/plimsoll/internal/llm"
	"github.com/plimsoll/plimsoll/internal/llmproxy"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/logs"
	"github.com/plimsoll/plimsoll/internal/mcp"
	"github.com/plimsoll/plimsoll/internal/metrics"
	"github.com/plimsoll/plimsoll/internal/nodes"
	"github.com/plimsoll/plimsoll/internal/pipelines"
	"github.com/plimsoll/plimsoll/internal/prices"
	"github.com/plimsoll/plimsoll/internal/projects"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/searches"
	"github.com/plimsoll/plimsoll/internal/services"
	"github.com/plimsoll/plimsoll/internal/sourcemaps"
	"github.com/plimsoll/plimsoll/internal/spool"
	"github.com/plimsoll/plimsoll/internal/sqlconsole"
	"github.com/plimsoll/plimsoll/internal/traces"
	"github.com/plimsoll/plimsoll/internal/traces/jaeger"
	"github.com/plimsoll/plimsoll/web"
)

// server is every part, connected but not started.
type server struct {
	folder  folder
	storage *storage
	store   *control.Store
	nodes   *nodes.Nodes
	spool   *spool.Spool
	spools  nodes.Spools // those of all nodes
	reads   explore.Routes
	version string
	ready   chan struct{} // closed once ClickHouse is migrated and has passed the probe
	leaving chan struct{} // closed once it has been told to stop

	// Each of these runs until its context ends: from the start, or once ClickHouse is ready.
	always, whenReady []func(context.Context)

	upkeep

	metrics *prometheus.Registry
	api     *api.Server
	grpc    *grpc.Server
	feed    *explore.Feed
	sources explore.Sources
	alerts  *alerts.Alerts
	promql  explore.PromQL

	gate   *intake.Gate
	syslog syslog.Config
	kafka  *kafka.Consumers
	proxy  *llmproxy.Proxy

	channels notifier

	tally    *control.Tally
	maps     *sourcemaps.Maps
	prices   *prices.Prices
	budgets  *budgets.Budgets
	spending budgets.History
	demo     *demo.Demo // nil without --demo

	dashboards *dashboards.Dashboards
	console    *sqlconsole.Console

	logs     *explore.Explorer[*logs.Log]
	spans    traces.Store
	issues   issues.Store
	calls    llm.Store
	series   *metrics.Store
	refiller *metrics.Refiller
	loaders  []*spool.Loader
	sinks    map[event.Signal]spool.Sink

	activity activity.Store
	portal   *customers.Portal
}

func wire(ctx context.Context, config Config, storage *storage, store *control.Store, joined *nodes.Nodes, spooled *spool.Spool, piped *pipelines.Registry, priced *prices.Prices, version string) (*server, error) {
	data, registry := folder(config.Data), prometheus.NewRegistry()
	s := &server{
		folder:  data,
		metrics: registry,
		storage: storage,
		store:   store,
		nodes:   joined,
		spool:   spooled,
		version: version,
		ready:   make(chan struct{}),
		api:     api.New(store, version),
		feed:    explore.NewFeed(),
		tally:   control.NewTally(store, registry),
		maps:    sourcemaps.New(store),
		prices:  priced,
		sinks:   map[event.Signal]spool.Sink{},
	}

	s.wireNodes()
	s.tiers = storage.newTiers(data)

	gate := intake.NewGate(intake.Config{
		Keys: store, Spool: spooled, Tally: s.tally, Publish: s.feed.Publish, PipelineOf: piped.Of, IgnoreExceptions: config.IgnoreExceptions,
		SecretKey: config.SecretKey,
	})
	s.gate = gate
	otlp.RegisterHTTP(s.api.Mux, gate)
	jsonlines.Register(s.api.Mux, gate)
	loki.Register(s.api.Mux, gate)
	remotewrite.Register(s.api.Mux, gate)
	gate.RegisterCardinality(s.api)
	elastic.Register(s.api.Mux, gate)
	sentry.Register(s.api.Mux, gate, func(r *http.Request) string { return s.api.Site.Visit(r).Address })
	s.grpc = otlp.NewGRPCServer(gate)

	catalog := attributes.NewCatalog(storage.writer, event.Logs, storage.engine == nil)
	s.addLoader(spooled, event.Logs, logs.NewSink(storage.writer, catalog))
	s.logs = &explore.Explorer[*logs.Log]{Signal: logs.Signal(catalog), Reader: storage.reader}
	reads := explore.Routes{Server: s.api, Reader: storage.reader, Quotas: explore.NewQuotas(s.ready), Feed: s.feed}
	s.reads = reads
	s.logs.Register(reads)
	s.logs.RegisterPatterns(reads)
	explore.RegisterCheck(s.api)
	s.wireTraces(spooled, reads)
	s.wireIssues(spooled, reads)
	s.wireLLM(spooled, reads)
	s.wireMetrics(config, spooled)
	s.wirePromQL(reads)
	if err := s.wireActivity(ctx, config.SecretKey, spooled, reads); err != nil {
		return nil, err
	}
	s.sources = explore.Sources{s.logs, s.spans, s.issues, s.calls, s.activity}
	explore.RegisterFind(reads, s.sources)

	if err := s.wireAlerts(ctx, config, reads); err != nil {
		return nil, err
	}

	projects.Register(s.api, store, s.tally)
	pipelines.Routes[*logs.Log]{Registry: piped, Gate: gate, Catalog: catalog, FrameRows: s.logs.FrameRows}.Register(s.api)
	searches.Register(s.api, store)
	s.wireSQL(reads)
	s.wireDashboards()
	s.maps.Register(s.api)
	s.maps.FollowPeers()
	s.prices.Register(s.api)
	storage.countQueries(registry)
	health.Register(s.api, s.spools.Live(), s.leaving, registry)
	mcp.Register(s.api, version)
	web.Register(s.api.Mux)
	web.RegisterCustomerPage(s.api.Mux, func(project event.ProjectID) []string { return store.ActivitySettings(project).EmbedOrigins })
	return s, nil
}

func (s *server) wireTraces(spooled *spool.Spool, reads explore.Routes) {
	catalog := attributes.NewCatalog(s.storage.writer, event.Spans, s.storage.engine == nil)
	s.addLoader(spooled, event.Spans, traces.NewSink(s.storage.writer, catalog))
	s.spans = traces.Store{Explorer: &explore.Explorer[*traces.Span]{Signal: traces.Signal(catalog), Reader: s.storage.reader}}
	s.spans.Register(reads)
	performance := services.Services{Reader: s.storage.reader}
	performance.Register(reads)
	jaeger.API{Store: s.spans, Dependencies: func(ctx context.Context, scope query.Scope) (all []jaeger.Dependency, err error) {
		found, err := performance.Dependencies(ctx, scope)
		for _, dependency := range found {
			all = append(all, jaeger.Dependency(dependency))
		}
		return all, err
	}}.Register(reads)
}

func (s *server) wireIssues(spooled *spool.Spool, reads explore.Routes) {
	catalog := attributes.NewCatalog(s.storage.writer, event.Errors, s.storage.engine == nil)
	s.addLoader(spooled, event.Errors, issues.NewSink(s.storage.writer, catalog, s.store, s.maps))
	s.issues = issues.Store{Explorer: &explore.Explorer[*issues.ErrorRow]{Signal: issues.Signal(catalog), Reader: s.storage.reader}, Issues: s.store}
	s.issues.Register(reads)
}

func (s *server) wireLLM(spooled *spool.Spool, reads explore.Routes) {
	catalog := attributes.NewCatalog(s.storage.writer, event.Calls, s.storage.engine == nil)
	s.addLoader(spooled, event.Calls, llm.NewSink(s.storage.writer, catalog, s.prices))
	s.addLoader(spooled, event.Bodies, llm.NewBodySink(s.storage.writer))
	s.calls = llm.NewStore(s.storage.reader, catalog, s.prices)
	s.calls.Register(reads)
}

func (s *server) addLoader(spooled *spool.Spool, signal event.Signal, sink spool.Sink) {
	sharded := load.NewSharded(sink, s.storage.writer, signal, s.storage.shared)
	if s.sinks[signal] = sharded; s.storage.shared && (signal == event.Errors || signal == event.Activities) { // which write to the row store
		sharded.Guard = s.nodes.WhileInTouch
	}
	s.loaders = append(s.loaders, spooled.NewLoader(signal, s.tiers.Holding(signal, s.sinks[signal]), func(r spool.Rejection) {
		slog.Error("rows were set aside", "project", r.Project, "signal", signal.String(), "records", r.Records, "cause", r.Cause)
		s.tally.Refused(r.Project, 0, signal, "set_aside", r.Records, r.Cause)
	}))
}
