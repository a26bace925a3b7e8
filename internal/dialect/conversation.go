package dialect

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// Conversation is what was said in a call, in one shape for every dialect. No list or map in it is nil.
type Conversation struct {
	Input []Message `json:"input" nullable:"false"`
	// Output has a message for each choice.
	Output []Message `json:"output" nullable:"false"`
	Tools  []Tool    `json:"tools" nullable:"false"`
	// Parameters are the request's other members.
	Parameters map[string]json.RawMessage `json:"parameters"`
}

// Tool is one that the model was offered.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

// Message is one turn.
type Message struct {
	Role  string        `json:"role" enum:"system,user,assistant,tool"`
	Parts []MessagePart `json:"parts" nullable:"false"`
}

// MessagePart is a piece of a Message. A tool's result has the ID and Name of its call.
type MessagePart struct {
	Type string `json:"type" enum:"text,reasoning,tool_call,tool_result,media,refusal,other"`
	// Text is, for media, its address or what stands in for its bytes.
	Text      string          `json:"text,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	MediaType string          `json:"media_type,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
}

const (
	roleSystem    = "system"
	roleUser      = "user"
	roleAssistant = "assistant"
	roleTool      = "tool"

	partText       = "text"
	partReasoning  = "reasoning"
	partToolCall   = "tool_call"
	partToolResult = "tool_result"
	partMedia      = "media"
	partRefusal    = "refusal"
	partOther      = "other"
)

// Read gives a stored body one shape. It never fails: what it does not understand it shows as text.
// Members are known by their names, which the dialects do not use against each other, so a body that
// is not quite of its dialect is read too.
func Read(dialect string, request, response []byte) Conversation {
	c := Conversation{Input: []Message{}, Output: []Message{}, Tools: []Tool{}, Parameters: map[string]json.RawMessage{}}
	if body, ok := closed(request); ok {
		c.readRequest(body)
	} else {
		c.Input = appendMessage(c.Input, roleUser, appendText(nil, partText, string(request)))
	}
	if body, ok := closed(response); !ok || !c.readResponse(body) && dialect != OpenAIEmbeddings && dialect != GeminiEmbeddings {
		c.Output = appendMessage(c.Output, roleAssistant, appendText(nil, partText, string(response)))
	}
	c.pairTools()
	return c
}

func (c *Conversation) readRequest(request value) {
	var system []Message
	for key, v := range request.members() {
		switch name := string(key); {
		case !v.exists():
		case name == "system", name == "instructions", name == "system_instructions", name == "systemInstruction", name == "system_instruction":
			system = appendMessages(nil, roleSystem, v)
			for i := range system {
				system[i].Role = roleSystem // Gemini's SDKs call it the user's
			}
		case name == "messages", name == "input", name == "contents", name == "content", name == "prompt" && !v.isObject():
			c.Input = appendMessages(c.Input[:0], roleUser, v)
		case name == "requests" && v.first().get("content").exists():
			for one := range v.items() {
				c.Input = appendMessages(c.Input, roleUser, one.get("content"))
			}
		case (name == "tools" || name == "functions") && (v.isArray() || v.isObject()):
			c.readTools(v)
		case (name == "parameters" || name == "generationConfig" || name == "generation_config") && v.isObject():
			for key, v := range v.members() {
				c.Parameters[string(key)] = asJSON(v)
			}
		default:
			c.Parameters[name] = asJSON(v)
		}
	}
	c.Input = slices.Insert(c.Input, 0, system...)
}

func (c *Conversation) readTools(tools value) {
	for tool := range tools.each() {
		declared := tool.get("functionDeclarations", "function_declarations", "function", "custom")
		for one := range declared.or(tool).each() {
			t := Tool{Name: one.get("name").or(one.get("type")).or(one).string(), Description: one.get("description").string()}
			t.Parameters = asJSON(spelled(one.get("parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema")))
			if t.Name == "" { // Gemini's own, such as {"googleSearch":{}}
				t.Name = firstKey(one)
			}
			c.Tools = append(c.Tools, t)
		}
	}
}

func firstKey(object value) string {
	for key := range object.members() {
		return string(key)
	}
	return ""
}

// readResponse reports whether it knew the response's shape.
func (c *Conversation) readResponse(response value) (known bool) {
	var failure facts
	for key, v := range response.members() {
		switch string(key) {
		case "choices", "candidates":
			for choice := range v.items() {
				c.Output = appendMessages(c.Output, roleAssistant, choice.get("message", "content", "text"))
			}
		case "messages", "content", "output":
			c.Output = appendMessages(c.Output, roleAssistant, v)
		case "promptFeedback":
			c.Output = appendMessage(c.Output, roleAssistant, appendText(nil, partRefusal, v.get("blockReasonMessage").or(v.get("blockReason")).string()))
		case "error":
			failure.fail(v)
		default:
			continue
		}
		known = known || v.exists()
	}
	if failure.errorType != "" {
		c.Output = appendMessage(c.Output, roleAssistant, []MessagePart{{Type: partOther, Name: failure.errorType, Text: failure.errorMessage, IsError: true}})
	}
	return known
}

