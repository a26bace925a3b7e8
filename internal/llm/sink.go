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
	rejections, err := load.Once(ctx, s.writer, s.work.columns, batch, fresh)
	return append(unreadable, rejections...), err
}

func identifyCall(batch *load.Batch, position int32) (id [16]byte, atArrival bool) {
	f, record := batch.At(position)
	return f.CallID(record)
}
