package llmproxy

import (
	"net/url"
	"strings"

	"github.com/plimsoll/plimsoll/internal/outbound"
)

// cleanBaseURL checks an address as it was typed. Its errors do not quote it, since it may hold a key.
func cleanBaseURL(typed string, guard outbound.Guard) (string, error) {
	base, err := url.Parse(typed)
	switch {
	case err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "":
		return "", invalid("base_url must begin with https:// or http:// and name a host")
	case base.User != nil || base.RawQuery != "" || base.Fragment != "":
		return "", invalid("base_url must end with its path and hold no password; a key goes in api_key, and callers send the query")
	case climbs(base.Path):
		return "", invalid("base_url must not have . or .. in its path")
	}
	if err := guard.CheckHost(base.Hostname()); err != nil {
		return "", invalid("base_url: %v", err)
	}
	return base.Scheme + "://" + strings.ToLower(base.Host) + strings.TrimRight(base.EscapedPath(), "/"), nil
}

// upstreamURL appends a caller's path, as it was escaped, to base. It returns nil for one that could lead out of base.
func upstreamURL(base *url.URL, escaped string) *url.URL {
	prefix := base.EscapedPath()
	// People end a base URL in /v1 both here and in their SDK.
	if version := prefix[max(strings.LastIndexByte(prefix, '/'), 0):]; isVersion(version) && strings.HasPrefix(escaped+"/", version+"/") {
		escaped = escaped[len(version):]
	}
	path, err := url.PathUnescape(prefix + escaped)
	if err != nil || climbs(path) {
		return nil
	}
	return &url.URL{Scheme: base.Scheme, Host: base.Host, Path: path, RawPath: prefix + escaped}
}

func isVersion(segment string) bool {
	return len(segment) >= len("/v1") && segment[1] == 'v' && '0' <= segment[2] && segment[2] <= '9'
}

// climbs looks for a dot segment as any server might see one: decoded once more, after a backslash, or before a semicolon.
func climbs(path string) bool {
	if strings.Contains(path, "%") {
		path = strings.NewReplacer("%2e", ".", "%2f", "/", "%5c", "/").Replace(strings.ToLower(path))
	}
	for segment := range strings.FieldsFuncSeq(path, isSeparator) {
		if segment == "." || segment == ".." {
			return true
		}
	}
	return false
}

func isSeparator(r rune) bool { return r == '/' || r == '\\' || r == ';' }
