package usage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	rowsForRates, rowsForDetails = 8_000, 24_000
	// A sample of large rows has fewer, and is cut off at four times this.
	sampleBytes = 16 << 20
	// Neighbours are taken together, since they are what a row is compressed with.
	runsPerSample = 48

	// A sample is drawn from a few stretches of time that hold about this many rows, however many there are.
	drawnFromRows, maxStretches = 4_000_000, 8
	// A small service gets a larger share of its rows, but no larger than would give this many if all had it.
	// That bounds the granules which are read.
	maxDrawnRows = 250_000
	// The smallest services beyond these are taken to have rows of average size.
	maxSampledServices = 200
)

var errSampleFull = errors.New("the sample is full")

// sample is runs of rows of each service.
type sample struct {
	byService map[string]*scale
	rows      float64 // that it stands for
}

// draw samples a project's rows on some days. keep, if not nil, is shown each once it has been weighed.
func (m *Meter) draw(ctx context.Context, s *stock, project control.Project, during days, wanted float64, keep func(*scale, clickhouse.Row)) (sample, error) {
	now, table := time.Now(), s.table()
	scope := query.NewScope(project.ID, nil, project.Retention.Of(table.Signal), now).WithBodies(nil, now.Add(-project.Retention.Of(table.Signal)))
	during.from = max(during.from, scope.From().Truncate(day).Unix())
	drawn, byDay, byService := sample{byService: map[string]*scale{}}, map[int64]float64{}, map[string]float64{}
	for _, c := range s.cellsOf(project.ID, during) {
		byDay[c.day], byService[c.service], drawn.rows = byDay[c.day]+c.rows, byService[c.service]+c.rows, drawn.rows+c.rows
	}
	if drawn.rows == 0 {
		return drawn, nil
	}
	scope = scope.Since(time.Unix(during.from, 0)).Before(time.Unix(slices.Max(slices.Collect(maps.Keys(byDay))), 0).Add(day))
	stretches, rows, err := m.stretches(ctx, s.holding, scope, byDay, drawn.rows)
	if err != nil || rows == 0 {
		return drawn, err
	}

	wanted = max(runsPerSample, min(wanted, sampleBytes/s.rowBytes()))
	b, columns := query.NewBuilder(table, scope, nil), storedColumns(table)
	// Steps of the golden ratio spread evenly over any pattern that repeats, as services do in the sort order.
	chosen := fmt.Sprintf("bitShiftRight(intDiv(_part_offset, %s) * 0x9e3779b97f4a7c15 + cityHash64(_part), 32) < %s",
		b.Uint(uint64(wanted/runsPerSample)), sharesSQL(b, byService, wanted, rows))
	var parts []string
	for _, stretch := range stretches {
		parts = append(parts, b.During(stretch))
	}
	statement := b.Statement("usage-sample", fmt.Sprintf("SELECT service, %s %s AND %s", selectList(columns), b.FromParted(table, query.And{}, parts), chosen))
	room, shared := 4*sampleBytes, sharedStreams(table, columns)
	err = m.reader.Read(ctx, scope.Lock(), statement, func(row clickhouse.Row) error {
		service := string(row.Text(0))
		if byService[service] == 0 {
			return nil // it has arrived since the count, or is one of too many
		}
		if drawn.byService[service] == nil {
			drawn.byService[service] = newScale(columns, shared, service, byService[service])
		}
		if drawn.byService[service].add(row.From(1)); keep != nil {
			keep(drawn.byService[service], row.From(1))
		}
		if room -= row.Bytes(); room < 0 {
			return errSampleFull
		}
		return nil
	})
	if err != nil && !errors.Is(err, errSampleFull) {
		return drawn, err
	}
	for _, service := range slices.Sorted(maps.Keys(drawn.byService)) {
		drawn.byService[service].compress(len(byDay))
	}
	return drawn, nil
}

// sharesSQL is the share of its rows that a row's service gives to a sample, out of 2³². That is its part of the
// wanted rows, or an equal part if that is more. It takes the services out of byService that give none.
func sharesSQL(b *query.Builder, byService map[string]float64, wanted, drawnFrom float64) string {
	services := slices.SortedFunc(maps.Keys(byService), func(a, b string) int { return cmp.Or(cmp.Compare(byService[b], byService[a]), cmp.Compare(a, b)) })
	total := 0.0
	for rank, service := range services {
		if total += byService[service]; rank >= maxSampledServices {
			delete(byService, service)
		}
	}
	services = services[:len(byService)]
	shares := make([]int64, len(services))
	for i, service := range services {
		equalPart := wanted / float64(len(services)) * total / byService[service]
		shares[i] = int64(min(1, min(max(wanted, equalPart), maxDrawnRows)/drawnFrom) * (1 << 32))
	}
	return fmt.Sprintf("transform(service, %s, %s, toInt64(0))", b.Texts(services), b.Ints(shares))
}

