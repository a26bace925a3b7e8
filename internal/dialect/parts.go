package dialect

import (
	"cmp"
	"strings"
)

// maxAddress is the longest address of a medium that is shown. More than that is its bytes.
const maxAddress = 2 << 10

func appendText(parts []MessagePart, kind, text string) []MessagePart {
	if text == "" {
		return parts
	}
	return append(parts, MessagePart{Type: kind, Text: strings.ToValidUTF8(text, "\ufffd")})
}

func messageParts(message value, role string) (parts []MessagePart) {
	if content := message.get("content"); role == roleTool && !message.get("parts").exists() &&
		(message.get("tool_call_id", "name").exists() || !content.isArray()) {
		return appendResult(nil, MessagePart{ID: message.get("tool_call_id").string(), Name: message.get("name").string()}, content)
	}
	parts = appendText(parts, partReasoning, message.get("reasoning", "reasoning_content").string())
	for part := range message.get("content", "parts").each() {
		parts = appendPart(parts, part)
	}
	parts = appendText(parts, partRefusal, message.get("refusal").string())
	if audio := message.get("audio"); audio.exists() {
		parts = appendText(append(parts, media("audio", audio)), partText, audio.get("transcript").string())
	}
	for image := range message.get("images").items() {
		parts = appendPart(parts, image)
	}
	for call := range message.get("tool_calls", "function_call").each() {
		function := call.get("function", "custom").or(call)
		parts = append(parts, toolCall(call.get("id"), function.get("name").string(), function.get("arguments", "input")))
	}
	return parts
}

// appendPart adds a part, block or item of any dialect.
func appendPart(parts []MessagePart, part value) []MessagePart {
	if part.isString() {
		return appendText(parts, partText, part.string())
	}
	switch kind := part.get("type").string(); kind {
	case "":
		return appendGeminiPart(parts, part)
	case "text", "input_text", "output_text":
		return appendText(parts, partText, textOf(part.get("text", "content")))
	case "refusal":
		return appendText(parts, partRefusal, textOf(part.get("refusal", "content")))
	case "thinking", "reasoning", "redacted_thinking":
		return appendText(parts, partReasoning, cmp.Or(textOf(part.get("thinking", "text", "content")), textOf(part.get("summary"))))
	case "image", "image_url", "input_image", "audio", "input_audio", "video", "video_url", "file", "input_file", "document", "blob", "uri":
		return append(parts, media(strings.TrimSuffix(strings.TrimPrefix(kind, "input_"), "_url"), part))
	case "image_generation_call":
		return append(parts, media("image", part))
	default:
		return appendToolPart(parts, strings.ReplaceAll(kind, "-", "_"), part)
	}
}

// appendToolPart goes by how the types end, since providers add tools of their own all the time.
func appendToolPart(parts []MessagePart, kind string, part value) []MessagePart {
	id := part.get("call_id", "tool_use_id", "toolCallId").or(part.get("id"))
	name := part.get("name", "toolName").string()
	switch {
	case strings.HasSuffix(kind, "tool_use"), strings.HasSuffix(kind, "_call"):
		name = cmp.Or(name, strings.TrimSuffix(kind, "_call"))
		parts = append(parts, toolCall(id, name, part.get("arguments", "input", "args", "action", "queries", "code", "operation", "server_tool_call")))
		if result := part.get("output", "outputs", "results", "error"); !result.isEmpty() { // the provider ran it
			parts = appendResult(parts, MessagePart{ID: id.string(), Name: name, IsError: part.get("error").exists()}, result)
		}
		return parts
	case strings.HasSuffix(kind, "tool_result"), strings.HasSuffix(kind, "_call_output"), strings.HasSuffix(kind, "_call_response"):
		result := part.get("content", "output", "response", "result", "server_tool_call_response")
		failed := part.get("is_error", "isError").isTrue() || strings.HasSuffix(result.get("type").string(), "_error")
		return appendResult(parts, MessagePart{ID: id.string(), Name: name, IsError: failed}, result)
	}
	return append(parts, MessagePart{Type: partOther, Name: kind, Text: string(asJSON(part))})
}

