// Package clickhousetest gives a test the real engine, with Plimsoll's accounts.
// The test's TestMain must call engine.RunIfChild first.
package clickhousetest

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Server is a running engine. It stops when its test ends.
type Server struct {
	Engine *engine.Engine
	Admin  *clickhouse.Admin
	Writer *clickhouse.Writer
	Reader *clickhouse.Reader
}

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
	library, err := engine.FindLibrary(t.Context(), os.Getenv("PLIMSOLL_ENGINE"), os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	config := engine.Config{Library: library, Dir: t.TempDir()}
	const database = clickhouse.DefaultDatabase
	owner := schema.Role{Name: "owner", Grants: []string{"ALL ON *.*"}}
	for _, role := range []schema.Role{owner, schema.ReaderRole(database), schema.WriterRole(database)} {
		config.Accounts = append(config.Accounts, engine.Account{Name: role.Name, Grants: role.Grants, RowFilters: role.RowFilters})
	}
	s := &Server{}
	if s.Engine, err = engine.New(config); err != nil {
		t.Fatal(err)
	}
	s.Admin, s.Writer = clickhouse.NewAdmin(s.Endpoint("owner")), clickhouse.NewWriter(s.Endpoint("writer"))
	s.Reader = clickhouse.NewReader(s.Endpoint("reader"), clickhouse.ReadLimits{Timeout: time.Minute, MemoryBytes: 1 << 30, Threads: 2})

	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- s.Engine.Run(ctx); stop() }()
	t.Cleanup(func() {
		s.Admin.Close()
		s.Writer.Close()
		s.Reader.Close()
		stop()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	if _, err := s.Engine.Address(ctx); err != nil {
		t.Fatal(err)
	}
	return s
}

// Endpoint returns the way in for owner, reader or writer.
func (s *Server) Endpoint(account string) clickhouse.Endpoint {
	return clickhouse.Endpoint{Address: s.Engine.Address, Database: clickhouse.DefaultDatabase, User: account, Password: s.Engine.Password(account)}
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
