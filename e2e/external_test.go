package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// startCutOff returns a server that has yet to reach its ClickHouse. What is sent until then is one batch.
func startCutOff(t *testing.T) (*harness.App, *harness.ClickHouse) {
	t.Helper()
	server := harness.HostClickHouse(t, harness.NewAccounts())
	server.Proxy.Cut()
	return suite.Start(t, harness.Options{Args: server.Args()}), server
}

// startExternal returns a server on a ClickHouse of its own, once it has migrated.
func startExternal(t *testing.T, args ...string) (*harness.App, *harness.ClickHouse) {
	t.Helper()
	server := harness.HostClickHouse(t, harness.NewAccounts())
	app := suite.Start(t, harness.Options{Args: server.Args(args...)})
	app.WaitReadable()
	return app, server
}

func TestExternalClickHouse(t *testing.T) {
	t.Parallel()
	app, server := startExternal(t)
	app.Send(`{"service":"shop","level":"error","message":"order 17 failed","http":{"status":502}}`)
	app.WaitRows(1)
	equal(t, "the search", app.Messages("q=http.status:502"), []string{"order 17 failed"})
	equal(t, "the view", server.SQL(`SELECT concatWithSeparator('|', ServiceName, SeverityText, Body, LogAttributes['http.status']) FROM otel_logs WHERE Project = 1`),
		[]string{"shop|ERROR|order 17 failed|502"})
	equal(t, "files of an embedded engine", len(filesUnder(t, filepath.Join(app.Data(), "clickhouse"))), 0)
}

func TestExternalClickHouseWithoutAccounts(t *testing.T) {
	t.Parallel()
	server, data := harness.HostClickHouse(t, harness.NewAccounts()), t.TempDir()
	instructions := filepath.Join(data, "clickhouse-accounts.sql")
	refusesToStart(t, suite.Run(t, nil, harness.ServeArgs("--data", data, "--clickhouse", server.DSN())...), instructions, "--clickhouse-reader", "--clickhouse-writer")

	statements := readFile(t, instructions)
	contains(t, "the instructions", statements, "CREATE USER plimsoll_reader", "CREATE USER plimsoll_writer", "CREATE ROW POLICY", "GRANT SELECT")
	for statement := range strings.SplitSeq(strings.TrimSuffix(statements, ";\n"), ";\n") {
		server.SQL("EXPLAIN AST " + statement) // this ClickHouse can parse them, though not run them
	}
}

func TestReaderWithoutTheRowPolicyIsRefused(t *testing.T) {
	t.Parallel()
	accounts := harness.NewAccounts()
	accounts.Reader.RowFilters = nil
	args := harness.HostClickHouse(t, accounts).Args("--data", t.TempDir())
	refusesToStart(t, suite.Run(t, nil, harness.ServeArgs(args...)...), "row polic", "clickhouse-accounts.sql")
}

func TestRowsThatClickHouseRefusesAreSetAside(t *testing.T) {
	t.Parallel()
	app, server := startExternal(t)
	other := app.NewProject("other")
	server.SQL("ALTER TABLE log_events ADD CONSTRAINT picky CHECK service != 'poison'")
	sent := numbered(0, 100)
	sent[10], sent[70] = `{"service":"poison","message":"first","n":10}`, `{"service":"poison","message":"second","n":70}`
	server.Proxy.Cut()
	other.Send(numbered(0, 1)...)
	waitForLog(t, app, "could not load") // the loader is held up, so the next two share a batch
	app.Send(sent...)
	other.Send(numbered(1, 49)...)
	server.Proxy.Mend()

	app.WaitRows(98)
	waitNumbered(t, other, 50)
	equal(t, "records set aside", setAside(t, app.Project), 2)
	equal(t, "records counted at intake", app.Refused("set_aside"), 2)
	equal(t, "the other project's set aside, counted and replayed", []int{setAside(t, other), other.Refused("set_aside"), replay(other)}, []int{0, 0, 0})

	equal(t, "records replayed too early", replay(app.Project), 2)
	app.WaitRows(98)
	app.Kill()
	app.Restart()
	equal(t, "records set aside again, after a kill", setAside(t, app.Project), 2)

	server.SQL("ALTER TABLE log_events DROP CONSTRAINT picky")
	equal(t, "records replayed, and replayed again", []int{replay(app.Project), replay(app.Project)}, []int{2, 0})
	waitNumbered(t, app.Project, 100)
	equal(t, "the rows that came back", app.Messages("q=service:poison"), []string{"first", "second"})
	equal(t, "records still set aside", setAside(t, app.Project), 0)
}

func setAside(t *testing.T, p *harness.Project) (records int) {
	t.Helper()
	var list struct {
		Rows []struct {
			Records int
			Cause   string
		}
	}
	p.Get("/set-aside").Into(&list)
	for _, aside := range list.Rows {
		contains(t, "the cause", aside.Cause, "VIOLATED_CONSTRAINT")
		records += aside.Records
	}
	return records
}

func replay(p *harness.Project) int {
	var replayed struct{ Records int }
	p.Call(http.MethodPost, "/set-aside/replay", "").Into(&replayed)
	return replayed.Records
}
