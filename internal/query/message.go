package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/skeleton"
)

// Each clue costs a pass over the rows that are left, and the two longest leave very few.
const maxClues = 2

// storedNonWord is nonWord for stored text next to an ASCII letter, where skeleton has marked each break.
const storedNonWord = `[\x00\x03-/:-@\[-\x60{-\x7f]`

// messageCondition narrows by clues, which a dictionary and an index answer, and joins the message
// again only for the rows that those leave in doubt.
func (b *Builder) messageCondition(t *Term) string {
	switch {
	case b.table.Bodies != nil:
		return b.bodyCondition(t)
	case t.Operator == Exists:
		return b.table.HasMessageSQL()
	case t.pattern == nil:
		return not(b.table.HasMessageSQL())
	case b.table.Words != nil:
		return b.wordsCondition(t)
	}
	clues := t.clues()
	if len(clues) == 1 && t.findsWords() && t.isJust(clues[0]) {
		return b.hasClue(clues[0])
	}
	check := b.exactCheck(t, clues)
	var conditions []string
	for _, c := range longest(clues) {
		conditions = append(conditions, b.hasClue(c))
	}
	return allOf(append(conditions, check)...)
}

// wordsCondition searches the columns that stand for a message, nearly all of which are dictionaries.
func (b *Builder) wordsCondition(t *Term) string {
	var conditions []string
	for _, c := range longest(t.clues()) {
		conditions = append(conditions, b.hasClue(c))
	}
	return allOf(append(conditions, b.wholeCheck(t))...)
}

func longest(clues []clue) []clue {
	slices.SortStableFunc(clues, func(a, b clue) int { return len(b.text) - len(a.text) })
	return clues[:min(len(clues), maxClues)]
}

// isJust reports whether the term is word or *substring* and no more.
func (t *Term) isJust(c clue) bool {
	typed := strings.Join(t.pieces(), "*")
	return isASCII(typed) && (c.whole && strings.EqualFold(typed, c.text) || len(t.Pieces) == 3 && strings.EqualFold(typed, "*"+c.text+"*"))
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < ' ' })
}

func (c clue) mayBeInVariables() bool {
	if c.whole {
		return skeleton.IsVariable([]byte(c.text))
	}
	return !skeleton.NeverInVariable([]byte(c.text))
}

func (b *Builder) hasClue(c clue) string {
	switch {
	case b.table.Words != nil:
		var places []string
		for _, column := range b.table.Words {
			places = append(places, fmt.Sprintf("positionCaseInsensitive(%s, %s) > 0", column.Name, b.Text(c.text)))
		}
		return anyOf(places...)
	case !c.mayBeInVariables():
		return b.shapeHasClue(c)
	case c.whole:
		return fmt.Sprintf("hasTokenCaseInsensitive(variables, %s)", b.Text(c.text))
	}
	return anyOf(b.shapeHasClue(c), fmt.Sprintf("positionCaseInsensitive(variables, %s) > 0", b.Text(c.text)))
}

// shapeHasClue looks in all of the message but its variables.
func (b *Builder) shapeHasClue(c clue) string {
	text := b.Text(c.text)
	if c.whole {
		return fmt.Sprintf("(hasTokenCaseInsensitive(skeleton, %[1]s) OR hasToken(lower(rare_text), %[1]s))", text)
	}
	return anyOf(fmt.Sprintf("positionCaseInsensitive(skeleton, %s) > 0", text), "lower(rare_text) LIKE "+b.Text("%"+c.text+"%"))
}

// exactCheck decides a term. ASCII words are checked on text that still has its break marks, which spares
// compiling Unicode's classes for each block, and without the variables if they cannot touch one.
func (b *Builder) exactCheck(t *Term, clues []clue) string {
	if !t.findsWords() || !isASCII(strings.Join(t.pieces(), "")) {
		return b.wholeCheck(t)
	}
	pattern := wordsPattern(t.pieces(), storedNonWord)
	if slices.ContainsFunc(clues, clue.mayBeInVariables) {
		return b.textMatches(schema.MarkedMessageSQL, pattern)
	}
	return b.textMatches(schema.WholeSkeletonSQL, pattern)
}

// wholeCheck decides a term on the message as it was sent.
func (b *Builder) wholeCheck(t *Term) string {
	message := b.table.MessageSQL()
	if t.findsWords() {
		message = fmt.Sprintf(`replaceRegexpAll(%s, %s, '\\0\x03')`, message, b.Text(skeleton.ColourPattern))
	}
	return b.textMatches(message, t.pattern.String())
}
