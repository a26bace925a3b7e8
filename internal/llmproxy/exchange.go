package llmproxy

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/url"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/dialect"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

// Few models give more tokens in one answer.
const longestAnswer = 128_000

// Recording a call waits this long, so that it takes no core from the end of its reply.
const callerFirst = time.Millisecond

// exchange is one request and its reply.
type exchange struct {
	proxy   *Proxy
	started time.Time
	// These three are the handler's, and gone once it returns.
	w          http.ResponseWriter
	r          *http.Request
	controller *http.ResponseController

	key       control.Key
	ingestKey string // the secret of key
	project   control.Project
	provider  *provider
	endpoint  dialect.Endpoint
	target    *url.URL
	header    http.Header // for the upstream
	secrets   secrets
	spends    bool // the secret is the stored one, which the caller must not learn

	lease         lease
	sent, request []byte  // the body as it came, and decoded
	upload        *upload // in their place, if nothing is recorded
	asked         dialect.Request
	// How often the transport has begun and finished writing the request.
	begun, written atomic.Int32

	ctx     context.Context
	silence *time.Timer

	call     *intake.Call // nil if nothing is recorded
	keepBody bool
	settle   func(*event.Call)
	reader   *dialect.Reader // nil without a reply
	unread   []byte          // what has passed and reader has yet to see
	mishap   *mishap         // nil if the reply was passed on to its end
}

// forward passes on a request that was admitted.
func (x *exchange) forward() {
	if x.endpoint.Billed && !x.begin() {
		return
	}
	ctx, cancel := context.WithCancelCause(x.r.Context())
	defer cancel(nil)
	x.ctx, x.silence = ctx, time.AfterFunc(x.proxy.config.Timeout, func() { cancel(errSilent) })
	defer x.silence.Stop()
	if !x.endpoint.Billed && x.r.ContentLength != 0 {
		x.upload = newUpload(x)
		defer x.upload.end()
	}

	reply, hideUsage, err := x.send()
	if err != nil {
		x.fail(x.diagnose(err))
		return
	}
	defer func() { _ = reply.Body.Close() }()
	if err := x.relay(reply, hideUsage); err != nil {
		x.mishap = x.diagnose(err)
		panic(http.ErrAbortHandler) // breaks the connection, so that the caller cannot take a part for the whole
	}
}

// fail ends a call that has no reply.
func (x *exchange) fail(m *mishap) {
	if x.mishap = m; m.status == 0 { // there is nobody to answer
		panic(http.ErrAbortHandler)
	}
	m.answered = true
	x.answer(&m.refusal)
}

// begin starts the call's record, and reports whether the budgets allow it.
func (x *exchange) begin() bool {
	var asked dialect.Request
	guarded(func() { asked = x.endpoint.Peek(x.request) })
	x.call = &intake.Call{Service: x.key.Name, Call: event.Call{
		Time: x.started.UnixNano(), Key: int64(x.key.ID), Provider: x.provider.Name, Vendor: x.provider.vendor, Operation: x.endpoint.Operation,
		Model: asked.Model, RequestModel: asked.Model, Streamed: asked.Stream, Tags: event.Tags{User: asked.User}, Usage: event.Usage{Terms: asked.Terms},
	}}
	readTags(x.call, x.r.Header)
	if x.endpoint.Dialect == "" {
		addField(x.call, "url.path", x.target.Path)
	}
	x.asked = asked
	x.keepBody = !x.project.Retention.DiscardsLLMBodies && wantsBodies(x.r.Header) && !strings.HasPrefix(intake.MediaType(x.r), "multipart/")
	if x.endpoint.Collects { // the money is spent already
		return true
	}
	// An id is no secret, and crypto/rand would cost a system call.
	binary.LittleEndian.PutUint64(x.call.ID[:], rand.Uint64())
	binary.LittleEndian.PutUint64(x.call.ID[8:], rand.Uint64())
	x.w.Header().Set(callIDHeader, hex.EncodeToString(x.call.ID[:]))
	if asked.MaxOutput == 0 && asked.Choices > 1 { // a model's own maximum is for one answer
		asked.MaxOutput = asked.Choices * longestAnswer
	}
	return x.reserve(asked.MaxOutput)
}

func (x *exchange) reserve(maxOutput int64) bool {
	if x.proxy.config.Budgets == nil {
		return true
	}
	settle, err := x.proxy.config.Budgets.Reserve(x.r.Context(), x.project.ID, &x.call.Call, func() (int64, int64) {
		return x.endpoint.MostInput(x.request), maxOutput
	})
	if err == nil {
		x.settle = settle
		return true
	}
	x.fail(x.explainDenial(err))
	return false
}

func (x *exchange) explainDenial(err error) *mishap {
	denied := &mishap{outcome: event.CallRefused}
	var verdict interface {
		Refusal() (status int, code, message string, retry bool)
	}
	if !errors.As(err, &verdict) { // the caller left while it waited for its turn
		return x.departure()
	}
	denied.status, denied.code, denied.message, denied.retry = verdict.Refusal()
	return denied
}

// end lets the handler return at once. All that is left to do for the call is off the caller's path.
func (x *exchange) end() {
	if x.begun.Load() != x.written.Load() {
		x.lease.abandon()
	}
	if x.call == nil {
		x.lease.end()
		x.proxy.calls.RUnlock()
		return
	}
	recorded := x.proxy.ended.begin()
	x.call.Duration = int64(time.Since(x.started))
	time.AfterFunc(callerFirst, func() {
		defer x.proxy.calls.RUnlock()
		defer recorded()
		x.record()
	})
}

// guarded keeps a fault in understanding a call from harming the call, or the server.
func guarded(work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("could not read an LLM call", "cause", cause, "stack", string(debug.Stack()))
		}
	}()
	work()
}
