// Package lifecycle deletes events once their project's retention has passed.
package lifecycle

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	day = 24 * time.Hour
	// Settings are read this often, so that shortening retention frees space soon.
	pollInterval = 5 * time.Second
	// Late rows can land in a day that has just been expired, so unchanged settings are applied again too.
	repeatInterval = time.Hour
	retryInterval  = time.Minute
	// Dropping a part writes an empty one first, which on a full disk needs this given back.
	ballastBytes = 8 << 20
)

// Projects gives the current settings, or an error if any of them is unreadable.
type Projects interface {
	Projects(ctx context.Context) ([]control.Project, error)
}

// Expiry deletes the whole days or months that are past retention. Reads hide rows sooner.
type Expiry struct {
	admin    *clickhouse.Admin
	projects Projects
	ballast  string
}

// NewExpiry returns a job that keeps a file at ballast, to delete when the disk is full.
func NewExpiry(admin *clickhouse.Admin, projects Projects, ballast string) *Expiry {
	return &Expiry{admin, projects, ballast}
}

// target is the partitions of a table that one setting rules.
type target struct {
	table     *schema.Table
	rows      string // a condition on the partition key
	retention func(control.Retention) time.Duration
	// start returns the first time that is kept along with a given one.
	start func(time.Time) time.Time
	// surveyed is SQL for a time that is before a cutoff for all rows of a partition, or for none.
	surveyed string
}

func targets() []target {
	of := func(signal event.Signal) func(control.Retention) time.Duration {
		return func(r control.Retention) time.Duration { return r.Of(signal) }
	}
	spans, activity := of(event.Spans), of(event.Activities)
	daily := func(t time.Time) time.Time { return t.Truncate(day) }
	monthly := func(t time.Time) time.Time { return t.UTC().Truncate(day).AddDate(0, 0, 1-t.UTC().Day()) }
	// Deleting a day rewrites what is left of its month. That is worth it only where a month is much of the retention.
	dailyIfShort := func(t time.Time) time.Time {
		if time.Since(t) < 100*day {
			return daily(t)
		}
		return monthly(t)
	}
	const monthSQL = "toDateTime(toStartOfMonth(minute), 'UTC')"
	return []target{
		{schema.Logs, "1", of(event.Logs), daily, "minute"},
		{schema.Spans, "1", spans, daily, "minute"},
		{schema.Errors, "1", of(event.Errors), daily, "minute"},
		{schema.Calls, "1", of(event.Calls), daily, "minute"},
		{schema.Bodies, "1", of(event.Bodies), daily, "minute"},
		{schema.TraceMinutes, "1", spans, daily, "minute"},
		{schema.SpanRollups, fmt.Sprint("retention_class != ", schema.LongLived), spans, daily, "minute"},
		{schema.SpanRollups, fmt.Sprint("retention_class = ", schema.LongLived), control.Retention.OfRollups, monthly, "minute"},
		{schema.Activity, "1", activity, dailyIfShort, monthSQL},
		{schema.ActivityFeed, "1", activity, dailyIfShort, monthSQL},
		{schema.ActivityRollups, "1", activity, dailyIfShort, monthSQL},
		{schema.ActivityIDs, "1", activity, dailyIfShort, monthSQL},
		{schema.MetricSamples, "1", of(event.Metrics), daily, "minute"},
		{schema.MetricSeries, "1", of(event.Metrics), daily, "minute"},
		{schema.MetricMetadata, "1", of(event.Metrics), daily, "minute"},
	}
}

// cutoffs gives the first time that each project keeps of a target, in seconds. A project that is not in it keeps all.
type cutoffs map[event.ProjectID]int64

// Run expires rows whenever more are due, until ctx ends.
func (e *Expiry) Run(ctx context.Context) error {
	var (
		applied []cutoffs
		next    time.Time
	)
	e.keepBallast() // the disk may fill before the first round has ended
	for tick := time.Tick(pollInterval); ; {
		due, err := e.cutoffs(ctx)
		if time.Now().After(next) || !slices.EqualFunc(due, applied, maps.Equal) {
			applied, next = due, time.Now().Add(repeatInterval)
			if err == nil {
				err = e.expire(ctx, due)
			}
			if err != nil && ctx.Err() == nil {
				slog.Error("could not expire old rows; trying again in a minute", "cause", err)
				next = time.Now().Add(retryInterval)
			}
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return nil
		}
	}
}

// Once expires what is due now.
func (e *Expiry) Once(ctx context.Context) error {
	due, err := e.cutoffs(ctx)
	if err != nil {
		return err
	}
	return e.expire(ctx, due)
}

// cutoffs returns those of each of the targets.
func (e *Expiry) cutoffs(ctx context.Context) (all []cutoffs, err error) {
	projects, err := e.projects.Projects(ctx)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	for _, t := range targets() {
		due := cutoffs{0: t.start(now.Add(-time.Hour)).Unix()} // start-up probes
		for _, project := range projects {
			if retention := t.retention(project.Retention); retention >= day {
				due[project.ID] = t.start(now.Add(-retention)).Unix()
			}
		}
		all = append(all, due)
	}
	return all, nil
}

