package jobs_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/programtest"
)

// What a server has and the embedded engine lacks.
const queryLog = `<clickhouse><query_log><database>system</database><table>query_log</table><engine>ENGINE = Memory</engine>
<flush_interval_milliseconds>50</flush_interval_milliseconds></query_log></clickhouse>`

// node is one of two shards, which each have the table t.
type node struct {
	*clickhouse.Shard
	t    *testing.T
	host *clickhousetest.Host
	pair *clickhouse.Cluster
	port int
}

func startPair(t *testing.T) (pair [2]*node) {
	accounts := []engine.Account{
		{Name: "owner", Password: "owner", Grants: []string{"ALL ON *.*"}, Settings: map[string]string{"log_queries": "1"}},
		{Name: "blind", Grants: []string{"ALL ON plimsoll.*"}},
	}
	ports := programtest.FreePorts(len(pair))
	for i, port := range ports {
		servers := clickhousetest.RemoteServers("pair", clickhousetest.Unreplicated(ports...)...)
		pair[i] = &node{t: t, port: port, host: clickhousetest.NewHost(t, accounts, clickhousetest.ListenOn(port), servers, queryLog,
			clickhousetest.RemoteServers("own", []int{port}))}
	}
	cluster := clickhousetest.Follow(t, clickhouse.Layout{Home: pair[0].dsn("cluster=pair")})
	for i, n := range pair {
		n.Shard, n.pair = must(cluster.Shards(t.Context()))[i], cluster
		n.sql("CREATE TABLE t (n UInt64) ENGINE = MergeTree ORDER BY n")
		n.sql("SYSTEM FLUSH LOGS")
	}
	return pair
}

func (n *node) dsn(parameters string) clickhouse.Endpoint {
	return must(clickhouse.ParseDSN(fmt.Sprintf("clickhouse://owner:owner@127.0.0.1:%d?%s", n.port, parameters)))
}

// alone returns the node as a lone server.
func (n *node) alone(user string) *clickhouse.Cluster {
	cluster := clickhouse.NewCluster(clickhouse.Layout{Home: n.host.Endpoint(user)})
	n.t.Cleanup(cluster.Close)
	return cluster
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

// statementKind runs its subject on every shard as its one step.
func statementKind(cluster *clickhouse.Cluster) jobs.Kind {
	return jobs.Kind{Name: "sql", Cancel: jobs.AnyTime, Run: func(ctx context.Context, run *jobs.Run) error {
		statement := clickhouse.Statement{SQL: run.Job().Subject}
		if strings.HasPrefix(statement.SQL, "ALTER") {
			return run.Mutate(ctx, "only", statement)
		}
		shards, err := jobs.Whole(cluster).Shards(ctx)
		if err != nil {
			return err
		}
		return run.Exec(ctx, shards, "only", statement)
	}}
}

func (f *fixture) restartOn(cluster *clickhouse.Cluster) { f.restart(cluster, statementKind(cluster)) }

func (f *fixture) orderSQL(sql string) int64 {
	return must(f.OrderAs(f.Context(), "test", jobs.Order{Kind: "sql", Subject: sql})).ID
}

// leaveBehind stores a job as a process would that died once it had started the statement of long.
func (f *fixture) leaveBehind(sql string, long clickhouse.Long, shards ...uint32) int64 {
	f.stop()
	job := must(f.store.Job(f.Context(), f.orderSQL(sql)))
	job.State, job.Started, job.Statement, job.Shards, job.Step = control.JobRunning, time.Now(), &long, shards, "only"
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
		"their fate is found on each shard":    findsTheirFate,
		"a lost one is started again":          restartsWhatWasCutOff,
		"a mutation is not started twice":      rejoinsAMutation,
		"a failing mutation is killed":         killsAFailingMutation,
		"a confidential one leaves no record":  leavesNoRecord,
		"a mutation is awaited on each server": awaitsEveryReplica,
		"a shard that is down is waited for":   waitsForAShard,
		"every cluster is read, and once":      readsEveryCluster,
	} {
		t.Run(name, func(t *testing.T) {
			for _, n := range pair {
				n.sql("TRUNCATE TABLE t")
				n.sql("INSERT INTO t SELECT number FROM numbers(10)")
			}
			lone := pair[0].alone("owner")
			test(start(t, lone, statementKind(lone)), pair[0], pair[1])
		})
	}
}

func ignore(clickhouse.Sighting) {}

