package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/schema"
)

// joinShard brings a server's local tables up to date, and marks them as a shard's. New ones are replicated if they may be.
func (a *Admin) joinShard(ctx context.Context, id uint32, replica string, mayReplicate, mustReplicate bool) error {
	outside := a.outside()
	defer outside.Close()
	tables, err := outside.tablesOf(ctx, a.endpoint.Database)
	if err != nil {
		return err
	}
	_, isOld := tables["migrations"]
	replicated := strings.HasPrefix(tables[schema.Logs.Name].engine, "Replicated")
	if !isOld && mayReplicate {
		if replicated, err = outside.hasKeeper(ctx); err != nil {
			return err
		}
	}
	adapt := func(sql string) string { return sql }
	switch {
	case replicated:
		adapt = func(sql string) string { return replicatedSQL(sql, id, replica) }
	case mustReplicate && isOld:
		return errors.New("its shard has several replicas, but its tables were made without replication: give each replica a shard of its own, or begin with an empty database")
	case mustReplicate:
		return errors.New("its shard has several replicas, so it needs a <zookeeper> section in its configuration")
	}
	if replicated && !isOld {
		return a.buildReplicated(ctx, id, adapt)
	}
	if err := a.migrate(ctx, schema.Migrations(), adapt); err != nil || tables["migrations"].comment == fmt.Sprintf(shardComment, id) {
		return err
	}
	return a.markShard(ctx, id)
}

// hasKeeper tries the one function that needs it, since not every kind of server has the tables that would tell.
func (a *Admin) hasKeeper(ctx context.Context) (bool, error) {
	err := a.Exec(ctx, Statement{Name: "migrate", SQL: "SELECT generateSerialID('plimsoll')"})
	if exception, is := errors.AsType[*Exception](err); is && exception.Code == 139 { // NO_ELEMENTS_IN_CONFIG
		return false, nil
	}
	return err == nil, err
}

func (a *Admin) markShard(ctx context.Context, id uint32) error {
	return a.Exec(ctx, Statement{Name: "migrate", SQL: "ALTER TABLE migrations MODIFY COMMENT " + quote(fmt.Sprintf(shardComment, id))})
}

// buildReplicated runs the migrations on plain tables elsewhere, and then makes each table as it has turned out. Keeper
// refuses a new replica in an earlier shape, and reads of the shard must not meet an empty table that is no replica.
func (a *Admin) buildReplicated(ctx context.Context, id uint32, adapt func(string) string) error {
	database, draftDatabase := a.endpoint.Database, schema.Across(a.endpoint.Database)
	draft, outside := a.in(draftDatabase), a.outside()
	defer draft.Close()
	defer outside.Close()
	if err := outside.Exec(ctx, Statement{Name: "migrate", SQL: "DROP DATABASE IF EXISTS " + draftDatabase + " SYNC"}); err != nil {
		return err
	}
	if err := errors.Join(a.ensureDatabase(ctx, database), draft.Migrate(ctx, schema.Migrations())); err != nil {
		return err
	}
	if err := draft.markShard(ctx, id); err != nil {
		return err
	}
	tables, err := outside.tablesOf(ctx, draftDatabase)
	if err != nil {
		return err
	}
	var statements []string
	for _, name := range schema.TableNames() {
		statements = append(statements, adapt(strings.Replace(tables[name].create, "CREATE TABLE "+draftDatabase+".", "CREATE TABLE IF NOT EXISTS ", 1)))
	}
	statements = append(statements, viewsMoved(tables, draftDatabase, database)...)
	// Last, since it says that the rest is there.
	return a.execAll(ctx, append(statements, fmt.Sprintf("RENAME TABLE %s.migrations TO %s.migrations", draftDatabase, database)))
}

var createsMergeTree = regexp.MustCompile(`(?s)^(CREATE TABLE IF NOT EXISTS (\w+) .*\sENGINE = )(\w*MergeTree)(?:\(([^)]*)\))?(\s.*)$`)

// replicatedSQL changes the engine of a new table, and nothing else.
func replicatedSQL(sql string, shard uint32, replica string) string {
	parts := createsMergeTree.FindStringSubmatch(sql)
	if parts == nil {
		return sql
	}
	arguments := []string{quote(fmt.Sprintf("/plimsoll/%d/%s", shard, parts[2])), quote(replica)}
	if parts[4] != "" {
		arguments = append(arguments, parts[4])
	}
	return fmt.Sprintf("%sReplicated%s(%s)%s", parts[1], parts[3], strings.Join(arguments, ", "), parts[5])
}

// distribute makes a Distributed table over each local one. They follow from those alone, so nodes of two versions agree.
func (a *Admin) distribute(ctx context.Context, cluster string) error {
	database, across := a.endpoint.Database, schema.Across(a.endpoint.Database)
	local, err := a.tablesOf(ctx, database)
	if err != nil {
		return err
	}
	existing, err := a.tablesOf(ctx, across)
	if err != nil {
		return err
	}
	if err := a.ensureDatabase(ctx, across); err != nil {
		return err
	}
	var stale, views []string
	for _, name := range schema.TableNames() {
		// A computed column is a plain one here, so that the shard works it out.
		create := fmt.Sprintf("CREATE OR REPLACE TABLE %s.%s (%s) ENGINE = Distributed(%s, %s, %s)", across, name, local[name].columns, quote(cluster), quote(database), quote(name))
		if comment := checksum(create)[:16]; existing[name].comment != comment {
			stale = append(stale, create+" COMMENT "+quote(comment))
		}
	}
	for name, table := range local {
		if table.isPlainView() && existing[name].create != moved(table.create, database, across) {
			views = viewsMoved(local, database, across)
		}
	}
	return a.execAll(ctx, slices.Concat(stale, views))
}

type tableInfo struct{ engine, create, comment, columns string }

// isPlainView is true of those that migrations make.
func (t tableInfo) isPlainView() bool {
	return t.engine == "View" && t.comment == "" && strings.Contains(t.create, " SQL SECURITY INVOKER ")
}

func moved(sql, from, to string) string { return strings.ReplaceAll(sql, " "+from+".", " "+to+".") }

func viewsMoved(tables map[string]tableInfo, from, to string) (statements []string) {
	for _, table := range tables {
		if table.isPlainView() {
			statements = append(statements, strings.Replace(moved(table.create, from, to), "CREATE VIEW", "CREATE OR REPLACE VIEW", 1))
		}
	}
	return statements
}

func (a *Admin) tablesOf(ctx context.Context, database string) (map[string]tableInfo, error) {
	tables, s := map[string]tableInfo{}, Statement{Name: "migrate"}
	s.SQL = fmt.Sprintf(`SELECT name, engine, create_table_query, comment, columns FROM system.tables AS t LEFT JOIN (
	SELECT table, arrayStringConcat(arraySort((text, place) -> place, groupArray(concat('"', name, '" ', type)), groupArray(position)), ', ') AS columns
	FROM system.columns WHERE database = %s GROUP BY table
) AS c ON t.name = c.table WHERE database = %[1]s`, s.Parameters.Text(database))
	return tables, a.Query(ctx, s, func(row Row) error {
		tables[string(row.Text(0))] = tableInfo{string(row.Text(1)), string(row.Text(2)), string(row.Text(3)), string(row.Text(4))}
		return nil
	})
}

func (a *Admin) execAll(ctx context.Context, statements []string) error {
	for _, sql := range statements {
		if err := a.Exec(ctx, Statement{Name: "migrate", SQL: sql}); err != nil {
			return err
		}
	}
	return nil
}
