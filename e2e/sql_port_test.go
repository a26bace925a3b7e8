package e2e

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	driver "github.com/ClickHouse/clickhouse-go/v2" //nolint:depguard // the client that Grafana's plugin uses

	"github.com/plimsoll/plimsoll/e2e/harness"
)

type analyst struct {
	ID             int
	User, Password string
}

func sqlAddress(app *harness.App) string {
	return regexp.MustCompile(`  SQL +(\S+)`).FindStringSubmatch(app.Process().Stdout.String())[1]
}

func (a analyst) connect(t *testing.T, app *harness.App, options driver.Options) *sql.DB {
	options.Addr, options.Auth = []string{sqlAddress(app)}, driver.Auth{Username: a.User, Password: a.Password, Database: "default"}
	db := driver.OpenDB(&options)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// firstColumn returns it as text.
func firstColumn(ctx context.Context, db *sql.DB, query string, args ...any) (texts []string, err error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	names, _ := rows.Columns()
	for rows.Next() {
		values := make([]any, len(names))
		for i := range values {
			values[i] = new(any)
		}
		err = errors.Join(err, rows.Scan(values...))
		texts = append(texts, fmt.Sprint(*values[0].(*any)))
	}
	return texts, errors.Join(err, rows.Err(), rows.Close())
}

func refusedWith(t *testing.T, what string, err error, code int32) {
	t.Helper()
	if exception, ok := errors.AsType[*driver.Exception](err); !ok || exception.Code != code {
		t.Errorf("%s: got %v, want ClickHouse's error %d", what, err, code)
	}
}

// testAnalysts is a part of testConfinement.
func testAnalysts(t *testing.T, app *harness.App, proxy *harness.Proxy, beyondViews []string) {
	p := app.In(t)
	var all, cart analyst
	p.Call(http.MethodPost, "/analysts", `{"name":"Grafana"}`).Into(&all)
	p.Call(http.MethodPost, "/analysts", `{"name":"Cart team","services":["cart"]}`).Into(&cart)
	lacks(t, "the list", p.Get("/analysts").OK().Body, all.Password)
	elsewhere := p.NewProject("careless")
	elsewhere.Send(harness.JSON(fields{"message": "using " + all.Password}))
	elsewhere.WaitRows(1)
	lacks(t, "a line that had the password", only(t, elsewhere.Messages()), all.Password)
	p.As(all.Password).Get("/logs").Problem(http.StatusUnauthorized, "unknown_token")

	db := all.connect(t, app, driver.Options{})
	gives := func(ctx context.Context, db *sql.DB, query string, want ...string) {
		t.Helper()
		got, err := firstColumn(ctx, db, query)
		harness.Check(t, err)
		equal(t, query, got, want)
	}
	ctx := t.Context()
	harness.Check(t, db.PingContext(ctx))
	const services = "SELECT service, * FROM logs WHERE message = 'queued' ORDER BY service"
	gives(ctx, db, "SELECT timezone()", "UTC")
	gives(ctx, db, "SHOW DATABASES", "plimsoll")
	gives(ctx, db, `SHOW TABLES FROM "plimsoll"`, "activity", "errors", "llm", "llm_content", "logs", "metrics", "spans")
	gives(ctx, db, `DESC TABLE "plimsoll"."logs"`, "time", "service", "environment", "level", "trace_id", "span_id", "message", "attributes", "resource")
	gives(ctx, db, "SELECT * FROM llm_content")
	gives(ctx, db, `SELECT DISTINCT arrayJoin(mapKeys("context")) as keys FROM (SELECT "context" FROM "plimsoll"."activity" LIMIT 10000) LIMIT 1000`, "note")
	for _, method := range []driver.CompressionMethod{driver.CompressionNone, driver.CompressionLZ4, driver.CompressionZSTD} {
		restricted := cart.connect(t, app, driver.Options{Compression: &driver.Compression{Method: method}})
		gives(ctx, restricted, services, "cart")
		long, err := firstColumn(ctx, restricted, "SELECT arrayJoin(range(100000))")
		equal(t, "a long answer", []any{len(long), err}, []any{100000, nil})
	}
	bound, err := firstColumn(ctx, db, "SELECT DISTINCT service FROM logs WHERE service = {name:String}", driver.Named("name", "cart"))
	equal(t, "a parameter", []any{bound, err}, []any{[]string{"cart"}, nil})

	forged := logsOf(2).QueryIDPrefix()
	lifted := driver.Settings{"readonly": 0, "max_threads": 99, "additional_table_filters": "{'logs':'0'}"}
	gives(driver.Context(ctx, driver.WithQueryID(forged), driver.WithSettings(lifted)), db, services, "billing", "cart")
	gives(driver.Context(ctx, driver.WithSettings(lifted)), db, "SELECT getSetting('readonly')", "1")
	for _, query := range append(beyondViews, "SELECT 1 SETTINGS max_threads = 1", "SHOW PROCESSLIST", "DESCRIBE numbers(1)", "USE system", "SELECT nothing") {
		if found, err := firstColumn(ctx, db, query); err == nil || strings.Contains(err.Error(), hidden) {
			t.Errorf("%s gave %q and %v", query, found, err)
		}
	}
	gives(ctx, db, services, "billing", "cart")

	// A query that outlived its caller would hold the project's only place for a read.
	p.Set("/limits", fields{"concurrent_reads": 1})
	const endless = "WITH RECURSIVE n AS (SELECT 1 AS i UNION ALL SELECT i + 1 + sleep(0.05) FROM n) SELECT count() FROM n"
	leaving, leave := context.WithCancel(ctx)
	time.AfterFunc(200*time.Millisecond, leave)
	if _, err := firstColumn(leaving, db, endless); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled query gave %v", err)
	}
	gives(ctx, db, services, "billing", "cart")
	_, err = firstColumn(driver.Context(ctx, driver.WithSettings(driver.Settings{"max_execution_time": 1})), db, endless)
	refusedWith(t, "a query past its time", err, 159)
	if proxy != nil {
		time.AfterFunc(200*time.Millisecond, proxy.Cut)
		if found, err := firstColumn(ctx, db, endless); err == nil {
			t.Errorf("a query that was cut off gave %q", found)
		}
		proxy.Mend()
	}
	gives(ctx, db, services, "billing", "cart")

	for _, wrong := range []analyst{{User: all.User, Password: cart.Password}, {User: "default"}, {User: all.User, Password: p.Token}} {
		refusedWith(t, "a wrong login", wrong.connect(t, app, driver.Options{}).PingContext(ctx), 516)
	}
	for sent, want := range map[string]string{"GET / HTTP/1.1\r\n\r\n": "native protocol", "\x00\xff\xff\xff\xff\xff\xff\xff\x7f": ""} {
		conn, err := net.Dial("tcp", sqlAddress(app))
		harness.Check(t, err)
		_, err = io.WriteString(conn, sent)
		harness.Check(t, errors.Join(err, conn.SetDeadline(time.Now().Add(harness.Patience))))
		answer, err := io.ReadAll(conn)
		harness.Check(t, errors.Join(err, conn.Close()))
		contains(t, "the answer to another protocol", string(answer), want)
	}

	// Its first rows come at once, and the rest would take longer than a query may.
	running, err := db.QueryContext(ctx, strings.Replace(endless, "count()", "arrayJoin(range(100000))", 1))
	harness.Check(t, err)
	p.Call(http.MethodDelete, fmt.Sprint("/analysts/", all.ID), "")
	for running.Next() {
		harness.Check(t, running.Scan(new(any)))
	}
	err = errors.Join(running.Err(), running.Close())
	if _, wasAnswered := errors.AsType[*driver.Exception](err); err == nil || wasAnswered {
		t.Errorf("the running query of a revoked analyst ended with %v, and should be cut off", err)
	}
	_, err = firstColumn(ctx, db, services)
	refusedWith(t, "the next query of a revoked analyst", err, 516)
}

func TestSQLPortHasTLS(t *testing.T) {
	t.Parallel()
	certPath, keyPath := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	trust := issue(t, certPath, keyPath)
	app := suite.Start(t, harness.Options{Args: []string{"--tls-cert", certPath, "--tls-key", keyPath, "--sql-listen", "127.0.0.1:0"}})
	refusedWith(t, "a stranger", analyst{User: "nobody"}.connect(t, app, driver.Options{TLS: trust}).PingContext(t.Context()), 516)
}
