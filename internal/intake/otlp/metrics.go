package otlp

import (
	"cmp"

	"github.com/prometheus/otlptranslator"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/wire"
)

// The values of AggregationTemporality.
const deltaTemporality, cumulativeTemporality = 1, 2

// infoInterval is half of how far PromQL looks back, in milliseconds, so target_info is there for every point.
const infoInterval = 150_000

var (
	errTemporality = intake.Malformed("aggregationTemporality must be 1 (delta) or 2 (cumulative)")
	errMetricName  = intake.Malformed("the metric has no usable name")
)

// metricState is the resource, scope and metric whose points are being read.
type metricState struct {
	target   intake.Target
	hasInfo  bool
	infoTime int64 // of the latest sample of target_info
	// scopeOf has the scope of each of the resource's metrics, by name. It is zero for a name that several scopes use.
	scopeOf map[intake.Fingerprint]intake.Fingerprint
	scope   []byte // its name
	metric  metric
	// deltasSeen counts the metric's points by their attributes and interval.
	deltasSeen map[intake.Fingerprint]uint64
}

type metric struct {
	name, unit, help []byte
	data             []byte
	kind             kind // of data
	delta, monotonic bool
	sharesName       bool
	fingerprint      intake.Fingerprint
	family           []byte // the translated name, made when first needed
}

// metricGroup reads the points of one resource.
func (d *decoder) metricGroup(message []byte) *intake.Refusal {
	resource, badResource := d.prepare(&d.receiver.resource, message)
	d.metricState = metricState{target: resource.Target(), infoTime: -infoInterval, scopeOf: d.scopeOf, deltasSeen: d.deltasSeen}
	d.hasInfo = d.target.HasInfo()
	d.findSharedNames(message)
	c := wire.Cursor{Rest: message}
	for c.Next() && !d.batch.Failed() {
		switch {
		case c.Tag == groupScopes:
			c.Stop(d.scopedMetrics(c.Bytes, badResource))
		case c.Tag.Number() == groupScopes.Number():
			skip(&c, resourceMetricsKind)
		}
	}
	return c.Refusal
}

// findSharedNames looks for metrics that only their scopes tell apart. Prometheus would merge those.
func (d *decoder) findSharedNames(group []byte) {
	const mostNames = 1 << 16
	d.scopeOf = emptied(d.scopeOf)
	for scoped := range wire.Fields(group, groupScopes) {
		scope := intake.FingerprintOf(nameOfScope(scoped))
		for metric := range wire.Fields(scoped, scopedRecords) {
			name := intake.FingerprintOf(wire.First(metric, metricName))
			if earlier, seen := d.scopeOf[name]; seen && earlier != scope {
				d.scopeOf[name] = 0
			} else if len(d.scopeOf) < mostNames {
				d.scopeOf[name] = scope
			}
		}
	}
}

// emptied returns m cleared, or a new map where that would be slow.
func emptied[Value any](m map[intake.Fingerprint]Value) map[intake.Fingerprint]Value {
	if m == nil || len(m) > 1024 {
		return map[intake.Fingerprint]Value{}
	}
	clear(m)
	return m
}

func nameOfScope(scoped []byte) []byte { return wire.First(wire.First(scoped, scopedScope), scopeName) }

func (d *decoder) scopedMetrics(message []byte, badResource *intake.Refusal) *intake.Refusal {
	d.scope = nameOfScope(message)
	c := wire.Cursor{Rest: message}
	for c.Next() && !d.batch.Failed() {
		switch {
		case c.Tag == scopedRecords:
			d.readPoints(cmp.Or(badResource, d.readMetric(c.Bytes)))
		case c.Tag.Number() == scopedRecords.Number():
			d.settle(mistyped(scopeMetricsKind, c.Tag))
		}
	}
	return c.Refusal
}

func (d *decoder) settle(refusal *intake.Refusal) {
	d.position++
	d.batch.Settle(d.position, refusal)
}

// readMetric reads all but the points. A refusal applies to each of them.
func (d *decoder) readMetric(message []byte) (refusal *intake.Refusal) {
	d.metric, d.deltasSeen = metric{}, emptied(d.deltasSeen)
	m := &d.metric
	c := wire.Cursor{Rest: message}
	for c.Next() {
		switch c.Tag {
		case metricName:
			m.name = c.Bytes
		case metricUnit:
			m.unit = c.Bytes
		case metricDescription:
			m.help = c.Bytes
		case metricGauge, metricSum, metricHistogram, metricExponential, metricSummary:
			m.data, m.kind = c.Bytes, fieldTagged(metricKind, c.Tag).kind
		default:
			refusal = cmp.Or(refusal, mistyped(metricKind, c.Tag))
		}
	}
	if refusal = cmp.Or(refusal, c.Refusal, m.readAggregation()); len(m.name) > intake.MaxKeyBytes || len(m.unit) > intake.MaxKeyBytes {
		refusal = intake.ErrKeyTooLong
	}
	name := intake.FingerprintOf(m.name)
	m.fingerprint = d.target.Fingerprint.And(name).And(intake.FingerprintOf(m.unit)).And(intake.FingerprintOf(m.help)).
		And(intake.Fingerprint(m.kind)).And(bit(m.delta)).And(bit(m.monotonic))
	if scope, seen := d.scopeOf[name]; seen && scope == 0 {
		m.sharesName, m.fingerprint = true, m.fingerprint.And(intake.FingerprintOf(d.scope))
	}
	return refusal
}

