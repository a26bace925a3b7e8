package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
)

const (
	// What a range is cut into, unless a step is given.
	usualPoints = 30
	// The labels of a metric are gathered from this many of its series.
	seriesSurveyed = 5000
)

var numberForm = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?(e[-+]?[0-9]+)?$`)

type metricsInput struct {
	inProject
	Contains string `json:"contains,omitempty" jsonschema:"Only the metrics whose name or help contains this."`
	Metric   string `json:"metric,omitempty" jsonschema:"List this metric's labels and their values, instead of the metrics."`
}

type promQLInput struct {
	inProject
	Query string `json:"query"`
	From  string `json:"from,omitempty" jsonschema:"The start of a range: RFC 3339, or such as now-1h. Without it the query is evaluated once."`
	To    string `json:"to,omitempty" jsonschema:"The end of the range, or the one time. By default now."`
	Step  string `json:"step,omitempty" jsonschema:"Such as 5m. By default, one that gives about 30 points."`
}

// answer is what Prometheus's API wraps its data in.
type answer[Data any] struct {
	Data     Data
	Warnings []any
}

func addMetricTools(tools *sdk.Server) {
	add(tools, "list_metrics", "List the metrics of the last day with their type and help, or one metric's labels.", listMetrics)
	add(tools, "promql", "Evaluate PromQL, once or over a range. Aggregate, or use topk, since only so many series are shown.", promQL)
}

func prometheus[Data any](ctx context.Context, c client, in inProject, route string, query parameters) (reply answer[Data], _ error) {
	project, err := c.project(ctx, in)
	if err == nil {
		err = c.get(ctx, project, "/prometheus/api/v1/"+route, query, &reply)
	}
	return reply, err
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

func listMetrics(ctx context.Context, c client, in metricsInput) (object, error) {
	start := stamp(time.Now().Add(-24 * time.Hour))
	if in.Metric != "" {
		return listLabels(ctx, c, in, start)
	}
	names, err := prometheus[[]string](ctx, c, in.inProject, "label/__name__/values", parameters{"start": start})
	if err != nil {
		return nil, err
	}
	known, err := prometheus[map[string][]struct{ Type, Help string }](ctx, c, in.inProject, "metadata", nil)
	rows := []any{}
	for _, name := range names.Data {
		line, family := name, name[:max(strings.LastIndexByte(name, '_'), 0)] // a histogram is described without its _bucket
		if about := slices.Concat(known.Data[name], known.Data[family]); len(about) > 0 {
			line = strings.TrimSpace(fmt.Sprintf("%s (%s) %s", name, about[0].Type, about[0].Help))
		}
		if strings.Contains(strings.ToLower(line), strings.ToLower(in.Contains)) {
			rows = append(rows, line)
		}
	}
	return object{"rows": rows}, err
}

func listLabels(ctx context.Context, c client, in metricsInput, start string) (object, error) {
	found, err := prometheus[[]map[string]string](ctx, c, in.inProject, "series", parameters{
		"match[]": fmt.Sprintf("{__name__=%q}", in.Metric), "start": start, "limit": fmt.Sprint(seriesSurveyed),
	})
	valuesOf := map[string][]string{}
	for _, series := range found.Data {
		for name, value := range series {
			valuesOf[name] = append(valuesOf[name], value)
		}
	}
	delete(valuesOf, event.NameLabel)
	labels := object{}
	for name, values := range valuesOf {
		var distinct []any
		for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
			distinct = append(distinct, value)
		}
		labels[name] = rowSize.shrink(distinct, place{})
	}
	return object{"series": len(found.Data), "labels": labels, "warnings": found.Warnings}, err
}

// sample is Prometheus's pair of a time and a value.
type sample [2]any

type promSeries struct {
	Metric             object
	Value, Histogram   *sample
	Values, Histograms []sample
}

func promQL(ctx context.Context, c client, in promQLInput) (object, error) {
	route, query, err := in.request(time.Now().Truncate(time.Second))
	if err != nil {
		return nil, err
	}
	found, err := prometheus[struct {
		ResultType string
		Result     json.RawMessage
	}](ctx, c, in.inProject, route, query)
	if err != nil {
		return nil, err
	}
	reply := object{"time": query["time"], "step": query["step"], "warnings": found.Warnings}
	if kind := found.Data.ResultType; kind == "scalar" || kind == "string" {
		var only sample
		err := json.Unmarshal(found.Data.Result, &only)
		reply["value"] = only.value()
		return reply, err
	}
	var all []promSeries
	if err := json.Unmarshal(found.Data.Result, &all); err != nil {
		return nil, err
	}
	if found.Data.ResultType == "matrix" {
		return reply, timelineOf(all).addTo(reply)
	}
	shown := []any{}
	for _, series := range all {
		shown = append(shown, object{"labels": series.Metric, "value": cmp.Or(series.Value, series.Histogram).value()})
	}
	reply["series"] = shown
	return reply, nil
}

func (in promQLInput) request(now time.Time) (route string, query parameters, _ error) {
	query = parameters{"query": in.Query, "limit": fmt.Sprint(maxRows)}
	to, err := explore.ParseTime("to", cmp.Or(in.To, "now"), now)
	if in.From == "" || err != nil {
		query["time"] = stamp(to)
		return "query", query, err
	}
	from, err := explore.ParseTime("from", in.From, now)
	if err != nil {
		return "", nil, err
	}
	step := max((to.Sub(from) / usualPoints).Round(time.Second), time.Second)
	maps.Copy(query, parameters{"start": stamp(from), "end": stamp(to), "step": cmp.Or(in.Step, fmt.Sprintf("%.0fs", step.Seconds()))})
	return "query_range", query, nil
}

func timelineOf(all []promSeries) *timeline {
	var over timeline
	for _, series := range all {
		for _, point := range slices.Concat(series.Values, series.Histograms) {
			seconds, _ := point[0].(float64)
			over.add(object{"labels": series.Metric}, time.UnixMilli(int64(seconds*1000+0.5)), point.value())
		}
	}
	return &over
}

// value is a number where JSON has one. Of a native histogram it is the count and the sum.
func (s sample) value() any {
	if histogram, ok := s[1].(object); ok {
		return pick(histogram, "count", "sum")
	}
	if text, _ := s[1].(string); numberForm.MatchString(text) {
		return json.Number(text)
	}
	return s[1]
}
