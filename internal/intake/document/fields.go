package document

import (
	"bytes"
	"encoding/hex"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

// role is a part of a record that a field can fill.
type role uint8

const (
	timeRole role = iota
	levelRole
	messageRole
	serviceRole
	environmentRole
	traceRole
	spanRole
	roleCount
)

// meaning is what a field's name says it is. Of several that can be read, the lowest rank is taken.
type meaning struct {
	role role
	rank int
}

// The names under which a record's parts are recognised, best first.
const (
	TimeNames    = "@t @timestamp time ts timestamp datetime asctime date t.$date"
	LevelNames   = "@l level log.level severity levelname lvl loglevel severity_text"
	MessageNames = "@m @mt msg message renderedmessage messagetemplate log"
	ServiceNames = "service.name service service_name servicename application properties.application app"
)

// longestName is more than any name in newMeanings.
const longestName = 32

// meanings holds the known names, in lower case, by their first and last letters. That alone rules out most keys,
// and is quicker than a map. docs/sending.md lists the names.
type meanings [32][32][]namedMeaning

type namedMeaning struct {
	name string
	meaning
}

func newMeanings() *meanings {
	known := &meanings{}
	for r, names := range [roleCount]string{
		timeRole:    TimeNames,
		levelRole:   LevelNames,
		messageRole: MessageNames,
		serviceRole: ServiceNames,
		environmentRole: "deployment.environment.name deployment.environment service.environment environment env " +
			"environmentname properties.environmentname",
		traceRole: "@tr trace_id traceid trace.id oteltraceid properties.traceid",
		spanRole:  "@sp span_id spanid span.id otelspanid properties.spanid",
	} {
		for rank, name := range strings.Fields(names) {
			alike := &known[name[0]%32][name[len(name)-1]%32]
			*alike = append(*alike, namedMeaning{name, meaning{role(r), rank}})
		}
	}
	return known
}

func (o *Object) meaningOf(key []byte) (meaning, bool) {
	if len(key) == 0 {
		return meaning{}, false
	}
	var room [longestName]byte
	for _, known := range o.meanings[key[0]%32][key[len(key)-1]%32] {
		if len(known.name) == len(key) && (known.name == string(key) || known.name == string(appendLower(room[:0], key))) {
			return known.meaning, true
		}
	}
	return meaning{}, false
}

func appendLower(dst, text []byte) []byte {
	for _, c := range text {
		if c >= 'A' && c <= 'Z' {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}

// draft is a record whose roles are being filled.
type draft struct {
	*intake.Record
	service, environment []byte
	taken                [roleCount]choice
}

type choice struct {
	made        bool
	index, rank int
}

// Fill moves the fields that give a time, level, message or id into record, whose other parts stay as they are,
// and appends the rest to record.Fields. It returns the service and environment that they name, and uses the fields up.
func (o *Object) Fill(record *intake.Record) (service, environment []byte) {
	return o.fillRecord(record, false)
}

// fillRecord is Fill for a caller that may know a service already, which is better than a guess.
func (o *Object) fillRecord(record *intake.Record, hasService bool) (service, environment []byte) {
	if o.meanings == nil {
		o.meanings = newMeanings()
	}
	fields := o.fields
	r := draft{Record: record}
	for i := range fields {
		m, known := o.meaningOf(fields[i].Key)
		if known && r.prefers(m, fields, i) && o.fill(&r, m.role, i) {
			r.taken[m.role] = choice{true, i, m.rank}
		}
	}
	r.applySerilog(fields)
	if !hasService {
		r.applyBunyan(fields)
	}
	if rest := r.untaken(fields); record.Fields == nil {
		record.Fields = rest
	} else {
		record.Fields = append(record.Fields, rest...)
	}
	return r.service, r.environment
}

func (r *draft) prefers(m meaning, fields []intake.Field, i int) bool {
	held := r.taken[m.role]
	if !held.made || m.rank != held.rank {
		return !held.made || m.rank < held.rank
	}
	// A repeated key's last value wins, except that loggers write their time before a caller's own "time".
	return m.role != timeRole && bytes.Equal(fields[i].Key, fields[held.index].Key)
}

// fill reports whether field i can be read in the role. If not, r is unchanged.
func (o *Object) fill(r *draft, role role, i int) bool {
	value, text := o.fields[i].Value, o.numbers[i]
	if value.Kind == event.String {
		text = value.Text
	}
	switch role {
	case timeRole:
		at, ok := o.Dates.Parse(text)
		if ok {
			r.Time = at
		}
		return ok
	case levelRole:
		return readLevel(r.Record, text)
	case messageRole:
		if value.Kind == event.JSON && string(value.Text) == "null" {
			return false
		}
		r.Message = value
		return true
	case serviceRole:
		return readName(&r.service, value)
	case environmentRole:
		return readName(&r.environment, value)
	case traceRole:
		return readID(r.TraceID[:], value)
	default:
		return readID(r.SpanID[:], value)
	}
}

func readName(name *[]byte, value event.Value) bool {
	ok := value.Kind == event.String && len(value.Text) > 0
	if ok {
		*name = value.Text
	}
	return ok
}

func readID(id []byte, value event.Value) bool {
	var decoded [16]byte
	if value.Kind != event.String || len(value.Text) != hex.EncodedLen(len(id)) {
		return false
	}
	if _, err := hex.Decode(decoded[:], value.Text); err != nil || decoded == [16]byte{} {
		return false
	}
	copy(id, decoded[:])
	return true
}

func indexOf(fields []intake.Field, key string) int {
	for i := range fields {
		if string(fields[i].Key) == key {
			return i
		}
	}
	return -1
}

// applySerilog follows the compact format, CLEF, where a level under any name but @l is the caller's own property.
func (r *draft) applySerilog(fields []intake.Field) {
	if at := r.taken[timeRole]; !at.made || string(fields[at.index].Key) != "@t" {
		return
	}
	if indexOf(fields, "@l") < 0 {
		r.taken[levelRole], r.SeverityText, r.SeverityNumber = choice{}, nil, intake.FirstSeverity("info")
	}
	if i := indexOf(fields, "@x"); i >= 0 {
		fields[i].Key, fields[i].Source = []byte("exception.stacktrace"), intake.Derived
	}
}

// applyBunyan takes "name" for the service only where bunyan or pino put it: beside a numeric level and the host's name.
func (r *draft) applyBunyan(fields []intake.Field) {
	if level := r.taken[levelRole]; len(r.service) > 0 || !level.made || fields[level.index].Value.Kind != event.Int {
		return
	}
	name, host := indexOf(fields, "name"), indexOf(fields, "hostname")
	if name >= 0 && host >= 0 && (name == host-1 || name == host+1) {
		readName(&r.service, fields[name].Value)
	}
}

// untaken removes from fields those that fill a role. A service or environment stays if it came under another
// name, which people search by, or if it will be cut short.
func (r *draft) untaken(fields []intake.Field) []intake.Field {
	keepUnless := func(c *choice, name string) {
		c.made = c.made && string(fields[c.index].Key) == name && len(fields[c.index].Value.Text) <= intake.MaxNameBytes
	}
	keepUnless(&r.taken[serviceRole], "service")
	keepUnless(&r.taken[environmentRole], "environment")
	kept, next := fields[:0], 0
	for next < len(fields) {
		end := len(fields)
		for _, c := range &r.taken {
			if c.made && c.index >= next {
				end = min(end, c.index)
			}
		}
		kept, next = append(kept, fields[next:end]...), end+1
	}
	return kept
}
