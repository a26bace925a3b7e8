package llmproxy

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/plimsoll/plimsoll/internal/dialect"
	"github.com/plimsoll/plimsoll/internal/event"
)

// refusal is an answer of Plimsoll's own.
type refusal struct {
	status        int
	code, message string
	retry         bool
}

func refuse(status int, code, format string, args ...any) *refusal {
	return &refusal{status: status, code: code, message: fmt.Sprintf(format, args...)}
}

// passing marks a refusal that another attempt may not get.
func (r *refusal) passing() *refusal {
	r.retry = true
	return r
}

// turnAway answers a request that did not become a call, and counts it.
func (x *exchange) turnAway(r *refusal) {
	x.proxy.config.Tally.Refused(x.project.ID, x.key.ID, event.Calls, r.code, 1, r.message)
	x.answer(r)
}

// answer is in the provider's shape, so that its SDK raises the error as it would any other.
func (x *exchange) answer(r *refusal) {
	body := dialect.Refusal(x.kind(), x.endpoint.Dialect, r.status, r.code, "Plimsoll: "+r.message)
	header := x.w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("Content-Length", strconv.Itoa(len(body)))
	header.Set("X-Should-Retry", strconv.FormatBool(r.retry))
	if r.status == http.StatusServiceUnavailable {
		header.Set("Retry-After", "1")
	}
	x.w.WriteHeader(r.status)
	_, _ = x.w.Write(body) // fails only when the caller has left
}

// kind goes by the caller's headers while the provider is unknown.
func (x *exchange) kind() dialect.Kind {
	switch name, _ := x.route(); {
	case x.provider != nil:
		return x.provider.kind()
	case name == string(dialect.Anthropic) || x.r.Header.Get("Anthropic-Version") != "":
		return dialect.Anthropic
	case name == string(dialect.Gemini) || x.r.Header.Get("X-Goog-Api-Key") != "":
		return dialect.Gemini
	}
	return dialect.OpenAI
}
