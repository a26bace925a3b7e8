// Package nodes lets several servers work as one. They list themselves in the row store, one of them leads, and they call
// each other. A server whose row store is SQLite has no peers and always leads.
package nodes

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
)

// Config describes this node.
type Config struct {
	Store *control.Store
	// The rest counts only if the row store is shared.
	ID        string // the same at every start from one data folder
	Name      string // for people
	URL       string // at which peers reach the handler that Register adds
	Version   string
	SecretKey string
	Embedded  bool // it runs its own ClickHouse, and so can have no peers
}

// Peer is another node.
type Peer struct {
	control.Node
	// Live says that it is running and in touch with the row store, or was when this node last was.
	Live bool
}

func (p Peer) String() string { return fmt.Sprintf("node %s (%s)", p.ID, p.Name) }

// Nodes is this node, and what it knows of the others. It is safe for concurrent use. A nil *Nodes is a lone server.
type Nodes struct {
	store    *control.Store
	self     control.Node
	secure   *tls.Config
	peers    http.RoundTripper
	handlers *http.ServeMux
	hurry    chan struct{} // asks for a beat at once

	serving     context.Context // peers' connections last as long
	stopServing context.CancelFunc

	leading sync.RWMutex // read-locked by the work of a reign

	mu      sync.Mutex // held while the view is replaced
	current atomic.Pointer[view]
}

// view is what is known at one moment. It is replaced whole.
type view struct {
	listed, live []Peer
	term         int64
	leader       string          // the id of a live node, or none
	reign        *reign          // nil unless this node leads
	away         bool            // the last beat failed
	inTouch      context.Context // ends when one does
	loseTouch    context.CancelFunc
	lenient      bool // the row store has only just come back, so silent peers count as live
	resigned     bool
	asOf         time.Time // when the last beat began
	changed      chan struct{}
}

// Join lists this node in the row store, unless it cannot work with those that are running. Call it before anything is read
// into memory, and then Run.
func Join(ctx context.Context, config Config) (*Nodes, error) {
	n := &Nodes{store: config.Store, handlers: http.NewServeMux(), hurry: make(chan struct{}, 1)}
	n.serving, n.stopServing = context.WithCancel(context.Background())
	n.current.Store(&view{changed: make(chan struct{})})
	if !n.Shared() {
		return n, nil
	}
	n.self = control.Node{ID: config.ID, Name: config.Name, URL: config.URL, Version: config.Version, Embedded: config.Embedded}
	var err error
	if n.secure, n.self.KeyCheck, err = secureWith(config.SecretKey); err != nil {
		return nil, err
	}
	n.peers = n.newTransport()
	if n.self.Run, err = n.store.Join(ctx, n.self, n.admit); err != nil {
		return nil, err
	}
	n.followChanges()
	roll, err := n.store.Roll(ctx)
	if err != nil {
		return nil, err
	}
	return n, n.take(roll, time.Now(), false)
}

var errForgotten = errors.New("an operator has given this node up, so its spool may hold rows that have since been erased; " +
	"start with an empty data folder, or delete the file node-id to load them, and then repeat those erasures")

func (n *Nodes) admit(listed []control.Node) (gone []string, _ error) {
	for _, other := range listed {
		switch {
		case other.ID == n.self.ID && other.State == control.NodeForgotten:
			return nil, errForgotten
		case other.ID == n.self.ID, other.State == control.NodeForgotten:
		case isHeard(other):
			if err := n.agree(other); err != nil {
				return nil, err
			}
		case other.Embedded: // its spool is for another ClickHouse
			gone = append(gone, other.ID)
		case n.self.Embedded:
			return nil, fmt.Errorf("%s is down and may have rows for a ClickHouse server: give --clickhouse", Peer{Node: other})
		}
	}
	return gone, nil
}

// agree returns why this node cannot work with another.
func (n *Nodes) agree(other control.Node) error {
	switch peer := (Peer{Node: other}); {
	case other.Embedded || n.self.Embedded:
		return fmt.Errorf("another Plimsoll is using this PostgreSQL database, as %s; nodes can share it only if all have --clickhouse", peer)
	case other.KeyCheck != n.self.KeyCheck:
		return fmt.Errorf("%s has another secret key; give every node the same --secret-key, which a first node that was given none has in its data folder's secret-key", peer)
	}
	return nil
}

// Shared reports whether this node could have peers.
func (n *Nodes) Shared() bool { return n != nil && n.store.IsShared() }

func (n *Nodes) view() *view {
	if n == nil {
		return &view{}
	}
	return n.current.Load()
}

// ID is this node's. It is empty unless Shared.
func (n *Nodes) ID() string {
	if n == nil {
		return ""
	}
	return n.self.ID
}

// Peers returns the other nodes that are live, in order of id. It waits for nothing. The caller must not change the list.
func (n *Nodes) Peers() []Peer { return n.view().live }

// Listed is Peers together with those that are down and may have rows in their spools.
func (n *Nodes) Listed() []Peer { return n.view().listed }

// IsLive reports whether Peers has one.
func (n *Nodes) IsLive(id string) bool {
	return slices.ContainsFunc(n.Peers(), func(p Peer) bool { return p.ID == id })
}

// WhileInTouch runs work that needs the row store, and cancels it if that is lost, so that it does not hold up other nodes.
func (n *Nodes) WhileInTouch(ctx context.Context, work func(context.Context) error) error {
	v := n.current.Load()
	if !n.Shared() {
		return work(ctx)
	} else if v.away {
		return control.ErrAway
	}
	working, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(v.inTouch, cancel)()
	err := work(working)
	if err != nil && v.inTouch.Err() != nil {
		return control.ErrAway
	}
	return err
}

// Changed is closed when a peer comes, goes or restarts, or another node leads. Take it before reading those.
func (n *Nodes) Changed() <-chan struct{} { return n.view().changed }

// EachPeer runs work for each peer for as long as that is live, and anew if it restarts. It returns once ctx and all work have ended.
func (n *Nodes) EachPeer(ctx context.Context, work func(context.Context, Peer)) {
	var workers sync.WaitGroup
	defer workers.Wait()
	for running := map[int64]context.CancelFunc{}; n.Shared(); {
		v := n.current.Load()
		for run, stop := range running {
			if !slices.ContainsFunc(v.live, func(p Peer) bool { return p.Run == run }) {
				stop()
				delete(running, run)
			}
		}
		for _, peer := range v.live {
			if running[peer.Run] == nil {
				working, stop := context.WithCancel(ctx)
				running[peer.Run] = stop
				workers.Go(func() { work(working, peer) })
			}
		}
		select {
		case <-v.changed:
		case <-ctx.Done():
			return
		}
	}
}

// Each calls do for all of peers at once, and joins the errors.
func Each(peers []Peer, do func(Peer) error) error {
	var calls sync.WaitGroup
	failures := make([]error, len(peers))
	for i, peer := range peers {
		calls.Go(func() { failures[i] = do(peer) })
	}
	calls.Wait()
	return errors.Join(failures...)
}
