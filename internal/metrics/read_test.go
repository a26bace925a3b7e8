package metrics_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/storage"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/metrics"
	"github.com/plimsoll/plimsoll/internal/metrics/metricstest"
)

func valuesKeepTheirBits(t *testing.T, n *node) {
	want := `{__name__="x"}`
	var samples []sample
	for i, value := range []float64{
		0, math.Copysign(0, -1), 0.1, math.MaxFloat64, math.SmallestNonzeroFloat64, math.Inf(-1), 1<<53 + 2,
		math.Float64frombits(event.StaleBits), math.NaN(), math.Float64frombits(0xfff8000000000123),
	} {
		samples = append(samples, sample{Labels: named("x"), Time: int64(2*hour + i), Value: value})
		want += fmt.Sprintf(" %d=%s", 2*hour+i, metricstest.Spell(value))
	}
	n.load(t, samples...)
	n.expect(t, n.scope(), nil, want)
}

func deltasAreAddedUp(t *testing.T, n *node) {
	delta := func(time int64, value float64, id uint32) sample {
		return sample{Labels: named("x"), Time: time, Value: value, Delta: id}
	}
	n.load(t, delta(0, 100, 1), delta(25*hour, 7, 4), delta(2*hour, 5, 2), delta(2*hour, 5, 3), delta(3*hour, math.NaN(), 5))
	n.load(t, delta(0, 100, 1), delta(2*hour, 5, 2)) // resent
	n.expect(t, n.scope(), nil, `{__name__="x"} 0=100 7200000=110 10800000=NaN(7ff8000000000001) 90000000=117`)
	n.expect(t, n.scope(), &storage.SelectHints{Start: 24 * hour, End: 26 * hour}, `{__name__="x"} 90000000=117`)
	// What has expired adds nothing.
	n.expect(t, n.scope().Since(time.UnixMilli(1)), &storage.SelectHints{Start: 24 * hour, End: 26 * hour}, `{__name__="x"} 90000000=17`)
}

func histogramDeltasAreAddedUp(t *testing.T, n *node) {
	delta := func(time int64, id uint32, schema, index int32) sample { // one observation
		return sample{Labels: named("x"), Time: time, Delta: id, Histogram: &histogram.FloatHistogram{
			Schema: schema, Count: 1, Sum: 3, PositiveSpans: []histogram.Span{{Offset: index, Length: 1}}, PositiveBuckets: []float64{1},
		}}
	}
	for range 2 {
		n.load(t, delta(2*hour, 1, 0, 2), delta(2*hour, 2, 0, 2), delta(3*hour, 3, 1, 4), delta(4*hour, 4, 0, 1))
	}
	const last = "14400000={count:4, sum:12, (1,2]:1, (2,4]:3}"
	n.expect(t, n.scope(), nil, `{__name__="x"} 7200000={count:2, sum:6, (2,4]:2} 10800000={count:3, sum:9, (2,4]:3} `+last)
	n.expect(t, n.scope(), &storage.SelectHints{Start: 4 * hour, End: 5 * hour}, `{__name__="x"} `+last)
}

func rateOfDeltasIsThatOfTotals(t *testing.T, n *node) {
	var samples []sample
	total := 0.0
	for i, value := range []float64{10, 10, 10, 10, 10, 10, 0, 0, 10, 10, 10, 10} {
		at := int64(2*hour + i*minute)
		total += value
		samples = append(samples, sample{Labels: named("deltas"), Time: at, Value: value, Delta: 1}, sample{Labels: named("totals"), Time: at, Value: total})
	}
	n.load(t, samples...)
	evaluator := promql.NewEngine(promql.EngineOpts{MaxSamples: 1000, Timeout: time.Minute})
	for way, from := range n.ways(n.scope()) {
		for _, format := range []string{"increase(%s[5m])", "irate(%s[5m])", "+%s * 1", "max_over_time(%s[2m])"} {
			var answers []string
			for _, name := range []string{"deltas", "totals"} {
				q, err := evaluator.NewInstantQuery(t.Context(), from, nil, fmt.Sprintf(format, name), time.UnixMilli(2*hour+11*minute+1))
				if err != nil {
					t.Fatal(err)
				}
				answers = append(answers, q.Exec(t.Context()).String())
			}
			if answers[0] != answers[1] || !strings.HasPrefix(answers[0], "{} => ") {
				t.Errorf("%s, %s of deltas and of totals: %q", way, format, answers)
			}
		}
	}
}

