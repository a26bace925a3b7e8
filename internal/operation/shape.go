package operation

import "bytes"

const (
	// maxShape is where the rest of a statement is left unread, so that buffers stay small.
	maxShape = 64 << 10
	// maxPhrase is the most values in a phrase whose repeats are dropped, such as "WHEN ? THEN ?".
	maxPhrase = 4
)

// shaper rewrites a statement in SQL or JSON with ? for each literal, without comments, and with
// lists cut to one item, so that statements differ only if the code that made them does.
type shaper struct {
	dialect  dialect
	out      []byte
	lists    []list // the statements, then each open bracket
	space    bool   // whether one is owed before the next token
	previous []byte // the last token, if it was a word
	values   []int  // where the literals and closed brackets end in out
}

// list holds places in the output.
type list struct {
	open           int // of its bracket
	previous, item int // of its last two items; previous is -1 during the first
}

// shape returns text that is valid until the next call.
func (s *shaper) shape(text []byte, d dialect) []byte {
	*s = shaper{dialect: d, out: s.out[:0], lists: append(s.lists[:0], list{previous: -1}), values: s.values[:0]}
	for len(text) > 0 && len(s.out) < maxShape {
		if size := s.blank(text); size > 0 {
			s.space, text = true, text[size:]
		} else if size := s.literal(text); size > 0 {
			s.writeLiteral()
			text = text[size:]
		} else {
			text = text[s.token(text):]
		}
	}
	s.endItem()
	return clipMiddle(bytes.TrimRight(s.out, "; "), maxStatement)
}

// token writes the word, quoted name or sign at the start of text, and returns its length.
func (s *shaper) token(text []byte) int {
	size, word := 1, []byte(nil)
	switch c := text[0]; {
	case c == ',' && len(s.lists) > 1, c == ';' && len(s.lists) == 1:
		s.endItem()
		s.out = append(s.out, c, ' ')
		l := &s.lists[len(s.lists)-1]
		l.previous, l.item = l.item, len(s.out)
	case c == ',':
		s.out = append(s.out, ", "...)
	case c == '(', c == '[', c == '{':
		s.writeSpace()
		s.out = append(s.out, c)
		s.lists = append(s.lists, list{open: len(s.out) - 1, previous: -1, item: len(s.out)})
	case (c == ')' || c == ']' || c == '}') && len(s.lists) > 1:
		s.closeList(c)
	case c == ':' && s.dialect == documents:
		s.out = append(s.out, ": "...)
	case isWordByte(c):
		size = lead(text, isWordByte)
		word = text[:size]
		s.writeSpace()
		s.out = appendIdentifier(s.out, word)
	case c == '"', c == '`', c == '\'':
		size = quoted(text, s.dialect == documents)
		s.writeSpace()
		s.out = appendIdentifier(s.out, text[:size])
	default:
		s.writeSpace()
		s.out = append(s.out, c)
	}
	s.space, s.previous = false, word
	return size
}

func (s *shaper) writeSpace() {
	if s.space && len(s.out) > s.lists[len(s.lists)-1].item {
		s.out = spaced(s.out)
	}
}

func (s *shaper) writeLiteral() {
	s.writeSpace()
	s.out, s.space, s.previous = append(s.out, '?'), false, nil
	s.endValue()
}

// endValue follows a literal or a bracket, and drops the phrase that it ends if that repeats the one before.
func (s *shaper) endValue() {
	s.forgetValues(len(s.out))
	for n := len(s.values) - 1; n >= max(0, len(s.values)-maxPhrase); n-- {
		end := s.values[n]
		if phrase := s.out[end:]; end > s.lists[len(s.lists)-1].item && phrase[0] == ' ' && bytes.HasSuffix(s.out[:end], phrase) {
			s.out, s.values = s.out[:end], s.values[:n+1]
			return
		}
	}
	s.values = append(s.values, len(s.out))
}

func (s *shaper) forgetValues(from int) {
	for len(s.values) > 0 && s.values[len(s.values)-1] >= from {
		s.values = s.values[:len(s.values)-1]
	}
}

// endItem drops the item of a list that has just been written, if it repeats the one before.
func (s *shaper) endItem() {
	const separator = len(", ")
	l := &s.lists[len(s.lists)-1]
	if l.previous >= 0 && bytes.Equal(s.out[l.previous:l.item-separator], s.out[l.item:]) {
		s.out = s.out[:l.item-separator]
		l.previous, l.item = -1, l.previous
	}
}

// closeList ends a bracket, and drops it if it repeats the one before, as rows of VALUES and lines of JSON do.
func (s *shaper) closeList(bracket byte) {
	s.endItem()
	s.out = append(s.out, bracket)
	open := s.lists[len(s.lists)-1].open
	s.lists = s.lists[:len(s.lists)-1]
	before := bytes.TrimSuffix(bytes.TrimSuffix(s.out[:open], []byte(" ")), []byte(","))
	if l := &s.lists[len(s.lists)-1]; bytes.HasSuffix(before, s.out[open:]) {
		if s.out = before; l.item > len(before) {
			l.previous, l.item = -1, l.previous
		}
	}
	s.forgetValues(open + 1)
	s.endValue()
}

func isWordByte(c byte) bool { return isAlphanumeric(c) || c == '_' || c == '$' }

// appendIdentifier appends the name of a table, column or database with {id} for the numbers and hashes
// of partitions and tenants: events_2026_01. Short numbers stay, since ORMs number their aliases.
func appendIdentifier(dst, name []byte) []byte {
	afterID := false
	for len(name) > 0 {
		gap := lead(name, func(c byte) bool { return !isAlphanumeric(c) })
		size := lead(name[gap:], isAlphanumeric)
		word := name[gap : gap+size]
		id := isNumber(word) && (size >= 3 || afterID) || size >= 6 && isOpaque(word, false) || afterID && size == 4 && lead(word, isHex) == 4
		switch {
		case !id:
			dst = append(dst, name[:gap+size]...)
		case !afterID || gap > 1:
			dst = append(append(dst, name[:gap]...), anyID...)
		}
		afterID, name = id, name[gap+size:]
	}
	return dst
}
