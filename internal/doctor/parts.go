package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
)

const (
	// ClickHouse's defaults for when it slows the inserts into a partition, and refuses those into a table.
	slowingParts      = 1000
	mostPartsInATable = 100_000
)

func (d *Doctor) checkPartCounts(ctx context.Context) (Outcome, error) {
	var (
		details     []string
		total, most int64
		critical    bool
	)
	const sql = `SELECT h, table, sum(parts), max(parts), argMax(partition_id, parts) FROM
		(SELECT $host AS h, table, partition_id, count() AS parts FROM $table WHERE $ours AND active GROUP BY ALL) GROUP BY h, table ORDER BY max(parts) DESC`
	err := d.system.read(ctx, "parts", sql, func(row clickhouse.Row) {
		table, inTable, inPartition := text(row, 1)+d.on(text(row, 0)), row.Int(2), row.Int(3)
		total, most = total+inTable, max(most, inPartition)
		critical = critical || inPartition >= slowingParts || inTable >= mostPartsInATable/10*9
		if inPartition >= d.limits.partsInPartition || inTable >= mostPartsInATable/2 {
			details = append(details, fmt.Sprintf("%s has %d parts, %d of them in the partition %s", table, inTable, inPartition, row.Text(4)))
		}
	})
	outcome := foundIf(Finding{
		Severity: criticalIf(critical), Details: details,
		Summary: fmt.Sprintf("Parts are piling up in %s: the fullest partition has %d.", Count(len(details), "table"), most),
		Cause:   "Merges have stopped or cannot keep up, for lack of free disk, memory or cores. Searches slow down, and in the end ClickHouse refuses inserts and the spool fills.",
		Remedy:  "Look for failing merges in " + d.engineLog() + ". Free disk space, and give ClickHouse more cores or limit the busiest project's ingest rate.",
	})
	outcome.Note = fmt.Sprintf("%s, at most %d in a partition", Count(int(total), "part"), most)
	return outcome, err
}

// sightings remembers since when each of some things has been there.
type sightings struct {
	mu    sync.Mutex
	since map[string]time.Time
}

// update forgets all but those that are there now, and returns when each was first seen.
func (s *sightings) update(present []string, now time.Time) map[string]time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	since := make(map[string]time.Time, len(present))
	for _, name := range present {
		if since[name] = now; !s.since[name].IsZero() {
			since[name] = s.since[name]
		}
	}
	s.since = since
	return since
}

func (d *Doctor) inactivePartsCheck() func(context.Context) (Outcome, error) {
	type inactive struct {
		table string
		bytes int64
		age   time.Duration
	}
	var seen sightings // ClickHouse gives a dropped part no time
	return func(ctx context.Context) (Outcome, error) {
		parts := map[string]inactive{}
		const sql = `SELECT $host, table, name, bytes_on_disk, toInt64(if(remove_time > 0, now() - remove_time, 0)) FROM $table WHERE $ours AND NOT active`
		err := d.system.read(ctx, "parts", sql, func(row clickhouse.Row) {
			table := text(row, 1) + d.on(text(row, 0))
			parts[table+"/"+text(row, 2)] = inactive{table, row.Int(3), seconds(row, 4)}
		})
		if err != nil {
			return Outcome{}, err
		}
		var all tally
		byTable := map[string]tally{}
		for name, since := range seen.update(slices.Collect(maps.Keys(parts)), time.Now()) {
			if p := parts[name]; max(p.age, time.Since(since)) >= d.limits.inactivePart {
				all, byTable[p.table] = all.with(p.bytes), byTable[p.table].with(p.bytes)
			}
		}
		return foundIf(Finding{
			Severity: Warning, Details: describeTallies(byTable),
			Summary: fmt.Sprintf("ClickHouse has not removed %s after an hour.", all),
			Cause:   "It removes a part that was merged, rewritten or dropped once nothing uses it. A long query or a backup holds these, or they are on S3 and cannot be deleted.",
			Remedy:  "End the query, if another finding names one, and see that S3 answers. Otherwise " + d.restart() + ".",
		}), nil
	}
}

// tally counts parts.
type tally struct {
	parts int
	bytes int64
}

func (t tally) with(bytes int64) tally { return tally{t.parts + 1, t.bytes + bytes} }

func (t tally) String() string { return fmt.Sprintf("%s (%s)", Count(t.parts, "part"), size(t.bytes)) }

func describeTallies(tallies map[string]tally) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(tallies)) {
		lines = append(lines, fmt.Sprintf("%s: %s", name, tallies[name]))
	}
	return lines
}

func (d *Doctor) checkDetachedParts(ctx context.Context) (Outcome, error) {
	broken := Finding{
		Subject: "broken", Severity: Critical,
		Cause: "Their files were missing or damaged when ClickHouse read them, as after a failing disk or a lifecycle rule of S3. Their rows are missing from every answer, unless another replica has them.",
		Remedy: "Find the cause in " + d.engineLog() + ". If the rows matter, restore a backup. " +
			"Once they do not, or the parts are empty, delete their folders.",
	}
	others := Finding{
		Subject: "detached", Severity: Warning,
		Cause:  "Somebody detached them, or ClickHouse did not expect them. They take space, and neither searches, expiry nor erasure reach them.",
		Remedy: "Delete their folders if they are not needed. `ALTER TABLE … ATTACH PART '…'` brings one back.",
	}
	if d.isEmbedded() {
		others.Remedy = "Delete their folders if they are not needed. To bring one back, stop the server and move it up into its table's folder, under the part's own name."
	}
	var brokenSize, othersSize tally
	const sql = `SELECT $host, table, ifNull(reason, ''), bytes_on_disk, path FROM $table
		WHERE $ours AND ifNull(reason, '') NOT IN ('attaching', 'deleting', 'tmp-fetch') ORDER BY bytes_on_disk DESC`
	err := d.system.read(ctx, "detached_parts", sql, func(row clickhouse.Row) {
		finding, sum := &others, &othersSize
		if strings.HasPrefix(text(row, 2), "broken") {
			finding, sum = &broken, &brokenSize
		}
		*sum = sum.with(row.Int(3))
		finding.Details = append(finding.Details, fmt.Sprintf("%s%s: %s, %s", row.Text(1), d.on(text(row, 0)), row.Text(4), size(row.Int(3))))
	})
	broken.Summary, others.Summary = fmt.Sprintf("ClickHouse has set aside %s as broken.", brokenSize), fmt.Sprintf("ClickHouse keeps %s detached.", othersSize)
	return Outcome{Findings: slices.Concat(foundIf(broken).Findings, foundIf(others).Findings)}, err
}
