package e2e

import (
	"fmt"
	"math"
	"net/http"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/programtest"
)

// logsOn returns how many log rows of a project a server holds itself.
func logsOn(t *testing.T, server *harness.ClickHouse, project *harness.Project) int {
	t.Helper()
	count, err := strconv.Atoi(only(t, server.SQL(fmt.Sprint("SELECT toString(count()) FROM log_events WHERE project = ", project.ID))))
	harness.Check(t, err)
	return count
}

func clusterOf(name string, ports ...int) string {
	return clickhousetest.RemoteServers(name, clickhousetest.Unreplicated(ports...)...)
}

func TestShardsGoAndComeAndGrow(t *testing.T) {
	t.Parallel()
	ports, accounts := programtest.FreePorts(4), harness.NewClusterAccounts()
	cluster := harness.HostServers(t, accounts, ports[:2], clusterOf("main", ports[:2]...))
	first, second := cluster.Shards[0], cluster.Shards[1]
	app, sent := suite.Start(t, harness.Options{Args: cluster.Args()}), 0
	send := func() {
		app.Send(numbered(sent, 10)...)
		sent += 10
	}
	for range 2 {
		send()
		waitNumbered(t, app.Project, sent)
	}
	equal(t, "the rows of two batches", []int{logsOn(t, first, app.Project), logsOn(t, second, app.Project)}, []int{10, 10})

	// An insert lingers in this view, so its outcome is unknown when the shard dies.
	second.SQL("CREATE MATERIALIZED VIEW stall ENGINE = MergeTree ORDER BY () AS SELECT sleepEachRow(0.29) + position AS n FROM log_events")
	harness.Wait(t, "an insert into the second shard", func() bool {
		if app.Loaded() {
			send()
		}
		return len(second.SQL("SELECT query_id FROM system.processes WHERE query_id LIKE 'load-log_events-%' AND elapsed > 0.3")) > 0
	})
	second.Kill()
	before := logsOn(t, first, app.Project)
	send()
	harness.Wait(t, "a batch to go around", func() bool { return logsOn(t, first, app.Project) == before+10 })
	app.Kill()
	app.Restart()
	send()
	harness.Wait(t, "a batch after a start with a shard missing", func() bool { return logsOn(t, first, app.Project) == before+20 })
	equal(t, "the parked batches", len(filesUnder(t, filepath.Join(app.Data(), "spool", "parked"))), 1)

	// It comes back in a cluster that has grown.
	grow := func(ports ...int) {
		for i, shard := range cluster.Shards {
			shard.Kill()
			shard.Configure(clickhousetest.ListenOn(cluster.Ports[i]), clusterOf("main", ports...))
			shard.Start()
		}
	}
	third := harness.HostServers(t, accounts, ports[2:3], clusterOf("main", ports[:3]...)).Shards[0]
	grow(ports[:3]...)
	second.SQL("DROP VIEW stall")
	app.WaitLoaded()
	equal(t, "the rows of the first shard, which the parked batch was not for", logsOn(t, first, app.Project), before+20)
	waitForLog(t, app, fmt.Sprint(`is ready" address=127.0.0.1:`, ports[2]))
	harness.Wait(t, "the new shard's turn", func() bool {
		send()
		app.WaitLoaded()
		return logsOn(t, third, app.Project) > 0
	})
	const attributes = "SELECT DISTINCT key FROM placements WHERE project = 1 ORDER BY key"
	equal(t, "the attributes that it knows by itself", third.SQL(attributes), []string{`"n"`})
	waitNumbered(t, app.Project, sent)

	busy := app.NewProject("busy")
	busy.Send(numbered(1, 100_000)...)
	busy.WaitLoaded()
	contains(t, "a percentile of many rows", busy.Get("/logs/stats", "agg=p50(n)").OK().Body, `"p50(n)":50000.5`, `"approximate":[]`)
	busy.Send(numbered(0, 1)...)
	busy.WaitLoaded()
	var estimated struct {
		Rows        []struct{ Values map[string]float64 }
		Approximate []string
	}
	busy.Get("/logs/stats", "agg=p50(n),distinct(n)").Into(&estimated)
	values := only(t, estimated.Rows).Values
	equal(t, "what is estimated of one more", []any{estimated.Approximate, math.Abs(values["p50(n)"]-50_000) < 500, values["distinct(n)"]}, []any{[]string{"p50(n)"}, true, 100_001.0})

	accounts.Reader.RowFilters = nil
	leaky := []int{ports[0], ports[1], ports[2], ports[3]}
	harness.HostServers(t, accounts, ports[3:], clusterOf("main", leaky...))
	grow(leaky...)
	waitForLog(t, app, "row polic")
	app.Get("/logs").Problem(http.StatusServiceUnavailable, "clickhouse_unavailable")
	app.Kill()
	refusesToStart(t, suite.Run(t, nil, harness.ServeArgs(cluster.Args("--data", app.Data())...)...), fmt.Sprint(ports[3]), "row polic", "clickhouse-accounts.sql")
	contains(t, "the instructions", readFile(t, filepath.Join(app.Data(), "clickhouse-accounts.sql")), "GRANT SELECT ON plimsoll_all.log_events TO `reader`")
}

