package pricing

import "github.com/plimsoll/plimsoll/internal/event"

// The table has no limits of output. Half of a model's context, up to the first of these, is at or past those of
// OpenAI's, Anthropic's and Google's current models. The second is for a model whose context is unknown.
const longestOutput, unknownOutput = 128_000, 32_768

// Most returns the dearest that a call with so many tokens can be, on the terms that it asks for or on standard ones:
// every token at the highest rate of its direction. A maxOutput of 0 is unstated. What tools cost is not foreseen.
func (t *Table) Most(overrides []Override, call *event.Call, inputTokens, maxOutput int64) (most event.Money, priced bool) {
	who := t.identify(namingOf(call))
	if maxOutput <= 0 && call.Operation != "embeddings" {
		maxOutput = unknownOutput
		if who.model != nil && who.model.Window > 0 {
			maxOutput = min(who.model.Window/2, longestOutput)
		}
	}
	inputTokens, maxOutput = bounded(inputTokens), bounded(maxOutput)
	for _, terms := range [...][]event.Term{nil, call.Terms} {
		var rates tariff
		rates.read(overrides, who, call, terms)
		if !rates.free && !rates.has(input) && !rates.has(requests) {
			return 0, false
		}
		most = max(most, rates.dearest(input, inputTokens, inputTokens)+rates.dearest(output, maxOutput, inputTokens)+rates.dearest(requests, 1, inputTokens))
	}
	return min(most, MaxCost), true
}

func (t *tariff) dearest(whole unit, count, wholeInput int64) event.Money {
	var highest event.Money
	for u := range whole + 1 {
		if t.has(u) && u.isIn(whole) {
			highest = max(highest, t.rates[u].USD, t.rates[u].at(wholeInput))
		}
	}
	return amount(count, highest, units[whole].per)
}
