package syslog

import (
	"bytes"
	"strconv"
	"time"

	"github.com/plimsoll/plimsoll/internal/dates"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/document"
)

// What a message is marked with when it could not be read whole.
const (
	noPriority = "syslog: no priority"
	badHeader  = "syslog: the RFC 5424 header cannot be read"
	badData    = "syslog: the structured data cannot be read"
	cutOff     = "syslog: the connection ended within the message"
	tooLong    = "syslog: the message is too long, and its end is lost"
)

// These are never written to.
var (
	severities = bytes.Fields([]byte("emerg alert crit error warn notice info debug"))
	facilities = bytes.Fields([]byte("kern user mail daemon auth syslog lpr news uucp cron authpriv ftp ntp audit alert clock " +
		"local0 local1 local2 local3 local4 local5 local6 local7"))

	facilityKey  = []byte("syslog.facility")
	messageIDKey = []byte("syslog.msgid")
	pidKey       = []byte("process.pid")
)

// parser holds the parts of one message, which borrow from it and from the line until the next parse.
type parser struct {
	dates dates.Reader

	time            time.Time // zero when the message gives none
	severity        []byte
	host, app, text []byte
	fields          []intake.Field
	scratch         []byte
}

// parse never fails: what it cannot read stays in the text.
func (p *parser) parse(line []byte, arrival time.Time) {
	*p = parser{dates: dates.Reader{Zone: p.dates.Zone, Reference: arrival}, text: line, fields: p.fields[:0], scratch: p.scratch[:0]}
	priority, rest, ok := cutPriority(line)
	if !ok {
		p.mark(noPriority)
		return
	}
	p.severity = severities[priority%len(severities)]
	p.add(facilityKey, event.StringValue(facilities[priority/len(severities)]))
	if header, isModern := bytes.CutPrefix(rest, []byte("1 ")); !isModern {
		p.read3164(rest)
	} else if !p.read5424(header) {
		p.mark(badHeader)
	}
}

func (p *parser) record(arrival time.Time) intake.Record {
	record := intake.Record{Time: p.time, SeverityText: p.severity, Message: event.StringValue(p.text), Fields: p.fields}
	if p.time.IsZero() {
		record.Time = arrival
	}
	if p.severity == nil {
		record.SeverityNumber = document.EvidentSeverity(p.text)
	}
	return record
}

func (p *parser) mark(fault string) { p.fields = append(p.fields, intake.ParseError(fault)) }

func (p *parser) add(key []byte, value event.Value) {
	p.fields = append(p.fields, intake.Field{Key: key, Value: value, Source: intake.Derived})
}

func (p *parser) addMessageID(id []byte) {
	if len(id) > 0 {
		p.add(messageIDKey, event.StringValue(id))
	}
}

// addProcess keeps process.pid for numbers. Some senders put a name such as web.1 in its place.
func (p *parser) addProcess(id []byte) {
	if len(id) == 0 {
		return
	}
	if pid, err := strconv.ParseUint(string(id), 10, 32); err == nil {
		p.add(pidKey, event.IntValue(int64(pid)))
	} else {
		p.fields = append(p.fields, intake.DerivedField("syslog.procid", id))
	}
}

// keepTime is for a time that cannot be trusted or placed, which leaves the message at its arrival.
func (p *parser) keepTime(text []byte) {
	p.fields = append(p.fields, intake.DerivedField("syslog.timestamp", text))
}

func cutPriority(line []byte) (priority int, rest []byte, ok bool) {
	const mostDigits = 3
	if len(line) == 0 || line[0] != '<' {
		return 0, nil, false
	}
	priority, digits := leadingNumber(line[1:], mostDigits)
	rest, ok = bytes.CutPrefix(line[1+digits:], []byte(">"))
	return priority, rest, ok && digits > 0 && priority < len(facilities)*len(severities)
}

func leadingNumber(text []byte, mostDigits int) (value, digits int) {
	for ; digits < min(len(text), mostDigits) && isDigit(text[digits]); digits++ {
		value = value*10 + int(text[digits]-'0')
	}
	return value, digits
}

func cutWord(text []byte) (word, rest []byte) {
	word, rest, _ = bytes.Cut(text, []byte(" "))
	return word, rest
}

func startsWith(text []byte, c byte) bool { return len(text) > 0 && text[0] == c }
func isDigit(c byte) bool                 { return c-'0' <= 9 }
func isLetter(c byte) bool                { return (c|0x20)-'a' < 26 }
