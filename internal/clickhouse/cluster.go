package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Layout says where the tables are, by the account that owns them.
type Layout struct {
	Home Endpoint
	Pins map[event.ProjectID]Endpoint // of the projects whose rows go elsewhere
	// Reads and HeavyReads are addresses that take Home's reads. Each falls back to the one before.
	Reads, HeavyReads []string
}

// Cluster is every server that holds the tables. One server, embedded or not, is a Cluster of one Shard.
type Cluster struct {
	lone   bool // there is nothing to choose, and so nothing is surveyed
	home   *site
	sites  []*site // home first
	pins   map[event.ProjectID]*site
	fronts [2][]*server // for reads, and for heavy ones

	running   atomic.Bool
	surveying sync.Mutex
	surveys   atomic.Int64 // how many have begun
	known     map[string]*server
	turn      atomic.Uint64 // spreads reads over servers

	mu     sync.Mutex                // for the shards of sites, the state of servers, and hidden
	hidden map[event.ProjectID]error // why a pinned project cannot be read whole
}

// site is what one DSN names.
type site struct {
	entry Endpoint
	seeds []*server
	// own take its batches, and searched include them.
	own, searched []shard
	failure       error // why they are not known
}

type shard struct {
	name    string
	weight  int
	servers []*server
}

// server is one address.
type server struct {
	address string
	admin   *Admin
	across  *Admin // on the Distributed tables
	watcher pool
	losses  atomic.Int64 // how often it has stopped answering
	isLone  bool         // it is in no cluster, so it has no Distributed tables

	serverState
}

type serverState struct {
	alive context.Context // ends when it stops answering; nil until it has
	lose  context.CancelFunc
	sighting
	ready   bool  // it is migrated, and has passed the checks
	failure error // why it is not
	unsafe  bool  // it failed the checks, so no read may reach it
	refused time.Time
}

// sighting is what a server says of itself.
type sighting struct {
	id         uint32 // of its shard; 0 until it has been given one
	replicated bool
	behind     bool           // it has lost Keeper, or has yet to fetch what is some seconds old
	shards     map[string]int // of each cluster in its own configuration
}

func (s *serverState) isUp() bool     { return s.alive != nil && s.alive.Err() == nil }
func (s *serverState) isUsable() bool { return s.ready && s.isUp() }

// NewCluster connects to nothing yet. Unless it is one server, nothing can use it before Prepare, and it needs Run.
func NewCluster(layout Layout) *Cluster {
	c := &Cluster{pins: map[event.ProjectID]*site{}, known: map[string]*server{}, hidden: map[event.ProjectID]error{}}
	c.lone = layout.Home.Cluster == "" && len(layout.Pins)+len(layout.Reads)+len(layout.HeavyReads) == 0
	c.home = c.siteOf(layout.Home)
	for _, project := range slices.Sorted(maps.Keys(layout.Pins)) {
		c.pins[project] = c.siteOf(layout.Pins[project])
	}
	for tier, addresses := range [...][]string{layout.Reads, layout.HeavyReads} {
		for _, address := range addresses {
			c.fronts[tier] = append(c.fronts[tier], c.serverAt(layout.Home, address))
		}
	}
	return c
}

func (c *Cluster) siteOf(entry Endpoint) *site {
	for _, s := range c.sites {
		if slices.Equal(s.entry.Hosts, entry.Hosts) && s.entry.Cluster == entry.Cluster && s.entry.Search == entry.Search {
			return s
		}
	}
	s := &site{entry: entry, failure: ErrUnavailable}
	for _, address := range entry.Hosts {
		s.seeds = append(s.seeds, c.serverAt(entry, address))
	}
	if len(s.seeds) == 0 { // the embedded engine
		s.seeds = []*server{c.serverAt(entry, "")}
	}
	if entry.Cluster == "" {
		s.own = []shard{{name: s.seeds[0].address, weight: 1, servers: s.seeds}}
		s.searched, s.failure = s.own, nil
	}
	c.sites = append(c.sites, s)
	return s
}

