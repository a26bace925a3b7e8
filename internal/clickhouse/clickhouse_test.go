package clickhouse_test

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ClickHouse/ch-go"
	"github.com/ClickHouse/ch-go/proto"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/schema"
)

func TestMain(m *testing.M) {
	engine.RunIfChild()
	os.Exit(m.Run())
}

func read(ctx context.Context, reader *clickhouse.Reader, statement clickhouse.Statement) (rows []string, err error) {
	err = reader.Read(ctx, schema.Lock{Project: 1}, statement, func(row clickhouse.Row) error {
		rows = append(rows, string(row.Text(0)))
		return nil
	})
	return rows, err
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline, tick := time.Now().Add(10*time.Second), time.Tick(5*time.Millisecond); !holds(); <-tick {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

func TestBoundValuesArriveUnchanged(t *testing.T) {
	server := clickhousetest.Start(t)
	every := make([]byte, 256)
	for i := range every {
		every[i] = byte(i)
	}
	for _, text := range []string{"", `\N`, "NULL", `'; DROP TABLE log_events; --`, `\`, `\\'`, "{p0:String}", string(every)} {
		var s clickhouse.Statement
		s.SQL = "SELECT arrayJoin(arrayPushBack(" + s.Parameters.Texts([]string{text}) + ", " + s.Parameters.Text(text) + "))"
		if rows, err := read(t.Context(), server.Reader, s); err != nil || len(rows) != 2 || rows[0] != text || rows[1] != text {
			t.Errorf("%q came back as %q, %v", text, rows, err)
		}
	}
}

const endless = "SELECT toString(sum(sipHash64(number))) FROM numbers(1e15)"

func TestFailuresAreTyped(t *testing.T) {
	server := clickhousetest.Start(t)
	reader := clickhouse.NewReader(server.Endpoint("reader"), clickhouse.ReadLimits{Timeout: time.Second, MemoryBytes: 32 << 20, Threads: 1})
	defer reader.Close()
	for sql, want := range map[string]error{
		endless: clickhouse.ErrTimeout,
		"SELECT toString(length(groupArray(number))) FROM numbers(1e9)":        clickhouse.ErrOutOfMemory,
		"SELECT toString(number + throwIf(number = 900000)) FROM numbers(1e6)": clickhouse.ErrBadRows, // in mid-stream
		"TRUNCATE TABLE log_events":                                            clickhouse.ErrDenied,
		"SELECT key FROM placements":                                           clickhouse.ErrDenied,
		"SELECT * FROM file('" + t.TempDir() + "/none', 'LineAsString')":       clickhouse.ErrDenied,
	} {
		if _, err := read(t.Context(), reader, clickhouse.Statement{SQL: sql}); !errors.Is(err, want) {
			t.Errorf("%s gave %v, want %v", sql, err, want)
		}
	}
}

func TestQueryHasADeadlineAndEndsWhenItsCallerLeaves(t *testing.T) {
	server := clickhousetest.Start(t)
	ctx, leave := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := read(ctx, server.Reader, clickhouse.Statement{Name: "endless", SQL: endless})
		ended <- err
	}()
	const deadline = "SELECT any(Settings['max_execution_time']) FROM system.processes WHERE query_id LIKE '1:*:*:endless-%'"
	eventually(t, "the server runs it with our minute and a little more", func() bool { return server.Text(t, deadline) == "62" })
	leave()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	eventually(t, "the server ends it", func() bool { return server.Text(t, deadline) == "" })
}

func TestReadRidesOutARestart(t *testing.T) {
	server, statement := clickhousetest.Start(t), clickhouse.Statement{SQL: "SELECT 'up'"}
	for range 2 {
		if rows, err := read(t.Context(), server.Reader, statement); err != nil || len(rows) != 1 {
			t.Fatal(rows, err)
		}
		if err := syscall.Kill(server.Engine.PID(), syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
	}
}

// Hanging up on a query that has just finished resets the connection.
func TestEngineOutlivesAResetConnection(t *testing.T) {
	server := clickhousetest.StartEmpty(t)
	address, _ := server.Engine.Address(t.Context())
	connect := func() (*ch.Client, *net.TCPConn) {
		connection, err := net.Dial("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		client, err := ch.Connect(t.Context(), connection, ch.Options{User: "owner", Password: server.Engine.Password("owner"), Database: "system"})
		if err != nil {
			t.Fatal(err)
		}
		return client, connection.(*net.TCPConn)
	}
	bystander, _ := connect()
	_, reset := connect()
	if err := errors.Join(reset.SetLinger(0), reset.Close()); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(bystander.Do(t.Context(), ch.Query{Body: "SELECT sleep(0.5) FORMAT Null", Result: new(proto.Results).Auto()}), bystander.Close()); err != nil {
		t.Error(err)
	}
}

func TestOnlyOurAccountsGetIn(t *testing.T) {
	server := clickhousetest.Start(t)
	for _, user := range []string{"default", "owner"} {
		admin := clickhouse.NewAdmin(server.Endpoint("owner").As(user, ""))
		if err := admin.Exec(t.Context(), clickhouse.Statement{SQL: "SELECT 1"}); err == nil {
			t.Errorf("%s got in without a password", user)
		}
		admin.Close()
	}
}

// The embedded engine cannot create users, so this is as far as it can check these.
func TestAccountStatementsParse(t *testing.T) {
	server := clickhousetest.Start(t)
	for _, role := range []schema.Role{schema.ReaderRole("db"), schema.WriterRole("db")} {
		for _, sql := range clickhouse.AccountStatements("db_"+role.Name, "secret", role) {
			var s clickhouse.Statement
			s.SQL = "SELECT formatQuery(" + s.Parameters.Text(sql) + ")"
			if _, err := read(t.Context(), server.Reader, s); err != nil || strings.Contains(sql, "secret") {
				t.Errorf("%s: %v", sql, err)
			}
		}
	}
}

func TestParseDSN(t *testing.T) {
	for dsn, want := range map[string]string{
		"clickhouse://db.example":                   "default  db.example:9000 plimsoll",
		"clickhouse://me:p%40ss@[::1]:9001/logs":    "me p@ss [::1]:9001 logs",
		"tcp://db.example?secure=true":              "default  db.example:9440 plimsoll",
		"https://me:hunter2@db.example:8443":        "expected clickhouse://",
		"clickhouse://me:hunter2@db.example:x":      "expected clickhouse://",
		"clickhouse://me:hunter2@]0":                "expected clickhouse://",
		"clickhouse://db.example?secure=true;a=b":   "the only parameter",
		"clickhouse://me:hunter2@db.example/a`b":    "the database's name",
		"clickhouse://db.example/?password=hunter2": "the only parameter",
		"clickhouse://me:12?hunter2@db.example":     "the only parameter",
	} {
		endpoint, err := clickhouse.ParseDSN(dsn)
		var got string
		if err != nil {
			got = err.Error()
		} else {
			address, _ := endpoint.Address(t.Context())
			got = strings.Join([]string{endpoint.User, endpoint.Password, address, endpoint.Database}, " ")
		}
		if !strings.HasPrefix(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s gives %q, want %q", dsn, got, want)
		}
	}
}
