package harness

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// ClickHouse is a server that the test hosts, for --clickhouse. Plimsoll reaches it through Proxy.
type ClickHouse struct {
	Proxy *Proxy

	t        *testing.T
	engine   *engine.Engine
	accounts Accounts
	admin    *clickhouse.Admin
}

// Accounts are the users of a hosted ClickHouse, which cannot create others.
type Accounts struct{ Admin, Reader, Writer, Console engine.Account }

// NewAccounts returns accounts with the roles that Plimsoll asks for.
func NewAccounts() Accounts {
	account := func(roleIn func(string) schema.Role) engine.Account {
		role := roleIn(clickhouse.DefaultDatabase)
		return engine.Account{Name: role.Name, Grants: role.Grants, RowFilters: role.RowFilters, Settings: map[string]string{}}
	}
	accounts := Accounts{account(schema.MigratorRole), account(schema.ReaderRole), account(schema.WriterRole), account(schema.ConsoleRole)}
	accounts.Admin.Grants = append(accounts.Admin.Grants, schema.DefinerRole(accounts.Reader.Name).Grants...)
	return accounts
}

// HostClickHouse runs a ClickHouse until the test ends. Each of configuration is a file of its config.d.
// TestMain must call engine.RunIfChild.
func HostClickHouse(t *testing.T, accounts Accounts, configuration ...string) *ClickHouse {
	t.Helper()
	library, err := engine.FindLibrary(t.Context(), "", io.Discard)
	Check(t, err)
	dir := t.TempDir()
	Check(t, os.Mkdir(filepath.Join(dir, "config.d"), 0o700))
	for i, text := range configuration {
		Check(t, os.WriteFile(filepath.Join(dir, "config.d", fmt.Sprint(i, ".xml")), []byte(text), 0o600))
	}
	hosted, err := engine.New(engine.Config{Library: library, Dir: dir, Accounts: []engine.Account{accounts.Admin, accounts.Reader, accounts.Writer, accounts.Console}})
	Check(t, err)
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		defer stop()
		if err := hosted.Run(ctx); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() { stop(); <-stopped })
	address, err := hosted.Address(ctx)
	Check(t, err)

	name := accounts.Admin.Name
	admin := clickhouse.NewAdmin(clickhouse.Endpoint{Address: hosted.Address, Database: clickhouse.DefaultDatabase, User: name, Password: hosted.Password(name)})
	t.Cleanup(admin.Close)
	return &ClickHouse{NewProxy(t, address), t, hosted, accounts, admin}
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
	return account.Name + ":" + c.engine.Password(account.Name)
}

// SQL runs a statement as the admin, past the proxy, and returns its first column, which must be a String.
func (c *ClickHouse) SQL(sql string) (texts []string) {
	c.t.Helper()
	Check(c.t, c.admin.Query(c.t.Context(), clickhouse.Statement{Name: "test", SQL: sql}, func(row clickhouse.Row) error {
		texts = append(texts, string(row.Text(0)))
		return nil
	}))
	return texts
}
