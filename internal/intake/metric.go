package intake

import (
	"fmt"
	"hash/maphash"
	"math"
	"math/bits"
	"unique"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Exemplars is the reason under which they are skipped.
const Exemplars = "exemplars"

// Fingerprint stands for the bytes from which a protocol makes a series' description, so that a known
// series needs no parsing or redaction. It means nothing outside this process.
type Fingerprint uint64

var fingerprintSeed = maphash.MakeSeed()

// FingerprintOf hashes bytes as they were sent.
func FingerprintOf(sent []byte) Fingerprint { return Fingerprint(maphash.Bytes(fingerprintSeed, sent)) }

// And returns the fingerprint of f followed by next. f must come from FingerprintOf, whose seed no sender knows.
func (f Fingerprint) And(next Fingerprint) Fingerprint {
	const odd = 0x9E3779B97F4A7C15
	high, low := bits.Mul64(uint64(f), odd)
	high, low = bits.Mul64(high^low^uint64(next), odd)
	return Fingerprint(high ^ low)
}

// Describer spells out the series of a Point. It is called for a new series, and for a known one once an hour.
type Describer interface {
	// Describe fills in an empty description, whose bytes need last only for the call that adds the point.
	Describe(*Description) *Refusal
}

// Point is a sample as its sender gave it.
type Point struct {
	Series Fingerprint
	Of     Describer
	Time   int64 // milliseconds since the Unix epoch
	Value  float64
	Delta  uint32 // as in event.Sample
	Start  int64  // of a delta's interval, or zero
	// Follows marks a later part of a histogram or summary. It may pass the cap on series, since half of one would mislead.
	Follows bool

	isBaseline bool
}

// metricsState is what a Batch knows of its request's metrics.
type metricsState struct {
	series                     *seriesTable
	seriesLimit                int
	period                     period
	oldestMillis, latestMillis int64
	seriesOrigin               unique.Handle[seriesOrigin] // the frame's current one
	// described has the hour for which the frame describes a series or a family. Others may rely on it once it is spooled.
	described map[Fingerprint]hour
	overCap   *Refusal
}

var (
	errNoTime = Malformed("the point has no time")
	errTooNew = invalid("too_new", fmt.Sprintf(
		"the time is more than %.0f minutes ahead of the server's clock; check the sender's clock and its unit of time", MaxClockLead.Minutes()))
)

func (b *Batch) startMetrics(series *seriesTable, limit int) {
	b.maxGrowth *= seriesGrowth
	b.metricsState = metricsState{
		series: series, seriesLimit: limit, period: periodOf(b.arrival),
		oldestMillis: b.oldest.UnixMilli(), latestMillis: b.latest.UnixMilli(), described: map[Fingerprint]hour{},
	}
}

// AddSample puts a point in the frame, or says why not. Settle counts the record that it is a part of.
func (b *Batch) AddSample(p *Point) *Refusal {
	sample := event.Sample{Time: p.Time, Value: p.Value, Delta: p.Delta}
	if refusal := b.resolve(p, &sample.Series); refusal != nil {
		return refusal
	}
	if math.Float64bits(p.Value) == event.StaleBits {
		sample.Delta = 0
	}
	if b.frame.AppendSample(&sample); sample.Delta == 0 {
		return nil
	}
	if baseline := b.baselineOf(p); baseline != nil {
		_ = b.AddSample(baseline) // the delta stands without it
	}
	return nil
}

// baselineOf returns a delta of nothing at the start of p, if that is a delta which follows a gap. Senders send
// none while nothing happens, and PromQL needs a sample on both sides of an increase to see it.
func (b *Batch) baselineOf(p *Point) *Point {
	if p.Delta == 0 || p.isBaseline {
		return nil
	}
	start, slack := p.Start, int64(1) // in seconds
	if start <= 0 || start >= p.Time {
		// A Collector's counts of logs have no interval. Only past PromQL's lookback is a pause surely a gap.
		start, slack = p.Time-1, 5*60
	}
	gap := start/1000 - b.series.swapDeltaEnd(p.Series, p.Time/1000)
	if -slack <= gap && gap <= slack || p.Time-start > event.HourMillis {
		return nil
	}
	return &Point{Series: p.Series, Of: p.Of, Time: start, Delta: 1, Follows: true, isBaseline: true}
}

// Settle counts the record of metrics at position as accepted, or else as refused.
func (b *Batch) Settle(position int, refusal *Refusal) {
	if b.failure == nil {
		b.settle(position, refusal)
	}
}

// resolve finds the id of a point's series, and makes the frame ready for its sample.
func (b *Batch) resolve(p *Point, id *event.SeriesID) *Refusal {
	if p.Time <= 0 || p.Time < b.oldestMillis || p.Time > b.latestMillis {
		return b.refuseTime(p.Time)
	}
	at := hourOf(p.Time)
	known, found := b.series.find(p.Series, b.period)
	if !found || known.described != at && b.described[p.Series] != at {
		return b.describe(p, id)
	}
	*id = event.SeriesID{Hash: known.hash, Metric: known.metric, Target: known.target}
	if known.origin != b.seriesOrigin {
		b.setSeriesOrigin(known.origin)
	}
	return nil
}

func (b *Batch) refuseTime(time int64) *Refusal {
	switch {
	case time == 0:
		return errNoTime
	case time < 0:
		return errBeforeEpoch
	case time > b.latestMillis:
		return errTooNew
	}
	return b.tooOld()
}

func (b *Batch) setSeriesOrigin(origin unique.Handle[seriesOrigin]) {
	o, names := &b.labeller.origin, origin.Value()
	o.Service, o.Environment = append(o.Service[:0], names.service...), append(o.Environment[:0], names.environment...)
	before := len(b.frame.Bytes())
	b.frame.SetOrigin(o)
	b.noteEntry(before)
	b.seriesOrigin = origin
}

// describe admits a series, and writes its description for the hour of a point.
func (b *Batch) describe(p *Point, id *event.SeriesID) *Refusal {
	if b.failure != nil {
		return b.failure
	}
	d := b.labeller.emptyDescription()
	if refusal := p.Of.Describe(d); refusal != nil {
		return refusal
	}
	labels, refusal := b.labelsOf(d)
	if refusal != nil {
		return refusal
	}
	service, environment := d.originOf(labels)
	*id = event.NewSeriesID(labels, service, environment)
	limit := b.seriesLimit
	if p.Follows {
		limit += MaxBuckets + 2 // with the sum and the count
	}
	if !b.series.active.admit(id.Hash, labels, b.period, limit) {
		if b.overCap == nil {
			b.overCap = b.series.active.refusal(labels.Get(event.NameLabel), b.seriesLimit)
		}
		return b.overCap
	}
	origin := unique.Make(seriesOrigin{string(service), string(environment)})
	b.series.remember(p.Series, knownSeries{hash: id.Hash, metric: id.Metric, target: id.Target, origin: origin, seen: b.period}, b.seriesLimit)
	if len(d.Metadata.Type) > 0 {
		b.AddMetadata(&d.Metadata)
	}
	if origin != b.seriesOrigin {
		b.setSeriesOrigin(origin)
	}
	b.frame.AppendSeries(&event.Series{ID: *id, Hour: event.HourOf(p.Time), Labels: labels})
	b.noteDescribed(p.Series, hourOf(p.Time))
	return nil
}

func (b *Batch) noteDescribed(f Fingerprint, at hour) {
	const entryBytes = 32
	b.described[f] = at
	b.overhead += entryBytes
	if b.failure == nil {
		b.account()
	}
}

// AddMetadata stores what is said of a family of metrics, unless the same was stored in this hour.
func (b *Batch) AddMetadata(sent *event.Metadata) {
	if len(sent.Name) == 0 || len(sent.Name) > MaxKeyBytes || len(sent.Unit)+len(sent.Help) > MaxLabelBytes {
		b.Skip("metadata")
		return
	}
	f := FingerprintOf(sent.Type).And(FingerprintOf(sent.Name)).And(FingerprintOf(sent.Unit)).And(FingerprintOf(sent.Help))
	at := hourOf(b.arrival.UnixMilli())
	if known, _ := b.series.find(f, b.period); known.described == at || b.described[f] == at {
		return
	}
	c, name := &b.cleaner, []byte(b.Redacted(sent.Name))
	b.frame.AppendMetadata(&event.Metadata{
		Name: name, Type: sent.Type, Unit: cutName(c.text(sent.Unit)), Help: cutAt(c.text(sent.Help), MaxHelpBytes),
	})
	b.series.remember(f, knownSeries{seen: b.period}, b.seriesLimit)
	b.noteDescribed(f, at)
}

// Redacted returns text as it may be stored, for a name that is translated in a way that would hide a secret's shape.
func (b *Batch) Redacted(text []byte) string {
	b.cleaner.scratch = b.cleaner.scratch[:0]
	if b.cleaner.isJoinedName(text) {
		return string(text)
	}
	return string(b.cleaner.text(text))
}
