package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	surveyInterval = time.Second
	// A server that cannot answer from memory in this time counts as down.
	surveyTimeout = 5 * time.Second
	// A replica that is further behind is used only if no other can be.
	mostDelaySeconds = 5
	// shardComment is that of a server's table of migrations, which is its own and always there.
	shardComment = "shard %d"
)

// Run follows the cluster until ctx ends: servers that go and come, and new ones, which it prepares.
func (c *Cluster) Run(ctx context.Context, check Check) {
	if c.lone {
		return
	}
	c.running.Store(true)
	var running sync.WaitGroup
	defer running.Wait()
	// Apart, so that a long migration delays no news of a loss.
	running.Go(func() { every(ctx, surveyInterval, func() { c.survey(ctx) }) })
	running.Go(func() { every(ctx, pinsInterval, func() { _ = c.CheckPins(ctx) }) }) // which logs
	running.Go(func() { every(ctx, sharingInterval, func() { c.sharePlacementsAgain(ctx) }) })
	every(ctx, surveyInterval, func() { _ = c.prepareAll(ctx, check) }) // which logs
}

func every(ctx context.Context, interval time.Duration, work func()) {
	for tick := time.Tick(interval); ; work() {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

// survey returns once the shards and the state of their servers are as they were at some time since the call.
func (c *Cluster) survey(ctx context.Context) {
	before := c.surveys.Load()
	c.surveying.Lock()
	defer c.surveying.Unlock()
	if c.surveys.Load() != before || ctx.Err() != nil {
		return
	}
	c.surveys.Add(1)
	ctx = context.WithoutCancel(ctx) // others take its word
	earlier := c.listed()
	c.lookAt(ctx, earlier)
	for _, s := range c.sites {
		if s.entry.Cluster != "" {
			c.discover(ctx, s)
		}
	}
	c.lookAt(ctx, slices.DeleteFunc(c.listed(), func(s *server) bool { return slices.Contains(earlier, s) }))
}

// listed returns each server that a setting or a cluster names.
func (c *Cluster) listed() []*server {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := map[*server]bool{}
	for _, s := range slices.Concat(c.fronts[:]...) {
		all[s] = true
	}
	for _, site := range c.sites {
		for _, s := range append(serversOf(site.searched), site.seeds...) {
			all[s] = true
		}
	}
	return slices.Collect(maps.Keys(all))
}

func serversOf(shards []shard) (servers []*server) {
	for _, sh := range shards {
		servers = append(servers, sh.servers...)
	}
	return servers
}

func (c *Cluster) lookAt(ctx context.Context, servers []*server) {
	var looking sync.WaitGroup
	for _, s := range servers {
		looking.Go(func() {
			seen, err := s.look(ctx)
			c.mu.Lock()
			defer c.mu.Unlock()
			s.noteLocked(seen, err)
		})
	}
	looking.Wait()
}

func (s *server) look(ctx context.Context) (seen sighting, err error) {
	ask := func(sql string, visit func(Row)) error {
		look := Statement{Name: "survey"}
		look.SQL = strings.ReplaceAll(sql, "$ours", "database = "+look.Parameters.Text(s.admin.endpoint.Database))
		return s.watcher.do(ctx, look.query(look.uniqueID(), func(row Row) error { visit(row); return nil }))
	}
	for range 2 { // the connection may be from before a restart
		began := time.Now()
		err = ask("SELECT comment, engine LIKE 'Replicated%' FROM tables WHERE name IN ('migrations', 'log_events') AND $ours", func(row Row) {
			_, _ = fmt.Sscanf(string(row.Text(0)), shardComment, &seen.id) // only one of them has it, if any
			seen.replicated = seen.replicated || row.Int(1) == 1
		})
		if err == nil || time.Since(began) > surveyInterval {
			break
		}
	}
	if seen.shards = map[string]int{}; err == nil && !s.isLone {
		err = ask("SELECT cluster, max(shard_num) FROM clusters GROUP BY cluster", func(row Row) { seen.shards[string(row.Text(0))] = int(row.Int(1)) })
	}
	if err == nil && seen.replicated {
		err = ask(fmt.Sprintf("SELECT 1 FROM replicas WHERE $ours AND (is_readonly OR absolute_delay >= %d) LIMIT 1", mostDelaySeconds), func(Row) { seen.behind = true })
	}
	return seen, err
}

func (s *server) noteLocked(seen sighting, err error) {
	wasUp := s.isUp()
	if err != nil {
		if wasUp || s.failure == nil {
			slog.Warn("a ClickHouse server does not answer", "address", s.address, "cause", err)
		}
		if s.failure = fmt.Errorf("%s: %w", s.address, err); wasUp {
			s.lose()
			s.losses.Add(1)
			s.admin.connections.Reset()
			s.across.connections.Reset()
		}
		return
	}
	if !wasUp {
		if s.failure != nil {
			slog.Info("a ClickHouse server is back", "address", s.address)
		}
		s.alive, s.lose = context.WithCancel(context.Background())
		s.failure = nil
	}
	s.ready = s.ready && seen.id == s.id // or else it has been emptied or replaced
	s.sighting = seen
}

// discover asks a server for the site's shards: while a change spreads, one that knows of the most. Until one answers, they stay as they were.
func (c *Cluster) discover(ctx context.Context, s *site) {
	c.mu.Lock()
	asked := slices.Concat(s.seeds, serversOf(s.own))
	failure := cmp.Or(asked[0].failure, ErrUnavailable)
	asked = slices.DeleteFunc(asked, func(candidate *server) bool { return !candidate.isUp() })
	slices.SortStableFunc(asked, func(a, b *server) int { return cmp.Compare(b.shards[s.entry.Search], a.shards[s.entry.Search]) })
	c.mu.Unlock()

	var own, searched []shard
	for _, candidate := range asked {
		if own, searched, failure = c.readShards(ctx, s.entry, candidate); failure == nil {
			break
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.failure = cmp.Or(failure, c.checkApartLocked(s, own)); s.failure == nil {
		s.own, s.searched = own, searched
	}
}

// checkApartLocked refuses a server that two DSNs write to. Reads that begin there can cover the shards of only one.
func (c *Cluster) checkApartLocked(s *site, own []shard) error {
	for _, other := range c.sites {
		for _, shared := range serversOf(own) {
			if other != s && slices.Contains(serversOf(other.own), shared) {
				return fmt.Errorf("%s takes the rows of two DSNs; a pinned project needs servers of its own", shared.address)
			}
		}
	}
	return nil
}

func (c *Cluster) readShards(ctx context.Context, entry Endpoint, from *server) (own, searched []shard, err error) {
	clusters, list := map[string][]shard{}, Statement{Name: "survey"}
	list.SQL = "SELECT cluster, shard_num, shard_weight, host_name, port FROM clusters WHERE cluster IN " +
		list.Parameters.Texts([]string{entry.Cluster, entry.Search}) + " ORDER BY cluster, shard_num, replica_num"
	err = from.watcher.do(ctx, list.query(list.uniqueID(), func(row Row) error {
		cluster := string(row.Text(0))
		shards, name := clusters[cluster], fmt.Sprintf("%s/%d", cluster, row.Int(1))
		if len(shards) == 0 || shards[len(shards)-1].name != name {
			shards = append(shards, shard{name: name, weight: int(row.Int(2))})
		}
		last, address := &shards[len(shards)-1], net.JoinHostPort(string(row.Text(3)), strconv.FormatInt(row.Int(4), 10))
		last.servers, clusters[cluster] = append(last.servers, c.serverAt(entry, address)), shards
		return nil
	}))
	if err != nil {
		return nil, nil, err
	}
	for _, name := range []string{entry.Cluster, entry.Search} {
		if clusters[name] == nil {
			return nil, nil, fmt.Errorf("the remote_servers of %s have no cluster %q", from.address, name)
		}
	}
	own, searched = clusters[entry.Cluster], clusters[entry.Search]
	for _, sh := range own {
		if !slices.ContainsFunc(searched, func(other shard) bool { return slices.Contains(other.servers, sh.servers[0]) }) {
			return nil, nil, fmt.Errorf("the cluster %q lacks %s of shard %s, so what is written there could not be found", entry.Search, sh.servers[0].address, sh.name)
		}
	}
	return own, searched, nil
}
