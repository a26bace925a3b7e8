package jobs_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/jobs"
)

// What a server has and the embedded engine lacks: a query log, and a cluster.
const serverConfig = `<clickhouse><tcp_port>%d</tcp_port>
<query_log><database>system</database><table>query_log</table><engine>ENGINE = Memory</engine><flush_interval_milliseconds>50</flush_interval_milliseconds></query_log>
<remote_servers><pair><shard>%s</shard></pair></remote_servers></clickhouse>`

// node is one of two servers, which each have the table t.
type node struct {
	*clickhouse.Admin
	t      *testing.T
	engine *engine.Engine
	dir    string
	port   int
}

func startPair(t *testing.T) (pair [2]*node) {
	library := must(engine.FindLibrary(t.Context(), os.Getenv("PLIMSOLL_ENGINE"), io.Discard))
	accounts := []engine.Account{
		{Name: "owner", Grants: []string{"ALL ON *.*"}, Settings: map[string]string{"log_queries": "1"}},
		{Name: "blind", Grants: []string{"ALL ON plimsoll.*"}},
	}
	var replicas string
	for i := range pair {
		free := must(net.Listen("tcp", "127.0.0.1:0"))
		n := &node{t: t, dir: t.TempDir(), port: free.Addr().(*net.TCPAddr).Port}
		_ = free.Close()
		n.engine = must(engine.New(engine.Config{Library: library, Dir: n.dir, Accounts: accounts}))
		replicas += fmt.Sprintf("<replica><host>127.0.0.1</host><port>%d</port><user>owner</user><password>%s</password></replica>", n.port, n.engine.Password("owner"))
		pair[i] = n
	}
	for _, n := range pair {
		if err := os.Mkdir(filepath.Join(n.dir, "config.d"), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(n.dir, "config.d", "server.xml"), fmt.Appendf(nil, serverConfig, n.port, replicas), 0o600); err != nil {
			t.Fatal(err)
		}
		ctx, stop := context.WithCancel(context.Background())
		var running sync.WaitGroup
		running.Go(func() { _ = n.engine.Run(ctx) })
		t.Cleanup(func() { stop(); running.Wait() })
		n.Admin = n.as("owner", "")
		if err := n.Migrate(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
		n.sql("CREATE TABLE t (n UInt64) ENGINE = MergeTree ORDER BY n")
		n.sql("SYSTEM FLUSH LOGS")
	}
	return pair
}

func (n *node) as(user, cluster string) *clickhouse.Admin {
	admin := clickhouse.NewAdmin(clickhouse.Endpoint{Address: n.engine.Address, Database: "plimsoll", User: user, Password: n.engine.Password(user), Cluster: cluster})
	n.t.Cleanup(admin.Close)
	return admin
}

// sql returns the number that a query gives.
func (n *node) sql(sql string) (number int64) {
	n.t.Helper()
	if err := n.Query(n.t.Context(), clickhouse.Statement{Name: "test", SQL: sql}, func(row clickhouse.Row) error { number = row.Int(0); return nil }); err != nil {
		n.t.Fatal(err)
	}
	return number
}

func (n *node) waitFor(sql string) {
	for tick := time.Tick(20 * time.Millisecond); n.sql(sql) == 0; {
		<-tick
	}
}

// statementKind runs its subject as its one step.
var statementKind = jobs.Kind{Name: "sql", Cancel: jobs.AnyTime, Run: func(ctx context.Context, run *jobs.Run) error {
	statement := clickhouse.Statement{SQL: run.Job().Subject}
	if strings.HasPrefix(statement.SQL, "ALTER") {
		return run.Mutate(ctx, "only", statement)
	}
	return run.Exec(ctx, "only", statement)
}}

func (f *fixture) orderSQL(sql string) int64 {
	return must(f.OrderAs(f.Context(), "test", jobs.Order{Kind: "sql", Subject: sql})).ID
}

// leaveBehind stores a job as a process would that died once it had started the statement of long.
func (f *fixture) leaveBehind(sql string, long clickhouse.Long) int64 {
	f.stop()
	job := must(f.store.Job(f.Context(), f.orderSQL(sql)))
	job.State, job.Started, job.Statement, job.Step = control.JobRunning, time.Now(), &long, "only"
	f.equal("saving", f.store.SaveJob(f.Context(), job), nil)
	return job.ID
}

const (
	endless          = "SELECT count() FROM numbers(1e6) WHERE sleep(0.01) SETTINGS max_block_size = 1"
	pendingMutations = "SELECT count() FROM system.mutations WHERE NOT is_done"
)

func TestLongStatements(t *testing.T) {
	t.Parallel()
	pair := startPair(t)
	for name, test := range map[string]func(f *fixture, here, there *node){
		"their fate is found on any replica":  findsTheirFate,
		"a lost one is started again":         restartsWhatWasCutOff,
		"a mutation is not started twice":     rejoinsAMutation,
		"a failing mutation is killed":        killsAFailingMutation,
		"a confidential one leaves no record": leavesNoRecord,
	} {
		t.Run(name, func(t *testing.T) {
			pair[0].sql("TRUNCATE TABLE t")
			pair[0].sql("INSERT INTO t SELECT number FROM numbers(10)")
			test(start(t, pair[0].Admin, statementKind), pair[0], pair[1])
		})
	}
}

func findsTheirFate(f *fixture, here, there *node) {
	cluster, ignore := here.as("owner", "pair"), func(clickhouse.Sighting) {}
	const insert = "INSERT INTO t VALUES (99)"
	completed, failed, running := clickhouse.Long{QueryID: "completed"}, clickhouse.Long{QueryID: "failed"}, clickhouse.Long{QueryID: "running"}
	f.equal("a statement", there.RunLong(f.Context(), completed, clickhouse.Statement{SQL: "SELECT 1"}, ignore), nil)
	_ = there.RunLong(f.Context(), failed, clickhouse.Statement{SQL: "SELECT toUInt8(concat('x', toString(number))) FROM numbers(1)"}, ignore)
	done, broken := f.leaveBehind(insert, completed), f.leaveBehind(insert, failed)
	f.restart(cluster, statementKind)
	f.await(done, control.JobDone)
	job := f.await(broken, control.JobFailed)
	f.equal("its failure", []any{job.Cause, strings.Contains(job.Detail, "'x0'")}, "[ClickHouse answered with error 6 CANNOT_PARSE_TEXT true]")
	f.equal("rows, had either run again", here.sql("SELECT count() FROM t"), 10)
	f.equal("retrying", f.Retry(f.Context(), broken), nil)
	f.await(broken, control.JobDone)
	f.equal("rows after the retry", here.sql("SELECT count() FROM t"), 11)

	ctx, hangUp := context.WithCancel(f.Context())
	defer hangUp()
	seen := make(chan clickhouse.Sighting, 100)
	go func() {
		_ = there.RunLong(ctx, running, clickhouse.Statement{SQL: endless}, func(s clickhouse.Sighting) { seen <- s })
	}()
	f.equal("what its starter sees", (<-seen).Fate, clickhouse.Running)
	f.equal("what the cluster sees", must(cluster.Look(ctx, running)).Fate, clickhouse.Running)
	f.equal("what the other node sees", must(here.Look(ctx, running)).Fate, clickhouse.NotFound)
}

func restartsWhatWasCutOff(f *fixture, here, _ *node) {
	id := f.orderSQL(endless)
	named := fmt.Sprintf("SELECT count() FROM system.processes WHERE query_id LIKE 'job-%d-sql-only-%%'", id)
	here.waitFor(named)
	first := must(f.store.Job(f.Context(), id)).Statement.QueryID
	f.restart(here.Admin, statementKind)
	here.waitFor(fmt.Sprintf("%s AND query_id != '%s'", named, first))
	f.equal("statements at once", here.sql(named), 1)
	f.equal("cancelling", f.Cancel(f.Context(), id), nil)
	f.await(id, control.JobCancelled)
	f.equal("statements of a cancelled job", here.sql(named), 0)
}

func rejoinsAMutation(f *fixture, here, _ *node) {
	for i, admin := range []*clickhouse.Admin{here.Admin, here.as("blind", "")} {
		f.restart(admin, statementKind)
		here.sql("SYSTEM STOP MERGES t")
		id := f.orderSQL(fmt.Sprintf("ALTER TABLE t DELETE WHERE n = %d OR n = 9", i))
		here.waitFor(pendingMutations)
		first := *must(f.store.Job(f.Context(), id)).Statement
		f.restart(admin, statementKind)
		f.equal("its fate", must(admin.Look(f.Context(), first)).Fate, clickhouse.Running)
		f.equal("mutations", here.sql(pendingMutations), 1)
		here.sql("SYSTEM START MERGES t")
		f.await(id, control.JobDone)
		f.equal("rows", here.sql("SELECT count() FROM t"), 8-i)
	}
	f.equal("mutations where they can be seen", here.sql("SELECT count() FROM system.mutations WHERE command LIKE '%n = 0%'"), 1)

	f.restart(here.Admin, statementKind)
	here.sql("SYSTEM STOP MERGES t")
	id := f.orderSQL("ALTER TABLE t DELETE WHERE 1")
	here.waitFor(pendingMutations)
	f.equal("cancelling", f.Cancel(f.Context(), id), nil)
	f.await(id, control.JobCancelled)
	f.equal("mutations of a cancelled job", here.sql(pendingMutations), 0)
	here.sql("SYSTEM START MERGES t")
}

func killsAFailingMutation(f *fixture, here, _ *node) {
	job := f.await(f.orderSQL("ALTER TABLE t DELETE WHERE toUInt8(concat('x', toString(n))) = 1"), control.JobFailed)
	f.equal("its failure", []any{job.Cause, strings.Contains(job.Detail, "'x0'")}, "[ClickHouse answered with error 6 CANNOT_PARSE_TEXT true]")
	f.equal("mutations that would hold up others", here.sql(pendingMutations), 0)
}

func leavesNoRecord(f *fixture, here, _ *node) {
	confidential := statementKind
	confidential.Confidential = true
	f.restart(here.Admin, confidential)
	f.await(f.orderSQL("ALTER TABLE t DELETE WHERE n < 3 AND toString(n) != 'needle'"), control.JobDone)
	here.sql("SYSTEM FLUSH LOGS")
	f.equal("rows", here.sql("SELECT count() FROM t"), 7)
	f.equal("mutations", here.sql("SELECT count() FROM system.mutations WHERE command LIKE concat('%nee', 'dle%')"), 0)
	f.equal("logged queries", here.sql("SELECT count() FROM system.query_log WHERE query LIKE concat('%nee', 'dle%')"), 0)
}
