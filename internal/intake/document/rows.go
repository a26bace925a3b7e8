package document

import (
	"bytes"
	"errors"

	"github.com/go-faster/jx"

	"github.com/plimsoll/plimsoll/internal/dates"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

// RowsType is the media type of lines that each hold a row, as a search or an export gives them.
const RowsType = "application/vnd.plimsoll.rows+json"

var errNoRow = errors.New("not a row")

// row is one of Plimsoll's own. Its attributes are the fields of the Reader's object.
type row struct {
	intake.Record
	service, environment, level []byte
	resource, scope             []byte // JSON objects
}

// preparedResource saves the work for the rows in a run that share one.
type preparedResource struct {
	intake.Resource
	text   []byte
	object Object
}

// AddRows adds a body of RowsType, in which nothing is recognised or flattened. A line that is no row is read as any other object.
func (d *Reader) AddRows(body []byte, defaults *Defaults) {
	var resource, scope preparedResource
	for number := 1; len(body) > 0 && !d.batch.Failed(); number++ {
		var line []byte
		line, body = cutLine(body)
		if line = skipBlank(line); len(line) == 0 {
			continue
		}
		var r row
		if d.object.parseRow(line, &r) != nil || !resource.prepare(d.batch, r.resource) || !scope.prepare(d.batch, r.scope) {
			if refusal := d.AddObject(number, line, defaults); refusal != nil {
				d.batch.Refuse(number, refusal)
			}
			continue
		}
		d.batch.SetResource(resource.Resource, firstOf(r.service, defaults.Service), firstOf(r.environment, defaults.Environment))
		if scope.Size() > 0 {
			d.batch.SetScope(scope.Resource)
		}
		d.record = r.Record
		d.batch.Add(number, &d.record)
	}
}

func (p *preparedResource) prepare(batch *intake.Batch, text []byte) bool {
	if bytes.Equal(text, p.text) {
		return true
	}
	p.object.Reset()
	if p.object.row.ResetBytes(text); len(text) > intake.MaxRecordBytes || (len(text) > 0 && p.object.shallowMembers() != nil) {
		return false
	}
	resource, refusal := batch.NewResource(p.object.fields)
	if refusal == nil {
		p.Resource, p.text = resource, text
	}
	return refusal == nil
}

// parseRow measures a row without the escapes of JSON, so that it holds any line that plain text can.
func (o *Object) parseRow(line []byte, r *row) error {
	const mostEscaped, besidesMessage = len(`\u0000`), 1024
	if len(line) > mostEscaped*intake.MaxRecordBytes+besidesMessage {
		return errNoRow
	}
	o.Reset()
	o.row.ResetBytes(line)
	if err := o.row.ObjBytes(func(_ *jx.Decoder, key []byte) error { return o.rowMember(key, r) }); err != nil {
		return err
	}
	if o.row.Next() != jx.Invalid || !bytes.HasSuffix(bytes.TrimSpace(line), []byte("}")) || len(o.text) > intake.MaxRecordBytes+besidesMessage {
		return errNoRow
	}
	r.Fields, r.SeverityText = o.fields, firstOf(r.SeverityText, r.level)
	if r.SeverityNumber == 0 && severityOfWord(r.level) != severityOfWord(r.SeverityText) {
		r.SeverityNumber = severityOfWord(r.level)
	}
	return nil
}

func (o *Object) rowMember(key []byte, r *row) (err error) {
	switch string(key) {
	case "attributes":
		return o.shallowMembers()
	case "resource":
		r.resource, err = o.row.Raw()
		return err
	case "scope":
		r.scope, err = o.row.Raw()
		return err
	case "severity_number":
		r.SeverityNumber, err = o.row.Int()
		return err
	}
	start := len(o.text)
	if o.text, err = o.row.StrAppend(o.text); err != nil {
		return err
	}
	if !r.setText(key, o.text[start:]) {
		return errNoRow
	}
	return nil
}

func (r *row) setText(key, text []byte) (ok bool) {
	switch string(key) {
	case "time":
		r.Time, ok = dates.Reader{}.Parse(text)
		return ok
	case "trace_id":
		return len(text) == 0 || readID(r.TraceID[:], event.StringValue(text))
	case "span_id":
		return len(text) == 0 || readID(r.SpanID[:], event.StringValue(text))
	case "message":
		r.Message = event.StringValue(text)
	case "service":
		r.service = text
	case "environment":
		r.environment = text
	case "level":
		r.level = text
	case "severity_text":
		r.SeverityText = text
	default:
		return false
	}
	return true
}

// shallowMembers adds the members of the next object as fields, and keeps the objects among them whole.
func (o *Object) shallowMembers() error {
	return o.row.ObjBytes(func(in *jx.Decoder, key []byte) error {
		if len(key) > intake.MaxKeyBytes || len(o.fields) >= intake.MaxAttributes {
			return errNoRow
		}
		start := len(o.text)
		o.text = append(o.text, key...)
		key = o.text[start:]
		raw, err := in.Raw()
		if err != nil {
			return err
		}
		first, i := Token(raw, 0)
		if first != '{' {
			_, err = o.member(raw, i, path{key: key, depth: 1}, nil)
			return err
		}
		value, _, err := o.other(raw, i, 1)
		o.Append(intake.Field{Key: key, Value: value})
		return err
	})
}
