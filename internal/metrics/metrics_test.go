package metrics_test

import (
	"math"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"

	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/metrics"
	"github.com/plimsoll/plimsoll/internal/metrics/metricstest"
	"github.com/plimsoll/plimsoll/internal/query"
)

func TestMain(m *testing.M) {
	engine.RunIfChild()
	os.Exit(m.Run())
}

// The tests share one engine, and each has projects of its own.
func TestMetrics(t *testing.T) {
	server := clickhousetest.Start(t)
	for name, test := range map[string]func(*testing.T, *node){
		"values keep their bits":               valuesKeepTheirBits,
		"copies count once":                    copiesCountOnce,
		"deltas are added up":                  deltasAreAddedUp,
		"deltas of histograms are added up":    histogramDeltasAreAddedUp,
		"a rate of deltas is that of totals":   rateOfDeltasIsThatOfTotals,
		"wide steps skip the samples between":  wideStepsSkipSamples,
		"matchers mean the same everywhere":    matchersMeanTheSame,
		"reads keep to their scope":            readsKeepToTheirScope,
		"too much is refused":                  tooMuchIsRefused,
		"the latest metadata counts":           latestMetadataCounts,
		"recent samples need no query":         recentSamplesNeedNoQuery,
		"a flood evicts only its own":          floodEvictsOnlyItsOwn,
		"refused frames are set aside alone":   refusedFramesAreSetAside,
		"any history reads as a plain list":    anyHistoryReadsAsAList,
		"a refill brings back every kind":      refillBringsBackEveryKind,
		"arrivals during a refill are kept":    arrivalsDuringRefillAreKept,
		"a refill shares the memory":           refillSharesTheMemory,
		"loading and reading may overlap":      readingWhileLoading,
		"an uncertain insert is simply redone": uncertainInsertIsRedone,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newNode(server, 1<<30))
		})
	}
}

type sample = metricstest.Sample

const (
	minute = 60_000
	hour   = 60 * minute
)

// now is early enough for times to be short in the tests, and the day before it is in memory.
var now = time.UnixMilli(25 * hour)

var lastProject atomic.Uint32

// node is one run of Plimsoll, and a project.
type node struct {
	*clickhousetest.Server
	project event.ProjectID
	sink    *metrics.Sink
	recent  *metrics.Recent
}

func newNode(server *clickhousetest.Server, memory int) *node {
	n := &node{Server: server, project: event.ProjectID(lastProject.Add(1))}
	n.restart(memory)
	return n
}

func (n *node) restart(memory int) {
	n.recent = metrics.NewRecent(memory, func() time.Time { return now })
	n.sink = metrics.NewSink(n.Writer, n.recent)
}

func (n *node) load(t testing.TB, samples ...sample) {
	t.Helper()
	metricstest.Load(t, n.sink, metricstest.NewFrame(n.project, samples...))
}

func (n *node) scope(services ...string) query.Scope {
	return query.NewScope(n.project, services, math.MaxInt64, time.Now())
}

// ways are reads with and without the memory of recent samples.
func (n *node) ways(scope query.Scope) map[string]storage.Queryable {
	return map[string]storage.Queryable{
		"with memory":    metrics.NewStore(n.Reader, n.recent).Queryable(scope),
		"without memory": metrics.NewStore(n.Reader, nil).Queryable(scope),
	}
}

func (n *node) expect(t *testing.T, scope query.Scope, hints *storage.SelectHints, want ...string) {
	t.Helper()
	for way, from := range n.ways(scope) {
		if got := metricstest.Select(t, from, hints); !slices.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", way, got, want)
		}
	}
}

func named(name string, pairs ...string) labels.Labels {
	return labels.FromStrings(append(pairs, event.NameLabel, name)...)
}