// partition is what one partition holds.
type partition struct {
	parts   []string
	expired cutoffs // of the projects that have rows before theirs
	live    bool    // some rows must stay
}

func (e *Expiry) expire(ctx context.Context, due []cutoffs) (err error) {
	var drops, deletes []clickhouse.Statement
	for i, t := range targets() {
		partitions, failure := e.survey(ctx, t, due[i])
		if failure != nil {
			err = errors.Join(err, failure)
			continue
		}
		whole, partial := t.removals(partitions)
		drops, deletes = append(drops, whole...), append(deletes, partial...)
	}
	for _, statement := range append(drops, deletes...) { // drops make room for deletes
		err = errors.Join(err, e.execWithRoom(ctx, statement))
	}
	e.keepBallast()
	return err
}

func (t target) removals(partitions map[string]*partition) (drops, deletes []clickhouse.Statement) {
	for id, p := range partitions {
		if p.live && len(p.expired) > 0 {
			s := clickhouse.Statement{Name: "expire-rows"}
			var projects, kept []int64
			for project, cutoff := range p.expired {
				projects, kept = append(projects, int64(project)), append(kept, cutoff)
			}
			// For any other project the index is 0, and so is the element.
			s.SQL = fmt.Sprintf("ALTER TABLE %s DELETE IN PARTITION ID %s WHERE toInt64(minute) < arrayElement(%s, indexOf(%s, project))",
				t.table.Name, s.Parameters.Text(id), s.Parameters.Ints(kept), s.Parameters.Ints(projects))
			deletes = append(deletes, s)
		}
		// Part by part, so that a row that has arrived since the survey is not dropped with them.
		for i := 0; !p.live && i < len(p.parts); i++ {
			s := clickhouse.Statement{Name: "expire-part"}
			s.SQL = fmt.Sprintf("ALTER TABLE %s DROP PART %s", t.table.Name, s.Parameters.Text(p.parts[i]))
			drops = append(drops, s)
		}
	}
	return drops, deletes
}

func (e *Expiry) survey(ctx context.Context, t target, due cutoffs) (map[string]*partition, error) {
	s := clickhouse.Statement{Name: "expire-survey"}
	if t.table == schema.MetricSamples { // which has far too many rows to read each hour, and no projection
		ids, err := e.withExpiredRows(ctx, t.table, due)
		if err != nil || len(ids) == 0 {
			return nil, err
		}
		t.rows += " AND _partition_id IN " + s.Parameters.Texts(ids)
	}
	s.SQL = fmt.Sprintf("SELECT _partition_id, _part, project, min(minute), max(minute) FROM %s WHERE %s AND %s < %s GROUP BY _partition_id, _part, project",
		t.table.Name, t.rows, t.surveyed, s.Parameters.Second(slices.Max(slices.Collect(maps.Values(due)))))
	partitions := map[string]*partition{}
	err := e.admin.Query(ctx, s, func(row clickhouse.Row) error {
		id, part, project := string(row.Text(0)), string(row.Text(1)), event.ProjectID(row.Int(2))
		if partitions[id] == nil {
			partitions[id] = &partition{expired: cutoffs{}}
		}
		p := partitions[id]
		if !slices.Contains(p.parts, part) {
			p.parts = append(p.parts, part)
		}
		if row.Int(3) < due[project] {
			p.expired[project] = due[project]
		}
		p.live = p.live || row.Int(4) >= due[project]
		return nil
	})
	return partitions, err
}

// withExpiredRows returns the ids of the partitions that have any. The sort key rules out nearly all other rows.
func (e *Expiry) withExpiredRows(ctx context.Context, table *schema.Table, due cutoffs) (ids []string, err error) {
	byCutoff := map[int64][]int64{}
	for project, cutoff := range due {
		byCutoff[cutoff] = append(byCutoff[cutoff], int64(project))
	}
	for cutoff, projects := range byCutoff {
		s := clickhouse.Statement{Name: "expire-find"}
		s.SQL = fmt.Sprintf("SELECT DISTINCT _partition_id FROM %s WHERE project IN %s AND minute < %s",
			table.Name, s.Parameters.Ints(projects), s.Parameters.Second(cutoff))
		err = errors.Join(err, e.admin.Query(ctx, s, func(row clickhouse.Row) error {
			ids = append(ids, string(row.Text(0)))
			return nil
		}))
	}
	return ids, err
}

func (e *Expiry) execWithRoom(ctx context.Context, statement clickhouse.Statement) error {
	err := e.admin.Exec(ctx, statement)
	if errors.Is(err, clickhouse.ErrDiskFull) && os.Remove(e.ballast) == nil {
		return e.admin.Exec(ctx, statement)
	}
	return err
}

// keepBallast gives up quietly on a full disk, and succeeds at a later round.
func (e *Expiry) keepBallast() {
	if info, err := os.Stat(e.ballast); err == nil && info.Size() == ballastBytes {
		return
	}
	file, err := os.Create(e.ballast)
	if err != nil {
		return
	}
	_, err = io.CopyN(file, rand.Reader, ballastBytes) // which no file system can compress
	if errors.Join(err, file.Close()) != nil {
		_ = os.Remove(e.ballast)
	}
}
