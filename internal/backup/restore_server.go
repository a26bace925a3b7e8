package backup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// The manifests of servers began to give their schema while it was this.
const unstatedSchema = 9

var plainName = regexp.MustCompile(`^\w+$`)

// RestoreServerCopy has ClickHouse read its backup into a database that has no rows. prepare makes the tables of a cluster.
func (b *Backup) RestoreServerCopy(ctx context.Context, cluster *clickhouse.Cluster, prepare func(context.Context) error) error {
	latest := b.latestCopies()
	if len(latest) == 0 || !plainName.MatchString(b.Database) {
		return fmt.Errorf("%w: its manifest names no copy of a database", ErrDamaged)
	}
	if shards, _ := cluster.Reachable(ctx); len(shards) == 1 && shards[0].Name == "" && !b.isOfShards() {
		outside := cluster.Entry().Watcher() // since the database need not exist yet
		defer outside.Close()
		return b.restoreCopy(ctx, outside, fmt.Sprintf("DATABASE `%s` AS `%s`", b.Database, cluster.Entry().Database()), latest[0], "")
	}
	if cmp.Or(b.Schema, unstatedSchema) != len(schema.Migrations()) {
		return fmt.Errorf("backup %s was made by Plimsoll %s, whose tables differ: to or from a cluster, restore it with that version and then upgrade", b.ID, b.Version)
	}
	if err := prepare(ctx); err != nil {
		return err
	}
	shards, err := cluster.Shards(ctx)
	if err != nil {
		return err
	}
	dealt, err := deal(latest, shards, b.HasPlaces || cluster.HasPlaces())
	if err != nil {
		return err
	}
	if err := checkNoRows(ctx, shards); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for shard, copies := range dealt {
		group.Go(func() error { return shard.Blame(b.restoreRows(ctx, shard, copies)) })
	}
	return group.Wait()
}

// latestCopies returns one for each shard.
func (b *Backup) latestCopies() (latest []serverCopy) {
	for i, c := range b.Copies {
		if !slices.ContainsFunc(b.Copies[i+1:], func(later serverCopy) bool { return later.ShardID == c.ShardID }) {
			latest = append(latest, c)
		}
	}
	return latest
}

// deal gives each copy whole to one shard, whose rollups so keep summing exactly its rows.
func deal(copies []serverCopy, shards []*clickhouse.Shard, byName bool) (map[*clickhouse.Shard][]serverCopy, error) {
	dealt := map[*clickhouse.Shard][]serverCopy{}
	for i, c := range copies {
		to := i % len(shards)
		if byName {
			to = slices.IndexFunc(shards, func(s *clickhouse.Shard) bool { return s.Name == c.Shard })
		}
		if to < 0 {
			return nil, fmt.Errorf("with regions or pins, each shard is restored to the one of its name, and there is none for %q: give the --clickhouse and --clickhouse-pin that the server had",
				cmp.Or(c.Shard, "a lone server"))
		}
		dealt[shards[to]] = append(dealt[shards[to]], c)
	}
	return dealt, nil
}

// checkNoRows lets the probes of an earlier start pass.
func checkNoRows(ctx context.Context, shards []*clickhouse.Shard) error {
	var looks []string
	for _, table := range schema.TableNames() {
		looks = append(looks, fmt.Sprintf("(SELECT 1 FROM %s WHERE project != 0 LIMIT 1)", table))
	}
	return clickhouse.QueryEach(ctx, shards, clickhouse.Statement{Name: "restore", SQL: strings.Join(looks, " UNION ALL ")}, func(clickhouse.Row) error {
		return errors.New("the database must be empty: drop it on every server, or name another in --clickhouse")
	})
}

// restoreRows adds to the tables that are there, whose engines may be other than the backup's. The other replicas fetch the parts.
func (b *Backup) restoreRows(ctx context.Context, shard *clickhouse.Shard, copies []serverCopy) error {
	for _, c := range copies {
		var each []string
		for _, table := range schema.TableNames() {
			each = append(each, fmt.Sprintf("TABLE `%s`.%s AS `%s`.%[2]s", b.Database, table, shard.Database()))
		}
		const settings = ", create_table = 'must-exist', allow_different_table_def = true, allow_non_empty_tables = true"
		if err := b.restoreCopy(ctx, shard.Admin, strings.Join(each, ", "), c, settings); err != nil {
			return err
		}
	}
	return nil
}

func (b *Backup) restoreCopy(ctx context.Context, admin *clickhouse.Admin, what string, c serverCopy, settings string) error {
	at := serverShelf{b.source.from, b.source.access.Role}
	statement, err := at.statement("RESTORE "+what+" FROM", c.Dir, nil)
	if err != nil {
		return err
	}
	statement.SQL += settings
	return at.explain(admin.RunLong(ctx, clickhouse.Long{QueryID: "restore-" + b.ID + "-" + rand.Text()[:10]}, statement, func(clickhouse.Sighting) {}))
}
