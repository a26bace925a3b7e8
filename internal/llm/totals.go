package llm

import (
	"encoding/json"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Totals sums up calls exactly. A sum is null if no call has a value for it.
type Totals struct {
	Calls            int64        `json:"calls"`
	InputTokens      *int64       `json:"input_tokens"`
	CacheReadTokens  *int64       `json:"cache_read_tokens"`
	CacheWriteTokens *int64       `json:"cache_write_tokens"`
	OutputTokens     *int64       `json:"output_tokens"`
	Cost             *event.Money `json:"cost_usd" nullable:"true"`
	Unpriced         int64        `json:"unpriced_calls" doc:"Their cost is missing from cost_usd."`
	Estimated        int64        `json:"estimated_calls"`
}

// totalled returns the aggregates of Totals, by the names of its members.
func totalled() []explore.Aggregate {
	all := []explore.Aggregate{explore.Count("calls", nil)}
	for _, column := range []schema.Column{schema.InputTokens, schema.CacheReadTokens, schema.CacheWriteTokens, schema.OutputTokens, schema.Cost} {
		all = append(all, explore.Sum(column.Name))
	}
	return append(all,
		explore.Count("unpriced_calls", query.Equal(schema.Pricing.Name, schema.Unpriced)),
		explore.Count("estimated_calls", query.Equal(schema.Estimated.Name, "true")))
}

func totalsOf(row explore.StatsRow) (totals Totals, err error) {
	values, err := json.Marshal(row.Values)
	if err == nil {
		err = json.Unmarshal(values, &totals)
	}
	return totals, err
}
