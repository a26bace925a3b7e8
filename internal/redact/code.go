package redact

import "bytes"

// isCode reports whether the unquoted value at start is an expression: one outside any string, or put into one.
func (m *masker) isCode(p pair, start int) bool {
	var open byte
	for i := max(0, p.nameStart-window); i < start; i++ {
		switch c := m.text[i]; {
		case c == '\\':
			i++
		case c == open:
			open = 0
		case open == 0 && quotes[c]:
			open = c
		}
	}
	if open != 0 {
		return m.isFilledIn(start, len(m.text))
	}
	// A shell script or a comment can hold a bare secret.
	value := m.text[start:bareEnd(m.near(start), start)]
	return !digits.any(value) || !looksRandom(value) || bytes.ContainsAny(value, ".([")
}

// isFilledIn reports whether a program supplies the part of a string from start to end: "Bearer " + token, or "{token}".
func (m *masker) isFilledIn(start, end int) bool {
	rest := m.text[min(start, end):min(end, start+window)]
	return len(rest) == 0 || prefixLength(rest, "%s", "%v", "%(", `\(`) > 0 ||
		prefixLength(rest, "{", "${", "#{") > 0 && bytes.IndexByte(rest, '}') > 0 ||
		rest[0] == '$' && letters[byteAt(rest, 1)] && !digits.any(rest[:nameBytes.skip(rest, 1)])
}
