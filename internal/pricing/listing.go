package pricing

import "github.com/plimsoll/plimsoll/internal/event"

// Listing is the standard price of a model at one time.
type Listing struct {
	Priced      bool                   `json:"priced"`
	Source      string                 `json:"source,omitempty" doc:"The override, or the entry of the bundled table."`
	Note        string                 `json:"note,omitempty" doc:"Why the true price may be another."`
	Rates       map[string]event.Money `json:"rates" doc:"In dollars. It is empty for a model that is free or unpriced."`
	LongContext *LongContext           `json:"long_context,omitempty"`
}

// LongContext is the rates that replace the usual ones for all of a long call.
type LongContext struct {
	Above int64                  `json:"above_input_tokens" doc:"Cached tokens count too."`
	Rates map[string]event.Money `json:"rates"`
}

// List returns the price that a call with this Time, Provider, Vendor and Model would have.
func (t *Table) List(overrides []Override, call *event.Call) Listing {
	var rates tariff
	rates.read(overrides, t.identify(namingOf(call)), call, nil)
	listing := Listing{Priced: rates.exists(), Source: rates.source, Note: rates.doubt, Rates: map[string]event.Money{}}
	for u := range unitCount {
		r := rates.rates[u]
		if rates.has(u) {
			listing.Rates[units[u].rate] = r.USD
		}
		if r.Above > 0 {
			if listing.LongContext == nil {
				listing.LongContext = &LongContext{Above: r.Above, Rates: map[string]event.Money{}}
			}
			listing.LongContext.Rates[units[u].rate] = r.Long
		}
	}
	return listing
}
