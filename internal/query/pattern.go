package query

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/skeleton"
)

// A regular expression costs its size for each byte that it reads; real ones need a few dozen steps.
const maxRegexpSteps = 2000

// RegexpFlags are the defaults of Go. Naming i first keeps ClickHouse from guessing at a substring that every
// match must have, which it gets wrong for é?.
const RegexpFlags = "(?i)(?-is)"

// nonWord matches one character that skeleton.InWord refuses.
var nonWord = `[^\pL\pN\pM]|[\p{` + strings.Join(skeleton.UnspacedScripts, `}\p{`) + `}]`

// compilePattern gives the term the regular expression that defines it, for Go and ClickHouse alike.
func (t *Term) compilePattern() (err error) {
	var source string
	switch {
	case t.Operator == Matches:
		source, err = RegexpFlags+t.Value, CheckRegexp(t.Value)
	case t.findsWords():
		source = wordsPattern(t.pieces(), nonWord)
	case t.Operator == Like:
		source = `(?s)^` + joinMapped(t.Pieces, regexp.QuoteMeta, ".*") + `$`
	default:
		t.own, t.spellings = ownSpelling(t.Field, t.Value), spellings(equalValues(t.Value))
		return nil
	}
	if err == nil {
		t.pattern, err = regexp.Compile(source)
	}
	if t.findsWords() {
		t.needs = t.clues()
	}
	return err
}

// CheckRegexp refuses a regular expression that is faulty, or too costly to run on every record.
func CheckRegexp(source string) error {
	parsed, err := syntax.Parse(source, syntax.Perl)
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return fmt.Errorf("the regular expression has a fault, %s: %s", fault.Code, fault.Expr)
	}
	if program, err := syntax.Compile(parsed.Simplify()); err != nil || len(program.Inst) > maxRegexpSteps {
		return errors.New("the regular expression is too large")
	}
	return nil
}

// findsWords reports whether the term looks for words within the message.
func (t *Term) findsWords() bool {
	return t.Field == MessageField && (t.Operator == Like || t.Operator == Is && t.Value != "")
}

func (t *Term) pieces() []string {
	if t.Operator == Like {
		return t.Pieces
	}
	return []string{t.Value}
}

// wordsPattern finds pieces in any letter case, with anything but spaces between them. An end that has
// no star does not match inside a word.
func wordsPattern(pieces []string, boundary string) string {
	first, _ := utf8.DecodeRuneInString(pieces[0])
	last, _ := utf8.DecodeLastRuneInString(pieces[len(pieces)-1])
	source := joinMapped(slices.DeleteFunc(slices.Clone(pieces), func(piece string) bool { return piece == "" }), anyCase, `\S*`)
	if skeleton.InWord(first) {
		source = `(?:^|` + boundary + `)` + source
	}
	if skeleton.InWord(last) {
		source += `(?:$|` + boundary + `)`
	}
	return source
}

// anyCase matches text in any letter case. Unlike (?i), it keeps ASCII apart from the Kelvin sign and the
// long s, so that an ASCII word can be looked up by its bytes.
func anyCase(text string) string {
	var source strings.Builder
	for _, r := range text {
		source.WriteByte('[')
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			if (other < utf8.RuneSelf) == (r < utf8.RuneSelf) {
				fmt.Fprintf(&source, `\x{%x}`, other)
			}
		}
		fmt.Fprintf(&source, `\x{%x}]`, r)
	}
	return source.String()
}

func joinMapped[T any](items []T, text func(T) string, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, separator)
}

// clue is ASCII letters and digits, in lower case, that every matching message has in a row.
type clue struct {
	text  string
	whole bool // it is a whole word there
}

// clues returns what a term on the message requires of it.
func (t *Term) clues() (found []clue) {
	if t.Operator == Matches {
		parsed, _ := syntax.Parse(t.Value, syntax.Perl) // compilePattern has checked it
		return regexpClues(parsed)
	}
	pieces := t.pieces()
	for i, piece := range pieces {
		found = append(found, textClues(piece, i == 0, i == len(pieces)-1)...)
	}
	return found
}

// textClues returns the tokens of text. The flags say whether a word must start and end where text does.
func textClues(text string, startsWord, endsWord bool) (found []clue) {
	for end := 0; end < len(text); end++ {
		start := end
		for end < len(text) && skeleton.InToken(text[end]) {
			end++
		}
		if start == end {
			continue
		}
		// Next to a character beyond ASCII, only the whole pattern can tell.
		opens := start == 0 && startsWord || start > 0 && text[start-1] < utf8.RuneSelf
		closes := end == len(text) && endsWord || end < len(text) && text[end] < utf8.RuneSelf
		found = append(found, clue{strings.ToLower(text[start:end]), opens && closes})
	}
	return found
}

// afterColour finds what would be stored apart, if a token began with the end of a colour code.
var afterColour = regexp.MustCompile(`^[0-9]*m(.)`)

func regexpClues(re *syntax.Regexp) (found []clue) {
	switch re.Op {
	case syntax.OpLiteral:
		text := string(re.Rune)
		if re.Flags&syntax.FoldCase != 0 { // these two also match letters beyond ASCII
			text = strings.NewReplacer("k", "ſ", "K", "ſ", "s", "ſ", "S", "ſ").Replace(text)
		}
		found = textClues(text, false, false)
		for i, c := range found {
			if rest := afterColour.ReplaceAllString(c.text, "$1"); rest != c.text {
				found[i] = clue{text: rest} // a whole word only if a colour code does come before it
			}
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			found = append(found, regexpClues(sub)...)
		}
	}
	return found
}
