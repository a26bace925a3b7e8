package query

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escapable is what a backslash makes literal outside quotes. Before anything else it is itself.
const escapable = `\*:()"~<>[ -`

// scanner reads the small pieces of a search.
type scanner struct {
	text string
	at   int
}

func (s *scanner) done() bool              { return s.at == len(s.text) }
func (s *scanner) sees(prefix string) bool { return strings.HasPrefix(s.text[s.at:], prefix) }

func (s *scanner) take(prefix string) bool {
	seen := s.sees(prefix)
	if seen {
		s.at += len(prefix)
	}
	return seen
}

func (s *scanner) skipSpace() {
	s.at = len(s.text) - len(strings.TrimLeftFunc(s.text[s.at:], unicode.IsSpace))
}

// atBoundary reports whether an unquoted word ends here.
func (s *scanner) atBoundary() bool {
	r, _ := utf8.DecodeRuneInString(s.text[s.at:])
	return s.done() || r == ')' || unicode.IsSpace(r)
}

func (s *scanner) seesKeyword(keyword string) bool {
	ahead := *s
	return ahead.takeKeyword(keyword)
}

func (s *scanner) takeKeyword(keyword string) bool {
	ahead := *s
	ahead.skipSpace()
	if !ahead.take(keyword) || !ahead.atBoundary() && (keyword == "*" || !ahead.sees("(")) {
		return false
	}
	*s = ahead
	return true
}

// takeMinus takes a negation. A dash alone or doubled is text, as is the sign of a field's value.
func (s *scanner) takeMinus(inValues bool) bool {
	ahead := *s
	if !ahead.take("-") || ahead.atBoundary() || ahead.sees("-") || inValues && unicode.IsDigit(rune(s.text[ahead.at])) {
		return false
	}
	*s = ahead
	return true
}

var bareField = regexp.MustCompile(`^[\pL_@$][^\s:()"*\\]*`)

// fieldName takes name: or "name":. URLs, times of day and std::names are not fields.
func (s *scanner) fieldName() (name string, found bool) {
	ahead := *s
	if ahead.sees(`"`) {
		name, _ = ahead.quoted(false)
	} else {
		name = bareField.FindString(s.text[s.at:])
		if ahead.at += len(name); ahead.sees("://") || ahead.sees("::") {
			return "", false
		}
	}
	if name == "" || !ahead.take(":") {
		return "", false
	}
	*s = ahead
	return name, true
}

// quoted takes text in double quotes, where only \" and \\ are escapes. A regular expression keeps \\.
func (s *scanner) quoted(isRegexp bool) (text string, closed bool) {
	var taken strings.Builder
	for s.at++; !s.done(); s.at++ {
		switch {
		case s.take(`"`):
			return taken.String(), true
		case s.sees(`\\`) && isRegexp:
			taken.WriteByte('\\')
			s.at++
		case s.sees(`\\`) || s.sees(`\"`):
			s.at++
		}
		taken.WriteByte(s.text[s.at])
	}
	return "", false
}

// bare takes an unquoted word, split at its stars. Brackets that it opens itself, as in main(), are
// part of it.
func (s *scanner) bare(stop string) (pieces []string) {
	var piece strings.Builder
	for open := 0; !s.atBoundary() || open > 0 && s.sees(")"); {
		switch {
		case stop != "" && s.sees(stop):
			return append(pieces, piece.String())
		case s.take("*"):
			pieces = append(pieces, piece.String())
			piece.Reset()
			continue
		case s.sees(`\`) && s.at+1 < len(s.text) && strings.IndexByte(escapable, s.text[s.at+1]) >= 0:
			s.at++
		case s.sees("("):
			open++
		case s.sees(")"):
			open--
		}
		piece.WriteByte(s.text[s.at])
		s.at++
	}
	return append(pieces, piece.String())
}