func TestRegionsPinsAndReadRouting(t *testing.T) {
	t.Parallel()
	ports := programtest.FreePorts(4)
	servers := harness.HostServers(t, harness.NewClusterAccounts(), ports, clusterOf("eu", ports[0]), clusterOf("us", ports[1]), clusterOf("world", ports[:2]...))
	eu, us, own, front := servers.Shards[0], servers.Shards[1], servers.Shards[2], servers.Shards[3]
	in := func(region string, port int, extra ...string) []string {
		return servers.ArgsWith(servers.DSNOf("search=world&cluster="+region, port), extra...)
	}
	ownServer := servers.DSNOf("", ports[2])

	app := suite.Start(t, harness.Options{Args: in("eu", ports[0], "--clickhouse-pin", "2="+ownServer)})
	app.WaitReadable()
	pinned, last := app.NewProject("pinned"), app.NewProject("last")
	for _, project := range []*harness.Project{app.Project, pinned, last} {
		project.Send(numbered(0, 10)...)
	}
	waitNumbered(t, pinned, 10)
	waitNumbered(t, last, 10)
	app.Stop()
	refusesToStart(t, suite.Run(t, nil, harness.ServeArgs(in("eu", ports[0], "--data", app.Data(), "--clickhouse-pin", "1="+ownServer)...)...), "project 1 has rows", "search=")
	refusesToStart(t, suite.Run(t, nil, harness.ServeArgs(in("eu", ports[0], "--data", app.Data(), "--clickhouse-pin", "2="+servers.DSNOf("", ports[0]))...)...), "servers of its own")

	app.SetArgs(in("us", ports[1], "--clickhouse-pin", "2="+ownServer, "--clickhouse-reads", fmt.Sprint("127.0.0.1:", ports[3]))...)
	app.Restart()
	app.Send(numbered(10, 5)...)
	waitNumbered(t, app.Project, 15)
	var held [][]int
	for _, server := range []*harness.ClickHouse{eu, us, own, front} {
		held = append(held, []int{logsOn(t, server, app.Project), logsOn(t, server, pinned), logsOn(t, server, last)})
	}
	equal(t, "the projects' rows on each server", held, [][]int{{10, 0, 10}, {5, 0, 0}, {0, 10, 0}, {0, 0, 0}})

	front.SQL("RENAME TABLE plimsoll_all.log_events TO plimsoll_all.hidden")
	equal(t, "a read that the server for reads cannot answer", app.Get("/logs").Status, http.StatusInternalServerError)
	front.Kill()
	equal(t, "the rows once that is down", app.Count(), 15)

	us.Kill()
	eu.Kill()
	app.Send(numbered(15, 5)...)
	pinned.Send(numbered(10, 5)...)
	harness.Wait(t, "the pinned project's rows while the other servers are down", func() bool { return pinned.Count() == 15 })
	us.Start()
	eu.Start()
	app.WaitLoaded()
	harness.Wait(t, "all rows", func() bool { return app.Get("/logs").Status == http.StatusOK && app.Count() == 20 })
}
