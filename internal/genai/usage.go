package genai

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/dialect"
	"github.com/plimsoll/plimsoll/internal/event"
)

// usage takes the counts that a span states apart, so that they do not overlap.
func (s *Span) usage(a attributes, kind, provider string) event.Usage {
	input, hasInput := a.count("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt",
		"ai.usage.inputTokens", "ai.usage.promptTokens", "ai.usage.tokens")
	output, hasOutput := a.count("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion",
		"ai.usage.outputTokens", "ai.usage.completionTokens")
	total, hasTotal := a.count("gen_ai.usage.total_tokens", "llm.usage.total_tokens", "llm.token_count.total", "ai.usage.totalTokens")
	if !hasInput && hasTotal && (hasOutput || strings.Contains(kind, "embed")) {
		input, hasInput = max(0, total-output), true
	}
	if !hasInput && !hasOutput {
		return event.Usage{}
	}
	t := s.parts(a)
	t.Input, t.Output = input, output
	cached := t.CacheRead + t.CacheWrite
	if input+output+cached+t.Reasoning == 0 { // no call is that short, so the zeros stand for counts that were not given
		return event.Usage{}
	}
	if t.Reasoning > output || t.Reasoning > 0 && total == input+output+t.Reasoning { // as Gemini counts
		t.Output += t.Reasoning
	}
	if uncached, stated := a.count("ai.usage.inputTokenDetails.noCacheTokens"); stated {
		t.Input = uncached
	} else if cached <= input && total != input+cached+t.Output && !s.leavesCacheOut(a, provider) {
		t.Input -= cached
	}
	return event.Usage{Basis: event.Reported, Tokens: t, Terms: s.termsOf(a)}
}

// leavesCacheOut reports whether the span's input is without the cache, as in Anthropic's API and against the conventions.
func (s *Span) leavesCacheOut(a attributes, provider string) bool {
	if _, isAISDK := a.peek("ai.usage.inputTokens", "ai.usage.promptTokens"); isAISDK { // since version 6 it states noCacheTokens
		return strings.Contains(provider, "anthropic") || strings.Contains(provider, "bedrock")
	}
	return s.scope("otel.scope.name") == "@traceloop/instrumentation-anthropic"
}

// parts returns the counts that are parts of the input and the output.
func (s *Span) parts(a attributes) (t event.Tokens) {
	// The AI SDK before version 6 has some of them only among what each provider adds.
	all := slices.Clip(a)
	for _, provider := range s.contentJSON("ai.response.providerMetadata").object() {
		added := provider.value.object()
		for _, m := range append(added, added.get("usage").object()...) {
			all = append(all, event.Attribute{Key: []byte("added." + m.name), Value: event.JSONValue(m.value)})
		}
	}
	t.CacheRead, _ = all.count("gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens", "gen_ai.usage.input_tokens.cached",
		"gen_ai.usage.details.cache_read_tokens", "llm.token_count.prompt_details.cache_read", "ai.usage.inputTokenDetails.cacheReadTokens",
		"ai.usage.cachedInputTokens", "added.cacheReadInputTokens", "added.cachedPromptTokens")
	t.CacheWrite, _ = all.count("gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.cache_write.input_tokens", "gen_ai.usage.cache_creation_input_tokens",
		"gen_ai.usage.input_tokens.cache_write", "gen_ai.usage.details.cache_write_tokens", "llm.token_count.prompt_details.cache_write",
		"ai.usage.inputTokenDetails.cacheWriteTokens", "added.cacheCreationInputTokens", "added.cacheWriteInputTokens")
	t.Reasoning, t.HasReasoning = all.count("gen_ai.usage.reasoning.output_tokens", "gen_ai.usage.reasoning_tokens", "llm.usage.reasoning_tokens",
		"gen_ai.usage.output_tokens.reasoning", "gen_ai.usage.details.reasoning_tokens", "llm.token_count.completion_details.reasoning",
		"ai.usage.outputTokenDetails.reasoningTokens", "ai.usage.reasoningTokens", "added.reasoningTokens")
	for _, detail := range [...][]string{ // the price table's name, in order, and the attributes
		{"cache_write_1h_tokens", "anthropic.usage.cache_creation.ephemeral_1h_input_tokens"},
		{"input_audio_tokens", "gen_ai.usage.audio.input_tokens", "llm.token_count.prompt_details.audio"},
		{"output_audio_tokens", "gen_ai.usage.audio.output_tokens", "llm.token_count.completion_details.audio"},
		{"web_searches", "anthropic.usage.server_tool_use.web_search_requests"},
	} {
		if count, _ := a.count(detail[1:]...); count > 0 {
			t.Details = append(t.Details, event.Count{Name: detail[0], Count: count})
		}
	}
	return t
}

func (s *Span) termsOf(a attributes) []event.Term {
	tier := cmp.Or(a.text("openai.response.service_tier", "gen_ai.openai.response.service_tier", "anthropic.response.service_tier"),
		s.added("openai").get("serviceTier").string())
	if tier == "" {
		return nil
	}
	return []event.Term{{Name: "service_tier", Value: tier}}
}

// added returns what a provider has added to a result of the AI SDK.
func (s *Span) added(providers ...string) object {
	return s.contentJSON("ai.response.providerMetadata").object().get(providers...).object()
}

func (s *Span) contentJSON(name string) json {
	if v, found := attributes(s.Content).peek(name); found {
		return jsonOf(v)
	}
	return nil
}

// dialectOf names the API whose reply this is, or returns "".
func dialectOf(reply json) string {
	switch o := reply.object(); {
	case o.get("object").string() == "chat.completion":
		return dialect.OpenAIChat
	case o.get("object").string() == "text_completion":
		return dialect.OpenAICompletions
	case o.get("object").string() == "response":
		return dialect.OpenAIResponses
	case o.get("type").string() == "message" && o.get("usage").exists():
		return dialect.AnthropicMessages
	case o.get("candidates").exists() && o.get("usageMetadata").exists():
		return dialect.GeminiContent
	}
	return ""
}

// readReply prefers the provider's own account where the span holds it, since that has all that a price depends on.
func (s *Span) readReply(call *event.Call) {
	reply := s.contentJSON("output.value")
	if usage := s.added("anthropic").get("usage"); usage.object().get("input_tokens").exists() {
		reply = object{{"type", quoted("message")}, {"model", quoted(call.Model)}, {"usage", usage}}.json()
	} else if usage := s.added("google", "vertex").get("usageMetadata"); usage.isObject() {
		reply = object{{"candidates", json("[]")}, {"modelVersion", quoted(call.Model)}, {"usageMetadata", usage}}.json()
	}
	name := dialectOf(reply)
	if name == "" || call.Witness != event.BySpan {
		return
	}
	var own event.Call
	reader := dialect.Endpoint{Dialect: name}.NewReader("application/json", http.StatusOK, false)
	_, _ = reader.Write(reply) // it never fails
	reader.Finish(nil, &own)
	call.Model, call.ResponseID = cmp.Or(call.Model, own.Model), cmp.Or(call.ResponseID, own.ResponseID)
	call.FinishReason = cmp.Or(call.FinishReason, own.FinishReason)
	if own.Basis != event.Reported {
		return
	}
	if len(own.Extra) == 0 {
		own.Output = max(own.Output, call.Output) // the account may be from the start of a stream
	}
	call.Usage = own.Usage
}
