package explore

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/plimsoll/plimsoll/internal/query"
)

// Aggregate is one statistic of a group.
type Aggregate struct {
	Name     string // as the caller wrote it
	function string
	field    string
	level    float64    // of a percentile
	search   query.Node // of a ratio
	only     *subset    // nil for all rows
}

// subset is the rows of a selection that an aggregate is of.
type subset struct{ search query.Node }

var (
	aggregateCall = regexp.MustCompile(`(?s)^([a-z][a-z0-9.]*)(?:\((.*)\))?$`)
	percentile    = regexp.MustCompile(`^p(100|[0-9]{1,2}(?:\.[0-9]+)?)$`)
)

// ParseAggregate reads count, sum(x), avg(x), min(x), max(x), p95(x), distinct(x) or ratio(search).
func ParseAggregate(text string) (a Aggregate, err error) {
	call := aggregateCall.FindStringSubmatch(text)
	if call == nil {
		call = make([]string, 3)
	}
	a = Aggregate{Name: text, function: call[1], field: unquoteField(call[2])}
	if level := percentile.FindStringSubmatch(a.function); level != nil {
		a.function = "percentile"
		a.level, _ = strconv.ParseFloat(level[1], 64)
	} else if !slices.Contains([]string{"count", "sum", "avg", "min", "max", "distinct", "ratio"}, a.function) {
		return a, InvalidError(fmt.Sprintf("%q is not an aggregate; use count, sum(x), avg(x), min(x), max(x), p95(x), distinct(x) or ratio(search)", text))
	}
	switch {
	case a.function == "count" && a.field != "" && a.field != "*":
		a.search = &query.Term{Field: a.field, Operator: query.Exists}
	case a.function == "count":
	case a.field == "":
		return a, InvalidError(fmt.Sprintf("%s needs something in brackets, as in sum(bytes) or ratio(level:error)", text))
	case a.function == "ratio":
		if a.search, err = query.Parse(call[2]); err != nil {
			return a, InvalidError(fmt.Sprintf("in %s, %v", text, err))
		}
	case a.field == "time":
		return a, InvalidError(fmt.Sprintf("%s: time cannot be aggregated; for the first or last row, sort by it", text))
	}
	return a, nil
}

// Count returns an aggregate of the rows that match a search, or of all if that is nil.
func Count(name string, search query.Node) Aggregate {
	return Aggregate{Name: name, function: "count", search: search}
}

// Sum returns the sum of a field, under the field's name.
func Sum(field string) Aggregate { return Aggregate{Name: field, function: "sum", field: field} }

// Of returns the aggregate of only the rows that match a search, so that one statement can answer for many searches.
func (a Aggregate) Of(name string, search query.Node) Aggregate {
	a.Name, a.only = name, &subset{search}
	return a
}

// Counts returns the search for the rows that a count or a ratio counts.
func (a Aggregate) Counts() query.Node {
	if a.search == nil {
		return query.And{}
	}
	return a.search
}

// IsTotal reports whether the aggregate of no rows is 0, rather than null.
func (a Aggregate) IsTotal() bool {
	return a.function == "count" || a.function == "sum" || a.function == "distinct"
}

// IsOfCounts reports whether the aggregate reads no values, so that a projection may have it.
func (a Aggregate) IsOfCounts() bool { return a.function == "count" || a.function == "ratio" }

// Field returns the field whose values it reads, if any.
func (a Aggregate) Field() string {
	if a.IsOfCounts() {
		return ""
	}
	return a.field
}

// unquoteField allows the quotes that a name needs if it has a comma or a bracket.
func unquoteField(text string) string {
	text = strings.TrimSpace(text)
	if name, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		return name
	}
	return text
}

// SplitList splits at the commas that are outside brackets and quotes.
func SplitList(list string) (items []string) {
	start, depth, quoted := 0, 0, false
	for i := 0; i <= len(list); i++ {
		switch {
		case i == len(list) || list[i] == ',' && depth == 0 && !quoted:
			if item := strings.TrimSpace(list[start:i]); item != "" && !slices.Contains(items, item) {
				items = append(items, item)
			}
			start = i + 1
		case list[i] == '\\' && i+1 < len(list):
			i++
		case list[i] == '"':
			quoted = !quoted
		case list[i] == '(' && !quoted:
			depth++
		case list[i] == ')' && !quoted:
			depth--
		}
	}
	return items
}

