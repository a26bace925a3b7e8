package harness

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/programtest"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Cluster is shards of one server each, which keep their ports when they are killed and started.
type Cluster struct {
	Shards []*ClickHouse
	Ports  []int
}

// NewClusterAccounts is NewAccounts for the servers of a cluster.
func NewClusterAccounts() Accounts {
	return accountsWith(func(role schema.Role) schema.Role { return role.OnCluster(clickhouse.DefaultDatabase) })
}

// HostCluster runs shards until the test ends. Each of configuration is a file of every config.d.
func HostCluster(t testing.TB, shards int, configuration ...string) *Cluster {
	t.Helper()
	ports := programtest.FreePorts(shards)
	all := clickhousetest.RemoteServers(clickhousetest.ClusterName, clickhousetest.Unreplicated(ports...)...)
	return HostServers(t, NewClusterAccounts(), ports, append([]string{all}, configuration...)...)
}

// HostServers is HostCluster for a test that lays out the clusters itself.
func HostServers(t testing.TB, accounts Accounts, ports []int, configuration ...string) *Cluster {
	t.Helper()
	c := &Cluster{Ports: ports}
	for _, port := range ports {
		c.Shards = append(c.Shards, HostClickHouse(t, accounts, append([]string{clickhousetest.ListenOn(port)}, configuration...)...))
	}
	return c
}

// DSN names the admin's account and the cluster of all shards.
func (c *Cluster) DSN() string { return c.DSNOf("cluster="+clickhousetest.ClusterName, c.Ports...) }

// DSNOf names the admin's account on the servers at ports.
func (c *Cluster) DSNOf(parameters string, ports ...int) string {
	var hosts []string
	for _, port := range ports {
		hosts = append(hosts, fmt.Sprint("127.0.0.1:", port))
	}
	first := c.Shards[0]
	return fmt.Sprintf("clickhouse://%s@%s/%s?%s", first.login(first.accounts.Admin), strings.Join(hosts, ","), clickhouse.DefaultDatabase, parameters)
}

// Args returns the flags that make a server use the cluster with all its accounts, followed by extra.
func (c *Cluster) Args(extra ...string) []string { return c.ArgsWith(c.DSN(), extra...) }

// ArgsWith is Args with another DSN.
func (c *Cluster) ArgsWith(dsn string, extra ...string) []string {
	args := c.Shards[0].Args("--clickhouse-console", c.Shards[0].ConsoleLogin())
	args[1] = dsn
	return append(args, extra...)
}

// SetArgs changes the flags of the next Restart.
func (a *App) SetArgs(args ...string) { a.server.options.Args = args }
