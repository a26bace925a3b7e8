package dialect

import (
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// readChat reads a chat or legacy completion, or a chunk of either.
func readChat(f *facts, reply value) {
	var usage, groq value
	for key, v := range reply.members() {
		switch string(key) {
		case "id":
			remember(&f.id, v)
		case "model":
			remember(&f.model, v)
		case "service_tier":
			f.terms = withTerm(f.terms, "service_tier", v)
		case "choices":
			for choice := range v.items() {
				usage = usage.or(readChoice(f, choice))
			}
		case "usage":
			usage = v.or(usage)
		case "x_groq":
			groq = v
		case "error":
			f.fail(v)
		}
	}
	f.fail(groq.get("error"))
	f.report(usage.or(groq.get("usage")))
}

// readChoice returns the usage that Moonshot puts in a choice.
func readChoice(f *facts, choice value) (usage value) {
	var index, finishReason, text, delta, message value
	for key, v := range choice.members() {
		switch string(key) {
		case "index":
			index = v
		case "finish_reason":
			finishReason = v
		case "text":
			text = v
		case "delta":
			delta = v
		case "message":
			message = v
		case "usage":
			usage = v
		case "error":
			f.fail(v)
		}
	}
	if delta = delta.or(message); delta.exists() { // Perplexity sends the message so far beside each delta
		readDelta(f, delta)
	} else {
		f.said(text)
	}
	f.choice(index, finishReason)
	return usage
}

func readDelta(f *facts, delta value) {
	var reasoning value // some servers give it under both names
	for key, v := range delta.members() {
		switch string(key) {
		case "content", "refusal":
			f.said(v)
		case "reasoning", "reasoning_content":
			reasoning = v.or(reasoning)
		case "audio":
			f.said(v.get("transcript"))
		case "function_call", "tool_calls":
			for call := range v.each() {
				call = call.get("function", "custom").or(call)
				f.said(call.get("name"))
				f.said(call.get("arguments", "input"))
			}
		}
	}
	f.said(reasoning)
}

// readOther reads embeddings, and APIs such as that of images, which state usage in OpenAI's way.
func readOther(f *facts, reply value) {
	remember(&f.id, reply.get("id"))
	remember(&f.model, reply.get("model"))
	f.fail(reply.get("error"))
	f.report(reply.get("usage"))
}

// openAIUsage reads the usage of any of OpenAI's APIs, and of the servers that imitate them.
func openAIUsage(f *facts, usage value) event.Usage {
	input, output := usage.get("prompt_tokens", "input_tokens").count(), usage.get("completion_tokens", "output_tokens").count()
	inputs := usage.get("prompt_tokens_details", "input_tokens_details", "input_token_details")
	outputs := usage.get("completion_tokens_details", "output_tokens_details")
	total := usage.get("total_tokens").count()
	if input == 0 {
		input = max(total-output, 0)
	}
	t := splitInput(input,
		max(inputs.get("cached_tokens").count(), usage.get("prompt_cache_hit_tokens", "cached_tokens", "cache_read_input_tokens").count()),
		max(inputs.get("cache_write_tokens").count(), usage.get("cache_creation_input_tokens").count()))
	reasoning := outputs.get("reasoning_tokens").or(usage.get("reasoning_tokens"))
	if citations := usage.get("citation_tokens"); citations.exists() { // Perplexity's, which counts both apart
		output += citations.count() + reasoning.count()
		addDetail(&t, "output_citation_tokens", citations.count())
	}
	// Gemini and xAI leave thinking out of the output, but not out of the total.
	thinking := max(total-max(input, t.CacheRead+t.CacheWrite)-output, 0)
	t.Output = output + thinking
	if setReasoning(&t, reasoning); t.Reasoning == 0 && thinking > 0 {
		t.Reasoning, t.HasReasoning = thinking, true
	}
	addMediaOf(&t, "input_*_tokens", inputs)
	addMediaOf(&t, "cache_*_read_tokens", inputs.get("cached_tokens_details"))
	addMediaOf(&t, "output_*_tokens", outputs)
	addDetail(&t, "web_searches", max(f.webSearches, usage.get("num_search_queries").count(),
		usage.get("server_tool_use").get("web_search_requests").count()))
	addDetail(&t, "storage_searches", f.fileSearches)
	return event.Usage{Tokens: t, Extra: f.extra}
}

func addMediaOf(t *event.Tokens, unit string, details value) {
	for key, count := range details.members() {
		addMedia(t, unit, strings.TrimSuffix(string(key), "_tokens"), count.count())
	}
}

func assembleChat(d *draft, chunk value) {
	for key, v := range chunk.members() {
		switch string(key) {
		case "obfuscation": // padding against guessing tokens by their size
		case "object":
			if v.is("chat.completion.chunk") {
				v = value(`"chat.completion"`)
			}
			d.update(&d.root, "object", v)
		case "choices":
			for choice := range v.items() {
				assembleChoice(d, d.item(d.member(&d.root, "choices"), choice.get("index").count()), choice)
			}
		default:
			d.update(&d.root, string(key), v)
		}
	}
}

func assembleChoice(d *draft, n *node, choice value) {
	for key, v := range choice.members() {
		switch string(key) {
		case "delta":
			mergeDelta(d, d.member(n, "message"), v, 0)
		case "text":
			d.extend(d.member(n, "text"), v)
		case "message":
			if !choice.get("delta").exists() {
				d.update(n, "message", v)
			}
		case "token_ids": // vLLM's, of one chunk
		default:
			d.update(n, string(key), v)
		}
	}
}

// mergeDelta goes by shape rather than by name, so that what a compatible server adds is joined too.
func mergeDelta(d *draft, n *node, delta value, depth int) {
	for key, v := range delta.members() {
		switch {
		case v.isEmpty() || depth > 8 || isLabel(key):
			d.update(n, string(key), v)
		case v.isString():
			if member := d.member(n, string(key)); member != nil && member.shape == asArray {
				mergeText(d, member, v)
			} else {
				d.extend(member, v)
			}
		case v.isObject():
			mergeDelta(d, d.member(n, string(key)), v, depth+1)
		case v.isArray():
			for item := range v.items() {
				mergeItem(d, d.member(n, string(key)), item, depth+1)
			}
		default:
			d.update(n, string(key), v)
		}
	}
}

// isLabel reports whether a member of a delta comes whole, however often it comes.
func isLabel(key []byte) bool {
	switch string(key) {
	case "role", "id", "type", "name", "format", "channel":
		return true
	}
	return false
}

// mergeText adds plain text to content that began as a list of parts, as Mistral's does after thinking.
func mergeText(d *draft, parts *node, text value) {
	part := parts.last()
	if !part.find("type").written().is("text") {
		part = d.push(parts)
		d.update(part, "type", value(`"text"`))
	}
	d.extend(d.member(part, "text"), text)
}

func mergeItem(d *draft, list *node, item value, depth int) {
	if list == nil {
		return
	}
	d.reshape(list, asArray)
	if !item.isObject() {
		d.set(d.push(list), item)
		return
	}
	n := continued(list, item)
	if n == nil {
		n = d.push(list)
	}
	mergeDelta(d, n, item, depth)
}

// continued returns the element that an item of a delta is more of, or nil. Gemini and Ollama give
// every call of a tool the same index or none, so another id begins another element.
func continued(list *node, item value) *node {
	index, id, kind := item.get("index"), item.get("id"), item.get("type")
	agrees := func(n *node, key string, v value) bool {
		return v.isEmpty() || n.find(key).isEmpty() || string(n.find(key).written()) == string(v)
	}
	for i := len(list.children) - 1; i >= 0; i-- {
		n := list.children[i]
		if !agrees(n, "index", index) {
			continue
		}
		function := item.get("function")
		isMore := index.exists() || kind.is("text") || kind.is("thinking") || function.exists() && function.get("name").isEmpty()
		if isMore && agrees(n, "id", id) && agrees(n, "type", kind) {
			return n
		}
		break
	}
	return nil
}

// assembleOther keeps the last of each member, since the last event of such a stream has its result.
// A delta is left out: it could be a piece of a secret.
func assembleOther(d *draft, chunk value) {
	for key, v := range chunk.members() {
		if string(key) != "delta" {
			d.update(&d.root, string(key), v)
		}
	}
}
