package traces

import (
	"bytes"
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

	arrived []arrival
	keys    []sortKey
}

type arrival struct {
	row       load.Row
	span      event.SpanIdentity
	atArrival bool
}

type sortKey struct {
	lead  uint64 // of the trace id
	index int
}

func (o *order) arrange(batch *load.Batch, spooled spool.Batch) (unreadable []spool.Rejection) {
	o.spans, o.adrift = o.spans[:0], nil
	return batch.Parse(spooled, load.Order{Bucket: time.Minute, Sort: o.sort})
}

// sort reads the rows while they are in order of arrival, which is that of their memory.
func (o *order) sort(batch *load.Batch, rows []load.Row) {
	o.arrived, o.keys = o.arrived[:0], o.keys[:0]
	for i, row := range rows {
		f := &batch.Frames[row.Frame]
		span, atArrival := f.SpanIdentity(f.Records[row.Record])
		o.arrived = append(o.arrived, arrival{row, span, atArrival})
		o.keys = append(o.keys, sortKey{binary.BigEndian.Uint64(span.TraceID[:]), i})
	}
	slices.SortFunc(o.keys, func(a, b sortKey) int {
		if a.lead != b.lead {
			return cmp.Compare(a.lead, b.lead)
		}
		x, y := &o.arrived[a.index], &o.arrived[b.index]
		if x.span.TraceID != y.span.TraceID {
			return bytes.Compare(x.span.TraceID[:], y.span.TraceID[:])
		}
		return load.CompareTimes(x.row, y.row)
	})
	project, minute := batch.Frames[rows[0].Frame].Project, load.Minute(rows[0].Time)
	for i, key := range o.keys {
		next := &o.arrived[key.index]
		if next.atArrival {
			o.adrift = append(o.adrift, int32(len(o.spans)))
		}
		rows[i], o.spans = next.row, append(o.spans, identity{next.span, project, minute})
	}
}
