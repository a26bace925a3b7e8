package clickhouse

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/ClickHouse/ch-go"

	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	adminConnections = 8
	// Deleting one project's rows from a large partition rewrites it.
	adminTimeout = time.Hour
	// A job's statement ends when it is done or cancelled. This only bounds one that everybody has lost sight of.
	longTimeout = 30 * 24 * time.Hour
)

// Admin is the account that owns the database. It migrates and expires, and serves no user's request.
type Admin struct {
	pool
	long     pool
	endpoint Endpoint
}

// NewAdmin connects when first used.
func NewAdmin(endpoint Endpoint) *Admin {
	settings := map[string]any{
		"async_insert": 0, "mutations_sync": 1, "use_hedged_requests": 0,
		"max_query_size": 4 << 20, "max_ast_elements": 1_000_000, "max_expanded_ast_elements": 5_000_000, // a mutation may hold any search
	}
	return &Admin{newPool(endpoint, adminConnections, adminTimeout, settings), newPool(endpoint, adminConnections, longTimeout, settings), endpoint}
}

// Close hangs up once the statements under way have ended.
func (a *Admin) Close() {
	a.long.Close()
	a.pool.Close()
}

// Exec runs a statement that has no result.
func (a *Admin) Exec(ctx context.Context, statement Statement) error {
	return a.Query(ctx, statement, func(Row) error { return nil })
}

// Query calls visit for each row of the statement's result.
func (a *Admin) Query(ctx context.Context, statement Statement, visit func(Row) error) error {
	return a.do(ctx, statement.query(statement.uniqueID(), visit))
}

// Insert adds the rows of block to its table.
func (a *Admin) Insert(ctx context.Context, block *Block) error {
	input := block.input()
	return a.do(ctx, ch.Query{Body: input.Into(block.table.Name), Input: input})
}

// EnsureAccount creates user, or sets its password, and gives it role.
func (a *Admin) EnsureAccount(ctx context.Context, user, password string, role schema.Role) error {
	return a.execAll(ctx, AccountStatements(user, password, role))
}

// AccountStatements returns what EnsureAccount runs. The user's name must be a plain identifier.
func AccountStatements(user, password string, role schema.Role) []string {
	identity := fmt.Sprintf("%s IDENTIFIED WITH sha256_hash BY '%x'", user, sha256.Sum256([]byte(password)))
	return append([]string{"CREATE USER IF NOT EXISTS " + identity, "ALTER USER " + identity}, role.Statements(user)...)
}
