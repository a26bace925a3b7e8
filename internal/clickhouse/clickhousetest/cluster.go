package clickhousetest

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/programtest"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// ClusterName is that of the cluster of all shards.
const ClusterName = "main"

// ListenOn is the configuration of a host that keeps its port.
func ListenOn(port int) string {
	return fmt.Sprintf("<clickhouse><tcp_port>%d</tcp_port></clickhouse>", port)
}

// RemoteServers is the configuration of a cluster. Each of shards is the ports of its replicas.
func RemoteServers(name string, shards ...[]int) string {
	var text strings.Builder
	for _, replicas := range shards {
		text.WriteString("<shard><internal_replication>true</internal_replication>")
		for _, port := range replicas {
			fmt.Fprintf(&text, "<replica><host>127.0.0.1</host><port>%d</port></replica>", port)
		}
		text.WriteString("</shard>")
	}
	return fmt.Sprintf("<clickhouse><remote_servers><%s><secret>for tests</secret>%s</%[1]s></remote_servers></clickhouse>", name, &text)
}

// Unreplicated gives each port a shard of its own.
func Unreplicated(ports ...int) (shards [][]int) {
	for _, port := range ports {
		shards = append(shards, []int{port})
	}
	return shards
}

// Sharded is a cluster that is migrated and followed until its test ends.
type Sharded struct {
	Cluster *clickhouse.Cluster
	Writer  *clickhouse.Writer // whose statements need a context from On
	Reader  *clickhouse.Reader
	Shards  []*Server // each of which sees its own tables alone

	ids []uint32
}

// StartCluster returns shards of one server each.
func StartCluster(t testing.TB, shards int) *Sharded {
	t.Helper()
	s, ports := &Sharded{}, programtest.FreePorts(shards)
	users := accounts(func(role schema.Role) schema.Role { return role.OnCluster(clickhouse.DefaultDatabase) })
	for _, port := range ports {
		s.Shards = append(s.Shards, serverOn(t, NewHost(t, users, ListenOn(port), RemoteServers(ClusterName, Unreplicated(ports...)...))))
	}
	home, err := clickhouse.ParseDSN(fmt.Sprintf("clickhouse://owner:%s@127.0.0.1:%d?cluster=%s", users[0].Password, ports[0], ClusterName))
	if err != nil {
		t.Fatal(err)
	}
	s.Cluster = Follow(t, clickhouse.Layout{Home: home})
	s.Writer, s.Reader = clickhouse.NewWriter(s.Endpoint("writer")), clickhouse.NewReader(s.Endpoint("reader"), readLimits)
	t.Cleanup(func() { s.Writer.Close(); s.Reader.Close() })
	all, err := s.Cluster.Shards(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, shard := range all {
		s.ids = append(s.ids, shard.ID)
	}
	return s
}

// Follow prepares a cluster without checks, and runs it until the test ends.
func Follow(t testing.TB, layout clickhouse.Layout) *clickhouse.Cluster {
	t.Helper()
	cluster := clickhouse.NewCluster(layout)
	var running sync.WaitGroup
	t.Cleanup(func() { running.Wait(); cluster.Close() })
	if err := cluster.Prepare(t.Context(), clickhouse.Check{}); err != nil {
		t.Fatal(err)
	}
	running.Go(func() { cluster.Run(t.Context(), clickhouse.Check{}) })
	return cluster
}

// Endpoint returns the way in to all shards for an account.
func (s *Sharded) Endpoint(account string) clickhouse.Endpoint {
	return s.Shards[0].Endpoint(account).On(s.Cluster)
}

// On returns a context under which Writer inserts into one of Shards.
func (s *Sharded) On(ctx context.Context, shard int) context.Context {
	return clickhouse.OnShard(ctx, s.ids[shard])
}
