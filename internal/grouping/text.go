package grouping

import (
	"slices"
	"strings"
)

const (
	digits   = "0123456789"
	capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func isDigit(c byte) bool { return c-'0' < 10 }

func isAlphanumeric(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 26 }

func isAlphanumericAt(text string, i int) bool { return i < len(text) && isAlphanumeric(text[i]) }

func isNumber(text string) bool { return text != "" && lead(text, isDigit) == len(text) }

// lead counts the bytes at the start of text that match.
func lead(text string, matches func(byte) bool) int {
	for i := range len(text) {
		if !matches(text[i]) {
			return i
		}
	}
	return len(text)
}

func isAny(text string, choices ...string) bool { return slices.Contains(choices, text) }

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func hasAnySuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// before returns text up to the first of the ASCII characters.
func before(text, characters string) string {
	if i := strings.IndexAny(text, characters); i >= 0 {
		return text[:i]
	}
	return text
}

// afterLast returns what follows the last of the ASCII characters, or all of text.
func afterLast(text, characters string) string {
	return text[strings.LastIndexAny(text, characters)+1:]
}

// cutLast is strings.Cut at the last separator.
func cutLast(text, separator string) (rest, last string, found bool) {
	if i := strings.LastIndex(text, separator); i >= 0 {
		return text[:i], text[i+len(separator):], true
	}
	return text, "", false
}

// withoutColours drops the escape sequences by which text is coloured in a terminal.
func withoutColours(text string) string {
	if !strings.Contains(text, "\x1b[") {
		return text
	}
	var plain strings.Builder
	for found := true; found; {
		var piece string
		piece, text, found = strings.Cut(text, "\x1b[")
		plain.WriteString(piece)
		text = strings.TrimPrefix(strings.TrimLeft(text, digits+";"), "m")
	}
	return plain.String()
}