// mayApproximate reports whether the exact value needs memory for each row.
func (a Aggregate) mayApproximate() bool {
	return a.isPercentile() || a.function == "distinct"
}

func (a Aggregate) isPercentile() bool { return a.function == "percentile" }

// ofNothing is the aggregate's value for a bucket without rows.
func (a Aggregate) ofNothing() Value {
	if a.IsTotal() {
		return Value("0")
	}
	return nil
}

// share binds a percentile's level as a parameter of an aggregate function.
func (a Aggregate) share(b *query.Builder) string {
	return b.Number("Float64", fmt.Sprint(a.level/100))
}

const nullFloat = "CAST(NULL AS Nullable(Float64))"

func asFloat(integer, float string) string {
	switch {
	case integer == "":
		return cmp.Or(float, nullFloat)
	case float == "":
		return "toFloat64(" + integer + ")"
	}
	return fmt.Sprintf("coalesce(toFloat64(%s), %s)", integer, float)
}

// sql adds what the aggregate needs from each part of the range, and returns its value as Nullable text.
// Integers stay apart from floats to the end, so that they stay exact.
func (a Aggregate) sql(b *query.Builder, parts *partials, approximate bool) string {
	var only []string
	if a.only != nil {
		only = append(only, b.Condition(a.only.search))
	}
	count := func(conditions ...string) string {
		if conditions = append(conditions, only...); len(conditions) == 0 {
			return "sum(n)"
		}
		return parts.count(strings.Join(conditions, " AND "))
	}
	within := func(value, otherwise string) string {
		if a.only == nil {
			return value
		}
		return fmt.Sprintf("if(%s, %s, %s)", only[0], value, otherwise)
	}
	switch {
	case a.function == "ratio":
		return "toString(" + count(b.Condition(a.search)) + " / " + count() + ")"
	case a.function == "count" && a.search != nil:
		return "toString(" + count(b.Condition(a.search)) + ")"
	case a.function == "count":
		return "toString(" + count() + ")"
	}
	field := b.Field(a.field)
	if a.function == "distinct" {
		function := map[bool]string{false: "uniqExact", true: "uniqCombined64"}[approximate]
		return "toString(" + parts.state(function, "", within("nullIf(nullIf("+field.Value(field.Keys())+", "+field.Absent()+"), 'null')", "NULL")) + ")"
	}
	if column, isExact := field.Exact(); isExact && a.function == "sum" {
		column.Name = within(column.Name, "0")
		return fmt.Sprintf("if(%s = 0 AND %s > 0, NULL, toString(%s))", count(b.HasOwn(a.field)), count(), parts.sum(column))
	}
	integer, float := field.Numbers()
	number := within(asFloat(integer, float), "NULL")
	switch a.function {
	case "avg":
		return "toString(" + parts.state("avg", "", number) + ")"
	case "percentile":
		if approximate {
			return "toString(" + parts.state("quantileDD", "(0.005, "+a.share(b)+")", number) + ")"
		}
		return "toString(" + parts.percentile(b, a, number) + ")"
	}
	integer = parts.state(a.function, "", within("toInt128("+cmp.Or(integer, nullFloat)+")", "NULL"))
	float = parts.state(a.function, "", within(cmp.Or(float, nullFloat), "NULL"))
	if a.function == "sum" {
		return fmt.Sprintf("coalesce(toString(%[2]s + toFloat64(ifNull(%[1]s, 0))), toString(%[1]s), '0')", integer, float)
	}
	wins := map[string]string{"min": "<=", "max": ">="}[a.function]
	return fmt.Sprintf("if(%[2]s IS NULL OR %[1]s %[3]s %[2]s, toString(%[1]s), toString(%[2]s))", integer, float, wins)
}