func bit(set bool) intake.Fingerprint {
	if set {
		return 1
	}
	return 0
}

func (m *metric) readAggregation() *intake.Refusal {
	if m.data == nil || m.kind == gaugeKind || m.kind == summaryKind {
		return nil
	}
	var temporality uint64
	c := wire.Cursor{Rest: m.data}
	for c.Next() {
		switch c.Tag {
		case dataTemporality:
			temporality = c.Number
		case dataMonotonic:
			m.monotonic = c.Number != 0
		case dataPoints:
		default:
			skip(&c, m.kind)
		}
	}
	if m.delta = temporality == deltaTemporality; c.Refusal == nil && !m.delta && temporality != cumulativeTemporality {
		return errTemporality
	}
	return c.Refusal
}

// readPoints refuses each point with badMetric, unless that is nil. A bad metric without points counts as one.
func (d *decoder) readPoints(badMetric *intake.Refusal) {
	first := d.position
	c := wire.Cursor{Rest: d.metric.data}
	for c.Next() && !d.batch.Failed() {
		switch {
		case c.Tag.Number() != dataPoints.Number():
		case badMetric != nil:
			d.settle(badMetric)
		case c.Tag != dataPoints:
			d.settle(mistyped(d.metric.kind, c.Tag))
		case len(c.Bytes) > intake.MaxRecordBytes:
			d.settle(intake.ErrRecordTooLarge)
		default:
			refusal := d.addPoint(c.Bytes)
			if refusal == nil {
				d.addInfo(d.sample.Time)
			}
			d.settle(refusal)
		}
	}
	if c.Refusal != nil {
		d.settle(c.Refusal)
	} else if badMetric != nil && d.position == first {
		d.settle(badMetric)
	}
}

// addInfo adds a sample of target_info, unless one shortly before will do.
func (d *decoder) addInfo(time int64) {
	if !d.hasInfo || time >= d.infoTime && time < d.infoTime+infoInterval {
		return
	}
	d.infoTime = time
	if d.batch.AddSample(&intake.Point{Series: d.target.Fingerprint.And(0), Of: &d.target, Time: time, Value: 1}) != nil {
		d.hasInfo = false
		d.batch.Skip("target_info")
	}
}

// Describe spells out the series of the current part of the current point.
func (d *decoder) Describe(series *intake.Description) *intake.Refusal {
	m := &d.metric
	translated, typeName := m.types()
	if m.family == nil {
		namer := otlptranslator.NewMetricNamer("", otlptranslator.UnderscoreEscapingWithSuffixes)
		family, err := namer.Build(otlptranslator.Metric{Name: d.batch.Redacted(m.name), Unit: d.batch.Redacted(m.unit), Type: translated})
		if err != nil || len(m.name) == 0 {
			return errMetricName
		}
		m.family = []byte(family)
	}
	if refusal := d.readAttributes(); refusal != nil {
		return refusal
	}
	series.Attributes = append(series.Attributes, d.values.fields...)
	d.part.label(series, m.family, &d.item.text)
	d.target.Label(series)
	if m.sharesName {
		series.Label([]byte("otel_scope_name"), d.scope)
	}
	if !d.sample.Follows {
		unit := (&otlptranslator.UnitNamer{}).Build(d.batch.Redacted(m.unit))
		series.Metadata = event.Metadata{Name: m.family, Type: []byte(typeName), Unit: []byte(unit), Help: m.help}
	}
	return nil
}

// types returns the metric's type for the translation of its name, and in Prometheus's words.
func (m *metric) types() (otlptranslator.MetricType, string) {
	switch {
	case m.kind == sumKind && m.monotonic:
		return otlptranslator.MetricTypeMonotonicCounter, "counter"
	case m.kind == sumKind:
		return otlptranslator.MetricTypeNonMonotonicCounter, "gauge"
	case m.kind == histogramKind || m.kind == exponentialKind:
		return otlptranslator.MetricTypeHistogram, "histogram"
	case m.kind == summaryKind:
		return otlptranslator.MetricTypeSummary, "summary"
	}
	return otlptranslator.MetricTypeGauge, "gauge"
}
