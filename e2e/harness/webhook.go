package harness

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

// Call is a request that a Webhook accepted.
type Call struct {
	Path   string
	Header http.Header
	Body   string
}

// Webhook receives requests on loopback, which a server reaches with --outbound-allow 127.0.0.1.
type Webhook struct {
	inbox[Call]
	URL string
	// Refusal, unless it is 0, is the status of every reply. Such requests are only counted.
	Refusal, Refused atomic.Int32
}

// StartWebhook starts a receiver that accepts everything.
func StartWebhook(t *testing.T) *Webhook {
	hook := &Webhook{inbox: inbox[Call]{t: t}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status := hook.Refusal.Load(); status != 0 {
			hook.Refused.Add(1)
			http.Error(w, "cannot "+r.Method+" "+r.URL.Path, int(status))
		} else if body, err := io.ReadAll(r.Body); err == nil {
			hook.add(Call{r.URL.Path, r.Header, string(body)})
		}
	}))
	t.Cleanup(server.Close)
	hook.URL = server.URL
	return hook
}

// Calls returns all that it has accepted.
func (w *Webhook) Calls() []Call { return w.all() }
