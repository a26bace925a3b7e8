package explore

import (
	"bytes"
	"encoding/json"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Value is any JSON value, kept as text so that no digit is lost. Nil is null.
type Value = json.RawMessage

// Object shows an event.Object in the API.
type Object []byte

// MarshalJSON implements json.Marshaler.
func (o Object) MarshalJSON() ([]byte, error) {
	if len(o) == 0 {
		return []byte("{}"), nil
	}
	return o, nil
}

// UnmarshalJSON implements json.Unmarshaler. It keeps the text as it is, which need not have a member on each line.
func (o *Object) UnmarshalJSON(text []byte) error {
	*o = bytes.Clone(text)
	return nil
}

// Schema implements huma.SchemaProvider.
func (Object) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}
}

// fieldValue reads the form that query.Field.Value gives to a value that is present.
func fieldValue(text []byte) Value {
	if text[0] == '"' {
		return event.AppendJSONString(nil, text[1:])
	}
	return bytes.Clone(text)
}

// numberValue reads ClickHouse's text of a number. What JSON cannot say, such as nan, is null.
func numberValue(text []byte) Value {
	if !json.Valid(text) {
		return nil
	}
	return bytes.Clone(text)
}

// unquote returns the text of a stored JSON string.
func unquote(quoted []byte) string { return string(event.Unquote(quoted)) }
