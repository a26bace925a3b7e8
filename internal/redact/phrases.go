package redact

import "bytes"

var (
	authSchemes = wordsOf(`bearer basic digest token negotiate ntlm apikey api-key key oauth dpop bot jwt splunk ssws
		hawk signature sharedkey sharedaccesssignature aws aws4-hmac-sha256`)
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
	if stateWords.has(word) || absentValues.has(word) || isWord(word) && len(m.wordAfter(end)) > 0 && !joiningWords.has(m.wordAfter(end)) {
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
	sample := m.text[start:sentenceEnds.skipBack(m.text, credentialBytes.skip(m.near(start), start), start)]
	hasMixedCase := len(sample) >= 12 && lowers.any(sample) && uppers.any(sample[1:]) && alphanumerics.all(sample)
	if len(sample) >= 6 && digits.any(sample) && !authMethods.has(sample) || hasMixedCase || looksRandom(sample) {
		m.mask(start, sentenceEnds.skipBack(m.text, credentialBytes.skip(m.text, start), start))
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

var (
	urlUserBytes     = setWithout(spaceChars + quoteChars + `:/?#[<>\`)
	urlPasswordBytes = setWithout(spaceChars + `"<>`)
	hostEnds         = setOf(`/?#,;'\)`)
	slashes          = setOf(`/\`)
)

// maskURLPassword masks the password in scheme://user:password@host.
func (m *masker) maskURLPassword(anchor int) {
	if prefixLength(m.text[anchor:], "://", `:\/\/`) == 0 {
		return
	}
	start := urlUserBytes.skip(m.text, slashes.skip(m.text, anchor+1)) + 1
	if m.at(start-1) != ':' {
		return
	}
	if port := digits.skip(m.text, start); hostEnds[m.at(port)] && (port > start || slashes[m.at(port)]) {
		return
	}
	// The password may hold an unescaped @ or slash, so it ends at the last @ before the host's end.
	end := 0
	for i := start; urlPasswordBytes[m.at(i)] && (end == 0 || !hostEnds[m.at(i)]); i++ {
		if m.text[i] == ':' && slashes[m.at(i+1)] && slashes[m.at(i+2)] {
			break // the next URL
		}
		if m.text[i] == '@' && !hasPrefix(m.text[i:], "@sha256:") {
			end = i
		}
	}
	m.mask(start, end)
}

var dsnBytes = setWithout(spaceChars + quoteChars)

// maskDSNPassword masks the password in user:password@tcp(host), as Go's MySQL driver has it.
func (m *masker) maskDSNPassword(end int) {
	if !hasPrefix(m.text[end:], "@tcp(") {
		return
	}
	start := dsnBytes.skipBack(m.text, end, end-window)
	if _, secret, found := bytes.Cut(m.text[start:end], []byte{':'}); found && !hasPrefix(secret, "//") {
		m.mask(end-len(secret), end)
	}
}

// maskIdentifiedBy masks the password in SQL's IDENTIFIED [WITH method] BY 'password'.
func (m *masker) maskIdentifiedBy(anchor int) {
	i := anchor + prefixLength(m.text[anchor:], "identified ")
	if i == anchor {
		return
	}
	if with := prefixLength(m.text[i:], "with "); with > 0 {
		i = blanks.skip(m.near(i), urlPasswordBytes.skip(m.near(i), i+with))
	}
	by := prefixLength(m.text[i:], "by password ", "by ", "as ")
	before := m.text[max(0, anchor-window):anchor]
	isStatement := by > 0 && (containsFold(before, "create user") || containsFold(before, "alter user") || containsFold(before, "grant "))
	if !isStatement && (by == 0 || !hasPrefix(m.text[anchor:], "IDENTIFIED")) {
		return
	}
	if content, q := m.openQuote(i + by); q.mark != 0 {
		m.maskQuoted(password, content, q)
	} else if isStatement && prefixLength(m.text[i+by:], "random ", "values ") == 0 {
		m.mask(i+by, bareEnd(m.text, i+by))
	}
}
