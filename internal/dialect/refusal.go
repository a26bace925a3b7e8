package dialect

import (
	"fmt"
	"strings"
)

// Refusal is an error in the shape that the provider's SDKs read. The dialect decides which, and without
// one the kind. code is a word such as budget_exceeded.
func Refusal(kind Kind, dialect string, status int, code, message string) []byte {
	if family, _, ok := strings.Cut(dialect, "-"); ok {
		kind = Kind(family)
	}
	openAI, anthropic, gemini := errorTypes(status)
	switch kind {
	case Anthropic:
		return fmt.Appendf(nil, `{"type":"error","error":{"type":%q,"message":%s,"code":%s}}`, anthropic, quote(message), quote(code))
	case Gemini:
		return fmt.Appendf(nil, `{"error":{"code":%d,"message":%s,"status":%q,"details":[`+
			`{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":%s,"domain":"plimsoll"}]}}`,
			status, quote(message), gemini, quote(strings.ToUpper(code)))
	default:
		return fmt.Appendf(nil, `{"error":{"message":%s,"type":%q,"param":null,"code":%s}}`, quote(message), openAI, quote(code))
	}
}

// errorTypes returns what each provider calls an HTTP status.
func errorTypes(status int) (openAI, anthropic, gemini string) {
	switch status {
	case 401:
		return "invalid_request_error", "authentication_error", "UNAUTHENTICATED"
	case 402:
		return "insufficient_quota", "billing_error", "RESOURCE_EXHAUSTED"
	case 403:
		return "invalid_request_error", "permission_error", "PERMISSION_DENIED"
	case 404:
		return "invalid_request_error", "not_found_error", "NOT_FOUND"
	case 413:
		return "invalid_request_error", "request_too_large", "INVALID_ARGUMENT"
	case 429:
		return "insufficient_quota", "rate_limit_error", "RESOURCE_EXHAUSTED"
	case 502, 503:
		return "server_error", "api_error", "UNAVAILABLE"
	case 504:
		return "server_error", "timeout_error", "DEADLINE_EXCEEDED"
	}
	if status >= 500 {
		return "server_error", "api_error", "INTERNAL"
	}
	return "invalid_request_error", "invalid_request_error", "INVALID_ARGUMENT"
}
