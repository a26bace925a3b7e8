package pricing

import (
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
)

// tariff is the rates of one model at one time, on a call's terms.
type tariff struct {
	rates        [unitCount]rate
	listed       uint32 // a bit for each unit that has a rate
	free         bool
	leastSeconds int64
	source       string
	doubt        string // why the true price may be another
}

func (t *tariff) has(u unit) bool { return t.listed&(1<<u) != 0 }

func (t *tariff) exists() bool { return t.listed != 0 || t.free }

func (t *tariff) set(rates ...rate) {
	for _, r := range rates {
		t.rates[r.Unit] = r
		t.listed |= 1 << r.Unit
	}
}

func (r rate) at(wholeInput int64) event.Money {
	if r.Above > 0 && wholeInput > r.Above {
		return r.Long
	}
	return r.USD
}

// read fills an empty tariff for a model of call, on the given terms.
func (t *tariff) read(overrides []Override, who *identity, call *event.Call, terms []event.Term) {
	var variants []schedule
	if override := closest(overrides, who.names, call); override != nil {
		t.readOverride(override)
	} else if who.model != nil {
		t.readModel(who.model, call.Time)
		t.doubt = who.doubt
		if !who.resold {
			variants = who.model.Variants
		}
	}
	// Where two variants give a rate, the earlier holds.
	for i := len(variants) - 1; i >= 0; i-- {
		if slices.ContainsFunc(terms, func(term event.Term) bool { return variants[i].appliesTo(term, call.Time) }) {
			t.set(variants[i].Rates...)
		}
	}
	for _, term := range terms {
		if _, special := condition(term); special && !slices.ContainsFunc(variants, func(v schedule) bool { return v.appliesTo(term, call.Time) }) {
			t.doubt = "no rate is listed for " + term.Name + " " + term.Value + ", so this is the standard price"
		}
	}
}

func (t *tariff) readModel(m *model, time int64) {
	period := len(m.Periods) - 1
	for period > 0 && !m.Periods[period].inForce(time) {
		period--
	}
	t.set(m.Periods[period].Rates...)
	t.free, t.leastSeconds, t.source = m.Free, m.LeastSeconds, m.source
}

func (t *tariff) readOverride(o *Override) {
	for name, usd := range o.Rates {
		if u, known := unitOfRate(name); known {
			t.set(rate{Unit: u, USD: usd})
		}
	}
	t.source = "override: " + o.Model
}

// split turns counts that include their parts into what is billed at each rate. A part without a rate stays in its whole.
func (t *tariff) split(all *counts) (billed counts) {
	if seconds := max(all[audioSeconds], all[inputAudioSeconds]); seconds > 0 && t.leastSeconds > 0 {
		all[audioSeconds] = max(seconds, t.leastSeconds)
		all[inputAudioSeconds] = all[audioSeconds]
	}
	left := *all
	for u := range unitCount {
		if !t.has(u) || left[u] <= 0 {
			continue
		}
		billed[u] = left[u]
		for _, whole := range units[u].within {
			if whole.isTotal() && billed[u] > left[whole] {
				billed[u], t.doubt = left[whole], "the provider's counts overlap, and each token is billed once"
			}
		}
		for _, whole := range units[u].within {
			left[whole] -= billed[u]
		}
	}
	return billed
}

// omits returns a unit that was used, that vendors charge for, and that has no rate.
func (t *tariff) omits(all *counts) (unit, bool) {
	billsTokens := t.has(input) || t.has(output)
	for _, u := range [...]unit{input, output, webSearches, storageSearches} {
		if all[u] > 0 && !t.has(u) && billsTokens {
			return u, true
		}
	}
	return 0, false
}
