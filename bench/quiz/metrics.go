package quiz

import (
	"errors"
	"fmt"
	"math"
	"net/url"

	"github.com/plimsoll/plimsoll/bench/corpus"
)

// The paths of Prometheus's API that take an expression.
const (
	InstantPath = "query"
	RangePath   = "query_range"
)

// SeriesField tells the records of an answer in PromQL apart: it has a point's labels and time, or a label's value.
const SeriesField = "series"

// PromQL asks an expression at one of the paths.
func PromQL(name, path, expr string) Query {
	return Query{Name: name, Plimsoll: PlimsollRequest{path, url.Values{"query": {expr}}}}
}

// Dashboard is what a dashboard of a corpus.Fleet asks.
func Dashboard() []Query {
	job, instance := fmt.Sprintf("job=%q", corpus.FleetJob(0)), fmt.Sprintf("instance=%q", corpus.FleetInstance(0))
	return []Query{
		PromQL("memory of a job's instances", RangePath, "process_resident_memory_bytes{"+job+"}"),
		PromQL("CPU of an instance, by mode", RangePath, "sum by (mode) (rate(node_cpu_seconds_total{"+instance+"}[1m]))"),
		PromQL("error ratio of a job", RangePath, "sum(rate(http_requests_total{"+job+`,code=~"5.."}[5m])) / sum(rate(http_requests_total{`+job+"}[5m]))"),
		PromQL("p95 of a job, by route", RangePath, "histogram_quantile(0.95, sum by (le, route) (rate(http_request_duration_seconds_bucket{"+job+"}[5m])))"),
		PromQL("busy CPU of every instance", RangePath, `1 - avg by (instance) (rate(node_cpu_seconds_total{mode="idle"}[1m]))`),
		PromQL("requests of every job", RangePath, "sum by (job) (rate(http_requests_total[5m]))"),
		PromQL("targets that are up, now", InstantPath, "sum by (job) (up)"),
		PromQL("ten routes with most errors in an hour", InstantPath, `topk(10, sum by (job, route) (increase(http_requests_total{code="500"}[1h])))`),
		PromQL("p99 of every job, now", InstantPath, "histogram_quantile(0.99, sum by (le, job) (rate(http_request_duration_seconds_bucket[5m])))"),
		{Name: "instances of a job, for a variable", Plimsoll: PlimsollRequest{"label/instance/values", url.Values{"match[]": {"up{" + job + "}"}}}},
		{Name: "names of all metrics", Plimsoll: PlimsollRequest{"label/__name__/values", url.Values{}}},
	}
}

// PointTolerance is the share by which two values may differ, having been summed in another order.
const PointTolerance = 1e-9

// SamePoints fails unless two answers in PromQL are the same, and say something.
func SamePoints(got, want []Record) error {
	if len(want) == 0 {
		return errors.New("the answer is empty")
	}
	if len(got) != len(want) {
		return fmt.Errorf("the answer has %d points, and the peer's %d", len(got), len(want))
	}
	wanted := map[string]Record{}
	for _, record := range want {
		wanted[record[SeriesField]] = record
	}
	for _, record := range got {
		other := wanted[record[SeriesField]]
		delete(wanted, record[SeriesField])
		if other == nil {
			return fmt.Errorf("the peer's answer lacks %s", record[SeriesField])
		} else if record[ValueField] == other[ValueField] {
			continue
		}
		a, errA := record.Value()
		b, errB := other.Value()
		if near := math.Abs(a-b) <= PointTolerance*math.Min(math.Abs(a), math.Abs(b)); errA != nil || errB != nil || !near {
			return fmt.Errorf("%s is %s, and the peer's %s", record[SeriesField], record[ValueField], other[ValueField])
		}
	}
	return nil
}
