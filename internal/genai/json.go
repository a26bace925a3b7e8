package genai

import (
	"bytes"
	"iter"

	"github.com/go-faster/jx"

	"github.com/plimsoll/plimsoll/internal/event"
)

// json is a valid JSON value without space around it, or nil for what is absent.
type json []byte

// jsonOf takes a string for the array, object or string that it spells, if it does.
func jsonOf(v event.Value) json {
	if v.Kind == event.String {
		if text := json(bytes.TrimSpace(v.Text)); (text.isArray() || text.isObject() || text.isString()) && jx.Valid(text) {
			return text
		}
	}
	return v.AppendJSON(nil)
}

func quoted(text string) json { return event.AppendJSONString(nil, text) }

func (j json) exists() bool   { return len(j) > 0 && j[0] != 'n' }
func (j json) isArray() bool  { return len(j) > 0 && j[0] == '[' }
func (j json) isObject() bool { return len(j) > 0 && j[0] == '{' }
func (j json) isString() bool { return len(j) > 0 && j[0] == '"' }

func (j json) or(other json) json {
	if j.exists() {
		return j
	}
	return other
}

// string returns the content of a string, or else "".
func (j json) string() string {
	if !j.isString() {
		return ""
	}
	text, _ := jx.DecodeBytes(j).Str() // it is valid
	return text
}

// asString returns a string as it is, and anything else as a string that spells it.
func (j json) asString() json {
	if j.isString() || j == nil {
		return j
	}
	return event.AppendJSONString(nil, []byte(j))
}

// parsed returns what a string spells, if that is JSON.
func (j json) parsed() json {
	if j.isString() {
		return jsonOf(event.StringValue([]byte(j.string())))
	}
	return j
}

// each yields the elements of an array, or anything else that exists as the only one.
func (j json) each() iter.Seq[json] {
	return func(yield func(json) bool) {
		if !j.isArray() {
			_ = j.exists() && yield(j)
			return
		}
		d := jx.DecodeBytes(j)
		for elements, _ := d.ArrIter(); elements.Next(); {
			if element, err := d.Raw(); err != nil || !yield(bytes.TrimSpace(element)) {
				return
			}
		}
	}
}

func (j json) first() json {
	for element := range j.each() {
		return element
	}
	return nil
}

// object is the members of a JSON object, in order.
type object []member

type member struct {
	name  string
	value json
}

// object returns no members for what is not an object.
func (j json) object() (o object) {
	if j.isObject() {
		_ = jx.DecodeBytes(j).Obj(func(d *jx.Decoder, name string) error { // it is valid
			value, err := d.Raw()
			o = append(o, member{name, bytes.TrimSpace(value)})
			return err
		})
	}
	return o
}

// get returns the value of the first of names that has one.
func (o object) get(names ...string) json {
	for _, name := range names {
		for _, m := range o {
			if m.name == name && m.value.exists() {
				return m.value
			}
		}
	}
	return nil
}

// json leaves out the members that do not exist, and is nil if none does.
func (o object) json() json {
	size := 0
	for _, m := range o {
		size += len(m.name) + len(m.value) + len(`{"":}`)
	}
	var j json
	for _, m := range o {
		if !m.value.exists() {
			continue
		}
		if j == nil {
			j = append(make(json, 0, size), '{')
		}
		j = append(append(append(event.AppendJSONString(j, m.name), ':'), m.value...), ',')
	}
	if j != nil {
		j[len(j)-1] = '}'
	}
	return j
}

// with returns an array that has one more element, if that exists. j is nil, or an array that with has made.
func (j json) with(element json) json {
	switch {
	case !element.exists():
		return j
	case j == nil:
		j = append(make(json, 0, len(element)+len("[]")), '[')
	default:
		j[len(j)-1] = ','
	}
	return append(append(j, element...), ']')
}
