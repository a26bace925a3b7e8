package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/bench/quiz"
	"github.com/plimsoll/plimsoll/bench/system"
)

// measure is one line of the table.
type measure struct {
	name     string
	decimals int
	of       func(*contestant) float64 // NaN where a wrong answer leaves nothing to report
	targets  []target
}

// target bounds Plimsoll's figure or, if it names a peer, its ratio to the peer's.
type target struct {
	limit   float64
	atLeast bool
	peer    string
}

const megabyte = 1e6

// rival is the peer whose ratio has a column.
func rival(protocol string) string {
	switch protocol {
	case system.Spans:
		return system.Collector
	case system.Metrics:
		return system.Prometheus
	}
	return system.VictoriaLogs
}

func loadMeasures(protocol string, week bool) []measure {
	units, unit := "Rows", "row"
	speed, disk, memory := []target{{2.5, true, system.VictoriaLogs}}, []target{{0.85, false, system.VictoriaLogs}}, []target{{limit: 1500}}
	switch {
	case week: // where the systems are sent different spans
		units, unit, speed, disk, memory = "Spans", "span", nil, nil, nil
	case protocol == system.Spans:
		units, unit, speed, disk = "Spans", "span", []target{{4, true, system.Collector}}, []target{{0.5, false, system.Collector}}
	case protocol != system.OTLP:
		speed, disk = []target{{2, true, system.VictoriaLogs}, {15, true, system.OpenSearch}}, []target{{0.1, false, system.OpenSearch}}
	}
	rows := func(c *contestant) float64 { return float64(c.key.Corpus.Rows) }
	return []measure{
		{units, 0, rows, nil},
		{"Bytes sent a " + unit + ", before compression", 0, func(c *contestant) float64 { return float64(c.sentBytes) / rows(c) }, nil},
		{units + " per CPU-second", 0, func(c *contestant) float64 { return rows(c) / c.cpuSeconds }, speed},
		{"CPU seconds, merges included", 1, func(c *contestant) float64 { return c.cpuSeconds }, nil},
		{units + " per second, until searchable", 0, func(c *contestant) float64 { return rows(c) / c.wall.Seconds() }, nil},
		{"Bytes on disk a " + unit, 1, func(c *contestant) float64 { return float64(c.disk.Data) / rows(c) }, disk},
		{"On disk, MB", 1, func(c *contestant) float64 { return float64(c.disk.Data) / megabyte }, nil},
		{"Replaced parts not yet deleted, not counted, MB", 1, func(c *contestant) float64 { return float64(c.disk.Replaced) / megabyte }, nil},
		{"Peak memory under load, RSS, MB", 0, func(c *contestant) float64 { return float64(c.peak.Resident) / megabyte }, memory},
		{"Peak memory under load, anonymous, MB", 0, func(c *contestant) float64 { return float64(c.peak.Anonymous) / megabyte }, nil},
	}
}

func quietMeasures() []measure {
	return []measure{
		{"Idle memory, RSS, MB", 0, func(c *contestant) float64 { return float64(c.idle.Resident) / megabyte }, []target{{limit: 300}}},
		{"Idle memory, anonymous, MB", 0, func(c *contestant) float64 { return float64(c.idle.Anonymous) / megabyte }, nil},
		{"Acknowledged to searchable, median, s", 2, func(c *contestant) float64 { return median(c.freshness).Seconds() }, nil},
		{"Acknowledged to searchable, worst, s", 2, func(c *contestant) float64 { return slices.Max(c.freshness).Seconds() }, []target{{limit: 2}}},
	}
}

func latency(query string) measure {
	return measure{name: "· " + query, decimals: 1, of: func(c *contestant) float64 {
		if c.wrong[query] != nil {
			return math.NaN()
		}
		return c.latencies[query].Seconds() * 1000
	}}
}

// weekMeasures holds Plimsoll's week against a scan of fewer spans, both as it was timed and scaled to the same number.
func weekMeasures(spans int) []measure {
	trace, p95 := latency(quiz.TraceByID), latency(quiz.P95PerRoute)
	trace.name, p95.name, p95.targets = "A trace by id, ms", "p95 per route for seven days, ms", []target{{limit: 200}}
	scaled := func(c *contestant) float64 { return p95.of(c) * float64(spans) / float64(c.key.Corpus.Rows) }
	return []measure{trace, p95, {fmt.Sprintf("The same, with the peer's time scaled to %d spans, not measured", spans), 1, scaled, []target{{0.05, false, system.Collector}}}}
}

