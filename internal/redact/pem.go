package redact

import "bytes"

const pemBegin = "-----BEGIN "

var (
	pemLabelBytes = setOf(upperChars + digitChars + " ")
	pemBodyBytes  = setOf(alphanumericChars + "+/=\\ \t\r\n\x00")
)

// maskPrivateKey masks what lies between a PEM block's first and last line.
func (m *masker) maskPrivateKey(anchor int) {
	const dashes = "-----"
	if !hasPrefix(m.text[anchor:], "-BEGIN ") {
		return
	}
	labelEnd := pemLabelBytes.skip(m.near(anchor), anchor+1)
	if !containsFold(m.text[anchor:labelEnd], "private key") || !hasPrefix(m.text[labelEnd:], dashes) {
		return
	}
	start := m.skipLineBreaks(labelEnd + len(dashes))
	first := m.text[start:base64Bytes.skip(m.near(start), start)]
	if len(first) < 16 && prefixLength(m.text[start:], "mii", "proc-type:", "version:", "comment:") == 0 {
		return // a mention of the first line
	}
	end := start + bytes.Index(m.text[start:], []byte(dashes))
	if end < start || !hasPrefix(m.text[end:], dashes+"END") {
		end = m.cutKeyEnd(start)
	}
	for end > start && (spaces[m.at(end-1)] || m.at(end-2) == '\\' && letters[m.at(end-1)]) {
		end = backslashes.skipBack(m.text, end-1, start)
	}
	m.mask(start, backslashes.skipBack(m.text, end, start))
}

// cutKeyEnd finds the end of a key that lacks its last line, passing over headers such as Proc-Type.
func (m *masker) cutKeyEnd(start int) int {
	end := pemBodyBytes.skip(m.text, start)
	for end < start+window && (m.at(end) == ':' || m.at(end) == ',' || m.at(end) == '-' && m.at(end+1) != '-') {
		end = pemBodyBytes.skip(m.text, end+1)
	}
	return end
}

// skipLineBreaks passes over white space, be it written out or escaped.
func (m *masker) skipLineBreaks(i int) int {
	for {
		i = spaces.skip(m.text, i)
		next := backslashes.skip(m.text, i)
		if next == i || m.at(next) != 'n' && m.at(next) != 'r' {
			return i
		}
		i = next + 1
	}
}
