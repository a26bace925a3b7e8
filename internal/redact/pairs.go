package redact

// link is how a name is tied to its value.
type link uint8

const (
	unlinked link = iota
	tight         // password=x, "password": x, Password:x
	encoded       // password%3Dx
	spaced        // password = x, which may be source code
	colon         // password: x, which may be prose
	arrow         // password -> x, which may be either
	flag          // --password x
	adjacent      // PASSWORD 'x'
	element       // <password>x</password>
)

// pair is a name that says secret, found in text.
type pair struct {
	rule               Rule
	link               link
	nameStart, nameEnd int
}

// maskNamed masks the value of the name that contains anchor, if that name says it is a secret.
func (m *masker) maskNamed(anchor int) {
	if anchor < m.nameEnd {
		return
	}
	m.nameEnd = nameBytes.skip(m.text, anchor)
	p := pair{nameStart: nameBytes.skipBack(m.text, anchor, m.copied), nameEnd: m.nameEnd}
	if m.at(p.nameStart-1) == '\\' {
		p.nameStart += prefixLength(m.text[p.nameStart:anchor], "n", "r", "t", "u0026")
	}
	var start int
	if p.link, start = m.linkAfter(p); p.link == unlinked || m.at(p.nameEnd-1) == '.' {
		m.maskSetPassword(p)
		return
	}
	if p.link == colon && twoWordEndings.has(m.text[p.nameStart:p.nameEnd]) && m.followsWord(p.nameStart) {
		if first := letters.skipBack(m.text, p.nameStart-1, p.nameStart-window); RuleFor(m.text[first:p.nameEnd]) != token {
			p.nameStart = first
		}
	}
	if p.rule = RuleFor(m.text[p.nameStart:p.nameEnd]); p.rule.NamesSecret() && m.canHoldSecret(p) {
		m.maskValue(p, start)
	}
}

var (
	nameClosers = setOf(quoteChars + `\]`)
	// Prose writes "API key: x" and "page token: x".
	twoWordEndings = wordsOf("key token")
)

// linkAfter reads what follows a name, and returns where its value would start.
func (m *masker) linkAfter(p pair) (link, int) {
	text := m.near(p.nameEnd)
	closed := nameClosers.skip(text, p.nameEnd)
	closed += prefixLength(text[closed:], "%5d")
	sign := blanks.skip(text, closed)
	if size := prefixLength(text[sign:], "=>", ":=", "==", "::", "=", ":"); size > 0 {
		start := blanks.skip(text, sign+size)
		return m.linkBySign(p, closed > p.nameEnd, sign, size, start), start
	}
	switch next := m.at(closed); {
	case sign > closed && hasPrefix(text[sign:], "-> ") && m.at(p.nameStart-1) != '/': // not a route and its status
		return arrow, blanks.skip(text, sign+len("->"))
	case prefixLength(text[sign:], "!=", "<>") > 0:
		return adjacent, blanks.skip(text, sign+len("!="))
	case hasPrefixFold(text[closed:], "%3d"):
		return encoded, closed + len("%3d")
	case closed > p.nameEnd:
	case next == '>' && m.at(p.nameStart-1) == '<':
		return element, closed + 1
	case sign > closed && m.at(p.nameStart) == '-' && m.at(sign) != '-':
		return flag, sign
	case sign > closed && quotes[m.at(backslashes.skip(text, sign))]:
		return adjacent, sign
	case sign > closed && prefixLength(text[sign:], "e'", "n'") > 0:
		return adjacent, sign
	case next == '(' && m.at(closed+1) == '\'' && p.nameEnd-p.nameStart == len("password"):
		return adjacent, closed + 1
	}
	return unlinked, 0
}

func (m *masker) linkBySign(p pair, nameClosed bool, sign, size, start int) link {
	blankAfter := start > sign+size
	switch first, second := m.at(sign), m.at(sign+1); {
	case first == ':' && second == ':':
		return unlinked
	case first == '=' && second == '=':
		return adjacent
	case size == 2:
		return spaced
	case first == '=' && blanks[m.at(sign-1)]:
		return spaced
	case first == '=' && !blankAfter:
		return tight
	case nameClosed && quotes[m.at(backslashes.skip(m.near(start), start))]:
		return tight
	case m.at(p.nameStart-1) == '/', m.at(p.nameStart-1) == ':' && !blankAfter && m.followsARN(p.nameStart):
		return unlinked // a file, a host or an ARN
	case blankAfter:
		return colon
	}
	return tight
}

func (m *masker) followsARN(i int) bool { return containsFold(m.text[max(0, i-window/2):i], "arn:") }

