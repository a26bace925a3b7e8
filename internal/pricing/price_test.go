package pricing_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/pricing"
)

var november = time.Date(2026, 11, 1, 12, 0, 0, 0, time.UTC)

const unpriced = "unpriced"

func callOf(vendor, model string, tokens event.Tokens, terms ...event.Term) *event.Call {
	return &event.Call{
		Time: november.UnixNano(), Vendor: vendor, Model: model, RequestModel: model,
		Usage: event.Usage{Basis: event.Reported, Tokens: tokens, Terms: terms},
	}
}

// costs checks a quote against dollars, with a ~ before them if it is approximate.
func costs(t *testing.T, call *event.Call, want string, overrides ...pricing.Override) {
	t.Helper()
	quote := pricing.Bundled().Price(overrides, call)
	got := quote.Cost.String()
	if quote.Approximate {
		got = "~" + got
	}
	if !quote.Priced {
		got = unpriced
	}
	var sum event.Money
	for _, line := range quote.Lines {
		sum += line.Amount
	}
	if got != want || sum != quote.Cost || (quote.Note != "") != (quote.Approximate || !quote.Priced) {
		t.Errorf("%s at %q: got %s, want %s: %+v", call.Model, call.Vendor, got, want, quote)
	}
}

func override(t *testing.T, provider, model string, rates ...string) pricing.Override {
	t.Helper()
	o := pricing.Override{Provider: provider, Model: model, Rates: map[string]event.Money{}}
	for _, rate := range rates {
		name, usd, _ := strings.Cut(rate, "=")
		amount, err := event.ParseMoney(usd)
		if err != nil {
			t.Fatal(err)
		}
		o.Rates[name] = amount
	}
	return o
}

func TestEachTokenIsBilledOnce(t *testing.T) {
	costs(t, callOf("anthropic", "claude-sonnet-4-5", event.Tokens{Input: 50, CacheRead: 900, CacheWrite: 50}), "0.0006075")
	thought := event.Tokens{Output: 500, Reasoning: 400, HasReasoning: true}
	costs(t, callOf("", "own", thought), "0.002", override(t, "", "own", "input_mtok=0", "output_mtok=4"))
	costs(t, callOf("", "own", thought), "0.0008", override(t, "", "own", "input_mtok=0", "output_mtok=4", "output_reasoning_mtok=1"))
	hour := []event.Count{{Name: "cache_write_1h_tokens", Count: 400}, {Name: "cache_write_5m_tokens", Count: 600}, {Name: "web_searches", Count: 2}}
	costs(t, callOf("anthropic", "claude-sonnet-4-5", event.Tokens{CacheWrite: 1000, Details: hour}), "0.02465")
	// Of 900 tokens of audio, at least 700 must be among the 800 that were cached.
	audio := []event.Count{{Name: "input_audio_tokens", Count: 900}}
	costs(t, callOf("google", "gemini-2.5-flash", event.Tokens{Input: 200, CacheRead: 800, Details: audio}), "~0.000224")
}

func TestLongContextIsACliffOnAllInput(t *testing.T) {
	costs(t, callOf("openai", "gpt-5.4", event.Tokens{Input: 2000, CacheRead: 270_000, Output: 1000}), "0.0875")
	costs(t, callOf("openai", "gpt-5.4", event.Tokens{Input: 2001, CacheRead: 270_000, Output: 1000}), "0.167505")
}

