package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/programtest"
)

func TestUpkeepOnShards(t *testing.T) {
	t.Parallel()
	accounts, ports, dest := harness.NewClusterAccounts(), programtest.FreePorts(2), t.TempDir()
	accounts.Admin.Grants = append(accounts.Admin.Grants, "READ, WRITE ON FILE")
	cluster := harness.HostServers(t, accounts, ports, clickhousetest.RemoteServers(clickhousetest.ClusterName, clickhousetest.Unreplicated(ports...)...),
		"<clickhouse><backups><allowed_path>"+dest+"</allowed_path></backups></clickhouse>")
	first, second := cluster.Shards[0], cluster.Shards[1]
	// This machine's own disk is no part of the test.
	app, old := suite.Start(t, harness.Options{Args: cluster.Args("--health-ignore", "disk,clickhouse-disks,untracked-space")}), time.Now().Add(-5*day)
	rowsOf := func(shard *harness.ClickHouse, table string) string {
		return only(t, shard.SQL("SELECT toString(count()) FROM "+table+" WHERE project = 1"))
	}
	send := func(from int) {
		for n := from; n < from+2; n++ { // batches take turns among the shards
			sendSignals(t, app.Project, n, old.Add(time.Duration(n)*time.Second))
			app.WaitLoaded()
		}
	}
	send(0)
	equal(t, "SQL, whose views are then in the backup", sqlRows(app.Project, "SELECT count() FROM logs"), "[[2]]")
	whole := backUp(t, app, dest)
	send(2)
	if next := backUp(t, app, dest, "--keep", "1"); next.NewBytes >= next.Bytes || next.Bytes <= whole.Bytes {
		t.Errorf("the second backup does not build on the first: %+v, then %+v", whole, next)
	}
	equal(t, "each shard's logs and errors", []string{rowsOf(first, "log_events"), rowsOf(second, "log_events"), rowsOf(first, "error_events"), rowsOf(second, "error_events")},
		[]string{"2", "2", "2", "2"})
	until := time.Now()
	want := answersOf(app.Project, until)

	t.Run("usage and retention add up the shards", func(t *testing.T) {
		p := app.In(t)
		for _, signal := range []string{"logs", "spans", "errors", "activity", "metrics"} {
			days := slices.DeleteFunc(usageOf(p, "", "from=now-7d").Days, func(row usageRow) bool { return row.Signal != signal })
			equal(t, "the usage of "+signal, only(t, days).Rows, 4)
		}
		equal(t, "the rows of the sampled columns", usageOf(p, "/columns", "from=now-7d").Total.Rows, 4)
		contains(t, "the status of retention", fmt.Sprint(retentionStatus(p).Rows), "logs 4", "spans 4")
	})

	t.Run("the doctor names the server", func(t *testing.T) {
		contains(t, "the checks", examine(t, app, 0), "2 servers up, in 2 shards")
		partition := only(t, second.SQL("SELECT DISTINCT _partition_id FROM log_events WHERE project = 1"))
		second.SQL("ALTER TABLE log_events DETACH PARTITION ID '" + partition + "'")
		contains(t, "the finding", examine(t, app, 3), fmt.Sprint("log_events on 127.0.0.1:", ports[1]))
		second.SQL("ALTER TABLE log_events ATTACH PARTITION ID '" + partition + "'")
	})

	t.Run("a missing shard delays only its own expiry", func(t *testing.T) {
		p := app.In(t)
		expiry := func() string { return p.API(http.MethodGet, "/server/retention", nil).OK().Body }
		first.Kill()
		harness.Wait(t, "expiry to miss the shard", func() bool { return strings.Contains(expiry(), "shard main/1 is missing") })
		contains(t, "the doctor", examine(t, app, 3), "CRITICAL shards: No server of shard main/1 can be used.")
		p.Set("/retention", fields{"logs_days": 2, "errors_days": 2})
		harness.Wait(t, "the other shard's rows to go", func() bool {
			return rowsOf(second, "log_events")+rowsOf(second, "error_events") == "00" && strings.Contains(expiry(), `"deleting":false`)
		})
		equal(t, "the issues, whose errors may be on the missing shard", len(issueRows(p)), 2)

		// It comes back with word of a replica that does not answer.
		dead := harness.NewProxy(t, "")
		dead.Cut()
		_, port, _ := strings.Cut(dead.Address(), ":")
		deadPort, err := strconv.Atoi(port)
		harness.Check(t, err)
		first.Configure(clickhousetest.ListenOn(ports[0]), clickhousetest.RemoteServers(clickhousetest.ClusterName, []int{ports[0]}, []int{ports[1], deadPort}))
		first.Start()
		harness.Wait(t, "the issues to go", func() bool { return len(issueRows(p)) == 0 })
		equal(t, "the logs and errors of the shard that was missing", rowsOf(first, "log_events")+rowsOf(first, "error_events"), "00")
		lacks(t, "the state of expiry", expiry(), "failure")
		contains(t, "the doctor", examine(t, app, 3), "WARNING shards: The replica "+dead.Address()+" of shard main/2 cannot be used.")
		first.Configure(clickhousetest.ListenOn(ports[0]), clickhousetest.RemoteServers(clickhousetest.ClusterName, clickhousetest.Unreplicated(ports...)...))
	})
	app.Stop()

	t.Run("a backup restores to as many shards, or fewer", func(t *testing.T) {
		reversed := cluster.DSNOf("cluster="+clickhousetest.ClusterName, ports[1], ports[0])
		failsWith(t, suite.Run(t, nil, "restore", dest, "--data", t.TempDir(), "--clickhouse", reversed), "must be empty")
		for dsn, logs := range map[string]string{reversed: "2", cluster.DSNOf("", ports[1]): "4"} {
			for _, shard := range cluster.Shards {
				shard.SQL("DROP DATABASE IF EXISTS plimsoll SYNC")
			}
			restored := suite.Start(t, harness.Options{Data: restoreInto(t, dest, "--clickhouse", dsn), Args: cluster.ArgsWith(dsn)})
			p := sameProject(restored, app.Project)
			p.WaitLoaded()
			equal(t, "the answers after a restore", answersOf(p, until), want)
			equal(t, "the second server's logs", rowsOf(second, "log_events"), logs)
			restored.Stop()
		}
	})
}
