package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/sqlconsole"
)

func (s *server) wireSQL(reads explore.Routes) {
	s.console = sqlconsole.New(sqlconsole.Config{Account: s.storage.console, Prepare: s.prepareSQL, Ready: s.ready, Reads: reads, Store: s.store})
	s.console.Register()
}

// prepareSQL is not a part of the start, since all else works on a server whose administrator has not allowed SQL.
func (s *server) prepareSQL(ctx context.Context) error {
	st, reader := s.storage, s.storage.accounts[0].User
	err := st.console.Prepare(ctx, st.cluster, reader, func(ctx context.Context, admin *clickhouse.Admin) error {
		return ensureAccounts(ctx, admin, st.consoleAccount)
	})
	if st.engine != nil || !errors.Is(err, clickhouse.ErrDenied) && !errors.Is(err, clickhouse.ErrUnconfined) {
		return err
	}
	instructions := s.folder.path("clickhouse-console.sql")
	statements := slices.Concat(st.consoleAccount.statements(), schema.DefinerRole(reader).Statements(st.adminUser))
	if failure := writeStatements(instructions, statements); failure != nil {
		return errors.Join(err, failure)
	}
	slog.Warn(fmt.Sprintf("for SQL, have an administrator run %s on every ClickHouse server, and name that account with --clickhouse-console", instructions), "cause", err)
	return api.NewProblem(http.StatusNotImplemented, "sql_not_set_up", "SQL needs a ClickHouse account of its own; the server's log says how to make it")
}
