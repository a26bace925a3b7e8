package redact

import "bytes"

var (
	urlUserBytes     = setWithout(spaceChars + quoteChars + `:/?#[<>\`)
	urlPasswordBytes = setWithout(spaceChars + `"<>`)
	hostEnds         = setOf(`/?#,;'\)`)
	slashes          = setOf(`/\`)
)

// maskURLCredentials masks the secret in scheme://token@host and scheme://user:password@host.
func (m *masker) maskURLCredentials(anchor int) {
	if prefixLength(m.text[anchor:], "://", `:\/\/`) == 0 {
		return
	}
	user := slashes.skip(m.text, anchor+1)
	userEnd := urlUserBytes.skip(m.text, user)
	m.maskURLToken(user, userEnd)
	m.maskURLPassword(userEnd + 1)
}

// maskURLToken masks a user that is too long and random for a name. It ends at an @, or else at end.
func (m *masker) maskURLToken(start, end int) {
	const minLength = 20
	user, _, _ := bytes.Cut(m.text[start:end], []byte{'@'})
	rest := m.text[start+len(user):]
	if len(user) < minLength || prefixLength(rest, "@", ":@", ":x-oauth-basic@") == 0 || hasPrefix(rest, "@sha256:") {
		return
	}
	if looksRandom(user) && digits.any(user) && letters.any(user) {
		m.mask(start, start+len(user))
	}
}

func (m *masker) maskURLPassword(start int) {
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

// maskOraclePassword masks the password in jdbc:oracle:thin:user/password@host. user is where that begins.
func (m *masker) maskOraclePassword(user int) {
	const driver = "oracle:thin:"
	slash := nameBytes.skip(m.near(user), user)
	if m.at(slash) != '/' || !hasPrefixFold(m.text[max(0, user-len(driver)):], driver) {
		return
	}
	rest := m.text[slash:urlPasswordBytes.skip(m.near(slash), slash)]
	if content, q := m.openQuote(slash + 1); q.mark != 0 {
		m.maskQuoted(password, content, q)
	} else {
		m.mask(slash+1, slash+bytes.LastIndexByte(rest, '@'))
	}
}
