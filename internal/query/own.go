package query

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// IsID reports whether an own field is a binary id.
func IsID(field string) bool {
	switch field {
	case schema.TraceID.Name, schema.SpanID.Name, schema.ParentID.Name, schema.EventID.Name, schema.Fingerprint.Name, schema.CallID.Name:
		return true
	}
	return false
}

// Yields reports whether an own field that is empty gives way to an attribute of its name. An id that is not
// hexadecimal stays an attribute, and a name with a dot is one of OpenTelemetry's for attributes.
func Yields(field string) bool { return IsID(field) || strings.Contains(field, ".") }

// ownText is a field that every row has.
type ownText struct {
	b          *Builder
	name, text string
}

func (s ownText) present() string           { return s.text + " != ''" }
func (s ownText) key() string               { return s.text }
func (s ownText) numbers() (string, string) { return s.b.textNumbers(s.text) }

func (s ownText) value(key string) string {
	if Yields(s.name) {
		key = "nullIf(" + key + ", '')"
	}
	return stringValue(key)
}

func (s ownText) equals(text string) string {
	if !IsID(s.name) { // an activity's id is any text
		text = ownSpelling(s.name, text)
	}
	if text == "" && Yields(s.name) {
		return never
	}
	condition := s.text + " = " + s.b.Text(text)
	if s.name == schema.Level.Name && event.IsFailure(text) {
		return allOf("failure = 1", condition) // which is in the sort key
	}
	return condition
}

func (s ownText) matches(pattern string) string {
	if Yields(s.name) {
		return allOf(s.present(), s.b.textMatches(s.text, pattern))
	}
	return s.b.textMatches(s.text, pattern)
}

func (s ownText) compares(operator Operator, bound number) string {
	return s.b.textCompares(s.text, operator, bound)
}

// ownID is a binary id that users see in hexadecimal.
type ownID struct {
	b      *Builder
	column schema.Column
}

func (s ownID) present() string           { return "notEmpty(" + s.column.Name + ")" }
func (s ownID) key() string               { return schema.HexSQL(s.column) }
func (s ownID) value(key string) string   { return stringValue("nullIf(" + key + ", '')") }
func (s ownID) numbers() (string, string) { return s.b.textNumbers(s.key()) }

func (s ownID) equals(text string) string {
	id, condition := s.is(text)
	if id != nil && s.column.Name == schema.TraceID.Name && s.b.table.Traces != nil {
		return allOf(s.b.inMinutesOf([16]byte(id)), condition)
	}
	if s.column.Name == schema.TraceID.Name && s.b.hasEchoes() {
		return s.b.orItsEcho(condition)
	}
	return condition
}

// is returns no id for text that no row can have.
func (s ownID) is(text string) (id []byte, condition string) {
	id, err := hex.DecodeString(text)
	if err != nil || s.column.Type != fmt.Sprintf("FixedString(%d)", len(id)) || strings.Trim(text, "0") == "" {
		return nil, never
	}
	return id, fmt.Sprintf("%s = CAST(unhex(%s) AS %s)", s.column.Name, s.b.Text(text), s.column.Type)
}

func (s ownID) matches(pattern string) string {
	return allOf(s.present(), s.b.textMatches(s.key(), pattern))
}

func (s ownID) compares(operator Operator, bound number) string {
	return s.b.textCompares(s.key(), operator, bound)
}

// ownNumber is a number of the row's own.
type ownNumber struct {
	b      *Builder
	column schema.Column
}

func (s ownNumber) present() string         { return cmp.Or(s.column.Known, always) }
func (s ownNumber) value(key string) string { return "toString(" + key + ")" }

func (s ownNumber) key() string {
	if s.column.Known == "" {
		return s.column.Name
	}
	return s.ifPresent(s.column.Name)
}

func (s ownNumber) ifPresent(value string) string {
	if s.column.Known == "" {
		return "toNullable(" + value + ")"
	}
	return fmt.Sprintf("if(%s, %s, NULL)", s.column.Known, value)
}

func (s ownNumber) isInteger() bool { return s.column.IsExact() && !s.column.IsDecimal() }

// compared is a decimal's nearest float, which is also what its digits in a search are read as.
func (s ownNumber) compared() string {
	if s.column.IsDecimal() {
		return "toFloat64(" + s.column.Name + ")"
	}
	return s.column.Name
}

func (s ownNumber) numbers() (string, string) {
	if s.isInteger() {
		return s.ifPresent(s.compared()), ""
	}
	return "", s.ifPresent(s.compared())
}

func (s ownNumber) matches(pattern string) string {
	if !s.isInteger() {
		return never // it has no one spelling
	}
	return allOf(s.present(), s.b.textMatches("toString("+s.column.Name+")", pattern))
}

func (s ownNumber) equals(text string) string {
	for _, value := range equalValues(text) {
		if value.Kind == event.Float {
			return allOf(s.present(), s.compared()+" = "+s.b.Float(value.Float()))
		}
	}
	return never
}

func (s ownNumber) compares(operator Operator, bound number) string {
	return allOf(s.present(), fmt.Sprintf("%s %s %s", s.compared(), operator, s.b.number(bound)))
}

// ownTruth is true or false in every row.
type ownTruth struct {
	b      *Builder
	column string
}

func (s ownTruth) present() string                  { return always }
func (s ownTruth) key() string                      { return s.column }
func (s ownTruth) value(key string) string          { return "toString(" + key + ")" }
func (s ownTruth) numbers() (string, string)        { return "", "" }
func (s ownTruth) compares(Operator, number) string { return never }
func (s ownTruth) matches(pattern string) string    { return s.b.textMatches(s.value(s.column), pattern) }

func (s ownTruth) equals(text string) string {
	if text != "true" && text != "false" {
		return never
	}
	return s.column + " = " + text
}
