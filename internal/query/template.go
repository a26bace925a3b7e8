package query

import (
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/patterns"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Each character of a message's head may have become a placeholder.
const maxTemplateLength = 4 * patterns.HeadLength

// The spaces keep it apart from pattern:x, which is an attribute, and from pattern=x, which is text.
var templateStart = regexp.MustCompile(`^pattern\s+([=!])=\s+`)

// TemplateSearch returns the search for the messages that fit a template and none of the excluded ones.
func TemplateSearch(template string, excluded ...string) string {
	search := "pattern == " + quote(template)
	for _, other := range excluded {
		search += " pattern != " + quote(other)
	}
	return search
}

// template reads pattern == "…" or pattern != "…".
func (p *parser) template() (Node, error) {
	opening := templateStart.FindStringSubmatch(p.text[p.at:])
	p.at += len(opening[0])
	start := p.at
	if !p.sees(`"`) {
		return nil, p.errorAt(start, `put the pattern in quotes, as in pattern == "user <*> logged in"`)
	}
	source, closed := p.quoted(false)
	switch {
	case !closed:
		return nil, p.errorAt(start, "this quote is never closed")
	case utf8.RuneCountInString(source) > maxTemplateLength:
		return nil, p.errorAt(start, "a pattern may have at most %d characters; end it with <...>", maxTemplateLength)
	}
	var node Node = &Term{Field: MessageField, Operator: Fits, Value: source, template: patterns.Parse(source)}
	if opening[1] == "!" {
		node = Not{node}
	}
	return node, p.count(start)
}

// templateCondition never reads the variables. A row without rare text is decided by the dictionary of
// skeletons, and the others are narrowed by clues before their shapes are joined.
func (b *Builder) templateCondition(t *patterns.Template) string {
	fits := func(shape string) string {
		head := fmt.Sprintf(`concat(' ', replaceAll(replaceRegexpAll(leftUTF8(%s, %d), %s, ' '), '\x03', ''))`, shape, patterns.HeadLength, b.Text(patterns.BlankPattern))
		return b.textMatches(head, RegexpFlags+t.Regexp())
	}
	var clues []clue
	for i, literal := range t.Literals() {
		clues = append(clues, textClues(string(literal), i == 0, false)...)
	}
	// The end of the head may cut the last word short.
	if len(clues) > 0 {
		clues[len(clues)-1].whole = false
	}
	var conditions []string
	for _, c := range longest(clues) {
		conditions = append(conditions, b.shapeHasClue(c))
	}
	exact := anyOf(allOf("rare_text = ''", fits(schema.Skeleton.Name)), allOf("rare_text != ''", fits(schema.WholeSkeletonSQL)))
	return allOf(append(conditions, exact)...)
}
