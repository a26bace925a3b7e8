package dialect

import (
	"bytes"
	"unicode/utf8"
)

// limits bound the memory of a document.
type limits struct {
	whole int // the bytes up to which it is kept as it came
	part  int // past that, the bytes of a string, and those of a list after which it gets no more elements
}

// document collects a reply, or one event of a stream. Past its limit it abridges JSON as it comes, so
// that the small members which follow the bulk, such as usage, are still there to read.
type document struct {
	limits
	kept []byte
	cut  bool

	// The rest is the state of abridging, which begins once it is cut.
	open     []int // where each open array or object starts in kept
	string   int   // where the open string's content starts in kept, or 0
	shortens bool  // the open string is too long
	escaped  bool
	dropping int // 1 + the depth within what is being dropped, or 0
}

const (
	// maxDepth is far past any provider's replies, and real schemas of tools.
	maxDepth = 64
	// ownDepth is down to which objects are the provider's own, and so have few members.
	ownDepth = 2
)

func (d *document) write(p []byte) {
	if !d.cut && len(d.kept)+len(p) <= d.whole {
		d.kept = append(d.kept, p...)
		return
	}
	if !d.cut {
		room := d.whole - len(d.kept)
		start := parse(append(d.kept, p[:room]...))
		if d.cut = true; !start.isObject() && !start.isArray() {
			d.kept = start
			return
		}
		d.kept, d.open = append([]byte(nil), start[0]), []int{0}
		d.abridge(start[1:])
		p = p[room:]
	}
	d.abridge(p)
}

// reset lets go of a large buffer, which thousands of open streams could not each keep.
func (d *document) reset() {
	kept := d.kept[:0]
	if cap(kept) > 8<<10 {
		kept = nil
	}
	*d = document{limits: d.limits, kept: kept}
}

func (d *document) abridge(p []byte) {
	for i := 0; i < len(p) && len(d.open) > 0 && len(d.open) <= maxDepth && len(d.kept) < 2*d.whole; i++ {
		switch c := p[i]; {
		case d.string > 0:
			i += d.inString(p[i:]) - 1
		case c == '"':
			d.keep(c)
			d.string = len(d.kept)
		case d.dropping > 1 && c|0x20 == '}':
			d.dropping--
		case d.dropping > 0 && c|0x20 == '{':
			d.dropping++
		case c|0x20 == '{': // for both kinds of bracket
			d.open, d.kept = append(d.open, len(d.kept)), append(d.kept, c)
		case c|0x20 == '}':
			d.open, d.kept, d.dropping = d.open[:len(d.open)-1], append(d.kept, c), 0
		case d.dropping > 0 || c <= ' ':
		case c == ',' && d.isFull():
			d.dropping = 1
		default:
			d.kept = append(d.kept, c)
		}
	}
}

// isFull reports whether the innermost array or object is to get no more. An object has room for
// several long members, since the short ones after them say what it is.
func (d *document) isFull() bool {
	start := d.open[len(d.open)-1]
	if d.kept[start] == '[' {
		return len(d.kept)-start > 4*d.part
	}
	return len(d.open) > ownDepth && len(d.kept)-start > 16*d.part
}

func (d *document) keep(c byte) {
	if d.dropping == 0 && !d.shortens {
		d.kept = append(d.kept, c)
	}
}

// inString takes some of the open string, and returns how much.
func (d *document) inString(p []byte) int {
	switch c := p[0]; {
	case d.escaped:
		d.escaped = false
	case c == '\\':
		d.escaped = true
	case c == '"':
		d.string, d.shortens = 0, false
	case d.dropping > 0 || d.shortens:
		if n := bytes.IndexAny(p, `"\`); n >= 0 {
			return n
		}
		return len(p)
	}
	if d.keep(p[0]); d.string > 0 && !d.shortens && len(d.kept)-d.string > d.part {
		d.kept, d.shortens = append(d.kept[:d.string+len(wholeCharacters(d.kept[d.string:]))], "…"...), true
	}
	return 1
}

// wholeCharacters returns the start of a string's escaped content without a last escape or character
// that may be incomplete.
func wholeCharacters(content []byte) []byte {
	tail := max(len(content)-len(`\u000`), 0)
	if i := bytes.LastIndexByte(content[tail:], '\\'); i >= 0 {
		before := bytes.TrimRight(content[:tail+i], `\`)
		if (tail+i-len(before))%2 == 0 && (tail+i+1 == len(content) || content[tail+i+1] == 'u') {
			return content[:tail+i]
		}
	}
	for i := len(content) - 1; i >= tail; i-- {
		if utf8.RuneStart(content[i]) && !utf8.FullRune(content[i:]) {
			return content[:i]
		}
	}
	return content
}
