package spool

import (
	"slices"
	"sort"

	"github.com/plimsoll/plimsoll/internal/event"
)

// A shorter stretch of other signals' entries costs less to read than to remember and pass over.
const leastGapBytes = 4 << 10

// A stretch is read whole, so it ends at the first entry that takes it past this.
const stretchBytes = 2 << 20

// A signal with less than this on disk is keeping up, and is never refused for the disk that another holds.
const flowingBytes = 2 * batchBytes

// stretch is a range of a segment that starts and ends with a durable entry of one signal.
type stretch struct{ from, to int64 }

func (r stretch) size() int64 { return r.to - r.from }

// note records where a durable entry lies. Entries must be noted in order.
func (g *segment) note(at stretch, frames []Frame) {
	if g.stretches == nil {
		g.stretches = map[event.Signal][]stretch{}
	}
	for _, frame := range frames {
		known := g.stretches[frame.Signal]
		if last := len(known) - 1; last >= 0 && at.from-known[last].to < leastGapBytes && (known[last].size() < stretchBytes || known[last].to == at.to) {
			known[last].to = at.to
		} else if frame.Signal != markSignal {
			g.stretches[frame.Signal] = append(known, at)
		}
	}
}

// after returns the stretches of a signal that end past a position.
func (g *segment) after(signal event.Signal, p position) []stretch {
	all := g.stretches[signal]
	return all[sort.Search(len(all), func(i int) bool { return p.before(position{g.number, all[i].to}) }):]
}

// extent is a stretch of a segment.
type extent struct {
	segment *segment
	stretch
}

// extents returns where a signal's entries lie between two positions, and their size.
func (s *Spool) extents(signal event.Signal, from, to position) (found []extent, size int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.segments {
		for _, r := range g.after(signal, from) {
			if !(position{g.number, r.from}).before(to) {
				break
			}
			if g.number == from.Segment {
				r.from = max(r.from, from.Offset)
			}
			if g.number == to.Segment {
				r.to = min(r.to, to.Offset)
			}
			found, size = append(found, extent{g, r}), size+r.size()
		}
		// Reading on would pass entries that are about to be acknowledged, or be more than a new batch needs.
		if g.durable < g.written || to == endOfLog && size >= 2*batchBytes {
			break
		}
	}
	return found, size
}

// holdsLocked reports whether a signal has yet to load something of g.
func (s *Spool) holdsLocked(signal event.Signal, g *segment) bool {
	c := s.cursors[signal]
	return c != nil && len(g.after(signal, c.state.Loaded)) > 0
}

// pinsTooMuchLocked reports whether frames would add to a stalled signal while the segments are past
// room. A few bytes of it keep a whole segment on disk, so what is pending does not bound that.
func (s *Spool) pinsTooMuchLocked(frames []Frame, room int64) bool {
	if s.diskBytesLocked(func(*segment) bool { return true }) <= room+flowingBytes {
		return false
	}
	return slices.ContainsFunc(frames, func(frame Frame) bool {
		return s.diskBytesLocked(func(g *segment) bool { return s.holdsLocked(frame.Signal, g) }) > flowingBytes
	})
}

func (s *Spool) diskBytesLocked(counts func(*segment) bool) (total int64) {
	for _, g := range s.segments {
		if counts(g) {
			total += g.written
		}
	}
	return total
}
