package demo

import (
	"encoding/json"

	"github.com/plimsoll/plimsoll/internal/event"
)

// prompt is one of the shop's uses of a language model.
type prompt struct {
	name, version   string
	provider, model string
	instructions    string
	// fixedTokens are those of the instructions and tools, which the shop's are only an excerpt of.
	fixedTokens int
	// cached is the share of the calls that find them in the provider's cache.
	cached     float64
	msPerToken float64
	streams    bool
	tools      []object
}

// utterance is a message as OpenTelemetry's conventions for generative AI have it.
type utterance struct {
	Role  string   `json:"role"`
	Parts []object `json:"parts"`
}

func says(role string, parts ...object) utterance { return utterance{role, parts} }

func textPart(text string) object { return object{"type": "text", "content": text} }

func reasoningPart(text string) object { return object{"type": "reasoning", "content": text} }

func jsonText(value any) string {
	text, _ := json.Marshal(value) // the demo has only maps, slices, strings and numbers
	return string(text)
}

const bytesPerToken = 4

// ask calls a model below s, and reports whether it answered.
func (s *span) ask(p prompt, history []utterance, answer utterance, tags ...any) bool {
	input, output := jsonText(history), jsonText([]utterance{answer})
	call := s.child(event.ClientSpan, "chat "+p.model, "gen_ai.operation.name", "chat", "gen_ai.provider.name", p.provider,
		"gen_ai.request.model", p.model, "gen_ai.request.max_tokens", 1024, "gen_ai.request.stream", p.streams,
		"gen_ai.prompt.name", p.name, "gen_ai.prompt.version", p.version, "peer.service", p.provider,
		"gen_ai.system_instructions", jsonText([]object{textPart(p.instructions)}), "gen_ai.input.messages", input)
	defer call.end()
	if call.set(tags...); p.tools != nil {
		call.set("gen_ai.tool.definitions", jsonText(p.tools))
	}
	if s.chance(0.015) {
		call.refuse()
		return false
	}
	if call.spend(420); p.streams {
		call.set("gen_ai.response.time_to_first_chunk", call.ms()/1000)
	}
	written, reason := len(output)/bytesPerToken, "stop"
	if answer.Parts[0]["type"] == "reasoning" {
		thought := int(s.about(180))
		written += thought
		call.set("gen_ai.usage.reasoning.output_tokens", thought)
	}
	if answer.Parts[len(answer.Parts)-1]["type"] == "tool_call" {
		reason = "tool_call"
	}
	call.spend(p.msPerToken * float64(written))
	call.set("gen_ai.response.model", p.model, "gen_ai.response.id", "reply_"+s.hex(24), "gen_ai.response.finish_reasons", reason,
		"gen_ai.output.messages", output, "gen_ai.usage.input_tokens", p.fixedTokens+len(input)/bytesPerToken, "gen_ai.usage.output_tokens", written)
	if s.chance(p.cached) {
		call.set("gen_ai.usage.cache_read.input_tokens", p.fixedTokens)
	} else if p.cached > 0 && p.provider == "anthropic" {
		call.set("gen_ai.usage.cache_creation.input_tokens", p.fixedTokens)
	}
	return true
}

// refuse fails a call as providers do.
func (s *span) refuse() {
	kind, status := "rate_limit_error", 429
	if s.failure = "The rate limit of input tokens a minute was exceeded"; s.chance(0.4) {
		kind, status, s.failure = "overloaded_error", 529, "Overloaded"
	}
	s.set("error.type", kind, "http.response.status_code", status)
	s.spend(90)
}

// embed turns a text into a vector below s.
func (s *span) embed(name, text string, tags ...any) {
	const model = "text-embedding-3-small"
	call := s.child(event.ClientSpan, "embeddings "+model, "gen_ai.operation.name", "embeddings", "gen_ai.provider.name", "openai",
		"peer.service", "openai", "gen_ai.request.model", model, "gen_ai.prompt.name", name, "gen_ai.usage.input_tokens", 1+len(text)/bytesPerToken)
	call.set(tags...)
	call.lasts(110)
}
