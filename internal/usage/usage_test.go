package usage

import (
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/engine"
)

func TestMain(m *testing.M) {
	engine.RunIfChild()
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newMeter(t *testing.T) (*Meter, *clickhousetest.Server, control.Project) {
	server, store := clickhousetest.Start(t), must(control.Open(t.Context(), storetest.Location(t)))
	t.Cleanup(func() { _ = store.Close() })
	must(store.Bootstrap(t.Context(), "", ""))
	project, _ := store.Project(1)
	return NewMeter(server.Cluster, server.Reader, store, control.NewTally(store, prometheus.NewRegistry())), server, project
}

// The limits are lowered, so that a few rows are sampled as billions would be.
func TestManyRowsAreSampledFromStretches(t *testing.T) {
	m, server, project := newMeter(t)
	m.drawnFromRows, m.maxCountedSamples = 2000, 100
	const rows = 12_000
	fill := func(table, columns, values string, count int) {
		server.Exec(t, fmt.Sprintf(`INSERT INTO %s (project, service, minute, %s) SELECT 1, ['a', 'a', 'b'][number %% 3 + 1],
			toStartOfMinute(toDateTime(today(), 'UTC') - 60 - 20 * number) AS start, %s FROM numbers(%d)`, table, columns, values, count))
	}
	for signal, column := range map[string]string{"logs": "variables", "llm": "response_id", "activity": "message"} {
		columns, values := "time, "+column, "start, randomString(100)"
		if signal == "llm" { // every call has one, and it is stored uncompressed
			columns, values = columns+", id", values+", randomFixedString(16)"
		}
		fill(named(signal).table().Name, columns, values, rows)
		got := must(m.ofColumns(t.Context(), named(signal), project, allDays, 1))
		if got.Total.Rows != rows || got.SampledRows == 0 || signal != "activity" && got.SampledRows > rows/3 || math.Abs(float64(got.Rows[0].Bytes)/(100*rows)-1) > 0.1 {
			t.Errorf("the columns of %s, in which each row has 100 random bytes: %+v", signal, got)
		}
	}

	fill("log_events", "time", "start", 30)
	fill("metric_samples", "series, millisecond", "number % 3, number", 300)
	fill("metric_series", "series", "number", 3)
	usage, byService := must(m.ofProject(t.Context(), project, allDays)), map[string]int64{}
	for _, s := range usage.Services {
		byService[s.Signal+" "+s.Service] = s.Rows
	}
	if byService["logs b"] != rows/3+10 || byService["metrics a"] != 200 || usage.Approximate[len(usage.Approximate)-1] != "rows of metrics" {
		t.Errorf("after more logs, and with samples shared out by series: %v, of which %v are approximate", byService, usage.Approximate)
	}
}
