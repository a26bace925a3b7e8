// Package health shows the server's own state: whether it is up, its metrics, and the rows that it set aside.
package health

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/nodes"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// Register adds /healthz, /readyz, /metrics and the routes for rows that were set aside. The server is not ready once leaving is closed.
func Register(server *api.Server, spooled nodes.Spools, leaving <-chan struct{}, metrics *prometheus.Registry) {
	ok := func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) }
	server.Mux.HandleFunc("GET /healthz", ok)
	ready := func(w http.ResponseWriter, r *http.Request) {
		err := spooled.Accepting()
		select {
		case <-leaving:
			err = spool.ErrClosed
		default:
		}
		if err != nil {
			api.WriteProblem(w, api.NewProblem(http.StatusServiceUnavailable, "not_ready", err.Error()))
			return
		}
		ok(w, r)
	}
	server.Mux.HandleFunc("GET /readyz", ready)
	server.Mux.HandleFunc("GET /ready", ready) // where Loki's clients ask

	metrics.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.NewGaugeFunc(
			prometheus.GaugeOpts{Name: "plimsoll_spool_pending_bytes", Help: "What has been acknowledged but is not yet in ClickHouse."},
			func() float64 { return float64(spooled.PendingBytes()) }),
	)
	scrape := promhttp.HandlerFor(metrics, promhttp.HandlerOpts{})
	server.Mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if caller, err := server.Authenticate(r); !server.Site.IsLocal(r) && (err != nil || !caller.Grants.Administer(control.FirstOrganisation)) {
			api.WriteProblem(w, api.NewProblem(http.StatusUnauthorized, "no_token", "metrics name every project, so they need an admin token of organisation 1"))
			return
		}
		scrape.ServeHTTP(w, r)
	})

	registerAsides(server, spooled)
}