// replicas passes two servers off as those of one shard. Nothing is replicated between them.
func replicas(here, there *node) *clickhouse.Shard {
	return &clickhouse.Shard{Admin: here.Admin, Replicas: []*clickhouse.Admin{here.Admin, there.Admin}, Replicated: true}
}

func findsTheirFate(f *fixture, here, there *node) {
	const insert = "INSERT INTO t VALUES (99)"
	rows := func() []int64 { return []int64{here.sql("SELECT count() FROM t"), there.sql("SELECT count() FROM t")} }
	completed, failed, running := clickhouse.Long{QueryID: "completed"}, clickhouse.Long{QueryID: "failed"}, clickhouse.Long{QueryID: "running"}
	f.equal("a statement", here.RunLong(f.Context(), failed, clickhouse.Statement{SQL: "SELECT 1"}, ignore), nil)
	f.equal("another", there.RunLong(f.Context(), completed, clickhouse.Statement{SQL: "SELECT 1"}, ignore), nil)
	_ = there.RunLong(f.Context(), failed, clickhouse.Statement{SQL: "SELECT toUInt8(concat('x', toString(number))) FROM numbers(1)"}, ignore)
	done, broken := f.leaveBehind(insert, completed, there.ID), f.leaveBehind(insert, failed, here.ID, there.ID)
	f.restartOn(here.pair)
	f.await(done, control.JobDone)
	job := f.await(broken, control.JobFailed)
	f.equal("its failure", []any{job.Cause, strings.Contains(job.Detail, "'x0'")}, "[shard pair/2: ClickHouse answered with error 6 CANNOT_PARSE_TEXT true]")
	f.equal("rows, where the first had not run", rows(), "[11 10]")
	f.equal("retrying", f.Retry(f.Context(), broken), nil)
	f.await(broken, control.JobDone)
	f.equal("rows, where the second had failed", rows(), "[11 11]")

	ctx, hangUp := context.WithCancel(f.Context())
	defer hangUp()
	seen := make(chan clickhouse.Sighting, 100)
	go func() {
		_ = there.RunLong(ctx, running, clickhouse.Statement{SQL: endless}, func(s clickhouse.Sighting) { seen <- s })
	}()
	f.equal("what its starter sees", (<-seen).Fate, clickhouse.Running)
	f.equal("what a shard of both sees", must(replicas(here, there).Look(ctx, running)).Fate, clickhouse.Running)
	f.equal("what the other node sees", must(here.Look(ctx, running)).Fate, clickhouse.NotFound)
}

func restartsWhatWasCutOff(f *fixture, here, _ *node) {
	id := f.orderSQL(endless)
	named := fmt.Sprintf("SELECT count() FROM system.processes WHERE query_id LIKE 'job-%d-sql-only-%%'", id)
	here.waitFor(named)
	first := must(f.store.Job(f.Context(), id)).Statement.QueryID
	f.restartOn(here.alone("owner"))
	here.waitFor(fmt.Sprintf("%s AND query_id != '%s'", named, first))
	f.equal("statements at once", here.sql(named), 1)
	f.equal("cancelling", f.Cancel(f.Context(), id), nil)
	f.await(id, control.JobCancelled)
	f.equal("statements of a cancelled job", here.sql(named), 0)
}

