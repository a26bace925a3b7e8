package redact

import (
	"bytes"
	"encoding/base64"
	"unicode/utf8"
)

var (
	authSchemes = wordsOf(`bearer basic digest token negotiate ntlm apikey api-key key oauth dpop bot jwt splunk ssws
		hawk signature sharedkey sharedaccesssignature aws aws4-hmac-sha256`)
	schemeNouns     = wordsOf("token tokens scheme header auth authentication credentials prefix")
	userBytes       = setOf(alphanumericChars + "_-.@+")
	credentialBytes = setOf(alphanumericChars + "_-.~+/=:%|")
)

// skipScheme passes over the "Bearer " that may begin the value at start.
func (m *masker) skipScheme(r Rule, start, end int) int {
	schemeEnd := base64URL.skip(m.near(start), start)
	scheme := m.text[start:schemeEnd]
	if schemeEnd+1 >= end || m.at(schemeEnd) != ' ' || r >= passwordOrDirectory {
		return start
	}
	known := prefixLength(scheme, "bearer", "basic") == len(scheme) && len(scheme) > 0 || r == authorization && authSchemes.has(scheme)
	next := m.text[schemeEnd+1 : credentialBytes.skip(m.near(schemeEnd), schemeEnd+1)]
	if known || r == authorization && isWord(scheme) && (looksRandom(next) || hasPrefix(m.text[schemeEnd+1:], Mask)) {
		return blanks.skip(m.text[:end], schemeEnd)
	}
	return start
}

// maskCredentials masks what follows an authorization scheme: a token, or parameters as Digest has.
func (m *masker) maskCredentials(start int) {
	if content, q := m.openQuote(start); q.mark != 0 {
		m.maskQuoted(password, content, q)
		return
	}
	end := m.parameterEnd(start)
	word := m.text[start:end]
	if stateWords.has(word) || absentValues.has(word) || len(m.wordAfter(end)) > 0 && (openingWords.has(word) || schemeNouns.has(word)) {
		return
	}
	for m.startsPair(start) && m.at(end) == ',' && m.startsPair(blanks.skip(m.near(end), end+1)) {
		end = m.parameterEnd(blanks.skip(m.text, end+1))
	}
	m.mask(start, end)
}

func (m *masker) parameterEnd(start int) int {
	if m.startsPair(start) {
		if content, q := m.openQuote(nameBytes.skip(m.text, start) + 1); q.mark != 0 {
			return min(q.end(m.text, content)+q.escapes+1, len(m.text))
		}
	}
	return bareEnd(m.text, start)
}

// maskBearer masks the token after the word Bearer, wherever that stands.
func (m *masker) maskBearer(anchor int) {
	start := anchor + prefixLength(m.text[anchor:], "bearer ", "bearer%20")
	if start == anchor || !m.startsWord(anchor) || m.startsPair(start) {
		return
	}
	end := sentenceEnds.skipBack(m.text, credentialBytes.skip(m.near(start), start), start)
	sample := m.text[start:end]
	if len(sample) < 6 || authMethods.has(sample) {
		return
	}
	// A word, or words joined as in "Bearer token-based login", carries on a sentence.
	isJoined := !lowers.all(sample[1:]) && !uppers.all(sample) && len(m.wordAfter(end)) == 0
	if len(sample) >= 16 || digits.any(sample) || isJoined {
		m.mask(start, sentenceEnds.skipBack(m.text, credentialBytes.skip(m.text, start), start))
	}
}

// maskBasic masks what follows the word Basic if that is user:password in base64.
func (m *masker) maskBasic(start int) {
	if !hasPrefixFold(m.text[max(0, start-len("basic ")):], "basic ") {
		return
	}
	var buffer [window]byte
	size, err := base64.StdEncoding.Decode(buffer[:], m.text[start:base64Bytes.skip(m.near(start), start)])
	user, _, found := bytes.Cut(buffer[:size], []byte{':'})
	if err == nil && found && size > 3 && userBytes.all(user) && utf8.Valid(buffer[:size]) {
		m.mask(start, base64Bytes.skip(m.text, start))
	}
}

var (
	cookieNameBytes  = setOf(alphanumericChars + "_-.$%!~|")
	cookieValueBytes = setWithout(spaceChars + quoteChars + `;\]`)
	cookieAttributes = wordsOf("path domain expires max-age samesite priority version")
)

// maskCookies masks the values in the list a=b; c=d at start, and reports whether there is such a list.
// text is the masker's, cut where the list must end.
func (m *masker) maskCookies(text []byte, start int) bool {
	for i := start; ; {
		sign := cookieNameBytes.skip(text[:min(len(text), i+window)], i)
		if sign == i || byteAt(text, sign) != '=' || byteAt(text, sign+1) == '=' || i == start && spaces[byteAt(text, sign+1)] {
			return i > start
		}
		value, end, next := m.cookieValue(text, sign+1)
		if i == start || !cookieAttributes.has(text[i:sign]) {
			m.mask(value, end)
		}
		if m.nameEnd = max(m.nameEnd, end); byteAt(text, next) != ';' {
			return true
		}
		i = blanks.skip(text, next+1)
	}
}

// cookieValue returns the bounds of the value at i, and where what follows it begins.
func (m *masker) cookieValue(text []byte, i int) (start, end, next int) {
	if hasPrefix(text[i:], Mask) {
		return i, i, i + len(Mask)
	}
	if content, q := m.openQuote(i); q.mark != 0 && content < len(text) && !afterValue[text[content]] {
		end = q.end(text, content)
		return content, end, end + q.escapes + 1
	}
	end = cookieValueBytes.skip(text, i)
	if end > i && text[end-1] == ',' {
		end--
	}
	return i, end, end
}
