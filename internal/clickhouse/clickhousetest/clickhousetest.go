// Package clickhousetest gives a test the real engine, with Plimsoll's accounts.
// The test's TestMain must call engine.RunIfChild first.
package clickhousetest

import (
	"fmt"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Server is a running engine. It stops when its test ends.
type Server struct {
	*Host
	Cluster *clickhouse.Cluster // of this server alone
	Admin   *clickhouse.Admin
	Writer  *clickhouse.Writer
	Reader  *clickhouse.Reader
}

var readLimits = clickhouse.ReadLimits{Timeout: time.Minute, MemoryBytes: 1 << 30, Threads: 2}

// Start returns a migrated server.
func Start(t testing.TB) *Server {
	t.Helper()
	s := StartEmpty(t)
	if err := s.Admin.Migrate(t.Context(), schema.Migrations()); err != nil {
		t.Fatal(err)
	}
	return s
}

// StartEmpty returns a server without a database.
func StartEmpty(t testing.TB) *Server {
	t.Helper()
	return serverOn(t, NewHost(t, accounts(func(role schema.Role) schema.Role { return role })))
}

func accounts(adapt func(schema.Role) schema.Role) (all []engine.Account) {
	const database = clickhouse.DefaultDatabase
	owner := schema.Role{Name: "owner", Grants: []string{"ALL ON *.*"}}
	for _, role := range []schema.Role{owner, schema.ReaderRole(database), schema.WriterRole(database), schema.ConsoleRole(database)} {
		all = append(all, AccountOf(adapt(role)))
	}
	return all
}

func serverOn(t testing.TB, host *Host) *Server {
	s := &Server{Host: host}
	s.Cluster = clickhouse.NewCluster(clickhouse.Layout{Home: s.Endpoint("owner")})
	s.Admin, s.Writer, s.Reader = s.Cluster.Entry(), clickhouse.NewWriter(s.Endpoint("writer")), clickhouse.NewReader(s.Endpoint("reader"), readLimits)
	t.Cleanup(func() {
		s.Cluster.Close()
		s.Writer.Close()
		s.Reader.Close()
	})
	return s
}

// Exec runs a statement as the owner.
func (s *Server) Exec(t testing.TB, sql string) {
	t.Helper()
	if err := s.Admin.Exec(t.Context(), clickhouse.Statement{Name: "test", SQL: sql}); err != nil {
		t.Fatal(err)
	}
}

// Text returns a query's only value as text, as the owner sees it.
func (s *Server) Text(t testing.TB, sql string) (text string) {
	t.Helper()
	statement := clickhouse.Statement{Name: "test", SQL: fmt.Sprintf("SELECT ifNull(toString((%s)), '')", sql)}
	err := s.Admin.Query(t.Context(), statement, func(row clickhouse.Row) error {
		text = string(row.Text(0))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return text
}
