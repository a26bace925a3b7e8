package e2e

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// startWithSQL returns a server whose first project is ours, and whose second has only what is hidden.
// Both have loaded as one batch, so they share parts and dictionaries.
func startWithSQL(t *testing.T, args ...string) (app *harness.App, server *harness.ClickHouse) {
	server = harness.HostClickHouse(t, harness.NewAccounts())
	server.Proxy.Cut()
	app = suite.Start(t, harness.Options{Args: server.Args(append(args, "--clickhouse-console", server.ConsoleLogin())...)})
	at := time.Now().Add(-time.Minute)
	sendToEveryView(app.Project, "cart", 1, at)
	sendToEveryView(app.Project, "billing", 2, at)
	theirs := app.NewProject(hidden)
	sendToEveryView(theirs, hidden, 3, at)
	server.Proxy.Mend()
	app.WaitLoaded()
	theirs.WaitLoaded()
	return app, server
}

// tableFunctions returns queries that reach for other projects' rows, a file and a listener, all of them the test's own.
func tableFunctions(t *testing.T) []string {
	file := writeFile(t, "plans.csv", hidden)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Check(t, err)
	var calls atomic.Int64
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			calls.Add(1)
			_ = conn.Close()
		}
	}()
	t.Cleanup(func() {
		_ = listener.Close()
		equal(t, "connections to the listener", calls.Load(), 0)
	})
	return []string{
		"SELECT service FROM mergeTreeProjection(plimsoll, log_events, counts)",
		"SELECT toString(service) FROM mergeTreeIndex(plimsoll, log_events)",
		"SELECT service FROM merge('plimsoll', '^log_events$')",
		"SELECT service FROM loop(plimsoll.log_events) LIMIT 5",
		"SELECT service FROM view(SELECT service FROM log_events)",
		fmt.Sprintf("SELECT line FROM file('%s', LineAsString)", file),
		fmt.Sprintf("SELECT file('%s')", file),
		fmt.Sprintf("SELECT * APPLY file FROM (SELECT '%s')", file),
		fmt.Sprintf("SELECT arrayMap(file, ['%s'])[1]", file),
		fmt.Sprintf("SELECT toString(arrayReduce('topK(toUInt8(file(''%s'')))', [1]))", file),
		fmt.Sprintf("SELECT toString(c1) FROM default.`%s`", file),
		fmt.Sprintf("SELECT line FROM url('http://%s/', LineAsString)", listener.Addr()),
		fmt.Sprintf("SELECT service FROM remote('%s', plimsoll.log_events)", listener.Addr()),
		"SELECT service FROM cluster(main, plimsoll.log_events)",
	}
}

func logsOf(project event.ProjectID) schema.ViewLock {
	return schema.ViewLock{Lock: schema.Lock{Project: project}, Windows: []schema.Window{{Signal: event.Logs, From: time.Unix(0, 0), To: time.Now()}}}
}

func TestSQLIsConfined(t *testing.T) {
	t.Parallel()
	app, server := startWithSQL(t, "--sql-listen", "127.0.0.1:0")
	testConfinement(t, app, server, server.Proxy)
}

