package e2e

import (
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/pricing"
)

const priceTable = "../internal/pricing/table/"

func TestBundledPricesAreThoseOfThePackage(t *testing.T) {
	t.Parallel()
	if runNode(t, nil, "testdata/node/price-table.js") != readFile(t, priceTable+"prices.json") {
		t.Error("prices.json is not what its script generates; run make prices")
	}
	equal(t, "the licence", readFile(t, priceTable+"LICENSE"), readFile(t, "testdata/node/node_modules/@pydantic/genai-prices/LICENSE"))
}

// priceCase is a call in the package's terms, and what its calcPrice made of it.
type priceCase struct {
	Vendor, Model string
	Millis        int64
	Usage         map[string]int64
	Context       map[string]string

	Entry string // empty if it knows no such model
	Rates int
	USD   float64
}

func (c priceCase) call() *event.Call {
	call := &event.Call{Time: c.Millis * 1e6, Vendor: c.Vendor, Model: c.Model}
	call.Basis, call.HasReasoning = event.Reported, true
	own := map[string]*int64{
		"input_tokens": &call.Input, "cache_read_tokens": &call.CacheRead, "cache_write_tokens": &call.CacheWrite,
		"output_tokens": &call.Output, "output_reasoning_tokens": &call.Reasoning,
	}
	for name, count := range c.Usage {
		if field := own[name]; field != nil {
			*field = count
		} else if count > 0 {
			call.Details = append(call.Details, event.Count{Name: name, Count: count})
		}
	}
	call.Input -= call.CacheRead + call.CacheWrite
	for name, value := range c.Context {
		call.Terms = append(call.Terms, event.Term{Name: name, Value: value})
	}
	return call
}

func TestCostsAgreeWithCalcPrice(t *testing.T) {
	t.Parallel()
	var cases []priceCase
	harness.Decode(t, runNode(t, nil, "testdata/node/price-cases.js"), &cases)
	// Each of a quote's lines is rounded to a trillionth of a dollar, and the package works in floating point.
	const tolerance = 5e-12
	compared, largest, entries := 0, 0.0, map[string]bool{}
	for _, c := range cases {
		quote := pricing.Bundled().Price(nil, c.call())
		difference := math.Abs(float64(quote.Cost)/float64(event.Dollar) - c.USD)
		agrees := quote.Priced && difference <= tolerance && strings.HasSuffix(quote.Source, ", "+c.Entry)
		switch {
		case c.Entry == "": // it may have its maker's price, but not as a certain one
			agrees = !quote.Priced || quote.Approximate
		case c.Rates == 0: // the package takes every model without rates for free
			agrees = quote.Cost == 0
		default:
			compared, largest, entries[quote.Source] = compared+1, max(largest, difference), true
		}
		if !agrees {
			t.Errorf("%+v\ngot %+v", c, quote)
		}
	}
	t.Logf("%d calls, %d of them with rates, of %d models; the largest difference is $%.1g", len(cases), compared, len(entries), largest)
	withRates := regexp.MustCompile(`"rates":\[\{.*`).FindAllString(readFile(t, priceTable+"prices.json"), -1) // a model is one line
	equal(t, "the models that were compared", len(entries), len(withRates))
}
