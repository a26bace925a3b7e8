package traces

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// identity is a span within its project and minute.
type identity struct {
	event.SpanIdentity
	project event.ProjectID
	minute  uint32
}

func (a *identity) sharesRun(b *identity) bool {
	return a.TraceID == b.TraceID && a.minute == b.minute && a.project == b.project
}

// order arranges a batch as the table does: each minute by trace, and each trace by time.
type order struct {
	spans []identity // of each position
	// adrift is the positions of the spans that have their arrival for a time.
	adrift []int32
	keys   []sortKey
}

type sortKey struct {
	high, low uint64 // of the trace id
	row       load.Row
}

func (o *order) arrange(batch *load.Batch, spooled spool.Batch) (unreadable []spool.Rejection) {
	unreadable = batch.Parse(spooled, load.Order{Bucket: time.Minute, Sort: o.sort})
	o.spans, o.adrift = slices.Grow(o.spans[:0], len(batch.Rows)), nil
	for position := range batch.Rows {
		f, record := batch.At(int32(position))
		span, atArrival := f.SpanIdentity(record)
		if o.spans = append(o.spans, identity{span, f.Project, load.Minute(record.Time)}); atArrival {
			o.adrift = append(o.adrift, int32(position))
		}
	}
	return unreadable
}

func (o *order) sort(batch *load.Batch, rows []load.Row) {
	o.keys = slices.Grow(o.keys[:0], len(rows))
	for _, row := range rows {
		f := &batch.Frames[row.Frame]
		span, _ := f.SpanIdentity(f.Records[row.Record])
		id := &span.TraceID
		o.keys = append(o.keys, sortKey{binary.BigEndian.Uint64(id[:8]), binary.BigEndian.Uint64(id[8:]), row})
	}
	slices.SortFunc(o.keys, func(a, b sortKey) int {
		switch {
		case a.high != b.high:
			return cmp.Compare(a.high, b.high)
		case a.low != b.low:
			return cmp.Compare(a.low, b.low)
		}
		return load.CompareTimes(a.row, b.row)
	})
	for i := range o.keys {
		rows[i] = o.keys[i].row
	}
}