// testConfinement takes a server like that of startWithSQL, and the proxy through which it reaches ClickHouse, if any.
func testConfinement(t *testing.T, app *harness.App, server *harness.ClickHouse, proxy *harness.Proxy) {
	as := func(role string, services ...string) *harness.Project {
		return app.As(app.Create("/tokens", fields{"name": role, "role": role, "services": services}).Token)
	}

	t.Run("to the project, the services and the role", func(t *testing.T) {
		admin, member, viewer := app.In(t), as("member", "cart").In(t), as("viewer").In(t)
		for _, view := range sqlViews {
			services := "SELECT DISTINCT service FROM " + view + " ORDER BY service"
			both := `[["billing"],["cart"]]`
			equal(t, "an admin's "+view, sqlRows(admin, services), both)
			equal(t, "a restricted member's "+view, sqlRows(member, services), `[["cart"]]`)
			equal(t, "a viewer's "+view, sqlRows(viewer, services), map[bool]string{true: "[]", false: both}[view == "llm_content"])
		}
		equal(t, "subqueries", sqlRows(member, `WITH every AS (SELECT service FROM plimsoll.logs UNION ALL SELECT service FROM spans)
			SELECT (SELECT uniq(service) FROM every), 'classified' IN (SELECT service FROM errors), count() FROM logs AS a, llm AS b WHERE 1 OR 1`), "[[1,0,2]]")
	})

	t.Run("when a function fails on what is hidden", func(t *testing.T) {
		member := as("member", "cart").In(t)
		// Each is an error that quotes its argument for any service but cart.
		for _, fails := range []string{"match('', replaceRegexpAll(service, '^(cl|b)', '(\\\\1'))", "length(base58Decode(service))"} {
			for _, view := range sqlViews {
				for _, sql := range []string{"SELECT max(%s) FROM %s", "SELECT count() FROM %[2]s WHERE %[1]s >= 0"} {
					askSQL(member, fmt.Sprintf(sql, fails, view)).OK()
				}
			}
			askSQL(app.In(t), "SELECT "+fails+" FROM logs").Problem(http.StatusBadRequest, "invalid_sql")
		}
	})

	beyondViews := append(tableFunctions(t), "SELECT service FROM log_events", "SELECT ServiceName FROM otel_logs", "SELECT key FROM placements",
		"SELECT service FROM plimsoll_all.log_events",
		"SELECT query FROM system.processes", "SELECT toString(rows) FROM system.parts", "INSERT INTO log_events (project) VALUES (1)", "DROP VIEW logs")

	t.Run("by refusing it", func(t *testing.T) {
		p := app.In(t)
		for _, sql := range append(beyondViews,
			"SELECT * FROM numbers(1)", `SELECT * FROM logs, "NUMBERS" /* */ (1)`, "SELECT * APPLY (x -> (SELECT 1 FROM zeros(1))) FROM logs",
			"SELECT * FROM format(JSONEachRow, '{}')", "SELECT * FROM system.tables", "SELECT 0 IN `sys\\x74em`.one", "SELECT * FROM INFORMATION_SCHEMA.TABLES",
			"SELECT 1 SETTINGS max_threads = 1", "SELECT (select 1 settings max_memory_usage = 0)", "SELECT * FROM (EXPLAIN indexes = 1 SELECT * FROM logs)",
			"SELECT * FROM {database:Identifier}.one", "SELECT {a:String/*}'*/}, (SELECT 1 FROM numbers(1)), {a:String/*'*/}",
			"SELECT structureToProtobufSchema('a UInt8 DEFAULT 1')", "SELECT arrayReduce('topK(' || '1)', [1])",
			"SELECT getServerSetting('path')", "SELECT hostName()", "SELECT getOSKernelVersion()", "SET readonly = 0", "SHOW PROCESSLIST", "KILL QUERY WHERE 0",
		) {
			reply := askSQL(p, sql, fields{"parameters": fields{"database": "system", "a": ""}})
			reply.Problem(http.StatusBadRequest, "invalid_sql")
			lacks(t, sql, reply.Body, hidden)
		}
	})

	t.Run("by ClickHouse, if it were not refused", func(t *testing.T) {
		endpoint, err := clickhouse.ParseDSN(fmt.Sprintf("clickhouse://%s@%s", server.ConsoleLogin(), server.Proxy.Address()))
		harness.Check(t, err)
		console := clickhouse.NewConsole(endpoint, clickhouse.ReadLimits{Timeout: harness.Patience, MemoryBytes: 1 << 30, Threads: 1})
		defer console.Close()
		read := func(sql string) (found []string, err error) {
			err = console.Read(t.Context(), logsOf(1), clickhouse.Statement{SQL: sql}, func(row clickhouse.Row) error {
				found = append(found, string(row.Text(0)))
				return nil
			})
			return found, err
		}
		for _, sql := range beyondViews {
			if found, err := read(sql); err == nil || clickhouse.Transient(err) || strings.Contains(err.Error(), hidden) {
				t.Errorf("%s gave %q and %v, and should be refused", sql, found, err)
			}
		}
		for _, settings := range []string{"max_threads = 2", "additional_table_filters = {'log_events': '1'}", "enable_analyzer = 1, optimize_use_projections = 1"} {
			found, err := read("SELECT * FROM (SELECT DISTINCT service FROM logs ORDER BY service SETTINGS " + settings + ")")
			if !errors.Is(err, clickhouse.ErrDenied) {
				equal(t, "services with "+settings, found, []string{"billing", "cart"})
			}
		}
	})

	t.Run("on the port", func(t *testing.T) { testAnalysts(t, app, proxy, beyondViews) })
}

func TestSQLNeedsAnAccountThatReadsOnlyViews(t *testing.T) {
	t.Parallel()
	accounts := harness.NewAccounts()
	accounts.Console.Grants = append(accounts.Console.Grants, "SELECT ON plimsoll.log_events")
	server := harness.HostClickHouse(t, accounts)
	for _, args := range [][]string{{"--clickhouse-console", server.ConsoleLogin()}, nil} {
		app := suite.Start(t, harness.Options{Args: server.Args(args...), Data: t.TempDir()})
		app.WaitReadable()
		askSQL(app.Project, "SELECT 1").Problem(http.StatusNotImplemented, "sql_not_set_up")
		instructions := filepath.Join(app.Data(), "clickhouse-console.sql")
		waitForLog(t, app, instructions)
		statements := readFile(t, instructions)
		contains(t, "the instructions", statements, "GRANT SELECT ON plimsoll.logs", "GRANT SET DEFINER ON `reader` TO `migrator`")
		for statement := range strings.SplitSeq(strings.TrimSuffix(statements, ";\n"), ";\n") {
			server.SQL("EXPLAIN AST " + statement)
		}
		equal(t, "a search meanwhile", app.Count(), 0)
	}
}
