// Package promql runs Prometheus's own tests of PromQL on Plimsoll's storage. It is a module of its own because they
// bring Prometheus's database with them.
package promql

import (
	"flag"
	"os"
	"path"
	"testing"

	"github.com/prometheus/prometheus/promql/promqltest"
	"github.com/prometheus/prometheus/storage"

	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/engine"
)

var withoutMemory = flag.Bool("without-memory", false, "answer every query from ClickHouse, which takes minutes")

// excluded gives the reason for each file of the suite that is not run.
var excluded = map[string]string{
	"start_timestamps.test": "start timestamps are not stored; Prometheus uses them only behind an experimental flag",
}

func TestMain(m *testing.M) {
	engine.RunIfChild()
	os.Exit(m.Run())
}

// suite runs the files side by side, since they mostly wait for inserts.
type suite struct{ *testing.T }

func (s suite) Run(name string, test func(*testing.T)) bool {
	return s.T.Run(path.Base(name), func(t *testing.T) {
		if reason, found := excluded[path.Base(name)]; found {
			t.Skip(reason)
		}
		t.Parallel()
		test(t)
	})
}

func TestPrometheusSuite(t *testing.T) {
	server := clickhousetest.Start(t)
	evaluator := promqltest.NewTestEngine(t, false, 0, promqltest.DefaultMaxSamplesPerQuery)
	promqltest.RunBuiltinTestsWithStorage(suite{t}, evaluator, func(t testing.TB) storage.Storage { return newProject(t, server) })
}
