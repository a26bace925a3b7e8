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
	target   target
}

// target bounds Plimsoll's figure or, if relative, its ratio to VictoriaLogs'. The zero target is none.
type target struct {
	limit             float64
	atLeast, relative bool
}

const megabyte = 1e6

func loadMeasures() []measure {
	rows := func(c *contestant) float64 { return float64(c.key.Corpus.Rows) }
	return []measure{
		{"Rows per CPU-second", 0, func(c *contestant) float64 { return rows(c) / c.cpuSeconds }, target{limit: 2.5, atLeast: true, relative: true}},
		{"CPU seconds, merges included", 1, func(c *contestant) float64 { return c.cpuSeconds }, target{}},
		{"Rows per second, until searchable", 0, func(c *contestant) float64 { return rows(c) / c.wall.Seconds() }, target{}},
		{"Bytes on disk a row", 1, func(c *contestant) float64 { return float64(c.disk.Data) / rows(c) }, target{limit: 0.85, relative: true}},
		{"On disk, MB", 1, func(c *contestant) float64 { return float64(c.disk.Data) / megabyte }, target{}},
		{"Replaced parts not yet deleted, not counted, MB", 1, func(c *contestant) float64 { return float64(c.disk.Replaced) / megabyte }, target{}},
		{"Peak memory under load, RSS, MB", 0, func(c *contestant) float64 { return float64(c.peak.Resident) / megabyte }, target{limit: 1500}},
		{"Peak memory under load, anonymous, MB", 0, func(c *contestant) float64 { return float64(c.peak.Anonymous) / megabyte }, target{}},
	}
}

func quietMeasures() []measure {
	return []measure{
		{"Idle memory, RSS, MB", 0, func(c *contestant) float64 { return float64(c.idle.Resident) / megabyte }, target{limit: 300}},
		{"Idle memory, anonymous, MB", 0, func(c *contestant) float64 { return float64(c.idle.Anonymous) / megabyte }, target{}},
		{"Acknowledged to searchable, median, s", 2, func(c *contestant) float64 { return median(c.freshness).Seconds() }, target{}},
		{"Acknowledged to searchable, worst, s", 2, func(c *contestant) float64 { return slices.Max(c.freshness).Seconds() }, target{limit: 2}},
	}
}

func queryMeasures(queries []quiz.Query) []measure {
	var each []measure
	for _, query := range queries {
		each = append(each, measure{name: "· " + query.Name, decimals: 1, of: func(c *contestant) float64 {
			if c.wrong[query.Name] != nil {
				return math.NaN()
			}
			return c.latencies[query.Name].Seconds() * 1000
		}})
	}
	geometricMean := func(c *contestant) float64 {
		var logs float64
		for _, m := range each {
			logs += math.Log(m.of(c))
		}
		return math.Exp(logs / float64(len(each)))
	}
	return append([]measure{{"Queries, geometric mean, ms", 1, geometricMean, target{limit: 0.5, relative: true}}}, each...)
}

func report(contestants []*contestant, o options) string {
	var measures []measure
	if !o.queriesOnly {
		measures = loadMeasures()
		if o.probes > 0 {
			measures = append(measures, quietMeasures()...)
		}
	}
	key := contestants[0].key
	var text strings.Builder
	fmt.Fprintf(&text, "%d rows, seed %d, %d cores (%s/%s); each query is the median of %d runs.\n\n",
		key.Corpus.Rows, key.Corpus.Seed, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, o.runs)
	fmt.Fprintf(&text, "| | %s | %s ÷ %s | Target |\n|---|%s---|\n",
		strings.Join(o.systems, " | "), system.Plimsoll, system.VictoriaLogs, strings.Repeat("--:|", len(contestants)+1))
	for _, m := range append(measures, queryMeasures(quiz.Queries(key.Subjects))...) {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(m.cells(contestants), " | "))
	}
	if disagreements(contestants) == nil {
		fmt.Fprintf(&text, "\nEvery answer equals the one computed from the generator (p95 within %g points of rank and %g%% of value).\n",
			100*quiz.RankTolerance, 100*quiz.ValueTolerance)
	}
	return text.String()
}

func (m measure) cells(contestants []*contestant) []string {
	cells := []string{m.name}
	figures := map[string]float64{system.Plimsoll: math.NaN(), system.VictoriaLogs: math.NaN()}
	for _, c := range contestants {
		figures[c.name] = m.of(c)
		if math.IsNaN(figures[c.name]) {
			cells = append(cells, "**wrong**")
		} else {
			cells = append(cells, fmt.Sprintf("%.*f", m.decimals, figures[c.name]))
		}
	}
	ratio, ratioText := figures[system.Plimsoll]/figures[system.VictoriaLogs], ""
	if !math.IsNaN(ratio) && !math.IsInf(ratio, 0) {
		ratioText = fmt.Sprintf("%.2f×", ratio)
	}
	return append(cells, ratioText, m.target.verdict(figures[system.Plimsoll], ratio))
}

func (t target) verdict(figure, ratio float64) string {
	if t.limit == 0 {
		return ""
	}
	bound := fmt.Sprint(t.limit)
	if t.relative {
		figure, bound = ratio, bound+"×"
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
