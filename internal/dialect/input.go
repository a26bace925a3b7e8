package dialect

import (
	"bytes"
	"strings"
)

// assumptions are what a count of a request's input takes its parts to be, in tokens.
type assumptions struct {
	text func([]byte) weight
	// everything says that names and punctuation count outside schemas and arguments too. They then stand
	// for the marks that a provider puts around each message.
	everything bool
	frame      int64 // of any request that generates
	tools      int64 // the provider's own instructions on tools
	image      int64 // also the least for any other medium
	mediaBytes int64 // of sound, video or a document, to a token
	unseen     int64 // each thing that the provider adds from its own store, or by a search
}

// MostInput is a count that the request's input should not exceed. For text it is a bound. For media,
// and for input that the request only refers to, it is a generous assumption.
func (e Endpoint) MostInput(request []byte) int64 {
	return e.countInput(request, assumptions{text: ceiling, everything: true, frame: 64, tools: 1000, image: 5000, mediaBytes: 32, unseen: 32_000})
}

// likelyInput estimates the input of a request whose usage is not known.
func (e Endpoint) likelyInput(request []byte) int64 {
	return max(e.countInput(request, assumptions{text: weigh, frame: 3, image: 1000, mediaBytes: 500}), 1)
}

func (e Endpoint) countInput(request []byte, assumed assumptions) int64 {
	c := counter{assumptions: assumed, request: parse(request)}
	if !c.request.isObject() { // such as a form with a recording
		return assumed.frame + int64(len(request))/assumed.mediaBytes
	}
	if c.walk(0, nil, 0); !e.embeds() {
		c.add(c.frame)
	}
	return c.total.tokens()
}

// counter adds up the input of a request in one pass.
type counter struct {
	assumptions
	request value
	total   weight
	scratch []byte
}

func (c *counter) add(tokens int64) { c.total += weight(tokens) * token }

func (c *counter) addText(v value) {
	if v.isString() {
		v = v.escaped()
	}
	if bytes.IndexByte(v, '\\') >= 0 {
		c.scratch = appendUnescaped(c.scratch[:0], v)
		v = c.scratch
	}
	c.total += c.text(v)
}

// walk counts the value at or after request[i], whose name is key, and returns the place of the next.
func (c *counter) walk(i int, key []byte, depth int) int {
	i = skipSpace(c.request, i)
	rest := c.request[i:]
	if role := roleOf(key, depth, rest); role != wrapper || depth > maxDepth || !rest.isObject() && !rest.isArray() {
		v, after := c.request.next(i)
		if v == nil {
			v = rest
		}
		c.count(role, key, v)
		return after
	}
	for i++; ; {
		if i = skipSpace(c.request, i); i >= len(c.request) {
			return i
		}
		if c.request[i]|0x20 == '}' {
			if i = skipSpace(c.request, i+1); i < len(c.request) && c.request[i] == ',' {
				i++
			}
			return i
		}
		var name value
		if rest.isObject() {
			if name, i = c.request.next(i); c.everything {
				c.add(int64(len(name)))
			}
		}
		i = c.walk(i, name.bytes(), depth+1)
	}
}

// role is what a member of a request is to the model.
type role uint8

const (
	wrapper  role = iota // text, or more members
	verbatim             // JSON that the model reads, whatever its members are called
	toolList
	medium
	reference // to input that the provider has
	sealed    // earlier output, encrypted
	label     // of a message or a part
	setting
)

// roleOf goes by names, which the dialects do not use against each other. start is the value and all after it.
func roleOf(key []byte, depth int, start value) role {
	if depth == 1 {
		switch string(key) {
		case "tools", "functions", "mcp_servers":
			return toolList
		case "previous_response_id", "conversation", "cachedContent", "cached_content", "web_search_options":
			return reference
		case "thread":
			if start.get("previous_message_id").exists() {
				return reference
			}
		case "prompt":
			if start.isObject() {
				return reference
			}
		case "model", "user", "metadata", "safety_identifier", "prompt_cache_key", "stream", "stream_options", "service_tier",
			"max_tokens", "max_completion_tokens", "max_output_tokens", "temperature", "top_p", "n", "encoding_format", "dimensions":
			return setting
		}
		return wrapper
	}
	switch string(key) {
	case "input", "args", "response", "schema", "responseSchema", "responseJsonSchema":
		return verbatim
	case "source", "inlineData", "inline_data", "fileData", "file_data", "input_audio", "image_url", "video_url", "file_id", "file_url":
		return medium
	case "signature", "thoughtSignature", "thought_signature", "encrypted_content", "encrypted_index":
		return sealed
	case "type", "id", "call_id", "tool_call_id", "tool_use_id", "model", "cache_control":
		return label
	}
	return wrapper
}

func (c *counter) count(role role, key []byte, v value) {
	switch {
	case v.isEmpty() && role != reference, !v.exists(), role == setting, role == label && !c.everything:
	case role == medium:
		c.countMedium(key, v)
	case role == reference, role == label && v.is("item_reference"):
		c.add(c.unseen)
		c.addText(v)
	case role == toolList:
		c.countTools(v)
	case role == sealed && !c.everything:
		c.add(int64(len(v)) / 6)
	case string(key) == "role":
		c.add(4)
	case key == nil && v[0]-'0' <= 9: // a token by its number
		c.add(1)
	default:
		c.addText(v)
	}
}

func (c *counter) countTools(tools value) {
	c.add(c.tools)
	c.addText(tools)
	for tool := range tools.each() {
		kind := tool.get("type").string()
		if strings.Contains(kind, "search") || strings.HasPrefix(kind, "web_fetch") || kind == "mcp" || kind == "url" ||
			tool.get("urlContext", "url_context", "fileSearch", "file_search").exists() {
			c.add(c.unseen)
			return
		}
	}
}

func (c *counter) countMedium(key []byte, v value) {
	if kind := v.get("type"); kind.is("text") || kind.is("content") { // a document of Anthropic's that is not encoded
		c.addText(v)
		return
	}
	mediaType, data := v.get("media_type", "mimeType", "mime_type").escaped(), v.get("data").escaped()
	if url, ok := bytes.CutPrefix(v.get("url").or(v).escaped(), []byte("data:")); ok {
		mediaType, data, _ = bytes.Cut(url, []byte(","))
	} else if string(key) == "file_data" && v.isString() {
		data = v
	}
	size := int64(len(data)) * 3 / 4
	switch {
	case string(key) == "source" && v.isString():
		c.addText(v)
	case string(key) == "image_url" || bytes.HasPrefix(mediaType, []byte("image")):
		c.add(c.image)
	case data == nil:
		c.add(max(c.unseen, c.image))
	case isTextType(mediaType) && c.everything:
		c.add(size)
	case isTextType(mediaType):
		c.add(size / 4)
	default:
		c.add(max(size/c.mediaBytes, c.image))
	}
}

func isTextType(mediaType []byte) bool {
	for _, word := range [...]string{"text", "json", "script", "python", "/xml", "yaml"} {
		if bytes.Contains(mediaType, []byte(word)) {
			return true
		}
	}
	return false
}
