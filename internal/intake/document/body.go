package document

import (
	"bytes"
	"strings"

	"github.com/go-faster/jx"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/plimsoll/plimsoll/internal/intake"
)

const (
	byteOrderMark = "\ufeff"
	// sampledLines is how many lines decide the format of a body whose first line does not.
	sampledLines = 100
)

// AddBody adds the records of JSON lines, a JSON array, JSON objects or plain text, numbered by line or
// element. It counts those that it cannot read as refused, and returns a refusal only of the whole body.
func (d *Reader) AddBody(body []byte, mediaType string, defaults *Defaults) *intake.Refusal {
	d.defaults = defaults
	body, refusal := d.asUTF8(body)
	if refusal != nil {
		return refusal
	}
	switch start := skipBlank(body); {
	case mediaType == "text/plain":
		d.plainText(body)
	case isArray(start):
		d.array(start)
	case isObjects(start) || (hasPrefix(start, "{") && strings.Contains(mediaType, "json")):
		d.objects(body)
	default:
		d.plainText(body)
	}
	return nil
}

func (d *Reader) asUTF8(body []byte) ([]byte, *intake.Refusal) {
	switch {
	case hasPrefix(body, "\x1f\x8b") || hasPrefix(body, "\x28\xb5\x2f\xfd"):
		return nil, intake.Malformed("the body is compressed; name gzip or zstd in Content-Encoding")
	case hasPrefix(body, "\xff\xfe") || hasPrefix(body, "\xfe\xff"):
		return d.fromUTF16(body)
	}
	return body, nil
}

// fromUTF16 reads a body that starts with the byte order mark of UTF-16, as PowerShell's files do.
func (d *Reader) fromUTF16(body []byte) ([]byte, *intake.Refusal) {
	converted, refusal := d.batch.Buffer(len(body)*3/2 + len(byteOrderMark))
	if refusal != nil {
		return nil, refusal
	}
	converted, _, err := transform.Append(unicode.BOMOverride(transform.Nop), converted, body)
	if err != nil {
		return nil, intake.Malformed("the body is not valid UTF-16")
	}
	return converted, nil
}

// isArray tells a JSON array from text such as "[2016-12-19 16:31:47] started".
func isArray(body []byte) bool {
	return hasPrefix(body, "[") && (opensObject(skipBlank(body[1:])) || jx.Valid(body))
}

// isObjects also recognises JSON lines under a title, or whose first line is broken.
func isObjects(body []byte) bool {
	if opensObject(body) {
		return true
	}
	objects, others := 0, 0
	for ; len(body) > 0 && objects+others < sampledLines; body = skipBlank(body) {
		if opensObject(body) {
			objects++
		} else {
			others++
		}
		_, body = cutLine(body)
	}
	return objects >= others
}

func opensObject(text []byte) bool {
	if !hasPrefix(text, "{") {
		return false
	}
	text = skipBlank(text[1:])
	return hasPrefix(text, `"`) || hasPrefix(text, "}")
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// skipBlank skips white space, and the byte order marks of files that were joined.
func skipBlank(text []byte) []byte {
	for len(text) > 0 {
		switch c := text[0]; {
		case c == ' ' || c == '\n' || c == '\r' || c == '\t':
			text = text[1:]
		case hasPrefix(text, byteOrderMark):
			text = text[len(byteOrderMark):]
		default:
			return text
		}
	}
	return text
}

func cutLine(text []byte) (line, rest []byte) {
	line, rest, _ = bytes.Cut(text, []byte{'\n'})
	return line, rest
}
