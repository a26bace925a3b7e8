// Package redact masks secrets in text and in attribute values.
package redact

import (
	"bytes"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Mask stands in for each secret.
const Mask = "[REDACTED]"

// Text returns text with its secrets masked. It recognises none yet.
func Text(text []byte, _ *[]byte) []byte { return text }

// Rule is what an attribute's name says about its value.
type Rule uint8

const (
	plain Rule = iota
	password
)

// RuleFor returns the rule for an attribute's name.
func RuleFor(key []byte) Rule {
	if bytes.HasSuffix(bytes.ToLower(key), []byte("password")) {
		return password
	}
	return plain
}

// Apply returns v with its secrets masked.
func (r Rule) Apply(v event.Value, scratch *[]byte) event.Value {
	if r == password {
		return event.StringValue([]byte(Mask))
	}
	v.Text = Text(v.Text, scratch)
	return v
}
