package genai

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/pricing"
)

// Span is a span that has an attribute that IsSign, or an event that IsEvent.
type Span struct {
	// The Attributes and Events of Span are those that are stored, so they have no content.
	*event.Span
	Scope event.Object
	// Content is the attributes that were left out for IsContent, and Said the events' own. Neither is redacted.
	Content []event.Attribute
	Said    []Event
}

// aiSDKScope is the instrumentation scope of the AI SDK since version 7.
const aiSDKScope = "gen_ai"

func (s *Span) scope(key string) string { return string(event.Unquote(s.Scope.Get(key))) }

// Call returns the call that s reports, if it does. Its Attributes are the span's, less those that became its fields.
func (s *Span) Call() (call event.Call, isCall bool) {
	a := attributes(slices.Clone(s.Attributes))
	call = event.Call{
		Time: s.Time, AtArrival: s.AtArrival, Duration: s.Duration,
		ID: event.SpanCallID(s.TraceID, s.SpanID), TraceID: s.TraceID, SpanID: s.SpanID, ParentID: s.ParentID,
	}
	parameters := s.contentJSON("llm.invocation_parameters").object()
	provider := a.takeText("gen_ai.provider.name", "llm.provider", "ai.model.provider", "gen_ai.system", "llm.system")
	provider = strings.ToLower(provider[:min(len(provider), maxNameBytes)])
	call.RequestModel = cmp.Or(a.takeText("gen_ai.request.model", "llm.request.model_name", "ai.model.id"), parameters.get("model").string())
	call.Model = a.takeText("gen_ai.response.model", "ai.response.model", "llm.response.model_name", "llm.model_name", "embedding.model_name")
	call.ResponseID = a.takeText("gen_ai.response.id", "ai.response.id")
	call.FinishReason = a.takeJSON("gen_ai.response.finish_reasons", "ai.response.finishReason", "llm.finish_reason", "anthropic.message.stop_reason").first().string()
	kind := kindOf(&a)
	call.Usage = s.usage(a, kind, provider)
	s.readStatus(&call, &a)
	if call.Witness, isCall = s.witness(kind, &call); !isCall {
		return call, false
	}
	s.readReply(&call)
	call.Model, call.RequestModel = cmp.Or(call.Model, call.RequestModel), cmp.Or(call.RequestModel, call.Model)
	call.FinishReason = cmp.Or(call.FinishReason, attributes(s.Content).text("gen_ai.completion.0.finish_reason"))
	call.Operation = operationOf(kind, provider, call.ResponseID)
	address := a.text("server.address", "gen_ai.openai.api_base", "openai.api_base")
	call.Provider, call.Vendor = withoutAPI(provider), pricing.Bundled().VendorOf(provider, "", address[:min(len(address), maxNameBytes)])
	call.FirstToken = min(s.firstToken(&a), call.Duration)
	call.Streamed = a.takeText("gen_ai.request.stream", "gen_ai.response.streaming", "gen_ai.is_streaming", "llm.is_streaming") == "true" ||
		call.FirstToken > 0 || strings.HasSuffix(kind, ".dostream") || string(parameters.get("stream")) == "true"
	call.Tags = tagsOf(&a, parameters)
	call.Attributes = slices.DeleteFunc(a, func(attribute event.Attribute) bool { return isNoise(attribute.Key) })
	return call, true
}

// maxNameBytes holds any provider's name or address.
const maxNameBytes = 255

// kindOf returns what the span does, in lower case and in the words of its convention.
func kindOf(a *attributes) string {
	op, isSentrys := strings.CutPrefix(a.text("sentry.op"), "gen_ai.")
	kind := a.takeText("ai.operationId", "openinference.span.kind", "gen_ai.operation.name", "llm.request.type", "traceloop.span.kind")
	if kind == "" && isSentrys {
		kind = op
	}
	return strings.ToLower(kind)
}

// operationOf is "other" for a kind that is not known to be a call.
func operationOf(kind, provider, responseID string) string {
	switch {
	case strings.Contains(kind, "embed"):
		return "embeddings"
	case kind == "responses", strings.HasSuffix(provider, ".responses"), strings.HasPrefix(responseID, "resp_"):
		return "responses"
	case kind == "text_completion", kind == "completion", strings.HasSuffix(provider, ".completion"):
		return "completions"
	case kind == "chat", kind == "generate_content", kind == "llm", strings.HasSuffix(kind, ".dogenerate"), strings.HasSuffix(kind, ".dostream"):
		return "chat"
	}
	return "other"
}

