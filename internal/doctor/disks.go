package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	// A warning comes a week ahead, and stays until there are ten days, so that it does not come and go.
	warningTime, allClearTime, criticalTime = 7 * day, 10 * day, 2 * day
	// Fewer cannot tell growth from one import.
	leastHours = 3
	// A tenth of a large disk is plenty, so both must be short.
	lowShare, lowBytes           = 10, 10 << 30
	criticalShare, criticalBytes = 5, 1 << 30
)

// disk is a file system, or one of a ClickHouse server's.
type disk struct {
	host, name  string
	free, total int64
}

func (k disk) used() int64 { return k.total - k.free }

func (k disk) String() string {
	if k.host == "" {
		return k.name
	}
	return k.name + " on " + k.host
}

// disks returns the file systems of the folders, each once.
func (f Folders) disks() (all []disk, _ error) {
	var devices []any
	for _, folder := range []struct{ name, path string }{{"data folder", f.Data}, {"spool", f.Spool}, {"ClickHouse", f.Engine}} {
		info, err := os.Stat(folder.path)
		if err != nil || slices.Contains(devices, any(info.Sys().(*syscall.Stat_t).Dev)) {
			continue
		}
		free, total, err := spool.DiskSpace(filepath.Clean(folder.path))
		if err != nil {
			return nil, err
		}
		devices, all = append(devices, info.Sys().(*syscall.Stat_t).Dev), append(all, disk{name: folder.name, free: int64(free), total: int64(total)})
	}
	return all, nil
}

func (s *system) localDisks(ctx context.Context) (all []disk, err error) {
	const sql = "SELECT $host AS h, name, free_space, total_space FROM $table WHERE NOT is_remote AND total_space BETWEEN 1 AND 1e18 ORDER BY h, name"
	err = s.read(ctx, "disks", sql, func(row clickhouse.Row) { all = append(all, disk{text(row, 0), text(row, 1), row.Int(2), row.Int(3)}) })
	return all, err
}

func (d *Doctor) checkOwnDisks(context.Context) (Outcome, error) {
	disks, err := d.config.Folders.disks()
	return d.judgeDisks("disk", disks, time.Now()), err
}

func (d *Doctor) checkServerDisks(ctx context.Context) (Outcome, error) {
	if d.isEmbedded() {
		return Skip("ClickHouse is embedded"), nil
	}
	disks, err := d.system.localDisks(ctx)
	return d.judgeDisks("clickhouse-disks", disks, time.Now()), err
}

func (d *Doctor) judgeDisks(check string, disks []disk, now time.Time) Outcome {
	return judgeDisks(disks, func(k disk) (growth int64, warned bool) {
		hours := d.memory.record("used/"+k.String(), point{now.Unix(), k.used()}, time.Hour, day+time.Hour/2)
		growth = dailyGrowth(hours)
		// Expiry frees a day at midnight, and a history of less than a day may not have seen how much.
		untilMidnight := now.Truncate(day).Add(day).Sub(now)
		if now.Sub(hours[0].time()) < day-time.Hour/2 && float64(growth)*untilMidnight.Hours()/24 < float64(k.free) {
			growth = 0
		}
		return growth, slices.ContainsFunc(d.found[check], Finding{Check: check, Subject: k.String()}.isSame)
	})
}

// judgeDisks asks trend for the bytes by which a disk grows in a day, and whether it has a finding already.
func judgeDisks(disks []disk, trend func(disk) (growth int64, warned bool)) (outcome Outcome) {
	for i, k := range disks {
		growth, warned := trend(k)
		seen, left := fmt.Sprintf("%s of %s free", size(k.free), size(k.total)), time.Duration(1<<63-1)
		if growth > 0 && k.free/growth < 1000 {
			left = time.Duration(float64(k.free) / float64(growth) * float64(day))
			seen += fmt.Sprintf(", and at %s a day it is full in %s", size(growth), Span(left))
		}
		if i > 0 {
			outcome.Note += "; "
		}
		outcome.Note += fmt.Sprintf("%s: %s", k, seen)
		isShort := func(share, bytes int64) bool { return k.free < min(k.total*share/100, bytes) }
		critical := left < criticalTime || isShort(criticalShare, criticalBytes) || k.free < int64(spool.DiskReserve(uint64(k.total)))
		if critical || left < warningTime || warned && left < allClearTime || isShort(lowShare, lowBytes) {
			outcome.Findings = append(outcome.Findings, Finding{
				Subject: k.String(), Severity: criticalIf(critical), Summary: fmt.Sprintf("The disk (%s) has %s.", k, seen),
				Cause:  "More is written to it than expires. Merges stop when it is nearly full, and then senders are refused until there is room.",
				Remedy: "`plimsoll usage` shows what takes the space. Shorten retention, move old parts to S3, or enlarge the disk. With --disk-keep-free the oldest days are deleted early.",
			})
		}
	}
	return outcome
}

// point is a value at a time in seconds.
type point [2]int64

func (p point) time() time.Time { return time.Unix(p[0], 0) }

// record adds a point to a series if the last is old enough, and returns those that are kept.
func (m *memory) record(series string, p point, every, kept time.Duration) []point {
	points := m.History[series]
	if len(points) > 0 && p.time().Sub(points[len(points)-1].time()).Abs() < every {
		return points
	}
	for name, other := range m.History { // such as those of a replica that is gone
		if p.time().Sub(other[len(other)-1].time()) > untrackedHistory {
			delete(m.History, name)
		}
	}
	points = slices.DeleteFunc(points, func(old point) bool { return p.time().Sub(old.time()) > kept || old[0] >= p[0] })
	m.History[series], m.unsaved = append(points, p), true
	return m.History[series]
}

// dailyGrowth is the lesser of the net growth and that of the median hour. The first is nil when expiry takes each night
// what the day brought, and the second when the growth was one import.
func dailyGrowth(hours []point) int64 {
	if len(hours) <= leastHours {
		return 0
	}
	rate := func(from, to point) int64 {
		return int64(float64(to[1]-from[1]) / float64(to[0]-from[0]) * day.Seconds())
	}
	var rates []int64
	for i := 1; i < len(hours); i++ {
		rates = append(rates, rate(hours[i-1], hours[i]))
	}
	slices.Sort(rates)
	return min(rate(hours[0], hours[len(hours)-1]), rates[len(rates)/2])
}
