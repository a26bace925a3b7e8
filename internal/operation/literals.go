package operation

import "bytes"

// blank returns the length of the space or comment at the start of text.
func (s *shaper) blank(text []byte) int {
	switch c := text[0]; {
	case c <= ' ':
		return 1
	case hasPrefix(text, "/*"):
		return through(text, 2, []byte("*/"))
	case hasPrefix(text, "--") && s.dialect != cypher, c == '#' && s.dialect == mySQL, hasPrefix(text, "//") && s.dialect == cypher:
		return through(text, 1, []byte("\n"))
	}
	return 0
}

// literal returns the length of the value or parameter at the start of text.
func (s *shaper) literal(text []byte) int {
	switch c := text[0]; {
	case c == '\'', c == '"':
		return s.stringLiteral(text)
	case isDigit(c), c == '?':
		return 1 + number(text[1:])
	case c == '-', c == '+', c == '.':
		if len(text) > 1 && isDigit(text[1]) && s.expectsValue() {
			return 1 + number(text[1:])
		}
	case s.dialect == documents:
		if size := lead(text, isWordByte); size > 0 && !isKey(text[size:]) && !hasPrefix(text[size:], "(") {
			return size
		}
	case isLetter(c):
		return s.wordLiteral(text)
	default:
		return s.parameter(text)
	}
	return 0
}

func (s *shaper) stringLiteral(text []byte) int {
	size := quoted(text, s.dialect != standardSQL)
	switch {
	case s.dialect == documents:
		if isKey(text[size:]) || s.namesCollection() {
			return 0
		}
	case text[0] == '"' && s.dialect != mySQL && s.dialect != cypher:
		// SQLite takes a name that no column has for a string, and people rely on it.
		if !hasSuffix(bytes.TrimSuffix(s.out, []byte(" ")), "=") || hasPrefix(text[size:], ".") {
			return 0
		}
	}
	return size
}

// namesCollection reports whether the next value is that of a MongoDB command: {"find": "orders"}.
func (s *shaper) namesCollection() bool {
	const longest = len(`{"findAndModify": `)
	return len(s.out) <= longest && isAny(bytes.Trim(s.out, `{"': `),
		"find", "insert", "update", "delete", "aggregate", "count", "distinct", "findandmodify")
}

func isKey(after []byte) bool { return hasPrefix(bytes.TrimLeft(after, " "), ":") }

// wordLiteral reads TRUE, NULL and the like, and strings with a prefix such as E'a\n' or N'a'.
func (s *shaper) wordLiteral(text []byte) int {
	size := lead(text, isWordByte)
	switch word := text[:size]; {
	case hasPrefix(text[size:], "'") && (size == 1 || isAny(word, "binary")):
		return size + quoted(text[size:], s.dialect != standardSQL || isAny(word, "e"))
	case isAny(word, "true", "false", "null") && !isAny(s.previous, "is", "not"):
		return size
	case isAny(word, "default") && len(s.lists) > 1 && s.previous == nil && s.expectsValue():
		return size
	}
	return uuid(text)
}

// parameter reads $1, :name, @p1, %s and %(name)s, and PostgreSQL's $tag$strings$tag$.
func (s *shaper) parameter(text []byte) int {
	name := lead(text[1:], func(c byte) bool { return isAlphanumeric(c) || c == '_' })
	switch c := text[0]; {
	case c == '$' && hasPrefix(text[1+name:], "$"):
		return through(text, name+2, text[:name+2])
	case c == '%' && hasPrefix(text, "%("):
		if name = lead(text[2:], isWordByte); hasPrefix(text[2+name:], ")s") {
			return name + len("%()s")
		}
	case name == 0:
	case c == '$', c == '%' && string(text[1:1+name]) == "s":
		return 1 + name
	case c == '@' || c == ':' && s.dialect != cypher:
		if s.expectsValue() && (s.space || !hasSuffix(s.out, ":") && !hasSuffix(s.out, "@")) {
			return 1 + name
		}
	}
	return 0
}

// expectsValue reports whether what has been written ends in a sign or a keyword, not in an operand.
func (s *shaper) expectsValue() bool {
	if s.previous != nil {
		return s.space && isAny(s.previous, "select", "and", "or", "when", "then", "else", "between", "limit", "offset", "like", "ilike", "in", "top", "first", "next")
	}
	return len(s.out) == 0 || bytes.IndexByte([]byte(")]?\"`"), s.out[len(s.out)-1]) < 0
}

// number returns the length of the rest of a number: 1.5e-3, 0xFF, or a UUID as Cassandra writes one.
func number(text []byte) int {
	for i, c := range text {
		exponent := (c == '-' || c == '+') && i > 0 && text[i-1]|0x20 == 'e'
		if c == '-' && i == 7 && len(text) >= 35 && text[12] == '-' && lead(text[:35], isHexOrDash) == 35 {
			return 35
		}
		if !isAlphanumeric(c) && c != '.' && !exponent {
			return i
		}
	}
	return len(text)
}

func uuid(text []byte) int {
	if len(text) >= 36 && text[8] == '-' && lead(text[:36], isHexOrDash) == 36 {
		return 36
	}
	return 0
}

func isHexOrDash(c byte) bool { return isHex(c) || c == '-' }

// quoted returns the length of the quoted text at the start of text. One that was cut short runs to the end.
func quoted(text []byte, escapes bool) int {
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && escapes:
			i++
		case text[i] != text[0]:
		case i+1 < len(text) && text[i+1] == text[0]:
			i++
		default:
			return i + 1
		}
	}
	return len(text)
}

// through returns the length of text up to and with the first end after from, or else all of it.
func through(text []byte, from int, end []byte) int {
	if i := bytes.Index(text[from:], end); i >= 0 {
		return from + i + len(end)
	}
	return len(text)
}
