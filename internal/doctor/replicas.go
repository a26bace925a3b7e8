package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
)

const (
	noReplicas = "no table is replicated"
	// Less than this is an insert on its way, or the difference between two operating systems.
	leastRowsApart  = 100_000
	leastBytesApart = 10 << 30
)

func (d *Doctor) checkShards(ctx context.Context) (outcome Outcome, _ error) {
	shards, missing := d.config.Cluster.Reachable(ctx)
	if len(shards) == 1 && shards[0].Name == "" {
		return Skip("ClickHouse is one server"), nil
	}
	if !d.isReady() {
		return outcome, errNeedsClickHouse
	}
	const remedy = "Start it, and see that it can be reached from this machine. If it runs, Plimsoll's log says why it is not used."
	for _, name := range missing {
		outcome.Findings = append(outcome.Findings, Finding{
			Subject: name, Severity: Critical, Summary: "No server of shard " + name + " can be used.", Remedy: remedy,
			Cause: "It is down, cut off or refused. Answers lack its rows, what must be checked against them waits in the spool, and so do jobs, backups and its expiry.",
		})
	}
	servers := 0
	for _, shard := range shards {
		servers += len(shard.Replicas)
		for _, address := range shard.Down {
			outcome.Findings = append(outcome.Findings, Finding{
				Subject: address, Severity: Warning, Summary: fmt.Sprintf("The replica %s of shard %s cannot be used.", address, shard.Name), Remedy: remedy,
				Cause: "It is down, cut off or refused. The shard has fewer copies of new rows than it should, and jobs that rewrite rows wait.",
			})
		}
	}
	outcome.Note = fmt.Sprintf("%s up, in %s", Count(servers, "server"), Count(len(shards), "shard"))
	return outcome, nil
}

func (d *Doctor) checkReplicas(ctx context.Context) (Outcome, error) {
	if d.isEmbedded() {
		return Skip(noReplicas), nil
	}
	var (
		hosts            int
		cutOff, readOnly []string
		absent           int64
	)
	const sql = `SELECT $host AS h, count(), countIf(is_readonly), countIf(is_session_expired OR zookeeper_exception != ''),
		toInt64(max(total_replicas - active_replicas)) FROM $table WHERE $ours GROUP BY h HAVING count() > 0 ORDER BY h`
	err := d.system.read(ctx, "replicas", sql, func(row clickhouse.Row) {
		hosts, absent = hosts+1, max(absent, row.Int(4))
		if row.Int(3) == row.Int(1) {
			cutOff = append(cutOff, text(row, 0)+" has no session with Keeper")
		}
		if row.Int(2) > 0 {
			readOnly = append(readOnly, fmt.Sprintf("%s: %d of %s", row.Text(0), row.Int(2), Count(int(row.Int(1)), "table")))
		}
	})
	switch {
	case hosts == 0:
		return Skip(noReplicas), err
	case len(cutOff) == hosts:
		return Found(Finding{
			Subject: "keeper", Severity: Critical, Details: cutOff, Summary: "No replica can reach Keeper.",
			Cause:  "Keeper has lost its quorum, which needs more than half of its nodes, or is cut off. Every replicated table is read-only, so what is sent waits in the spool.",
			Remedy: "Start the Keeper nodes that are down, and see that their disks have room. The replicas then recover by themselves.",
		}), err
	}
	outcome := foundIf(Finding{
		Subject: "read-only", Severity: Critical, Details: slices.Concat(readOnly, cutOff),
		Summary: "Tables are read-only on some replicas.",
		Cause:   "Those replicas have lost their session with Keeper, or Keeper has lost their metadata. They take no inserts, and fall behind.",
		Remedy:  "See that they can reach Keeper, and run `SYSTEM RESTART REPLICA table` there. If Keeper has lost the metadata, run `SYSTEM RESTORE REPLICA table`.",
	})
	if absent > 0 && len(outcome.Findings) == 0 {
		outcome = Found(Finding{
			Subject: "absent", Severity: Warning, Summary: "A shard lacks " + Count(int(absent), "replica") + ".",
			Cause:  "Keeper knows of a replica that is not connected to it. The shard has fewer copies of new rows than it should.",
			Remedy: "Start that server. If it is gone for good, run `SYSTEM DROP REPLICA 'name'` on another.",
		})
	}
	return outcome, err
}

