package sourcemaps

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// Code nests a few dozen deep.
const maxNesting = 10_000

// function is the extent of one in the built file, from its head to its end.
type function struct {
	start, end  position
	name, class label
}

// label is a name as the built file spells it, and its place there. It is zero if there is none.
type label struct {
	text string
	at   position
}

// token is one of the language's, or a whole bracketed group under the kind and place of its opening.
type token struct {
	kind js.TokenType
	text []byte
	at   position
}

func (t token) label() label {
	if !js.IsIdentifierName(t.kind) && t.kind != js.PrivateIdentifierToken && t.kind != js.StringToken {
		return label{}
	}
	return label{strings.Trim(string(t.text[:min(len(t.text), maxNameBytes)]), `"'`), t.at}
}

// level is what is known inside one pair of brackets.
type level struct {
	opening token
	recent  [8]token // the newest first; enough for the longest head
	body    int      // the function that these braces end, or -1
	arrows  []arrow  // that have an expression for a body, and have not ended
	choices int      // question marks that await their colon

	isClass, awaitsClass bool
	class, nextClass     label
}

type arrow struct{ function, choices int }

// scanner finds functions by their brackets. A parser would refuse syntax newer than itself, and has no positions.
type scanner struct {
	sourceMap *sourceMap
	functions []function
	levels    []level
	at        position
}

// scanFunctions lists the functions of code in order of their start, and notes its short names in the map.
// It reports false for what is not JavaScript, such as bytecode.
func scanFunctions(code []byte, m *sourceMap) ([]function, bool) {
	s := scanner{sourceMap: m, levels: []level{{body: -1}}}
	lexer, before := js.NewLexer(parse.NewInputBytes(code)), m.bytes
	for {
		kind, text := lexer.Next()
		if (kind == js.DivToken || kind == js.DivEqToken) && s.top().expectsOperand() {
			kind, text = lexer.RegExp()
		}
		if kind == js.ErrorToken && errors.Is(lexer.Err(), io.EOF) {
			slices.SortStableFunc(s.functions, func(a, b function) int { return a.start.compare(b.start) })
			return s.functions, true
		}
		if kind == js.ErrorToken || len(s.levels) > maxNesting || m.charge(0) != nil {
			m.bytes = before
			return nil, false
		}
		s.take(token{kind, text, s.at})
		s.pass(text)
	}
}

func (s *scanner) top() *level { return &s.levels[len(s.levels)-1] }

func (s *scanner) pass(text []byte) {
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		i += size
		if r == '\n' || r == '\u2028' || r == '\u2029' || r == '\r' && (i == len(text) || text[i] != '\n') {
			s.at = position{s.at.line + 1, 0}
		} else {
			s.at.column += int32(utf16.RuneLen(r))
		}
	}
}

func (s *scanner) take(t token) {
	l := s.top()
	if js.IsIdentifierName(t.kind) && (l.recent[0].kind == js.DotToken || l.recent[0].kind == js.OptChainToken) {
		t.kind = js.IdentifierToken // a property may be spelled like a keyword
	}
	switch t.kind {
	case js.WhitespaceToken, js.LineTerminatorToken, js.CommentToken, js.CommentLineTerminatorToken:
	case js.OpenBraceToken:
		s.levels = append(s.levels, s.openBrace(t))
	case js.OpenParenToken, js.OpenBracketToken, js.TemplateStartToken:
		s.levels = append(s.levels, level{opening: t, body: -1})
	case js.CloseBraceToken, js.CloseParenToken, js.CloseBracketToken, js.TemplateEndToken:
		s.close(t)
	default:
		s.note(l, t)
		l.push(t)
	}
}

func (s *scanner) note(l *level, t token) {
	if l.recent[0].kind == js.ClassToken && js.IsIdentifier(t.kind) {
		l.nextClass = t.label()
	}
	switch t.kind {
	case js.ArrowToken:
		name, start := l.assignedName(1)
		l.arrows = append(l.arrows, arrow{s.add(function{start: start, name: name}), l.choices})
	case js.QuestionToken:
		l.choices++
	case js.ColonToken:
		s.endArrows(l, l.choices, t.at)
		l.choices, l.awaitsClass = max(l.choices-1, 0), false
	case js.CommaToken, js.SemicolonToken, js.TemplateMiddleToken, js.VarToken, js.ConstToken, js.LetToken, js.ReturnToken, js.ThrowToken, js.ExportToken:
		s.endArrows(l, 0, t.at)
		l.awaitsClass = false
	case js.ClassToken:
		l.awaitsClass = true
		l.nextClass, _ = l.assignedName(0)
	case js.IdentifierToken:
		if len(t.text) > len(segment{}.minified) {
			break
		}
		if renamed := s.sourceMap.startingAt(t.at); renamed != nil && renamed.name >= 0 {
			copy(renamed.minified[:], t.text)
		}
	}
}