func TestTiers(t *testing.T) {
	tier := func(vendor, model, name, value, want string) {
		t.Helper()
		costs(t, callOf(vendor, model, event.Tokens{Input: 100_000}, event.Term{Name: name, Value: value}), want)
	}
	tier("openai", "gpt-5.4", "service_tier", "default", "0.25")
	tier("openai", "gpt-5.4", "service_tier", "flex", "0.125")
	tier("", "gpt-5.4", "service_tier", "priority", "0.5")
	tier("openai", "gpt-5.4", "service_tier", "scale", "~0.25")
	tier("azure", "gpt-5.4", "service_tier", "flex", "~0.25")
	tier("anthropic", "claude-opus-4-6", "service_tier", "standard", "0.5")
	tier("anthropic", "claude-opus-4-6", "service_tier", "batch", "0.25")
	tier("anthropic", "claude-opus-4-6", "speed", "fast", "~0.5")
	tier("anthropic", "claude-opus-4-6", "inference_geo", "not_available", "0.5")
	tier("anthropic", "claude-opus-4-6", "inference_geo", "us", "~0.5")
	tier("google", "gemini-2.5-flash", "traffic_type", "ON_DEMAND", "0.03")
	tier("google", "gemini-2.5-flash", "traffic_type", "ON_DEMAND_PRIORITY", "~0.03")

	early := callOf("openai", "gpt-5.4", event.Tokens{Input: 100_000}, event.Term{Name: "service_tier", Value: "flex"})
	early.Time = november.AddDate(0, -2, 0).UnixNano()
	costs(t, early, "~0.25")
}

func TestWhatIsUnknownIsNeverFree(t *testing.T) {
	some := event.Tokens{Input: 1000, Output: 10}
	costs(t, callOf("openai", "gpt-99", some), unpriced)
	costs(t, callOf("openai", "", some), unpriced)
	costs(t, callOf("cerebras", "qwen-3-coder-480b", some), unpriced)
	costs(t, callOf("openai", "whisper-1", some), unpriced)
	costs(t, callOf("openai", "whisper-1", event.Tokens{}), unpriced)
	costs(t, &event.Call{Vendor: "openai", Model: "gpt-4o"}, unpriced)
	costs(t, callOf("openrouter", "deepseek/deepseek-r1:free", some), "0")
	costs(t, callOf("openai", "gpt-4o", event.Tokens{}), "0")
	costs(t, callOf("openai", "gpt-4", event.Tokens{Input: 1000, Details: []event.Count{{Name: "web_searches", Count: 1}}}), "~0.03")
}

func TestExtraWorkHasItsOwnModelsPrice(t *testing.T) {
	call := callOf("anthropic", "claude-sonnet-4-5", event.Tokens{Input: 1000})
	call.Extra = []event.Portion{{Tokens: event.Tokens{Input: 2000}}, {Model: "claude-opus-4-6", Tokens: event.Tokens{Output: 1000}}}
	costs(t, call, "0.034")
	costs(t, call, "0.028", override(t, "", "claude-sonnet-4-5", "input_mtok=1", "output_mtok=1"))
	call.Extra[1].Model = "claude-unheard-of"
	costs(t, call, unpriced)
}

func TestAbsurdCounts(t *testing.T) {
	const most = math.MaxInt64
	costs(t, callOf("openai", "o1-pro", event.Tokens{Input: most, CacheRead: most, CacheWrite: most, Output: most}), unpriced)
	costs(t, callOf("openai", "gpt-4o", event.Tokens{Input: math.MinInt64, Output: 1000}), "0.01")
	costs(t, callOf("openai", "gpt-4o", event.Tokens{Input: 30e9}), "75000")
	costs(t, callOf("", "own", event.Tokens{Input: most}), unpriced, override(t, "", "own", "input_mtok=9000000", "output_mtok=0"))
}