func wideStepsSkipSamples(t *testing.T, n *node) {
	frame := metricstest.NewFrame(n.project)
	for i := range int64(120) {
		frame.Add(sample{Labels: named("gauge"), Time: i * minute, Value: float64(i)})
	}
	metricstest.Load(t, n.sink, frame.Add(sample{Labels: named("deltas"), Time: 30 * minute, Value: 1, Delta: 1}))
	// Two minutes before each hour, and the minute before those. The first is cut by the scope.
	hints := &storage.SelectHints{Start: -2*minute + 1, End: 2 * hour, Step: hour, Range: 2 * minute}
	want := []string{`{__name__="deltas"} 1800000=1`, `{__name__="gauge"} 0=0 3480000=58 3540000=59 3600000=60 7080000=118 7140000=119`}
	if got := metricstest.Select(t, metrics.NewStore(n.Reader, nil).Stepwise(n.scope()), hints); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// Prometheus's own matchers are the oracle for the SQL.
func matchersMeanTheSame(t *testing.T, n *node) {
	all := []labels.Labels{
		named("a"), named("a", "Zone", "eu", "k", "v"), named("a", "k", "line\nbreak"), named("ab", "k", `it's \ "quoted"`),
		named("b", "k", "Größe"), named("b", "k", "vv", "dotted.name", "1"), named("c.d", "k", "V"),
	}
	slices.SortFunc(all, labels.Compare)
	frame := metricstest.NewFrame(n.project)
	for _, series := range all {
		frame.Add(sample{Labels: series, Time: 2 * hour})
	}
	metricstest.Load(t, n.sink, frame)
	for _, selector := range []string{
		`a`, `{"c.d"}`, `a{k=""}`, `a{k!=""}`, `{k="it's \\ \"quoted\""}`, `{k=~"v"}`, `{k=~"v|V|none"}`, `{k=~"(?i)v+"}`, `{k=~"line.break"}`,
		`{k=~"Gr..e"}`, `{k=~"Größé?e.*"}`, `{k=~"(?i)GRÖßE"}`, `{__name__=~"a|b|a",k!~"v.*"}`, `{__name__=~".+",k=~"|v"}`, `{__name__=~"a.*",__name__!="ab"}`, `{"dotted.name"="1"}`, `none`,
	} {
		matchers, err := parser.NewParser(parser.Options{}).ParseMetricSelector(selector)
		if err != nil {
			t.Fatal(err)
		}
		var series, names, values []string
		for _, candidate := range all {
			if !slices.ContainsFunc(matchers, func(m *labels.Matcher) bool { return !m.Matches(candidate.Get(m.Name)) }) {
				series, values = append(series, candidate.String()), append(values, candidate.Get("k"))
				candidate.Range(func(l labels.Label) { names = append(names, l.Name) })
			}
		}
		want := fmt.Sprintf("%q %q %q", series, distinct(names), distinct(values))
		for way, from := range n.ways(n.scope().Since(time.UnixMilli(2 * hour))) {
			series := metricstest.Select(t, from, &storage.SelectHints{End: math.MaxInt64, Func: "series"}, matchers...)
			if got := fmt.Sprintf("%q %q %q", series, labelsIn(t, from, "", nil, matchers...), labelsIn(t, from, "k", nil, matchers...)); got != want {
				t.Errorf("%s %s:\n got %s\nwant %s", selector, way, got, want)
			}
		}
	}
	for way, from := range n.ways(n.scope()) {
		if got := labelsIn(t, from, event.NameLabel, &storage.LabelHints{Limit: 3}); !slices.Equal(got, []string{"a", "ab", "b"}) {
			t.Errorf("%s, the first names are %q", way, got)
		}
	}
	for way, from := range n.ways(n.scope().Since(time.UnixMilli(3 * hour))) {
		if got := labelsIn(t, from, event.NameLabel, nil); len(got) > 0 {
			t.Errorf("%s, an hour after their last samples there are still %q", way, got)
		}
	}
}

func distinct(texts []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(texts))), func(text string) bool { return text == "" })
}

