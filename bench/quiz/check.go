package quiz

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Truth is a query's right answer: rows in order or, where Groups is not nil, groups in any order.
type Truth struct {
	Rows   []Record
	By     []string
	Groups map[string]Bounds
	P95    map[string]Bounds // of the groups that have one beside their value
	Top    int               // if not 0, only this many of the largest groups, with ties broken in any way
}

// Bounds are the least and the greatest value that count as right.
type Bounds struct{ Low, High float64 }

// Check returns the first difference between an answer and the truth. Rows may have extra fields of the system's own.
func (t Truth) Check(answer []Record) error {
	if t.Groups != nil {
		return t.checkGroups(answer)
	}
	if len(answer) != len(t.Rows) {
		return fmt.Errorf("%d rows, want %d", len(answer), len(t.Rows))
	}
	for i, want := range t.Rows {
		for field, value := range want {
			if answer[i][field] != value {
				return fmt.Errorf("row %d has %s %q, want %q", i+1, field, answer[i][field], value)
			}
		}
	}
	return nil
}

func (t Truth) checkGroups(answer []Record) error {
	seen := map[string]bool{}
	for _, record := range answer {
		name := groupName(t.By, func(field string) string { return record[field] })
		value, err := record.Value()
		if err != nil {
			return err
		}
		want, exists := t.Groups[name]
		switch {
		case math.IsNaN(value) || value < want.Low || value > want.High:
			return fmt.Errorf("group %q has %g, want %g to %g", name, value, want.Low, want.High)
		case !t.rightP95(name, record):
			return fmt.Errorf("group %q has a p95 of %s, want %g to %g", name, record[p95Field], t.P95[name].Low, t.P95[name].High)
		case seen[name]:
			return fmt.Errorf("group %q appears twice", name)
		case exists: // a system may also list empty groups
			seen[name] = true
		}
	}
	return t.checkComplete(seen)
}

func (t Truth) rightP95(name string, record Record) bool {
	want, asked := t.P95[name]
	p95, err := strconv.ParseFloat(record[p95Field], 64)
	return !asked || err == nil && p95 >= want.Low && p95 <= want.High
}

func (t Truth) checkComplete(seen map[string]bool) error {
	var values []float64
	for _, bounds := range t.Groups {
		values = append(values, bounds.Low)
	}
	slices.Sort(values)
	if t.Top > 0 {
		values = values[max(0, len(values)-t.Top):]
	}
	if len(seen) != len(values) {
		return fmt.Errorf("%d groups, want %d", len(seen), len(values))
	}
	for name, bounds := range t.Groups {
		if seen[name] && bounds.Low < values[0] || !seen[name] && bounds.Low > values[0] {
			return fmt.Errorf("group %q is on the wrong side of the top %d", name, t.Top)
		}
	}
	return nil
}

func groupName(by []string, valueOf func(field string) string) string {
	values := make([]string, len(by))
	for i, field := range by {
		values[i] = valueOf(field)
	}
	return strings.Join(values, " ")
}
