package corpus

import (
	"slices"
	"strconv"
)

// callRequest gathers spans by their service and environment, and by the instrumentation that made them.
type callRequest struct {
	sources []*instance
	span    []byte
}

func newCallRequest() *callRequest {
	scopes := &[libraryCount][]byte{
		ownCode:     appendText(nil, scopeNameField, "shop.llm"),
		httpLibrary: appendText(nil, scopeNameField, "opentelemetry.instrumentation.openai_v2"),
	}
	r := new(callRequest)
	for _, service := range callingServices {
		for _, environment := range []string{"production", "staging"} {
			resource := encodeAttributes(resourceAttributesField, Attribute{ServiceKey, service}, Attribute{"deployment.environment.name", environment})
			r.sources = append(r.sources, &instance{resource: resource, scopes: scopes})
		}
	}
	return r
}

// add adds a call's span, and addRepeat its parent or child, which says the same.
func (r *callRequest) add(c *Call) {
	parent := c.SpanID
	slices.Reverse(parent[:])
	r.addSpan(c, httpLibrary, appendText(appendText(r.span[:0], spanIDField, c.SpanID[:]), parentIDField, parent[:]))
}

func (r *callRequest) addRepeat(c *Call) {
	other, b := c.SpanID, r.span[:0]
	if slices.Reverse(other[:]); c.lateChild {
		other[0]++
		b = appendText(b, parentIDField, c.SpanID[:])
	}
	r.addSpan(c, ownCode, appendText(b, spanIDField, other[:]))
}

func (r *callRequest) addSpan(c *Call, by library, b []byte) {
	const clientKind, errorCode = 3, 2
	b = appendNumber(appendText(appendText(b, traceIDField, c.TraceID[:]), spanNameField, "chat "+c.Model), spanKindField, clientKind)
	b = appendTime(appendTime(b, startField, c.Time), endField, c.Time+int64(c.Duration))
	for _, attribute := range [...][2]string{
		{"gen_ai.operation.name", "chat"}, {"gen_ai.provider.name", c.Provider}, {"gen_ai.request.model", c.Model}, {"gen_ai.response.id", c.ResponseID},
		{"gen_ai.prompt.name", c.Prompt}, {"gen_ai.prompt.version", c.Version}, {"gen_ai.conversation.id", c.Conversation},
		{UserKey, c.User}, {"customer.id", c.Customer},
	} {
		if attribute[1] != "" {
			b = appendString(b, attribute[0], attribute[1])
		}
	}
	if c.Failed {
		b = appendText(appendString(b, "error.type", "429"), statusField, appendNumber(nil, statusCodeField, errorCode))
	} else {
		b = appendInteger(appendInteger(b, "gen_ai.usage.input_tokens", c.Input+c.CacheRead), "gen_ai.usage.output_tokens", c.Output)
		b = appendInteger(b, "gen_ai.usage.cache_read.input_tokens", c.CacheRead)
	}
	if c.FirstToken > 0 {
		b = appendString(b, "gen_ai.response.time_to_first_chunk", strconv.FormatFloat(c.FirstToken.Seconds(), 'f', 6, 64))
	}
	if c.HasBody {
		const text, end = `","parts":[{"type":"text","content":"`, `"}]}`
		b = appendString(b, "gen_ai.input.messages", `[{"role":"system`, text, c.instructions, end, `,{"role":"user`, text, c.Word, c.asked, end, "]")
		b = appendString(b, "gen_ai.output.messages", `[{"role":"assistant`, text, c.answered, end, "]")
	}
	source := r.sources[c.source]
	r.span, source.pending[by] = b, appendText(source.pending[by], spansField, b)
	source.spans++
}

func (r *callRequest) take() (request []byte) {
	for _, source := range r.sources {
		if source.spans > 0 {
			request = source.export(request)
		}
	}
	return request
}