// serverAt is called before the cluster is shared, or while surveying.
func (c *Cluster) serverAt(account Endpoint, address string) *server {
	if known := c.known[address]; known != nil {
		return known
	}
	s := &server{address: address, isLone: account.Cluster == ""}
	if account.Cluster, account.Search = "", ""; address != "" {
		account = account.at(address, account.Database)
	}
	s.admin = NewAdmin(account)
	s.across = NewAdmin(account.at(address, schema.Across(account.Database)))
	s.across.settings = append(s.across.settings, acrossSettings(true)...)
	s.watcher = newPool(account.at(address, "system"), 1, surveyTimeout, map[string]any{"log_queries": 0, "send_profile_events": 0, "max_threads": 1})
	c.known[address] = s
	return s
}

// Close hangs up once the statements under way have ended.
func (c *Cluster) Close() {
	c.surveying.Lock()
	defer c.surveying.Unlock()
	for _, s := range c.known {
		s.admin.Close()
		s.across.Close()
		s.watcher.Close()
	}
}

// Entry is the first server of the home DSN, whatever its state.
func (c *Cluster) Entry() *Admin { return c.home.seeds[0].admin }

// Sharded reports whether any DSN names a cluster.
func (c *Cluster) Sharded() bool {
	return slices.ContainsFunc(c.sites, func(s *site) bool { return s.entry.Cluster != "" })
}

// Shard is servers that hold the same rows.
type Shard struct {
	*Admin            // on a replica that is up; its tables are the local ones
	ID         uint32 // stays through changes of address and order; 0 for a lone server
	Name       string // for people; empty for a lone server
	Replicas   []*Admin
	Down       []string // the addresses of the replicas that are not among those
	Replicated bool
}

// MissingShards is the failure of what needs every shard. It is an ErrUnavailable.
type MissingShards []string

func (m MissingShards) Error() string {
	return fmt.Sprintf("%v: shard %s is missing", ErrUnavailable, strings.Join(m, " and shard "))
}

func (MissingShards) Unwrap() error { return ErrUnavailable }

// Shards returns those of every region and pin in a stable order, or MissingShards.
func (c *Cluster) Shards(ctx context.Context) ([]*Shard, error) {
	shards, missing := c.Reachable(ctx)
	if len(missing) > 0 {
		return nil, MissingShards(missing)
	}
	return shards, nil
}

// Reachable returns the shards that had a replica up within the last seconds, and the names of the others.
func (c *Cluster) Reachable(context.Context) (shards []*Shard, missing []string) {
	if c.lone {
		return []*Shard{{Admin: c.Entry(), Replicas: []*Admin{c.Entry()}}}, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	seen := map[*server]bool{}
	for _, site := range c.sites {
		if site.searched == nil {
			missing = append(missing, site.entry.Search+"/*")
		}
		for _, sh := range site.searched {
			switch described := sh.describe(); {
			case seen[sh.servers[0]]:
			case described == nil:
				missing = append(missing, sh.name)
			case !slices.ContainsFunc(shards, func(other *Shard) bool { return other.ID == described.ID }):
				shards = append(shards, described)
			}
			seen[sh.servers[0]] = true
		}
	}
	return shards, missing
}

// describe returns nil if no replica is usable.
func (sh shard) describe() *Shard {
	first := sh.usable()
	if first == nil {
		return nil
	}
	described := &Shard{Admin: first.admin, ID: first.id, Name: sh.name, Replicated: first.replicated}
	for _, s := range sh.servers {
		if s.isUsable() {
			described.Replicas = append(described.Replicas, s.admin)
		} else {
			described.Down = append(described.Down, s.address)
		}
	}
	return described
}

// usable returns the first replica that is, and if possible is not behind. All nodes prefer the same one, which therefore has the latest rows.
func (sh shard) usable() *server {
	return cmp.Or(firstOf([]shard{sh}, func(s *server) bool { return s.isUsable() && !s.behind }), firstOf([]shard{sh}, (*server).isUsable))
}

// Across returns the owner's account on tables that span all shards with rows of a project, for SELECTs.
func (c *Cluster) Across(ctx context.Context, project event.ProjectID) (*Admin, error) {
	if c.lone {
		return c.Entry(), nil
	}
	entry, missing, err := c.entryFor(ctx, project)
	switch {
	case err != nil:
		return nil, err
	case len(missing) > 0:
		return nil, MissingShards(missing)
	case entry.isLone:
		return entry.admin, nil
	}
	return entry.across, nil
}

func (c *Cluster) siteFor(project event.ProjectID) *site {
	if pinned := c.pins[project]; pinned != nil {
		return pinned
	}
	return c.home
}
