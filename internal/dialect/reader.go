package dialect

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// maxReply is well past the text of the longest answer that a model gives.
	maxReply = 4 << 20
	// maxStray is how much is kept of a stream that is not understood.
	maxStray = 64 << 10
	// maxMessage is how much of a reply that is no known error serves as an error's message.
	maxMessage = 500

	done = "[DONE]"
)

// Reader finds what a reply says of its call, as the reply passes. Its memory is bounded.
type Reader struct {
	endpoint Endpoint
	grammar  grammar
	status   int
	keepBody bool
	isSSE    bool // by its content type

	begun  bool
	framer framer   // nil unless it is a stream
	data   document // the reply, or the event that is arriving
	stray  []byte   // the start of a stream, until an event is understood
	events int

	facts facts
	draft draft
}

// grammar is what differs between the replies of dialects.
type grammar struct {
	reply    func(*facts, value) // reads one that was not streamed
	event    func(*facts, value)
	assemble func(*draft, value) // adds an event to the reply as it would be without streaming
	usage    func(*facts, value) event.Usage
}

func (e Endpoint) grammar() grammar {
	switch e.Dialect {
	case OpenAIChat, OpenAICompletions:
		return grammar{readChat, readChat, assembleChat, openAIUsage}
	case OpenAIResponses:
		return grammar{readResponse, readResponseEvent, assembleResponse, openAIUsage}
	case AnthropicMessages:
		return grammar{readMessage, readMessageEvent, assembleMessage, anthropicUsage}
	case GeminiContent, GeminiEmbeddings:
		return grammar{readGemini, readGemini, assembleGemini, geminiUsage}
	}
	return grammar{readOther, readOther, assembleOther, openAIUsage}
}

// NewReader returns a Reader for a reply. status is 0 for a request that was sent and never answered.
func (e Endpoint) NewReader(contentType string, status int, keepBody bool) *Reader {
	r := &Reader{endpoint: e, grammar: e.grammar(), status: status, keepBody: keepBody}
	r.isSSE = strings.Contains(strings.ToLower(contentType), "event-stream")
	r.data.limits = limits{whole: maxReply, part: 64 << 10}
	if e.embeds() {
		r.data.limits = limits{whole: 32 << 10, part: 1 << 10}
	}
	return r
}

// Write takes the next piece of the decoded reply. It never fails, and does not retain p.
func (r *Reader) Write(p []byte) (int, error) {
	n := len(p)
	if !r.begun {
		if p = p[skipSpace(p, 0):]; len(p) == 0 {
			return n, nil
		}
		r.begin(p[0])
	}
	if r.framer == nil {
		r.data.write(p)
		return n, nil
	}
	if r.framer.write(p); r.events == 0 {
		r.stray = append(r.stray, p[:min(len(p), maxStray-len(r.stray))]...)
	}
	return n, nil
}

// begin tells a stream by its first byte too, since not every server labels one.
func (r *Reader) begin(first byte) {
	r.begun = true
	generates := r.endpoint.Dialect != "" && !r.endpoint.embeds() && !r.refused()
	switch {
	case first == '{':
	case first == '[':
		if generates && r.endpoint.Dialect == GeminiContent {
			r.framer = &elements{data: &r.data, emit: r.take}
		}
	case r.isSSE, generates && (first == 'd' || first == 'e' || first == ':'):
		r.framer = &sse{data: &r.data, emit: r.take}
	}
}

func (r *Reader) refused() bool { return r.status >= 300 }

// take reads the event that has arrived.
func (r *Reader) take(isError bool) {
	data := parse(r.data.kept)
	switch {
	case isError:
		if !data.isWhole() {
			data = quote(string(data))
		}
		r.facts.fail(data.get("error").or(data))
	case string(data) == done:
		r.facts.ended = true
	case data.isObject():
		if r.grammar.event(&r.facts, data); r.keepBody {
			r.draft.cut = r.draft.cut || r.data.cut
			r.grammar.assemble(&r.draft, data)
		}
		r.events, r.stray = r.events+1, nil
	}
}

// SawContent reports whether a stream has brought any text, reasoning, media or call of a tool yet.
func (r *Reader) SawContent() bool { return r.facts.sawContent }

// Ended reports, after Finish, whether the reply had said all that it had to say, which may be an error.
func (r *Reader) Ended() bool { return r.facts.ended || r.facts.errorType != "" }

