package redact

import "bytes"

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
	isStatement := by > 0 && containsAnyFold(before, "create user", "alter user", "create role", "alter role", "grant ")
	if !isStatement && (by == 0 || !hasPrefix(m.text[anchor:], "IDENTIFIED")) {
		return
	}
	if content, q := m.openQuote(i + by); q.mark != 0 {
		m.maskReplaced(m.maskQuoted(password, content, q))
	} else if isStatement && prefixLength(m.text[i+by:], "random ", "values ") == 0 {
		m.mask(i+by, bareEnd(m.text, i+by))
	}
}

// maskReplaced masks the old password in the REPLACE 'password' that may stand at i.
func (m *masker) maskReplaced(i int) {
	const word = " replace "
	if i == 0 || !hasPrefixFold(m.text[min(i, len(m.text)):], word) {
		return
	}
	if content, q := m.openQuote(i + len(word)); q.mark != 0 {
		m.maskQuoted(password, content, q)
	}
}

// maskSetPassword masks the password in MySQL's SET PASSWORD FOR account = 'password'.
func (m *masker) maskSetPassword(p pair) {
	const phrase = "set password for "
	start := p.nameStart - len("set ")
	if start < 0 || !hasPrefixFold(m.text[start:], phrase) {
		return
	}
	text := m.near(start)
	sign := blanks.skip(text, accountBytes.skip(text, start+len(phrase)))
	if content, q := m.openQuote(blanks.skip(text, min(sign+1, len(text)))); m.at(sign) == '=' && q.mark != 0 {
		m.maskQuoted(password, content, q)
	}
}

var (
	hashFunctions  = wordsOf("crypt md5 sha1 sha2 sha256")
	accountBytes   = setWithout(spaceChars + "=")
	parameterMarks = setOf("$?:@#")
	afterOperand   = setOf(spaceChars + `,;:)}|"\`)
)

// skipHashCall passes over the md5( of md5('password').
func (m *masker) skipHashCall(i int) int {
	if end := alphanumerics.skip(m.near(i), i); m.at(end) == '(' && quotes[m.at(end+1)] && hashFunctions.has(m.text[i:end]) {
		return end + 1
	}
	return i
}

// isOperand reports whether the bare value of p is a parameter, a column, a call or a subquery in SQL.
// Elsewhere a password may look like any of them.
func (m *masker) isOperand(p pair, start, end int) bool {
	value := m.text[start:end]
	if parameterMarks[value[0]] {
		name := start + 1 + prefixLength(value[1:], "{")
		if !afterOperand[m.at(identifierBytes.skip(m.near(name), name))] {
			return false
		}
	} else if value[0] != '(' && !isExpression(value) && !bytes.EqualFold(value, []byte("default")) {
		return false
	}
	return m.inClause(p.nameStart)
}

// inClause reports whether i is in a WHERE, ON or SET clause. Prose has these words too, but not in
// capitals nor after the words that go with them.
func (m *masker) inClause(i int) bool {
	before := m.text[max(0, i-2*window):i]
	for _, words := range [...][2]string{{"WHERE", ""}, {"UPDATE ", "SET"}, {"JOIN ", ""}, {"KEY UPDATE ", ""}, {"from ", " where "}, {"update ", " set "}, {"join ", " on "}} {
		if _, rest, found := bytes.Cut(before, []byte(words[0])); found && bytes.Contains(rest, []byte(words[1])) {
			return true
		}
	}
	return false
}
