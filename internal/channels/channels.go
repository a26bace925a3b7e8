// Package channels delivers alerts' notices by webhook, Slack, PagerDuty and e-mail, and sends the server's heartbeat.
package channels

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/outbound"
)

// Config is what Channels depend on.
type Config struct {
	Store     *control.Store
	Guard     outbound.Guard
	SecretKey string
	SMTP      SMTP
	Origin    string // what every link begins with
	Metrics   prometheus.Registerer
}

// Channels checks the definitions of channels, and empties the outbox into them.
type Channels struct {
	config   Config
	store    *control.Store
	sealer   control.Sealer
	client   *http.Client
	turns    turns
	attempts *prometheus.CounterVec
}

// New starts nothing; see Run.
func New(config Config) (*Channels, error) {
	sealer, err := control.NewSealer(config.SecretKey, "plimsoll channel credentials")
	if err != nil {
		return nil, err
	}
	c := &Channels{
		config: config, store: config.Store, sealer: sealer,
		client: &http.Client{
			Transport: outbound.NewTransport(config.Guard, http.ProxyFromEnvironment),
			// Following one would turn the POST into a GET, whose success delivers nothing.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		attempts: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "plimsoll_delivery_attempts_total", Help: "Attempts to deliver a notice of an alert, by the state that they left it in.",
		}, []string{"state"}),
	}
	for _, state := range []control.DeliveryState{control.DeliveryWaiting, control.DeliveryDelivered, control.DeliveryFailed} {
		c.attempts.WithLabelValues(string(state))
	}
	return c, config.Metrics.Register(c.attempts)
}
