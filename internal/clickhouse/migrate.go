package clickhouse

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/plimsoll/plimsoll/internal/schema"
)

// Its few rows are not worth a merge.
const createMigrations = `CREATE TABLE IF NOT EXISTS migrations (
	version UInt32, step UInt32, checksum String, additive UInt8, applied DateTime('UTC') DEFAULT now()
) ENGINE = MergeTree ORDER BY (version, step)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, max_bytes_to_merge_at_max_space_in_pool = 0`

// step is one statement of a migration. Both count from 1.
type step struct{ version, number int64 }

// Migrate creates the database and runs the statements that have not run yet, under a lock.
// It returns ErrStillRunning while another node holds that.
func (a *Admin) Migrate(ctx context.Context, migrations []schema.Migration) error {
	return a.migrate(ctx, migrations, func(sql string) string { return sql })
}

// migrate runs what adapt makes of each statement.
func (a *Admin) migrate(ctx context.Context, migrations []schema.Migration, adapt func(sql string) string) error {
	if err := a.ensureDatabase(ctx, a.endpoint.Database); err != nil {
		return err
	}
	if err := a.Exec(ctx, Statement{Name: "migrate", SQL: createMigrations}); err != nil {
		return err
	}
	if pending, err := a.pendingSteps(ctx, migrations); err != nil || len(pending) == 0 {
		return err
	}
	return a.whileLocked(ctx, "migration-lock-"+a.endpoint.Database, func(ctx context.Context) error {
		pending, err := a.pendingSteps(ctx, migrations) // another node may have run them by now
		if err != nil {
			return err
		}
		for _, s := range pending {
			migration := migrations[s.version-1]
			if err := a.apply(ctx, s, migration.Statements[s.number-1], migration.Additive, adapt); err != nil {
				return fmt.Errorf("migration %d, statement %d: %w", s.version, s.number, err)
			}
		}
		return nil
	})
}

// ensureDatabase asks first, so that an account that may not create databases works too.
func (a *Admin) ensureDatabase(ctx context.Context, name string) error {
	outside := a.outside()
	defer outside.Close()
	exists := false
	err := outside.Query(ctx, Statement{Name: "migrate", SQL: "EXISTS DATABASE `" + name + "`"}, func(row Row) error {
		exists = row.Int(0) == 1
		return nil
	})
	if err != nil || exists {
		return err
	}
	return outside.Exec(ctx, Statement{Name: "migrate", SQL: "CREATE DATABASE IF NOT EXISTS `" + name + "`"})
}

// outside is for while ours may not exist: the embedded engine aborts when a connection names a database that it lacks.
func (a *Admin) outside() *Admin { return a.in("system") }

// in returns the same account in another database. Close it after use.
func (a *Admin) in(database string) *Admin {
	endpoint := a.endpoint
	endpoint.Database = database
	return NewAdmin(endpoint)
}

func checksum(sql string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(sql))) }

// pendingSteps refuses a history that this build does not share.
func (a *Admin) pendingSteps(ctx context.Context, migrations []schema.Migration) (pending []step, err error) {
	applied := map[step]bool{}
	history := Statement{Name: "migrate", SQL: "SELECT version, step, checksum, additive FROM migrations"}
	var refusal error
	err = a.Query(ctx, history, func(row Row) error {
		s := step{row.Int(0), row.Int(1)}
		applied[s] = true
		if s.version > int64(len(migrations)) {
			if row.Int(3) == 0 {
				refusal = fmt.Errorf("the tables are in format %d and this build reads up to %d: run a newer Plimsoll", s.version, len(migrations))
			}
		} else if known := migrations[s.version-1].Statements; s.number > int64(len(known)) || checksum(known[s.number-1]) != string(row.Text(2)) {
			refusal = fmt.Errorf("statement %d of migration %d is not the one that was applied: run the build that made these tables", s.number, s.version)
		}
		return nil
	})
	for v, migration := range migrations {
		for n := range migration.Statements {
			if s := (step{int64(v + 1), int64(n + 1)}); !applied[s] {
				pending = append(pending, s)
			}
		}
	}
	return pending, cmp.Or(err, refusal)
}

func (a *Admin) apply(ctx context.Context, s step, sql string, additive bool, adapt func(string) string) error {
	if err := a.Exec(ctx, Statement{Name: "migrate", SQL: adapt(sql)}); err != nil {
		return err
	}
	record := Statement{Name: "migrate"}
	p := &record.Parameters
	record.SQL = fmt.Sprintf("INSERT INTO migrations (version, step, checksum, additive) SELECT %s, %s, %s, %t",
		p.Int(s.version), p.Int(s.number), p.Text(checksum(sql)), additive)
	return a.Exec(ctx, record)
}
