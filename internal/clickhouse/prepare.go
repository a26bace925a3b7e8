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

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// A server that was refused is looked at again this often, since each look writes rows.
const recheckInterval = 15 * time.Second

// Check makes the accounts on a server that has its tables, and tries them. Under its context, a Writer inserts on that
// server alone, and reads begin there if they can.
type Check func(ctx context.Context, admin *Admin) error

// trial is the server that a Check is about.
type trial struct {
	writes, reads *server
}

type trialKey struct{}

// Prepare migrates each server that is up, and checks it. It returns a Transient error until one can take rows.
func (c *Cluster) Prepare(ctx context.Context, check Check) error {
	if c.lone {
		if err := c.Entry().Migrate(ctx, schema.Migrations()); err != nil {
			return err
		}
		return check(context.WithValue(ctx, trialKey{}, trial{}), c.Entry())
	}
	c.survey(ctx)
	if err := c.prepareAll(ctx, check); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.sites {
		if s.failure != nil && !Transient(s.failure) {
			return s.failure
		}
		if refusing := firstOf(s.searched, func(s *server) bool { return errors.Is(s.failure, ErrDenied) }); refusing != nil {
			return refusing.failure
		}
	}
	own := serversOf(c.home.own)
	if slices.ContainsFunc(own, (*server).isUsable) {
		return nil
	} else if len(own) == 0 {
		return c.home.failure
	}
	return cmp.Or(own[0].failure, ErrUnavailable)
}

// candidate is a server that is up and not ready.
type candidate struct {
	*server
	site     *site
	siblings []*server // its shard's replicas, and none if it only serves reads
	entry    bool      // the site's reads may begin there
	hasID    bool
}

// prepareAll returns the failures of shards' servers that will not pass by themselves.
func (c *Cluster) prepareAll(ctx context.Context, check Check) (lasting error) {
	// All get their tables before any is checked, since a check reads from all.
	var built []candidate
	for _, one := range c.candidates() {
		if err := c.build(ctx, one); err != nil {
			lasting = errors.Join(lasting, c.refuse(ctx, one, err, false))
		} else {
			built = append(built, one)
		}
	}
	if len(built) > 0 {
		c.survey(ctx)
	}
	for _, one := range built {
		t, err := c.trialOf(one)
		if err == nil {
			err = check(context.WithValue(ctx, trialKey{}, t), one.admin)
		}
		if err != nil {
			lasting = errors.Join(lasting, c.refuse(ctx, one, err, !Transient(err)))
			continue
		}
		if c.running.Load() {
			slog.Info("a ClickHouse server is ready", "address", one.address)
		}
		c.mu.Lock()
		one.ready, one.failure, one.unsafe = true, nil, false
		c.mu.Unlock()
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
		add(candidate{server: front, site: c.home, entry: true})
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
func (c *Cluster) refuse(ctx context.Context, one candidate, failure error, unsafe bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	failure = fmt.Errorf("%s: %w", one.address, failure)
	if ctx.Err() == nil && (one.failure == nil || one.failure.Error() != failure.Error()) {
		slog.Warn("a ClickHouse server cannot be used yet", "cause", failure)
	}
	if one.failure, one.unsafe = failure, one.unsafe || unsafe; Transient(failure) {
		return nil
	}
	if one.refused = time.Now(); one.siblings == nil {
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
		id, _, err := replica.identify(ctx)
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

// trialOf refuses a shard that is listed twice, whose rows would count double.
func (c *Cluster) trialOf(one candidate) (trial, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := trial{one.server, one.server}
	if one.siblings == nil {
		t.writes = firstOf(one.site.own, (*server).isUsable)
	} else if !one.entry {
		t.reads = firstOf(one.site.own, func(s *server) bool { return s.isUp() && s.id != 0 })
	}
	if t.writes == nil || t.reads == nil {
		return t, ErrUnavailable
	}
	listings := 0
	for _, sh := range one.site.searched {
		if slices.ContainsFunc(sh.servers, func(s *server) bool { return s.id != 0 && s.id == one.id }) {
			listings++
		}
	}
	if listings > 1 {
		return t, fmt.Errorf("the cluster %q lists its rows under %d shards, so they would count more than once", one.site.entry.Search, listings)
	}
	return t, nil
}

func firstOf(shards []shard, wanted func(*server) bool) *server {
	servers := serversOf(shards)
	if i := slices.IndexFunc(servers, wanted); i >= 0 {
		return servers[i]
	}
	return nil
}

// CheckPins refuses a pinned project that has rows at home, on a shard which its own reads do not cover.
func (c *Cluster) CheckPins(ctx context.Context) error {
	for project, pinned := range c.pins {
		for _, left := range c.uncovered(pinned) {
			if table, err := left.anyTableOf(ctx, project); err != nil && !Transient(err) {
				return err
			} else if table != "" {
				return fmt.Errorf("project %d has rows in %s on %s, which its pin would hide: add search=NAME to the pin's DSN, naming a cluster that also has those shards", project, table, left.Name)
			}
		}
	}
	return nil
}

// uncovered returns the usable shards of home that reads of another site do not reach, if that is known.
func (c *Cluster) uncovered(by *site) (shards []*Shard) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, sh := range c.home.searched {
		described := sh.describe()
		covers := func(s *server) bool { return s.id == described.ID || slices.Contains(sh.servers, s) }
		if described != nil && by.searched != nil && firstOf(by.searched, covers) == nil {
			shards = append(shards, described)
		}
	}
	return shards
}

func (a *Admin) anyTableOf(ctx context.Context, project event.ProjectID) (found string, _ error) {
	for _, table := range schema.Tables() {
		if !table.Has(schema.Project) {
			continue
		}
		s := Statement{Name: "pins"}
		s.SQL = fmt.Sprintf("SELECT 1 FROM %s WHERE project = %s LIMIT 1", table.Name, s.Parameters.Uint(uint64(project)))
		if err := a.Query(ctx, s, func(Row) error { found = table.Name; return nil }); err != nil || found != "" {
			return found, err
		}
	}
	return "", nil
}
