// Package storetest gives tests a place for a row store, and a real PostgreSQL.
package storetest

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/plimsoll/plimsoll/internal/programtest"
)

// Variable names a PostgreSQL database in which tests keep their row stores, in place of SQLite.
const Variable = "PLIMSOLL_TEST_DATABASE"

const (
	patience = 45 * time.Second
	nobody   = 65534
)

// Location returns an empty one for control.Open.
func Location(t testing.TB) string {
	t.Helper()
	if dsn := os.Getenv(Variable); dsn != "" {
		return NewSchema(t, dsn)
	}
	return filepath.Join(t.TempDir(), "control.db")
}

// NewSchema returns the DSN of an empty schema in a database. It is left there.
func NewSchema(t testing.TB, dsn string) string {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	connection, err := pgx.Connect(t.Context(), dsn)
	check(t, err)
	_, err = connection.Exec(t.Context(), "CREATE SCHEMA "+name)
	check(t, err)
	check(t, connection.Close(t.Context()))
	address, err := url.Parse(dsn)
	check(t, err)
	parameters := address.Query()
	parameters.Set("search_path", name)
	address.RawQuery = parameters.Encode()
	return address.String()
}

// Postgres stops when its test ends.
type Postgres struct {
	// Address is its host and port.
	Address string
	// Dir is its data directory.
	Dir string

	t       testing.TB
	program string
	running *exec.Cmd
}

// StartPostgres skips the test if PostgreSQL is not installed, unless CI is true.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	debians, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	p := &Postgres{t: t, program: programtest.Find(t, "PostgreSQL", append(debians, "postgres")...)}
	p.Address = fmt.Sprint("127.0.0.1:", programtest.FreePorts(1)[0])
	var err error
	p.Dir, err = os.MkdirTemp("", "plimsoll-postgres-") // another user cannot reach the test's own folder
	check(t, err)
	t.Cleanup(func() { p.Crash(); check(t, os.RemoveAll(p.Dir)) })
	if os.Geteuid() == 0 {
		check(t, os.Chown(p.Dir, nobody, nobody))
	}
	initdb := p.command(filepath.Join(filepath.Dir(p.program), "initdb"), "--no-sync", "--auth=trust", "--username=plimsoll", "--encoding=UTF8", "--no-locale")
	if output, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	p.Restart()
	return p
}

// DSN leads to a database that exists.
func (p *Postgres) DSN() string {
	return "postgres://plimsoll@" + p.Address + "/postgres?sslmode=disable"
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, append([]string{"-D", p.Dir}, args...)...)
	command.Dir, command.SysProcAttr = p.Dir, programtest.EndWithParent()
	if os.Geteuid() == 0 { // which PostgreSQL refuses to be
		command.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return command
}

// Restart starts it again after a Crash.
func (p *Postgres) Restart() {
	p.t.Helper()
	host, port, _ := strings.Cut(p.Address, ":")
	p.running = p.command(p.program, "-h", host, "-p", port, "-k", "", "-F")
	check(p.t, p.running.Start())
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		connection, err := pgx.Connect(p.t.Context(), p.DSN())
		if err == nil {
			check(p.t, connection.Close(p.t.Context()))
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatal("PostgreSQL did not start:", err)
		}
	}
}

// Crash ends all its processes at once, so that the next start has to recover.
func (p *Postgres) Crash() {
	if p.running != nil {
		_, _ = p.running.Process.Signal(syscall.SIGQUIT), p.running.Wait()
		p.running = nil
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
