package redact

import (
	"bytes"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// maxBodyDepth is past any tool's schema. Deeper JSON is read as text.
	maxBodyDepth = 256
	// maxInnerJSON is how often JSON may lie in a string of other JSON and still be read as JSON.
	maxInnerJSON = 4
)

// Bodies prepares the requests and replies of language models for storage. The zero Bodies is ready,
// and is for one goroutine.
type Bodies struct {
	scratch []byte
	rules   map[string]Rule // by the name of a member
}

// Size is about the memory that b holds.
func (b *Bodies) Size() int { return cap(b.scratch) + len(b.rules)*2*maxNameLength }

// Append appends body, which must be valid UTF-8, without its secrets and media and in at most limit bytes.
// JSON comes out compact and valid, even if its end was missing, with only the escapes that it needs.
// cut says that something was left out to make it fit, or was missing.
func (b *Bodies) Append(dst, body []byte, limit int) (_ []byte, cut bool) {
	b.scratch = b.scratch[:0]
	w := bodyWalker{Bodies: b, text: body, out: slices.Grow(dst, min(len(body), limit))}
	if !w.document() {
		return appendShortened(w.out[:len(dst)], b.text(body, plain), limit)
	}
	if len(w.out)-len(dst) > limit {
		b.scratch = append(b.scratch[:0], w.out[len(dst):]...)
		return appendShortenedJSON(w.out[:len(dst)], b.scratch, limit), true
	}
	return w.out, w.ended
}

// text masks a string of a body, which may be prose or source code, or hold both.
func (b *Bodies) text(text []byte, r Rule) []byte {
	if r != plain && r != qualifier {
		return r.applyToText(text, &b.scratch)
	}
	return maskPrompt(withoutDataURLs(text, &b.scratch), &b.scratch)
}

// remember notes the rule of a name that needs no change.
func (b *Bodies) remember(name []byte, r Rule) {
	const most = 4096
	if b.rules == nil || len(b.rules) == most {
		b.rules = map[string]Rule{}
	}
	if len(name) <= maxNameLength {
		b.rules[string(name)] = r
	}
}

// bodyWalker copies JSON from text to out. Its methods report false at what is not JSON.
type bodyWalker struct {
	*Bodies
	text, out    []byte
	at           int
	depth, inner int
	ended        bool // text ended within a value, and out has been completed
	changed      bool // in more than white space
}

// place is what is known of a value from what surrounds it.
type place struct {
	rule Rule
	name []byte // of the member, or of the array
}

var jsonSpaces = setOf(" \t\r\n")

// peek passes over white space, and notes whether that was the last of the text.
func (w *bodyWalker) peek() byte {
	if w.at = jsonSpaces.skip(w.text, w.at); w.at < len(w.text) {
		return w.text[w.at]
	}
	w.ended = true
	return 0
}

func (w *bodyWalker) document() bool {
	if first := w.peek(); first != '{' && first != '[' {
		return false
	}
	_, ok := w.value(place{})
	return ok && jsonSpaces.skip(w.text, w.at) == len(w.text)
}

// value also returns a string as it was written.
func (w *bodyWalker) value(p place) (written []byte, ok bool) {
	switch w.peek() {
	case '"':
		return w.string(p)
	case '{':
		return nil, w.object(p)
	case '[':
		return nil, w.array(p)
	}
	return nil, w.literal(p.rule)
}

var bodyLiteralBytes = setOf(alphanumericChars + "+-.")

func (w *bodyWalker) literal(r Rule) bool {
	start := w.at
	w.at = bodyLiteralBytes.skip(w.text, start)
	switch literal := w.text[start:w.at]; {
	case w.at == len(w.text):
		w.out, w.ended = append(w.out, "null"...), true
	case string(literal) != "true" && string(literal) != "false" && string(literal) != "null" && !isJSONNumber(literal):
		return false
	case r.masksNumber(literal):
		w.out, w.changed = event.AppendJSONString(w.out, Mask), true
	default:
		w.out = append(w.out, literal...)
	}
	return true
}

func isJSONNumber(text []byte) bool {
	start := prefixLength(text, "-")
	end := digits.skip(text, start)
	ok := end == start+1 || end > start && text[start] != '0'
	if byteAt(text, end) == '.' {
		start, end = end+1, digits.skip(text, end+1)
		ok = ok && end > start
	}
	if toLower(byteAt(text, end)) == 'e' {
		start = end + 1 + prefixLength(text[end+1:], "+", "-")
		end = digits.skip(text, start)
		ok = ok && end > start
	}
	return ok && end == len(text)
}

// list copies an array or an object, each of whose elements is copied by element.
func (w *bodyWalker) list(closer byte, element func() bool) bool {
	if w.depth++; w.depth > maxBodyDepth {
		return false
	}
	w.copyByte()
	for first := true; w.peek() != closer && !w.ended; first = false {
		if !first && w.text[w.at] != ',' {
			return false
		}
		if !first {
			w.copyByte()
		}
		if !element() {
			return false
		}
	}
	w.out, w.at = append(w.out, closer), min(w.at+1, len(w.text))
	w.depth--
	return true
}

