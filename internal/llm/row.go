package llm

import (
	"encoding/json"
	"strconv"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// CallRow is a call as the API shows it. What is unknown is null.
type CallRow struct {
	Time        time.Time `json:"time" doc:"When it started."`
	Service     string    `json:"service"`
	Environment string    `json:"environment"`

	ID      string `json:"id"`
	TraceID string `json:"trace_id"`
	SpanID  string `json:"span_id"`
	Source  string `json:"source" enum:"proxy,span"`
	KeyID   *int64 `json:"key_id"`

	Provider     string `json:"provider"`
	Operation    string `json:"operation"`
	Model        string `json:"model" doc:"The one that answered, or else the one that was asked for."`
	RequestModel string `json:"request_model"`
	ResponseID   string `json:"response_id"`

	Status       string   `json:"status" enum:"ok,error,interrupted,timeout,refused"`
	HTTPStatus   *int64   `json:"http_status"`
	ErrorType    string   `json:"error_type"`
	ErrorMessage string   `json:"error_message" doc:"Empty for viewers, since it may quote the request."`
	FinishReason string   `json:"finish_reason"`
	Streamed     bool     `json:"streamed"`
	DurationMS   float64  `json:"duration_ms"`
	FirstTokenMS *float64 `json:"first_token_ms"`

	User          string `json:"user"`
	Customer      string `json:"customer"`
	Conversation  string `json:"conversation"`
	Prompt        string `json:"prompt"`
	PromptVersion string `json:"prompt_version"`

	TokenCounts
	Estimated bool         `json:"estimated" doc:"Some of the tokens were not counted by the provider."`
	Cost      *event.Money `json:"cost_usd" nullable:"true"`
	Pricing   string       `json:"pricing" enum:"priced,unpriced,none" doc:"It is none for a call without usage."`

	Attributes explore.Object `json:"attributes"`
	Resource   explore.Object `json:"resource"`
	Scope      explore.Object `json:"scope,omitempty" doc:"The OpenTelemetry instrumentation scope."`

	vendor  string
	witness event.Witness
	usage   event.Usage
}

// TokenCounts are counts of which the first four do not overlap.
type TokenCounts struct {
	InputTokens      *int64 `json:"input_tokens" doc:"Without those read from the cache or written to it."`
	CacheReadTokens  *int64 `json:"cache_read_tokens"`
	CacheWriteTokens *int64 `json:"cache_write_tokens"`
	OutputTokens     *int64 `json:"output_tokens"`
	ReasoningTokens  *int64 `json:"reasoning_tokens" doc:"A part of output_tokens."`
}

func countsOf(t event.Tokens) TokenCounts {
	return TokenCounts{&t.Input, &t.CacheRead, &t.CacheWrite, &t.Output, knownIf(t.HasReasoning, t.Reasoning)}
}

func knownIf[T any](known bool, value T) *T {
	if !known {
		return nil
	}
	return &value
}

// setFigures sets all that is a number or a truth, apart from the cost.
func (r *CallRow) setFigures(c *event.Call) {
	r.Time, r.DurationMS, r.FirstTokenMS = time.Unix(0, c.Time).UTC(), float64(c.Duration)/1e6, knownIf(c.FirstToken != 0, float64(c.FirstToken)/1e6)
	r.KeyID, r.HTTPStatus = knownIf(c.Key != 0, c.Key), knownIf(c.HTTPStatus != 0, int64(c.HTTPStatus))
	r.Streamed, r.Estimated, r.vendor, r.witness, r.usage = c.Streamed, c.Basis == event.Estimated, c.Vendor, c.Witness, c.Usage
	if c.Basis != event.NoUsage {
		r.TokenCounts = countsOf(c.Tokens)
	}
}

// priceable returns as much of the call as decides its price.
func (r *CallRow) priceable() *event.Call {
	return &event.Call{
		Time: r.Time.UnixNano(), Witness: r.witness, Provider: r.Provider, Vendor: r.vendor, Model: r.Model, RequestModel: r.RequestModel, Usage: r.usage,
	}
}

func (r *CallRow) end() time.Time {
	return r.Time.Add(time.Duration(r.DurationMS*1e6) + time.Millisecond)
}

// Own implements query.Record.
func (r *CallRow) Own(field string) (text string, isOwn bool) {
	if own := r.text(field); own != nil {
		return *own, true
	}
	return "", false
}

// text returns the own field of a name in a search, if it is a text.
func (r *CallRow) text(field string) *string {
	switch field {
	case schema.Service.Name:
		return &r.Service
	case schema.Environment.Name:
		return &r.Environment
	case schema.CallID.Name:
		return &r.ID
	case schema.TraceID.Name:
		return &r.TraceID
	case schema.SpanID.Name:
		return &r.SpanID
	case schema.Source.Name:
		return &r.Source
	case schema.Provider.Name:
		return &r.Provider
	case schema.CallOperation.Name:
		return &r.Operation
	case schema.Model.Name:
		return &r.Model
	case schema.RequestModel.Name:
		return &r.RequestModel
	case schema.ResponseID.Name:
		return &r.ResponseID
	case schema.Status.Name:
		return &r.Status
	case schema.CallErrorType.Name:
		return &r.ErrorType
	case schema.ErrorMessage.Name:
		return &r.ErrorMessage
	case schema.FinishReason.Name:
		return &r.FinishReason
	case schema.User.Name:
		return &r.User
	case schema.Customer.Name:
		return &r.Customer
	case schema.Conversation.Name:
		return &r.Conversation
	case schema.Prompt.Name:
		return &r.Prompt
	case schema.PromptVersion.Name:
		return &r.PromptVersion
	case schema.Pricing.Name:
		return &r.Pricing
	}
	return nil
}

// OwnValue implements query.Extended.
func (r *CallRow) OwnValue(field string) (json []byte, isOwn bool) {
	switch field {
	case schema.KeyID.Name:
		return jsonIfKnown(r.KeyID), true
	case schema.HTTPStatus.Name:
		return jsonIfKnown(r.HTTPStatus), true
	case schema.Streamed.Name:
		return strconv.AppendBool(nil, r.Streamed), true
	case schema.Estimated.Name:
		return strconv.AppendBool(nil, r.Estimated), true
	case schema.DurationMS.Name:
		return jsonIfKnown(&r.DurationMS), true
	case schema.FirstTokenMS.Name:
		return jsonIfKnown(r.FirstTokenMS), true
	case schema.InputTokens.Name:
		return jsonIfKnown(r.InputTokens), true
	case schema.CacheReadTokens.Name:
		return jsonIfKnown(r.CacheReadTokens), true
	case schema.CacheWriteTokens.Name:
		return jsonIfKnown(r.CacheWriteTokens), true
	case schema.OutputTokens.Name:
		return jsonIfKnown(r.OutputTokens), true
	case schema.ReasoningTokens.Name:
		return jsonIfKnown(r.ReasoningTokens), true
	case schema.Cost.Name:
		return jsonIfKnown(r.Cost), true
	}
	return nil, false
}

func jsonIfKnown[T int64 | float64 | event.Money](number *T) []byte {
	if number == nil {
		return nil
	}
	text, _ := json.Marshal(number) // none is infinite
	return text
}

// Renamed implements query.Extended.
func (*CallRow) Renamed() [][2]string { return schema.Calls.Renamed }

// Objects implements query.Record.
func (r *CallRow) Objects() [3]event.Object {
	return [3]event.Object{event.Object(r.Attributes), event.Object(r.Resource), event.Object(r.Scope)}
}