// stretches returns parts of scope that are spread evenly over its rows, and about how many they hold.
func (m *Meter) stretches(ctx context.Context, h holding, scope query.Scope, byDay map[int64]float64, total float64) (_ []query.Scope, rows float64, err error) {
	if total <= m.drawnFromRows {
		return []query.Scope{scope}, total, nil
	}
	chosen := spread(byDay)
	if h.Monthly { // and not sorted by time, so that one day costs as much to read as its month
		middle := time.Unix(chosen[len(chosen)/2], 0).UTC()
		month := middle.AddDate(0, 0, 1-middle.Day())
		for start, count := range byDay {
			if start >= month.Unix() && start < h.end(month.Unix()) {
				rows += count
			}
		}
		return []query.Scope{scope.Since(month).Before(month.AddDate(0, 1, 0))}, rows, nil
	}

	b, unit, unitSQL := query.NewBuilder(h.table(), scope, nil), time.Minute, schema.Minute.Name
	if h.table() == schema.Calls {
		unit, unitSQL = time.Hour, schema.HourSQL
	}
	var parts []string
	for _, start := range chosen {
		parts = append(parts, fmt.Sprintf("%[1]s >= %s AND %[1]s < %[3]s", unitSQL, b.Second(max(start, scope.From().Unix())), b.Second(h.end(start))))
	}
	byUnit := map[int64]float64{}
	statement := b.Statement("usage-times", fmt.Sprintf("SELECT %[1]s, count() %s GROUP BY %[1]s", unitSQL, b.FromParted(h.table(), query.And{}, parts)))
	err = m.reader.Read(ctx, scope.Lock(), statement, func(row clickhouse.Row) error {
		byUnit[row.Int(0)] = float64(row.Int(1))
		return nil
	})
	var found []query.Scope
	starts, next := slices.Sorted(maps.Keys(byUnit)), 0
	for _, first := range spread(byUnit) {
		at, _ := slices.BinarySearch(starts, first)
		next = max(next, at)
		for enough := rows + m.drawnFromRows/maxStretches; next < len(starts) && rows < enough; next++ {
			rows += byUnit[starts[next]]
		}
		found = append(found, scope.Since(time.Unix(first, 0)).Before(time.Unix(starts[next-1], 0).Add(unit)))
	}
	return found, rows, err
}

// spread returns up to maxStretches of the times, in order, with as many rows between each two.
func spread(rows map[int64]float64) (chosen []int64) {
	total, passed := 0.0, 0.0
	for _, count := range rows {
		total += count
	}
	step := total / maxStretches
	for _, start := range slices.Sorted(maps.Keys(rows)) {
		if int(passed/step+0.5) < int((passed+rows[start])/step+0.5) {
			chosen = append(chosen, start)
		}
		passed += rows[start]
	}
	return chosen
}

// storedColumns returns those of a table that take room, with the ones that migrations have added.
func storedColumns(table *schema.Table) []schema.Column {
	added := map[*schema.Table][]schema.Column{
		schema.Logs:   {schema.SourceTopic, schema.SourcePlace, schema.SourceReplay},
		schema.Errors: {schema.StackText, schema.Recurring},
	}
	return slices.DeleteFunc(slices.Concat(table.Columns, added[table]), func(c schema.Column) bool { return c.Computed != "" })
}

// selectList gives each column as text or as an integer.
func selectList(columns []schema.Column) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		switch list[i] = c.Name; {
		case c.Type == "UUID":
			list[i] = "reinterpretAsFixedString(" + c.Name + ")"
		case c.Type == "Float64":
			list[i] = "reinterpretAsInt64(" + c.Name + ")"
		case strings.HasPrefix(c.Type, "Array"):
			list[i] = "arrayStringConcat(" + c.Name + ")"
		}
	}
	return strings.Join(list, ", ")
}

func (s sample) rates() *rates {
	r, sampled := &rates{byService: map[string]size{}}, 0.0
	for service, weighed := range s.byService {
		r.byService[service] = weighed.total.times(1 / weighed.rows)
		r.usual, sampled = r.usual.plus(r.byService[service].times(weighed.of)), sampled+weighed.of
	}
	if sampled > 0 {
		r.usual = r.usual.times(1 / sampled)
	}
	return r
}
