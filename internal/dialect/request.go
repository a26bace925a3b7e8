package dialect

import (
	"bytes"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Request is what a proxy needs to know of a request before it sends it on.
type Request struct {
	Model, User string
	// Stream is the request's own member. Gemini's path decides instead, and its reply tells.
	Stream bool
	// LacksUsage says that it is for an OpenAI stream and did not ask for usage.
	LacksUsage bool
	// MaxOutput is the most output tokens of all Choices together, or 0 if it is not stated.
	MaxOutput int64
	// Choices is how many answers it asks for: at least 1.
	Choices int64
	// Terms are those that it asks for. The reply says which were given.
	Terms []event.Term

	whole, streamOptions value
}

// settings are the members of a request that Peek reads.
type settings struct {
	model, user, safetyIdentifier, metadata, stream, streamOptions value
	maxTokens, maxCompletionTokens, maxOutputTokens, n, bestOf     value
	prompt, generationConfig, serviceTier, speed, inferenceGeo     value
}

func readSettings(request value) (s settings) {
	for key, v := range request.members() {
		switch string(key) {
		case "model":
			s.model = v
		case "user":
			s.user = v
		case "safety_identifier":
			s.safetyIdentifier = v
		case "metadata":
			s.metadata = v
		case "stream":
			s.stream = v
		case "stream_options":
			s.streamOptions = v
		case "max_tokens":
			s.maxTokens = v
		case "max_completion_tokens":
			s.maxCompletionTokens = v
		case "max_output_tokens":
			s.maxOutputTokens = v
		case "n":
			s.n = v
		case "best_of":
			s.bestOf = v
		case "prompt":
			s.prompt = v
		case "generationConfig", "generation_config":
			s.generationConfig = v
		case "service_tier", "serviceTier":
			s.serviceTier = v
		case "speed":
			s.speed = v
		case "inference_geo":
			s.inferenceGeo = v
		}
	}
	return s
}

// Peek reads a request in one quick pass, as the provider will: keys may be escaped, and the last of a name wins.
func (e Endpoint) Peek(request []byte) Request {
	s := readSettings(parse(request))
	r := Request{Model: e.Model, Stream: s.stream.isTrue(), whole: request, streamOptions: s.streamOptions}
	if r.Model == "" {
		r.Model = strings.TrimPrefix(s.model.string(), "models/")
	}
	for _, user := range [...]value{s.metadata.get("user_id"), s.safetyIdentifier, s.user} {
		if len(user.escaped()) > 0 {
			r.User = user.string()
		}
	}
	if e.Dialect == OpenAIChat || e.Dialect == OpenAICompletions {
		r.LacksUsage = r.Stream && !s.streamOptions.get("include_usage").isTrue()
	}
	each, choices := e.outputOf(&s)
	r.Choices = min(max(choices, 1), maxCount)
	r.MaxOutput = min(each*r.Choices, maxCount)
	r.Terms = withTerm(r.Terms, "inference_geo", s.inferenceGeo)
	r.Terms = withTerm(r.Terms, "service_tier", s.serviceTier)
	r.Terms = withTerm(r.Terms, "speed", s.speed)
	return r
}

// outputOf reads only the limits of the endpoint's own dialect, since a server may ignore any other.
func (e Endpoint) outputOf(s *settings) (each, choices int64) {
	switch e.Dialect {
	case OpenAIChat:
		return max(s.maxTokens.count(), s.maxCompletionTokens.count()), s.n.count()
	case OpenAICompletions:
		var prompts int64
		for prompt := range s.prompt.items() {
			if prompt.isString() || prompt.isArray() { // numbers are the tokens of one prompt
				prompts++
			}
		}
		return s.maxTokens.count(), max(s.n.count(), s.bestOf.count(), 1) * max(prompts, 1)
	case OpenAIResponses:
		return s.maxOutputTokens.count(), 1
	case AnthropicMessages:
		return s.maxTokens.count(), 1
	case GeminiContent:
		config := s.generationConfig
		return config.get("maxOutputTokens", "max_output_tokens").count(), config.get("candidateCount", "candidate_count").count()
	}
	return 0, s.n.count()
}

// withTerm sets a term if it is stated, and keeps the terms sorted.
func withTerm(terms []event.Term, name string, stated value) []event.Term {
	if len(stated.escaped()) == 0 {
		return terms
	}
	i, found := findTerm(terms, name)
	if !found {
		terms = slices.Insert(terms, i, event.Term{Name: name})
	}
	remember(&terms[i].Value, stated)
	return terms
}

func findTerm(terms []event.Term, name string) (int, bool) {
	return slices.BinarySearchFunc(terms, name, func(t event.Term, name string) int { return strings.Compare(t.Name, name) })
}

// AskForUsage returns, in pieces that borrow from the one that Peek read, a request that sets stream_options.include_usage and is
// otherwise the same bytes. What is not a JSON object is returned as it is, for the provider to refuse.
func (r Request) AskForUsage() [][]byte {
	const asked = `"include_usage":true`
	request, root, options := r.whole, parse(r.whole), r.streamOptions
	replace := func(old value, with string) [][]byte {
		at := request.offset(old)
		return [][]byte{request[:at], []byte(with), request[at+len(old):]}
	}
	extend := func(object value, member string) [][]byte {
		if !object.isEmpty() {
			member = "," + member
		}
		return replace(object[len(object)-1:], member+"}")
	}
	switch include := options.get("include_usage"); {
	case include != nil:
		return replace(include, "true")
	case options.isObject():
		return extend(options, asked)
	case string(options) == "null":
		return replace(options, "{"+asked+"}")
	case options == nil && root.isObject() && root[len(root)-1] == '}':
		return extend(root, `"stream_options":{`+asked+"}")
	}
	return [][]byte{request}
}

// IsUsageChunk reports whether an event of an OpenAI stream holds usage and no choice, as the one does
// that AskForUsage brings about. The other chunks gain only "usage":null, which clients read as absent.
func IsUsageChunk(sseEvent []byte) bool {
	if !bytes.Contains(sseEvent, []byte(`_tokens"`)) {
		return false
	}
	var data []byte
	for line := range bytes.Lines(sseEvent) {
		if rest, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			data = append(data, rest...)
		}
	}
	chunk := parse(data)
	return chunk.get("usage").isObject() && chunk.get("choices").isEmpty() && !chunk.get("error").exists()
}
