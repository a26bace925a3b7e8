package metrics

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
	"unsafe"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	day = 24 * time.Hour
	// A longer list would rule out too few granules to be worth planning with.
	maxListedTargets = 2000

	selectSeries = "SELECT series, metric, name, label_names, label_values, target"
	// The driver reads arrays in bulk, and strings one by one, empty or not.
	selectSamples = "SELECT series, toUInt32(minute), millisecond, bits, delta, reinterpret(histogram, 'Array(UInt8)') "
)

// seriesOf returns a statement on the matching series that may have samples in scope. finish puts SQL around FROM and WHERE.
// A row tells only the last hour of its day, so it also passes if all its samples are later on the scope's last day.
func seriesOf(scope query.Scope, matchers []*labels.Matcher, purpose string, finish func(b *query.Builder, where string) string) clickhouse.Statement {
	b := query.NewBuilder(schema.MetricSeries, scope, nil)
	condition := fmt.Sprintf("minute >= %s AND minute < %s",
		b.Second(scope.From().Truncate(time.Hour).Unix()), b.Second(scope.To().Add(day-1).Truncate(day).Unix()))
	if ids, known := metricsOf(matchers); known {
		condition += " AND metric IN " + b.Ints(ids)
	}
	for _, m := range matchers {
		condition += " AND " + matcherSQL(b, m)
	}
	return b.Statement(purpose, finish(b, b.FromParted(schema.MetricSeries, query.And{}, []string{condition})))
}

// namesOf returns the only names that a matching series can have, if the matchers list them.
func namesOf(matchers []*labels.Matcher) []string {
	for _, m := range matchers {
		switch {
		case m.Name == event.NameLabel && m.Type == labels.MatchEqual:
			return []string{m.Value}
		case m.Name == event.NameLabel && m.Type == labels.MatchRegexp && len(m.SetMatches()) > 0:
			return slices.Compact(slices.Sorted(slices.Values(m.SetMatches())))
		}
	}
	return nil
}

func metricsOf(matchers []*labels.Matcher) (ids []int64, known bool) {
	for _, name := range namesOf(matchers) {
		ids = append(ids, int64(event.MetricID([]byte(name))))
	}
	return ids, ids != nil
}

// labelSQL is empty for a series without the label.
func labelSQL(b *query.Builder, name string) string {
	if name == event.NameLabel {
		return schema.MetricName.Name
	}
	return fmt.Sprintf("label_values[indexOf(label_names, %s)]", b.Text(name))
}

func matcherSQL(b *query.Builder, m *labels.Matcher) (condition string) {
	switch label := labelSQL(b, m.Name); {
	case m.Type == labels.MatchEqual || m.Type == labels.MatchNotEqual:
		condition = label + " = " + b.Text(m.Value)
	case len(m.SetMatches()) > 0:
		condition = label + " IN " + b.Texts(m.SetMatches())
	default:
		condition = fmt.Sprintf("match(%s, %s)", label, b.Text(query.RegexpFlags+"^(?s:"+m.Value+")$"))
	}
	if m.Type == labels.MatchNotEqual || m.Type == labels.MatchNotRegexp {
		return "NOT (" + condition + ")"
	}
	return condition
}

// storedSeries returns the matching series that may have samples in a period, without those.
func (q *querier) storedSeries(ctx context.Context, p period, matchers []*labels.Matcher) (found []series, err error) {
	statement := seriesOf(q.during(p), matchers, "series", func(_ *query.Builder, where string) string {
		return selectSeries + " " + where + " LIMIT 1 BY series"
	})
	var builder labels.ScratchBuilder
	err = q.reader.Read(ctx, q.scope.Lock(), statement, func(row clickhouse.Row) error {
		builder.Reset()
		builder.Add(event.NameLabel, string(row.Text(2)))
		values := row.Texts(4)
		for i, name := range row.Texts(3) {
			builder.Add(string(name), string(values[i]))
		}
		builder.Sort()
		found = append(found, series{id: seriesIDOf(row), labels: builder.Labels()})
		return q.hold(int(unsafe.Sizeof(series{})) + int(builder.Labels().ByteSize()))
	})
	return found, err
}

// seriesIDOf reads a row of selectSeries.
func seriesIDOf(row clickhouse.Row) event.SeriesID {
	return event.SeriesID{Hash: uint64(row.Int(0)), Metric: uint32(row.Int(1)), Target: uint16(row.Int(5))}
}

