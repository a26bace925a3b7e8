package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ClickHouse/ch-go"

	"github.com/plimsoll/plimsoll/internal/clock"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	readAttempts   = 3
	readRetryDelay = 100 * time.Millisecond
)

// routes is the pools of one account and profile, one for each address that it has used.
type routes struct {
	pool     // for the endpoint itself
	endpoint Endpoint
	// ownDatabase says that what its reads select from is not in schema.Across.
	ownDatabase bool

	mu     sync.Mutex
	others map[[2]string]*serverPool // by address and database
}

type serverPool struct {
	pool
	losses int64 // the server's when its connections were made
}

func newRoutes(endpoint Endpoint, size int, timeout time.Duration, settings map[string]any) *routes {
	return &routes{pool: newPool(endpoint, size, timeout, settings), endpoint: endpoint, others: map[[2]string]*serverPool{}}
}

// endpointAt returns the account on a server's local tables, or else on those that reads use.
func (r *routes) endpointAt(s *server, local bool) Endpoint {
	account := r.endpoint
	if account.Secure = s.admin.endpoint.Secure; local || s.isLone {
		return account.at(s.address, account.Database)
	}
	return account.at(s.address, schema.Across(account.Database))
}

func (r *routes) at(s *server, local bool) pool {
	endpoint := r.endpointAt(s, local)
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.others[[2]string{s.address, endpoint.Database}]
	if p == nil {
		p = &serverPool{pool: r.pool}
		p.connections = newPool(endpoint, int(r.connections.Stat().MaxResources()), 0, nil).connections
		r.others[[2]string{s.address, endpoint.Database}] = p
	}
	if losses := s.losses.Load(); p.losses != losses {
		p.connections.Reset()
		p.losses = losses
	}
	return p.pool
}

// Queries returns how many have been sent.
func (r *routes) Queries() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	total := r.pool.Queries()
	for _, p := range r.others {
		total += p.Queries()
	}
	return total
}

// Close hangs up once the queries under way have ended.
func (r *routes) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pool.Close()
	for _, p := range r.others {
		p.Close()
	}
}

type (
	heavyKey   struct{}
	partialKey struct{}
)

// Heavy marks reads that scan many events, for the servers that are set apart for those.
func Heavy(ctx context.Context) context.Context { return context.WithValue(ctx, heavyKey{}, true) }

// Partial lets reads go on without the shards that are missing, if accept agrees to their names. It is asked before
// any row, perhaps from several goroutines. Without it, or if it is nil, such a read fails with MissingShards.
func Partial(ctx context.Context, accept func(missing []string) bool) context.Context {
	return context.WithValue(ctx, partialKey{}, accept)
}

// read runs a SELECT, again if it fails before its first row in a way that a second try may not.
func (r *routes) read(ctx context.Context, project event.ProjectID, idPrefix string, statement Statement, visit func(Row) error) error {
	for attempt := 1; ; attempt++ {
		entry, settings, err := r.plan(ctx, project)
		if err != nil {
			return err
		}
		delivered, p := false, r.pool
		if entry != nil {
			t, onTrial := ctx.Value(trialKey{}).(trial)
			p = r.at(entry, r.ownDatabase || onTrial && !t.across)
		}
		query := statement.query(idPrefix+statement.uniqueID(), func(row Row) error {
			delivered = true
			return visit(row)
		})
		query.Settings = append(query.Settings, settings...)
		err = p.do(ctx, query)
		// ClickHouse does not fsync projections, so a power cut can damage one while its rows are whole.
		statement.withoutProjections = statement.withoutProjections || errors.Is(err, ErrDamaged)
		if delivered || attempt == readAttempts || !errors.Is(err, ErrUnavailable) && !errors.Is(err, ErrDamaged) {
			return err
		}
		if entry != nil {
			r.endpoint.via.survey(ctx)
		}
		if clock.Sleep(ctx, time.Duration(attempt-1)*readRetryDelay) != nil {
			return err
		}
	}
}

// plan returns the server at which a read begins, or nil for the endpoint's own, and the settings that it needs there.
// Only a read that is known to be partial may pass over a shard, so none is partial without saying so.
func (r *routes) plan(ctx context.Context, project event.ProjectID) (entry *server, settings []ch.Setting, err error) {
	if r.endpoint.via == nil {
		return nil, nil, nil
	}
	t, onTrial := ctx.Value(trialKey{}).(trial)
	accept, _ := ctx.Value(partialKey{}).(func([]string) bool)
	var missing []string
	if entry = t.reads; !onTrial {
		if entry, missing, err = r.endpoint.via.entryFor(ctx, project); err != nil {
			return nil, nil, err
		}
	}
	switch settings = acrossSettings(accept == nil && !onTrial); {
	case len(missing) > 0 && (accept == nil || !accept(missing)):
		return nil, nil, MissingShards(missing)
	case entry.isLone:
		return entry, nil, nil
	case onTrial: // which must not take the short cut to the entry's own replica
		settings = append(settings, ch.SettingInt("skip_unavailable_shards", 1), ch.SettingInt("prefer_localhost_replica", 0))
	case len(missing) > 0:
		settings = append(settings, ch.SettingInt("skip_unavailable_shards", 1))
	}
	return entry, settings, nil
}

// acrossSettings are those of a query on Distributed tables. With latest, it asks the replicas that rows are loaded on.
func acrossSettings(latest bool) []ch.Setting {
	settings := []ch.Setting{
		// Rows that refer to each other may be on different shards.
		{Key: "distributed_product_mode", Value: "global"},
		{Key: "prefer_global_in_and_join", Value: "1"},
		{Key: "skip_unavailable_shards", Value: "0"},
		{Key: "connections_with_failover_max_tries", Value: "1"},
		ch.SettingInt("max_replica_delay_for_distributed_queries", mostDelaySeconds),
	}
	if latest {
		settings = append(settings, ch.Setting{Key: "load_balancing", Value: "in_order"})
	}
	return settings
}

// entryFor returns a server that can read all shards of a project, and the names of those that are missing.
func (c *Cluster) entryFor(ctx context.Context, project event.ProjectID) (entry *server, missing []string, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.hidden[project]; err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	s := c.siteFor(project)
	for _, sh := range s.searched {
		if i := slices.IndexFunc(sh.servers, func(s *server) bool { return s.unsafe && s.isUp() }); i >= 0 {
			return nil, nil, fmt.Errorf("%w: a server of shard %s has failed its checks, as the log says", ErrUnavailable, sh.name)
		}
		if sh.usable() == nil {
			missing = append(missing, sh.name)
		}
	}
	var tiers [][]*server
	if s == c.home {
		if ctx.Value(heavyKey{}) != nil {
			tiers = append(tiers, c.fronts[1])
		}
		tiers = append(tiers, c.fronts[0])
	}
	var loaded []*server // ClickHouse prefers its own replica, so that must be the one with the latest rows
	for _, sh := range s.own {
		if first := sh.usable(); first != nil {
			loaded = append(loaded, first)
		}
	}
	// One that has yet to hear of a new shard would answer without it.
	isUnfit := func(entry *server) bool {
		return !entry.isUsable() || !entry.isLone && entry.shards[s.entry.Search] < len(s.searched)
	}
	for _, tier := range append(tiers, loaded) {
		if tier = slices.DeleteFunc(slices.Clone(tier), isUnfit); len(tier) > 0 {
			return tier[c.turn.Add(1)%uint64(len(tier))], missing, nil
		}
	}
	if len(missing) > 0 {
		return nil, nil, MissingShards(missing)
	}
	return nil, nil, ErrUnavailable
}
