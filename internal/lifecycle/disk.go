package lifecycle

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	// Dropping a part writes an empty one first, which on a full disk needs this given back.
	ballastBytes = 8 << 20
	// Enough for people to sign in and shorten retention, and less than the megabyte that ClickHouse needs to write a part.
	rowStoreBytes = 384 << 10

	// Deleted days count as free space for this long, unless the share is seen to be free before. A backup or a snapshot
	// may hold their files, and day after day would otherwise be deleted for the same shortfall.
	awaitedFor = day
	// ClickHouse removes them within seconds.
	awaitedQuietly = 10 * time.Minute
)

// Disk is the one that holds the data folder.
type Disk struct {
	// Ballast is the path of a file to keep, and to delete when the disk is full.
	Ballast string
	// KeepFreePercent, unless 0, is the share that is kept free by deleting the oldest days early.
	KeepFreePercent int
	// Space measures the disk of the embedded engine.
	Space func() (free, total uint64, err error)
}

func (e *Expiry) execWithRoom(ctx context.Context, admin *clickhouse.Admin, statement clickhouse.Statement) error {
	err := admin.Exec(ctx, statement)
	if errors.Is(err, clickhouse.ErrDiskFull) && os.Remove(e.disk.Ballast) == nil {
		return admin.Exec(ctx, statement)
	}
	return err
}

// keepBallast gives up to a quarter of it to the row store while the disk is full, and makes it whole once there is room.
func (d Disk) keepBallast() {
	var size int64
	if info, err := os.Stat(d.Ballast); err == nil {
		size = info.Size()
	}
	free, _, err := spool.DiskSpace(filepath.Dir(d.Ballast))
	if err == nil && free < rowStoreBytes && size > ballastBytes*3/4 {
		_ = os.Truncate(d.Ballast, size-rowStoreBytes)
	}
	if size == ballastBytes || free < 3*ballastBytes {
		return
	}
	file, err := os.Create(d.Ballast)
	if err != nil {
		return
	}
	_, err = io.CopyN(file, rand.Reader, ballastBytes) // which no file system can compress
	if errors.Join(err, file.Close()) != nil {
		_ = os.Remove(d.Ballast)
	}
}

// bulky names the tables that may be deleted early. LLM calls, activity and rollups would free little, and are kept longest.
func bulky() (names []string) {
	for _, table := range []*schema.Table{
		schema.Logs, schema.Spans, schema.TraceMinutes, schema.Errors, schema.Bodies, schema.MetricSamples, schema.MetricSeries, schema.MetricMetadata,
	} {
		names = append(names, table.Name)
	}
	return names
}

// watchDisk runs beside the rounds, which may take long.
func (e *Expiry) watchDisk(ctx context.Context) {
	e.disk.keepBallast()
	for range ticks(ctx) {
		e.disk.keepBallast()
		e.relieve(ctx)
	}
}

func (e *Expiry) relieve(ctx context.Context) {
	if e.disk.KeepFreePercent == 0 {
		return
	}
	err := e.keepShareFree(ctx)
	if errors.Is(err, errOvertaken) || ctx.Err() != nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if err != nil && e.own.Shortage == nil {
		slog.Error("cannot keep the share of --disk-keep-free", "cause", err)
	}
	e.own.Shortage = err
}

// awaited is the space of the days that were deleted since the share was last free.
type awaited struct {
	bytes int64
	since time.Time
}

