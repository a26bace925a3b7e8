package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/schema"
)

// A server that was refused is looked at again this often, since each look writes rows.
const recheckInterval = 15 * time.Second

// Check is what a server must pass before it is used. The zero value passes all.
type Check struct {
	// Server makes the accounts on one that has its tables, and tries them. Under its context, a Writer and a Reader use those tables alone.
	Server func(ctx context.Context, admin *Admin) error
	// Route tries the reads of all shards that begin at one server, since another shard may take them for another account's.
	Route func(ctx context.Context) error
}

// trial is where the statements of a Check go.
type trial struct {
	writes, reads *server
	across        bool
}

type trialKey struct{}

func (k Check) server(ctx context.Context, t trial, admin *Admin) error {
	if k.Server == nil {
		return nil
	}
	return k.Server(context.WithValue(ctx, trialKey{}, t), admin)
}

// Prepare migrates each server that is up, and checks it. It returns a Transient error until one can take rows.
func (c *Cluster) Prepare(ctx context.Context, check Check) error {
	if c.lone {
		if err := c.Entry().Migrate(ctx, schema.Migrations()); err != nil {
			return err
		}
		return check.server(ctx, trial{}, c.Entry())
	}
	c.survey(ctx)
	if err := c.misconfiguration(); err != nil {
		return err
	}
	if err := c.prepareAll(ctx, check); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	own := serversOf(c.home.own)
	if slices.ContainsFunc(own, (*server).isUsable) {
		return nil
	} else if len(own) == 0 {
		return c.home.failure
	}
	return cmp.Or(own[0].failure, ErrUnavailable)
}

// misconfiguration returns what the survey has found that will not pass by itself.
func (c *Cluster) misconfiguration() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.sites {
		if s.failure != nil && !Transient(s.failure) {
			return s.failure
		}
		if refusing := firstOf(s.searched, func(s *server) bool { return !s.isUp() && errors.Is(s.failure, ErrDenied) }); refusing != nil {
			return refusing.failure
		}
	}
	return nil
}

// candidate is a server that is up and not ready.
type candidate struct {
	*server
	site     *site
	siblings []*server // its shard's replicas, and none if it only serves reads
	entry    bool      // the site's reads may begin there
	hasID    bool
}