func rejoinsAMutation(f *fixture, here, _ *node) {
	for i, lone := range []*clickhouse.Cluster{here.alone("owner"), here.alone("blind")} {
		f.restartOn(lone)
		here.sql("SYSTEM STOP MERGES t")
		id := f.orderSQL(fmt.Sprintf("ALTER TABLE t DELETE WHERE n = %d OR n = 9", i))
		here.waitFor(pendingMutations)
		first := *must(f.store.Job(f.Context(), id)).Statement
		f.restartOn(lone)
		f.equal("its fate", must(must(lone.Shards(f.Context()))[0].Look(f.Context(), first)).Fate, clickhouse.Running)
		f.equal("mutations", here.sql(pendingMutations), 1)
		here.sql("SYSTEM START MERGES t")
		f.await(id, control.JobDone)
		f.equal("rows", here.sql("SELECT count() FROM t"), 8-i)
	}
	f.equal("mutations where they can be seen", here.sql("SELECT count() FROM system.mutations WHERE command LIKE '%n = 0%'"), 1)

	f.restartOn(here.alone("owner"))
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

func leavesNoRecord(f *fixture, here, there *node) {
	confidential := statementKind(here.pair)
	confidential.Confidential = true
	f.restart(here.pair, confidential)
	f.await(f.orderSQL("ALTER TABLE t DELETE WHERE n < 3 AND toString(n) != 'needle'"), control.JobDone)
	for _, here := range []*node{here, there} {
		here.sql("SYSTEM FLUSH LOGS")
		f.equal("rows", here.sql("SELECT count() FROM t"), 7)
		f.equal("mutations", here.sql("SELECT count() FROM system.mutations WHERE command LIKE concat('%nee', 'dle%')"), 0)
		f.equal("logged queries", here.sql("SELECT count() FROM system.query_log WHERE query LIKE concat('%nee', 'dle%')"), 0)
	}
}

func awaitsEveryReplica(f *fixture, here, there *node) {
	long, deletion := clickhouse.Long{QueryID: "on-both", Mutation: true}, clickhouse.Statement{SQL: "ALTER TABLE t DELETE WHERE n = 1"}
	shard, ended := replicas(here, there), make(chan error, 2)
	there.sql("SYSTEM STOP MERGES t")
	go func() { ended <- shard.RunLong(f.Context(), long, deletion, ignore) }()
	here.waitFor("SELECT count() FROM system.mutations WHERE is_done AND command LIKE '%on-both%'")
	f.equal("its fate while one has not heard of it", must(shard.Look(f.Context(), long)).Fate, clickhouse.Running)
	go func() { ended <- there.RunLong(f.Context(), long, deletion, ignore) }()
	there.waitFor(pendingMutations)
	f.equal("while one is behind", must(shard.Look(f.Context(), long)).PartsLeft, 1)
	f.equal("statements that have ended", len(ended), 0)
	there.sql("SYSTEM START MERGES t")
	f.equal("their ends", []error{<-ended, <-ended}, "[<nil> <nil>]")
}

func waitsForAShard(f *fixture, here, there *node) {
	f.restartOn(here.pair)
	here.sql("SYSTEM STOP MERGES t")
	there.sql("SYSTEM STOP MERGES t")
	cancelled := f.orderSQL("ALTER TABLE t DELETE WHERE n = 1")
	here.waitFor(pendingMutations)
	there.waitFor(pendingMutations)
	there.host.Kill()
	f.equal("cancelling", f.Cancel(f.Context(), cancelled), nil)
	awaitBlame := func(id int64) {
		for deadline := time.Now().Add(time.Minute); must(f.store.Job(f.Context(), id)).Cause != "ClickHouse cannot be reached: shard pair/2 is missing"; time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				f.Fatalf("job %d does not name the missing shard", id)
			}
		}
	}
	// Ordered before the loss is known, the next would begin on the other shard, and wait for its stopped merges.
	awaitBlame(cancelled)
	held := f.orderSQL("ALTER TABLE t DELETE WHERE n = 2")
	awaitBlame(held)
	f.equal("mutations on the shard that is up", here.sql(pendingMutations+" AND command LIKE '%n = 1%'"), 0)
	here.sql("SYSTEM START MERGES t")
	there.host.Start()
	f.await(cancelled, control.JobCancelled)
	f.await(held, control.JobDone)
	f.equal("rows", []int64{here.sql("SELECT count() FROM t"), there.sql("SELECT count() FROM t WHERE n = 2")}, "[9 0]")
}

func readsEveryCluster(f *fixture, here, there *node) {
	for i, n := range []*node{here, there} {
		n.sql("TRUNCATE TABLE log_events")
		n.sql(fmt.Sprintf("INSERT INTO log_events (project) SELECT 2 FROM numbers(%d)", i+1))
	}
	for parameters, want := range map[string]string{"": "[1 2]", "cluster=own&search=pair": "[3]"} {
		pinned := clickhousetest.Follow(f, clickhouse.Layout{Home: here.dsn(parameters), Pins: map[event.ProjectID]clickhouse.Endpoint{3: there.dsn(parameters)}})
		var counts []int64
		err := jobs.Whole(pinned).QueryEverywhere(f.Context(), clickhouse.Statement{SQL: "SELECT count() FROM log_events"}, func(row clickhouse.Row) error {
			counts = append(counts, row.Int(0))
			return nil
		})
		f.equal("the counts with the parameters "+parameters, []any{counts, err}, "["+want+" <nil>]")
	}
}
