package sqlconsole

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
)

// parameterValue is the texts of a parameter. In JSON, one alone needs no array.
type parameterValue []string

// UnmarshalJSON implements json.Unmarshaler. A number keeps its digits.
func (v *parameterValue) UnmarshalJSON(text []byte) error {
	values := []json.RawMessage{text}
	if text[0] == '[' {
		values = nil
		if err := json.Unmarshal(text, &values); err != nil {
			return err
		}
	}
	*v = make(parameterValue, len(values))
	for i, value := range values {
		(*v)[i] = string(event.Unquote(value))
	}
	return nil
}

// Schema implements huma.SchemaProvider.
func (parameterValue) Schema(huma.Registry) *huma.Schema {
	scalars := []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeNumber}, {Type: huma.TypeBoolean}}
	return &huma.Schema{AnyOf: append(scalars, &huma.Schema{Type: huma.TypeArray, Items: &huma.Schema{AnyOf: scalars}})}
}

// period is the time that a request is about. Either end may be zero.
type period struct{ from, to, now time.Time }

func parsePeriod(from, to string) (p period, err error) {
	p.now = time.Now()
	if from != "" {
		p.from, err = explore.ParseTime("from", from, p.now)
	}
	if err == nil && to != "" {
		if p.to, err = explore.ParseTime("to", to, p.now); err == nil && p.to.Before(p.from) {
			err = explore.InvalidError("to is before from")
		}
	}
	return p, err
}

const chartBuckets = 120

var roundSteps = []int{1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400, 604800}

// value returns the parameter from, to or step as text for a type.
func (p period) value(name, sqlType string) (text string, isKnown bool) {
	end := p.to
	if end.IsZero() {
		end = p.now
	}
	moment := func(t time.Time) string {
		switch {
		case sqlType == "Date", sqlType == "Date32":
			return t.UTC().Format(time.DateOnly)
		case strings.HasPrefix(sqlType, "DateTime64"):
			return fmt.Sprintf("%010d.%09d", t.Unix(), t.Nanosecond())
		}
		return fmt.Sprintf("%010d", t.Unix())
	}
	switch {
	case name == "to":
		return moment(end), true
	case p.from.IsZero():
	case name == "from":
		return moment(p.from), true
	case name == "step":
		step := 0
		for _, step = range roundSteps {
			if end.Sub(p.from).Seconds() <= float64(step*chartBuckets) {
				break
			}
		}
		return strconv.Itoa(step), true
	}
	return "", false
}

// bind gives statement a value for each parameter that the query has.
func (s screened) bind(statement *clickhouse.Statement, given map[string]parameterValue, p period) error {
	bound := map[string]string{} // their types, on which their texts depend
	for _, t := range s.tokens {
		name, sqlType, isParameter := t.parameter()
		if !isParameter {
			continue
		}
		values, isGiven := given[name]
		if text, isKnown := p.value(name, sqlType); !isGiven && isKnown {
			values, isGiven = parameterValue{text}, true
		}
		earlier, isBound := bound[name]
		bound[name] = sqlType
		switch element, isArray := strings.CutPrefix(strings.ReplaceAll(sqlType, " ", ""), "Array("); {
		case isBound && earlier != sqlType:
			return (&fault{near: name, cause: fmt.Sprintf("the parameter %s is both %s and %s; give it one type, and convert that", name, earlier, sqlType)}).in(s.typed)
		case isBound:
		case !isGiven:
			return (&fault{near: name, cause: "the parameter " + name + " has no value"}).in(s.typed)
		case isArray && isUnquoted(element):
			statement.BindText(name, "["+strings.Join(values, ",")+"]")
		case isArray:
			statement.BindTexts(name, values)
		case len(values) == 1:
			statement.BindText(name, values[0])
		default:
			cause := fmt.Sprintf("the parameter %[1]s has %[2]d values; write IN {%[1]s:Array(%[3]s)}", name, len(values), sqlType)
			return (&fault{near: name, cause: cause}).in(s.typed)
		}
	}
	return nil
}

// isUnquoted reports whether a type's values stand in an array without quotes.
func isUnquoted(sqlType string) bool {
	return strings.Contains(sqlType, "Int") || strings.Contains(sqlType, "Float") || strings.Contains(sqlType, "Decimal") || strings.Contains(sqlType, "Bool")
}