// appendMessages adds one message or a list. Parts that stand in the list on their own, as the items of
// the Responses API do, are gathered into messages.
func appendMessages(messages []Message, role string, list value) []Message {
	if first := list.first(); list.isArray() && len(first) > 0 && first[0]-'0' <= 9 { // the numbers of tokens
		return appendMessage(messages, role, []MessagePart{{Type: partOther, Text: string(list)}})
	}
	gathers := false
	for item := range list.each() {
		speaker, parts, isMessage := readItem(item, role)
		if len(parts) == 0 {
			continue
		}
		isItem := !isMessage || speaker == roleAssistant && item.get("type").is("message")
		if last := len(messages) - 1; gathers && isItem && messages[last].Role == speaker {
			messages[last].Parts = append(messages[last].Parts, parts...)
		} else {
			messages = appendMessage(messages, speaker, parts)
		}
		gathers = isItem && !item.isString() // strings are prompts of their own
	}
	return messages
}

// appendMessage gives the results of tools, which some dialects have the user say, a message of their own.
func appendMessage(messages []Message, role string, parts []MessagePart) []Message {
	for start, end := 0, 0; start < len(parts); start = end {
		isResult := func(i int) bool { return role == roleUser && parts[i].Type == partToolResult }
		for end < len(parts) && isResult(end) == isResult(start) {
			end++
		}
		m := Message{Role: role, Parts: parts[start:end:end]}
		if isResult(start) {
			m.Role = roleTool
		}
		messages = append(messages, m)
	}
	return messages
}

// readItem reads a message, or a part that stands alone. role is that of one which does not say.
func readItem(item value, role string) (speaker string, parts []MessagePart, isMessage bool) {
	stated := item.get("role")
	if !stated.exists() && (item.get("type").exists() || !item.get("parts", "content", "tool_calls").exists()) {
		parts = appendPart(nil, item)
		if len(parts) > 0 && (parts[0].Type == partToolCall || parts[0].Type == partReasoning) {
			role = roleAssistant
		} else if len(parts) > 0 && parts[0].Type == partToolResult && role == roleUser {
			role = roleTool
		}
		return role, parts, false
	}
	switch strings.ToLower(stated.string()) {
	case "system", "developer":
		role = roleSystem
	case "assistant", "model", "ai":
		role = roleAssistant
	case "tool", "function":
		role = roleTool
	case "user", "human":
		role = roleUser
	}
	return role, messageParts(item, role), true
}

// pairTools gives each result its call's name, and both an ID where the dialect has none. Such an ID
// depends only on what came before, so it is the same in the next call of the conversation.
func (c *Conversation) pairTools() {
	names, waiting, calls := map[string]string{}, map[string][]string{}, 0
	for _, m := range slices.Concat(c.Input, c.Output) {
		for i := range m.Parts {
			switch p := &m.Parts[i]; p.Type {
			case partToolCall:
				if calls++; p.ID == "" {
					p.ID = "call-" + strconv.Itoa(calls)
					waiting[p.Name] = append(waiting[p.Name], p.ID)
				}
				names[p.ID] = p.Name
			case partToolResult:
				if ids := waiting[p.Name]; p.ID == "" && len(ids) > 0 {
					p.ID, waiting[p.Name] = ids[0], ids[1:]
				}
				if p.Name == "" {
					p.Name = names[p.ID]
				}
			}
		}
	}
}

// closed returns a body as a valid JSON object, which for one that was cut is as much as there is of it.
func closed(body []byte) (value, bool) {
	v := parse(body)
	if !v.isObject() || json.Valid(v) {
		return v, v.isObject()
	}
	var closers, best []byte
	end, expectsValue := 0, false
	for i := 0; i < len(v) && len(closers) <= maxDepth; i++ {
		switch c := v[i]; {
		case c == '"':
			after := StringEnd(v, i)
			if after < 0 && expectsValue {
				end, best = i+1+len(wholeCharacters(v[i+1:])), append(slices.Clone(closers), '"')
			}
			if after < 0 {
				i = len(v)
				continue
			}
			if i = after - 1; !expectsValue {
				continue
			}
		case c|0x20 == '{':
			closers, expectsValue = append(closers, c+2), c == '['
		case c|0x20 == '}' && len(closers) > 0:
			closers = closers[:len(closers)-1]
		case c == ',' && len(closers) > 0:
			end, best, expectsValue = i, append(best[:0], closers...), closers[len(closers)-1] == ']'
			continue
		default:
			expectsValue = expectsValue || c == ':'
			continue
		}
		end, best = i+1, append(best[:0], closers...)
	}
	slices.Reverse(best)
	mended := slices.Concat(v[:end], best)
	return mended, len(mended) > len("{}") && json.Valid(mended)
}

// asJSON returns a value without white space, so that equal arguments are equal bytes.
func asJSON(v value) json.RawMessage {
	var compact bytes.Buffer
	if !v.exists() || json.Compact(&compact, v) != nil {
		return nil
	}
	return bytes.ToValidUTF8(compact.Bytes(), []byte("\ufffd"))
}

// spelled returns the object or array that a string spells, or else v.
func spelled(v value) value {
	if inner := parse(v.bytes()); inner.isWhole() && json.Valid(inner) {
		return inner
	}
	return v
}
