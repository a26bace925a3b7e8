// Package logs stores log records in their table and reads them back.
package logs

import (
	"context"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/skeleton"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const bucket = schema.BucketSeconds * time.Second

// order is the table's, except that it leaves failures among their neighbours: positions must keep the order
// of lines that share a time.
var order = load.Order{
	Bucket: bucket, ByService: true,
	Sort: func(_ *load.Batch, rows []load.Row) { slices.SortFunc(rows, load.CompareTimes) },
}

// Sink loads the spool's log frames. It is a spool.Sink, for use by one goroutine.
type Sink struct {
	inserter load.Inserter
	catalog  *attributes.Catalog
	splitter *skeleton.Splitter

	// These are kept for their buffers.
	batch   *load.Batch
	columns *columns
}

// NewSink returns a sink that lists what it stores in catalog.
func NewSink(inserter load.Inserter, catalog *attributes.Catalog) *Sink {
	return &Sink{inserter: inserter, catalog: catalog, splitter: skeleton.NewSplitter()}
}

// Idle lets go of the buffers.
func (s *Sink) Idle() { s.batch, s.columns = nil, nil }

// Load stores what is missing of spooled.
func (s *Sink) Load(ctx context.Context, spooled spool.Batch) ([]spool.Rejection, error) {
	if s.batch == nil {
		s.batch, s.columns = new(load.Batch), newColumns(s.catalog, s.splitter)
	}
	unreadable := s.batch.Parse(spooled, order)
	rejections, err := load.Once(ctx, s.inserter, s.columns, s.batch, s.batch.Positions())
	return append(unreadable, rejections...), err
}