func (w *bodyWalker) copyByte() { w.out, w.at = append(w.out, w.text[w.at]), w.at+1 }

func (w *bodyWalker) array(p place) bool {
	next := p
	return w.list(']', func() bool {
		if w.peek(); hasPrefix(w.text[w.at:], `"-`) {
			next = p // another flag
		}
		written, ok := w.value(next)
		next.rule = p.rule.After(written)
		return ok
	})
}

func (w *bodyWalker) object(p place) bool {
	label := plain
	return w.list('}', func() bool {
		name, own, ok := w.name()
		if !ok {
			return false
		}
		start := len(w.out)
		written, ok := w.value(w.member(p, label, own, name))
		if w.inner == 0 && (string(name) == "logprobs" || string(name) == "logprobsResult") && ok && looksLikeJSON(w.out[start:]) {
			w.out = append(w.out[:start], "null"...) // they spell out a secret token by token
		}
		if string(name) == "name" || string(name) == "key" {
			label = plain.Labelled(name, written)
		}
		return ok
	})
}

// name copies the name of a member, and its colon.
func (w *bodyWalker) name() (written []byte, r Rule, ok bool) {
	if w.peek() == '"' {
		written, r, ok = w.quotedName()
	} else {
		w.out, ok = append(w.out, `""`...), w.ended
	}
	w.out = append(w.out, ':')
	if ok && w.peek() == ':' {
		w.at++
		return written, r, true
	}
	return written, r, ok && w.ended
}

func (w *bodyWalker) quotedName() (written []byte, r Rule, ok bool) {
	start, end := w.at, skipUnescaped(w.text, w.at+1)
	if r, known := w.rules[string(w.text[start+1:end])]; known && byteAt(w.text, end) == '"' {
		w.out, w.at = append(w.out, w.text[start:end+1]...), end+1
		return w.text[start+1 : end], r, true
	}
	base := len(w.out)
	if written, ok = w.string(place{}); !ok {
		return nil, plain, false
	}
	stored := w.out[base+1 : len(w.out)-1]
	if r = RuleFor(stored); bytes.Equal(stored, written) {
		w.remember(written, r)
	}
	return written, r, true
}

// member places the value that is next. own is the rule for its name, and label that for what the object calls itself.
func (w *bodyWalker) member(parent place, label, own Rule, name []byte) place {
	p := place{parent.rule.Member(name, own), name}
	switch {
	case string(parent.name) == "properties" && w.peek() == '{': // a schema describes a secret, and holds none
		p.rule = plain
	case own == qualifier && label != plain:
		p.rule = label
	}
	return p
}

func (w *bodyWalker) string(p place) (written []byte, ok bool) {
	base := len(w.scratch)
	s, ok := readString(w.text[w.at+1:], &w.scratch)
	if !ok {
		return nil, false
	}
	start, content := w.at, s.content
	w.at = min(w.at+len(s.written)+len(`""`), len(w.text))
	if s.open {
		// A secret that is cut short is no longer recognised.
		w.ended, content = true, content[:nameBytes.skipBack(content, len(content), len(content)-window)]
	}
	stored := w.content(content, p, start)
	if !s.respelled && !s.open && bytes.Equal(stored, content) {
		w.out = append(w.out, w.text[start:w.at]...)
	} else {
		w.out, w.changed = appendQuoted(w.out, stored), true
	}
	w.scratch = w.scratch[:base]
	return s.written, true
}

// content returns what is stored for the string that was written from start to w.at.
func (w *bodyWalker) content(content []byte, p place, start int) []byte {
	if p.rule <= signature && isBase64(content) {
		switch {
		case isSealed(p, w.text[max(0, start-window/2):start], w.text[w.at:min(len(w.text), w.at+window/2)]):
			return content
		case len(content) >= leastMediaBytes:
			return mediaStandIn(content, &w.scratch)
		}
	}
	if !p.rule.NamesSecret() && w.inner < maxInnerJSON && looksLikeJSON(content) {
		// The end of out is working space, since the string has yet to be written there.
		within := bodyWalker{Bodies: w.Bodies, text: content, out: w.out, depth: w.depth, inner: w.inner + 1}
		ok := within.document() && !within.ended
		masked := within.out[len(w.out):]
		w.out = within.out[:len(w.out)]
		if ok && within.changed {
			return keep(&w.scratch, len(w.scratch), masked)
		} else if ok {
			return content
		}
	}
	return w.Bodies.text(content, p.rule)
}

func looksLikeJSON(text []byte) bool {
	first := byteAt(text, jsonSpaces.skip(text, 0))
	return (first == '{' || first == '[') && byteAt(text, jsonSpaces.skipBack(text, len(text), 0)-1) == first+'}'-'{'
}
