package operation

import (
	"bytes"
	"unicode/utf8"
)

// What stands in a name for text that is left out.
const (
	anyID    = "{id}"
	anyIP    = "{ip}"
	other    = "(other)"
	notFound = "(not found)"
	unnamed  = "(unnamed)"
	ellipsis = "…"
)

// appendText appends free text, such as a span's name, without its ids and queries.
func appendText(dst, text []byte) []byte {
	text = bytes.TrimSpace(text)
	for limit := len(dst) + maxName; len(text) > 0 && len(dst) <= limit; {
		end := 0
		for end < len(text) && !endsToken(text[end]) {
			end++
		}
		if end > 0 && isDigit(text[0]) && (hasSuffix(dst, anyID+",") || hasSuffix(dst, anyID+":")) { // a list, or a time of day
			dst, text = dst[:len(dst)-1], text[end:]
			continue
		}
		if end > 0 {
			dst, text = appendToken(dst, text[:end]), text[end:]
			continue
		}
		switch c := text[0]; {
		case c == '?' && len(text) > 1 && isLetter(text[1]):
			for len(text) > 0 && text[0] > ' ' {
				text = text[1:]
			}
			continue
		case c > ' ':
			dst = append(dst, c)
		case !hasSuffix(dst, " "):
			dst = append(dst, ' ')
		}
		text = text[1:]
	}
	return dst
}

func endsToken(c byte) bool {
	switch c {
	case '/', ':', ',', ';', '=', '(', ')', '[', ']', '<', '>', '"', '\'', '#', '?', '&', '|':
		return true
	}
	return c <= ' '
}

// appendToken appends a segment of a path or a word of a name. What dots divide is judged apart,
// so that a file keeps its type.
func appendToken(dst, token []byte) []byte {
	if isEmail(token) || hasPrefix(token, "eyJ") { // the latter is a JSON Web Token
		return append(dst, anyID...)
	}
	if isVersion(token) {
		return append(dst, token...)
	}
	for afterID := false; ; {
		part, rest, more := bytes.Cut(token, []byte("."))
		switch id := isID(part); {
		case id && afterID:
			dst = dst[:len(dst)-1]
		case id:
			dst, afterID = append(dst, anyID...), true
		default:
			dst, afterID = append(dst, part...), false
		}
		if !more {
			return dst
		}
		dst, token = append(dst, '.'), rest
	}
}

// clip cuts a name to at most limit bytes, between characters.
func clip(name []byte, limit int) []byte {
	if len(name) <= limit {
		return name
	}
	return append(name[:runeStart(name, limit-len(ellipsis))], ellipsis...)
}

// clipMiddle is clip for a statement, whose end says as much as its start.
func clipMiddle(name []byte, limit int) []byte {
	if len(name) <= limit {
		return name
	}
	tail := name[runeStart(name, len(name)-limit/2+utf8.UTFMax):]
	return append(clip(name, limit/2), tail...)
}

func runeStart(text []byte, i int) int {
	for least := i - utf8.UTFMax + 1; i > least && !utf8.RuneStart(text[i]); {
		i--
	}
	return i
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func hasSuffix(text []byte, suffix string) bool {
	return len(text) >= len(suffix) && string(text[len(text)-len(suffix):]) == suffix
}

// isAny reports whether word is one of the choices, which are lower-case letters, in any letter case.
func isAny(word []byte, choices ...string) bool {
	for _, choice := range choices {
		if len(word) == len(choice) && word[0]|0x20 == choice[0] && bytes.EqualFold(word, []byte(choice)) {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool { return c-'0' < 10 }
func isUpper(c byte) bool { return c-'A' < 26 }
func isHex(c byte) bool   { return isDigit(c) || (c|0x20)-'a' < 6 }

// isLetter takes all that is not ASCII for letters.
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 || c >= utf8.RuneSelf }

func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }

// lead returns how many bytes at the start of text pass the test.
func lead(text []byte, test func(byte) bool) int {
	for i, c := range text {
		if !test(c) {
			return i
		}
	}
	return len(text)
}

func isNumber(text []byte) bool { return len(text) > 0 && lead(text, isDigit) == len(text) }
