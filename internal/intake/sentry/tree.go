package sentry

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/document"
)

type kind uint8

const (
	absent kind = iota // or null
	text
	number
	boolean
	array
	object
)

// extent is a part of a tree's buffer.
type extent struct{ start, end uint32 }

// node is one JSON value. Those within it follow it.
type node struct {
	key, content extent // unescaped
	written      extent // as it stands in the source
	next         uint32 // the first node that is not within this one
	kind         kind
	changed      bool // content is no longer what was written
	escaped      bool // content is still what was written, since most strings are never read
}

// tree is an index of one JSON object. An event's members come in any order and in many spellings, and
// most of its bytes are only stored, so it is indexed in one pass and then read and changed in place.
type tree struct {
	buffer  []byte   // the source, and then every text that is not in it as it stands
	size    int      // of the source
	nodes   []node   // the first stands for whatever is absent
	renamed bool     // a key has changed
	changes int      // counts the keys and contents that have been replaced
	changed []uint32 // the nodes that are changed, in any order
	in      jx.Decoder
}

var (
	errSyntax    = errors.New("not JSON")
	errNotObject = intake.Malformed("not a JSON object")
	errTrailing  = intake.Malformed("text follows the JSON object")
)

// parse replaces what t holds. Besides JSON it takes the bare NaN and Infinity of Python, as strings.
func (t *tree) parse(source []byte) (value, *intake.Refusal) {
	source = bytes.TrimSpace(bytes.TrimPrefix(source, []byte("\ufeff")))
	if !utf8.Valid(source) {
		source = bytes.ToValidUTF8(source, []byte(string(utf8.RuneError)))
	}
	t.buffer, t.size = append(t.buffer[:0], source...), len(source)
	t.nodes, t.changed, t.renamed = append(t.nodes[:0], node{next: 1}), t.changed[:0], false
	switch {
	case len(source) == 0:
		return value{}, intake.ErrJSONCutOff
	case source[0] != '{':
		return value{}, errNotObject
	}
	end, err := t.read(source, 0, extent{}, 0)
	switch {
	case err == nil && end == len(source):
		return value{t, 1}, nil
	case err == nil:
		return value{}, errTrailing
	case errors.Is(err, intake.ErrTooDeep):
		return value{}, intake.ErrTooDeep
	}
	if cause := jx.DecodeBytes(source).Skip(); cause != nil {
		err = cause
	}
	return value{}, intake.MalformedJSON(err)
}

// read adds the value that is next from source[i], and returns its end.
func (t *tree) read(source []byte, i int, key extent, depth int) (end int, err error) {
	first, i := document.Token(source, i)
	index := len(t.nodes)
	t.nodes = append(t.nodes, node{})
	n := &t.nodes[index]
	n.key, n.next = key, uint32(index+1)
	switch first {
	case '"':
		n.kind = text
		if end = document.PlainEnd(source, i+1); end < len(source) && source[end] == '"' {
			n.content, end = extent{uint32(i + 1), uint32(end)}, end+1
		} else {
			end, err = t.withEscapes(n, source, i, end)
		}
	case '{', '[':
		if n.kind = array; first == '{' {
			n.kind = object
		}
		end, err = t.within(source, i, depth+1)
		n = &t.nodes[index]
		n.next = uint32(len(t.nodes))
	default:
		end, err = t.literal(n, source, i)
	}
	n.written = extent{uint32(i), uint32(end)}
	return end, err
}

// within adds the members or elements of what starts at source[i], and returns its end.
func (t *tree) within(source []byte, i, depth int) (end int, err error) {
	if depth > intake.MaxDepth {
		return 0, intake.ErrTooDeep
	}
	closer := source[i] + 2 // for both kinds of bracket
	next, i := document.Token(source, i+1)
	if next == closer {
		return i + 1, nil
	}
	for {
		var key extent
		if closer == '}' {
			if next != '"' {
				return 0, errSyntax
			}
			if end = document.PlainEnd(source, i+1); end < len(source) && source[end] == '"' {
				key, i = extent{uint32(i + 1), uint32(end)}, end+1
			} else if key, i, err = t.escapedKey(source, i, end); err != nil {
				return 0, err
			}
			if next, i = document.Token(source, i); next != ':' {
				return 0, errSyntax
			}
			i++
		}
		if i, err = t.read(source, i, key, depth); err != nil {
			return 0, err
		}
		if next, i = document.Token(source, i); next == closer {
			return i + 1, nil
		} else if next != ',' {
			return 0, errSyntax
		}
		next, i = document.Token(source, i+1)
	}
}

// withEscapes reads the string that starts at source[start] and is plain up to i, and returns its end.
// Unescaping is put off where it cannot fail.
func (t *tree) withEscapes(n *node, source []byte, start, i int) (end int, err error) {
	end, sound := closingQuote(source, i)
	if n.content, n.escaped = (extent{uint32(start + 1), uint32(end)}), sound; !sound {
		n.content, err = t.unescaped(start)
	}
	return end + 1, err
}

func (t *tree) escapedKey(source []byte, start, i int) (key extent, end int, err error) {
	end, _ = closingQuote(source, i)
	key, err = t.unescaped(start)
	return key, end + 1, err
}

// closingQuote passes over the rest of a string. It is sound if it is closed and has only the commonest escapes.
func closingQuote(source []byte, i int) (end int, sound bool) {
	sound = true
	for i+1 < len(source) && source[i] == '\\' {
		switch source[i+1] {
		case '"', '\\', '/', 'n', 'r', 't':
		default:
			sound = false
		}
		i = document.PlainEnd(source, i+2)
	}
	return i, sound && i < len(source) && source[i] == '"'
}

// unescaped adds the content of the string that starts at a place in the source.
func (t *tree) unescaped(at int) (content extent, err error) {
	start := len(t.buffer)
	t.in.ResetBytes(t.buffer[at:t.size])
	t.buffer, err = t.in.StrAppend(t.buffer)
	return extent{uint32(start), uint32(len(t.buffer))}, err
}

func (t *tree) unescape(n *node) {
	n.content, _ = t.unescaped(int(n.written.start)) // it is sound
	n.escaped = false
}

func (t *tree) literal(n *node, source []byte, i int) (end int, err error) {
	digits := true
	for end = i; end < len(source) && source[end] > ' ' && source[end] != ',' && source[end]|0x20 != '}'; end++ {
		digits = digits && source[end]-'0' <= 9
	}
	n.content = extent{uint32(i), uint32(end)}
	switch word := source[i:end]; string(word) {
	case "":
		return 0, errSyntax
	case "null":
		n.content = extent{}
	case "true", "false":
		n.kind = boolean
	case "NaN", "Infinity", "-Infinity":
		n.kind, n.changed, t.changed = text, true, append(t.changed, n.next-1)
	default:
		if n.kind = number; !digits || word[0] == '0' {
			if t.in.ResetBytes(t.buffer[i:end]); t.in.Next() != jx.Number || t.in.Validate() != nil {
				return 0, errSyntax
			}
		}
	}
	return end, nil
}

func (t *tree) at(e extent) []byte { return t.buffer[e.start:e.end:e.end] }

func (t *tree) add(content []byte) extent {
	t.changes++
	start := len(t.buffer)
	t.buffer = append(t.buffer, content...)
	return extent{uint32(start), uint32(len(t.buffer))}
}
