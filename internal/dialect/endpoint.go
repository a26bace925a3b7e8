// Package dialect knows what the requests and replies of LLM providers mean. It does no I/O.
package dialect

import (
	"net/url"
	"slices"
	"strings"
)

// Kind is the family of APIs that a provider serves.
type Kind string

// The kinds of provider.
const (
	OpenAI    Kind = "openai"
	Anthropic Kind = "anthropic"
	Gemini    Kind = "gemini"
)

// The dialects. Their names are stored with bodies.
const (
	OpenAIChat        = "openai-chat"
	OpenAICompletions = "openai-completions"
	OpenAIResponses   = "openai-responses"
	OpenAIEmbeddings  = "openai-embeddings"
	AnthropicMessages = "anthropic-messages"
	GeminiContent     = "gemini-content"
	GeminiEmbeddings  = "gemini-embeddings"
	// Messages is the shape of OpenTelemetry's GenAI conventions, which only spans have.
	Messages = "messages"
)

// Endpoint is what a request is for.
type Endpoint struct {
	Dialect   string // empty for any other API
	Operation string // as event.Call's
	// Billed is false for what costs nothing and is not recorded.
	Billed bool
	// Collects says that it fetches a background response, which is worth recording once it has usage.
	Collects bool
	Model    string // if the path names it
}

// Of tells what a request is, from its method and the upstream's path. Only the end of the path
// counts, since servers mount these APIs anywhere and most serve those of other kinds too.
func Of(kind Kind, method, path string) Endpoint {
	path, _, _ = strings.Cut(path, "?")
	if unescaped, err := url.PathUnescape(path); err == nil {
		path = unescaped
	}
	segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	back := func(n int) string {
		if n >= len(segments) {
			return ""
		}
		return segments[len(segments)-1-n]
	}
	if method == "GET" && back(1) == "responses" || method == "POST" && back(2) == "responses" && back(0) == "cancel" {
		return Endpoint{Dialect: OpenAIResponses, Operation: "responses", Billed: true, Collects: true}
	}
	if method != "POST" {
		return Endpoint{}
	}
	e := Endpoint{Operation: "other", Billed: true}
	if i := slices.Index(segments, "deployments"); i >= 0 && i+2 < len(segments) {
		e.Model = segments[i+1]
	}
	last := back(0)
	if colon := strings.LastIndexByte(last, ':'); colon >= 0 {
		e.Model, last = last[:colon], last[colon:]
	}
	switch {
	case last == "completions" && back(1) == "chat":
		e.Dialect, e.Operation = OpenAIChat, "chat"
	case last == "completions":
		e.Dialect, e.Operation = OpenAICompletions, "completions"
	case last == "responses", last == "compact" && back(1) == "responses":
		e.Dialect, e.Operation = OpenAIResponses, "responses"
	case last == "embeddings":
		e.Dialect, e.Operation = OpenAIEmbeddings, "embeddings"
	case last == ":rawPredict" && e.Model == "count-tokens", isFree(last, back(1), back(2)):
		return Endpoint{}
	case last == "messages", kind == Anthropic && (last == ":rawPredict" || last == ":streamRawPredict"):
		e.Dialect, e.Operation = AnthropicMessages, "chat"
	case last == ":generateContent", last == ":streamGenerateContent":
		e.Dialect, e.Operation = GeminiContent, "chat"
	case last == ":embedContent", last == ":batchEmbedContents":
		e.Dialect, e.Operation = GeminiEmbeddings, "embeddings"
	}
	return e
}

// isFree reports whether a POST runs no model, from the last three segments of its path.
func isFree(last, parent, grandparent string) bool {
	switch last {
	case "count_tokens", "input_tokens", ":countTokens", ":computeTokens", "tokenize", "detokenize",
		"files", "uploads", "moderations", "conversations", "vector_stores", "file_batches", "cancel", ":cancel":
		return true
	case "messages":
		return grandparent == "threads"
	}
	return parent == "conversations" || grandparent == "conversations" && last == "items" || grandparent == "uploads"
}

func (e Endpoint) embeds() bool { return e.Operation == "embeddings" }
