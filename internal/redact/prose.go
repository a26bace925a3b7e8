package redact

import "bytes"

var (
	// Words that describe a secret or a failure to get it.
	stateWords = wordsOf(`required missing invalid expired empty unset set present provided ok valid incorrect wrong
		mismatch changed updated unchanged failed failure error success successful denied unauthorized forbidden
		revoked timeout eof unknown enabled disabled accepted rejected granted done skipped unavailable malformed
		string str get post`)
	// Words that begin a remark rather than a passphrase, when more words follow.
	openingWords = wordsOf(`a an the this that it is was are has have must should may can cannot can't could does did
		will not no too at to for from in on or and with if user password value field flag option argument
		please authentication permission connection context unable await new`)
	// Words that carry on a sentence after a password.
	joiningWords = wordsOf("for from on at and to with via as ok")

	wordBytes     = setOf(lowerChars + "'-")
	sentenceEnds  = setOf(".!?")
	codeBytes     = setOf(lowerChars + upperChars + "_.")
	objectOpeners = setOf("{(&")
	scalarBytes   = setOf(alphanumericChars + "+=_-!@#$%^&*")
)

// isNotAValue reports whether text[start:end] is prose, source code or the next field, though it
// stands where the value of p would.
func (m *masker) isNotAValue(p pair, start, end int) bool {
	value := m.text[start:end]
	switch {
	case p.link == element:
		return false
	case objectOpeners[value[0]] && m.opensObject(p, start, end), m.isBoundParameter(p, value), m.isOperand(p, start, end):
		return true
	case prefixLength(m.text[end:], ", apiversion", ",api_version") > 0:
		return true // Kafka's protocol calls the type of a request its API key
	case p.rule == ambiguous && m.at(p.nameEnd) == ':' && !scalarBytes.all(value):
		return true // a host, an image or a logger called auth
	case p.link == tight || p.link == encoded:
		return false
	case (p.link == spaced || p.link == arrow) && isExpression(value), p.link != spaced && m.startsPair(start) && !looksRandom(value):
		return true
	case m.at(end) == ':' && (p.rule < passwordOrDirectory || !digits.any(value)) && !looksRandom(value):
		return true // the next link in a chain of errors
	}
	return value[len(value)-1] == ':' || len(value) <= 2 && !alphanumerics.any(value) || m.isProse(p, start, end)
}

// opensObject tells a structure, whose own names decide, from a password in ODBC's braces.
func (m *masker) opensObject(p pair, start, end int) bool {
	value := m.text[start:end]
	if value[0] == '{' {
		return m.at(p.nameEnd) != '=' || value[len(value)-1] != '}' || bytes.ContainsAny(value, `":`)
	}
	return hasPrefix(value, "&{") || len(value) == 1 || p.link != tight && value[0] == '(' && isWord(value[1:])
}

// isBoundParameter recognises password = :password and password = @p1.
func (m *masker) isBoundParameter(p pair, value []byte) bool {
	if value[0] != ':' && value[0] != '@' || len(value) == 1 {
		return false
	}
	name := value[1:]
	return bytes.EqualFold(name, m.text[p.nameStart:p.nameEnd]) ||
		len(name) <= 4 && digits.all(name[1:]) || p.link == spaced && codeBytes.all(name)
}

// isExpression recognises a call, an index or a field, as in the source lines of a stack trace.
func isExpression(value []byte) bool {
	end := codeBytes.skip(value, 0)
	if end == len(value) {
		return bytes.IndexByte(value, '.') > 0 && !looksRandom(value)
	}
	return end > 0 && (value[end] == '(' || value[end] == '[')
}

func isWord(text []byte) bool {
	return len(text) > 0 && len(text) < 20 && letters[text[0]] && wordBytes.all(text[1:])
}

// isProse tells "refresh token: connection refused" from "password: letmein".
func (m *masker) isProse(p pair, start, end int) bool {
	word := m.text[start:sentenceEnds.skipBack(m.text, end, start)]
	if stateWords.has(word) || absentValues.has(word) || bytes.HasSuffix(word, []byte("Exception")) {
		return true
	}
	next, inSentence := m.wordAfter(end), m.followsWord(p.nameStart)
	continues := len(next) > 0 && !joiningWords.has(next)
	switch {
	case len(word) < 6 && digits.all(word): // a count or an HTTP status
		return continues && (p.rule < secret || inSentence && len(word) == 3)
	case !isWord(word) && inSentence && p.link == colon && namesError(word, p.rule) && m.followsFailure(p.nameStart):
		return true
	case !isWord(word):
		return p.rule == token && inSentence && uppers.all(word) && len(word) < 16 // a parser's token
	case len(next) > 0 && openingWords.has(word):
		return true
	case p.link != colon && p.link != arrow:
		return false
	case p.rule < passwordOrDirectory:
		return continues || inSentence && m.followsFailure(p.nameStart)
	}
	return inSentence && continues
}

var errorNameBytes = setOf(lowerChars + upperChars + "_.:")

// namesError recognises the type or code of an error: NotFound, jwt.ExpiredSignatureError, invalid_grant.
func namesError(value []byte, r Rule) bool {
	name, _, _ := bytes.Cut(value, []byte{'('})
	if !errorNameBytes.all(name) {
		return false
	}
	// People make passwords of capitalised words too.
	return r < passwordOrDirectory && isCamelCase(name) || containsAnyFold(name, "error", "exception", "notfound",
		"not_", "denied", "expired", "invalid", "timeout", "timedout", "refused", "unauth", "unavailable", "exceeded")
}

// isCamelCase reports whether name has capitals, each of which begins a word of three letters or more.
func isCamelCase(name []byte) bool {
	for i, c := range name {
		if uppers[c] && lowers.skip(name, i+1) < i+3 {
			return false
		}
	}
	return uppers.any(name)
}

// followsFailure reports whether the sentence before i tells of a failure, whose cause would come next.
func (m *masker) followsFailure(i int) bool {
	return containsAnyFold(m.text[max(0, i-window/2):i], "fail", "error", "unable", "not ", "n't ", "invalid", "unknown")
}

// wordAfter returns the word that follows i after a space, unless that is the name of another field.
func (m *masker) wordAfter(i int) []byte {
	if m.at(i) != ' ' {
		return nil
	}
	end := letters.skip(m.near(i), i+1)
	if next := m.at(end); next == '=' || next == '_' || digits[next] || next == ':' && !stateWords.has(m.text[i+1:end]) {
		return nil
	}
	return m.text[i+1 : end]
}

// followsWord reports whether a word, other than a level or another field's value, comes before i.
func (m *masker) followsWord(i int) bool {
	if m.at(i-1) != ' ' {
		return false
	}
	start := letters.skipBack(m.text, i-1, i-window)
	before := m.at(start - 1)
	return lowers[m.at(i-2)] && before != '=' && before != ':' || start < i-1 && uppers.all(m.text[start:i-1]) && !levels.has(m.text[start:i-1])
}

var levels = wordsOf("trace debug info warn warning error fatal")

// passphraseEnd extends a password that is a word over the words after it, if its name begins the line.
func (m *masker) passphraseEnd(p pair, start, end int) int {
	before := m.at(blanks.skipBack(m.text, p.nameStart, p.nameStart-window) - 1)
	if p.rule != password || p.link != colon || before != 0 && before != '\n' || !isWord(m.text[start:end]) {
		return end
	}
	for next := m.wordAfter(end); len(next) > 0 && !joiningWords.has(next); next = m.wordAfter(end) {
		end += 1 + len(next)
	}
	return end
}
