package metrics

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"
	"unique"
	"unsafe"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// An instant query decodes the whole of a series' last chunk.
	chunkPoints = 60
	// A series takes about this much in the map and the list of its project.
	entryBytes = 48
)

// admit starts to hold a project, none of whose stored samples is later than latest.
func (r *Recent) admit(project event.ProjectID, latest int64) {
	r.want(project)
	floor := r.now().Add(-recentWindow).UnixMilli()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.projects[project] = &heldProject{
		floor: floor, unread: latest, byName: map[string][]*heldSeries{}, byHash: map[uint64]*heldSeries{}, span: period{math.MaxInt64, floor},
	}
}

// add takes in a batch that has been stored. Its projects must have been admitted.
func (r *Recent) add(b *batch) {
	for descriptions := range groups(b.descriptions, func(d *description) event.ProjectID { return d.project }) {
		r.projects[descriptions[0].project].describe(descriptions)
	}
	for runs := range groups(b.runs, func(r *run) event.ProjectID { return r.project }) {
		r.projects[runs[0].project].append(b, runs)
	}
	r.trim()
}

// disown gives up the times of a batch of which an unknown part has been stored.
func (r *Recent) disown(b *batch) {
	for i := range b.runs {
		run := &b.runs[i]
		p := r.projects[run.project]
		p.mu.Lock()
		p.floor = max(p.floor, b.latest(run))
		p.mu.Unlock()
	}
}

func (p *heldProject) describe(descriptions []description) {
	var builder labels.ScratchBuilder
	added := map[string][]*heldSeries{}
	for _, d := range descriptions {
		end := d.hour + event.HourMillis - 1
		if end <= p.floor {
			continue
		}
		s := p.byHash[d.id.Hash]
		if s == nil {
			builder.Reset()
			for name, value := range d.labels.All() {
				builder.Add(string(name), string(value))
			}
			builder.Sort()
			s = &heldSeries{id: d.id, labels: builder.Labels(), service: unique.Make(string(d.service)).Value()}
			name := s.labels.Get(event.NameLabel)
			p.byHash[d.id.Hash], added[name], p.bytes = s, append(added[name], s), p.bytes+s.size()
		}
		s.described = max(s.described, end)
	}
	for name, list := range added {
		added[name] = merged(p.byName[name], list)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.Copy(p.byName, added)
}

// merged returns a new sorted list of a sorted one and another.
func merged(sorted, added []*heldSeries) []*heldSeries {
	compare := func(a, b *heldSeries) int { return labels.Compare(a.labels, b.labels) }
	slices.SortFunc(added, compare)
	all := make([]*heldSeries, 0, len(sorted)+len(added))
	for _, s := range added {
		before, _ := slices.BinarySearchFunc(sorted, s, compare)
		all, sorted = append(append(all, sorted[:before]...), s), sorted[before:]
	}
	return append(all, sorted...)
}

func (p *heldProject) append(b *batch, runs []run) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range runs {
		run := &runs[i]
		s, latest := p.byHash[run.id.Hash], b.latest(run)
		// A series is unknown if its description was loaded before this process started, or has been dropped.
		if s == nil && p.refilled {
			p.floor = max(p.floor, latest)
		} else if s == nil {
			p.unread, p.missed = max(p.unread, latest), max(p.missed, latest)
		}
		if s == nil || latest <= p.floor {
			continue
		}
		points := b.pointsOf(run)
		p.span = period{min(p.span.first, points[0].time), max(p.span.last, latest)}
		p.bytes -= cap(s.open.encoded)
		for _, sample := range points {
			p.bytes += s.append(sample, b.histogramOf(sample))
		}
		p.bytes += cap(s.open.encoded)
	}
}

// append returns the size of the chunk that it closed, if any.
func (s *heldSeries) append(p point, histogram []byte) (closed int) {
	c := &s.open
	if s.points == chunkPoints {
		s.full = append(s.full, c.clone())
		closed = s.full[len(s.full)-1].size()
		// Readers may have the old array. Eight bytes are written for each value, of which fewer are kept.
		c.encoded, s.encoder, s.points = make([]byte, 0, len(c.encoded)+8), encoder{}, 0
	}
	if s.points == 0 {
		c.earliest, c.latest = p.time, p.time
	}
	c.earliest, c.latest, c.encoded = min(c.earliest, p.time), max(c.latest, p.time), s.encoder.append(c.encoded, p, histogram)
	s.points++
	s.deltas = s.deltas || p.delta != 0
	return closed
}

func (s *heldSeries) size() int {
	size := int(unsafe.Sizeof(*s)) + entryBytes + int(s.labels.ByteSize()) + cap(s.open.encoded)
	for i := range s.full {
		size += s.full[i].size()
	}
	return size
}

// trim drops what is past the window, and then the oldest samples of the largest project until all fit.
func (r *Recent) trim() {
	total, oldest := 0, r.now().Add(-recentWindow)
	for _, p := range r.projects {
		if p.span.first < oldest.Add(-time.Hour).UnixMilli() {
			p.dropUpTo(oldest.UnixMilli())
		}
		total += p.bytes
	}
	for total > r.maxBytes {
		p := slices.MaxFunc(slices.Collect(maps.Values(r.projects)), func(a, b *heldProject) int { return cmp.Compare(a.bytes, b.bytes) })
		floor := p.floor + event.HourMillis // if only labels are left
		if first := max(p.span.first, p.floor); first < p.span.last {
			floor = first + max((p.span.last-first)/8, time.Minute.Milliseconds())
		}
		total -= p.bytes
		p.dropUpTo(floor)
		total += p.bytes
	}
}

// dropUpTo raises the floor, and frees what is wholly below it.
func (p *heldProject) dropUpTo(floor int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.floor, p.bytes = max(p.floor, floor), 0
	if p.span.first = p.floor; p.span.last <= p.floor {
		p.span.first = math.MaxInt64
	}
	byName := make(map[string][]*heldSeries, len(p.byName)) // an old key would keep the labels that it is a part of
	for _, list := range p.byName {
		list = slices.DeleteFunc(list, func(s *heldSeries) bool {
			s.full = slices.DeleteFunc(s.full, func(c chunk) bool { return c.latest <= p.floor })
			if s.open.latest <= p.floor {
				s.open, s.encoder, s.points = chunk{}, encoder{}, 0
			}
			if s.described <= p.floor && len(s.full) == 0 && s.points == 0 {
				delete(p.byHash, s.id.Hash)
				return true
			}
			p.bytes += s.size()
			return false
		})
		if len(list) > 0 {
			byName[list[0].labels.Get(event.NameLabel)] = list
		}
	}
	p.byName = byName
}
