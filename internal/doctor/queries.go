package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
)

// process is a running query. Its text is never read, since that may quote users' values.
type process struct {
	host, id, user string
	elapsed        time.Duration
	cancelled      bool
}

// processes returns those of each server, oldest first.
func (s *system) processes(ctx context.Context) (all []process, err error) {
	const sql = `SELECT $host, query_id, toString(user), toInt64(elapsed * 1000), is_cancelled FROM $table
		WHERE initial_query_id != initialQueryID() ORDER BY elapsed DESC`
	err = s.read(ctx, "processes", sql, func(row clickhouse.Row) {
		all = append(all, process{text(row, 0), text(row, 1), text(row, 2), time.Duration(row.Int(3)) * time.Millisecond, row.Int(4) != 0})
	})
	return all, err
}

// describeProcesses lists those that are wanted, and returns the age of the oldest.
func (d *Doctor) describeProcesses(ctx context.Context, wanted func(process) bool) (details []string, oldest time.Duration, _ error) {
	all, err := d.system.processes(ctx)
	for _, p := range all {
		if wanted(p) {
			details, oldest = append(details, fmt.Sprintf("%s of %s%s, for %s", p.id, p.user, d.on(p.host), Span(p.elapsed))), max(oldest, p.elapsed)
		}
	}
	return details, oldest, err
}

const holdsParts = "holds every part that it might read, so merged, expired and moved parts keep their disk space."

func (d *Doctor) checkCancelledQueries(ctx context.Context) (Outcome, error) {
	details, oldest, err := d.describeProcesses(ctx, func(p process) bool { return p.cancelled && p.elapsed >= d.limits.cancelledQuery })
	remedy := "Cancelling it again does nothing. "
	if d.isEmbedded() {
		remedy += "Run `plimsoll doctor --fix` for the copies of parts that it holds, and then "
	} else {
		remedy += "To end it, "
	}
	return foundIf(Finding{
		Severity: Critical, Details: details, Remedy: remedy + d.restart() + ".",
		Summary: fmt.Sprintf("ClickHouse still runs %s, the oldest for %s.", Count(len(details), "cancelled query"), Span(oldest)),
		Cause:   "A query that is stuck on a disk, on S3 or on the network never sees that it was cancelled. It " + holdsParts,
	}), err
}

const (
	jobQueryPrefix = "job-"
	// A backup or an erasure of terabytes may rightly take hours.
	longestJobQuery = day
)

func (d *Doctor) checkLongQueries(ctx context.Context) (Outcome, error) {
	details, oldest, err := d.describeProcesses(ctx, func(p process) bool {
		return !p.cancelled && p.elapsed >= d.limits.longQuery && (!strings.HasPrefix(p.id, jobQueryPrefix) || p.elapsed >= longestJobQuery)
	})
	remedy := "If nobody waits for it, run `KILL QUERY WHERE query_id = '…'` on that server, or cancel its job."
	if d.isEmbedded() {
		remedy = "Cancel its job if `plimsoll jobs` lists one. Otherwise " + d.restart() + "."
	}
	return foundIf(Finding{
		Severity: Warning, Details: details, Remedy: remedy,
		Summary: fmt.Sprintf("ClickHouse has %s, the oldest running for %s.", Count(len(details), "long query"), Span(oldest)),
		Cause:   "Plimsoll's searches end far sooner, so it is stuck or comes from another client. It " + holdsParts,
	}), err
}

// checkMutations takes one for stuck if it fails, or is old while nothing works on its table.
func (d *Doctor) checkMutations(ctx context.Context) (Outcome, error) {
	type mutation struct {
		host, table, id, failure string
		age                      time.Duration
		parts                    int
	}
	var open []mutation
	// The name of the error and not its message, which may quote a row.
	const sql = `SELECT $host, table, mutation_id, if(latest_fail_reason = '', '', latest_fail_error_code_name), toInt64(now() - create_time), parts_to_do
		FROM $table WHERE $ours AND NOT is_done ORDER BY create_time`
	err := d.system.read(ctx, "mutations", sql, func(row clickhouse.Row) {
		open = append(open, mutation{text(row, 0), text(row, 1), text(row, 2), text(row, 3), seconds(row, 4), int(row.Int(5))})
	})
	working := map[[2]string]bool{}
	if err == nil && len(open) > 0 {
		err = d.system.read(ctx, "merges", "SELECT $host, table FROM $table WHERE $ours AND is_mutation", func(row clickhouse.Row) {
			working[[2]string{text(row, 0), text(row, 1)}] = true
		})
	}
	var details []string
	for _, m := range open {
		what := fmt.Sprintf("%s of %s%s, %s old with %s to do,", m.id, m.table, d.on(m.host), Span(m.age), Count(m.parts, "part"))
		if m.failure != "" {
			details = append(details, what+" fails with "+m.failure)
		} else if m.age >= d.limits.idleMutation && !working[[2]string{m.host, m.table}] {
			details = append(details, what+" is not being worked on")
		}
	}
	remedy := "Mend what it fails on, and it goes on by itself. Otherwise cancel its job"
	if !d.isEmbedded() {
		remedy += ", or run `KILL MUTATION WHERE mutation_id = '…' AND table = '…'`"
	}
	return foundIf(Finding{
		Severity: Warning, Details: details, Remedy: remedy + ". The whole error is in " + d.engineLog() + ".",
		Summary: "ClickHouse cannot finish " + Count(len(details), "mutation") + ".",
		Cause:   "Rewriting a part needs memory, free disk of its size, and S3 if it is there. Later erasures, repricings and expiry of the table wait behind it.",
	}), err
}
