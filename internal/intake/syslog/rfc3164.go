package syslog

import (
	"bytes"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/dates"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/redact"
)

// read3164 reads TIMESTAMP HOST TAG[PID]: TEXT, of which senders leave out any part.
func (p *parser) read3164(text []byte) {
	rest, hasTime := p.readTime(bytes.TrimLeft(text, " "), false)
	if hasTime {
		rest = p.readHost(rest)
	} else if rest, hasTime = p.readCiscoHeader(text); !hasTime {
		rest = text
	}
	// Without a header, a word and a colon are more likely the start of the text, as in "error: disk full".
	if app, pid, after, ok := cutTag(rest); ok && (pid != nil || hasTime && !namesSecret(app, rest, after)) {
		p.app, rest = app, after
		p.addProcess(pid)
	}
	p.addMessageID(ciscoMnemonic(rest))
	p.text = rest
}

// readTime reads a time, and the spaces after it. It leaves a colon, which must follow if needsColon.
func (p *parser) readTime(text []byte, needsColon bool) (rest []byte, ok bool) {
	// Cisco puts * before the time of a clock that was never set, and a dot before one that has lost its source.
	unset, spelled := startsWith(text, '*'), bytes.TrimLeft(text, "*.")
	stamp, length := leadingTime(spelled)
	rest = spelled[length:]
	if length == 0 || (!startsWith(rest, ':') && (needsColon || !isHeaderTime(spelled))) {
		return nil, false
	}
	if at, err := p.dates.Time(stamp); err == nil && !unset {
		p.time = at
	} else {
		p.keepTime(text[:len(text)-len(rest)])
	}
	return bytes.TrimLeft(rest, " "), true
}

// leadingTime returns a length of zero for none.
func leadingTime(text []byte) (dates.Stamp, int) {
	stamp, _, end, ok := dates.Find(text, 1)
	if !ok || stamp.IsEpoch {
		return stamp, 0
	}
	if word, _ := cutWord(text[end:]); len(word) == 0 || string(word) == ":" {
		return stamp, end
	}
	// The start of a host, such as 2001:db8::1, was taken for a year.
	if end = len(time.Stamp); len(text) > end && text[end] == ' ' {
		if stamp, ok = dates.Scan(text[:end]); ok && stamp.HasClock {
			return stamp, end
		}
	}
	return stamp, 0
}

// isHeaderTime tells the RFC's time and RFC 3339 from one that an application has put in a message without a header.
func isHeaderTime(text []byte) bool {
	return len(text) > len(time.DateOnly) && (isLetter(text[1]) || text[len(time.DateOnly)] == 'T')
}

// readHost finds none where the tag comes first, as from busybox or the C library.
func (p *parser) readHost(text []byte) (rest []byte) {
	if _, _, _, isTag := cutTag(text); !isTag {
		if word, after := cutWord(text); len(after) > 0 && isHost(word) {
			p.host, text = word, after
		}
	}
	return bytes.TrimPrefix(text, []byte(": "))
}

func isHost(word []byte) bool {
	for _, c := range word {
		if !isLetter(c) && !isDigit(c) && c != '.' && c != '-' && c != '_' && c != ':' {
			return false
		}
	}
	return len(word) > 0 && word[len(word)-1] != ':'
}

// readCiscoHeader reads counters and a host, each with a colon after it, and then a time with one.
func (p *parser) readCiscoHeader(text []byte) (rest []byte, ok bool) {
	const mostWords, mostDigits = 3, 18
	var host, counter []byte
	for range mostWords {
		word, after := cutWord(text)
		if word, ok = bytes.CutSuffix(word, []byte(":")); !ok {
			return nil, false
		}
		if _, digits := leadingNumber(word, mostDigits); digits == len(word) {
			counter = word
		} else if host = word; !isHost(host) {
			return nil, false
		}
		text = bytes.TrimLeft(after, " ")
		if rest, ok = p.readTime(text, true); ok {
			if p.host = host; len(counter) > 0 {
				p.fields = append(p.fields, intake.DerivedField("syslog.sequence", counter))
			}
			return bytes.TrimLeft(rest[1:], " "), true
		}
	}
	return nil, false
}

// cutTag reads "app: ", "app[pid]: " or "app[pid] ".
func cutTag(text []byte) (app, pid, rest []byte, ok bool) {
	word, rest := cutWord(text)
	word, ok = bytes.CutSuffix(word, []byte(":"))
	if name, id, hasID := bytes.Cut(word, []byte("[")); hasID {
		pid, ok = bytes.CutSuffix(id, []byte("]"))
		word = name
	}
	return word, pid, rest, ok && len(word) > 0 && len(word) <= maxNameBytes && word[0] != '%' && !bytes.ContainsAny(word, `="{`)
}

// namesSecret reports whether what looks like the tag of line is the name of a secret in its text, as in
// "password: x". Redaction would miss that secret without it.
func namesSecret(tag, line, text []byte) bool {
	if !redact.RuleFor(tag).NamesSecret() {
		return false
	}
	var scratch []byte
	return !bytes.Equal(redact.Text(line, &scratch), slices.Concat(line[:len(line)-len(text)], redact.Text(text, &scratch)))
}

// ciscoMnemonic returns the SYS-5-CONFIG_I of "%SYS-5-CONFIG_I: Configured".
func ciscoMnemonic(text []byte) []byte {
	if !startsWith(text, '%') {
		return nil
	}
	word, _ := cutWord(text[1:])
	if mnemonic, ok := bytes.CutSuffix(word, []byte(":")); ok {
		return mnemonic
	}
	return nil
}
