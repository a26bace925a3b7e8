package genai

import (
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/dialect"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Body returns what was said in the span, not yet redacted. It may borrow from s.
func (s *Span) Body() event.Body {
	body := event.Body{Time: s.Time, Call: event.SpanCallID(s.TraceID, s.SpanID)}
	own := attributes(slices.Clone(s.Attributes))
	kind := kindOf(&own)
	if body.Response = s.contentJSON("output.value"); kind == "llm" {
		body.Dialect = dialectOf(body.Response)
		if request := s.contentJSON("input.value"); body.Dialect != "" && request.object().get("messages", "input", "prompt", "contents").exists() {
			body.Request = request
			return body
		}
	}
	var t transcript
	content := attributes(slices.Clone(s.Content))
	if kind == "execute_tool" || kind == "tool" || kind == "ai.toolcall" {
		t.addToolRun(&content, own)
	}
	t.add(content, operationOf(kind, "", "") != "other")
	for i := range s.Said {
		t.addEvent(&s.Said[i])
	}
	body.Dialect, body.Request, body.Response = dialect.Messages, t.request(), t.response()
	return body
}

func (t *transcript) addToolRun(content *attributes, own attributes) {
	id := own.takeString("gen_ai.tool.call.id", "ai.toolCall.id", "tool_call.id", "tool.id")
	name := own.takeString("gen_ai.tool.name", "ai.toolCall.name", "tool.name", "traceloop.entity.name")
	if arguments := content.takeJSON("gen_ai.tool.call.arguments", "gen_ai.tool.input", "ai.toolCall.args", "input.value", "traceloop.entity.input", "tool_arguments"); arguments != nil {
		t.input = t.input.with(newMessage("assistant", json(nil).with(toolCall(id, name, arguments)), nil))
	}
	if result := content.takeJSON("gen_ai.tool.call.result", "gen_ai.tool.output", "ai.toolCall.result", "output.value", "traceloop.entity.output", "tool_response"); result != nil {
		t.output = t.output.with(newMessage("tool", json(nil).with(toolResponse(id, name, result)), nil))
	}
}

// add takes in attributes of content. Those that have no place of their own become parameters, so none is lost.
func (t *transcript) add(a attributes, isCall bool) {
	t.addInput(&a)
	t.addOutput(&a)
	t.addTools(a.takeJSON("gen_ai.tool.definitions", "gen_ai.request.available_tools", "ai.prompt.tools"))
	t.addTools(a.takeFlattened("llm.tools.", "llm.request.functions."))
	// A call's own input and output only repeat its messages.
	if t.input == nil || isCall {
		input := a.takeString("input.value", "traceloop.entity.input", "gen_ai.task.input", "langfuse.observation.input")
		t.input = t.input.or(withMessages(nil, input.asString(), "user"))
	}
	if t.output == nil || isCall {
		output := a.takeString("output.value", "traceloop.entity.output", "gen_ai.task.output", "langfuse.observation.output", "final_result")
		t.output = t.output.or(withMessages(nil, output.asString(), "assistant"))
	}
	parameters := a.takeJSON("llm.invocation_parameters").object()
	t.parameters = append(t.parameters, slices.DeleteFunc(parameters, func(m member) bool { return m.name == "tools" && t.tools != nil })...)
	t.parameters = append(t.parameters, member{"retrieval.documents", a.takeFlattened("retrieval.documents.")})
	for _, attribute := range a {
		if sideOf(plain(attribute.Key)) != vector && (attribute.Value.Kind != event.String || len(attribute.Value.Text) > 0) {
			t.parameters = append(t.parameters, member{string(attribute.Key), jsonOf(attribute.Value)})
		}
	}
}

func (t *transcript) addInput(a *attributes) {
	t.system = withParts(t.system, a.takeJSON("gen_ai.system_instructions", "gen_ai.system.message"))
	messages := a.takeJSON("gen_ai.input.messages", "gen_ai.request.messages", "ai.prompt.messages", "ai.input_messages", "llm.input_messages", "ai.prompt", "gen_ai.prompt")
	if prompt := messages.object(); prompt.get("messages", "prompt") != nil { // the AI SDK's arguments
		t.system, messages = withParts(t.system, prompt.get("system", "instructions")), prompt.get("messages", "prompt")
	}
	flattened := a.takeFlattened("llm.input_messages.", "gen_ai.prompt.", "llm.prompts.", "embedding.embeddings.")
	t.input = withMessages(t.input, messages.or(flattened), "user")
	for text := range a.takeJSON("gen_ai.embeddings.input", "ai.values", "ai.value", "ai.texts", "llm.prompts").each() {
		t.input = withMessages(t.input, text.parsed().asString(), "user")
	}
}

func (t *transcript) addOutput(a *attributes) {
	messages := a.takeJSON("gen_ai.output.messages", "llm.output_messages", "gen_ai.completion")
	messages = messages.or(a.takeFlattened("llm.output_messages.", "gen_ai.completion.", "llm.completions.", "llm.choices."))

	parts := json(nil).with(textPart("reasoning", a.takeString("ai.response.reasoning")))
	parts = parts.with(textPart("text", a.takeString("ai.response.text", "ai.response.object", "gen_ai.response.object", "ai.result.text", "ai.result.object")))
	parts = withParts(parts, a.takeJSON("gen_ai.response.text", "ai.responses"))
	for call := range a.takeJSON("ai.response.toolCalls", "gen_ai.response.tool_calls", "ai.result.toolCalls", "ai.tool_calls").each() {
		parts = parts.with(toolCallOf(call.object()))
	}
	if messages.exists() {
		t.output = withMessages(t.output, messages, "assistant")
	} else {
		t.output = t.output.with(newMessage("assistant", parts, nil))
	}
}

// Event is a span's event or a log record whose name IsEvent, or that has an attribute that IsEventContent.
type Event struct {
	Name string
	// Content is the attributes for which IsContentOf is true.
	Content []event.Attribute
	// Message is a log record's body, if the event IsMessage.
	Message event.Value
}

// IsEvent reports whether an event of this name may hold content.
func IsEvent(name []byte) bool { return hasPrefix(name, "gen_ai.") }

// IsEventContent reports whether an attribute holds what was said, whatever its event or log record is called.
func IsEventContent(name []byte) bool { return hasPrefix(name, "gen_ai.") && IsContent(name) }

// IsMessage reports whether an event of this name is nothing but content.
func IsMessage(name string) bool {
	return name == "gen_ai.choice" || strings.HasSuffix(name, ".message") || strings.HasPrefix(name, "gen_ai.content.")
}

// IsContentOf reports whether an attribute of an event holds what was said.
func IsContentOf(eventName string, name []byte) bool {
	switch string(name) {
	case "content", "role", "id", "message", "tool_calls", "finish_reason", "gen_ai.event.content":
		return IsMessage(eventName)
	}
	return IsContent(name)
}

// Body returns what was said in a log record, which is a part of what was said in its span. It is not yet redacted.
func (e *Event) Body() event.Body {
	var t transcript
	t.addEvent(e)
	return event.Body{Dialect: dialect.Messages, Request: t.request(), Response: t.response()}
}

func (t *transcript) addEvent(e *Event) {
	a := attributes(slices.Clone(e.Content))
	if IsMessage(e.Name) {
		message := object{
			{"role", a.takeString("role")}, {"id", a.takeString("id")}, {"content", a.takeString("content")}, {"message", a.takeJSON("message")},
			{"tool_calls", a.takeJSON("tool_calls")}, {"finish_reason", a.takeString("finish_reason")},
		}.json()
		if len(e.Message.Text) > 0 {
			message = jsonOf(e.Message)
		}
		message = a.takeJSON("gen_ai.event.content").or(message)
		role, isInput := strings.CutSuffix(strings.TrimPrefix(e.Name, "gen_ai."), ".message")
		switch {
		case string(message) == "{}": // what is sent while content is not recorded
		case isInput:
			t.input = withMessages(t.input, message, role)
		case e.Name == "gen_ai.content.prompt":
			t.input = withMessages(t.input, message, "user")
		default:
			t.output = withMessages(t.output, message, "assistant")
		}
	}
	t.add(a, true)
}
