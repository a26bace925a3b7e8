// Package sentry receives what Sentry's SDKs send: events become errors, transactions become spans,
// and logs become logs.
package sentry

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

var errKeysDisagree = &intake.Refusal{Status: http.StatusForbidden, Detail: "the header and the query give different keys"}

type receiver struct {
	gate      *intake.Gate
	addressOf func(*http.Request) string
	decoders  sync.Pool
}

// Register serves Sentry's routes on mux. addressOf returns the IP address of a request's sender.
func Register(mux *http.ServeMux, gate *intake.Gate, addressOf func(*http.Request) string) {
	r := &receiver{gate, addressOf, sync.Pool{New: func() any { return newDecoder() }}}
	for name, decode := range map[string]func(*decoder, []byte) *intake.Refusal{"envelope": (*decoder).envelope, "store": (*decoder).store} {
		for _, path := range []string{"/api/{project}/" + name, "/api/{project}/" + name + "/{$}"} {
			mux.HandleFunc("OPTIONS "+path, preflight)
			mux.HandleFunc("POST "+path, func(w http.ResponseWriter, request *http.Request) { r.serve(w, request, decode) })
		}
	}
}

func (r *receiver) serve(w http.ResponseWriter, sent *http.Request, decode func(*decoder, []byte) *intake.Refusal) {
	allowAnyOrigin(w.Header())
	project, _ := strconv.ParseUint(sent.PathValue("project"), 10, 32) // no key is of project 0
	request := intake.PublicRequest{
		Request: r.gate.RequestOf(w, sent, event.Errors, intake.Compression{Brotli: true}),
		Project: event.ProjectID(project), KeyIn: keyInEnvelope,
	}
	inHeader := cmp.Or(keyInHeader(sent.Header.Get("X-Sentry-Auth")), keyInHeader(sent.Header.Get("Authorization")))
	inQuery := sent.URL.Query().Get("sentry_key")
	if inHeader != "" && inQuery != "" && inHeader != inQuery {
		refuse(w, errKeysDisagree)
		return
	}
	if request.Key != "" && r.gate.CheckKey(sent) != nil { // a tunnel may pass on its own user's Authorization
		request.Key = ""
	}
	request.Key = cmp.Or(inHeader, inQuery, request.Key)

	var done outcome
	refusal := r.gate.AdmitPublic(sent.Context(), &request, func(batch *intake.Batch, body []byte, dsnName string) *intake.Refusal {
		d := r.decoders.Get().(*decoder)
		d.request = decoding{batch: batch, dsnName: dsnName, address: func() string { return r.addressOf(sent) }}
		refusal := decode(d, body)
		done = outcome{d.request.id, batch.Receipts()}
		if d.release() {
			r.decoders.Put(d)
		}
		return refusal
	})
	if refusal != nil {
		refuse(w, refusal)
		return
	}
	done.reply(w)
}

// keyInHeader reads "Sentry sentry_version=7, sentry_key=K", whose parts may come in any order.
func keyInHeader(header string) string {
	_, rest, _ := strings.Cut(header, "sentry_key=")
	key, _, _ := strings.Cut(rest, ",")
	return strings.Trim(key, `" `)
}

// outcome is what became of a request that was not refused as a whole.
type outcome struct {
	id [16]byte
	intake.Receipt
}

// reply fails a request only if nothing in it could be read. Otherwise a header names what was lost.
func (o outcome) reply(w http.ResponseWriter) {
	if len(o.Refusals) > 0 {
		first := *o.Refusals[0].Refusal
		first.Detail = "item " + strconv.Itoa(o.Refusals[0].Position) + ": " + first.Detail
		if o.Accepted == 0 && o.Unreadable == o.Refused {
			if first.Reason == intake.ErrRecordTooLarge.Reason {
				first.Status = http.StatusRequestEntityTooLarge
			}
			refuse(w, &first)
			return
		}
		w.Header().Set("X-Sentry-Error", first.Detail)
	}
	body := map[string]string{}
	if o.id != [16]byte{} {
		body["id"] = hex.EncodeToString(o.id[:])
	}
	writeJSON(w, http.StatusOK, body)
}

// refuse tells an SDK to wait only when the project is over its rate. It discards all that it has
// meanwhile, and the JavaScript ones do so on a Retry-After with any status.
func refuse(w http.ResponseWriter, refusal *intake.Refusal) {
	status := refusal.Status
	if refusal.Reason == intake.RateLimited {
		seconds := strconv.Itoa(int(refusal.RetryAfter / time.Second))
		w.Header().Set("Retry-After", seconds)
		w.Header().Set("X-Sentry-Rate-Limits", seconds+"::project")
	} else if refusal.Passing() {
		status = http.StatusServiceUnavailable
	}
	w.Header().Set("X-Sentry-Error", refusal.Detail)
	writeJSON(w, status, map[string]string{"detail": refusal.Detail})
}

func writeJSON(w http.ResponseWriter, status int, body map[string]string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a client that has left cannot be told
}

// allowAnyOrigin is safe because these routes take no cookie, and tell nothing.
func allowAnyOrigin(header http.Header) {
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Access-Control-Expose-Headers", "X-Sentry-Error, X-Sentry-Rate-Limits, Retry-After")
	header.Set("Cross-Origin-Resource-Policy", "cross-origin")
}

func preflight(w http.ResponseWriter, _ *http.Request) {
	allowAnyOrigin(w.Header())
	w.Header().Set("Access-Control-Allow-Methods", "POST")
	w.Header().Set("Access-Control-Allow-Headers", "X-Sentry-Auth, Content-Type, Content-Encoding, Authorization, X-Requested-With, Sentry-Trace, Baggage")
	w.Header().Set("Access-Control-Max-Age", "86400")
	w.WriteHeader(http.StatusOK)
}