func (s *scanner) add(f function) int {
	f.end = position{math.MaxInt32, 0}
	if l := s.top(); l.isClass {
		f.class = l.class
	}
	s.functions = append(s.functions, f)
	s.sourceMap.bytes += int(unsafe.Sizeof(f)) + len(f.name.text)
	return len(s.functions) - 1
}

// endArrows ends those that began under at least so many open question marks.
func (s *scanner) endArrows(l *level, choices int, at position) {
	for len(l.arrows) > 0 && l.arrows[len(l.arrows)-1].choices >= choices {
		s.functions[l.arrows[len(l.arrows)-1].function].end = at
		l.arrows = l.arrows[:len(l.arrows)-1]
	}
}

func (s *scanner) openBrace(t token) level {
	l, inner := s.top(), level{opening: t, body: -1}
	switch {
	case l.recent[0].kind == js.ArrowToken && len(l.arrows) > 0:
		inner.body, l.arrows = l.arrows[len(l.arrows)-1].function, l.arrows[:len(l.arrows)-1]
	case l.awaitsClass:
		inner.isClass, inner.class, l.awaitsClass = true, l.nextClass, false
	case l.recent[0].kind == js.OpenParenToken:
		if f, isFunction := l.head(); isFunction {
			inner.body = s.add(f)
		}
	}
	return inner
}

func (s *scanner) close(t token) {
	if len(s.levels) == 1 {
		return
	}
	l := s.top()
	s.endArrows(l, 0, t.at)
	if l.body >= 0 {
		s.functions[l.body].end = position{t.at.line, t.at.column + 1}
	}
	s.levels = s.levels[:len(s.levels)-1]
	s.top().push(l.opening)
}

func (l *level) push(t token) {
	copy(l.recent[1:], l.recent[:])
	l.recent[0] = t
}

// head reads what stands before parentheses that a brace follows.
func (l *level) head() (f function, isFunction bool) {
	keyword, own := 1, label{}
	if js.IsIdentifier(l.recent[1].kind) {
		keyword, own = 2, l.recent[1].label()
	}
	if l.recent[keyword].kind == js.MulToken {
		keyword++
	}
	if l.recent[keyword].kind != js.FunctionToken {
		return function{start: l.recent[1].at, name: l.recent[1].label()}, l.isClass || !l.followsStatementKeyword()
	}
	if f.name, f.start = l.assignedName(keyword + 1); own.text != "" {
		f.name = own
	}
	return f, true
}

// followsStatementKeyword reports whether the last parentheses are those of if, for and their like.
func (l *level) followsStatementKeyword() bool {
	switch l.recent[1].kind {
	case js.IfToken, js.ForToken, js.WhileToken, js.SwitchToken, js.WithToken:
		return true
	case js.AwaitToken:
		return l.recent[2].kind == js.ForToken
	case js.CatchToken:
		return l.recent[2].kind == js.OpenBraceToken
	}
	return false
}

// assignedName returns the variable or property that gets a value whose last tokens have been read, and where the value starts.
func (l *level) assignedName(tokens int) (name label, start position) {
	if l.recent[tokens].kind == js.AsyncToken {
		tokens++
	}
	if tokens > 0 {
		start = l.recent[tokens-1].at
	}
	before := l.recent[tokens+2].kind
	isProperty := l.opening.kind == js.OpenBraceToken && (before == js.CommaToken || before == js.ErrorToken)
	if operator := l.recent[tokens].kind; operator == js.EqToken || operator == js.ColonToken && isProperty {
		name = l.recent[tokens+1].label()
	}
	return name, start
}

// expectsOperand reports whether a slash here begins a regular expression.
func (l *level) expectsOperand() bool {
	switch kind := l.recent[0].kind; kind {
	case js.OpenParenToken:
		return l.followsStatementKeyword()
	case js.OpenBracketToken, js.StringToken, js.TemplateToken, js.TemplateStartToken, js.RegExpToken, js.PrivateIdentifierToken,
		js.IncrToken, js.DecrToken, js.ThisToken, js.NullToken, js.TrueToken, js.FalseToken:
		return false
	case js.OfToken:
		return l.opening.kind == js.OpenParenToken && l.recent[1].kind != js.ErrorToken && !js.IsPunctuator(l.recent[1].kind)
	default:
		return !js.IsIdentifier(kind) && !js.IsNumeric(kind)
	}
}
