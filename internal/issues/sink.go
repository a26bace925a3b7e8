// Package issues stores errors, counts them in the issues that they belong to, and serves both.
package issues

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/grouping"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// Ledger is the part of control.Store that loading errors uses.
type Ledger interface {
	IssueOf(ctx context.Context, project event.ProjectID, fingerprint [16]byte) (control.IssueID, error)
	CountingBegan(ctx context.Context, batch uint64) (bool, error)
	CountIssues(ctx context.Context, counts *control.BatchCounts) error
}

// SourceMaps makes minified frames readable.
type SourceMaps interface {
	// Apply rewrites the frames of fault that have a map, and returns the details with the same changes, or nil
	// if it has none. An error means that it should be tried again later.
	Apply(ctx context.Context, project event.ProjectID, release string, fault *event.Fault, details func() []byte) ([]byte, error)
}

// Sink loads the spool's error frames. It is a spool.Sink, for use by one goroutine.
type Sink struct {
	writer  load.Writer
	catalog *attributes.Catalog
	ledger  Ledger
	maps    SourceMaps
	group   func(service string, fault *event.Fault) grouping.Group
	work    *work // kept for its buffers
}

// work is what loading one batch needs.
type work struct {
	batch   load.Batch
	columns *columns
}

// NewSink returns a sink that lists what it stores in catalog, and counts it in ledger. maps may be nil.
func NewSink(writer load.Writer, catalog *attributes.Catalog, ledger Ledger, maps SourceMaps) *Sink {
	return &Sink{writer: writer, catalog: catalog, ledger: ledger, maps: maps, group: grouping.Of}
}

// Idle lets go of the buffers.
func (s *Sink) Idle() { s.work = nil }

const (
	bucket    = schema.BucketSeconds * time.Second
	bucketSQL = "toStartOfTenMinutes(minute)"
)

func identify(batch *load.Batch, position int32) (id [16]byte, atArrival bool) {
	f, record := batch.At(position)
	return f.ErrorID(record)
}

// byTime leaves the fingerprint out of a row's position, since a source map may change it between two attempts.
func byTime(_ *load.Batch, rows []load.Row) { slices.SortFunc(rows, load.CompareTimes) }

// Load stores the errors of spooled that are not stored yet, and counts them. Each step can be repeated.
func (s *Sink) Load(ctx context.Context, spooled spool.Batch) ([]spool.Rejection, error) {
	if s.work == nil {
		s.work = &work{columns: newColumns(s.catalog)}
	}
	batch := &s.work.batch
	unreadable := batch.Parse(spooled, load.Order{Bucket: bucket, Sort: byTime})
	if len(batch.Rows) == 0 {
		return unreadable, nil
	}
	repeats := load.Repeats{Table: schema.Errors, ID: schema.EventID, Bucket: bucketSQL, Window: load.ResendWindow, Identify: identify}
	fresh, err := repeats.LeaveOut(ctx, s.writer, batch)
	if err != nil || len(fresh) == 0 && !batch.Resumed {
		return unreadable, err
	}
	rejections, err := s.insert(ctx, fresh)
	if err != nil {
		return nil, err
	}
	return append(unreadable, rejections...), s.count(ctx, batch)
}

func (s *Sink) insert(ctx context.Context, positions []int32) ([]spool.Rejection, error) {
	batch, columns := &s.work.batch, s.work.columns
	if batch.Resumed {
		// What an earlier attempt set aside stays so: its issue may already have been counted without it.
		if began, err := s.ledger.CountingBegan(ctx, batch.ID); err != nil {
			return nil, err
		} else if began {
			return load.SetAsideRest(ctx, s.writer, columns, batch, positions)
		}
	}
	columns.grouped = make([]*groupedError, len(batch.Rows))
	defer func() { columns.grouped = nil }()
	for _, position := range positions {
		var err error
		if columns.grouped[position], err = s.prepare(ctx, batch, position); err != nil {
			return nil, err
		}
	}
	return load.Once(ctx, s.writer, columns, batch, positions)
}

// groupedError is a record that is ready for its row.
type groupedError struct {
	event.Error
	keys  []event.KeyID
	group grouping.Group
}

func (s *Sink) prepare(ctx context.Context, batch *load.Batch, position int32) (e *groupedError, err error) {
	f, record := batch.At(position)
	e = new(groupedError)
	if e.keys, err = f.DecodeError(record, &e.Error, nil); err != nil {
		return nil, err
	}
	if s.maps != nil {
		if err := s.applyMaps(ctx, f.Project, &e.Error); err != nil {
			return nil, fmt.Errorf("apply source maps: %w", err)
		}
	}
	e.group = s.group(string(f.Origins[record.Origin].Service), &e.Fault)
	dropFrames(&e.Error)
	// The oldest rules that have made an issue of it are the ones that it has always been grouped by.
	for _, earlier := range slices.Backward(e.group.Earlier) {
		if issue, err := s.ledger.IssueOf(ctx, f.Project, earlier); issue != 0 || err != nil {
			e.group.Fingerprint = earlier
			return e, err
		}
	}
	return e, nil
}

// applyMaps leaves an event as far as it got if that panics. The event and its maps come from senders, and
// stay in the spool, so they would otherwise end the server at every start.
func (s *Sink) applyMaps(ctx context.Context, project event.ProjectID, e *event.Error) error {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("source maps failed on an event, which is stored without them", "project", project, "cause", cause, "stack", string(debug.Stack()))
		}
	}()
	details, err := s.maps.Apply(ctx, project, string(e.Release), &e.Fault, func() []byte { return wholeDetails(e) })
	if details != nil {
		e.Details, e.Recurring, e.StackText = details, nil, nil // its frames may no longer be those of the text
	}
	return err
}

// count reads the batch back from the table, so the two agree whatever was left out, refused or grouped by another attempt.
func (s *Sink) count(ctx context.Context, batch *load.Batch) error {
	var statement clickhouse.Statement
	statement.SQL = fmt.Sprintf("SELECT %s FROM %s PREWHERE batch = %s WHERE %s", schema.Names(schema.Tallied...), schema.Errors.Name,
		statement.Parameters.Uint(batch.ID), batch.Near(&statement.Parameters, bucketSQL, 0))
	counts := control.BatchCounts{Batch: batch.ID}
	err := s.writer.Run(ctx, schema.Errors, batch.ID, statement, func(row clickhouse.Row) error {
		load.Tally(&counts, row)
		return nil
	})
	if err != nil {
		return err
	}
	return s.ledger.CountIssues(ctx, &counts)
}
