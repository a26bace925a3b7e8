package redact

import "bytes"

const escape = '\x1b'

var (
	colourParameters = setOf(digitChars + ";")
	identifierBytes  = setOf(alphanumericChars + "_")
)

// skipColours passes over the terminal colour codes at i, and reports whether they alone divide two words.
// With octal, a code may also begin with rsyslog's spelling of the escape byte.
func skipColours(text []byte, i int, octal bool) (end int, divide bool) {
	for end = i; ; {
		bracket := end + 1
		if octal && hasPrefix(text[end:], octalEscape+"[") {
			bracket = end + octalLength
		} else if !hasPrefix(text[end:], "\x1b[") {
			break
		}
		last := colourParameters.skip(text, bracket+1)
		if byteAt(text, last) != 'm' {
			break
		}
		end = last + 1
	}
	return end, end > i && identifierBytes[byteAt(text, i-1)] && identifierBytes[byteAt(text, end)]
}

// appendUncoloured appends text as the rules read it: without colour codes. Those that divide two words
// leave one escape byte, which ends a name, a key or a number, but not a password.
func appendUncoloured(dst, text []byte) []byte {
	for i := 0; ; {
		length := bytes.IndexByte(text[i:], escape)
		if length < 0 {
			return append(dst, text[i:]...)
		}
		start := i + length
		dst = append(dst, text[i:start]...)
		end, divide := skipColours(text, start, false)
		if divide || end == start {
			dst = append(dst, escape)
		}
		i = max(end, start+1)
	}
}

// colouredText follows a text with colour codes while the rules read its uncoloured form.
type colouredText struct {
	text             []byte
	at, uncolouredAt int
	octal            bool // that form is decoded too
}

// appendUpTo advances to a position in the uncoloured form. It appends the colour codes on the way, and
// the text between them unless that is hidden.
func (c *colouredText) appendUpTo(dst []byte, position int, hidden bool) []byte {
	for {
		end, divide := skipColours(c.text, c.at, c.octal)
		dst, c.at = append(dst, c.text[c.at:end]...), end
		if divide {
			c.uncolouredAt++
		}
		if c.uncolouredAt >= position {
			return dst
		}
		next := c.at + 1
		if c.octal {
			if _, found := octalAt(c.text, c.at); found {
				next = c.at + octalLength
			}
		}
		if !hidden {
			dst = append(dst, c.text[c.at:next]...)
		}
		c.at = next
		c.uncolouredAt++
	}
}
