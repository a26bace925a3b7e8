package llmproxy

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/dialect"
)

// The first buffer for a request of unknown length, and how much a compressed one usually grows.
const usualRequestBytes, usualCompression = 16 << 10, 4

// route returns the provider's name, and the rest of the path as it was escaped.
func (x *exchange) route() (name, rest string) {
	path := strings.TrimPrefix(x.r.URL.EscapedPath(), pathPrefix)
	name, _, _ = strings.Cut(path, "/")
	return strings.ToLower(name), path[len(name):]
}

// admit finds out who is calling whom, and has the body of a call that is to be recorded.
func (x *exchange) admit() *refusal {
	offers, query := offersIn(x.r)
	own, known := x.identify(offers)
	if !known {
		return refuse(http.StatusUnauthorized, "unknown_key",
			"the ingest key is missing, unknown or revoked; give one where the provider's key would go, or in %s beside your own", keyHeader)
	}
	name, rest := x.route()
	if x.provider = x.proxy.config.Providers.find(x.project.ID, name); x.provider == nil {
		return refuse(http.StatusNotFound, "unknown_provider", "the project has no LLM provider named %.64q; add it in the project's settings", name)
	}
	if x.target = upstreamURL(x.provider.base, rest); x.target == nil {
		return refuse(http.StatusBadRequest, "invalid_path", "the path must not have . or .. in it")
	}
	x.target.RawQuery, x.header = query, requestHeader(x.r.Header)
	x.withholdIngestKey()
	x.endpoint = dialect.Of(x.provider.kind(), strings.ToUpper(x.r.Method), x.target.Path)
	if refusal := cmp.Or(checkUse(x.r), x.authorise(own)); refusal != nil || !x.endpoint.Billed {
		return refusal
	}
	return explainUnread(x.readRequest())
}

func checkUse(r *http.Request) *refusal {
	switch destination := r.Header.Get("Sec-Fetch-Dest"); {
	case strings.EqualFold(r.Header.Get("Upgrade"), "websocket"), r.Method == http.MethodConnect:
		return refuse(http.StatusBadRequest, "websocket_unsupported", "WebSockets are not passed on, since their calls could be neither recorded nor budgeted; use the provider's HTTP API")
	case strings.EqualFold(r.Method, http.MethodTrace): // its answer would quote the provider's key
		return refuse(http.StatusMethodNotAllowed, "method_not_allowed", "TRACE is not passed on")
	case destination != "" && destination != "empty":
		return refuse(http.StatusForbidden, "not_a_page", "a browser may not load a provider's reply as a page or a part of one")
	}
	return nil
}

func (x *exchange) readRequest() (err error) {
	x.lease = lease{memory: &x.proxy.memory, project: x.project.ID}
	// These fail only for a writer without a connection.
	_ = x.controller.SetReadDeadline(time.Now().Add(x.proxy.config.Timeout))
	if x.sent, err = x.lease.readAll(x.r.Body, x.r.ContentLength, usualRequestBytes); err != nil {
		return err
	}
	_ = x.controller.SetReadDeadline(time.Time{})

	encoding := encodingOf(x.r.Header)
	if encoding == "" {
		x.request = x.sent
		return nil
	}
	plain, err := decode(encoding, bytes.NewReader(x.sent))
	if err == nil {
		x.request, err = x.lease.readAll(plain, -1, len(x.sent)*usualCompression)
	}
	if errors.Is(err, errTooLarge) || errors.Is(err, errNoMemory) {
		return err
	}
	return nil // what we cannot decode is for the upstream to judge
}

func explainUnread(err error) *refusal {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errTooLarge):
		return refuse(http.StatusRequestEntityTooLarge, "request_too_large", "a request may be at most %d MiB, decompressed; upload large files to the provider first", maxRequestBytes>>20)
	case errors.Is(err, errNoMemory):
		return refuse(http.StatusServiceUnavailable, "overloaded", "%v; try again shortly", err).passing()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return refuse(http.StatusRequestTimeout, "request_timeout", "the request's body did not arrive within --llm-timeout").passing()
	}
	return refuse(http.StatusBadRequest, "incomplete_request", "the request's body broke off")
}
