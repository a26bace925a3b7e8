package clickhouse_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// withNextVersion adds an additive version after ours, as a later release would.
func withNextVersion(statements ...string) []schema.Migration {
	return append(schema.Migrations(), schema.Migration{Additive: true, Statements: statements})
}

const addColumn = "ALTER TABLE log_events ADD COLUMN IF NOT EXISTS later UInt8"

// upTo returns migrations as far as their first statements.
func upTo(migrations []schema.Migration, statements int) (first []schema.Migration) {
	for _, m := range migrations {
		m.Statements = m.Statements[:min(statements, len(m.Statements))]
		first, statements = append(first, m), statements-len(m.Statements)
	}
	return first
}

// migrate tries again as a server's start does: the connections may be dead, or the last lock not yet gone.
func migrate(t *testing.T, server *clickhousetest.Server, migrations []schema.Migration) (err error) {
	eventually(t, "ClickHouse answers", func() bool {
		err = server.Admin.Migrate(t.Context(), migrations)
		return !clickhouse.Transient(err)
	})
	return err
}

func TestKilledAfterEachStatementTheNextStartFinishes(t *testing.T) {
	server := clickhousetest.StartEmpty(t)
	migrations := withNextVersion(addColumn, "CREATE TABLE IF NOT EXISTS later (n UInt8) ENGINE = MergeTree ORDER BY n")
	const tables = "SELECT arraySort(groupArray(create_table_query)) FROM system.tables WHERE database = 'plimsoll'"
	if err := migrate(t, server, migrations); err != nil {
		t.Fatal(err)
	}
	fresh, statements := server.Text(t, tables), server.Text(t, "SELECT count() FROM migrations")

	for done := 1; done <= len(schema.Migrations()[0].Statements)+3; done++ {
		for _, recorded := range []bool{true, false} {
			server.Exec(t, "DROP DATABASE plimsoll SYNC")
			if err := migrate(t, server, upTo(migrations, done)); err != nil {
				t.Fatal(err)
			}
			if !recorded {
				server.Exec(t, "ALTER TABLE migrations DELETE WHERE (version, step) IN (SELECT version, step FROM migrations ORDER BY version DESC, step DESC LIMIT 1) SETTINGS allow_nondeterministic_mutations = 1")
			}
			server.Exec(t, "INSERT INTO log_events (project, service) SELECT 1, 'old'")
			if err := syscall.Kill(server.Engine.PID(), syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
			if err := errors.Join(migrate(t, server, migrations), migrate(t, server, migrations)); err != nil {
				t.Fatalf("after statement %d: %v", done, err)
			}
			got := []string{server.Text(t, tables), server.Text(t, "SELECT count() FROM migrations"), server.Text(t, "SELECT groupArray(service) FROM log_events")}
			if !slices.Equal(got, []string{fresh, statements, "['old']"}) {
				t.Errorf("after statement %d, recorded %v: %q", done, recorded, got)
			}
		}
	}
}

func TestOtherVersions(t *testing.T) {
	server := clickhousetest.Start(t)
	expect := func(migrations []schema.Migration, want string) {
		t.Helper()
		if err := migrate(t, server, migrations); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	additive, latest := withNextVersion(addColumn), len(schema.Migrations())
	expect(additive, "")
	expect(schema.Migrations(), "")
	expect(withNextVersion(addColumn+" DEFAULT 1"), fmt.Sprintf("statement 1 of migration %d is not the one that was applied", latest+1))
	expect(append(additive, schema.Migration{Statements: []string{"ALTER TABLE log_events DROP COLUMN IF EXISTS later"}}), "")
	expect(schema.Migrations(), fmt.Sprintf("the tables are in format %d and this build reads up to %d", latest+2, latest))
}

func TestOneNodeMigratesAtATime(t *testing.T) {
	server := clickhousetest.Start(t)
	first := clickhouse.NewAdmin(server.Endpoint("owner"))
	defer first.Close()
	ctx, die := context.WithCancel(t.Context())
	died := make(chan struct{})
	go func() {
		defer close(died)
		for ctx.Err() == nil {
			_ = first.Migrate(ctx, withNextVersion(endless))
		}
	}()
	eventually(t, "the first node migrates", func() bool {
		return server.Text(t, "SELECT count() FROM system.processes WHERE query LIKE 'SELECT toString(sum(%'") == "1"
	})
	if err := server.Admin.Migrate(t.Context(), withNextVersion(addColumn)); !errors.Is(err, clickhouse.ErrStillRunning) {
		t.Errorf("the second node got %v", err)
	}
	die()
	<-died
	if err := migrate(t, server, withNextVersion(addColumn)); err != nil {
		t.Errorf("once the first had died, the second got %v", err)
	}
}
