package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/plimsoll/plimsoll/internal/schema"
)

// ErrUnconfined is an account for users' own SQL that has a right to a table.
var ErrUnconfined = errors.New("the console's account may read tables, and should only read views")

// viewHost is a server in one of its lives, with what users' SQL needs there.
type viewHost struct {
	*server
	life
	hasRows bool   // it is a shard's
	spans   string // the cluster that reads cover if they begin there
	isPlain bool   // reads that begin there cover it alone
}

// life changes when a server may have lost its views.
type life struct {
	since context.Context
	id    uint32
}

// viewHosts returns the servers that reads may reach now.
func (c *Cluster) viewHosts() (hosts []viewHost) {
	if c.lone {
		return []viewHost{{server: c.home.seeds[0], isPlain: true}}
	}
	all := c.listed()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range slices.DeleteFunc(all, func(s *server) bool { return !s.isUsable() }) {
		host := viewHost{server: s, life: life{s.alive, s.id}, isPlain: s.isLone}
		for _, site := range c.sites {
			begins := slices.Contains(serversOf(site.own), s) || site == c.home && slices.Contains(slices.Concat(c.fronts[:]...), s)
			if begins && host.spans == "" && !s.isLone {
				host.spans = site.entry.Search
			}
			host.hasRows = host.hasRows || site.entry.Cluster != "" && slices.Contains(serversOf(site.searched), s)
		}
		hosts = append(hosts, host)
	}
	return hosts
}

func (h viewHost) definitions(database, reader string) (all []schema.Definition) {
	if h.isPlain {
		all = schema.PlainViews(database, reader)
	}
	if h.hasRows {
		all = append(all, schema.ShardViews(database, reader)...)
	}
	if h.spans != "" {
		all = append(all, schema.ClusterViews(database, h.spans)...)
	}
	return all
}

// Prepare makes the views, which read as the account reader, on each server that is new or has come back. It then has
// ensureAccount make the console's own there, and returns ErrUnconfined if that can see a table. Call it before each query.
func (c *Console) Prepare(ctx context.Context, cluster *Cluster, reader string, ensureAccount func(context.Context, *Admin) error) error {
	c.preparing.Lock()
	defer c.preparing.Unlock()
	for _, host := range cluster.viewHosts() {
		if c.prepared[host.server] == host {
			continue
		}
		err := c.prepareOn(ctx, host, reader, ensureAccount)
		// The connections of either account may be from before a restart.
		for attempt := 1; attempt < readAttempts && errors.Is(err, ErrUnavailable); attempt++ {
			err = c.prepareOn(ctx, host, reader, ensureAccount)
		}
		if errors.Is(err, ErrUnavailable) && !cluster.lone {
			if cluster.survey(ctx); !slices.Contains(cluster.viewHosts(), host) {
				continue // it has just gone, as reads will find
			}
		}
		if err != nil && host.address != "" {
			return fmt.Errorf("%s: %w", host.address, err)
		} else if err != nil {
			return err
		}
		c.prepared[host.server] = host
	}
	return nil
}

func (c *Console) prepareOn(ctx context.Context, host viewHost, reader string, ensureAccount func(context.Context, *Admin) error) error {
	if err := host.admin.define(ctx, host.definitions(c.endpoint.Database, reader)); err != nil {
		return err
	}
	if err := ensureAccount(ctx, host.admin); err != nil {
		return err
	}
	return c.checkConfined(ctx, host.server)
}

func (c *Console) checkConfined(ctx context.Context, s *server) error {
	p, database := c.pool, c.endpoint.Database
	if c.endpoint.via != nil {
		p = c.at(s, true)
	}
	allowed := schema.ConsoleRole(database).OnCluster(database).Grants
	statement := Statement{Name: "probe"}
	statement.SQL = "SELECT concat(database, '.', name) FROM system.tables WHERE database IN " + statement.Parameters.Texts([]string{database, schema.Across(database)})
	return p.do(ctx, statement.query(statement.uniqueID(), func(row Row) error {
		if !slices.Contains(allowed, "SELECT ON "+string(row.Text(0))) {
			return ErrUnconfined
		}
		return nil
	}))
}

// define runs those of definitions whose table is missing or out of date.
func (a *Admin) define(ctx context.Context, definitions []schema.Definition) error {
	existing := map[string]map[string]tableInfo{}
	for _, d := range definitions {
		var err error
		if existing[d.Database] == nil {
			if err = a.ensureDatabase(ctx, d.Database); err == nil {
				existing[d.Database], err = a.tablesOf(ctx, d.Database)
			}
		}
		if err == nil && existing[d.Database][d.Name].comment != d.Comment {
			err = a.replace(ctx, existing[d.Database][d.Name], d)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// replace changes a view into a table or back when a server joins or leaves a cluster, and leaves alone what has rows.
func (a *Admin) replace(ctx context.Context, old tableInfo, d schema.Definition) error {
	statements := []string{d.Create}
	switch {
	case old.engine != "" && old.engine != "View" && old.engine != "Distributed":
		return fmt.Errorf("SQL needs the name %s for a view, but a %s table has it", d.Table(), old.engine)
	case old.engine != "" && (old.engine == "View") != d.IsView:
		statements = []string{"DROP TABLE IF EXISTS " + d.Table(), d.Create}
	}
	return a.execAll(ctx, statements)
}
