package sentry

import (
	"cmp"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
)

// A shorter stretch compresses as well where it is.
const leastRecurringBytes = 64

// details writes an event as it was sent, but for what has been changed, and keeps what recurs apart.
type details struct {
	recurs    []extent // of the source
	following uint32   // the node that would lengthen the last of them

	own, stretches []byte
	recurring      [][]byte
	unwritten      []uint32 // the changed nodes, in order
}

// noteRecurring says that the application's other events are likely to have a member too.
func (d *details) noteRecurring(member value) {
	switch n := member.node(); {
	case member.index == 0:
	case len(d.recurs) > 0 && member.index == d.following:
		d.recurs[len(d.recurs)-1].end, d.following = n.written.end, n.next
	default:
		d.recurs, d.following = append(d.recurs, n.written), n.next
	}
}

// write returns an event's Details and Recurring, which last until the next call.
func (d *details) write(t *tree) (own []byte, recurring [][]byte) {
	recurs := d.recurs
	d.recurs, d.own, d.stretches, d.recurring = d.recurs[:0], d.own[:0], d.stretches[:0], d.recurring[:0]
	if t.renamed {
		d.own = value{t, 1}.appendCompact(d.own)
		return d.own, nil
	}
	slices.Sort(t.changed)
	d.unwritten = slices.Compact(t.changed)
	slices.SortFunc(recurs, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	var written uint32
	for _, stretch := range recurs {
		if stretch.start < written || stretch.end-stretch.start < leastRecurringBytes {
			continue
		}
		d.own = append(d.appendSource(d.own, t, extent{written, stretch.start}), event.RecurringMark)
		start := len(d.stretches)
		d.stretches = d.appendSource(d.stretches, t, stretch)
		d.recurring, written = append(d.recurring, d.stretches[start:]), stretch.end
	}
	d.own = d.appendSource(d.own, t, extent{written, uint32(t.size)})
	return d.own, d.recurring
}

// appendSource appends the next part of the source, which must not start or end within a string or a number.
func (d *details) appendSource(dst []byte, t *tree, part extent) []byte {
	for ; len(d.unwritten) > 0 && t.nodes[d.unwritten[0]].written.start < part.end; d.unwritten = d.unwritten[1:] {
		n := &t.nodes[d.unwritten[0]]
		dst = event.AppendJSONString(append(dst, t.buffer[part.start:n.written.start]...), t.at(n.content))
		part.start = n.written.end
	}
	return append(dst, t.at(part)...)
}
