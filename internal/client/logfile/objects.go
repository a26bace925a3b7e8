package logfile

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/plimsoll/plimsoll/internal/dates"
	"github.com/plimsoll/plimsoll/internal/intake/document"
)

// exportedTimeNames are those of Splunk and journalctl, which the server does not know.
const exportedTimeNames = "_time __realtime_timestamp"

// objectReader finds the time of a JSON object as the server would, but in any spelling.
type objectReader struct {
	in          jx.Decoder
	names       []string // of the time, best first
	serverNames int      // how many of names the server knows

	rank       int // of the time's name, or len(names)
	stamp      dates.Stamp
	value      []byte // the time as it stands in the object
	source     []byte
	hasHitKeys bool
}

func (o *objectReader) read(object []byte, timeField string) error {
	if o.names == nil {
		o.names = strings.Fields(document.TimeNames + " " + exportedTimeNames)
		o.serverNames = len(strings.Fields(document.TimeNames))
		if timeField != "" && timeField != NoTimeField {
			o.names, o.serverNames = []string{timeField}, 0
		}
	}
	o.rank, o.source, o.hasHitKeys = len(o.names), nil, false
	o.in.ResetBytes(object)
	if err := o.members(&o.in, ""); err != nil {
		return err
	}
	if o.in.Skip() != io.EOF { //nolint:errorlint // only the bare error means that nothing is left
		return errors.New("text follows the object")
	}
	return nil
}

// members looks into a nested object only on the way to a time with a dotted name.
func (o *objectReader) members(in *jx.Decoder, path string) error {
	return in.ObjBytes(func(in *jx.Decoder, key []byte) error {
		if path != "" {
			key = append([]byte(path), key...)
		}
		kind := in.Next()
		if kind == jx.Object && slices.ContainsFunc(o.names, func(name string) bool {
			return len(name) > len(key) && name[len(key)] == '.' && strings.EqualFold(name[:len(key)], string(key))
		}) {
			return o.members(in, string(key)+".")
		}
		rank := slices.IndexFunc(o.names[:o.rank], func(name string) bool { return len(name) == len(key) && strings.EqualFold(name, string(key)) })
		isSource := kind == jx.Object && string(key) == "_source"
		o.hasHitKeys = o.hasHitKeys || string(key) == "_index" || string(key) == "_id"
		value, err := in.Raw()
		if err == nil && isSource {
			o.source = value
		}
		if err == nil && rank >= 0 {
			if stamp, ok := dates.Scan(unquoted(value)); ok && (stamp.HasClock || o.serverNames == 0) {
				o.rank, o.stamp, o.value = rank, stamp, value
			}
		}
		return err
	})
}

func unquoted(value []byte) []byte {
	if value = bytes.TrimSpace(value); bytes.IndexByte(value, '\\') >= 0 {
		text, _ := jx.DecodeBytes(value).StrBytes() // anything but a string is no time
		return text
	}
	return bytes.Trim(value, `"`)
}

func (p *Parser) addObject(next piece) error {
	object, o := bytes.TrimSpace(next.text), &p.objects
	switch {
	case len(object) == 0 && next.fault != "":
		return p.refuse(next.line, Malformed, next.fault)
	case len(object) == 0:
		p.pending.blanks++
		return nil
	case object[0] != '{' && p.pending.isContinuedBy(next.text):
		return p.extend(next)
	case object[0] != '{':
		return p.beginRaw(next, fault{"json: not an object", "not a JSON object"})
	}
	object = bytes.TrimSuffix(object, []byte(",")) // of an array's element on a line of its own
	if o.read(object, p.layout.timeField) != nil || next.fault != "" {
		if o.rank < len(o.names) { // its time came before the fault
			p.clock.read(o.stamp, next.line, unquoted(o.value))
		}
		return p.beginRaw(next, fault{"json: invalid", cmp.Or(next.fault, "the JSON is invalid or cut off")})
	}
	if o.source != nil && (o.hasHitKeys || o.rank == len(o.names)) {
		object = bytes.TrimSpace(o.source)
		_ = o.read(object, p.layout.timeField) // it was valid within the hit
	}
	if err := p.Flush(); err != nil {
		return err
	}
	if o.rank == len(o.names) {
		return p.visit(Record{Line: next.line, Text: object})
	}
	return p.emitDated(next.line, object)
}

func (p *Parser) beginRaw(first piece, f fault) error {
	return p.begin(first, entry{at: p.clock.latest(), fault: f})
}

// emitDated changes an object only if the server would not come to the same time.
func (p *Parser) emitDated(line int, object []byte) error {
	o := &p.objects
	text := unquoted(o.value)
	at, f := p.clock.read(o.stamp, line, text)
	if p.clock.survey != nil {
		return p.visit(Record{})
	}
	isKnown := o.rank < o.serverNames
	if same, ok := (dates.Reader{}).Parse(text); isKnown && ok && (same.Equal(at) || at.IsZero()) {
		return p.visit(Record{Line: line, Text: object, Time: at})
	}
	if isKnown && f.mark == "" && !at.IsZero() {
		start := cap(object) - cap(o.value)
		p.out = append(appendQuotedTime(append(p.out[:0], object[:start]...), at), object[start+len(o.value):]...)
		return p.visit(Record{Line: line, Text: p.out, Time: at})
	}
	// Of two times with one name, the server takes the first and keeps the second as an attribute.
	p.out = append(p.out[:0], '{')
	p.appendTime("@timestamp", at)
	p.appendMark(f)
	p.out = append(p.out, object[1:len(object)-1]...)
	return p.emit(line, at, f)
}

// rowKeys are the members of one of Plimsoll's rows. Those up to resource are in every one.
func rowKeys() []string {
	return strings.Fields("time service environment level message trace_id span_id attributes resource scope severity_number severity_text")
}

// isExportedJSON looks at the names of the first object, as far as head has them.
func isExportedJSON(head []byte) bool {
	const inEveryRow = 9
	known, seen, foreign := rowKeys(), 0, false
	start := max(bytes.IndexByte(head, '{'), 0)
	err := jx.DecodeBytes(head[start:]).Obj(func(in *jx.Decoder, key string) error {
		seen, foreign = seen+1, foreign || !slices.Contains(known, key)
		return in.Skip()
	})
	const beforeMessage = 4
	return !foreign && (seen >= inEveryRow || (seen > beforeMessage && errors.Is(err, io.ErrUnexpectedEOF)))
}
