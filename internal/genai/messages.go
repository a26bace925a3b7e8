package genai

import (
	"cmp"
	"strings"
)

// transcript gathers what was said in OpenTelemetry's shape, from messages in any provider's or SDK's.
type transcript struct {
	system, tools, input, output json // arrays
	parameters                   object
}

func (t *transcript) request() json {
	return object{{"system_instructions", t.system}, {"messages", t.input}, {"tools", t.tools}, {"parameters", t.parameters.json()}}.json()
}

func (t *transcript) response() json { return object{{"messages", t.output}}.json() }

// withMessages adds one message or a list of them to messages. role is for those that have none.
func withMessages(messages, sent json, role string) json {
	for message := range sent.each() {
		messages = messages.with(messageOf(message, role))
	}
	return messages
}

func newMessage(role string, parts, finishReason json) json {
	if parts == nil {
		return nil
	}
	return object{{"role", quoted(role)}, {"parts", parts}, {"finish_reason", finishReason}}.json()
}

func messageOf(sent json, role string) json {
	m := sent.object()
	finishReason := m.get("finish_reason")
	if inner := m.get("message"); inner != nil && m.get("role") == nil && (finishReason != nil || m.get("index") != nil || len(m) == 1) { // a choice
		if sent, m = inner, inner.object(); string(inner) == "{}" {
			return nil
		}
	}
	content, calls := m.get("parts", "contents", "content"), m.get("tool_calls")
	if m.get("role") == nil && calls == nil && (content == nil || m.get("type") != nil) {
		return itemOf(sent, m, role)
	}
	role = cmp.Or(m.get("role").string(), role)
	var parts json
	if id := m.get("tool_call_id", "id"); role == "tool" && m.get("parts") == nil && (id != nil || !content.isArray()) {
		parts = parts.with(toolResponse(id, m.get("name"), content))
	} else {
		parts = withParts(parts, content)
	}
	for call := range calls.each() {
		parts = parts.with(toolCallOf(call.object()))
	}
	if call := m.get("function_call"); call != nil {
		parts = parts.with(toolCallOf(call.object()))
	}
	return newMessage(role, parts, finishReason)
}

// itemOf makes a message of what stands among messages without being one: text, or a part.
func itemOf(sent json, members object, role string) json {
	switch members.get("type").string() {
	case "function_call", "reasoning":
		role = "assistant"
	case "function_call_output":
		role = "tool"
	}
	return newMessage(role, withParts(nil, sent), nil)
}

func withParts(parts, content json) json {
	for part := range content.each() {
		parts = parts.with(partOf(part))
	}
	return parts
}

func textPart(kind string, text json) json {
	if !text.exists() || string(text) == `""` {
		return nil
	}
	return object{{"type", quoted(kind)}, {"content", text.asString()}}.json()
}

func partOf(sent json) json {
	p := sent.object()
	text := p.get("content", "text", "thinking")
	switch kind := p.get("type").string(); kind {
	case "":
		if len(p) != 1 { // Gemini's part of text has no type, and nothing else
			text = nil
		}
		return textPart("text", text.or(sent))
	case "text", "input_text", "output_text":
		return textPart("text", text)
	case "reasoning", "thinking":
		if text.isString() {
			return textPart("reasoning", text)
		}
	case "tool-call", "tool_use", "function_call", "function":
		return toolCallOf(p)
	case "tool-result", "tool_result", "function_call_output":
		result := p.get("output", "result", "content")
		if wrapped := result.object(); kind == "tool-result" && len(wrapped) == 2 && wrapped.get("type") != nil {
			result = wrapped.get("value").or(result)
		}
		return toolResponse(p.get("toolCallId", "tool_use_id", "call_id"), p.get("toolName"), result)
	case "image_url", "input_image", "image", "file":
		return mediaOf(p).or(sent)
	}
	return sent
}

// mediaOf is nil if it finds neither an address nor data.
func mediaOf(p object) json {
	source := p.get("image_url", "image", "source", "data", "url")
	for range 2 { // OpenInference has image.image.url
		if inner := source.object(); inner != nil {
			p, source = append(inner, p...), inner.get("url", "data", "image")
		}
	}
	mediaType := p.get("mediaType", "mimeType", "media_type")
	switch start := string(source[:min(len(source), len(`"https:`))]); {
	case !source.isString():
		return nil
	case strings.Contains(start, ":"):
		return object{{"type", quoted("uri")}, {"mime_type", mediaType}, {"uri", source}}.json()
	}
	return object{{"type", quoted("blob")}, {"mime_type", mediaType}, {"content", source}}.json()
}

func toolCallOf(call object) json {
	call = append(call.get("function").object(), call...)
	return toolCall(call.get("toolCallId", "call_id", "id"), call.get("toolName", "name"), call.get("arguments", "input", "args"))
}

func toolCall(id, name, arguments json) json {
	return object{{"type", quoted("tool_call")}, {"id", id}, {"name", name}, {"arguments", arguments.parsed()}}.json()
}

func toolResponse(id, name, response json) json {
	return object{{"type", quoted("tool_call_response")}, {"id", id}, {"name", name}, {"response", response}}.json()
}

func (t *transcript) addTools(sent json) {
	for tool := range sent.each() {
		tool = tool.parsed()
		o := tool.object()
		if schema := o.get("arguments", "parameters"); schema.isString() { // OpenLLMetry's
			tool = object{{"name", o.get("name")}, {"description", o.get("description")}, {"parameters", schema.parsed()}}.json()
		}
		t.tools = t.tools.with(o.get("json_schema").parsed().or(tool))
	}
}