// Background reports, after Finish, whether the reply is a background response. Its usage may be
// fetched any number of times, so a call that has it must take its ID from the ResponseID.
func (r *Reader) Background() bool { return r.facts.background }

// Finish fills in what the reply says of the call. A Status that is already set, such as
// CallInterrupted, stays. response is the reply as if it had not been streamed, or its text if it
// could not be parsed, and is not redacted. It is nil unless the body was to be kept.
func (r *Reader) Finish(request []byte, call *event.Call) (response []byte, cut bool) {
	f := &r.facts
	if r.framer != nil {
		r.framer.end()
	} else {
		r.readWhole()
	}
	if call.RequestModel == "" {
		call.RequestModel = r.endpoint.Peek(request).Model
	}
	f.model = strings.TrimPrefix(cmp.Or(f.model, call.RequestModel), "models/")
	call.Model, call.ResponseID, call.FinishReason = f.model, f.id, f.finishReason
	call.Streamed = call.Streamed || r.events > 0 || r.isSSE && !r.refused()
	call.Usage = r.usage(request)
	if errorType, message := r.failure(); errorType != "" && (call.Status == event.CallOK || f.errorType != "") {
		call.Status = cmp.Or(call.Status, event.CallFailed)
		call.ErrorType, call.ErrorMessage = errorType, message
	}
	if !r.keepBody {
		return nil, false
	}
	return r.body()
}

func (r *Reader) readWhole() {
	f, reply := &r.facts, parse(r.data.kept)
	if r.refused() {
		reply = reply.first() // Gemini's errors may come in an array
		if reply.get("error", "message", "detail").exists() {
			f.fail(reply.get("error").or(reply))
		}
		return
	}
	r.grammar.reply(f, reply)
	f.ended = reply.isWhole() || len(reply) > 0 && !reply.isObject()
	if f.sawContent = false; !reply.isWhole() && !r.endpoint.embeds() {
		f.output = max(f.output, weigh(reply))
	}
}

// text returns what is kept of a reply that was not put together from events, unless it is binary.
func (r *Reader) text() []byte {
	text := r.data.kept
	if r.framer != nil {
		text = r.stray
	}
	if start := text[:min(len(text), 512)]; !parse(start).isObject() &&
		(bytes.IndexByte(start, 0) >= 0 || !utf8.Valid(wholeCharacters(start))) {
		return nil
	}
	return text
}

func (r *Reader) failure() (errorType, message string) {
	switch f := &r.facts; {
	case f.errorType != "":
		return f.errorType, f.errorMessage
	case r.refused():
		text := bytes.TrimSpace(r.text())
		if len(text) > maxMessage { // whole words, so that no secret is cut to where it cannot be recognised
			text = text[:max(bytes.LastIndexAny(text[:maxMessage], " \n"), 0)]
		}
		return "http_" + strconv.Itoa(r.status), string(text)
	case !f.ended && r.endpoint.Dialect != "":
		return "incomplete_reply", "The reply ended before it was complete."
	}
	return "", ""
}

// usage gives what was reported, and estimates what was not.
func (r *Reader) usage(request []byte) event.Usage {
	f, e := &r.facts, r.endpoint
	if r.refused() || e.Collects && !f.background { // any other was counted when it was made
		return event.Usage{}
	}
	u := r.grammar.usage(f, f.usage.appendTo(nil))
	hasInput := u.Input+u.CacheRead+u.CacheWrite > 0
	reported := hasInput || u.Output > 0 || len(u.Extra) > 0
	complete := f.settled && (f.ended || f.errorType != "" && f.output == 0)
	switch {
	case reported && (e.Dialect == "" || complete && (hasInput || len(u.Extra) > 0) && (u.Output > 0 || f.output == 0)):
		u.Basis = event.Reported
	case e.Dialect == "", f.background, !reported && f.errorType != "" && f.output == 0:
		return event.Usage{}
	default:
		if u.Basis = event.Estimated; !hasInput {
			u.Input = e.likelyInput(request)
		}
		if !complete || u.Output == 0 {
			u.Output = max(u.Output, f.output.tokens())
		}
		for _, asked := range e.Peek(request).Terms {
			if i, found := findTerm(f.terms, asked.Name); !found {
				f.terms = slices.Insert(f.terms, i, asked)
			}
		}
	}
	u.Terms = f.terms
	return u
}
