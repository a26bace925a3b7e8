package intake

import (
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/event"
)

// HTTPLogs is HTTP for log records without compression of their own.
func (g *Gate) HTTPLogs(w http.ResponseWriter, r *http.Request, decode Decoder) (Receipt, *Refusal) {
	return g.HTTP(w, r, event.Logs, Compression{}, decode)
}

// HTTP is Admit for an HTTP request. It sets the headers that a refusal needs, and leaves the
// status and body of the reply to the protocol.
func (g *Gate) HTTP(w http.ResponseWriter, r *http.Request, signal event.Signal, compression Compression, decode Decoder) (Receipt, *Refusal) {
	request := g.RequestOf(w, r, signal, compression)
	receipt, refusal := g.Admit(r.Context(), &request, decode)
	switch {
	case refusal == errUnknownKey:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case refusal != nil && refusal.Passing():
		w.Header().Set("Retry-After", strconv.Itoa(int(refusal.RetryAfter/time.Second)))
	}
	return receipt, refusal
}

// RequestOf describes r, and starts the time that its body has to arrive.
func (g *Gate) RequestOf(w http.ResponseWriter, r *http.Request, signal event.Signal, compression Compression) Request {
	// This fails only for a writer without a connection, which has no sender to wait for.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(g.config.ReadTimeout))
	return Request{signal, ingestKey(r.Header), r.Header.Get("Content-Encoding"), r.ContentLength, r.Body, compression}
}

// CheckKey refuses a request without a known ingest key, for a route that takes no records.
func (g *Gate) CheckKey(r *http.Request) *Refusal {
	if _, _, known := g.config.Keys.IngestKey(ingestKey(r.Header)); !known {
		return errUnknownKey
	}
	return nil
}

// ingestKey also reads Elasticsearch's ApiKey, which is id:key in base64. Clients that take it already
// encoded send what they are given, so the bare key will do too.
func ingestKey(header http.Header) string {
	scheme, key, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "ApiKey") {
		return api.Credential(header)
	}
	key = strings.TrimSpace(key)
	pair, err := base64.StdEncoding.DecodeString(key)
	if _, secret, isPair := strings.Cut(string(pair), ":"); err == nil && isPair && utf8.Valid(pair) {
		return secret
	}
	return key
}

// MediaType returns r's Content-Type in lower case, without its parameters.
func MediaType(r *http.Request) string {
	mediaType, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}
