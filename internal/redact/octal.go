package redact

import "bytes"

// rsyslog spells control characters in octal, as in "-----#012MIIE", and so do the files that it writes.
// The rules read such a text decoded. The escapes stay in the result, since "invoice #0123" looks the same.

const (
	octalLength = len("#012")
	octalEscape = "#033"
)

// octalAt returns what the rules read for the tab or line break that is spelled at i. A line break reads as
// zero, which like a written \n ends a bare value but not a quoted one.
func octalAt(text []byte, i int) (c byte, found bool) {
	switch string(text[i:min(len(text), i+octalLength)]) {
	case "#011":
		return '\t', true
	case "#012", "#015":
		return 0, true
	}
	return 0, false
}

// indexOctal returns the position of the first escape in text, or -1.
func indexOctal(text []byte) int {
	for i := 0; ; i++ {
		length := bytes.IndexByte(text[i:], '#')
		if length < 0 {
			return -1
		}
		i += length
		if _, found := octalAt(text, i); found || hasPrefix(text[i:], octalEscape) {
			return i
		}
	}
}

// isLoneNumber reports whether the escape that text begins with is its last, and runs on into a digit, as #0123 does.
func isLoneNumber(text []byte) bool {
	return digits[byteAt(text, octalLength)] && indexOctal(text[1:]) < 0
}

// appendDecoded is appendUncoloured for a text with escapes.
func appendDecoded(dst, text []byte) []byte {
	for i := 0; ; {
		start := undecodedBytes.skip(text, i)
		if dst = append(dst, text[i:start]...); start == len(text) {
			return dst
		}
		end, divide := skipColours(text, start, true)
		switch c, found := octalAt(text, start); {
		case found:
			dst, end = append(dst, c), start+octalLength
		case divide:
			dst = append(dst, escape)
		case end == start:
			dst, end = append(dst, text[start]), start+1
		}
		i = end
	}
}

var undecodedBytes = setWithout("#\x1b")

// wasJudgedDecoded reports whether the decoded text had a value in the place of this bare one, which is not
// empty. It had none if the value only begins like a line break, as in password=#0123abc.
func (m *masker) wasJudgedDecoded(value []byte) bool {
	if first := indexOctal(value); m.coloured.octal || first < 0 || isLoneNumber(value[first:]) {
		return false
	}
	c, found := octalAt(value, 0)
	return !found || c == '\t' || indexOctal(value[1:]) >= 0
}
