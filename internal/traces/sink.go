// Package traces stores spans, and reads them back as rows and as traces.
package traces

import (
	"context"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/operation"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// Writer is the part of clickhouse.Writer that loading spans uses.
type Writer interface {
	load.Inserter
	Run(ctx context.Context, table *schema.Table, batch uint64, statement clickhouse.Statement, visit func(clickhouse.Row) error) error
}

// Sink loads the spool's span frames. It is a spool.Sink, for use by one goroutine.
type Sink struct {
	writer  Writer
	catalog *attributes.Catalog
	namer   *operation.Namer
	work    *work // kept for its buffers
}

// work is what loading one batch needs.
type work struct {
	batch   load.Batch
	order   order
	repeats *repeats
	index   *index
	columns *columns
}

// NewSink returns a sink that lists what it stores in catalog.
func NewSink(writer Writer, catalog *attributes.Catalog) *Sink {
	return &Sink{writer: writer, catalog: catalog, namer: operation.NewNamer()}
}

// Idle lets go of the buffers.
func (s *Sink) Idle() { s.work = nil }

// Load stores the spans of spooled that are not stored yet, and sums them up. Each step can be repeated.
func (s *Sink) Load(ctx context.Context, spooled spool.Batch) ([]spool.Rejection, error) {
	if s.work == nil {
		s.work = &work{repeats: newRepeats(), index: newIndex(), columns: newColumns(s.catalog, s.namer)}
	}
	w, batch := s.work, &s.work.batch
	unreadable := w.order.arrange(batch, spooled)
	if len(batch.Rows) == 0 {
		return unreadable, nil
	}
	fresh, err := w.repeats.leaveOut(ctx, s.writer, batch.ID, &w.order)
	if err != nil || len(fresh) == 0 && !batch.Resumed {
		return unreadable, err
	}
	if err := w.index.insert(ctx, s.writer, batch, w.order.spans, fresh); err != nil {
		return nil, err
	}
	rejections, err := load.Once(ctx, s.writer, w.columns, batch, fresh)
	if err != nil {
		return nil, err
	}
	return append(unreadable, rejections...), s.writer.Run(ctx, schema.SpanRollups, batch.ID, rollUp(batch), nil)
}
