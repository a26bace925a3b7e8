package sentry

import (
	"bytes"
	"encoding/hex"
	"iter"
	"strconv"
	"time"

	"github.com/plimsoll/plimsoll/internal/dates"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake/document"
)

// value is a node of a tree. Asked for what it is not, it answers with nothing, which is how an
// event's faulty parts are passed over.
type value struct {
	tree  *tree
	index uint32
}

func (v value) node() *node { return &v.tree.nodes[v.index] }
func (v value) kind() kind  { return v.node().kind }
func (v value) key() []byte { return v.tree.at(v.node().key) }

// named looks at the length first, which tells most keys apart.
func (v value) named(key string) bool {
	e := v.node().key
	return int(e.end-e.start) == len(key) && string(v.tree.at(e)) == key
}

// bytes returns the content of a string, or the spelling of a number or boolean.
func (v value) bytes() []byte {
	n := v.node()
	if n.escaped {
		v.tree.unescape(n)
	}
	return v.tree.at(n.content)
}

// written returns the JSON of v as it was sent.
func (v value) written() []byte { return v.tree.at(v.node().written) }

func (v value) string() string { return string(v.bytes()) }

func (v value) is(content string) bool { return string(v.bytes()) == content }

// set makes a string of anything but an array or object.
func (v value) set(content []byte) {
	n := v.node()
	v.tree.changed = append(v.tree.changed, v.index)
	n.kind, n.content, n.changed, n.escaped = text, v.tree.add(content), true, false
}

// children yields the members of an object or the elements of an array.
func (v value) children() iter.Seq[value] {
	return func(yield func(value) bool) {
		nodes := v.tree.nodes
		for i, end := v.index+1, nodes[v.index].next; i < end && yield(value{v.tree, i}); i = nodes[i].next {
			continue
		}
	}
}

// first returns the first of its children.
func (v value) first() value {
	for child := range v.children() {
		return child
	}
	return value{tree: v.tree}
}

// get returns the member that has the first of the keys to be there, and neither null nor an empty string.
func (v value) get(keys ...string) value {
	for _, key := range keys {
		for member := range v.children() {
			if member.named(key) && member.exists() {
				return member
			}
		}
	}
	return value{tree: v.tree}
}

func (v value) exists() bool {
	n := v.node()
	return n.kind >= array || n.content.end > n.content.start
}

func (v value) or(other value) value {
	if v.exists() {
		return v
	}
	return other
}

// list returns the array that is sent either bare or as {"values":[…]}.
func (v value) list() value {
	if v.kind() == array {
		return v
	}
	return v.get("values")
}

// pair reads ["name",value].
func (v value) pair() (name, content value, ok bool) {
	name, content = value{v.tree, v.index + 1}, value{v.tree, v.index + 2}
	end := v.node().next
	return name, content, v.kind() == array && content.index < end && name.kind() == text && content.node().next == end
}

// pairs yields what is sent as an object, as a list of ["name",value] or as a list of {"key","value"}.
func (v value) pairs() iter.Seq2[[]byte, value] {
	return func(yield func([]byte, value) bool) {
		for child := range v.children() {
			name, content := child.key(), child
			if first, second, isPair := child.pair(); v.kind() == array && isPair {
				name, content = first.bytes(), second
			} else if v.kind() == array {
				name, content = child.get("key", "name").bytes(), child.get("value")
			}
			if len(name) > 0 && content.kind() != absent && !yield(name, content) {
				return
			}
		}
	}
}

// lookUp returns the text that pairs has under a name in any letter case. Of several values it is the first.
func (v value) lookUp(name string) []byte {
	for key, content := range v.pairs() {
		if bytes.EqualFold(key, []byte(name)) {
			return content.first().or(content).bytes()
		}
	}
	return nil
}

func (v value) int() int {
	n, _ := strconv.Atoi(string(v.bytes())) // what is no number is unknown
	return n
}

// time is zero for what is no time.
func (v value) time() time.Time {
	at, _ := dates.Reader{}.Parse(v.bytes())
	return at
}

// id fills dst from hex digits, which may have dashes among them, or leaves it as it is.
func (v value) id(dst []byte) bool {
	var room [16]byte
	digits := v.bytes()
	if len(digits) > 2*len(dst) {
		digits = bytes.ReplaceAll(digits, []byte("-"), nil)
	}
	if len(digits) != 2*len(dst) {
		return false
	}
	if _, err := hex.Decode(room[:], digits); err != nil || room == [16]byte{} {
		return false
	}
	copy(dst, room[:])
	return true
}

// typed returns v as the value of an attribute.
func (v value) typed() event.Value {
	switch v.kind() {
	case text:
		return event.StringValue(v.bytes())
	case number:
		return document.NumberValue(v.bytes())
	case boolean:
		return event.BoolValue(v.is("true"))
	}
	return event.JSONValue(v.appendCompact(nil))
}

// spelled returns the content of a string, and the JSON of anything else that is there.
func (v value) spelled() []byte {
	if v.kind() >= array {
		return v.appendCompact(nil)
	}
	return v.bytes()
}

func (v value) appendCompact(dst []byte) []byte {
	switch v.kind() {
	case absent:
		return append(dst, "null"...)
	case text:
		return event.AppendJSONString(dst, v.bytes())
	case number, boolean:
		return append(dst, v.bytes()...)
	}
	brackets := "[]"
	if v.kind() == object {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for child := range v.children() {
		if child.index > v.index+1 {
			dst = append(dst, ',')
		}
		if v.kind() == object {
			dst = append(event.AppendJSONString(dst, child.key()), ':')
		}
		dst = child.appendCompact(dst)
	}
	return append(dst, brackets[1])
}

// sentBytes is about the size that an array or object was sent in.
func (v value) sentBytes() (size int) {
	for _, n := range v.tree.nodes[v.index:v.node().next] {
		if size += int(n.key.end - n.key.start); n.kind < array {
			size += int(n.written.end - n.written.start)
		}
	}
	return size
}