// sampleRows is a block of selectSamples.
type sampleRows struct {
	hashes, bits           []uint64
	hours, offsets, deltas []uint32
	histograms             clickhouse.ByteArrays
}

func sampleRowsOf(columns clickhouse.Columns) sampleRows {
	return sampleRows{
		hashes: clickhouse.Values[uint64](columns, 0), hours: clickhouse.Values[uint32](columns, 1), offsets: clickhouse.Values[uint32](columns, 2),
		bits: clickhouse.Values[uint64](columns, 3), deltas: clickhouse.Values[uint32](columns, 4), histograms: columns.Bytes(5),
	}
}

func (r *sampleRows) point(i int) point {
	return point{time: int64(r.hours[i])*1000 + int64(r.offsets[i]), bits: r.bits[i], delta: r.deltas[i]}
}

func samplesDuring(b *query.Builder, p period) string {
	return fmt.Sprintf("minute >= %s AND minute <= %s AND %s BETWEEN %s AND %s",
		b.Second(event.HourOf(p.first)/1000), b.Second(p.last/1000), schema.SampleMillis, b.Int(p.first), b.Int(p.last))
}

// samplesOf returns a statement on the samples of some series. finish puts SQL around FROM and WHERE.
func samplesOf(scope query.Scope, wanted []series, purpose string, finish func(b *query.Builder, where string) string) clickhouse.Statement {
	block := clickhouse.NewBlock(&schema.Table{Name: "wanted"})
	hashes, metrics, targets := clickhouse.NewNumbers[uint64](block, schema.SeriesHash), map[int64]bool{}, map[int64]bool{}
	block.Rows = len(wanted)
	for i, s := range wanted {
		hashes.Set(i, s.id.Hash)
		metrics[int64(s.id.Metric)], targets[int64(s.id.Target)] = true, true
	}
	b := query.NewBuilder(schema.MetricSamples, scope, nil)
	condition := fmt.Sprintf("metric IN %s AND series IN wanted AND %s", b.Ints(slices.Collect(maps.Keys(metrics))), samplesDuring(b, periodOf(scope)))
	if len(targets) <= maxListedTargets {
		condition += " AND target IN " + b.Ints(slices.Collect(maps.Keys(targets)))
	}
	statement := b.Statement(purpose, finish(b, b.FromParted(schema.MetricSamples, query.And{}, []string{condition})))
	statement.With = block
	return statement
}

// withSamples returns those of wanted that have samples in a period, with them.
func (q *querier) withSamples(ctx context.Context, p period, w windows, wanted []series) ([]series, error) {
	if len(wanted) == 0 {
		return nil, nil
	}
	statement := samplesOf(q.during(p), wanted, "samples", func(b *query.Builder, where string) string {
		if w != (windows{}) {
			where += fmt.Sprintf(" AND (delta != 0 OR (%s - %s) %% %s < %s)", schema.SampleMillis, b.Int(w.origin), b.Int(w.step), b.Int(w.width))
		}
		return selectSamples + where
	})
	byHash := make(map[uint64]*series, len(wanted))
	for i := range wanted {
		byHash[wanted[i].id.Hash] = &wanted[i]
	}
	var scratch []byte
	err := q.reader.ReadColumns(ctx, q.scope.Lock(), statement, func(columns clickhouse.Columns) error {
		rows, size := sampleRowsOf(columns), 0
		hashes, hours := rows.hashes, rows.hours
		// A chunk is rows of one series and hour that came together. ClickHouse reads its parts in any order.
		for i := 0; i < len(hashes); {
			s, hour, e := byHash[hashes[i]], hours[i], encoder{}
			c := chunk{earliest: rows.point(i).time, latest: p.last}
			for scratch = scratch[:0]; i < len(hashes) && hashes[i] == s.id.Hash && hours[i] == hour; i++ {
				sample := rows.point(i)
				scratch, c.earliest = e.append(scratch, sample, rows.histograms.At(i)), min(c.earliest, sample.time)
				s.deltas = s.deltas || sample.delta != 0
			}
			c.encoded = bytes.Clone(scratch)
			s.chunks, size = append(s.chunks, c), size+c.size()
		}
		return q.hold(size)
	})
	for _, s := range wanted {
		slices.SortFunc(s.chunks, func(a, b chunk) int { return cmp.Compare(a.earliest, b.earliest) })
	}
	return slices.DeleteFunc(wanted, func(s series) bool { return s.chunks == nil }), err
}
