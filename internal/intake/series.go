package intake

import (
	"maps"
	"sync"
	"time"
	"unique"

	"github.com/plimsoll/plimsoll/internal/event"
)

// period numbers the stretches of time by which a series' last sample is remembered.
type period uint32

const (
	periodLength = 5 * time.Minute
	// A series is active until this many whole periods have passed without a sample.
	activePeriods = 4
)

func periodOf(at time.Time) period { return period(at.Unix() / int64(periodLength/time.Second)) }

// hour numbers the hours from 1970. Zero is none.
type hour uint32

func hourOf(millis int64) hour { return hour(millis/event.HourMillis) + 1 }

type seriesOrigin struct{ service, environment string }

// knownSeries is what a Fingerprint stands for. That of a family's metadata has no hash and no origin.
type knownSeries struct {
	hash      uint64
	origin    unique.Handle[seriesOrigin]
	metric    uint32
	target    uint16
	described hour // the latest for which the spool was given its description
	seen      period
	deltaEnd  uint32 // of its latest delta, in seconds since the Unix epoch
}

// seriesTables has the series of every project that has sent metrics lately.
type seriesTables struct {
	mu        sync.Mutex
	byProject map[event.ProjectID]*seriesTable
	swept     period
}

// of returns a project's table. The first call in a period forgets the idle series of all projects.
func (s *seriesTables) of(project event.ProjectID, now period) *seriesTable {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now != s.swept {
		s.swept = now
		for _, table := range s.byProject {
			table.sweep(now)
		}
	}
	if s.byProject[project] == nil {
		s.byProject[project] = &seriesTable{}
	}
	return s.byProject[project]
}

// seriesTable is one project's series. Its shards let the requests of many senders be decoded at once.
type seriesTable struct {
	shards [seriesShards]seriesShard
	active activeSeries
}

const seriesShards = 32

type seriesShard struct {
	mu    sync.Mutex
	known map[Fingerprint]knownSeries
	_     [48]byte // a cache line each
}

// find returns a known series, and keeps it active.
func (t *seriesTable) find(f Fingerprint, now period) (knownSeries, bool) {
	shard := &t.shards[f%seriesShards]
	shard.mu.Lock()
	known, found := shard.known[f]
	if found && known.seen < now {
		known.seen = now
		shard.known[f] = known
		found = t.active.touch(known.hash, now)
	}
	shard.mu.Unlock()
	return known, found
}

// remember may decline, which only costs time. A series has several fingerprints if it is sent in several spellings.
func (t *seriesTable) remember(f Fingerprint, series knownSeries, limit int) {
	const spellings, spare = 2, 1024
	shard := &t.shards[f%seriesShards]
	shard.mu.Lock()
	defer shard.mu.Unlock()
	if shard.known == nil {
		shard.known = map[Fingerprint]knownSeries{}
	}
	if known, found := shard.known[f]; found || len(shard.known) < limit*spellings/seriesShards+spare {
		series.described, series.deltaEnd = known.described, known.deltaEnd
		shard.known[f] = series
	}
}

// swapDeltaEnd notes the second at which a series' delta ends, and returns that of the one before.
func (t *seriesTable) swapDeltaEnd(f Fingerprint, end int64) (before int64) {
	shard := &t.shards[f%seriesShards]
	shard.mu.Lock()
	defer shard.mu.Unlock()
	known, found := shard.known[f]
	if found {
		before, known.deltaEnd = int64(known.deltaEnd), uint32(end)
		shard.known[f] = known
	}
	return before
}

// noteSpooled lets later frames rely on the descriptions in one that is on disk.
func (t *seriesTable) noteSpooled(described map[Fingerprint]hour) {
	for f, at := range described {
		shard := &t.shards[f%seriesShards]
		shard.mu.Lock()
		if known, found := shard.known[f]; found {
			known.described = at
			shard.known[f] = known
		}
		shard.mu.Unlock()
	}
}

func (t *seriesTable) sweep(now period) {
	for i := range t.shards {
		shard := &t.shards[i]
		shard.mu.Lock()
		shard.known = without(shard.known, func(_ Fingerprint, known knownSeries) bool { return known.seen+activePeriods < now })
		shard.mu.Unlock()
	}
	t.active.sweep(now)
}

// without deletes from a map, and copies what is left of one that has mostly gone, since a map never shrinks.
func without[K comparable, V any](m map[K]V, gone func(K, V) bool) map[K]V {
	before := len(m)
	if maps.DeleteFunc(m, gone); len(m) >= before/2 {
		return m
	}
	return maps.Collect(maps.All(m))
}