func TestWhichModelIsBilled(t *testing.T) {
	billed := func(vendor, requested, answered, want string) {
		t.Helper()
		call := callOf(vendor, answered, event.Tokens{Input: 100_000})
		call.RequestModel = requested
		costs(t, call, want)
	}
	billed("", "gpt-4o", "GPT-4o-2024-08-06", "0.25")
	billed("", "smart", "anthropic/claude-sonnet-4-5", "0.3")
	billed("", "models/gemini-2.5-flash", "", "0.03")
	billed("google", "", "publishers/google/models/gemini-2.5-flash", "0.03")
	billed("azure", "my-deployment", "gpt-4o-2024-08-06", "0.25")
	billed("azure", "gpt-4o", "gpt-4o-mini", "0.015")
	billed("openai", "gpt-4o", "gpt-4o-2031-01-01", "~0.25")
	billed("openai", "claude-sonnet-4-5", "", "~0.3")
	billed("openrouter", "deepseek/deepseek-r1:free", "deepseek/deepseek-r1", "0")
	billed("aws", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5-20250929", "0.33")
	billed("anthropic", "claude-opus-4", "claude-opus-4-9", unpriced)
	billed("", "gpt-4o", "llama3.3", unpriced)
	for _, open := range []string{"gpt-oss-120b", "openai/gpt-oss-20b", "deepseek-r1", "mistral-nemo", "gemma-3-27b-it", "qwen3-claude-4.5-opus-distill"} {
		billed("", open, open, unpriced)
	}
}

func TestASpanOfOpenAIsClientMayBeOfAnyServer(t *testing.T) {
	for model, want := range map[string]string{"gpt-4o": "0.25", "claude-sonnet-4-5": "0.3", "openai/gpt-oss-20b": unpriced} {
		call := callOf("openai", model, event.Tokens{Input: 100_000})
		call.Witness = event.BySpan
		costs(t, call, want)
	}
}

func TestVendorOf(t *testing.T) {
	is := func(name, kind, address, want string) {
		t.Helper()
		if got := pricing.Bundled().VendorOf(name, kind, address); got != want {
			t.Errorf("VendorOf(%q, %q, %q) = %q, want %q", name, kind, address, got, want)
		}
	}
	is("main", "openai", "https://api.openai.com/v1", "openai")
	is("main", "gemini", "", "google")
	is("openai", "openai", "https://api.groq.com/openai/v1", "groq")
	is("openai", "", "acme.openai.azure.com", "azure")
	is("", "", "bedrock-runtime.us-east-1.amazonaws.com:443", "aws")
	is("openai", "openai", "http://127.0.0.1:11434/v1", "")
	is("mistral", "openai", "http://vllm.internal/v1", "")
	is("gateway", "openai", "http://gateway.internal/https://api.groq.com", "")
	is("groq", "openai", "https://gateway.internal/groq", "groq")
	for name, want := range map[string]string{
		"OpenAI": "openai", "openai.responses": "openai", "azure.ai.openai": "azure", "aws.bedrock": "aws", "gcp.gemini": "google", "x_ai": "x-ai",
		"xai.chat": "x-ai", "mistral_ai": "mistral", "groq.chat": "groq", "vertex.anthropic.messages": "google", "ollama": "", "": "",
	} {
		is(name, "", "", want)
	}
}

func TestMost(t *testing.T) {
	most := func(call *event.Call, input, output int64, want string) {
		t.Helper()
		amount, priced := pricing.Bundled().Most(nil, call, input, output)
		if priced != (want != unpriced) || priced && amount.String() != want {
			t.Errorf("%s with %d and %d tokens: got %s (%t), want %s", call.Model, input, output, amount, priced, want)
		}
	}
	var none event.Tokens
	most(callOf("openai", "gpt-4o", none), 1000, 100, "0.0035")
	most(callOf("openai", "gpt-4o", none), 1000, 0, "0.6425")
	most(callOf("anthropic", "claude-sonnet-4-5", none), 1000, 100, "0.0075")
	most(callOf("openai", "gpt-5.4", none), 300_000, 1000, "1.5225")
	most(callOf("openai", "gpt-5.4", none, event.Term{Name: "service_tier", Value: "priority"}), 1000, 1000, "0.035")
	most(callOf("openai", "gpt-5.4", none, event.Term{Name: "service_tier", Value: "flex"}), 1000, 1000, "0.0175")
	most(callOf("openai", "text-embedding-3-small", none), 1000, 0, "0.00002")
	most(callOf("openai", "gpt-4o", none), math.MaxInt64, math.MaxInt64, pricing.MaxCost.String())
	most(callOf("openai", "gpt-99", none), 1, 1, unpriced)
	most(callOf("openai", "whisper-1", none), 1, 1, unpriced)
}

func BenchmarkPrice(b *testing.B) {
	call := callOf("anthropic", "claude-sonnet-4-5-20250929", event.Tokens{Input: 50, CacheRead: 900, Output: 200}, event.Term{Name: "service_tier", Value: "standard"})
	table := pricing.Bundled()
	table.Price(nil, call)
	b.ReportAllocs()
	for b.Loop() {
		table.Price(nil, call)
	}
}
