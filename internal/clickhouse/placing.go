package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// A replica that has not caught up in this time is waiting for one that is down.
const catchUpTimeout = 30 * time.Second

// Destinations returns how many places projects' rows go to. It is 0 for a lone server, which leaves nothing to choose.
func (c *Cluster) Destinations() int {
	if c.lone {
		return 0
	}
	return len(c.sites)
}

// DestinationOf returns a number below Destinations.
func (c *Cluster) DestinationOf(project event.ProjectID) int {
	return slices.Index(c.sites, c.siteFor(project))
}

// Takers returns the shards of a destination that can take a new batch, each as often as its weight says.
// Where resends are looked for, none can while one is missing: the first copy may be there.
func (c *Cluster) Takers(destination int, signal event.Signal) (ids []uint32, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.sites[destination]
	missing := missingOf(s.own)
	if len(missing) > 0 && signal.HasIDs() {
		return nil, missing
	}
	for round := 0; slices.ContainsFunc(s.own, func(sh shard) bool { return sh.weight > round }); round++ {
		for _, sh := range s.own {
			if first := sh.usable(); first != nil && sh.weight > round {
				ids = append(ids, first.id)
			}
		}
	}
	switch {
	case len(ids) > 0:
		return ids, nil
	case len(missing) > 0:
		return nil, missing
	}
	return nil, cmp.Or(s.failure, errors.New("every shard has a weight of 0"))
}

func missingOf(shards []shard) (missing MissingShards) {
	for _, sh := range shards {
		if sh.usable() == nil {
			missing = append(missing, sh.name)
		}
	}
	return missing
}

// route is the servers of one attempt at a batch, which must not change during it.
type route struct {
	own     *server
	others  []*server // a replica of each other shard of its destination that has one up
	missing MissingShards
	// holder has the locks. All nodes must choose the same, so it does not matter whether it is behind.
	holder *server
}

type (
	routeKey  struct{}
	shardKey  struct{}
	lockedKey struct{}
)

// OnShard has a Writer's statements go to a shard.
func OnShard(ctx context.Context, id uint32) context.Context {
	return context.WithValue(ctx, shardKey{}, id)
}

func routeOf(ctx context.Context) *route {
	r, _ := ctx.Value(routeKey{}).(*route)
	return r
}

// ErrShardGone says that all shards are up, and none has the id that a batch was sent to.
var ErrShardGone = errors.New("the shard is no longer in the cluster")

func (c *Cluster) routeTo(ctx context.Context) (*route, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t, onTrial := ctx.Value(trialKey{}).(trial); onTrial {
		return &route{own: t.writes, holder: t.writes}, nil
	}
	id, _ := ctx.Value(shardKey{}).(uint32)
	if id == 0 { // it was sent when the DSN's server stood alone
		id = c.home.seeds[0].id
	}
	var missing MissingShards
	// A shard that no longer takes batches is still the one to finish its own.
	for _, pick := range []func(*site) []shard{func(s *site) []shard { return s.own }, func(s *site) []shard { return s.searched }} {
		for _, s := range c.sites {
			if r := routeAmong(pick(s), id); r != nil {
				return r, nil
			} else if s.searched == nil {
				missing = append(missing, s.entry.Search+"/*")
			}
			missing = append(missing, missingOf(pick(s))...)
		}
	}
	if slices.Sort(missing); len(missing) > 0 {
		return nil, slices.Compact(missing)
	}
	return nil, ErrShardGone
}

func routeAmong(shards []shard, id uint32) *route {
	r := &route{missing: missingOf(shards)}
	for _, sh := range shards {
		switch first := sh.usable(); {
		case first == nil:
		case first.id == id:
			r.own = first
		default:
			r.others = append(r.others, first)
		}
		if first := firstOf([]shard{sh}, (*server).isUsable); first != nil && (r.holder == nil || first.id < r.holder.id) {
			r.holder = first
		}
	}
	if r.own == nil {
		return nil
	}
	return r
}

// shardsOf returns the connections to the batch's shard, and to the others beside it.
func (w *Writer) shardsOf(ctx context.Context) (own pool, others []pool, err error) {
	if w.endpoint.via == nil {
		return w.pool, nil, nil
	}
	r := routeOf(ctx)
	if r == nil {
		if r, err = w.endpoint.via.routeTo(ctx); err != nil {
			return own, nil, err
		}
	}
	for _, s := range r.others {
		others = append(others, w.at(s, true))
	}
	return w.at(r.own, true), others, nil
}

// Attempt says what a try at loading a batch needs.
type Attempt struct {
	Signal  event.Signal
	Resumed bool // an earlier one may have stored any part of it
	Shared  bool // other nodes load into the same tables
}

// Try runs load, whose statements all go to one replica of the shard that OnShard names. It ends when that is lost.
// If the signal has ids, one node at a time looks for them and inserts, so a resend to another node finds the first copy.
func (w *Writer) Try(ctx context.Context, attempt Attempt, load func(context.Context) error) error {
	lock := func(ctx context.Context, holder pool, load func(context.Context) error) error {
		if !attempt.Shared || !attempt.Signal.HasIDs() || ctx.Value(trialKey{}) != nil {
			return load(ctx)
		}
		return holder.onceLocked(context.WithValue(ctx, lockedKey{}, true), fmt.Sprintf("load-lock-%s-%s", attempt.Signal, w.endpoint.Database), load)
	}
	c := w.endpoint.via
	if c == nil {
		return lock(ctx, w.pool, load)
	}
	r, err := c.routeTo(ctx)
	if err != nil {
		return err
	}
	asked := []*server{r.own}
	if attempt.Signal.HasIDs() {
		if asked = append(asked, r.others...); len(r.missing) > 0 {
			return r.missing
		}
	}
	trying, cancel := context.WithCancelCause(context.WithValue(ctx, routeKey{}, r))
	defer cancel(nil)
	c.mu.Lock()
	var behind []*server
	for _, s := range asked {
		defer context.AfterFunc(s.alive, func() { cancel(fmt.Errorf("%w: %s has stopped answering", ErrUnavailable, s.address)) })()
		if s.replicated && (attempt.Resumed || attempt.Signal.HasIDs()) {
			behind = append(behind, s)
		}
	}
	c.mu.Unlock()
	err = lock(trying, w.at(r.holder, true), func(ctx context.Context) error {
		for _, s := range behind {
			if err := catchUp(ctx, s, attempt.Signal); err != nil {
				return err
			}
		}
		return load(ctx)
	})
	if err != nil && ctx.Err() == nil {
		if err = cmp.Or(context.Cause(trying), err); errors.Is(err, ErrUnavailable) {
			c.survey(ctx)
		}
	}
	return err
}

// catchUp waits until a replica has the rows that were loaded on the others, since it is about to be asked what is stored.
func catchUp(ctx context.Context, s *server, signal event.Signal) error {
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	var statements []string
	for _, table := range schema.Tables() {
		if table.Signal == signal {
			statements = append(statements, "SYSTEM SYNC REPLICA "+table.Name+" LIGHTWEIGHT")
		}
	}
	err := s.admin.execAll(ctx, statements)
	if errors.Is(err, ErrTimeout) {
		return fmt.Errorf("%s lacks rows that another replica has; if that one is lost for good, run SYSTEM DROP REPLICA: %w", s.address, err)
	}
	return err
}