func (s *Span) witness(kind string, call *event.Call) (_ event.Witness, isCall bool) {
	hasUsage, hasModel, isAISDK := call.Basis != event.NoUsage, call.Model != "" || call.RequestModel != "", s.scope("otel.scope.name") == aiSDKScope
	switch operation := operationOf(kind, "", ""); {
	case strings.HasPrefix(kind, "ai."):
		return event.BySpan, strings.Contains(kind, ".do")
	case isAISDK && operation == "embeddings" && !hasUsage: // a parent, which only its usage tells from its children
		return event.ByEnclosingSpan, call.Status != event.CallOK
	case operation != "other":
		return event.BySpan, hasUsage || hasModel
	case encloses(kind), !hasModel:
		return event.ByEnclosingSpan, hasUsage && !isAISDK
	}
	return event.BySpan, hasUsage || kind == "" && s.Kind == event.ClientSpan
}

func encloses(kind string) bool {
	return slices.ContainsFunc([]string{"agent", "chain", "workflow", "task", "tool", "pipeline", "handoff", "retriev", "guardrail", "evaluator"},
		func(word string) bool { return strings.Contains(kind, word) })
}

// withoutAPI makes openai of the AI SDK's openai.chat.
func withoutAPI(provider string) string {
	for _, api := range [...]string{".chat", ".responses", ".completion", ".embedding", ".messages", ".generative-ai"} {
		provider = strings.TrimSuffix(provider, api)
	}
	return provider
}

func (s *Span) readStatus(call *event.Call, a *attributes) {
	if status, _ := a.count("http.response.status_code", "http.status_code"); status >= 100 && status < 600 {
		call.HTTPStatus = int(status)
	}
	if call.ErrorType = a.takeText("error.type"); call.ErrorType == "" && s.Status != event.StatusError {
		return
	}
	exception := s.event("exception").get("attributes").object()
	call.ErrorType = cmp.Or(call.ErrorType, exception.get("exception.type").string(), "error")
	call.ErrorMessage = cmp.Or(exception.get("exception.message").string(), a.text("sentry.status.message"), string(s.StatusMessage))
	switch cause := strings.ToLower(call.ErrorType); {
	case strings.Contains(cause, "timeout"), call.ErrorMessage == "deadline_exceeded":
		call.Status = event.CallTimedOut
	case strings.Contains(cause, "abort"), strings.Contains(cause, "cancel"), cause == "generatorexit":
		call.Status = event.CallInterrupted
	default:
		call.Status = event.CallFailed
	}
}

// event returns the span's first event that has one of the names.
func (s *Span) event(names ...string) object {
	for item := range json(s.Events).each() {
		if e := item.object(); slices.Contains(names, e.get("name").string()) {
			return e
		}
	}
	return nil
}

func (s *Span) firstToken(a *attributes) int64 {
	inSeconds := [...]string{
		"gen_ai.response.time_to_first_chunk", "gen_ai.client.operation.time_to_first_chunk", "gen_ai.response.time_to_first_token", "gen_ai.server.time_to_first_token",
	}
	if seconds, stated := a.number(inSeconds[:]...); stated {
		a.take(inSeconds[:]...)
		return int64(seconds * float64(time.Second))
	}
	if milliseconds, stated := a.number("ai.response.msToFirstChunk", "ai.stream.msToFirstChunk"); stated {
		return int64(milliseconds * float64(time.Millisecond))
	}
	first := s.event("First Token Stream Event", "llm.content.completion.chunk", "ai.stream.firstChunk").get("time").string()
	if at, err := time.Parse(time.RFC3339Nano, first); err == nil {
		return max(0, int64(at.Sub(time.Unix(0, s.Time))))
	}
	return 0
}

func tagsOf(a *attributes, parameters object) event.Tags {
	return event.Tags{
		User: cmp.Or(a.takeText("user.id", "enduser.id", traceloop+"user_id", aiSDK+"userId", aiSDK+"user_id", "gen_ai.user", "llm.user"),
			parameters.get("user", "safety_identifier").string()),
		Customer: a.takeText(CustomerAttributes...),
		Conversation: a.takeText("gen_ai.conversation.id", "session.id", traceloop+"conversation_id", traceloop+"session_id", traceloop+"chat_id",
			aiSDK+"conversationId", aiSDK+"sessionId", aiSDK+"session_id"),
		Prompt: cmp.Or(a.takeText("gen_ai.prompt.name", "prompt.name", "prompt.id", "traceloop.prompt.key", aiSDK+"promptName"),
			a.takeText("ai.telemetry.functionId", "gen_ai.function_id")),
		PromptVersion: a.takeText("gen_ai.prompt.version", "prompt.version", "llm.prompt_template.version", "traceloop.prompt.version", aiSDK+"promptVersion"),
	}
}

const traceloop, aiSDK = "traceloop.association.properties.", "ai.telemetry.metadata."

// CustomerAttributes name a call's customer, in order of preference.
var CustomerAttributes = []string{"customer.id", "tenant.id", traceloop + "customer_id", aiSDK + "customerId", aiSDK + "customer_id"}
