// Package llm stores the calls of language models, each counted once and priced, and what was said in them. It serves both.
package llm

import (
	"context"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/pricing"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// Pricer tells what a call costs in a project.
type Pricer interface {
	Price(project event.ProjectID, call *event.Call) pricing.Quote
}

// Sink loads the spool's frames of calls. It is a spool.Sink, for use by one goroutine.
type Sink struct {
	writer  load.Writer
	catalog *attributes.Catalog
	pricer  Pricer
	work    *callWork // kept for its buffers
}

// callWork is what loading one batch needs.
type callWork struct {
	batch   load.Batch
	columns *callColumns
}

// NewSink returns a sink that lists what it stores in catalog.
func NewSink(writer load.Writer, catalog *attributes.Catalog, pricer Pricer) *Sink {
	return &Sink{writer: writer, catalog: catalog, pricer: pricer}
}

// Idle lets go of the buffers.
func (s *Sink) Idle() { s.work = nil }

func byMinute() load.Order {
	return load.Order{Bucket: time.Minute, Sort: func(_ *load.Batch, rows []load.Row) { slices.SortFunc(rows, load.CompareTimes) }}
}

// Load stores the calls of spooled that are not stored yet, at the prices of the moment. Each step can be repeated.
func (s *Sink) Load(ctx context.Context, spooled spool.Batch) ([]spool.Rejection, error) {
	if s.work == nil {
		s.work = &callWork{columns: newCallColumns(s.catalog, s.pricer)}
	}
	batch := &s.work.batch
	unreadable := batch.Parse(spooled, byMinute())
	if len(batch.Rows) == 0 {
		return unreadable, nil
	}
	fresh, err := load.Repeats{Table: schema.Calls, ID: schema.CallID, Bucket: schema.Minute.Name, Identify: identifyCall}.LeaveOut(ctx, s.writer, batch)
	if err != nil {
		return nil, err
	}
	if fresh, s.work.columns.verdicts, err = s.count(ctx, batch, fresh); err != nil {
		return nil, err
	}
	rejections, err := load.Once(ctx, s.writer, s.work.columns, batch, fresh)
	return append(unreadable, rejections...), err
}

// count returns those of positions that are to be stored, and the verdict at each position of the batch.
func (s *Sink) count(ctx context.Context, batch *load.Batch, positions []int32) ([]int32, []verdict, error) {
	arrived, err := reportsAt(batch, positions)
	if err != nil || len(arrived) == 0 {
		return nil, nil, err
	}
	l := lookup{writer: s.writer, batch: batch.ID, arrived: arrived}
	if !slices.ContainsFunc(arrived, func(r *report) bool { return !r.proxied() }) {
		if found, err := l.anySpans(ctx); err != nil || !found {
			return positions, make([]verdict, len(batch.Rows)), err
		}
	}
	if err := l.find(ctx); err != nil {
		return nil, nil, err
	}
	positions = positions[:0]
	for _, r := range arrived {
		if l.reports[r.reportID] == r { // or else it was sent before, with a slightly different time
			positions = append(positions, r.position)
		}
	}
	return positions, judge(len(batch.Rows), l.reports), nil
}

func reportsAt(batch *load.Batch, positions []int32) (reports []*report, err error) {
	var (
		call           event.Call
		keys           []event.KeyID
		service, scope string
	)
	for _, position := range positions {
		f, record := batch.At(position)
		if keys, err = f.DecodeCall(record, &call, keys[:0]); err != nil {
			return nil, err
		}
		if origin := &f.Origins[record.Origin]; string(origin.Service) != service || string(origin.Scope) != scope {
			service, scope = string(origin.Service), string(origin.Scope)
		}
		r := newReport(f.Project, &call, service, scope)
		r.position, reports = position, append(reports, r)
	}
	return reports, nil
}

func identifyCall(batch *load.Batch, position int32) (id [16]byte, atArrival bool) {
	f, record := batch.At(position)
	return f.CallID(record)
}
