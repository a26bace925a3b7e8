package pricing_test

import (
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/pricing"
)

func TestWhichOverrideHolds(t *testing.T) {
	at := func(provider, model, usd string, days int) pricing.Override {
		o := override(t, provider, model, "input_mtok="+usd, "output_mtok=0")
		o.From = november.AddDate(0, 0, days)
		return o
	}
	all := []pricing.Override{
		at("", "gpt-*", "1", 0), at("", "gpt-4*", "2", -9), at("", "GPT-4o", "3", -9), at("", "gpt-4o", "4", -1), at("", "gpt-4o", "5", 1),
		at("local", "*", "0", 0), at("azure", "gpt-4o", "6", -9), at("", "smart", "7", 0), at("", "claude-opus-4", "8", 0), at("", "gpt-4o-2024-11-20", "9", -9),
	}
	holds := func(provider, vendor, requested, answered, want string) {
		t.Helper()
		call := callOf(vendor, answered, event.Tokens{Input: 1e6})
		call.Provider, call.RequestModel = provider, requested
		for first := range all { // their order must not matter
			costs(t, call, want, append(all[first:len(all):len(all)], all[:first]...)...)
		}
	}
	holds("", "", "", "gpt-5", "1")
	holds("", "", "", "gpt-4.1", "2")
	holds("", "", "", "gpt-4o", "4")
	holds("", "", "", "gpt-4o-2024-08-06", "4")
	holds("", "", "gpt-4o", "gpt-4o-2024-11-20", "9")
	holds("", "", "gpt-4o", "gpt-4o-mini", "2")
	holds("Local", "", "", "gpt-4o", "0")
	holds("europe", "azure", "", "gpt-4o", "6")
	holds("europe", "azure", "smart", "o3", "7")
	holds("", "", "gpt-4o", "claude-haiku-4-5", "1")
	holds("", "", "", "claude-opus-4-5-20251101", "5")
}

func TestARateForSearchesNeedsThoseOfTokens(t *testing.T) {
	o := pricing.Override{Model: "gpt-5", Rates: map[string]event.Money{"web_searches_kcount": 10 * event.Dollar}}
	if err := o.Check(); err == nil || !strings.Contains(err.Error(), "needs input_mtok") {
		t.Errorf("got %v", err)
	}
}

func TestAPartWithoutARateCostsWhatItsWholeDoes(t *testing.T) {
	call := callOf("anthropic", "claude-sonnet-4-5", event.Tokens{
		Input: 1e6, CacheRead: 1e6, CacheWrite: 2e6, Details: []event.Count{{Name: "cache_write_1h_tokens", Count: 1e6}},
	})
	costs(t, call, "4", override(t, "", "claude-*", "input_mtok=1", "output_mtok=0"))
	costs(t, call, "7", override(t, "", "claude-*", "input_mtok=1", "output_mtok=0", "cache_read_mtok=0", "cache_write_mtok=3"))
	costs(t, call, "0.005", override(t, "", "claude-*", "requests_kcount=5"))
}
