package operation

import (
	"bytes"

	"github.com/plimsoll/plimsoll/internal/opaque"
)

// isID reports whether text, which may be several words joined by punctuation, holds an id.
func isID(text []byte) bool {
	var previous []byte
	for i := 0; i < len(text); {
		size := lead(text[i:], isAlphanumeric)
		if size == 0 {
			if text[i] == '%' {
				i += 2
			}
			i++
			continue
		}
		word := text[i : i+size]
		switch {
		case isNumber(word):
			if !takesNumber(previous) {
				return true
			}
		case isOpaque(word, i > 0 && text[i-1] == '_'):
			return true
		}
		previous, i = word, i+size
	}
	return false
}

// isPlainID is a quick test for most ids: numbers, and words that are dense with digits, as UUIDs are.
func isPlainID(text []byte) bool {
	digits := 0
	for _, c := range text {
		if isDigit(c) {
			digits++
		} else if !isLetter(c) && c != '-' && c != '_' {
			return false
		}
	}
	return digits == len(text) || digits >= 6
}

// takesNumber reports whether a number after the word is part of a name, as in utf-8 and us-east-1.
func takesNumber(word []byte) bool {
	return isAny(word, "utf", "sha", "iso", "rfc", "http", "oauth", "base", "tls", "aes", "pkcs", "ed", "gpt",
		"east", "west", "north", "south", "central", "northeast", "northwest", "southeast", "southwest")
}

// isOpaque reports whether a word of letters and digits was made by a machine. One that follows
// an underscore needs less evidence.
func isOpaque(word []byte, prefixed bool) bool {
	if opaque.Ordinary(word) {
		return false
	}
	s := opaque.Spell(word)
	size := len(word)
	switch {
	case s.Random(prefixed):
		return true
	case s.Digits == 0, isVersion(word):
		return false
	case s.Digits >= 3:
		return !takesNumber(word[:lead(word, isLetter)]) && !isAny(word, "x509", "h264", "h265")
	case s.Upper+s.Digits == size:
		return size >= 8 || size >= 6 && s.Numbers > 1
	}
	return size >= 8 && s.Choppy() || s.Numbers > 1 && (size >= 12 || size >= 6 && s.Upper == 0) || size >= 12 && s.Unspeakable >= 3
}

// isVersion reports whether text is like v1, v2.1 or v1beta2.
func isVersion(text []byte) bool {
	if len(text) < 2 || text[0]|0x20 != 'v' || !isDigit(text[1]) {
		return false
	}
	number := lead(text[1:], func(c byte) bool { return isDigit(c) || c == '.' })
	rest := text[1+number:]
	stage := lead(rest, isLetter)
	return number <= 4 && (len(rest) == 0 || isAny(rest[:stage], "alpha", "beta", "rc") && len(rest) <= stage+2)
}

func isEmail(text []byte) bool {
	at := bytes.IndexByte(text, '@')
	if at < 0 {
		at = bytes.Index(text, []byte("%40"))
	}
	return at > 0 && bytes.IndexByte(text[at:], '.') > 0 && !hasPrefix(text[at:], "@2x.") && !hasPrefix(text[at:], "@3x.")
}