// canHoldSecret rules out links that only the more certain names are trusted with.
func (m *masker) canHoldSecret(p pair) bool {
	switch p.rule {
	case signature:
		before := m.at(p.nameStart - 1)
		inQuery := before == '?' || before == '&' || before == ';' || m.at(p.nameStart-len(`\u0026`)) == '\\'
		if p.nameStart == 0 && m.at(p.nameEnd) == '=' { // a query by itself, as in url.query
			return looksRandom(m.text[p.nameEnd:bareEnd(m.near(p.nameEnd), p.nameEnd)])
		}
		return inQuery && m.at(p.nameEnd) == '='
	case ambiguous:
		isTestResult := hasPrefix(m.text[p.nameEnd-len("PASS"):], "PASS:")
		return p.link != adjacent && p.link != arrow && !isTestResult
	case member:
		return p.link == tight && m.at(p.nameEnd) != ':' // not a file, as in tokens.go:12
	}
	return p.link != adjacent || p.rule == password
}

// maskValue masks the value at start, or each value of the list at start.
func (m *masker) maskValue(p pair, start int) {
	if hasPrefix(m.text[start:], Mask) {
		return
	}
	start = m.skipHashCall(start)
	isList := m.at(start) == '[' && !isPlaceholder(m.text[start:bareEnd(m.near(start), start)])
	if isList {
		start = blanks.skip(m.near(start), start+1)
	}
	for {
		content, q := m.openQuote(start)
		if q.mark == 0 {
			m.maskBare(p, start)
			return
		}
		end := m.maskQuoted(p.rule, content, q)
		if !isList || end == 0 || m.at(end) != ',' {
			return
		}
		if start = blanks.skip(m.text, end+1); !quotes[m.at(backslashes.skip(m.text, start))] {
			return
		}
	}
}

// maskQuoted returns the position after the closing quote if it masked the content, or else zero.
func (m *masker) maskQuoted(r Rule, start int, q quote) int {
	sample := m.text[start:q.end(m.near(start), start)]
	if m.closesString(start) || hasPrefix(sample, pemBegin) || !r.isSecret(sample) {
		return 0
	}
	end := q.end(m.text, start)
	if m.isTemplate(m.skipScheme(r, start, len(m.text)), end) {
		m.nameEnd = end
		return 0
	}
	if r != cookie || !m.maskCookies(m.text[:end], start) {
		m.mask(m.skipScheme(r, start, end), end)
	}
	if m.copied < start {
		m.nameEnd = end // so that it is not read again
	}
	return end + q.escapes + 1
}

// closesString reports whether the quote before i ended the string that the name is in: "token=", "next".
func (m *masker) closesString(i int) bool {
	next := m.at(i + 1)
	switch m.at(i) {
	case ',', ':', ')', '}', ']':
		return spaces[next] || quotes[next] || next == '\\' || next == ',' || next == '}'
	case ' ':
		return next == '+' || m.startsPair(i+1)
	}
	return false
}

func (m *masker) maskBare(p pair, start int) {
	if m.isComputed(p, start) {
		return
	}
	if p.link == adjacent || hasPrefix(m.text[start:], pemBegin) || p.rule == cookie && m.maskCookies(m.text, start) {
		return
	}
	if credentials := m.skipScheme(p.rule, start, len(m.text)); credentials > start {
		m.maskCredentials(credentials)
		return
	}
	end := p.link.valueEnd(m.near(start), start)
	if !p.rule.isSecret(m.text[start:end]) || p.link != element && m.wasJudgedDecoded(m.text[start:end]) || m.isNotAValue(p, start, end) {
		return
	}
	m.mask(start, m.passphraseEnd(p, start, p.link.valueEnd(m.text, start)))
}

var elementBytes = setWithout("<\r\n")

func (l link) valueEnd(text []byte, start int) int {
	switch l {
	case element:
		if end := elementBytes.skip(text, start); hasPrefix(text[end:], "</") {
			return end
		} else if end < len(text) || end-start < window {
			return start
		}
		return len(text)
	case encoded:
		end := start
		for nameBytes[byteAt(text, end)] || byteAt(text, end) == '%' && !hasPrefix(text[end:], "%26") {
			end++
		}
		return end
	}
	return bareEnd(text, start)
}

// startsPair reports whether a name and an equals sign with a value after it stand at i.
func (m *masker) startsPair(i int) bool {
	end := nameBytes.skip(m.near(i), i)
	next := m.at(end + 1)
	return end > i && m.at(end) == '=' && next != '=' && !spaces[next] && (!quotes[next] || alphanumerics[m.at(end+2)])
}