func appendGeminiPart(parts []MessagePart, part value) []MessagePart {
	for key, v := range part.members() {
		if !v.exists() {
			continue
		}
		switch string(key) {
		case "text":
			if part.get("thought").isTrue() {
				return appendText(parts, partReasoning, textOf(v))
			}
			return appendText(parts, partText, textOf(v))
		case "inlineData", "inline_data", "fileData", "file_data":
			return append(parts, media("file", v))
		case "functionCall", "function_call":
			return append(parts, toolCall(v.get("id"), v.get("name").string(), v.get("args")))
		case "functionResponse", "function_response":
			response := v.get("response")
			return appendResult(parts, MessagePart{ID: v.get("id").string(), Name: v.get("name").string(), IsError: response.get("error").exists()}, response)
		case "executableCode", "executable_code":
			return append(parts, toolCall(v.get("id"), "code_execution", v))
		case "codeExecutionResult", "code_execution_result":
			return appendResult(parts, MessagePart{ID: v.get("id").string(), Name: "code_execution", IsError: !v.get("outcome").is("OUTCOME_OK")}, v.get("output"))
		}
	}
	if part.isEmpty() || part.get("thoughtSignature", "thought_signature").exists() {
		return parts
	}
	return append(parts, MessagePart{Type: partOther, Text: string(asJSON(part))})
}

func toolCall(id value, name string, arguments value) MessagePart {
	return MessagePart{Type: partToolCall, ID: id.string(), Name: name, Arguments: asJSON(spelled(arguments))}
}

// appendResult adds a tool's result, and after it any media in it.
func appendResult(parts []MessagePart, result MessagePart, content value) []MessagePart {
	result.Type, result.Text = partToolResult, textOf(content)
	var texts []string
	var attached []MessagePart
	for block := range content.items() {
		switch kind := block.get("type"); {
		case isText(block):
			texts = append(texts, block.get("text").string())
		case kind.is("image"), kind.is("image_url"), kind.is("input_image"), kind.is("input_file"), kind.is("document"):
			attached = appendPart(attached, block)
		default:
			texts = append(texts, string(asJSON(block)))
		}
	}
	if attached != nil {
		result.Text = strings.Join(texts, "\n")
	}
	return append(append(parts, result), attached...)
}

func isText(block value) bool {
	return strings.HasSuffix(block.get("type").string(), "text") && block.get("text").isString()
}

// textOf returns a string's content, the text of a list of blocks of text, or else JSON.
func textOf(v value) string {
	if v.isString() {
		return v.string()
	}
	var texts []string
	for block := range v.each() {
		if !isText(block) {
			return string(asJSON(v))
		}
		texts = append(texts, block.get("text").string())
	}
	return strings.Join(texts, "\n")
}

// media describes a picture, sound or file. Its MediaType is only the broad kind where no more is stated.
func media(kind string, part value) MessagePart {
	source := part
	if inner := part.get("source", "image_url", "video_url", "input_audio", "file"); inner.isObject() {
		source = inner
	}
	address := source.get("url", "image_url", "uri", "fileUri", "file_uri", "file_url", "file_id", "file_data", "data", "content", "result", "image")
	p := MessagePart{Type: partMedia, Text: textOf(address), Name: part.get("title").or(source.get("filename")).string()}
	p.MediaType = source.get("media_type", "mediaType", "mime_type", "mimeType").string()
	if url, ok := strings.CutPrefix(p.Text, "data:"); ok {
		header, data, _ := strings.Cut(url, ",")
		stated, _, _ := strings.Cut(header, ";")
		p.MediaType, p.Text = cmp.Or(p.MediaType, stated), data
	}
	if format := source.get("format").string(); format != "" {
		kind += "/" + format
	}
	p.MediaType = cmp.Or(p.MediaType, part.get("modality").string(), kind)
	if len(p.Text) > maxAddress && !strings.ContainsAny(p.Text, " \n") {
		p.Text = ""
	}
	return p
}
