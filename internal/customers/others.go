package customers

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/clock"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/nodes"
)

const (
	newsCall, forgetCall = "activity", "forget-activity"
	// Of one batch, for all nodes. The streams of the customers who are left out ask ClickHouse.
	maxNewsBytes = 8 << 20
	// A node that has not taken so many batches misses the next.
	maxNewsUnderWay = 4
	callPatience    = 2*newsPatience + time.Second
)

// others is the nodes that share the row store.
type others struct {
	*nodes.Nodes

	mu       sync.Mutex
	underWay map[string]int // by node
}

// bulletin is news for another node. The first has no events, and that node answers with the customers that it wants them of.
type bulletin struct {
	News  news
	Final bool
}

// Share has streams see the batches of all nodes. Call it before the server runs, and run the result beside Run.
func (p *Portal) Share(n *nodes.Nodes) func(context.Context) {
	p.others = &others{Nodes: n, underWay: map[string]int{}}
	p.store.Follow(control.AboutDebugModes, p.debug.reload)
	p.store.Follow(control.AboutMinters, func(context.Context) error { p.hub.wakeAll(); return nil })
	nodes.Handle(n, forgetCall, func(_ context.Context, project event.ProjectID) (nodes.None, error) {
		p.hub.forgetEvents(project)
		return nodes.None{}, nil
	})
	nodes.Offer(n, newsCall, func(_ context.Context, b bulletin, want func([]digest) error) error {
		if watched := p.hub.watching(b.News.LeftOut); len(watched) > 0 && !b.Final {
			return want(watched)
		}
		p.hub.publish(b.News, p.now(), p.debug)
		return nil
	})
	return p.follow
}

// follow keeps up with the row store, for when a node has died between finishing a batch and telling of it.
func (p *Portal) follow(ctx context.Context) {
	var overdue uint64
	for failing := false; clock.Sleep(ctx, newsPatience) == nil; {
		p.hub.skip(overdue)
		head, err := p.refresh(ctx)
		if err != nil && !failing && !errors.Is(err, control.ErrAway) && ctx.Err() == nil {
			slog.Error("could not read the incidents of other nodes", "cause", err)
		}
		overdue, failing = head, err != nil
	}
}

// announce tells the other nodes of a batch, without waiting for them.
func (p *Portal) announce(n news, now time.Time) {
	peers := p.others.Peers()
	if len(peers) == 0 {
		return
	}
	shown := p.shown(n.Events, now)
	for _, peer := range peers {
		if p.others.count(peer, 1) > maxNewsUnderWay {
			p.others.count(peer, -1)
			continue
		}
		go func() {
			defer p.others.count(peer, -1)
			p.others.tell(peer, n.From, n.To, shown)
		}()
	}
}

func (o *others) count(peer nodes.Peer, change int) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.underWay[peer.ID] += change; o.underWay[peer.ID] == 0 {
		delete(o.underWay, peer.ID)
	}
	return o.underWay[peer.ID]
}

// shown copies the events that each customer is shown. It gives none for those whose events did not fit.
func (p *Portal) shown(events []event.StoredActivity, now time.Time) map[digest][]event.StoredActivity {
	var (
		shown      = map[digest][]event.StoredActivity{}
		customer   control.Customer
		key        digest
		all        bool
		total, own int // bytes: of all, and of this customer's run
	)
	for i := range events {
		e := &events[i]
		if e.Project != customer.Project || e.Environment != customer.Environment || string(e.Customer) != customer.Name {
			customer, own = customerOf(e), 0
			key, all = digestOf(customer), p.debug.isOn(customer, now)
		}
		if list, known := shown[key]; !all && !e.Notable() || known && list == nil {
			continue
		}
		held := hold(e, now)
		held.Customer, held.Environment = []byte(customer.Name), customer.Environment
		// One customer's flood leaves room for the others.
		if total, own = total+held.bytes, own+held.bytes; total > maxNewsBytes || own > maxNewsBytes/8 {
			shown[key], total = nil, total-own
		} else {
			shown[key] = append(shown[key], held.StoredActivity)
		}
	}
	return shown
}

// tell gives up on a node that does not answer, whose streams then ask ClickHouse.
func (o *others) tell(peer nodes.Peer, from, to uint64, shown map[digest][]event.StoredActivity) {
	ctx, cancel := context.WithTimeout(context.Background(), callPatience)
	defer cancel()
	n := news{From: from, To: to, LeftOut: make(map[digest]bool, len(shown))}
	for key := range shown {
		n.LeftOut[key] = true
	}
	var wanted []digest
	if nodes.Listen(ctx, o.Nodes, peer, newsCall, bulletin{News: n}, func(watched []digest) { wanted = watched }) != nil || wanted == nil {
		return
	}
	for _, key := range wanted {
		if n.LeftOut[key] && shown[key] != nil {
			n.Events = append(n.Events, shown[key]...)
			delete(n.LeftOut, key)
		}
	}
	slices.SortFunc(n.Events, func(a, b event.StoredActivity) int { return cmp.Compare(a.StreamID, b.StreamID) })
	_ = nodes.Listen(ctx, o.Nodes, peer, newsCall, bulletin{n, true}, func([]digest) {})
}

// forgetEvents gives up on a node that does not answer, which holds no event for longer than holdFor.
func (o *others) forgetEvents(project event.ProjectID) {
	ctx, cancel := context.WithTimeout(context.Background(), callPatience)
	defer cancel()
	_ = nodes.Each(o.Peers(), func(peer nodes.Peer) error { return o.Tell(ctx, peer, forgetCall, project) })
}
