package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	quarantineJob = "quarantine"
	// quarantineFolder is in the engine's folder, and holds TABLE/PART.
	quarantineFolder = "quarantine"
	// A receipt is stored and sent whole.
	mostPartsNamed = 100
)

// QuarantineReceipt says what was moved aside or deleted.
type QuarantineReceipt struct {
	Parts     int        `json:"parts"`
	Bytes     int64      `json:"bytes"`
	PartsLeft int        `json:"parts_left" doc:"How many were not touched."`
	Left      []LeftPart `json:"left" nullable:"false" doc:"The first hundred of those."`
}

// LeftPart is one that it was not safe to touch.
type LeftPart struct {
	Table  string `json:"table"`
	Part   string `json:"part"`
	Reason string `json:"reason"`
}

func (r *QuarantineReceipt) add(o orphan, whyLeft string) {
	if whyLeft == "" {
		r.Parts, r.Bytes = r.Parts+1, r.Bytes+o.bytes
	} else if r.PartsLeft++; len(r.Left) < mostPartsNamed {
		r.Left = append(r.Left, LeftPart{o.table, o.name, whyLeft})
	}
}

// quarantine is the job. Its lock keeps backups and erasures away.
func (d *Doctor) quarantine(ctx context.Context, run *jobs.Run) error {
	receipt := QuarantineReceipt{Left: []LeftPart{}}
	run.Progress("Looking for orphaned parts", 0, 1)
	found, err := d.survey(ctx)
	if err == nil && slices.ContainsFunc(found.orphans, func(o orphan) bool { return o.live != nil && o.live.cached }) {
		// CHECK TABLE reads through the cache whatever its settings, and would pass a part whose objects are gone.
		err = d.config.Cluster.Entry().Exec(ctx, clickhouse.Statement{Name: "doctor-uncache", SQL: "SYSTEM DROP FILESYSTEM CACHE"})
	}
	if err != nil {
		return err
	}
	faults := map[string]string{} // of the live parts that have been verified
	for i, o := range found.orphans {
		run.Progress("Verifying live copies", int64(i), int64(len(found.orphans)))
		reason, err := d.whyUnverified(ctx, o, faults)
		if err == nil && reason == "" {
			reason, err = d.moveAside(ctx, o)
		}
		if err != nil {
			return err
		}
		receipt.add(o, reason)
	}
	_, _ = d.Examine(ctx) // so that the page shows the next step; it fails only when ctx has ended
	return run.SetResult(receipt)
}

// whyUnverified is empty once ClickHouse has read all of the live copy, and found it to match its checksums.
func (d *Doctor) whyUnverified(ctx context.Context, o orphan, faults map[string]string) (string, error) {
	if o.live == nil {
		return "no live part has its rows", nil
	}
	if o.live.name == o.name {
		count, _ := os.ReadFile(filepath.Join(o.path, "count.txt")) // one that was half deleted has none
		if rows, err := strconv.ParseInt(strings.TrimSpace(string(count)), 10, 64); err == nil && rows != o.live.rows {
			return fmt.Sprintf("it has %s, and its live copy %d", Count(int(rows), "row"), o.live.rows), nil
		}
	}
	key := o.table + "/" + o.live.name
	if fault, verified := faults[key]; verified {
		return fault, nil
	}
	check, fault := clickhouse.Statement{Name: "doctor-verify"}, "its live copy "+o.live.name+" could not be verified"
	check.SQL = fmt.Sprintf("CHECK TABLE `%s` PART '%s' SETTINGS check_query_single_value_result = 0, max_threads = 1", o.table, o.live.name)
	err := d.config.Cluster.Entry().Query(ctx, check, func(row clickhouse.Row) error {
		if fault = ""; row.Int(1) == 0 {
			fault = "its live copy " + o.live.name + " is damaged or cannot be read, so this may be the only good one"
		}
		return nil
	})
	// Such as a part that has been merged meanwhile, or S3 that does not answer.
	if exception, is := errors.AsType[*clickhouse.Exception](err); is {
		fault, err = fmt.Sprintf("its live copy %s could not be verified (%s)", o.live.name, exception.Name), nil
	}
	faults[key] = fault
	return fault, err
}

// moveAside returns why it did not.
func (d *Doctor) moveAside(ctx context.Context, o orphan) (string, error) {
	if reason, err := d.whyInUse(ctx, o); reason != "" || err != nil {
		return reason, err
	}
	folder := filepath.Join(d.config.Folders.Engine, quarantineFolder, o.table)
	target := filepath.Join(folder, o.name)
	// An earlier copy of the same part is no better than this one.
	if err := cmp.Or(os.MkdirAll(folder, 0o700), os.RemoveAll(target)); err != nil {
		return "", err
	}
	if err := os.Rename(o.path, target); errors.Is(err, fs.ErrNotExist) {
		return "ClickHouse has removed it meanwhile", nil
	} else if err != nil {
		return "it cannot be moved: " + errors.Unwrap(err).Error(), nil
	}
	// An engine that restarted at that very moment may have taken this copy for the live one.
	if listed, err := d.system.lists(context.WithoutCancel(ctx), o); listed || err != nil {
		return "ClickHouse has loaded it meanwhile", errors.Join(err, os.Rename(target, o.path))
	}
	return "", errors.Join(spool.SyncPath(folder), spool.SyncPath(filepath.Dir(o.path)))
}

