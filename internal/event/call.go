package event

import "crypto/sha256"

// Call is one call of a language model, without its Origin. What was said in it is a Body.
type Call struct {
	Time int64 // of its start, in nanoseconds since the Unix epoch
	// AtArrival says that Time is not the sender's, so another copy of the call would have another.
	AtArrival bool
	Duration  int64 // nanoseconds
	// FirstToken is the nanoseconds until a stream's first content, or 0.
	FirstToken int64

	ID      [16]byte // the same in every copy of one report
	TraceID [16]byte // zero when absent
	// SpanID is the span that reported the call, or for a proxied one the span that made it.
	SpanID, ParentID [8]byte
	Witness          Witness
	Key              int64 // the ingest key that sent it

	Status     CallStatus
	HTTPStatus int // 0 when unknown
	Streamed   bool

	// Provider is what the project or the span calls it, and Vendor the id of its price list, if it is known.
	Provider, Vendor string
	// Operation is chat, responses, completions, embeddings or other.
	Operation string
	// Model is the one that answered, or else the RequestModel.
	Model, RequestModel string
	// ResponseID is the provider's. Some servers give many calls the same.
	ResponseID, FinishReason string
	ErrorType, ErrorMessage  string

	Tags
	Usage
	Attributes []Attribute
}

// SpanCallID is the ID of the call that a span reports. A span that is no call has its Body under it too.
func SpanCallID(traceID [16]byte, spanID [8]byte) [16]byte {
	sum := sha256.Sum256(append(traceID[:], spanID[:]...))
	return [16]byte(sum[:])
}

// Tags say whom and what a call was for.
type Tags struct{ User, Customer, Conversation, Prompt, PromptVersion string }

// Witness is how a call came to be known. The numbers are part of the stored formats.
type Witness uint8

// The kinds of Witness.
const (
	ByProxy Witness = iota
	BySpan
	// ByEnclosingSpan is a span, such as an agent's, whose usage sums up that of any calls within it.
	ByEnclosingSpan
)

// CallStatus is how a call ended. The numbers are part of the spool's format.
type CallStatus uint8

// The kinds of CallStatus.
const (
	CallOK          CallStatus = iota
	CallFailed                 // the provider gave an error, broke off or could not be reached
	CallInterrupted            // the caller left
	CallTimedOut
	CallRefused // by a budget, so it was never sent
)

func (s CallStatus) String() string {
	return [...]string{"ok", "error", "interrupted", "timeout", "refused"}[s]
}

// IsFailure reports whether the caller was denied an answer that it waited for.
func (s CallStatus) IsFailure() bool { return s != CallOK && s != CallInterrupted }

// Usage is all that decides what a call costs, besides its model and time.
type Usage struct {
	Basis UsageBasis
	Tokens
	// Terms are what the provider said of the rate, such as service_tier: flex. They are sorted by name.
	Terms []Term
	// Extra is work that Tokens leaves out and that is billed on top, such as an advisor's.
	Extra []Portion
}

// UsageBasis says where the counts of a Usage are from. The numbers are part of the stored formats.
type UsageBasis uint8

// The kinds of UsageBasis.
const (
	NoUsage UsageBasis = iota // the counts are unknown, which is not zero
	Reported
	Estimated // in whole or in part
)

// Tokens are counts of which the first four do not overlap.
type Tokens struct {
	Input, CacheRead, CacheWrite, Output int64
	// Reasoning is a part of Output. It means nothing without HasReasoning.
	Reasoning    int64
	HasReasoning bool
	// Details are other counts that may have a price, under the price table's names and with its meanings:
	// cache_write_1h_tokens, input_audio_tokens, web_searches and so on. They are sorted by name, and not zero.
	Details []Count
}

// Count is a named quantity.
type Count struct {
	Name  string
	Count int64
}

// Term is a named condition of a price.
type Term struct{ Name, Value string }

// Portion is the work of one model.
type Portion struct {
	Model string
	Tokens
}

// Body is what was said in a call, or a part of it. Its bytes are redacted, and valid UTF-8.
type Body struct {
	Time int64    // the call's, or for a part that came alone its own
	Call [16]byte // the call's ID
	// Dialect names the shape of Request and Response.
	Dialect string
	// Either may be empty. A streamed Response is put together as if it had not been streamed.
	Request, Response []byte
	// Cut says that one of them was too long to keep whole.
	Cut bool
}
