package traces

import (
	"bytes"
	"encoding/binary"
	"math/bits"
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
	// parted says that a change of retention has put a project's spans in two classes, which are sorted apart.
	parted bool

	arrived []arrival
	keys    []uint64 // the start of a trace id, and in the lowest bits an index into arrived
}

type arrival struct {
	row       load.Row
	span      event.SpanIdentity
	atArrival bool
}

func (o *order) arrange(batch *load.Batch, spooled spool.Batch) (unreadable []spool.Rejection) {
	o.spans, o.adrift, o.parted = o.spans[:0], nil, false
	unreadable = batch.Parse(spooled, load.Order{Bucket: time.Minute, Sort: o.sort})
	classes := map[event.ProjectID]uint16{}
	for i := range batch.Frames {
		f := &batch.Frames[i]
		class, known := classes[f.Project]
		o.parted, classes[f.Project] = o.parted || known && class != f.Class, f.Class
	}
	return unreadable
}

// sort reads the rows while they are in order of arrival, which is that of their memory.
func (o *order) sort(batch *load.Batch, rows []load.Row) {
	o.arrived, o.keys = o.arrived[:0], o.keys[:0]
	indexes := uint64(1)<<bits.Len(uint(len(rows))) - 1
	for i, row := range rows {
		f := &batch.Frames[row.Frame]
		span, atArrival := f.SpanIdentity(f.Records[row.Record])
		o.arrived = append(o.arrived, arrival{row, span, atArrival})
		o.keys = append(o.keys, binary.BigEndian.Uint64(span.TraceID[:])&^indexes|uint64(i))
	}
	slices.Sort(o.keys) // plain numbers sort three times as fast, and leave only the spans of one trace to compare
	for start, end := 0, 0; start < len(o.keys); start = end {
		for end < len(o.keys) && o.keys[end]|indexes == o.keys[start]|indexes {
			end++
		}
		slices.SortFunc(o.keys[start:end], func(a, b uint64) int { return o.arrived[a&indexes].compare(&o.arrived[b&indexes]) })
	}
	project, minute := batch.Frames[rows[0].Frame].Project, load.Minute(rows[0].Time)
	for i, key := range o.keys {
		next := &o.arrived[key&indexes]
		if next.atArrival {
			o.adrift = append(o.adrift, int32(len(o.spans)))
		}
		rows[i], o.spans = next.row, append(o.spans, identity{next.span, project, minute})
	}
}

func (a *arrival) compare(b *arrival) int {
	if a.span.TraceID != b.span.TraceID {
		return bytes.Compare(a.span.TraceID[:], b.span.TraceID[:])
	}
	return load.CompareTimes(a.row, b.row)
}