// checkDrift compares the rows of each table, and the used disk, among the replicas of a shard. Those share a path in Keeper.
func (d *Doctor) checkDrift(ctx context.Context) (Outcome, error) {
	if d.isEmbedded() {
		return Skip(noReplicas), nil
	}
	type replicated struct {
		table string
		hosts []string
	}
	var tables []*replicated
	byPath := map[string]*replicated{}
	err := d.system.read(ctx, "replicas", "SELECT $host AS h, table, zookeeper_path FROM $table WHERE $ours ORDER BY table, h", func(row clickhouse.Row) {
		path := text(row, 2)
		if byPath[path] == nil {
			byPath[path] = &replicated{table: text(row, 1)}
			tables = append(tables, byPath[path])
		}
		byPath[path].hosts = append(byPath[path].hosts, text(row, 0))
	})
	tables = slices.DeleteFunc(tables, func(t *replicated) bool { return len(t.hosts) == 1 })
	if err != nil || len(tables) == 0 {
		return Skip(noReplicas), err
	}
	rows, used := map[[2]string]int64{}, map[string]int64{}
	err = d.system.read(ctx, "parts", "SELECT $host, table, sum(rows) FROM $table WHERE $ours AND active GROUP BY ALL", func(row clickhouse.Row) {
		rows[[2]string{text(row, 0), text(row, 1)}] = row.Int(2)
	})
	disks, failure := d.system.localDisks(ctx)
	for _, disk := range disks {
		used[disk.host] += disk.used()
	}

	var inRows []string
	inBytes := map[string]bool{}
	for _, t := range tables {
		if apart := describeDrift(t.hosts, leastRowsApart, func(host string) int64 { return rows[[2]string{host, t.table}] }, func(n int64) string { return Count(int(n), "row") }); apart != "" {
			inRows = append(inRows, t.table+": "+apart)
		}
		if apart := describeDrift(t.hosts, leastBytesApart, func(host string) int64 { return used[host] }, size); apart != "" {
			inBytes[apart] = true
		}
	}
	return Outcome{Findings: slices.Concat(foundIf(Finding{
		Subject: "rows", Severity: Warning, Details: inRows,
		Summary: "The replicas of a shard are more than 10% apart in the rows of " + Count(len(inRows), "table") + ".",
		Cause:   "One is not fetching parts, or has lost some. Answers differ with the replica that gives them.",
		Remedy:  "Read `last_exception` in `system.replication_queue` on the one with fewer rows, mend that, and run `SYSTEM SYNC REPLICA table`.",
	}).Findings, foundIf(Finding{
		Subject: "disk", Severity: Warning, Details: slices.Sorted(maps.Keys(inBytes)),
		Summary: "The replicas of a shard are more than 10% apart in the disk that they use.",
		Cause:   "They should hold the same parts. The fuller one keeps parts for a hung query, or has not moved its own to S3.",
		Remedy:  "Look for a cancelled or long query on the fuller one, and " + d.restart() + ".",
	}).Findings)}, cmp.Or(err, failure)
}

// describeDrift lists the hosts' values if the least is more than a tenth, and more than floor, below the greatest.
func describeDrift(hosts []string, floor int64, valueOf func(host string) int64, show func(int64) string) string {
	var (
		values []int64
		shown  []string
	)
	for _, host := range hosts {
		values, shown = append(values, valueOf(host)), append(shown, show(valueOf(host))+" on "+host)
	}
	if most := slices.Max(values); most-slices.Min(values) <= max(most/10, floor) {
		return ""
	}
	return strings.Join(shown, ", ")
}
