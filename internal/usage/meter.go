package usage

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	// The rows of smaller projects are taken to be of average size, unless those are asked about.
	maxSampledProjects = 12
	// Rates hold for this long, or until a project's rows have changed by this share.
	ratesLast, ratesDrift = time.Hour, 0.1
	// A sample of a metric is a time and a value.
	plainSampleBytes = 16
)

// Meter measures what is stored when it is asked to, and does nothing otherwise.
type Meter struct {
	cluster *clickhouse.Cluster
	reader  *clickhouse.Reader
	store   *control.Store
	tally   *control.Tally

	drawnFromRows     float64
	maxCountedSamples int64

	turn    *semaphore.Weighted          // guards what follows
	counted map[string]map[int64]*period // by holding and start
	rated   map[string]map[event.ProjectID]*rates
}

// NewMeter takes the sizes of parts and the counts of all projects from cluster, and a project's sample from reader.
func NewMeter(cluster *clickhouse.Cluster, reader *clickhouse.Reader, store *control.Store, tally *control.Tally) *Meter {
	m := &Meter{
		cluster: cluster, reader: reader, store: store, tally: tally, drawnFromRows: drawnFromRows, maxCountedSamples: maxCountedSamples, turn: semaphore.NewWeighted(1),
		counted: map[string]map[int64]*period{}, rated: map[string]map[event.ProjectID]*rates{},
	}
	for _, h := range holdings {
		m.counted[h.Name], m.rated[h.Name] = map[int64]*period{}, map[event.ProjectID]*rates{}
	}
	return m
}

// size is the bytes of something once it is compressed, and of its values written out in full.
type size struct{ packed, plain float64 }

func (s size) plus(other size) size      { return size{s.packed + other.packed, s.plain + other.plain} }
func (s size) times(factor float64) size { return size{s.packed * factor, s.plain * factor} }

// rates is the size of one row in a project's sample.
type rates struct {
	byService map[string]size
	usual     size // for a service that the sample missed

	rows  float64 // that the project had
	taken time.Time
}

func (r *rates) of(service string) size { return cmp.Or(r.byService[service], r.usual) }

// ledger is a stock, with what it takes to share out its bytes.
type ledger struct {
	*stock
	rates map[event.ProjectID]*rates
	usual size // for a project without rates
}

// ledgers returns those of some holdings, in which project has rates of its own.
func (m *Meter) ledgers(ctx context.Context, wanted []holding, project event.ProjectID) (all []ledger, partitions []partition, err error) {
	if err := m.turn.Acquire(ctx, 1); err != nil {
		return nil, nil, clickhouse.ErrTimeout
	}
	defer m.turn.Release(1)
	if partitions, err = m.partitions(ctx); err != nil {
		return nil, nil, err
	}
	for _, h := range wanted {
		l := ledger{usual: size{packed: 1}}
		if h.table() == schema.MetricSamples {
			l.usual.plain = plainSampleBytes
		}
		if l.stock, err = m.takeStock(ctx, h, partitions); err == nil && h.hasEvents() {
			err = m.rate(ctx, &l, project)
		}
		if err != nil {
			return nil, nil, err
		}
		all = append(all, l)
	}
	return all, partitions, nil
}

// rate samples the projects whose rates matter and are out of date.
func (m *Meter) rate(ctx context.Context, l *ledger, asked event.ProjectID) error {
	rows := map[event.ProjectID]float64{}
	for _, p := range l.periods {
		for _, c := range p.cells {
			rows[c.project] += c.rows
		}
	}
	delete(rows, 0) // start-up probes
	known := m.rated[l.Name]
	maps.DeleteFunc(known, func(id event.ProjectID, r *rates) bool {
		return time.Since(r.taken) > ratesLast || math.Abs(rows[id]-r.rows) > ratesDrift*r.rows
	})
	largest := slices.SortedFunc(maps.Keys(rows), func(a, b event.ProjectID) int { return cmp.Compare(rows[b], rows[a]) })
	for rank, id := range largest {
		project, exists := m.store.Project(id)
		if matters := id == asked || rank < maxSampledProjects && len(largest) > 1; !matters || !exists || known[id] != nil {
			continue
		}
		drawn, err := m.draw(ctx, l.stock, project, allDays, rowsForRates, nil)
		if err != nil {
			return err
		}
		known[id] = drawn.rates()
		known[id].rows, known[id].taken = rows[id], time.Now()
	}
	l.rates = maps.Clone(known)
	maps.DeleteFunc(l.rates, func(_ event.ProjectID, r *rates) bool { return r.usual == size{} }) // all its rows have expired
	var sum size
	rated := 0.0
	for _, r := range l.rates {
		sum, rated = sum.plus(r.usual.times(r.rows)), rated+r.rows
	}
	if rated > 0 {
		l.usual = sum.times(1 / rated)
	}
	return nil
}

// charge is what some rows take.
type charge struct {
	rows, bytes, remoteBytes, plainBytes float64
	columnBytes                          float64 // of bytes, those that are not indexes or derived tables
}

func (c charge) plus(other charge) charge {
	return charge{c.rows + other.rows, c.bytes + other.bytes, c.remoteBytes + other.remoteBytes, c.plainBytes + other.plainBytes, c.columnBytes + other.columnBytes}
}

func (l ledger) sizeOf(c cell) size {
	if r := l.rates[c.project]; r != nil {
		return r.of(c.service).times(c.rows)
	}
	return l.usual.times(c.rows)
}

// charges yields each cell with its share of its period's bytes.
func (l ledger) charges(yield func(cell, charge) bool) {
	for _, p := range l.periods {
		total := 0.0
		for _, c := range p.cells {
			total += l.sizeOf(c).packed
		}
		for _, c := range p.cells {
			own := l.sizeOf(c)
			share := own.packed / total
			if !yield(c, charge{c.rows, share * float64(p.bytes), share * float64(p.remoteBytes), own.plain, share * float64(p.columnBytes)}) {
				return
			}
		}
	}
}

// byService sums up the charges of a project on some days.
func (l ledger) byService(project event.ProjectID, during days) map[string]charge {
	sums := map[string]charge{}
	for c, amount := range l.charges {
		if c.project == project && during.has(c) {
			sums[c.service] = sums[c.service].plus(amount)
		}
	}
	return sums
}
