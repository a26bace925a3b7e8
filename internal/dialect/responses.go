package dialect

import (
	"bytes"
	"cmp"

	"github.com/plimsoll/plimsoll/internal/event"
)

// readResponse reads a response of OpenAI's Responses API, as it stands at any time.
func readResponse(f *facts, response value) {
	var status, incomplete, output, usage, tools, toolUsage value
	for key, v := range response.members() {
		switch string(key) {
		case "id":
			remember(&f.id, v)
		case "model":
			remember(&f.model, v)
		case "service_tier":
			if !v.is("auto") { // which is not decided yet
				f.terms = withTerm(f.terms, "service_tier", v)
			}
		case "background":
			f.background = v.isTrue()
		case "error":
			f.fail(v)
		case "status":
			status = v
		case "incomplete_details":
			incomplete = v
		case "output":
			output = v
		case "usage":
			usage = v
		case "tools":
			tools = v
		case "tool_usage":
			toolUsage = v
		}
	}
	if status.is("queued") || status.is("in_progress") {
		return
	}
	remember(&f.finishReason, incomplete.get("reason").or(status))
	if status.is("failed") && f.errorType == "" {
		f.fail(quote("The response failed."))
	}
	var final facts
	for item := range output.items() {
		countSearch(&final, item)
		weighItem(&final, item)
	}
	f.output = max(f.output, final.output)
	f.webSearches, f.fileSearches = max(f.webSearches, final.webSearches), max(f.fileSearches, final.fileSearches)
	if billed := toolUsage.get("web_search").get("num_requests"); billed.exists() {
		f.webSearches = billed.count()
	}
	f.extra = imageWork(toolUsage.get("image_gen"), tools)
	f.report(usage)
}

// countSearch counts an item that is billed as a search. Opening or reading a page is not.
func countSearch(f *facts, item value) {
	switch kind := item.get("type"); {
	case item.get("status").is("failed"):
	case kind.is("file_search_call"):
		f.fileSearches++
	case kind.is("web_search_call"):
		if action := item.get("action").get("type"); !action.exists() || action.is("search") {
			f.webSearches++
		}
	}
}

func weighItem(f *facts, item value) {
	f.said(item.get("arguments", "input", "code"))
	for _, list := range [...]string{"content", "summary"} {
		for part := range item.get(list).items() {
			f.said(part.get("text", "refusal"))
		}
	}
}

// imageWork returns the work of the model behind the image_generation tool, which usage leaves out.
func imageWork(usage, tools value) []event.Portion {
	tokens := openAIUsage(&facts{}, usage).Tokens
	if tokens.Input+tokens.Output == 0 {
		return nil
	}
	var model string
	for tool := range tools.items() {
		if tool.get("type").is("image_generation") {
			remember(&model, tool.get("model"))
		}
	}
	return []event.Portion{{Model: cmp.Or(model, "gpt-image-1"), Tokens: tokens}}
}

// responseEvent is an event of a stream of the Responses API.
type responseEvent struct {
	kind                                    []byte // without "response."
	response, item, part, annotation, delta value
	cause                                   value
	output, content, summary                int64 // indexes
}

func parseResponseEvent(data value) (e responseEvent) {
	for key, v := range data.members() {
		switch string(key) {
		case "type":
			e.kind = bytes.TrimPrefix(v.bytes(), []byte("response."))
		case "response":
			e.response = v
		case "item":
			e.item = v
		case "part":
			e.part = v
		case "annotation":
			e.annotation = v
		case "delta":
			e.delta = v
		case "error":
			e.cause = v
		case "output_index":
			e.output = v.count()
		case "content_index":
			e.content = v.count()
		case "summary_index":
			e.summary = v.count()
		}
	}
	return e
}

func readResponseEvent(f *facts, data value) {
	e := parseResponseEvent(data)
	switch string(e.kind) {
	case "error", "":
		if len(e.kind) > 0 {
			e.cause = e.cause.or(data)
		}
		f.fail(e.cause)
	case "completed", "incomplete", "failed", "cancelled":
		f.ended = true
	case "output_item.added":
		f.said(e.item.get("name"))
	case "output_item.done":
		countSearch(f, e.item)
	case "audio.delta", "image_generation_call.partial_image":
		f.sawContent = true
	default:
		f.said(e.delta)
	}
	if e.response.isObject() {
		readResponse(f, e.response)
	}
}

// assembleResponse follows the deltas although the last event repeats them all, since it may never come.
func assembleResponse(d *draft, data value) {
	e := parseResponseEvent(data)
	item := func() *node { return d.item(d.member(&d.root, "output"), e.output) }
	content := func() *node { return d.item(d.member(item(), "content"), e.content) }
	summary := func() *node { return d.item(d.member(item(), "summary"), e.summary) }
	d.setAll(&d.root, e.response)
	switch string(e.kind) {
	case "output_item.added", "output_item.done":
		d.set(item(), e.item)
	case "content_part.added":
		d.set(content(), e.part)
	case "reasoning_summary_part.added":
		d.set(summary(), e.part)
	case "output_text.delta", "reasoning_text.delta":
		d.extend(d.member(content(), "text"), e.delta)
	case "refusal.delta":
		d.extend(d.member(content(), "refusal"), e.delta)
	case "output_text.annotation.added":
		d.set(d.push(d.member(content(), "annotations")), e.annotation.or(value("null")))
	case "reasoning_summary_text.delta":
		d.extend(d.member(summary(), "text"), e.delta)
	case "function_call_arguments.delta", "mcp_call_arguments.delta":
		d.extend(d.member(item(), "arguments"), e.delta)
	case "custom_tool_call_input.delta":
		d.extend(d.member(item(), "input"), e.delta)
	case "code_interpreter_call_code.delta":
		d.extend(d.member(item(), "code"), e.delta)
	}
}
