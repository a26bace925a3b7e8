package pipelines

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/dates"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/document"
	"github.com/plimsoll/plimsoll/internal/redact"
)

// originalMessageKey keeps a message that another field has taken the place of.
const originalMessageKey = "plimsoll.original_message"

// fault is why a text could not be parsed, in words that quote none of it. It is empty if it could.
type fault string

// reader adds the fields of a text to into. redacted is the text as redaction would store it.
type reader func(r *run, into *document.Object, text, redacted []byte) fault

type parse struct {
	format, field string
	rule          redact.Rule // of field
	zone          dates.Zone
	read          reader
	unwrap        unwrapper
	// keepsText is for formats whose fields do not say all that the text does.
	keepsText bool
}

func (s Step) parsedField() string { return cmp.Or(strings.TrimSpace(s.Field), messageField) }

func newParse(s Step) (action, error) {
	p := &parse{format: strings.ToLower(s.Format), field: s.parsedField()}
	p.rule = redact.RuleFor([]byte(p.field))
	var err error
	switch p.format {
	case "json":
		p.read = readJSON
	case "logfmt":
		p.read = readLogfmt
	case "regex":
		p.read, err = newRegexReader(s.Pattern)
		p.keepsText = true
	case "access", "common", "combined":
		p.read, p.keepsText = readAccess, true
	case "cri":
		p.unwrap = unwrapCRI
	case "docker":
		p.unwrap = unwrapDocker
	default:
		err = fmt.Errorf("format must be json, logfmt, regex, access, cri or docker, not %q", s.Format)
	}
	if err == nil && s.Pattern != "" && p.format != "regex" {
		err = errors.New("only the format regex takes a pattern")
	}
	return p.act, cmp.Or(err, p.zone.UnmarshalText([]byte(s.Zone)))
}

func (p *parse) act(r *run, state *stepState) verdict {
	source := r.valueAt(p.field)
	if source == nil || len(r.textOf(*source)) == 0 {
		return goesOn
	}
	redacted := *source
	p.rule.Apply(&redacted, &r.scratch)
	text := r.textOf(*source)
	if redacted.Kind == event.String && string(redacted.Text) == redact.Mask { // its name says that all of it is secret
		text = redacted.Text
	}
	state.object.Reset()
	if p.zone.Location != nil {
		// The shipper's time, or else the present, tells which pass through a repeated hour is meant.
		state.object.Dates = dates.Reader{Zone: p.zone.Location, Previous: cmp.Or(r.Time, time.Now())}
	}
	if p.unwrap != nil {
		return p.actOnEnvelope(r, state, text)
	}
	why := p.read(r, &state.object, text, r.textOf(redacted))
	if why == "" && len(r.Fields)+len(state.object.Fields()) > intake.MaxAttributes {
		why = tooManyFields
	}
	if why != "" {
		return p.fail(r, why)
	}
	p.take(r, &state.object)
	return goesOn
}

const tooManyFields fault = "too many fields"

func (p *parse) fail(r *run, why fault) verdict {
	r.unread = p.field
	r.note(intake.ParseErrorKey, event.StringValue(r.borrow(p.format, ": ", string(why))))
	return goesOn
}

// take puts parsed fields in the place of their text.
func (p *parse) take(r *run, parsed *document.Object) {
	if i := r.indexOf(intake.ParseErrorKey); i >= 0 && r.unread == p.field { // an earlier step could not read it
		r.Fields = slices.Delete(r.Fields, i, i+1)
	}
	switch {
	case p.keepsText:
		r.copies = append(r.copies, p.field)
	case p.field == messageField:
		r.Message = event.Value{}
	default:
		r.remove(p.field)
	}
	r.absorb(parsed, p.field != messageField)
}

// valueAt returns the message or an attribute, or nil.
func (l *line) valueAt(name string) *event.Value {
	if name == messageField {
		return &l.Message
	}
	if i := l.indexOf(name); i >= 0 {
		return &l.Fields[i].Value
	}
	return nil
}

// absorb adds fields to the line, where they fill its time, level and so on as those of a JSON record do.
func (r *run) absorb(fields *document.Object, keepMessage bool) {
	const unset = event.Kind(255)
	found := intake.Record{Message: event.Value{Kind: unset}}
	service, environment := fields.Fill(&found)
	r.merge(found.Fields)
	if found.Message.Kind != unset {
		if old := r.textOf(r.Message); keepMessage && len(old) > 0 && !bytes.Equal(old, found.Message.Text) {
			r.note(originalMessageKey, r.Message)
			r.copies = append(r.copies, originalMessageKey)
		}
		r.Message = found.Message
	}
	if !found.Time.IsZero() {
		r.batch.SetParsedTime(&r.Record, found.Time)
	}
	if found.SeverityNumber != 0 || len(found.SeverityText) > 0 {
		r.SeverityNumber, r.SeverityText = found.SeverityNumber, found.SeverityText
	}
	r.TraceID, r.SpanID = cmp.Or(found.TraceID, r.TraceID), cmp.Or(found.SpanID, r.SpanID)
	if len(service) > 0 {
		r.origin.Service = r.batch.CleanName(service)
	}
	if len(environment) > 0 {
		r.origin.Environment = r.batch.CleanName(environment)
	}
}

// merge adds fields without replacing any. Of two different values under one name, the later is stored with a suffix.
func (r *run) merge(fields []intake.Field) {
	had := len(r.Fields)
	for _, field := range fields {
		if !holds(r.Fields[:had], &field) {
			field.Source ^= r.source(0)
			r.Fields = append(r.Fields, field)
		}
	}
}

func holds(fields []intake.Field, wanted *intake.Field) bool {
	for i := range fields {
		if f := &fields[i]; bytes.Equal(f.Key, wanted.Key) &&
			f.Value.Kind == wanted.Value.Kind && f.Value.Int() == wanted.Value.Int() && bytes.Equal(f.Value.Text, wanted.Value.Text) {
			return true
		}
	}
	return false
}

// source returns an intake.Field's Source that is particular to the current step and to n.
func (r *run) source(n int) uint64 { return uint64(r.step+1)<<48 | uint64(n)<<32 }
