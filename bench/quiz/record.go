package quiz

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Record is a row or a group of an answer, in the form common to all systems: flat, and all text.
type Record map[string]string

// The fields of a Record beside attributes.
const (
	TimeField    = "time"
	LevelField   = "level"
	MessageField = "message"
	ValueField   = "value" // a group's aggregate

	operationField = "operation"
	p95Field       = "p95_ms"
)

// NewRecord flattens a decoded JSON object, renaming the fields that a system has its own names for.
func NewRecord(object map[string]any, renames map[string]string) Record {
	record := Record{}
	record.absorb("", object, renames)
	if parsed, err := time.Parse(time.RFC3339Nano, record[TimeField]); err == nil {
		record[TimeField] = timeText(parsed)
	}
	record[LevelField] = strings.ToLower(record[LevelField])
	return record
}

func (r Record) absorb(prefix string, object map[string]any, renames map[string]string) {
	for name, value := range object {
		switch value := value.(type) {
		case map[string]any:
			r.absorb(prefix, value, renames)
		case []any:
			for i, item := range value {
				r.absorb(itemPrefix(prefix+name, i), map[string]any{"": item}, renames)
			}
		default:
			r[prefix+cmp.Or(renames[name], name)] = text(value)
		}
	}
}

// itemPrefix starts the names of the fields of one item in a list, such as a span's events.
func itemPrefix(list string, index int) string { return fmt.Sprint(list, ".", index, ".") }

// Value returns a group's aggregate.
func (r Record) Value() (float64, error) {
	value, err := strconv.ParseFloat(r[ValueField], 64)
	if err != nil {
		return 0, fmt.Errorf("no number in %v: %w", r, err)
	}
	return value, nil
}

func text(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return fmt.Sprint(value)
	}
}

func timeText(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
