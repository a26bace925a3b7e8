package pricing

import (
	"cmp"
	"math/bits"

	"github.com/plimsoll/plimsoll/internal/event"
)

// MaxCost is far past what any call costs. Counts that come to it cannot be true, and would swamp every sum.
const MaxCost = 100_000 * event.Dollar

// Quote is what a call costs, and why.
type Quote struct {
	Cost        event.Money `json:"-"` // it means nothing unless Priced
	Priced      bool        `json:"priced"`
	Approximate bool        `json:"approximate" doc:"The provider may have charged another price."`
	Note        string      `json:"note,omitempty" doc:"Why it is approximate or unpriced."`
	Lines       []Line      `json:"lines,omitempty"`
	Source      string      `json:"source,omitempty" doc:"The override, or the entry of the bundled table."`
}

// Line is one item of a Quote. No two count the same token.
type Line struct {
	Model  string      `json:"model"`
	Unit   string      `json:"unit"`
	Count  int64       `json:"count"`
	Rate   event.Money `json:"rate_usd"`
	Per    int64       `json:"per" doc:"How many units the rate is for."`
	Amount event.Money `json:"amount_usd"`
}

// Price prices a call by its Time, Witness, Provider, Vendor, Model, RequestModel and Usage.
func (t *Table) Price(overrides []Override, call *event.Call) Quote {
	if call.Basis == event.NoUsage {
		return Quote{Note: "its usage is unknown"}
	}
	quote := Quote{Priced: true, Lines: make([]Line, 0, 4)}
	main := t.identify(namingOf(call))
	add := func(who *identity, model string, tokens *event.Tokens, requestCount int64) {
		var rates tariff
		rates.read(overrides, who, call, call.Terms)
		all := counts{requests: requestCount}
		all.read(tokens)
		quote.add(&rates, model, &all)
	}
	name := cmp.Or(call.Model, call.RequestModel)
	add(main, name, &call.Tokens, 1)
	for i := 0; i < len(call.Extra) && quote.Priced; i++ {
		if extra := &call.Extra[i]; extra.Model == "" || extra.Model == name {
			add(main, name, &extra.Tokens, 0)
		} else {
			add(t.identify(naming{vendor: billerOf(call), answered: extra.Model}), extra.Model, &extra.Tokens, 0)
		}
	}
	return quote
}

// add adds the work of one model, or makes q unpriced.
func (q *Quote) add(rates *tariff, model string, all *counts) {
	if !rates.exists() {
		*q = Quote{Note: "no price is known for " + cmp.Or(model, "a call without a model")}
		return
	}
	before := len(q.Lines)
	billed := rates.split(all)
	for u := range unitCount {
		if billed[u] > 0 {
			line := Line{Model: model, Unit: units[u].name, Count: billed[u], Rate: rates.rates[u].at(all[input]), Per: units[u].per}
			line.Amount = amount(line.Count, line.Rate, line.Per)
			q.Lines, q.Cost = append(q.Lines, line), q.Cost+line.Amount
		}
	}
	if u, omitted := rates.omits(all); omitted {
		rates.doubt = "no rate is listed for " + units[u].name + ", so they are left out"
	}
	q.Source, q.Note = cmp.Or(q.Source, rates.source), cmp.Or(q.Note, rates.doubt)
	q.Approximate = q.Note != ""
	switch {
	case q.Cost >= MaxCost:
		*q = Quote{Note: "its counts are too large to be true"}
	case len(q.Lines) == before && !rates.free && (!rates.has(input) || all[output] > 0):
		*q = Quote{Note: "the price of " + model + " is for units that the call does not state"}
	}
}

// amount is count × rate ÷ per, to the nearest Money, and at most MaxCost.
func amount(count int64, rate event.Money, per int64) event.Money {
	high, low := bits.Mul64(uint64(count), uint64(rate))
	low, carry := bits.Add64(low, uint64(per/2), 0)
	if high += carry; high >= uint64(per) {
		return MaxCost
	}
	quotient, _ := bits.Div64(high, low, uint64(per))
	return event.Money(min(quotient, uint64(MaxCost)))
}
