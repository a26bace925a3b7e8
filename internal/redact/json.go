package redact

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/event"
)

// jsonMasker walks compact JSON, which it copies only once it finds a secret. Strings are searched
// unescaped, so that a mask never cuts an escape in two.
type jsonMasker struct {
	text    []byte
	scratch *[]byte
	at      int
	copied  int
}

func (r Rule) applyToJSON(text []byte, scratch *[]byte) []byte {
	base := len(*scratch)
	j := jsonMasker{text: text, scratch: scratch}
	j.value(r)
	if j.copied == 0 {
		return text
	}
	*scratch = append(*scratch, text[j.copied:]...)
	return (*scratch)[base:len(*scratch):len(*scratch)]
}

var literalBytes = setWithout(",]}")

// value passes over one value. If that is a string, it returns its content as written.
func (j *jsonMasker) value(r Rule) []byte {
	switch start := j.at; byteAt(j.text, start) {
	case '"':
		return j.string(r)
	case '[':
		j.array(r)
	case '{':
		j.object(r)
	default:
		j.at = literalBytes.skip(j.text, start)
		if r.masksNumber(j.text[start:j.at]) {
			j.replace(start, len(*j.scratch), []byte(Mask))
		}
	}
	return nil
}

// more passes over the bracket or comma before an element, or else the bracket that ends them.
func (j *jsonMasker) more(opener, closer byte) bool {
	c := byteAt(j.text, j.at)
	if c == opener && byteAt(j.text, j.at+1) == closer {
		j.at += 2
		return false
	}
	j.at++
	return (c == opener || c == ',') && j.at < len(j.text)
}

func (j *jsonMasker) array(r Rule) {
	for next := r; j.more('[', ']'); {
		if hasPrefix(j.text[j.at:], `"-`) {
			next = r // another flag
		}
		next = r.After(j.value(next))
	}
}

// After returns the rule for what follows element in an array whose rule is r, as in a command's
// arguments: ["--password","x"].
func (r Rule) After(element []byte) Rule {
	if hasPrefix(element, "-") && nameBytes.all(element) {
		if flag := RuleFor(element); flag >= ambiguous {
			return flag
		}
	}
	return r
}

// Member returns the rule for a member of an object whose rule is r. own is the RuleFor its name.
func (r Rule) Member(name []byte, own Rule) Rule {
	switch {
	case own == qualifier, own == plain && r == card:
		return r
	case own == plain && r == cookie && string(name) != "name" && !cookieAttributes.has(name):
		return token
	}
	return own
}

// Labelled returns the rule of an object that has a member of this name and content, as an environment
// variable or a header has: {"name":"DB_PASSWORD","value":"x"}.
func (r Rule) Labelled(name, content []byte) Rule {
	if string(name) == "name" || string(name) == "key" {
		if named := RuleFor(content); named > qualifier {
			return named
		}
	}
	return r
}

func (j *jsonMasker) object(parent Rule) {
	for j.more('{', '}') {
		name := j.string(plain)
		j.at = min(j.at+len(":"), len(j.text))
		parent = parent.Labelled(name, j.value(parent.Member(name, RuleFor(name))))
	}
}

func (j *jsonMasker) string(r Rule) []byte {
	start, end, escaped := j.at, j.at+1, false
	for ; end < len(j.text) && j.text[end] != '"'; end++ {
		if j.text[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	if end >= len(j.text) {
		j.at = len(j.text)
		return nil
	}
	j.at = end + 1
	written, base := j.text[start+1:end], len(*j.scratch)
	content := written
	if escaped {
		*j.scratch = AppendUnescaped(*j.scratch, written)
		content = (*j.scratch)[base:]
	}
	if masked := r.applyToText(content, j.scratch); !bytes.Equal(masked, content) {
		j.replace(start, base, masked)
	} else {
		*j.scratch = (*j.scratch)[:base]
	}
	return written
}

// replace puts the string content in place of the value from start to j.at. What scratch holds past
// base was working space.
func (j *jsonMasker) replace(start, base int, content []byte) {
	piece := len(*j.scratch)
	*j.scratch = event.AppendJSONString(append(*j.scratch, j.text[j.copied:start]...), content)
	keep(j.scratch, base, (*j.scratch)[piece:])
	j.copied = j.at
}

// AppendUnescaped undoes event.AppendJSONString.
func AppendUnescaped(dst, written []byte) []byte {
	for {
		literal, rest, _ := bytes.Cut(written, []byte{'\\'})
		if dst = append(dst, literal...); len(rest) == 0 {
			return dst
		}
		const longestEscape = len(`\u0000`)
		escape := string(written[len(literal):min(len(written), len(literal)+longestEscape)])
		char, _, tail, err := strconv.UnquoteChar(escape, '"')
		if err != nil {
			char, tail = rune(rest[0]), escape[2:]
		}
		dst, written = utf8.AppendRune(dst, char), written[len(literal)+len(escape)-len(tail):]
	}
}
