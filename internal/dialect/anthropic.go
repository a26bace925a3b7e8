package dialect

import (
	"cmp"

	"github.com/plimsoll/plimsoll/internal/event"
)

// readMessage reads a message of Anthropic's.
func readMessage(f *facts, message value) {
	var usage value
	for key, v := range message.members() {
		switch string(key) {
		case "id":
			remember(&f.id, v)
		case "model":
			remember(&f.model, v)
		case "stop_reason":
			remember(&f.finishReason, v)
		case "content":
			for block := range v.items() {
				readBlock(f, block)
			}
		case "usage":
			usage = v
		case "error":
			f.fail(v)
		}
	}
	f.report(usage)
}

// readBlock reads a block of content, or a delta of one.
func readBlock(f *facts, block value) {
	for key, v := range block.members() {
		switch string(key) {
		case "text", "thinking", "partial_json", "name", "input":
			f.said(v)
		case "type":
			if v.is("web_search_tool_result") && block.get("content").isArray() { // a search that failed is free
				f.webSearches++
			}
		}
	}
}

// messageEvent is an event of a stream of Anthropic's.
type messageEvent struct {
	kind, message, block, delta, usage, cause value
	index                                     int64
}

func parseMessageEvent(data value) (e messageEvent) {
	for key, v := range data.members() {
		switch string(key) {
		case "type":
			e.kind = v
		case "message":
			e.message = v
		case "content_block":
			e.block = v
		case "delta":
			e.delta = v
		case "usage":
			e.usage = v
		case "error":
			e.cause = v
		case "index":
			e.index = v.count()
		}
	}
	return e
}

func readMessageEvent(f *facts, data value) {
	e := parseMessageEvent(data)
	f.fail(e.cause)
	switch string(e.kind.bytes()) {
	case "message_start":
		readMessage(f, e.message)
		f.settled = false
	case "content_block_start", "content_block_delta":
		readBlock(f, e.block.or(e.delta))
	case "message_delta":
		remember(&f.finishReason, e.delta.get("stop_reason"))
		f.report(e.usage)
		f.ended = f.finishReason != ""
	case "message_stop":
		f.ended = true
	}
}

func anthropicUsage(f *facts, usage value) event.Usage {
	u := event.Usage{Tokens: anthropicTokens(usage)}
	searches := usage.get("server_tool_use").get("web_search_requests").count()
	if !f.settled {
		searches = max(searches, f.webSearches)
	}
	addDetail(&u.Tokens, "web_searches", searches)
	for step := range usage.get("iterations").items() {
		if kind := step.get("type"); kind.is("compaction") || kind.is("advisor_message") {
			u.Extra = append(u.Extra, event.Portion{Model: cmp.Or(step.get("model").string(), f.model), Tokens: anthropicTokens(step)})
		}
	}
	for _, name := range [...]string{"inference_geo", "service_tier", "speed"} {
		f.terms = withTerm(f.terms, name, usage.get(name))
	}
	return u
}

func anthropicTokens(usage value) event.Tokens {
	lifetimes := usage.get("cache_creation")
	minutes, hour := lifetimes.get("ephemeral_5m_input_tokens").count(), lifetimes.get("ephemeral_1h_input_tokens").count()
	t := event.Tokens{
		Input:      usage.get("input_tokens").count(),
		CacheRead:  usage.get("cache_read_input_tokens").count(),
		CacheWrite: minutes + hour,
		Output:     usage.get("output_tokens").count(),
	}
	if written := usage.get("cache_creation_input_tokens"); written.exists() {
		t.CacheWrite = written.count()
	}
	setReasoning(&t, usage.get("output_tokens_details").get("thinking_tokens"))
	// A stream splits the writes only at its start. Any that come later have the default lifetime.
	if hour = min(hour, t.CacheWrite); lifetimes.exists() {
		addDetail(&t, "cache_write_1h_tokens", hour)
		addDetail(&t, "cache_write_5m_tokens", t.CacheWrite-hour)
	}
	return t
}

func assembleMessage(d *draft, data value) {
	e := parseMessageEvent(data)
	switch string(e.kind.bytes()) {
	case "message_start":
		d.setAll(&d.root, e.message)
	case "content_block_start":
		d.set(d.item(d.member(&d.root, "content"), e.index), e.block)
	case "content_block_delta":
		assembleBlock(d, d.item(d.member(&d.root, "content"), e.index), e.delta)
	case "message_delta":
		d.setAll(&d.root, e.delta)
		d.setAll(d.member(&d.root, "usage"), e.usage)
		d.update(&d.root, "context_management", data.get("context_management"))
	}
}

func assembleBlock(d *draft, block *node, delta value) {
	for key, v := range delta.members() {
		switch {
		case string(key) == "type" || v.isEmpty():
		case string(key) == "citation":
			d.set(d.push(d.member(block, "citations")), v)
		case string(key) == "partial_json":
			input := d.member(block, "input")
			if d.extend(input, v); input != nil && input.shape == asText {
				input.shape = asArguments
			}
		case v.isString():
			d.extend(d.member(block, string(key)), v)
		default:
			d.update(block, string(key), v)
		}
	}
}
