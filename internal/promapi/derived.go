package promapi

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// derived is a counter that nobody sends, and that is worked out from events when it is asked for.
type derived struct {
	Metadata
	table  *schema.Table
	labels []schema.Column
	// total aggregates the table's rows. With rollups, it aggregates the figures.
	total   string
	figures []schema.Figure
}

const histogramType = "histogram"

// derivedByName has a colon in each name, which Prometheus keeps for series that are made of others.
var derivedByName = map[string]*derived{
	"plimsoll:spans_total":        ofSpans(counter("Spans, by when they began."), "sum(spans)", schema.SpanCount),
	"plimsoll:spans_failed_total": ofSpans(counter("Spans whose status is error."), "sum(errors)", schema.ErrorCount),
	"plimsoll:span_duration_seconds": ofSpans(Metadata{histogramType, "How long spans took, as a native histogram.", "seconds"},
		"sum(microseconds) / 1e6", schema.Microseconds, schema.Durations),
	"plimsoll:logs_total":                   byLevel("Log lines.", schema.Logs),
	"plimsoll:errors_total":                 byLevel("Error events, of all issues.", schema.Errors),
	"plimsoll:llm_calls_total":              ofCalls("LLM calls, each counted once.", "count()"),
	"plimsoll:llm_cost_usd_total":           ofCalls("What the LLM calls that have a price cost, in US dollars.", "sum(cost_usd)"),
	"plimsoll:llm_input_tokens_total":       ofCalls("Input tokens of LLM calls, without those of the cache.", "sum(input_tokens)"),
	"plimsoll:llm_cache_read_tokens_total":  ofCalls("Tokens that LLM calls read from the cache.", "sum(cache_read_tokens)"),
	"plimsoll:llm_cache_write_tokens_total": ofCalls("Tokens that LLM calls wrote to the cache.", "sum(cache_write_tokens)"),
	"plimsoll:llm_output_tokens_total":      ofCalls("Output tokens of LLM calls, reasoning included.", "sum(output_tokens)"),
}

func counter(help string) Metadata { return Metadata{Type: "counter", Help: help} }

func ofSpans(metadata Metadata, total string, figures ...schema.Figure) *derived {
	return &derived{metadata, schema.SpanRollups, schema.RollupKeys, total, figures}
}

// The labels of the others are among the keys of a projection.

func byLevel(help string, table *schema.Table) *derived {
	return &derived{counter(help), table, []schema.Column{schema.Service, schema.Environment, schema.Level}, "count()", nil}
}

func ofCalls(help, total string) *derived {
	keys := []schema.Column{schema.Service, schema.Environment, schema.Provider, schema.Model, schema.CallOperation, schema.Prompt, schema.Status}
	return &derived{counter(help), schema.Calls, keys, total, nil}
}

// naming returns the matcher by which a selector names a derived metric, or nil. A pattern selects none of them,
// or a look at all metrics would read all events.
func naming(matchers []*labels.Matcher) *labels.Matcher {
	for _, m := range matchers {
		if m.Name == event.NameLabel && m.Type == labels.MatchEqual && derivedByName[m.Value] != nil {
			return m
		}
	}
	return nil
}

func (d *derived) labelNames() []string {
	names := make([]string, len(d.labels))
	for i, column := range d.labels {
		names[i] = column.Name
	}
	return names
}

// search finds at least the events of the series that matchers select.
func (d *derived) search(matchers []*labels.Matcher) query.Node {
	all := query.And{}
	for _, m := range matchers {
		values := []string{m.Value}
		if m.Type == labels.MatchRegexp {
			values = m.SetMatches()
		} else if m.Type != labels.MatchEqual {
			continue
		}
		if len(values) == 0 || m.Matches("") || !slices.Contains(d.labelNames(), m.Name) {
			continue
		}
		var either query.Or
		for _, value := range values {
			either = append(either, query.Equal(m.Name, value))
		}
		all = append(all, either)
	}
	return all
}

// sql selects the keys, a second within one of the grid's cells, and a total. A histogram adds its buckets and their counts.
func (d *derived) sql(b *query.Builder, scope query.Scope, search query.Node, keys []string, g grid) string {
	second := "toInt64(minute)"
	if g.unit >= time.Hour { // as the projections of calls have it
		second = "toInt64(" + schema.HourSQL + ")"
	}
	if inner := g.innerSeconds(); len(inner) == 0 {
		second = "toInt64(0)"
	} else if g.isSparse() {
		second = fmt.Sprintf("roundDown(%s, %s)", second, b.Ints(slices.Insert(inner, 0, 0)))
	}
	var shown string
	for _, key := range keys {
		shown += "toString(" + key + "), "
	}
	groups := strings.Join(append(slices.Clip(keys), "cell"), ", ")
	if d.figures != nil {
		var buckets string
		if d.Type == histogramType {
			buckets = ", mapKeys(sumMap(durations)), CAST(mapValues(sumMap(durations)) AS Array(Int64))"
		}
		return fmt.Sprintf("SELECT %s%s AS cell, toFloat64(%s)%s FROM (%s) GROUP BY %s",
			shown, second, d.total, buckets, b.RolledUp(scope, g.unit, search, keys, d.figures...), groups)
	}
	added, subtracted := b.FromSummed(search)
	var parts []string
	for i, from := range slices.Concat(added, subtracted) {
		sign := 1
		if i >= len(added) {
			sign = -1
		}
		parts = append(parts, fmt.Sprintf("SELECT %s AS cell, toInt64(%d) * toInt64(count()) AS n, %[2]d * toDecimal128(%s, 18) AS total %s GROUP BY %s",
			strings.Join(append(slices.Clip(keys), second), ", "), sign, d.total, from, groups))
	}
	return fmt.Sprintf("SELECT %scell, toFloat64(sum(total)) FROM (%s) GROUP BY %s HAVING sum(n) > 0", shown, strings.Join(parts, " UNION ALL "), groups)
}
