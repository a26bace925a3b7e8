package jobs

import (
	"cmp"
	"context"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Database is ClickHouse as a job that rewrites rows needs it: with every replica of every shard. While one is down,
// its methods fail with a transient error that names the shard.
type Database struct{ cluster *clickhouse.Cluster }

// Whole returns the Database of a cluster.
func Whole(cluster *clickhouse.Cluster) Database { return Database{cluster} }

// Shards returns them all. The Admin of each is therefore always on its first replica, which keeps the tables that a job makes for itself.
func (d Database) Shards(ctx context.Context) ([]*clickhouse.Shard, error) {
	shards, missing := d.cluster.Reachable(ctx)
	if err := awaiting(append(missing, incomplete(shards)...)); err != nil {
		return nil, err
	}
	return shards, nil
}

// incomplete names the shards of which a replica is down.
func incomplete(shards []*clickhouse.Shard) (names []string) {
	for _, shard := range shards {
		if len(shard.Down) > 0 {
			names = append(names, shard.Name+" (a replica)")
		}
	}
	return names
}

func awaiting(missing []string) error {
	if len(missing) == 0 {
		return nil
	}
	return clickhouse.MissingShards(missing)
}

// Query runs a SELECT over all the rows that a project's own reads see.
func (d Database) Query(ctx context.Context, project event.ProjectID, statement clickhouse.Statement, visit func(clickhouse.Row) error) error {
	if _, err := d.Shards(ctx); err != nil {
		return err
	}
	across, err := d.cluster.Across(ctx, project)
	if err != nil {
		return err
	}
	return across.Query(ctx, statement, visit)
}

// QueryEverywhere also reaches the rows that a project has on a cluster that it was pinned to before.
// Each cluster gives a result of its own.
func (d Database) QueryEverywhere(ctx context.Context, statement clickhouse.Statement, visit func(clickhouse.Row) error) error {
	if _, err := d.Shards(ctx); err != nil {
		return err
	}
	for _, project := range d.cluster.Spanning() {
		if err := d.Query(ctx, project, statement, visit); err != nil {
			return err
		}
	}
	return nil
}

// OnEachServer calls do for every replica in turn.
func (d Database) OnEachServer(ctx context.Context, do func(*clickhouse.Admin) error) error {
	shards, err := d.Shards(ctx)
	for _, shard := range shards {
		for _, replica := range shard.Replicas {
			if err := do(replica); err != nil {
				return shard.Blame(err)
			}
		}
	}
	return err
}

// Exec runs a statement on every server. It is for tables that are not replicated.
func (d Database) Exec(ctx context.Context, statement clickhouse.Statement) error {
	return d.OnEachServer(ctx, func(server *clickhouse.Admin) error { return server.Exec(ctx, statement) })
}

// Insert gives every server the rows of a table that is not replicated.
func (d Database) Insert(ctx context.Context, block *clickhouse.Block) error {
	return d.OnEachServer(ctx, func(server *clickhouse.Admin) error { return server.Insert(ctx, block) })
}

// CatchUp returns once every replica has the rows that any had of some tables, so that it does not matter which is read.
func (d Database) CatchUp(ctx context.Context, tables ...string) error {
	shards, err := d.Shards(ctx)
	return cmp.Or(err, cmp.Or(atOnce(shards, func(shard *clickhouse.Shard) error {
		for _, replica := range shard.Replicas {
			one := *shard
			one.Admin = replica
			if err := one.CatchUp(ctx, tables...); err != nil {
				return err
			}
		}
		return nil
	})...))
}
