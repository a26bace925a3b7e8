package harness

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/programtest"
)

// PromResult is the data of a query that gives a vector or a matrix.
type PromResult struct {
	ResultType string
	Result     []PromSeries
}

// PromSeries has a Value or a Histogram in a vector, and lists of them in a matrix.
type PromSeries struct {
	Metric             map[string]string
	Value, Histogram   [2]any
	Values, Histograms [][2]any
}

// Name spells the series' labels as a selector would.
func (s PromSeries) Name() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(s.Metric)) {
		if name != "__name__" {
			pairs = append(pairs, fmt.Sprintf("%s=%q", name, s.Metric[name]))
		}
	}
	return s.Metric["__name__"] + "{" + strings.Join(pairs, ",") + "}"
}

// PromPoint reads a pair of a time and a number.
func PromPoint(t *testing.T, pair [2]any) (milliseconds int64, value float64) {
	t.Helper()
	seconds, err := pair[0].(json.Number).Float64()
	Check(t, err)
	value, err = strconv.ParseFloat(pair[1].(string), 64)
	Check(t, err)
	return int64(seconds*1000 + 0.5), value
}

// Prom posts a form to a path under /prometheus/api/v1/, as Grafana does.
func (p *Project) Prom(path string, parameters ...string) Reply {
	p.t.Helper()
	return p.Do(Request{
		Method: http.MethodPost, Path: "/prometheus/api/v1/" + path, Secret: p.Token, Project: strconv.Itoa(p.ID),
		ContentType: "application/x-www-form-urlencoded", Body: queryString(parameters)[1:],
	})
}

// PromData expects a success, and decodes its data.
func (r Reply) PromData(target any) {
	r.t.Helper()
	r.Into(&struct{ Data any }{target})
}

// PromQL returns the numbers of an instant query, by the Name of their series.
func (p *Project) PromQL(expr string, parameters ...string) map[string]float64 {
	p.t.Helper()
	var data PromResult
	p.Prom("query", append(parameters, "query="+expr)...).PromData(&data)
	values := map[string]float64{}
	for _, series := range data.Result {
		_, values[series.Name()] = PromPoint(p.t, series.Value)
	}
	return values
}

// RunInstalled is Run for a program of the system's. Without that, the test is skipped, or fails in CI.
func RunInstalled(t *testing.T, program string, args ...string) *Process {
	t.Helper()
	return (&Suite{binary: programtest.Find(t, program, program)}).Run(t, nil, args...)
}
