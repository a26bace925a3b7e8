package redact

import "bytes"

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
	account := m.text[start:end]
	if earlier := bytes.LastIndex(account, []byte("@tcp(")); earlier >= 0 {
		_, account, _ = bytes.Cut(account[earlier:], []byte{')'})
	}
	if _, value, found := bytes.Cut(account, []byte{':'}); found && !hasPrefix(value, "//") {
		m.mask(end-len(value), end)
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
