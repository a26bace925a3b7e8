package llmproxy

import (
	"net/http"
	"slices"
	"strings"
)

const (
	ownPrefix    = "X-Plimsoll-"
	callIDHeader = "X-Plimsoll-Call-Id"
	// An SDK that followed a Location would take its Plimsoll key there.
	locationHeader = "X-Plimsoll-Upstream-Location"
)

// requestHeader returns the caller's headers that the upstream may see, which leaves out every key.
func requestHeader(given http.Header) http.Header {
	header := make(http.Header, len(given)+2)
	header["User-Agent"] = []string{""} // or Go would add its own
	copyHeader(header, given, func(name string) bool {
		switch name {
		case "Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key", "Cookie", "Referer", "Expect", "Content-Length",
			"X-Http-Method-Override", // which would let a call pass for a request that costs nothing
			// What a proxy or a sign-in in front of Plimsoll has added.
			"Forwarded", "X-Real-Ip", "X-Original-Uri", "Cdn-Loop", "Cf-Connecting-Ip", "Cf-Access-Jwt-Assertion":
			return true
		}
		return strings.HasPrefix(name, "X-Forwarded-") || strings.HasPrefix(name, "X-Auth-Request-")
	})
	if accepted, stated := header["Accept-Encoding"]; stated {
		header.Set("Accept-Encoding", readableEncodings(strings.Join(accepted, ", ")))
	}
	return header
}

// copyReplyHeader leaves out all that would let an upstream act on the app's origin.
func copyReplyHeader(header http.Header, reply *http.Response) {
	header["Content-Type"] = nil // or Go would guess one
	copyHeader(header, reply.Header, func(name string) bool {
		switch name {
		case "Set-Cookie", "Set-Cookie2", "Clear-Site-Data", "Strict-Transport-Security", "Alt-Svc", "Refresh", "Link", "Service-Worker-Allowed",
			"Nel", "Report-To", "Reporting-Endpoints", "Content-Security-Policy-Report-Only":
			return true
		}
		// nginx takes orders from X-Accel headers.
		return strings.HasPrefix(name, "Access-Control-") || strings.HasPrefix(name, "X-Accel-")
	})
	if location, moved := header["Location"]; moved && reply.StatusCode >= http.StatusMultipleChoices {
		header[locationHeader] = location
		delete(header, "Location")
	}
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Accel-Buffering", "no")
}

// copyHeader leaves out what withheld names, Plimsoll's own headers, and those of one connection.
func copyHeader(to, from http.Header, withheld func(name string) bool) {
	var ofConnection []string
	for _, value := range from["Connection"] {
		for name := range strings.SplitSeq(value, ",") {
			ofConnection = append(ofConnection, http.CanonicalHeaderKey(strings.TrimSpace(name)))
		}
	}
	for name, values := range from {
		switch name {
		case "Connection", "Keep-Alive", "Proxy-Connection", "Proxy-Authenticate", "Proxy-Authorization", "Te", "Trailer", "Transfer-Encoding", "Upgrade":
			continue
		}
		if !strings.HasPrefix(name, ownPrefix) && !withheld(name) && !slices.Contains(ofConnection, name) {
			to[name] = values
		}
	}
}
