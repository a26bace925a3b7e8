package promapi

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/storage"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
)

var errTooMuch = errors.New("select less")

// failingEngine can evaluate only what selects nothing.
func failingEngine(cause error) *Engine {
	querier := &storage.MockQuerier{SelectMockFunction: func(bool, *storage.SelectHints, ...*labels.Matcher) storage.SeriesSet {
		return storage.ErrSeriesSet(cause)
	}}
	return New(Config{
		Stored:  func(query.Scope) storage.Queryable { return &storage.MockQueryable{MockQuerier: querier} },
		TooMuch: errTooMuch, Reader: clickhouse.NewReader(clickhouse.Endpoint{}, clickhouse.ReadLimits{Timeout: time.Minute}),
	})
}

func TestCheck(t *testing.T) {
	engine := failingEngine(nil)
	for expr, want := range map[string]string{
		`sum by (job) (rate(up[5m])) > 1`: "<nil>",
		`1 + 1`:                           "<nil>",
		`{"http.route"="/", job=~"` + strings.Repeat("a|", 50_000) + `b"}`: "<nil>",
		``:                           "line 1, column 1: no expression found in input",
		"up{a=\"ééé\"} +\n  nope(1)": `line 2, column 3: unknown function with name "nope"`,
		`up{a="ééé"} up`:             `line 1, column 13: unexpected identifier "up"`,
		`info(up)`:                   `line 1, column 1: function "info" is not enabled`,
		`rate(up)`:                   "line 1, column 6: expected type range vector",
		`up{a=~"("}`:                 "line 1, column 4: error parsing regexp",
		` up[5m]`:                    "line 1, column 2: this is a range vector",
		`"up"`:                       "line 1, column 1: this is a string",
		strings.Repeat("(", 100_000): "line 1, column 4001: the expression has more than 4000",
		strings.Repeat("a", 300_000): "line 1, column 1: the expression is longer than 256 KiB",
	} {
		if got := fmt.Sprint(engine.Check(expr)); !strings.HasPrefix(got, want) {
			t.Errorf("%.50q: got %s, want %s", expr, got, want)
		}
	}
}

func TestPlainResults(t *testing.T) {
	engine, at := failingEngine(nil), time.Unix(100, 0).UTC()
	got, err := engine.Instant(t.Context(), query.Scope{}, "time()", at)
	if want := []explore.Series{{Labels: map[string]string{}, Points: []explore.Point{{Time: at, Value: 100}}}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("a number is %v, %v", got, err)
	}
	got, err = engine.Range(t.Context(), query.Scope{}, `label_replace(vector(time()), "a", "b", "", "") != 101`, at, at.Add(2*time.Second), time.Second)
	points := []explore.Point{{Time: at, Value: 100}, {Time: at.Add(2 * time.Second), Value: 102}}
	if want := []explore.Series{{Labels: map[string]string{"a": "b"}, Points: points}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("a series with a gap is %v, %v", got, err)
	}
}

// An alert must tell a rule that is wrong from a ClickHouse that is down.
func TestWhoseFaultAnErrorIs(t *testing.T) {
	for _, c := range []struct {
		expr    string
		cause   error
		invalid bool
	}{
		{"sum(rate(up[5m]))", clickhouse.ErrUnavailable, false},
		{"up", errors.New("unheard of"), false},
		{"up", errTooMuch, true},
		{"up +", nil, true},
		{`"text"`, nil, true},
		{`label_replace(vector(1), "a", "b", "c", "(")`, nil, true},
	} {
		_, err := failingEngine(c.cause).Instant(t.Context(), query.Scope{}, c.expr, time.Now())
		if _, invalid := errors.AsType[explore.InvalidError](err); invalid != c.invalid || !invalid && !errors.Is(err, c.cause) {
			t.Errorf("%s, where storage says %v: got %#v", c.expr, c.cause, err)
		}
	}
}

// Whichever instants are asked for, a counter is at each what the events' minutes say, and exact at the ends.
func TestAGridCountsAsEveryMinuteWould(t *testing.T) {
	const minute, length = 60_000, 5 * 3600_000
	random := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		unit := []int64{1, 15_000, minute, 60 * minute}[random.IntN(4)]
		instants := make([]int64, 1+random.IntN(30))
		for i := range instants {
			instants[i] = roundDown(random.Int64N(length), unit)
		}
		g := newGrid(instants, 0)
		first, last := g.instants[0], g.instants[len(g.instants)-1]
		counted, want := make([]float64, g.cells()), make([]float64, len(g.instants))
		for range 200 {
			at := random.Int64N(length)
			if at < first || at >= last {
				continue
			}
			counted[g.cellOf(roundDown(at, g.unit.Milliseconds())/1000)]++
			from, to := max(first, roundDown(at, minute)), min(last, roundDown(at, minute)+minute)
			for i, instant := range g.instants {
				want[i] += min(1, max(0, float64(instant-from)/float64(to-from)))
			}
		}
		for i, got := range g.accumulate(counted) {
			if math.Abs(got-want[i]) > 1e-9 {
				t.Fatalf("at %d of %+v the counter is %v, want %v", g.instants[i], g, got, want[i])
			}
		}
	}
}

func BenchmarkEncode(b *testing.B) {
	random, matrix := rand.New(rand.NewPCG(1, 0)), make(promql.Matrix, 200)
	for i := range matrix {
		matrix[i].Metric = labels.FromStrings("job", "cart", "instance", fmt.Sprint("10.0.0.", i))
		for step := range int64(240) {
			matrix[i].Floats = append(matrix[i].Floats, promql.FPoint{T: 1_800_000_000_000 + 15_000*step, F: random.ExpFloat64()})
		}
	}
	out := encoder{writer: io.Discard}
	b.ReportAllocs()
	for b.Loop() {
		out.result(matrix)
		out.flush()
	}
}
