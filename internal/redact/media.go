package redact

import (
	"bytes"
	"fmt"
)

const (
	// leastMediaBytes of base64 are past any id or key, and below any picture that a model could use.
	leastMediaBytes = 1024
	dataURLMarker   = ";base64,"
)

var anyBase64Bytes = setOf(alphanumericChars + "+/=_-")

// isBase64 tells encoded bytes from a long word, number or gene, which lack capitals, small letters or digits.
func isBase64(text []byte) bool {
	sample := text[:min(len(text), leastMediaBytes)]
	return len(text) >= window/2 && anyBase64Bytes.all(text) && uppers.any(sample) && lowers.any(sample) && digits.any(sample)
}

// isSealed reports whether base64 is a model's signature or encrypted thought, which is neither a secret nor
// media. before and after are the JSON around it, where its object's type would be.
func isSealed(p place, before, after []byte) bool {
	return p.rule == signature || containsFold(p.name, "encrypted") ||
		string(p.name) == "data" && (containsAnyFold(before, "redacted_thinking", "reasoning.") || containsAnyFold(after, "redacted_thinking", "reasoning."))
}

// mediaStarts are how the usual files begin in base64.
var mediaStarts = [...]struct{ start, mediaType string }{
	{"iVBORw0KGg", "image/png"}, {"/9j/", "image/jpeg"}, {"_9j_", "image/jpeg"}, {"R0lGOD", "image/gif"}, {"JVBERi", "application/pdf"},
	{"SUQz", "audio/mpeg"}, {"T2dnUw", "audio/ogg"}, {"ZkxhQ", "audio/flac"},
}

func mediaTypeOf(encoded []byte) string {
	for _, known := range mediaStarts {
		if hasPrefix(encoded, known.start) {
			return known.mediaType
		}
	}
	switch kind := encoded[12:]; { // a RIFF file gives its kind after its size
	case hasPrefix(encoded, "UklGR") && hasPrefix(kind, "RUJQ"):
		return "image/webp"
	case hasPrefix(encoded, "UklGR") && hasPrefix(kind, "QVZF"):
		return "audio/wav"
	}
	return "base64"
}

func decodedSize(encoded []byte) int { return len(bytes.TrimRight(encoded, "=")) * 3 / 4 }

func mediaStandIn(encoded []byte, scratch *[]byte) []byte {
	base := len(*scratch)
	*scratch = fmt.Appendf(*scratch, "[%s, %d bytes]", mediaTypeOf(encoded), decodedSize(encoded))
	return (*scratch)[base:]
}

// withoutDataURLs puts its size in place of the content of each long data: URL, whose type stays.
func withoutDataURLs(text []byte, scratch *[]byte) []byte {
	base, copied := len(*scratch), 0
	for at := 0; len(text)-at > leastMediaBytes; {
		found := bytes.Index(text[at:], []byte(dataURLMarker))
		if found < 0 {
			break
		}
		start := at + found + len(dataURLMarker)
		if at = anyBase64Bytes.skip(text, start); at-start >= leastMediaBytes {
			*scratch = fmt.Appendf(append(*scratch, text[copied:start]...), "[%d bytes]", decodedSize(text[start:at]))
			copied = at
		}
	}
	if copied == 0 {
		return text
	}
	*scratch = append(*scratch, text[copied:]...)
	return (*scratch)[base:]
}
