// Package redact masks secrets in text and in attribute values. docs/redaction.md lists the rules.
//
// One pass over a text looks for anchors, the four bytes that each kind of secret or its name begins
// with (scan.go). Only at an anchor does a rule look closer. A rule may read far only if it then masks
// or remembers what it read, which keeps the time linear.
package redact

import "bytes"

// Mask stands in for each secret.
const Mask = "[REDACTED]"

const (
	// Holds the telling part of any value, and bounds what a rule reads before it declines.
	window = 128
	// Real text settles in two passes: one that masks and one that finds nothing more.
	maxPasses = 8
)

// Text returns text itself when it holds no secret. Otherwise it appends the masked text to *scratch
// and returns that part of it. Earlier results stay valid until the caller truncates the scratch.
func Text(text []byte, scratch *[]byte) []byte { return maskAll(text, scratch, asText) }

// Code is Text for a line of source code, where what follows a name is an expression unless it is quoted.
func Code(line []byte, scratch *[]byte) []byte { return maskAll(line, scratch, asCode) }

// reading is what a text is taken for.
type reading uint8

const (
	asText   reading = iota
	asCode           // a line of source code
	asPrompt         // prose, settings and source code in any mix
)

func maskAll(text []byte, scratch *[]byte, how reading) []byte {
	if len(text) < len("pwd=x") {
		return text
	}
	s := scanner{card: 1}
	hits := s.next(text)
	if hits == 0 {
		return text
	}
	base := len(*scratch)
	masked, changed := maskFrom(s, hits, text, scratch, how)
	if !changed {
		return text
	}
	// A mask changes what its neighbours stand next to, so repeat until nothing changes.
	for range maxPasses - 1 {
		s = scanner{card: 1}
		hits = s.next(masked)
		if masked, changed = maskFrom(s, hits, masked, scratch, how); !changed {
			return keep(scratch, base, masked)
		}
	}
	return keep(scratch, base, []byte(Mask))
}

// keep drops all that scratch holds past base except result, which it returns in its new place.
func keep(scratch *[]byte, base int, result []byte) []byte {
	*scratch = append((*scratch)[:base], result...)
	return (*scratch)[base:len(*scratch):len(*scratch)]
}

// masker makes one pass over a text, which it copies only once it finds a secret.
type masker struct {
	text    []byte
	scratch *[]byte
	copied  int // text before this is in scratch or masked
	// The original, if text is its uncoloured or decoded form.
	coloured colouredText
	how      reading

	// Where the last name, would-be JWT and card number ended.
	nameEnd, jwtEnd, cardEnd int
	// How far the last list of numbers was read, and what its name said.
	listRead     int
	listHoldsIDs bool
}

// maskFrom completes the pass in which s has just reported hits.
func maskFrom(s scanner, hits uint64, text []byte, scratch *[]byte, how reading) (masked []byte, changed bool) {
	first := indexOctal(text)
	if first < 0 {
		return maskOnce(s, hits, text, scratch, false, how)
	}
	// What looks like an escape may be part of a secret, as in user:pass#0123@host, so the text is read both
	// ways, the likelier first.
	decoded := !isLoneNumber(text[first:])
	if masked, changed = maskOnce(s, hits, text, scratch, decoded, how); changed {
		return masked, true
	}
	return maskOnce(s, hits, text, scratch, !decoded, how)
}

// maskOnce reads text with rsyslog's escapes decoded if octal, or else as it is spelled.
func maskOnce(s scanner, hits uint64, text []byte, scratch *[]byte, octal bool, how reading) (masked []byte, changed bool) {
	base := len(*scratch)
	m := masker{text: text, scratch: scratch, how: how}
	if octal {
		*scratch = appendDecoded(*scratch, text)
	} else if bytes.IndexByte(text, escape) >= 0 {
		*scratch = appendUncoloured(*scratch, text)
	}
	if octal || len(*scratch) > base {
		m.text, m.coloured = (*scratch)[base:], colouredText{text: text, octal: octal}
		s = scanner{card: 1}
		hits = s.next(m.text)
	}
	output := len(*scratch)
	for ; hits != 0; hits = s.next(m.text) {
		m.inspect(hits, s.at)
		if m.copied > s.at {
			s = scanner{at: m.copied}
		}
	}
	if m.copied == 0 {
		*scratch = (*scratch)[:base]
		return text, false
	}
	m.copyUpTo(len(m.text))
	return (*scratch)[output:], true
}

// mask replaces text[start:end], unless it is empty, a stand-in already, or overlaps the last mask.
func (m *masker) mask(start, end int) {
	if start < m.copied || start >= end || hasPrefix(m.text[start:], Mask) || isPlaceholder(m.text[start:end]) {
		return
	}
	m.copyUpTo(start)
	*m.scratch = append(*m.scratch, Mask...)
	if m.coloured.text != nil {
		*m.scratch = m.coloured.appendUpTo(*m.scratch, end, true)
	}
	m.copied = end
}

func (m *masker) copyUpTo(end int) {
	if m.coloured.text != nil {
		*m.scratch = m.coloured.appendUpTo(*m.scratch, end, false)
		return
	}
	*m.scratch = append(*m.scratch, m.text[m.copied:end]...)
}

// at returns the byte at i, or zero outside the text.
func (m *masker) at(i int) byte { return byteAt(m.text, i) }

// near returns the text up to a window past i, so that positions in it are the text's.
func (m *masker) near(i int) []byte { return m.text[:min(len(m.text), i+window)] }

// startsWord reports whether no letter or digit precedes i, other than an escape such as \n or %20.
func (m *masker) startsWord(i int) bool {
	return !alphanumerics[m.at(i-1)] || m.at(i-2) == '\\' || m.at(i-3) == '%'
}