// prepareAll returns the first failure of a shard's server that will not pass by itself.
func (c *Cluster) prepareAll(ctx context.Context, check Check) (lasting error) {
	left := c.candidates()
	if len(left) == 0 {
		return nil
	}
	// Each step is taken for all, so that a route is not blamed for the server at its other end.
	step := func(isCheck bool, take func(candidate) error) {
		left = slices.DeleteFunc(left, func(one candidate) bool {
			err := take(one)
			if err != nil {
				lasting = cmp.Or(lasting, c.refuse(ctx, one, err, isCheck))
			}
			return err != nil
		})
	}
	step(false, func(one candidate) error { return c.build(ctx, one) })
	c.survey(ctx)
	step(true, func(one candidate) error { return c.checkServer(ctx, check, one) })
	if lasting != nil && !c.running.Load() {
		return lasting
	}
	step(true, func(one candidate) error { return c.checkRoutes(ctx, check, one) })
	step(false, func(one candidate) error {
		if !one.entry || one.siblings == nil {
			return nil
		}
		return c.sharePlacements(ctx, one.site, one.server)
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, one := range left {
		if one.ready, one.failure, one.unsafe = true, nil, false; c.running.Load() {
			slog.Info("a ClickHouse server is ready", "address", one.address)
		}
	}
	return lasting
}

// candidates puts first the servers that have tables, which a new replica must find up to date, and last those that only serve reads.
func (c *Cluster) candidates() (found []candidate) {
	c.mu.Lock()
	defer c.mu.Unlock()
	add := func(one candidate) {
		listed := slices.ContainsFunc(found, func(other candidate) bool { return other.server == one.server })
		if one.hasID = one.id != 0; !listed && one.isUp() && !one.ready && time.Since(one.refused) > recheckInterval {
			found = append(found, one)
		}
	}
	for _, entry := range []bool{true, false} {
		for _, s := range c.sites {
			shards := s.searched
			if entry {
				shards = s.own
			}
			for _, sh := range shards {
				for _, replica := range sh.servers {
					add(candidate{server: replica, site: s, siblings: sh.servers, entry: entry})
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return compareTruths(b.hasID, a.hasID) })
	for _, front := range slices.Concat(c.fronts[:]...) {
		if c.home.searched != nil { // until then it may turn out to be a replica, which needs other tables
			add(candidate{server: front, site: c.home, entry: true})
		}
	}
	return found
}

func compareTruths(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// refuse returns the failure if it is lasting and matters. Reads go round a server that only serves them.
func (c *Cluster) refuse(ctx context.Context, one candidate, failure error, ofCheck bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	failure = fmt.Errorf("%s: %w", one.address, failure)
	isFatal := !Transient(failure) && one.siblings != nil && !c.running.Load()
	if ctx.Err() == nil && !isFatal && (one.failure == nil || one.failure.Error() != failure.Error()) {
		slog.Warn("a ClickHouse server cannot be used yet", "cause", failure)
	}
	if one.failure = failure; Transient(failure) {
		return nil
	}
	if one.refused, one.unsafe = time.Now(), one.unsafe || ofCheck; one.siblings == nil {
		return nil
	}
	return failure
}

func (c *Cluster) build(ctx context.Context, one candidate) error {
	var err error
	switch {
	case one.siblings != nil:
		err = c.buildReplica(ctx, one)
	case !one.isLone: // Distributed tables take their columns from local ones
		err = one.admin.Migrate(ctx, schema.Migrations())
	}
	if err != nil || !one.entry || one.isLone {
		return err
	}
	return one.admin.distribute(ctx, one.site.entry.Search)
}

// buildReplica works under a lock on the first replica that is up, so that two nodes cannot give a shard two ids.
func (c *Cluster) buildReplica(ctx context.Context, one candidate) error {
	c.mu.Lock()
	up := slices.DeleteFunc(slices.Clone(one.siblings), func(s *server) bool { return !s.isUp() })
	c.mu.Unlock()
	if len(up) == 0 {
		return ErrUnavailable
	}
	outside := up[0].admin.outside()
	defer outside.Close()
	return outside.onceLocked(ctx, "shard-lock-"+one.admin.endpoint.Database, func(ctx context.Context) error {
		id, err := agreedID(ctx, up, len(up) == len(one.siblings))
		if err != nil {
			return err
		}
		return one.admin.joinShard(ctx, id, one.address, !one.isLone, len(one.siblings) > 1)
	})
}

// agreedID returns the id that replicas have, or a new one if they are all of a shard's and none has any.
func agreedID(ctx context.Context, replicas []*server, all bool) (agreed uint32, _ error) {
	for _, replica := range replicas {
		id, err := replica.recordedID(ctx)
		if err != nil {
			return 0, err
		}
		if id != 0 && agreed != 0 && id != agreed {
			return 0, fmt.Errorf("%s is listed as a replica of a shard, but has the rows of another", replica.address)
		}
		agreed = cmp.Or(agreed, id)
	}
	if agreed == 0 && !all {
		return 0, fmt.Errorf("%w: all replicas of a new shard must be up once, since one that is down may have its rows", ErrUnavailable)
	}
	return cmp.Or(agreed, 1+rand.Uint32N(math.MaxInt32)), nil
}

// recordedID also finds the id in the replicated tables of a build that was cut short, which the next must keep.
func (s *server) recordedID(ctx context.Context) (id uint32, _ error) {
	seen, err := s.look(ctx)
	if err != nil || seen.id != 0 {
		return seen.id, err
	}
	find := Statement{Name: "migrate"}
	find.SQL = "SELECT max(toUInt32OrZero(extract(engine_full, '/plimsoll/([0-9]+)/'))) FROM tables WHERE database = " + find.Parameters.Text(s.admin.endpoint.Database)
	err = s.watcher.do(ctx, find.query(find.uniqueID(), func(row Row) error { id = uint32(row.Int(0)); return nil }))
	return id, err
}

// isBuilt is true of a shard's server that is up and has its tables.
func (s *server) isBuilt() bool { return s.isUp() && s.id != 0 }

// checkServer refuses a shard that is listed twice, whose rows would count double.
func (c *Cluster) checkServer(ctx context.Context, check Check, one candidate) error {
	c.mu.Lock()
	t, listings := trial{writes: one.server, reads: one.server}, 0
	if one.siblings == nil { // it has to show what is written elsewhere
		t.writes, t.across = firstOf(one.site.own, (*server).isBuilt), true
	}
	for _, sh := range one.site.searched {
		if slices.ContainsFunc(sh.servers, func(s *server) bool { return s.id != 0 && s.id == one.id }) {
			listings++
		}
	}
	c.mu.Unlock()
	switch {
	case t.writes == nil:
		return ErrUnavailable
	case listings > 1:
		return fmt.Errorf("the cluster %q lists its rows under %d shards, so they would count more than once", one.site.entry.Search, listings)
	}
	return check.server(ctx, t, one.admin)
}

// checkRoutes tries reads that begin at a server, and those that reach it from another.
func (c *Cluster) checkRoutes(ctx context.Context, check Check, one candidate) error {
	if check.Route == nil || one.isLone || one.siblings == nil {
		return nil
	}
	c.mu.Lock()
	entries := []*server{firstOf(one.site.own, func(s *server) bool { return s.isUsable() && !slices.Contains(one.siblings, s) })}
	if one.entry {
		entries = append(entries, one.server)
	} else if entries[0] == nil {
		entries[0] = firstOf(one.site.own, (*server).isBuilt)
	}
	c.mu.Unlock()
	err := ErrUnavailable
	for _, entry := range entries {
		if entry == nil {
			continue
		}
		if err = check.Route(context.WithValue(ctx, trialKey{}, trial{reads: entry, across: true})); err != nil {
			break
		}
	}
	return err
}

func firstOf(shards []shard, wanted func(*server) bool) *server {
	servers := serversOf(shards)
	if i := slices.IndexFunc(servers, wanted); i >= 0 {
		return servers[i]
	}
	return nil
}
