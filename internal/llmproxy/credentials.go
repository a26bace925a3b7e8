package llmproxy

import (
	"bytes"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/dialect"
)

const keyHeader = "X-Plimsoll-Key"

// A shorter key is a placeholder such as "none", and masking it would garble ordinary text.
const minMaskedLength = 8

// From this version of Anthropic's API on, its SDKs send a key as a bearer token.
const anthropicBearerVersion = "2026-10-21"

// offer is a key in one of the places where providers take theirs.
type offer struct {
	header string // empty for the query's key
	secret string
}

// offersIn returns a request's keys, and its query without them and otherwise as it was.
func offersIn(r *http.Request) (offers []offer, query string) {
	if r.Header.Get("Authorization") != "" {
		secret := api.Credential(r.Header)
		if secret == "" { // a scheme of the upstream's own, or none
			value := r.Header.Get("Authorization")
			secret = value[strings.LastIndexByte(value, ' ')+1:]
		}
		offers = append(offers, offer{"Authorization", secret})
	}
	for _, header := range [...]string{"X-Api-Key", "Api-Key", "X-Goog-Api-Key"} {
		if secret := r.Header.Get(header); secret != "" {
			offers = append(offers, offer{header, secret})
		}
	}
	var others []string
	for pair := range strings.SplitSeq(r.URL.RawQuery, "&") {
		if escaped, isKey := strings.CutPrefix(pair, "key="); !isKey {
			others = append(others, pair)
		} else if secret, _ := url.QueryUnescape(escaped); secret != "" {
			offers = append(offers, offer{"", secret})
		}
	}
	return offers, strings.Join(others, "&")
}

// identify finds the caller's Plimsoll key, and returns those of the offers that are meant for the upstream.
func (x *exchange) identify(offers []offer) (own []offer, known bool) {
	keys := x.proxy.config.Keys
	if secret := x.r.Header.Get(keyHeader); secret != "" {
		own = slices.DeleteFunc(offers, func(o offer) bool { return keys.IsSecret(o.secret) })
		offers = []offer{{keyHeader, strings.TrimPrefix(secret, "Bearer ")}}
	}
	for _, o := range offers {
		if x.key, x.project, known = keys.KeyBySecret(o.secret); known {
			x.ingestKey = o.secret
			break
		}
	}
	return own, known
}

// withholdIngestKey finds it where a gateway's client repeats its key, in a header or parameter of that gateway's own.
func (x *exchange) withholdIngestKey() {
	holdsKey := func(text string) bool {
		return len(x.ingestKey) >= minFilteredLength && strings.Contains(text, x.ingestKey)
	}
	maps.DeleteFunc(x.header, func(_ string, values []string) bool { return slices.ContainsFunc(values, holdsKey) })
	if holdsKey(x.target.RawQuery) {
		x.target.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(x.target.RawQuery, "&"), holdsKey), "&")
	}
}

// administers reports whether a path is one by which providers and gateways manage accounts, or give out keys,
// whose calls would be neither recorded nor budgeted.
func administers(path string) bool {
	for segment := range strings.FieldsFuncSeq(strings.ToLower(path), isSeparator) {
		switch segment {
		case "organization", "organizations", "admin", "key", "keys", "api_keys", "api-keys", "auth_tokens", "realtime":
			return true
		}
	}
	return false
}

// authorise gives the upstream's request the caller's own keys, or else the stored one.
func (x *exchange) authorise(own []offer) *refusal {
	for _, o := range own {
		x.secrets = append(x.secrets, o.secret)
		if o.header != "" {
			x.header.Set(o.header, x.r.Header.Get(o.header))
		} else {
			x.target.RawQuery = strings.TrimPrefix(x.target.RawQuery+"&key="+url.QueryEscape(o.secret), "&")
		}
	}
	switch p := x.provider; {
	case len(own) > 0:
	case !p.isSaved():
		return refuse(http.StatusUnauthorized, "no_provider_key",
			"the project has no API key for %q; save one in its LLM providers, or send your own in its usual place and the Plimsoll key in %s", p.Name, keyHeader)
	case p.SealedKey == "": // a server that needs none
	case !x.key.SpendsLLM:
		return refuse(http.StatusForbidden, "key_cannot_spend",
			"this key may not spend the project's LLM credentials; an admin can give it spends_llm_credentials, or send your own provider key in its usual place and the Plimsoll key in %s", keyHeader)
	case x.endpoint.Dialect == "" && administers(strings.TrimPrefix(x.target.Path, p.base.Path)):
		return refuse(http.StatusForbidden, "path_not_allowed",
			"the project's LLM credentials are not for managing the provider's account, making keys or realtime sessions; send your own provider key in its usual place and the Plimsoll key in %s", keyHeader)
	case p.keyIsLost():
		return refuse(http.StatusInternalServerError, "provider_key_unreadable", "%s", lostKeyAdvice(p))
	default:
		x.spendStoredKey()
	}
	return nil
}

func (x *exchange) spendStoredKey() {
	key, kind, target := x.provider.apiKey, x.provider.kind(), x.target
	x.secrets, x.spends = append(x.secrets, key), true
	// Anthropic and Gemini also serve OpenAI's paths, with OpenAI's header.
	switch asOpenAI := strings.HasPrefix(x.endpoint.Dialect, "openai-"); {
	case kind == dialect.Anthropic && !asOpenAI && x.header.Get("Anthropic-Version") < anthropicBearerVersion:
		x.header.Set("X-Api-Key", key)
	case kind == dialect.Gemini && !asOpenAI && !strings.Contains(target.Path, "/openai/"):
		x.header.Set("X-Goog-Api-Key", key)
	case kind == dialect.OpenAI && (strings.HasSuffix(target.Hostname(), ".azure.com") || strings.Contains(target.RawQuery, "api-version=")):
		x.header.Set("Api-Key", key)
	default:
		x.header.Set("Authorization", "Bearer "+key)
	}
}

// secrets are the keys of one call.
type secrets []string

// mask returns text itself if it holds none of them.
func (s secrets) mask(text []byte) []byte {
	for _, secret := range s {
		if len(secret) >= minMaskedLength && bytes.Contains(text, []byte(secret)) {
			text = bytes.ReplaceAll(text, []byte(secret), []byte("[REDACTED]"))
		}
	}
	return text
}

func (s secrets) maskString(text string) string { return string(s.mask([]byte(text))) }
