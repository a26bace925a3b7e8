package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// Samples of days ago are in ClickHouse alone, of which a query with wide steps reads only parts.
func TestOldMetricsAtWideSteps(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	start := time.Now().Add(-72 * time.Hour).Truncate(time.Hour)
	var points []fields
	for minute := range 240 {
		points = append(points, numberAt(start.Add(time.Duration(minute)*time.Minute), minute, nil))
	}
	p.Do(metricsExport(p, gaugeOf("level", points...))).OK()
	at := func(minutes time.Duration) string { return seconds(start.Add(minutes * time.Minute).UnixMilli()) }
	waitAnswer(t, p, "sum(level)", numbers{"{}": 239}, "time="+at(240))

	for _, c := range []struct{ expr, lookback, want string }{
		{"level", "5m", "[67 127 187]"},
		{"level offset 20m", "5m", "[47 107 167]"},
		{"level @ " + at(30), "5m", "[30 30 30]"},
		{"level offset -3h", "30m", "[239]"},
		{"min_over_time(level[10m])", "5m", "[58 118 178]"},
		{"delta(level[10m] anchored)", "5m", "[10 10 10]"},
		{"level smoothed offset 30s", "5m", "[66.5 126.5 186.5]"},
		{"max_over_time(level[50m:20m])", "5m", "[60 120 180]"},
	} {
		var result harness.PromResult
		p.Prom("query_range", "query="+c.expr, "start="+at(67), "end="+at(200), "step=1h", "lookback_delta="+c.lookback).OK().PromData(&result)
		var values []any
		for _, series := range result.Result {
			for _, point := range series.Values {
				values = append(values, point[1])
			}
		}
		equal(t, c.expr, fmt.Sprint(values), c.want)
	}

	p.Set("/retention", fields{"metrics_days": 2})
	equal(t, "the level once it has expired", p.PromQL("level", "time="+at(240)), numbers{})
}
