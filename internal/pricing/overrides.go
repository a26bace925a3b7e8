package pricing

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Override is a project's own price for a model. It replaces the table's rates whole.
type Override struct {
	Provider string    // a call's Provider or Vendor, or "" for any
	Model    string    // a name, or the start of one and a *
	From     time.Time // zero for always
	Rates    map[string]event.Money
}

// Check tells what is wrong with o, in words for whoever wrote it.
func (o *Override) Check() error {
	switch {
	case o.Model == "":
		return errors.New("model is empty; give a model's name, or the start of one and a *")
	case strings.Contains(o.Provider, "*"):
		return errors.New("provider may not have a *; leave it out to mean any")
	case len(o.Rates) == 0:
		return errors.New("rates is empty; give input_mtok and output_mtok, in dollars for a million tokens")
	}
	for _, name := range slices.Sorted(maps.Keys(o.Rates)) {
		u, known := unitOfRate(name)
		if !known {
			return fmt.Errorf("there is no rate %q; the rates are %s", name, strings.Join(rateNames(), ", "))
		}
		for _, needed := range u.needs() {
			if _, given := o.Rates[units[needed].rate]; !given {
				return fmt.Errorf("rates has %s, so it needs %s too; give 0 if that is free", name, units[needed].rate)
			}
		}
	}
	return CheckPattern(o.Model)
}

// CheckPattern tells why pattern can stand for no model.
func CheckPattern(pattern string) error {
	if strings.Contains(strings.TrimSuffix(pattern, "*"), "*") {
		return errors.New("model may have a * only at its end")
	}
	return nil
}

// Involves reports whether an override whose Model is pattern could bear on the cost of call.
func (t *Table) Involves(call *event.Call, pattern string) bool {
	fits := func(n naming) bool { return fitOfModel(pattern, t.identify(n).names) > 0 }
	return fits(namingOf(call)) ||
		slices.ContainsFunc(call.Extra, func(extra event.Portion) bool { return fits(naming{vendor: billerOf(call), answered: extra.Model}) })
}

// needs returns the units that must have a rate if u has one, or some of a call's usage would silently be free.
func (u unit) needs() []unit {
	if u.isIn(input) || u.isIn(output) || u == webSearches || u == storageSearches {
		return []unit{input, output}
	}
	return units[u].within
}

func rateNames() (names []string) {
	for u := range unitCount {
		names = append(names, units[u].rate)
	}
	slices.Sort(names)
	return names
}

// closest returns the override in force for a model of call, or nil. One for the call's provider comes before one for any,
// then an exact name before a longer start before a shorter, and then the latest.
func closest(overrides []Override, names []string, call *event.Call) (best *Override) {
	var bestRank [2]int
	at := time.Unix(0, call.Time)
	for i := range overrides {
		o := &overrides[i]
		rank := [2]int{o.fitOfProvider(call), fitOfModel(o.Model, names)}
		if rank[0] == 0 || rank[1] == 0 || o.From.After(at) {
			continue
		}
		if order := slices.Compare(rank[:], bestRank[:]); order > 0 || order == 0 && o.From.After(best.From) {
			best, bestRank = o, rank
		}
	}
	return best
}

// fitOfProvider is 0 where o does not apply, and higher the closer it fits.
func (o *Override) fitOfProvider(call *event.Call) int {
	switch {
	case o.Provider == "":
		return 1
	case strings.EqualFold(o.Provider, call.Provider):
		return 3
	case strings.EqualFold(o.Provider, call.Vendor):
		return 2
	}
	return 0
}

// fitOfModel is 0 where pattern stands for none of names, and higher the closer it fits.
func fitOfModel(pattern string, names []string) int {
	start, open := strings.CutSuffix(pattern, "*")
	for i, name := range names {
		switch {
		case !open && strings.EqualFold(name, start):
			return math.MaxInt - i
		case open && len(name) >= len(start) && strings.EqualFold(name[:len(start)], start):
			return 1 + len(start)
		}
	}
	return 0
}
