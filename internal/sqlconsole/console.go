// Package sqlconsole runs users' own SQL on views of their project, for the API and for ClickHouse's clients.
package sqlconsole

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// ClickHouse's own default.
const maxSQLBytes = 256 << 10

// Config is what a Console needs.
type Config struct {
	Account *clickhouse.Console
	// Prepare makes the account and the views. It is called before each query, since servers come and go.
	Prepare func(context.Context) error
	// Ready is closed once ClickHouse has the tables.
	Ready <-chan struct{}
	Reads explore.Routes
	Store *control.Store

	// Port is where analysts connect, or nil. Secure says that it has TLS.
	Port   net.Listener
	Secure bool
}

// Console checks and runs SQL.
type Console struct {
	Config

	mu             sync.Mutex
	tableFunctions map[string]bool // in lower case; nil until the console is prepared

	connections connections
}

// New connects to nothing yet.
func New(config Config) *Console {
	return &Console{Config: config}
}

func (c *Console) prepare(ctx context.Context) (tableFunctions map[string]bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.Prepare(ctx); err != nil || c.tableFunctions != nil {
		return c.tableFunctions, err
	}
	names := map[string]bool{}
	all := clickhouse.Statement{Name: "sql", SQL: "SELECT lower(name) FROM system.table_functions"}
	err = c.Account.Ask(ctx, all, func(row clickhouse.Row) error {
		names[string(row.Text(0))] = true
		return nil
	})
	if err == nil {
		c.tableFunctions = names
	}
	return names, err
}

// screened is a statement that may run.
type screened struct {
	typed string // as the user wrote it
	// formatted is what runs, since it is what was screened.
	formatted string
	tokens    []token
}

// read has ClickHouse parse sql, and refuses all but one SELECT that keeps to the rules, or what alsoAllowed is true of.
func (c *Console) read(ctx context.Context, sql string, alsoAllowed func([]token) bool) (s screened, err error) {
	if len(sql) > maxSQLBytes {
		return s, (&fault{cause: fmt.Sprintf("a query may have at most %d bytes", maxSQLBytes)}).in("")
	}
	tableFunctions, err := c.prepare(ctx)
	if err != nil {
		return s, err
	}
	format := clickhouse.Statement{Name: "sql"}
	format.SQL = "SELECT formatQuerySingleLine(" + format.Parameters.Text(sql) + ")"
	err = c.Account.Ask(ctx, format, func(row clickhouse.Row) error {
		s.formatted = string(row.Text(0))
		return nil
	})
	if err != nil {
		return s, explain(err, sql)
	}
	s.typed, s.tokens = sql, tokenise(s.formatted)
	if c.Account.Sharded() && isSelect(s.tokens) && needsAllRows(s.tokens) {
		s.formatted = gathered(s.formatted, s.tokens)
		s.tokens = tokenise(s.formatted)
	}
	if !isSelect(s.tokens) && (alsoAllowed == nil || !alsoAllowed(s.tokens)) {
		return s, (&fault{near: verb(s.tokens), cause: "only SELECT can be run, not " + verb(s.tokens)}).in(sql)
	}
	if f := screen(s.tokens, tableFunctions, c.Account.Pieces()); f != nil {
		return s, f.in(sql)
	}
	return s, nil
}

// checkTimeout is how long saving a query waits for ClickHouse.
const checkTimeout = 5 * time.Second

// Check returns the line and cause of a mistake in the syntax of sql, or of what is not allowed in it.
// Only ClickHouse can tell, so while that is away it finds none.
func (c *Console) Check(ctx context.Context, sql string) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	select {
	case <-c.Ready:
	case <-ctx.Done():
		return nil
	}
	_, err := c.read(ctx, sql, nil)
	if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Code == "invalid_sql" {
		return errors.New(problem.Detail)
	}
	return nil
}

// lockOf opens what is kept of each view between two times, either of which may be zero.
func lockOf(project control.Project, services []string, from, to, now time.Time) schema.ViewLock {
	var lock schema.ViewLock
	for _, view := range schema.Views() {
		scope := query.NewScope(project.ID, services, project.Retention.Of(view.Signal), now).Since(from)
		if !to.IsZero() {
			scope = scope.Before(to)
		}
		lock.Lock, lock.Windows = scope.Lock(), append(lock.Windows, schema.Window{Signal: view.Signal, From: scope.From(), To: scope.To()})
	}
	return lock
}
