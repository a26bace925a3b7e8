package llm

import (
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Totals sums up calls exactly. A sum is null if no call has a value for it.
type Totals struct {
	Calls            explore.Value `json:"calls" type:"integer"`
	InputTokens      explore.Value `json:"input_tokens" type:"integer" nullable:"true"`
	CacheReadTokens  explore.Value `json:"cache_read_tokens" type:"integer" nullable:"true"`
	CacheWriteTokens explore.Value `json:"cache_write_tokens" type:"integer" nullable:"true"`
	OutputTokens     explore.Value `json:"output_tokens" type:"integer" nullable:"true"`
	Cost             explore.Value `json:"cost_usd" type:"number" nullable:"true"`
	Unpriced         explore.Value `json:"unpriced_calls" type:"integer" doc:"Their cost is missing from cost_usd."`
	Estimated        explore.Value `json:"estimated_calls" type:"integer"`
}

// totalled returns the aggregates of Totals, in its order and by its names.
func totalled() []explore.Aggregate {
	all := []explore.Aggregate{explore.Count("calls", nil)}
	for _, column := range []schema.Column{schema.InputTokens, schema.CacheReadTokens, schema.CacheWriteTokens, schema.OutputTokens, schema.Cost} {
		all = append(all, explore.Sum(column.Name))
	}
	return append(all,
		explore.Count("unpriced_calls", query.Equal(schema.Pricing.Name, schema.Unpriced)),
		explore.Count("estimated_calls", query.Equal(schema.Estimated.Name, "true")))
}

func totalsIn(row explore.StatsRow) (values []explore.Value) {
	for _, aggregate := range totalled() {
		values = append(values, row.Values[aggregate.Name])
	}
	return values
}

func totalsOf(row explore.StatsRow) Totals {
	v := totalsIn(row)
	return Totals{v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]}
}