// keepShareFree deletes the fewest days, oldest first, that free the share.
func (e *Expiry) keepShareFree(ctx context.Context) error {
	free, total, err := e.disk.Space()
	// A share near the point at which intake is refused would not keep that going.
	wanted := max(total*uint64(e.disk.KeepFreePercent)/100, 2*spool.DiskReserve(total))
	if free >= wanted || time.Since(e.awaited.since) > awaitedFor {
		e.awaited = awaited{since: time.Now()}
	}
	if err != nil || free >= wanted {
		return err
	}
	held, err := e.listDays(ctx)
	if err != nil {
		return err
	}
	// Measured after the list, what is deleted in between counts twice rather than not at all.
	if free, _, err = e.disk.Space(); err != nil {
		return err
	}
	lacking, needed := int64(wanted)-int64(free)-max(held.leaving, e.awaited.bytes), 0
	if lacking > 0 && held.tiered {
		return errors.New("the oldest days are in S3, where deleting them frees no disk; move parts there sooner")
	}
	for ; lacking > 0 && needed < len(held.days); needed++ {
		lacking -= held.days[needed].Bytes
	}
	if lacking > 0 { // something else has filled the disk, and a year of data is too much to give for nothing
		return fmt.Errorf("deleting all but the last two days would still leave %s too little, so nothing was deleted; free other space or lower the share",
			humanize.IBytes(uint64(lacking)))
	}
	for _, d := range held.days[:needed] {
		if err := e.deleteEarly(ctx, d); err != nil {
			return err
		}
	}
	if time.Since(e.awaited.since) > awaitedQuietly && needed == 0 {
		return errors.New("what was deleted has freed too little; a backup, a snapshot or a long query may hold its files")
	}
	return nil
}

// holdings is what the disk holds of the tables.
type holdings struct {
	days    []*storedDay // those that may be deleted early, oldest first
	leaving int64        // the bytes of parts that are about to be removed
	tiered  bool
}

type storedDay struct {
	control.EarlyDeletion
	parts []storedPart
}

type storedPart struct {
	table, name string
	bytes       int64
}

func (e *Expiry) listDays(ctx context.Context) (held holdings, _ error) {
	s := clickhouse.Statement{Name: "expire-early"}
	s.SQL = fmt.Sprintf(`SELECT table, name, toDateTime(YYYYMMDDToDate(toUInt32OrZero(left(partition_id, 8))), 'UTC') AS day, rows, bytes_on_disk,
	active, disk_name = 'default', table IN %s
FROM system.parts WHERE database = currentDatabase() AND rows > 0 ORDER BY day`, s.Parameters.Texts(bulky()))
	// The last 24 hours of samples are also in memory, and must agree with the table.
	yesterday := daily(time.Now().Add(-day))
	err := e.cluster.Entry().Query(ctx, s, func(row clickhouse.Row) error {
		start, bytes, active, local := time.Unix(row.Int(2), 0).UTC(), row.Int(4), row.Int(5) != 0, row.Int(6) != 0
		switch {
		case !local:
			held.tiered = held.tiered || active
		case !active:
			held.leaving += bytes
		case row.Int(7) != 0 && start.Before(yesterday):
			if len(held.days) == 0 || !held.days[len(held.days)-1].Day.Equal(start) {
				held.days = append(held.days, &storedDay{EarlyDeletion: control.EarlyDeletion{Day: start, Time: time.Now()}})
			}
			d := held.days[len(held.days)-1]
			d.Rows, d.Bytes, d.parts = d.Rows+row.Int(3), d.Bytes+bytes, append(d.parts, storedPart{string(row.Text(0)), string(row.Text(1)), bytes})
		}
		return nil
	})
	return held, err
}

// deleteEarly notes the day first, so that nothing ever takes a part of it for the whole.
func (e *Expiry) deleteEarly(ctx context.Context, d *storedDay) error {
	err := e.store.NoteEarlyDeletion(ctx, d.EarlyDeletion)
	if err != nil && !errors.Is(err, control.ErrAway) && os.Remove(e.disk.Ballast) == nil {
		err = e.store.NoteEarlyDeletion(ctx, d.EarlyDeletion)
	}
	if err != nil {
		return err
	}
	slog.Warn("deleting a day of logs, spans, errors, LLM bodies and metrics before its time, as --disk-keep-free allows",
		"day", d.Day.Format(time.DateOnly), "rows", d.Rows, "size", humanize.IBytes(uint64(d.Bytes)))
	for _, p := range d.parts {
		if err := e.dropPart(ctx, e.cluster.Entry(), p.table, p.name); err != nil {
			return err
		}
		e.awaited.bytes += p.bytes
	}
	return nil
}
