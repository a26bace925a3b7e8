package alerts

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
)

const (
	// Labels are stored with each group and change, and read in notices.
	maxLabelLength = 200
	// noValue labels the rows that lack a field.
	noValue = "(none)"
)

// groupOf returns the key and the labels of a row of statistics.
func groupOf(row explore.StatsRow, by []string) (key string, labels map[string]string) {
	if len(by) == 0 {
		return ungrouped, nil
	}
	labels = make(map[string]string, len(by))
	var whole []byte
	for _, field := range by {
		whole = append(append(whole, row.Group[field]...), 0)
		labels[field] = control.Abridge(textOf(row.Group[field]), maxLabelLength)
	}
	return keyOf(whole), labels
}

// groupOfSeries leaves out the metric's name, as Prometheus does.
func groupOfSeries(series explore.Series) (key string, labels map[string]string) {
	labels = make(map[string]string, len(series.Labels))
	var whole []byte
	for _, name := range sortedKeys(series.Labels) {
		if name != event.NameLabel {
			whole = strconv.AppendQuote(strconv.AppendQuote(whole, name), series.Labels[name])
			labels[name] = control.Abridge(series.Labels[name], maxLabelLength)
		}
	}
	if len(labels) == 0 {
		return ungrouped, nil
	}
	return keyOf(whole), labels
}

// keyOf is short however long the values are.
func keyOf(values []byte) string {
	sum := sha256.Sum256(values)
	return base64.RawURLEncoding.EncodeToString(sum[:12])
}

func textOf(value explore.Value) (text string) {
	switch {
	case len(value) == 0 || string(value) == "null":
		return noValue
	case value[0] == '"' && json.Unmarshal(value, &text) == nil:
		return text
	}
	return string(value)
}

func numberOf(value explore.Value) float64 {
	number, err := strconv.ParseFloat(string(value), 64)
	if err != nil {
		return math.NaN()
	}
	return number
}

func isAbridged(label string) bool {
	return strings.HasSuffix(label, "…") && len(label) >= maxLabelLength
}
