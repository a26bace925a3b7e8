package nodes

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

const (
	relayPath   = "/relayed"
	visitHeader = "Plimsoll-Visit"
	// A request waits this long for a leader, which covers a failover.
	leaderPatience = 2 * Lease
)

type relayedKey struct{}

// acceptRelayed serves a request as if its sender had come to this node, which checks its credentials anew.
func (n *Nodes) acceptRelayed(server http.Handler) {
	n.handlers.Handle(relayPath+"/", http.StripPrefix(relayPath, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var visit api.Visit
		if err := json.Unmarshal([]byte(r.Header.Get(visitHeader)), &visit); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		server.ServeHTTP(w, r.WithContext(context.WithValue(api.WithVisit(r.Context(), visit), relayedKey{}, true)))
	})))
}

// WasRelayed reports whether a request has come from a peer, and so must not be passed on again.
func WasRelayed(ctx context.Context) bool { return ctx.Value(relayedKey{}) != nil }

// Relay has a peer answer a request of the API. After an error nothing has been written.
func (n *Nodes) Relay(w http.ResponseWriter, r *http.Request, visit api.Visit, peer Peer) (err error) {
	described, _ := json.Marshal(visit) // strings never fail
	proxy := httputil.ReverseProxy{
		Transport: n.peers, ErrorLog: quietLog(),
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme, p.Out.URL.Host = "http", peer.ID
			p.Out.URL.Path, p.Out.URL.RawPath = relayPath+r.URL.Path, relayPath+r.URL.EscapedPath()
			p.Out.Header.Set(visitHeader, string(described))
		},
		ModifyResponse: func(response *http.Response) error {
			for name := range response.Header { // both nodes set some
				w.Header().Del(name)
			}
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, cause error) { err = lost(r.Context(), peer, cause) },
	}
	again := *r // whose body stays open for another attempt
	if again.Body != nil {
		again.Body = io.NopCloser(r.Body)
	}
	proxy.ServeHTTP(w, &again)
	return err
}

// ToLeader has the leader answer a request, and reports whether it has been answered. It has not if this node leads.
func (n *Nodes) ToLeader(w http.ResponseWriter, r *http.Request, visit api.Visit) (answered bool) {
	problem := api.TryLater(http.StatusServiceUnavailable, "no_leader", "the node that serves this cannot be reached; events are still taken in", Lease)
	for giveUp := time.Now().Add(leaderPatience); !n.Leads(); time.Sleep(beatInterval / 10) {
		again := time.Now().Before(giveUp) && r.Context().Err() == nil
		if leader, found := n.Leader(); again && found && !WasRelayed(r.Context()) {
			err := n.Relay(w, r, visit, leader)
			if err == nil {
				return true
			}
			_, unsent := errors.AsType[dialError](err)
			again = unsent || r.Method == http.MethodGet
		}
		if n.view().away {
			again, problem = false, api.Explain(control.ErrAway).(*api.Problem) //nolint:errorlint // Explain wraps nothing
		}
		if !again {
			api.WriteProblem(w, problem)
			return true
		}
	}
	return false
}