// labelsIn returns the values of a label, or without one the names of all.
func labelsIn(t *testing.T, from storage.Queryable, name string, hints *storage.LabelHints, matchers ...*labels.Matcher) (texts []string) {
	t.Helper()
	querier, err := from.Querier(math.MinInt64, math.MaxInt64)
	if err == nil && name == "" {
		texts, _, err = querier.LabelNames(t.Context(), hints, matchers...)
	} else if err == nil {
		texts, _, err = querier.LabelValues(t.Context(), name, hints, matchers...)
	}
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

func readsKeepToTheirScope(t *testing.T, n *node) {
	neighbour := newNode(n.Server, 0).project
	metricstest.Load(t, n.sink,
		metricstest.NewFrame(neighbour, sample{Labels: named("shared"), Service: "web", Time: 2*hour + 2, Value: 9}, sample{Labels: named("foreign"), Service: "web", Time: 2 * hour}),
		metricstest.NewFrame(n.project,
			sample{Labels: named("shared"), Service: "web", Time: 2*hour + 1, Value: 1},
			sample{Labels: named("shared"), Service: "payroll", Time: 2 * hour, Value: 2},
			sample{Labels: named("salary", "who", "all"), Service: "payroll", Time: 2 * hour, Value: 3}))
	n.expect(t, n.scope(), nil, `{__name__="salary", who="all"} 7200000=3`, `{__name__="shared"} 7200000=2 7200001=1`)
	n.expect(t, n.scope("web"), nil, `{__name__="shared"} 7200001=1`)
	n.expect(t, n.scope([]string{}...), nil)
	n.expect(t, n.scope().Since(time.UnixMilli(2*hour).Add(1)), nil, `{__name__="shared"} 7200001=1`)
	n.expect(t, n.scope("payroll").Before(time.UnixMilli(2*hour)), nil)
	for way, from := range n.ways(n.scope("web")) {
		if got := fmt.Sprint(labelsIn(t, from, "", nil), labelsIn(t, from, event.NameLabel, nil), labelsIn(t, from, "who", nil)); got != "[__name__] [shared] []" {
			t.Errorf("%s, a member for one service is told of %s", way, got)
		}
	}
}

func tooMuchIsRefused(t *testing.T, n *node) {
	frame := metricstest.NewFrame(n.project)
	for i := range 1000 {
		frame.Add(sample{Labels: named("x"), Time: int64(i), Value: math.Sqrt(float64(i))})
	}
	metricstest.Load(t, n.sink, frame)
	for room, want := range map[int64]error{10: metrics.ErrTooMuch, 1000: metrics.ErrTooMuch, 20_000: nil} { // for nothing, the labels, and all
		querier, err := n.ways(n.scope())["without memory"].Querier(0, hour)
		if err != nil {
			t.Fatal(err)
		}
		metrics.LeaveRoom(querier, room)
		if set := querier.Select(t.Context(), false, nil); !errors.Is(set.Err(), want) || set.Next() != (want == nil) {
			t.Errorf("with room for %d bytes: %v", room, set.Err())
		}
	}
}

func latestMetadataCounts(t *testing.T, n *node) {
	describe := func(f *metricstest.Frame, name, help string) *metricstest.Frame {
		f.AppendMetadata(&event.Metadata{Name: []byte(name), Type: []byte("histogram"), Unit: []byte("seconds"), Help: []byte(help)})
		return f
	}
	first := metricstest.NewFrame(n.project, sample{Labels: named("wait_bucket"), Service: "web"}, sample{Labels: named("pay_count"), Service: "payroll"})
	metricstest.Load(t, n.sink, describe(describe(first, "wait", "old"), "pay", "secret"), describe(metricstest.NewFrame(newNode(n.Server, 0).project), "foreign", ""))
	metricstest.Load(t, n.sink, describe(describe(first.Next(), "wait", "newer"), "wait", "newest"))
	for want, services := range map[string][]string{
		"[{pay histogram seconds secret} {wait histogram seconds newest}]": nil, "[{wait histogram seconds newest}]": {"web"},
	} {
		if got, err := metrics.NewStore(n.Reader, n.recent).Metadata(t.Context(), n.scope(services...)); fmt.Sprint(got) != want || err != nil {
			t.Errorf("a member for %q gets %v, with %v", services, got, err)
		}
	}
}
