package llmproxy

import (
	"context"
	"crypto/sha256"
	"errors"
	"net"
	"net/http"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/outbound"
)

const brokeOff = "upstream_broke_off"

var errSilent = errors.New("the upstream is silent")

// mishap is why a caller did not get the upstream's whole reply.
type mishap struct {
	refusal
	outcome  event.CallStatus
	answered bool // the caller got the refusal
}

func (x *exchange) diagnose(err error) *mishap {
	name, isTimeout := x.provider.Name, false
	if failure, is := errors.AsType[net.Error](err); is {
		isTimeout = failure.Timeout()
	}
	failed := func(outcome event.CallStatus, r *refusal) *mishap {
		r.message = x.secrets.maskString(r.message)
		return &mishap{refusal: *r, outcome: outcome}
	}
	switch blocked, isBlocked := errors.AsType[*outbound.BlockedError](err); {
	case errors.Is(err, errCallerGone):
	case errors.Is(context.Cause(x.ctx), errSilent):
		return failed(event.CallTimedOut, refuse(http.StatusGatewayTimeout, "upstream_timeout", "the provider %q sent nothing for %v (--llm-timeout)", name, x.proxy.config.Timeout).passing())
	case x.r.Context().Err() != nil:
	case isBlocked:
		return failed(event.CallFailed, refuse(http.StatusForbidden, "upstream_blocked", "the provider %q is not reached: %v", name, blocked))
	case isTimeout:
		return failed(event.CallTimedOut, refuse(http.StatusGatewayTimeout, "upstream_timeout", "the provider %q did not answer in time: %v", name, err).passing())
	case x.begun.Load() == 0:
		return failed(event.CallFailed, refuse(http.StatusBadGateway, "upstream_unreachable", "could not connect to the provider %q: %v", name, err).passing())
	default:
		return failed(event.CallFailed, refuse(http.StatusBadGateway, brokeOff, "the provider %q broke off: %v", name, err).passing())
	}
	return x.departure()
}

// departure is the mishap of a caller whose connection has closed.
func (x *exchange) departure() *mishap {
	if x.proxy.cutting.Load() {
		return &mishap{outcome: event.CallFailed, refusal: refusal{code: "server_shutdown", message: "Plimsoll stopped before the reply had ended"}}
	}
	return &mishap{outcome: event.CallInterrupted}
}

// record completes the call, settles its budgets and queues it.
func (x *exchange) record() {
	call := x.call
	guarded(x.finishReading)
	x.applyMishap()
	if !call.Streamed {
		call.FirstToken = 0
	}
	guarded(x.chargeBudgets)
	if x.hasBackgroundCost() {
		hash := sha256.Sum256([]byte(call.Provider + "\n" + call.ResponseID))
		call.ID, call.AtArrival = [16]byte(hash[:]), true
	} else if x.endpoint.Collects {
		x.lease.end()
		return
	}
	x.secrets = append(x.secrets, x.ingestKey) // a preset one has no form that redaction knows
	call.ErrorMessage = x.secrets.maskString(call.ErrorMessage)
	if x.keepBody {
		call.Body.Dialect, call.Body.Request, call.Body.Response = x.endpoint.Dialect, x.secrets.mask(x.request), x.secrets.mask(call.Body.Response)
	} else {
		call.Body = event.Body{}
	}
	x.proxy.recorder.add(x.project.ID, *call, x.lease)
}

func (x *exchange) finishReading() {
	// A request that has reached the provider is likely to be billed, though nobody waited for the reply.
	if x.reader == nil && x.written.Load() > 0 && (x.mishap == nil || x.mishap.code != brokeOff) {
		x.reader = x.endpoint.NewReader("", 0, false)
	}
	if x.reader != nil {
		x.catchUp()
		x.call.Body.Response, x.call.Body.Cut = x.reader.Finish(x.request, &x.call.Call)
		if !x.keepBody { // a provider's message may quote the request
			x.call.ErrorMessage = ""
		}
	}
}

func (x *exchange) applyMishap() {
	call, m := x.call, x.mishap
	if m == nil {
		return
	}
	// SDKs hang up on a stream's last event, and both sides may on an error.
	if x.reader != nil && x.reader.Ended() && (m.outcome == event.CallInterrupted || call.Status == event.CallFailed) {
		return
	}
	call.Status, call.ErrorType, call.ErrorMessage = m.outcome, m.code, m.message
	if m.answered {
		call.HTTPStatus = m.status
	}
}

// chargeBudgets comes before the queue, which may be slow while other calls wait for the room.
func (x *exchange) chargeBudgets() {
	if x.settle != nil {
		x.settle(&x.call.Call)
	} else if budgets := x.proxy.config.Budgets; budgets != nil && x.endpoint.Collects && x.hasBackgroundCost() {
		budgets.Collected(x.project.ID, &x.call.Call)
	}
}

// hasBackgroundCost reports whether the reply has usage that may be fetched any number of times.
func (x *exchange) hasBackgroundCost() bool {
	return x.reader != nil && x.reader.Background() && x.call.Basis == event.Reported && x.call.ResponseID != ""
}
