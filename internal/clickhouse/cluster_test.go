package clickhouse_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/programtest"
	"github.com/plimsoll/plimsoll/internal/schema"
)

func textOf(t *testing.T, admin *clickhouse.Admin, sql string) (text string) {
	t.Helper()
	err := admin.Query(t.Context(), clickhouse.Statement{SQL: "SELECT ifNull(toString((" + sql + ")), '')"}, func(row clickhouse.Row) error {
		text = string(row.Text(0))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// The engine makes replicated tables and lists them in ZooKeeper, but cannot write to them.
func TestReplicatedTablesAreAccepted(t *testing.T) {
	t.Parallel()
	keeper, ports := clickhousetest.StartZooKeeper(t), programtest.FreePorts(2)
	migrator := clickhousetest.AccountOf(schema.MigratorRole(clickhouse.DefaultDatabase).OnCluster(clickhouse.DefaultDatabase))
	home, err := clickhouse.ParseDSN(fmt.Sprintf("clickhouse://migrator:%s@127.0.0.1:%d?cluster=main", migrator.Password, ports[0]))
	if err != nil {
		t.Fatal(err)
	}
	prepare := func() (*clickhouse.Cluster, error) {
		cluster := clickhouse.NewCluster(clickhouse.Layout{Home: home})
		t.Cleanup(cluster.Close)
		return cluster, cluster.Prepare(t.Context(), clickhouse.Check{})
	}
	first := clickhousetest.NewHost(t, []engine.Account{migrator}, clickhousetest.ListenOn(ports[0]), clickhousetest.RemoteServers("main", ports[:1]), keeper)
	if _, err := prepare(); err != nil {
		t.Fatal(err)
	}

	both := clickhousetest.RemoteServers("main", ports)
	first.Kill()
	first.Configure(clickhousetest.ListenOn(ports[0]), both)
	first.Start()
	second := clickhousetest.NewHost(t, []engine.Account{migrator}, clickhousetest.ListenOn(ports[1]), both)
	if _, err := prepare(); err == nil || !strings.Contains(err.Error(), "needs a <zookeeper> section") {
		t.Fatalf("a replica without Keeper gives %v", err)
	}
	second.Kill()
	second.Configure(clickhousetest.ListenOn(ports[1]), both, keeper)
	second.Start()
	cluster, err := prepare()
	if err != nil {
		t.Fatal(err)
	}

	shards, err := cluster.Shards(t.Context())
	if err != nil || len(shards) != 1 || len(shards[0].Replicas) != 2 || !shards[0].Replicated {
		t.Fatalf("the shards are %+v, with %v", shards, err)
	}
	tables := fmt.Sprint(len(schema.Tables()) + 1)
	const shapes = `SELECT arraySort(groupArray(replaceRegexpOne(create_table_query, '127.0.0.1:[0-9]+', ''))) FROM system.tables WHERE database LIKE 'plimsoll%'`
	for _, replica := range shards[0].Replicas {
		for sql, want := range map[string]string{
			"SELECT count() FROM system.tables WHERE database = 'plimsoll' AND engine LIKE 'Replicated%MergeTree'": tables,
			"SELECT count() FROM system.tables WHERE database = 'plimsoll_all' AND engine = 'Distributed'":         tables,
			"SELECT count() FROM system.tables WHERE database = 'plimsoll_all' AND engine LIKE '%MergeTree'":       "0",
			"SELECT max(version) FROM migrations":                          fmt.Sprint(len(schema.Migrations())),
			"SELECT count() FROM system.replicas WHERE total_replicas = 2": tables,
			shapes: textOf(t, shards[0].Admin, shapes),
		} {
			if got := textOf(t, replica, sql); got != want {
				t.Errorf("%s gives %.300s, want %.300s", sql, got, want)
			}
		}
	}
}
