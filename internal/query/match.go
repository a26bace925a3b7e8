package query

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/skeleton"
)

// Record is an event that has not been stored yet.
type Record interface {
	// Own returns the text of one of the signal's own fields, the message among them.
	Own(field string) (text string, isOwn bool)
	// Objects returns the attributes, the resource and the scope.
	Objects() [3]event.Object
}

// Match reports whether the search would find record once it is stored.
func Match(node Node, record Record) bool {
	switch node := node.(type) {
	case And:
		return !slices.ContainsFunc(node, func(n Node) bool { return !Match(n, record) })
	case Or:
		return slices.ContainsFunc(node, func(n Node) bool { return Match(n, record) })
	case Not:
		return !Match(node.Node, record)
	}
	term := node.(*Term)
	if text, isOwn := record.Own(term.Field); isOwn && (text != "" || !Yields(term.Field)) {
		return term.matchesOwn(text)
	}
	value := otherValue(record, term.Field)
	return value != nil && term.matchesJSON(value)
}

// ValueOf returns the JSON of the value that a search tests for a field of record, or nil if there is none.
func ValueOf(record Record, field string) []byte {
	if text, isOwn := record.Own(field); isOwn && (text != "" || !Yields(field)) {
		return event.AppendJSONString(nil, text)
	}
	return otherValue(record, field)
}

// Extended is a Record with more to it than a log has.
type Extended interface {
	// OwnValue returns the JSON of an own field that is not a text. It is nil where the record has none.
	OwnValue(field string) (json []byte, isOwn bool)
	// Renamed returns that of its table.
	Renamed() [][2]string
}

// otherValue returns the JSON of a field that is not a text of the record's own, or nil.
func otherValue(record Record, field string) []byte {
	var renamed [][2]string
	if extended, ok := record.(Extended); ok {
		if value, isOwn := extended.OwnValue(field); isOwn {
			return value
		}
		renamed = extended.Renamed()
	}
	objects := record.Objects()
	if value := lookUp(objects, field); value != nil {
		return value
	}
	for _, other := range alternatives(field, renamed) {
		if value := objects[other.object].Get(other.key); value != nil {
			return value
		}
	}
	return nil
}

// ownSpelling returns value as the own field would store it.
func ownSpelling(field, value string) string {
	switch {
	case field == "level":
		return event.CanonicalLevel(value)
	case IsID(field), field == "kind", field == "status":
		return strings.ToLower(value)
	}
	return value
}

func (t *Term) matchesOwn(text string) bool {
	switch {
	case t.Operator == Exists:
		return text != ""
	case t.Operator == Fits:
		return t.template.Matches(text)
	case t.Operator == Is && t.pattern == nil:
		return text == t.own
	case slices.ContainsFunc(t.needs, func(c clue) bool { return !c.isIn(text) }):
		return false
	}
	if t.findsWords() && strings.Contains(text, "\x1b[") {
		text = colourCode.ReplaceAllString(text, "$0"+string(skeleton.BreakMark))
	}
	return t.matchesText(text)
}

var colourCode = regexp.MustCompile(skeleton.ColourPattern)

func (t *Term) matchesText(text string) bool {
	if t.pattern != nil {
		return t.pattern.MatchString(text)
	}
	const exactBelow = 1 << 53 // where a float64 holds every integer
	if n, ok := Float(text); !ok || math.Abs(n) < exactBelow {
		return ok && t.Operator.accepts(cmp.Compare(n, t.bound.float))
	}
	n, ok := parseNumber(text)
	return ok && t.Operator.accepts(n.exact.Cmp(t.bound.exact))
}

func (t *Term) matchesJSON(value []byte) bool {
	switch t.Operator {
	case Exists:
		return true
	case Is:
		if value[0] == '[' {
			return slices.ContainsFunc(elementsOf(value), t.equals)
		}
		return t.equals(value)
	}
	if value[0] == '"' {
		return t.matchesText(unquote(value))
	}
	if t.pattern != nil && value[0] == '[' {
		for _, element := range elementsOf(value) {
			if element[0] == '"' && t.matchesText(unquote(element)) {
				return true
			}
		}
	}
	return (t.pattern == nil || !fractionJSON.Match(value)) && t.matchesText(borrow(value))
}

func (t *Term) equals(value json.RawMessage) bool { return slices.Contains(t.spellings, borrow(value)) }

func elementsOf(array []byte) (elements []json.RawMessage) {
	_ = json.Unmarshal(array, &elements) // stored JSON is valid
	return elements
}

func unquote(quoted []byte) string { return borrow(event.Unquote(quoted)) }

// borrow spares a copy of text that is only compared. Pipelines test every record that arrives.
func borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// isIn reports whether text has the clue in any letter case, which is much quicker to rule out than a pattern.
func (c clue) isIn(text string) bool {
	for at := 0; at+len(c.text) <= len(text); at++ {
		if text[at]|0x20 == c.text[0] && strings.EqualFold(text[at:at+len(c.text)], c.text) {
			return true
		}
	}
	return false
}

// lookUp returns the JSON of a field, or nil.
func lookUp(objects [3]event.Object, field string) []byte {
	for _, object := range objects {
		if value := object.Get(field); value != nil {
			return value
		}
	}
	if !bytes.Contains(objects[0], []byte(":{")) { // no attribute is a map
		return nil
	}
	for _, path := range nestedPaths(field) {
		value := objects[0].Get(path[0])
		for _, key := range path[1:] {
			var members map[string]json.RawMessage
			_ = json.Unmarshal(value, &members) // anything but an object has no members
			value = members[key]
		}
		if value != nil {
			return value
		}
	}
	return nil
}

// MaxPathParts is the most parts of a dotted name that is tried as a path into an attribute.
const MaxPathParts = 8

// nestedPaths returns the ways in which a.b.c may name something within an attribute that is a map.
func nestedPaths(field string) (paths [][]string) {
	parts := strings.Split(field, ".")
	for cut := 1; cut < len(parts) && len(parts) <= MaxPathParts; cut++ {
		key := strings.Join(parts[:cut], ".")
		paths = append(paths, append([]string{key}, parts[cut:]...))
		if cut < len(parts)-1 {
			paths = append(paths, []string{key, strings.Join(parts[cut:], ".")})
		}
	}
	return paths
}
