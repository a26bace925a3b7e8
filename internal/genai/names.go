// Package genai reads calls of language models, and what was said in them, from the attributes of OpenTelemetry's
// GenAI conventions, OpenInference, OpenLLMetry, the Vercel AI SDK and Sentry. It does no I/O.
package genai

import "bytes"

// side says where an attribute of content belongs.
type side uint8

const (
	notContent side = iota
	said            // by the caller, or to it
	// saidAmongOthers has a name that anything might use, so it is content only on a span that IsSign marks.
	saidAmongOthers
	vector // an embedding, which nobody reads
)

// plain undoes the prefix that Sentry gives to the AI SDK's attributes.
func plain(name []byte) []byte { return bytes.TrimPrefix(name, []byte("vercel.")) }

// IsSign reports whether an attribute of this name shows that its span may be a call, or holds content.
func IsSign(name []byte) bool {
	switch name = plain(name); string(name) {
	case "gen_ai.operation.name", "gen_ai.request.model", "gen_ai.response.model", "ai.operationId",
		"openinference.span.kind", "llm.model_name", "llm.request.type", "traceloop.span.kind":
		return true
	}
	return hasPrefix(name, "gen_ai.usage.", "llm.token_count.") || sideOf(name) == said
}

// IsContent reports whether an attribute holds what was said, given that another or itself IsSign.
func IsContent(name []byte) bool { return sideOf(plain(name)) != notContent }

func sideOf(name []byte) side {
	switch string(name) {
	case "gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.system_instructions", "gen_ai.prompt", "gen_ai.completion",
		"gen_ai.tool.definitions", "gen_ai.tool.description", "gen_ai.tool.call.arguments", "gen_ai.tool.call.result",
		"gen_ai.retrieval.query.text", "gen_ai.retrieval.documents", "gen_ai.evaluation.explanation",
		// Sentry
		"gen_ai.request.messages", "gen_ai.request.available_tools", "gen_ai.request.schema", "gen_ai.system.message", "gen_ai.user.message",
		"gen_ai.response.text", "gen_ai.response.object", "gen_ai.response.tool_calls", "gen_ai.embeddings.input",
		"gen_ai.tool.input", "gen_ai.tool.output", "gen_ai.tool.message", "ai.input_messages", "ai.responses", "ai.tool_calls", "ai.texts",
		// OpenInference
		"llm.invocation_parameters", "llm.function_call", "llm.prompts", "llm.prompt_template.template", "llm.prompt_template.variables",
		// OpenLLMetry
		"traceloop.entity.input", "traceloop.entity.output", "traceloop.prompt.template", "gen_ai.task.input", "gen_ai.task.output",
		// The AI SDK
		"ai.prompt", "ai.prompt.messages", "ai.prompt.tools", "ai.response.text", "ai.response.object", "ai.response.toolCalls",
		"ai.response.reasoning", "ai.response.files", "ai.response.providerMetadata", "ai.toolCall.args", "ai.toolCall.result",
		"ai.result.text", "ai.result.object", "ai.result.toolCalls", "ai.values", "ai.request.text",
		// Others that build on these
		"langfuse.observation.input", "langfuse.observation.output", "langfuse.trace.input", "langfuse.trace.output", "pydantic_ai.all_messages",
		"gcp.vertex.agent.llm_request", "gcp.vertex.agent.llm_response", "gcp.vertex.agent.tool_call_args", "gcp.vertex.agent.tool_response":
		return said
	case "input.value", "output.value", "reranker.query", "tool.description", "tool.parameters", "tool.json_schema",
		"ai.value", "ai.documents", "ai.schema", "ai.schema.description",
		"events", "all_messages_events", "final_result", "tool_arguments", "tool_response", "model_request_parameters":
		return saidAmongOthers
	case "ai.embedding", "ai.embeddings":
		return vector
	}
	switch {
	case hasPrefix(name, "embedding.embeddings.") && bytes.HasSuffix(name, []byte(".vector")):
		return vector
	case isNumbered(name, "gen_ai.prompt.", "gen_ai.completion.", "llm.prompts.", "llm.completions.", "llm.choices.", "llm.request.functions."),
		hasPrefix(name, "llm.input_messages", "llm.output_messages", "llm.tools.", "gen_ai.prompt.variable.", "traceloop.prompt.template_variables."):
		return said
	case hasPrefix(name, "embedding.embeddings.", "retrieval.documents", "reranker.input_documents", "reranker.output_documents", "ai.decision.", "ai.extraction."):
		return saidAmongOthers
	}
	return notContent
}

// isNoise reports whether an attribute says nothing of a call that is worth keeping for as long as its cost.
func isNoise(name []byte) bool {
	return hasPrefix(plain(name), "gen_ai.usage.", "llm.token_count.", "llm.usage.", "ai.usage.", "anthropic.usage.", "ai.response.", "ai.prompt.",
		"gen_ai.client.", "sentry.", "logfire.", "operation.name", "resource.name", "input.mime_type", "output.mime_type")
}

func hasPrefix(name []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(name) >= len(prefix) && string(name[:len(prefix)]) == prefix {
			return true
		}
	}
	return false
}

// isNumbered tells gen_ai.prompt.0.content from gen_ai.prompt.name.
func isNumbered(name []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if hasPrefix(name, prefix) && len(name) > len(prefix) && name[len(prefix)]-'0' <= 9 {
			return true
		}
	}
	return false
}

// MayHoldContent reports whether an encoded span or log record names any of the conventions.
func MayHoldContent(encoded []byte) bool {
	for _, mark := range [...]string{"gen_ai.", "openinference.", "traceloop.", "ai.operationId"} {
		if bytes.Contains(encoded, []byte(mark)) {
			return true
		}
	}
	return false
}
