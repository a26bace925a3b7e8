package redact

import (
	"bytes"
	"math"
	"strconv"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Apply masks the secrets in v, using scratch as Text does. A masked number becomes a string, and JSON
// stays valid and compact.
func (r Rule) Apply(v *event.Value, scratch *[]byte) {
	switch {
	case v.Kind == event.String:
		v.Text = r.applyToText(v.Text, scratch)
	case v.Kind == event.JSON:
		v.Text = r.applyToJSON(v.Text, scratch)
	case r >= card && v.Kind != event.Bool:
		var buffer [32]byte
		if r.masksNumber(appendNumber(buffer[:0], *v)) {
			*v = event.StringValue(appendMask(scratch))
		}
	}
}

// appendNumber writes a whole Float as an Int, since some senders have no other kind of number.
func appendNumber(dst []byte, v event.Value) []byte {
	if f := v.Float(); v.Kind == event.Float && f == math.Trunc(f) && math.Abs(f) < math.MaxInt64 {
		return strconv.AppendInt(dst, int64(f), 10)
	}
	return v.AppendJSON(dst)
}

func appendMask(scratch *[]byte) []byte { return keep(scratch, len(*scratch), []byte(Mask)) }

var (
	idListBytes = setOf(digitChars + " ,-")
	numberBytes = setOf(digitChars + "-+.")
)

func (r Rule) applyToText(text []byte, scratch *[]byte) []byte {
	switch {
	case r == plain:
	case r == identifier && idListBytes.all(text):
		return text
	case r == statement:
		return maskRedis(Text(text, scratch), scratch)
	case r == card && r.masksNumber(text), r > signature && r.isSecret(text):
		return appendMask(scratch)
	}
	masked := Text(text, scratch)
	if r > signature && len(masked) > 0 && &masked[0] != &text[0] {
		return appendMask(scratch) // it was no path or phrase after all
	}
	return masked
}

// masksNumber reports whether a value that was sent as a number is to be masked.
func (r Rule) masksNumber(number []byte) bool {
	if r == card {
		return digits.all(number) && isCard(number, true)
	}
	return r >= secret && r.isSecret(number)
}

// Values that say there is no secret.
var absentValues = wordsOf(`true false yes no null nil none undefined (null) (none) <nil> n/a`)

// isSecret judges a value whose name has rule r.
func (r Rule) isSecret(value []byte) bool {
	if len(value) == 0 || absentValues.has(value) || isPlaceholder(value) {
		return false
	}
	switch r {
	case password:
		return true
	case passwordOrDirectory:
		return !beginsLikePath(value)
	case ambiguous:
		return !isReference(value) && !numberBytes.all(value) && !isMeasure(value) && !isPhrase(value)
	case member:
		return !numberBytes.all(value) && token.isSecret(value)
	case signature:
		return len(value) >= 8
	default:
		isSign := len(value) <= 3 && !alphanumerics.any(value) // as a parser reports
		return !isReference(value) && !isMeasure(value) && !isSign
	}
}

var timeUnits = wordsOf("ns us µs ms s")

// isMeasure reports whether value is a small count, a signed or fractional number, or a duration.
func isMeasure(value []byte) bool {
	end := numberBytes.skip(value, 0)
	if end == len(value) {
		return len(value) < 4 || !digits.all(value)
	}
	return end > 0 && timeUnits.has(value[end:])
}

var (
	maskBytes     = setOf("*")
	variableBytes = setOf(upperChars + "_")
	labelBytes    = setOf(lowerChars + upperChars + " _-")
	maskLabels    = wordsOf("redacted filtered hidden masked scrubbed")
	phraseBytes   = setOf(lowerChars + upperChars + " _-.,'")
	slugBytes     = setOf(lowerChars + digitChars + "-./")
)

// isPlaceholder reports whether value stands in for a secret: another tool's mask, a bound
// parameter or a template's variable.
func isPlaceholder(value []byte) bool {
	if len(value) == 0 || len(value) > window {
		return false
	}
	rest, last := value[1:], value[len(value)-1]
	switch value[0] {
	case '*':
		return maskBytes.all(rest)
	case '?', '-':
		return len(rest) == 0
	case '%':
		return len(rest) == 1 && letters[last] || hasPrefix(rest, "(") && last == 's'
	case '$':
		return len(rest) <= 2 && digits.all(rest) || variableBytes.all(rest) || rest[0] == '{' && last == '}'
	case '{':
		return last == '}' && (len(rest) <= 2 || rest[0] == '{')
	case '<':
		return last == '>' && labelBytes.all(rest[:len(rest)-1])
	case '[':
		return last == ']' && maskLabels.has(rest[:len(rest)-1])
	}
	return maskLabels.has(value)
}

func beginsLikePath(value []byte) bool {
	return prefixLength(value, "/", "./", "../", "~/") > 0 || letters[value[0]] && prefixLength(value[1:], `:\`, ":/") > 0
}

// isReference reports whether value says where a secret is: a file, an ARN or a Kubernetes
// namespace/name. A key in base64 may hold slashes too, but has capitals and no dot.
func isReference(value []byte) bool {
	if beginsLikePath(value) {
		return !base64Bytes.all(value) || !uppers.any(value)
	}
	isObjectName := slugBytes.all(value) && bytes.Count(value, []byte{'/'}) == 1 &&
		(bytes.IndexByte(value, '-') > 0 || hasPrefix(value, "default/"))
	return isObjectName && !looksRandom(value) || hasPrefix(value, "arn:aws")
}

// isPhrase reports whether value is made of words, like "ldap" or "signed in".
func isPhrase(value []byte) bool {
	return phraseBytes.all(value) && !looksRandom(value) || authMethods.has(value)
}

var authMethods = wordsOf("oauth1 oauth2 x509 2fa krb5 saml2 sigv4 md5 scram-sha-256 scram-sha-512")
