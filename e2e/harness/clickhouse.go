package harness

import (
	"fmt"
	"testing"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// ClickHouse is a server that the test hosts, for --clickhouse. Plimsoll reaches it through Proxy, unless it is in a Cluster.
type ClickHouse struct {
	*clickhousetest.Host
	Proxy *Proxy

	t        testing.TB
	accounts Accounts
	admin    *clickhouse.Admin
}

// Accounts are the users of a hosted ClickHouse, which cannot create others.
type Accounts struct{ Admin, Reader, Writer, Console engine.Account }

// NewAccounts returns accounts with the roles that Plimsoll asks for.
func NewAccounts() Accounts { return accountsWith(func(role schema.Role) schema.Role { return role }) }

func accountsWith(adapt func(schema.Role) schema.Role) Accounts {
	account := func(roleIn func(string) schema.Role) engine.Account {
		return clickhousetest.AccountOf(adapt(roleIn(clickhouse.DefaultDatabase)))
	}
	accounts := Accounts{account(schema.MigratorRole), account(schema.ReaderRole), account(schema.WriterRole), account(schema.ConsoleRole)}
	accounts.Admin.Grants = append(accounts.Admin.Grants, schema.DefinerRole(accounts.Reader.Name).Grants...)
	return accounts
}

// HostClickHouse runs a ClickHouse until the test ends. Each of configuration is a file of its config.d.
// TestMain must call engine.RunIfChild.
func HostClickHouse(t testing.TB, accounts Accounts, configuration ...string) *ClickHouse {
	t.Helper()
	host := clickhousetest.NewHost(t, []engine.Account{accounts.Admin, accounts.Reader, accounts.Writer, accounts.Console}, configuration...)
	address, err := host.Engine.Address(t.Context())
	Check(t, err)
	admin := clickhouse.NewAdmin(host.Endpoint(accounts.Admin.Name))
	t.Cleanup(admin.Close)
	return &ClickHouse{host, NewProxy(t, address), t, accounts, admin}
}

// DSN names the admin's account.
func (c *ClickHouse) DSN() string {
	return fmt.Sprintf("clickhouse://%s@%s/%s", c.login(c.accounts.Admin), c.Proxy.Address(), clickhouse.DefaultDatabase)
}

// Args returns the flags that make a server use all three accounts, followed by extra.
func (c *ClickHouse) Args(extra ...string) []string {
	return append([]string{"--clickhouse", c.DSN(), "--clickhouse-reader", c.login(c.accounts.Reader), "--clickhouse-writer", c.login(c.accounts.Writer)}, extra...)
}

// ConsoleLogin returns the value of --clickhouse-console.
func (c *ClickHouse) ConsoleLogin() string { return c.login(c.accounts.Console) }

func (c *ClickHouse) login(account engine.Account) string {
	return account.Name + ":" + c.Engine.Password(account.Name)
}

// SQL runs a statement as the admin, past the proxy, and returns its first column, which must be a String.
func (c *ClickHouse) SQL(sql string) (texts []string) {
	c.t.Helper()
	_ = c.admin.Exec(c.t.Context(), clickhouse.Statement{Name: "test", SQL: "SELECT 1"}) // which drops a connection from before a kill
	Check(c.t, c.admin.Query(c.t.Context(), clickhouse.Statement{Name: "test", SQL: sql}, func(row clickhouse.Row) error {
		texts = append(texts, string(row.Text(0)))
		return nil
	}))
	return texts
}
