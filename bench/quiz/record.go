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
)

// NewRecord flattens a decoded JSON object, renaming the fields that a system has its own names for.
func NewRecord(object map[string]any, renames map[string]string) Record {
	record := Record{}
	record.absorb(object, renames)
	if parsed, err := time.Parse(time.RFC3339Nano, record[TimeField]); err == nil {
		record[TimeField] = timeText(parsed)
	}
	record[LevelField] = strings.ToLower(record[LevelField])
	return record
}

func (r Record) absorb(object map[string]any, renames map[string]string) {
	for name, value := range object {
		if nested, ok := value.(map[string]any); ok {
			r.absorb(nested, renames)
			continue
		}
		r[cmp.Or(renames[name], name)] = text(value)
	}
}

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
