package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
)

const untrackedHistory = 30 * day

func (d *Doctor) checkUntracked(ctx context.Context) (Outcome, error) {
	if !d.isEmbedded() {
		return d.estimateUntracked(ctx, time.Now())
	}
	found, err := d.survey(ctx)
	if err != nil {
		return Outcome{}, err
	}
	copies := Finding{
		Subject: "copies", Severity: Warning, Action: "quarantine",
		Cause:  "A part that has been moved or merged stays on disk while a query holds it, and no system table shows that. A hung query keeps them all.",
		Remedy: "Run `plimsoll doctor --fix`, which verifies the live copy of each and moves the other aside. Do so before a restart, after which ClickHouse may keep the local copies and have to move them again.",
	}
	strangers := Finding{
		Subject: "parts", Severity: Warning,
		Cause:  "They were copied in, or a hung query holds them and their live copies have expired. With no live copy to verify, `plimsoll doctor --fix` leaves them.",
		Remedy: "ClickHouse loads them at its next start, and expiry then deletes what is past retention. If they must not come back, move the folders away first.",
	}
	var copied, strange tally
	for _, o := range found.orphans {
		finding, sum := &copies, &copied
		if o.live == nil {
			finding, sum = &strangers, &strange
		}
		if !o.inUse {
			*sum, finding.Details = sum.with(o.bytes), append(finding.Details, fmt.Sprintf("%s: %s, %s", o.table, o.path, size(o.bytes)))
		}
	}
	copies.Summary = fmt.Sprintf("The disk holds old copies of %s that ClickHouse does not track.", copied)
	strangers.Summary = fmt.Sprintf("The disk holds %s that ClickHouse does not know.", strange)
	outcome := Outcome{Findings: slices.Concat(foundIf(copies).Findings, foundIf(strangers).Findings)}

	strays := Finding{
		Subject: "files", Severity: Warning,
		Cause:  "They belong to no part: frozen copies, what a crash left of a merge or a move, or files that somebody put there.",
		Remedy: "ClickHouse removes its own temporary folders when it starts. Move the others away.",
	}
	var total int64
	for _, stray := range found.strays {
		total, strays.Details = total+stray.bytes, append(strays.Details, stray.path+": "+size(stray.bytes))
	}
	if strays.Summary = fmt.Sprintf("ClickHouse's folder holds %s of files that it does not track.", size(total)); total >= d.limits.strayBytes {
		outcome.Findings = append(outcome.Findings, strays)
	}
	outcome.Note = size(total+copied.bytes+strange.bytes) + " untracked"
	return outcome, nil
}

// estimateUntracked has only the disks' totals, which count other programs' files too. So it asks that the gap has grown,
// or that it is large on a disk that is evidently ClickHouse's.
func (d *Doctor) estimateUntracked(ctx context.Context, now time.Time) (outcome Outcome, _ error) {
	disks, err := d.system.localDisks(ctx)
	if err != nil {
		return outcome, err
	}
	tracked := map[[2]string]int64{}
	err = d.system.read(ctx, "parts", "SELECT $host, disk_name, sum(bytes_on_disk) FROM $table GROUP BY ALL", func(row clickhouse.Row) {
		tracked[[2]string{text(row, 0), text(row, 1)}] = row.Int(2)
	})
	if err != nil {
		return outcome, err
	}
	var total int64
	for _, k := range disks {
		parts := tracked[[2]string{k.host, k.name}]
		gap := max(k.used()-parts, 0)
		days := d.memory.record("untracked/"+k.String(), point{now.Unix(), gap}, day, untrackedHistory)
		grown := gap - slices.MinFunc(days, func(a, b point) int { return cmp.Compare(a[1], b[1]) })[1]
		if total += gap; grown < max(k.total/10, leastBytesApart) && (parts < k.total/10 || gap < max(k.total/4, leastBytesApart)) {
			continue
		}
		outcome.Findings = append(outcome.Findings, Finding{
			Subject: k.String(), Severity: Warning,
			Summary: fmt.Sprintf("The disk (%s) has %s in use, and parts account for only %s.", k, size(k.used()), size(parts)),
			Cause:   "A hung query keeps the local copies of parts that have moved to S3, and no system table shows them. It may also be frozen parts, logs, a cache, or databases that this account cannot see.",
			Remedy:  "If a query is hung, " + d.restart() + ". Otherwise compare `du` of the server's `store` and `shadow` folders with `system.parts`.",
		})
	}
	outcome.Note = size(total) + " in use beside the parts that this account sees"
	return outcome, nil
}