// whyInUse asks just before a move, since verifying may have taken long. A cancelled query does not count: nobody waits for it.
func (d *Doctor) whyInUse(ctx context.Context, o orphan) (reason string, _ error) {
	running, err := d.system.processes(ctx)
	if holder := slices.IndexFunc(running, func(p process) bool { return p.mayHold(o) }); holder >= 0 {
		reason = "the query " + running[holder].id + " may be reading it"
	}
	ask := func(table, sql, user string) {
		err = cmp.Or(err, d.system.read(ctx, table, sql, func(row clickhouse.Row) {
			if text(row, 0) == o.table && text(row, 1) == o.name {
				reason = user + " is using it"
			}
		}))
	}
	ask("merges", "SELECT table, arrayJoin(arrayPushBack(source_part_names, result_part_name)) FROM $table WHERE $ours", "a merge")
	ask("moves", "SELECT table, part_name FROM $table WHERE $ours", "a move")
	err = cmp.Or(err, d.system.read(ctx, "backups", "SELECT id FROM $table WHERE status IN ('CREATING_BACKUP', 'RESTORING')", func(clickhouse.Row) {
		reason = "a backup may be reading it"
	}))
	listed, failure := d.system.lists(ctx, o)
	if listed {
		reason = "ClickHouse has loaded it meanwhile"
	}
	return reason, cmp.Or(err, failure)
}

// lists reports whether ClickHouse has a part, in any state, in an orphan's folder.
func (s *system) lists(ctx context.Context, o orphan) (listed bool, err error) {
	statement := clickhouse.Statement{Name: "doctor-parts"}
	p := &statement.Parameters
	statement.SQL = fmt.Sprintf("SELECT path, _state FROM %s WHERE database = %s AND table = %s AND name = %s", s.table("parts"), p.Text(s.cluster.Entry().Database()), p.Text(o.table), p.Text(o.name))
	err = s.watcherOf(s.cluster.Entry()).Query(ctx, statement, func(row clickhouse.Row) error {
		listed = listed || filepath.Clean(text(row, 0)) == o.path
		return nil
	})
	return listed, err
}

// quarantined returns the parts that have been moved aside.
func (f Folders) quarantined() (all []orphan, _ error) {
	root := filepath.Join(f.Engine, quarantineFolder)
	paths, err := fs.Glob(os.DirFS(root), "*/*")
	for _, path := range paths {
		whole := filepath.Join(root, path)
		all = append(all, orphan{table: filepath.Dir(path), name: filepath.Base(path), path: whole, bytes: folderBytes(whole)})
	}
	return all, err
}

func (f Folders) quarantineCheck() Check {
	return Check{Name: "quarantine", Title: "Parts that were moved aside", Run: func(context.Context) (Outcome, error) {
		if f.Engine == "" {
			return Skip("ClickHouse is not embedded"), nil
		}
		parts, err := f.quarantined()
		var all tally
		byTable := map[string]tally{}
		for _, o := range parts {
			all, byTable[o.table] = all.with(o.bytes), byTable[o.table].with(o.bytes)
		}
		return foundIf(Finding{
			Severity: Warning, Details: describeTallies(byTable), Action: "delete_quarantine",
			Summary: fmt.Sprintf("The folder clickhouse/%s still holds %s.", quarantineFolder, all),
			Cause:   "`plimsoll doctor --fix` moved them there after verifying their live copies. They take their space until they are deleted.",
			Remedy:  "See that searches of those days answer, and run `plimsoll doctor --delete-quarantine`.",
		}), err
	}}
}

// emptyQuarantine keeps the copies of parts that have been found broken or been detached since they were verified.
func (d *Doctor) emptyQuarantine(ctx context.Context) (QuarantineReceipt, error) {
	receipt := QuarantineReceipt{Left: []LeftPart{}}
	parts, err := d.config.Folders.quarantined()
	if err != nil {
		return receipt, err
	}
	detached := map[string][]partName{}
	const sql = `SELECT table, assumeNotNull(partition_id), assumeNotNull(min_block_number), assumeNotNull(max_block_number)
		FROM $table WHERE $ours AND partition_id IS NOT NULL`
	err = d.system.read(ctx, "detached_parts", sql, func(row clickhouse.Row) {
		detached[text(row, 0)] = append(detached[text(row, 0)], partName{partition: text(row, 1), first: row.Int(2), last: row.Int(3)})
	})
	for i := 0; err == nil && i < len(parts); i++ {
		name, _ := parsePartName(parts[i].name)
		name.level, name.mutation = 0, 0
		if slices.ContainsFunc(detached[parts[i].table], func(lost partName) bool { return lost.covers(name) }) {
			receipt.add(parts[i], "its live copy has been detached since, so this may be the only good one")
		} else if err = os.RemoveAll(parts[i].path); err == nil {
			receipt.add(parts[i], "")
			_ = os.Remove(filepath.Dir(parts[i].path)) // which fails until it is empty
		}
	}
	refresh, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	_, _ = d.Examine(refresh) // or the page shows the finding for another round
	return receipt, err
}
