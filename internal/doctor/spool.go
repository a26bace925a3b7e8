package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// watch follows what a signal had in the spool at some time.
type watch struct {
	since  time.Time
	loaded func() bool
}

// spoolCheck goes by age as well as size, since a quiet signal can be stuck for days in a few kilobytes.
func (d *Doctor) spoolCheck() func(context.Context) (Outcome, error) {
	watches := map[event.Signal][]watch{} // oldest first
	return func(context.Context) (Outcome, error) {
		const mostWatches = 1000 // with fewer, a backlog that drains would look new
		spooled, now := d.config.Spool, time.Now()
		var late []string
		for _, signal := range spooled.Signals() {
			open := watches[signal]
			if len(open) == mostWatches {
				open = open[:mostWatches-1]
			}
			open = slices.DeleteFunc(append(open, watch{now, spooled.Watch(signal)}), func(w watch) bool { return w.loaded() })
			if watches[signal] = open; len(open) > 0 && now.Sub(open[0].since) >= d.limits.spoolLag {
				late = append(late, fmt.Sprintf("%s: the oldest has waited at least %s", signal, Span(now.Sub(open[0].since))))
			}
		}
		pending, room := spooled.PendingBytes(), spooled.MaxBytes()
		outcome := Outcome{Note: fmt.Sprintf("%s of %s waiting", size(pending), size(room))}
		finding := Finding{
			Severity: criticalIf(pending >= room/10*9), Details: late,
			Summary: fmt.Sprintf("%s wait in the spool, %d%% of its size.", size(pending), pending*100/room),
			Cause:   "ClickHouse is down, refuses inserts, or is slower than the senders. Nothing is lost, but what waits cannot be searched, and senders are refused once the spool is full.",
			Remedy:  "The server's log says why loading fails. If it is only slow, limit the busiest project's ingest rate or give ClickHouse more cores. A larger --spool-size buys time.",
		}
		if errors.Is(spooled.Accepting(), spool.ErrFull) {
			finding.Summary = "The spool is full, and senders are being refused."
		}
		if len(late) > 0 || pending >= room/2 {
			outcome.Findings = []Finding{finding}
		}
		return outcome, nil
	}
}

func (f Folders) asideCheck() Check {
	return Check{Name: "set-aside", Title: "Rows that were set aside", Run: func(context.Context) (Outcome, error) {
		summary, err := spool.Summarise(f.Spool)
		var projects []string
		for _, project := range slices.Sorted(maps.Keys(summary.Asides)) {
			projects = append(projects, fmt.Sprintf("project %d: %s", project, Count(summary.Asides[project], "batch")))
		}
		return Outcome{Findings: slices.Concat(foundIf(Finding{
			Subject: "refused", Severity: Warning, Details: projects,
			Summary: "Rows of " + Count(len(projects), "project") + " have been set aside.",
			Cause:   "ClickHouse refused them, or their day is in an S3 bucket that is away. They are kept on disk, but cannot be searched.",
			Remedy:  "`GET /api/v1/projects/ID/set-aside` gives the cause. Those that wait for the bucket load by themselves. For others, mend it and `POST` to `…/set-aside/replay`.",
		}).Findings, foundIf(Finding{
			Subject: "damaged", Severity: Critical, Details: summary.Damaged,
			Summary: "The spool has found damage in " + Count(len(summary.Damaged), "file") + ".",
			Cause:   "The disk gave back other bytes than were written. The intact requests were loaded, and the damaged ones were not.",
			Remedy:  "Check the disk. Then delete the files that end in `.damaged` from `spool/aside` in the data folder.",
		}).Findings)}, err
	}}
}
