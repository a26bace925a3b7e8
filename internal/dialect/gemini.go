package dialect

import (
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// maxQueries is far more searches than one answer makes.
const maxQueries = 256

// readGemini reads a reply of Gemini's, or a chunk of one, which has the same shape.
func readGemini(f *facts, reply value) {
	var usage value
	for key, v := range reply.members() {
		switch string(key) {
		case "responseId":
			remember(&f.id, v)
		case "modelVersion":
			remember(&f.model, v)
		case "candidates":
			for candidate := range v.items() {
				readCandidate(f, candidate)
			}
		case "usageMetadata":
			usage = v
		case "promptFeedback":
			if reason := v.get("blockReason"); reason.exists() {
				remember(&f.finishReason, reason)
				f.errorType, f.errorMessage, f.ended = "prompt_blocked", "The prompt was blocked: "+f.finishReason+".", true
				remember(&f.errorMessage, v.get("blockReasonMessage"))
			}
		case "error":
			f.fail(v)
		}
	}
	f.report(usage)
}

func readCandidate(f *facts, candidate value) {
	var index, finishReason value
	for key, v := range candidate.members() {
		switch string(key) {
		case "index":
			index = v
		case "finishReason":
			finishReason = v
		case "content":
			for part := range v.get("parts").items() {
				f.said(part.get("text", "functionCall", "executableCode"))
				f.sawContent = f.sawContent || part.get("inlineData").exists()
			}
		case "groundingMetadata":
			for query := range v.get("webSearchQueries").items() {
				if f.queries == nil {
					f.queries = map[string]bool{}
				}
				if !query.isEmpty() && len(f.queries) < maxQueries {
					f.queries[string(query[:min(len(query), 1<<10)])] = true
				}
			}
		}
	}
	f.choice(index, finishReason)
}

func geminiUsage(f *facts, usage value) event.Usage {
	tools, thoughts := usage.get("toolUsePromptTokenCount").count(), usage.get("thoughtsTokenCount")
	t := splitInput(usage.get("promptTokenCount").count()+tools, usage.get("cachedContentTokenCount").count(), 0)
	t.Output = usage.get("candidatesTokenCount").count() + thoughts.count()
	setReasoning(&t, thoughts)
	addDetail(&t, "input_tool_tokens", tools)
	addModalities(&t, "input_*_tokens", usage.get("promptTokensDetails", "promptTokenDetails"))
	addModalities(&t, "input_*_tokens", usage.get("toolUsePromptTokensDetails"))
	addModalities(&t, "input_*_tool_tokens", usage.get("toolUsePromptTokensDetails"))
	addModalities(&t, "cache_*_read_tokens", usage.get("cacheTokensDetails"))
	addModalities(&t, "output_*_tokens", usage.get("candidatesTokensDetails"))
	searches := int64(len(f.queries))
	if strings.Contains(f.model, "gemini-1.") || strings.Contains(f.model, "gemini-2.") {
		searches = min(searches, 1) // these bill for a grounded prompt, and later ones for each query
	}
	addDetail(&t, "web_searches", searches)
	f.terms = withTerm(f.terms, "service_tier", usage.get("serviceTier"))
	f.terms = withTerm(f.terms, "traffic_type", usage.get("trafficType"))
	return event.Usage{Tokens: t}
}

func addModalities(t *event.Tokens, unit string, counts value) {
	for count := range counts.items() {
		medium := strings.ToLower(count.get("modality").string())
		if medium == "document" { // pages are billed as images
			medium = "image"
		}
		addMedia(t, unit, medium, count.get("tokenCount").count())
	}
}

func assembleGemini(d *draft, chunk value) {
	for key, v := range chunk.members() {
		if string(key) != "candidates" {
			d.update(&d.root, string(key), v)
			continue
		}
		for candidate := range v.items() {
			assembleCandidate(d, d.item(d.member(&d.root, "candidates"), candidate.get("index").count()), candidate)
		}
	}
}

func assembleCandidate(d *draft, n *node, candidate value) {
	for key, v := range candidate.members() {
		switch string(key) {
		case "content":
			content := d.member(n, "content")
			for part := range v.get("parts").items() {
				assemblePart(d, d.member(content, "parts"), part)
			}
			d.update(content, "role", v.get("role"))
		case "citationMetadata": // each chunk has only its own
			for name, citations := range v.members() {
				for citation := range citations.items() {
					d.set(d.push(d.member(d.member(n, "citationMetadata"), string(name))), citation)
				}
			}
		case "groundingMetadata":
			d.setAll(d.member(n, "groundingMetadata"), v)
		default:
			d.update(n, string(key), v)
		}
	}
}

// assemblePart joins text to the text before it, and thought to thought.
func assemblePart(d *draft, parts *node, part value) {
	text, last := part.get("text"), parts.last()
	if !text.isString() {
		d.set(d.push(parts), part)
		return
	}
	if last.find("text") == nil || last.find("thought").written().isTrue() != part.get("thought").isTrue() {
		if text.isEmpty() && !part.get("thoughtSignature").exists() {
			return
		}
		last = d.push(parts)
	}
	for key, v := range part.members() {
		if string(key) == "text" {
			d.extend(d.member(last, "text"), v)
		} else {
			d.update(last, string(key), v)
		}
	}
}
