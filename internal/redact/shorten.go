package redact

import (
	"fmt"
	"iter"
	"slices"
	"sort"
	"unicode/utf8"
)

const (
	// leastKeptBytes of each string stay, so that names, ids and short messages are never touched.
	leastKeptBytes = 256
	// gapBytes holds the note of what was left out.
	gapBytes = 48
)

// appendShortened appends text, without its middle if it is longer than limit. It must be redacted already.
func appendShortened(dst, text []byte, limit int) (_ []byte, cut bool) {
	if len(text) <= limit {
		return append(dst, text...), false
	}
	half := max(0, limit-gapBytes) / 2
	return appendAround(dst, text, runeStart(text, half), runeStart(text, len(text)-half)), true
}

func appendAround(dst, text []byte, from, to int) []byte {
	return append(fmt.Appendf(append(dst, text[:from]...), " […%d bytes cut…] ", to-from), text[to:]...)
}

func runeStart(text []byte, i int) int {
	for i > 0 && i < len(text) && !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}

// characterStart is runeStart for the inside of a JSON string, where an escape is one character.
func characterStart(written []byte, i int) int {
	for at := 0; ; {
		if at = skipUnescaped(written[:i], at); at == i {
			return runeStart(written, i)
		}
		end := at + escapeSize(written[at:])
		if end > i {
			return at
		}
		at = end
	}
}

func escapeSize(escape []byte) int {
	if escape[1] == 'u' {
		return len(`\u0000`)
	}
	return len(`\n`)
}

// stringsIn yields where the inside of each string of valid JSON starts and ends.
func stringsIn(json []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for at := 0; ; at++ {
			quote := slices.Index(json[at:], '"')
			if quote < 0 {
				return
			}
			start := at + quote + 1
			for at = skipUnescaped(json, start); json[at] != '"'; {
				at = skipUnescaped(json, at+len(`\n`))
			}
			if !yield(start, at) {
				return
			}
		}
	}
}

// appendShortenedJSON makes compact JSON fit in limit by taking the middle out of its longest strings, so that
// every message keeps its start and its end. If that is not enough, the JSON ends early.
func appendShortenedJSON(dst, json []byte, limit int) []byte {
	var lengths []int
	for start, end := range stringsIn(json) {
		if end-start > leastKeptBytes {
			lengths = append(lengths, end-start)
		}
	}
	longest := leastKeptBytes + sort.Search(limit, func(more int) bool {
		size := len(json)
		for _, length := range lengths {
			size -= max(0, length-(leastKeptBytes+more+1))
		}
		return size > limit
	})
	base, copied, half := len(dst), 0, (longest-gapBytes)/2
	for start, end := range stringsIn(json) {
		if written := json[start:end]; len(written) > longest {
			dst = appendAround(append(dst, json[copied:start]...), written, characterStart(written, half), characterStart(written, len(written)-half))
			copied = end
		}
	}
	if dst = append(dst, json[copied:]...); len(dst)-base <= limit {
		return dst
	}
	return append(dst[:base], closedWithin(dst[base:], limit)...)
}

// closedWithin drops elements from the end of compact JSON until it fits in limit, and closes what is then open.
func closedWithin(json []byte, limit int) []byte {
	var closers []byte
	end, inString := 0, false
	for i := 0; i+len(closers)+2 <= limit; i++ {
		switch c := json[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			closers = append(closers, c+'}'-'{')
			end = i + 1
		case c == '}' || c == ']':
			closers = closers[:len(closers)-1]
			end = i + 1
		case c == ',':
			end = i
		}
	}
	slices.Reverse(closers)
	return append(json[:end], closers...)
}
