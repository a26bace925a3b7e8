package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// partials is the inner level of a statistic, which groups each part of the range by what is cheapest.
type partials struct {
	aggregates []Aggregate
	// scattered says that the groups are many, and in no projection.
	scattered bool

	keys, sums, states []string
	percentiles        map[string]string // by field and subset
}

// placeIn returns where a list has an expression, after adding it if it has not.
func placeIn(list *[]string, expression string) int {
	if !slices.Contains(*list, expression) {
		*list = append(*list, expression)
	}
	return slices.Index(*list, expression)
}

// key groups by expression, and returns its name for the outer level.
func (p *partials) key(expression string) string {
	return fmt.Sprint("k", placeIn(&p.keys, expression))
}

// count returns the expression of how many rows meet a condition. As a key, that can be answered from a projection.
func (p *partials) count(condition string) string {
	if p.scattered {
		return p.total("toInt64(countIf(" + condition + "))")
	}
	return fmt.Sprintf("sumIf(n, %s)", p.key(condition))
}

// sum returns the expression of a column's exact total.
func (p *partials) sum(column schema.Column) string {
	if column.IsDecimal() {
		return p.total("sum(" + column.Name + ")")
	}
	return p.total("toInt64(sum(" + column.Name + "))")
}

func (p *partials) total(ofPart string) string {
	return fmt.Sprintf("sum(t%d)", placeIn(&p.sums, ofPart))
}

// state starts an aggregate function, and returns the expression that finishes it.
func (p *partials) state(function, parameters, argument string) string {
	p.states = append(p.states, fmt.Sprintf("%sState%s(%s) AS s%d", function, parameters, argument, len(p.states)))
	return fmt.Sprintf("%sMerge%s(s%d)", function, parameters, len(p.states)-1)
}

// percentile keeps one copy of a field's values for all of its percentiles.
func (p *partials) percentile(b *query.Builder, a Aggregate, argument string) string {
	alike := slices.DeleteFunc(slices.Clone(p.aggregates), func(other Aggregate) bool {
		return other.function != a.function || other.field != a.field || other.only != a.only
	})
	key := fmt.Sprintf("%s %p", a.field, a.only)
	if p.percentiles[key] == "" {
		var levels []string
		for _, other := range alike {
			levels = append(levels, other.share(b))
		}
		p.percentiles[key] = p.state("quantilesExactInclusive", "("+strings.Join(levels, ", ")+")", argument)
	}
	return fmt.Sprintf("%s[%d]", p.percentiles[key], 1+slices.IndexFunc(alike, func(other Aggregate) bool { return other.level == a.level }))
}

func (p *partials) sql(b *query.Builder, search query.Node) string {
	var added, subtracted, selects []string
	if len(p.states) > 0 {
		added = b.FromParts(search)
	} else {
		added, subtracted = b.FromSummed(search)
	}
	for _, from := range added {
		selects = append(selects, p.part("", from))
	}
	for _, from := range subtracted {
		selects = append(selects, p.part("-", from))
	}
	return strings.Join(selects, " UNION ALL ")
}

func (p *partials) part(sign, from string) string {
	columns := append([]string{sign + "toInt64(count()) AS n"}, p.states...)
	for i, sum := range p.sums {
		columns = append(columns, fmt.Sprintf("%s%s AS t%d", sign, sum, i))
	}
	var names []string
	for _, expression := range p.keys {
		name := p.key(expression)
		columns, names = append(columns, expression+" AS "+name), append(names, name)
	}
	return "SELECT " + strings.Join(columns, ", ") + " " + from + groupBy(names)
}

func groupBy(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return " GROUP BY " + strings.Join(names, ", ")
}
