package explore

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/plimsoll/plimsoll/internal/query"
)

// Real rows have a few dozen fields. Only ids that are used as names make more.
const maxDistributedFields = 200

// Distribution is the commonest values of every field of some rows.
type Distribution struct {
	Rows    []FieldValues `json:"rows" nullable:"false" doc:"The fields that most rows have come first."`
	Total   int64         `json:"total" doc:"How many rows there are."`
	Sampled bool          `json:"sampled" doc:"The counts are estimates from a sample."`
}

// FieldValues is the commonest values of one field.
type FieldValues struct {
	Field    string        `json:"field"`
	Count    int64         `json:"count" doc:"Of the rows that have the field."`
	Distinct int           `json:"distinct" doc:"If sampled, there may be more."`
	Values   []CommonValue `json:"values" nullable:"false"`
}

// CommonValue is a value, and how many rows have it.
type CommonValue struct {
	Value string `json:"value"`
	Count int64  `json:"count"`
	Q     string `json:"q" doc:"The term that searches for it."`
}

// Distribution returns up to limit values of each field of a selection, apart from some.
func (e *Explorer[Row]) Distribution(ctx context.Context, selection Selection, limit int, except ...string) (Distribution, error) {
	total, err := e.count(ctx, selection)
	if err != nil {
		return Distribution{}, err
	}
	drawn, err := e.sample(ctx, selection, nil, total)
	if err != nil {
		return Distribution{}, err
	}
	scaled := func(t tally) int64 {
		return int64(math.Round(float64(t[inFocus]) * float64(drawn.of) / float64(len(drawn.rows))))
	}
	fields := []FieldValues{}
	for name, field := range newCensus(e.Table.Fields, [2]sample{inFocus: drawn}).fields {
		if len(field.values) == 0 || name == "" || name == query.MessageField || slices.Contains(except, name) {
			continue
		}
		var values []CommonValue
		for text, rows := range field.values {
			values = append(values, CommonValue{Value: text, Count: scaled(*rows)})
		}
		slices.SortFunc(values, func(a, b CommonValue) int {
			return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Value, b.Value))
		})
		values = values[:min(len(values), limit)]
		for i := range values {
			values[i].Q = query.SpellField(name) + ":" + query.SpellValue(values[i].Value)
		}
		fields = append(fields, FieldValues{name, scaled(field.present), len(field.values), values})
	}
	slices.SortFunc(fields, func(a, b FieldValues) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Field, b.Field))
	})
	return Distribution{fields[:min(len(fields), maxDistributedFields)], drawn.of, drawn.partial}, nil
}