func queryMeasures(queries []quiz.Query, protocol string) []measure {
	var each []measure
	for _, query := range queries {
		m := latency(query.Name)
		if query.Name == quiz.TraceByID {
			m.targets = []target{{1, false, system.Collector}}
		}
		each = append(each, m)
	}
	geometricMean := func(c *contestant) float64 {
		var logs float64
		for _, m := range each {
			logs += math.Log(m.of(c))
		}
		return math.Exp(logs / float64(len(each)))
	}
	mean := measure{name: "Queries, geometric mean, ms", decimals: 1, of: geometricMean}
	switch protocol {
	case system.OTLP:
		mean.targets = []target{{0.5, false, system.VictoriaLogs}}
	case system.Metrics:
		mean.targets = []target{{1, false, system.Prometheus}}
	}
	return append([]measure{mean}, each...)
}

func report(contestants []*contestant, o options) string {
	key, format := contestants[0].key, contestants[0].format
	var measures []measure
	if !o.queriesOnly {
		measures = loadMeasures(format.Protocol, o.week)
		if o.probes > 0 && format.Protocol == system.OTLP {
			measures = append(measures, quietMeasures()...)
		}
	}
	if o.week {
		most := slices.MaxFunc(contestants, func(a, b *contestant) int { return a.key.Corpus.Rows - b.key.Corpus.Rows })
		measures = append(measures, weekMeasures(most.key.Corpus.Rows)...)
	} else {
		measures = append(measures, queryMeasures(key.Queries(), format.Protocol)...)
	}
	var names []string
	for _, c := range contestants {
		if names = append(names, c.name); c.format != format {
			names[len(names)-1] += " (" + c.format.Protocol + ")"
		} else if o.week {
			names[len(names)-1] += fmt.Sprintf(" (%d spans)", c.key.Corpus.Rows)
		}
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s, seed %d, %d cores (%s/%s); each query is the median of %d runs.\n\n",
		format, key.Corpus.Seed, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, o.runs)
	text.WriteString(table(names, contestants, measures))
	if disagreements(contestants) == nil {
		tolerance := fmt.Sprintf("p95 within %g points of rank and %g%% of value", 100*quiz.RankTolerance, 100*quiz.ValueTolerance)
		if key.Corpus.Traces {
			tolerance = fmt.Sprintf("Plimsoll's p95 within %g%% of the exact value, and the peer's sampled %s", 100*quiz.ValueTolerance, tolerance)
		}
		fmt.Fprintf(&text, "\nEvery answer equals the one computed from the generator (%s).\n", tolerance)
	}
	return text.String()
}

// table has a column for each contestant, under its name.
func table(names []string, contestants []*contestant, measures []measure) string {
	var text strings.Builder
	fmt.Fprintf(&text, "| | %s | %s ÷ %s | Target |\n|---|%s---|\n",
		strings.Join(names, " | "), system.Plimsoll, rival(contestants[0].format.Protocol), strings.Repeat("--:|", len(contestants)+1))
	for _, m := range measures {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(m.cells(contestants), " | "))
	}
	return text.String()
}

func (m measure) cells(contestants []*contestant) []string {
	cells := []string{m.name}
	figures := map[string]float64{system.Plimsoll: math.NaN(), system.VictoriaLogs: math.NaN(), system.OpenSearch: math.NaN(), system.Collector: math.NaN(), system.Prometheus: math.NaN()}
	for _, c := range contestants {
		figures[c.name] = m.of(c)
		if math.IsNaN(figures[c.name]) {
			cells = append(cells, "**wrong**")
		} else {
			cells = append(cells, fmt.Sprintf("%.*f", m.decimals, figures[c.name]))
		}
	}
	ratio, ratioText := figures[system.Plimsoll]/figures[rival(contestants[0].format.Protocol)], ""
	if !math.IsNaN(ratio) && !math.IsInf(ratio, 0) {
		ratioText = fmt.Sprintf("%.2f×", ratio)
	}
	return append(cells, ratioText, verdicts(m.targets, figures))
}

func verdicts(targets []target, figures map[string]float64) string {
	var each []string
	for _, t := range targets {
		each = append(each, t.verdict(figures))
	}
	return strings.Join(each, "; ")
}

func (t target) verdict(figures map[string]float64) string {
	figure, bound := figures[system.Plimsoll], fmt.Sprint(t.limit)
	if t.peer != "" {
		figure, bound = figure/figures[t.peer], bound+"×"
	}
	if t.peer == system.OpenSearch { // whose ratio has no column
		bound += " " + t.peer
		if !math.IsNaN(figure) {
			bound += fmt.Sprintf(", at %.3g×", figure)
		}
	}
	text, met := "≤ "+bound, figure <= t.limit
	if t.atLeast {
		text, met = "≥ "+bound, figure >= t.limit
	}
	switch {
	case math.IsNaN(figure):
		return text
	case met:
		return text + ": met"
	default:
		return text + ": **missed**"
	}
}
