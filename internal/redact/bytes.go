package redact

import (
	"slices"
	"strings"
)

// byteSet answers membership with one load.
type byteSet [256]bool

const (
	lowerChars        = "abcdefghijklmnopqrstuvwxyz"
	upperChars        = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digitChars        = "0123456789"
	alphanumericChars = lowerChars + upperChars + digitChars
	spaceChars        = "\x00 \t\r\n" // zero also stands for the outside of a text
	quoteChars        = "\"'`"
)

var (
	lowers        = setOf(lowerChars)
	uppers        = setOf(upperChars)
	letters       = setOf(lowerChars + upperChars)
	digits        = setOf(digitChars)
	hexDigits     = setOf(digitChars + "abcdef")
	alphanumerics = setOf(alphanumericChars)
	nameBytes     = setOf(alphanumericChars + "_-.")
	base64Bytes   = setOf(alphanumericChars + "+/=")
	base64URL     = setOf(alphanumericChars + "_-")
	blanks        = setOf(" \t")
	spaces        = setOf(spaceChars)
	quotes        = setOf(quoteChars)
	backslashes   = setOf(`\`)
	anyByte       = setWithout("")
)

func setOf(members string) *byteSet {
	var set byteSet
	for _, c := range []byte(members) {
		set[c] = true
	}
	return &set
}

func setWithout(others string) *byteSet {
	set := setOf(others)
	for c := range set {
		set[c] = !set[c]
	}
	return set
}

// skip returns the first position from i on whose byte is not in the set.
func (s *byteSet) skip(text []byte, i int) int {
	for i < len(text) && s[text[i]] {
		i++
	}
	return i
}

// skipBack returns where the run of the set's bytes that ends at i begins, but no less than floor.
func (s *byteSet) skipBack(text []byte, i, floor int) int {
	for i > max(floor, 0) && s[text[i-1]] {
		i--
	}
	return i
}

func (s *byteSet) all(text []byte) bool { return s.skip(text, 0) == len(text) }

func (s *byteSet) any(text []byte) bool {
	for _, c := range text {
		if s[c] {
			return true
		}
	}
	return false
}

func byteAt(text []byte, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func toLower(c byte) byte {
	if c-'A' < 26 {
		return c + 'a' - 'A'
	}
	return c
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// hasPrefixFold ignores the letter case of text; prefix is in lower case.
func hasPrefixFold(text []byte, prefix string) bool {
	if len(text) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if toLower(text[i]) != prefix[i] {
			return false
		}
	}
	return true
}

func containsFold(text []byte, part string) bool {
	for i := range text {
		if hasPrefixFold(text[i:], part) {
			return true
		}
	}
	return false
}

func containsAnyFold(text []byte, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return containsFold(text, part) })
}

// prefixLength returns the length of the first of prefixes that text has in any letter case, or zero.
func prefixLength(text []byte, prefixes ...string) int {
	for _, prefix := range prefixes {
		if hasPrefixFold(text, prefix) {
			return len(prefix)
		}
	}
	return 0
}

// wordSet holds short lower-case words.
type wordSet map[string]bool

func wordsOf(list string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// has ignores the letter case of word.
func (s wordSet) has(word []byte) bool {
	var folded [24]byte
	if len(word) > len(folded) {
		return false
	}
	for i, c := range word {
		folded[i] = toLower(c)
	}
	return s[string(folded[:len(word)])]
}
