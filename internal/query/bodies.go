package query

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/skeleton"
)

// What a Builder refuses.
var (
	ErrBodiesHidden   = errors.New("bare words search the requests and responses of calls, which viewers may not see; name a field, as in model:gpt-5")
	ErrBodiesNotField = errors.New("the requests and responses of calls can only be searched for words; they are no field to compare, group or sort by")
)

// A body may be that of an echo. A part that came alone has its own time, until a little after its call's end.
const (
	bodyLead = schema.MaxEchoDistance
	bodyLag  = time.Hour
)

// FromBodies returns the FROM and WHERE clauses for those bodies of the calls in scope that the reader may see.
func (b *Builder) FromBodies(conditions ...string) string {
	lock := b.scope.lock
	if !lock.Bodies {
		b.err = ErrBodiesHidden
	}
	conditions = append(conditions, b.inProject(), b.between(max(b.scope.from-int64(bodyLead), b.scope.bodiesKept), b.scope.to+int64(bodyLag)))
	for _, services := range [][]string{lock.Services, lock.BodyServices} {
		if services != nil {
			conditions = append(conditions, "service IN "+b.Texts(services))
		}
	}
	return fmt.Sprintf("FROM %s WHERE %s", b.table.Bodies.Name, allOf(conditions...))
}

// ifBodiesOpen is a text in the calls whose bodies the reader may see, and empty in the others.
func (b *Builder) ifBodiesOpen(text string) string {
	switch lock := b.scope.lock; {
	case !lock.Bodies:
		return "materialize('')"
	case lock.BodyServices != nil:
		return fmt.Sprintf("if(service IN %s, %s, '')", b.Texts(lock.BodyServices), text)
	}
	return text
}

// bodyCondition finds the calls that have a matching body, or whose echo has.
func (b *Builder) bodyCondition(t *Term) string {
	if t.Operator == Is && t.pattern == nil {
		return not(b.bodyCondition(&Term{Operator: Exists}))
	}
	return fmt.Sprintf("%s IN (SELECT reinterpretAsUInt128(arrayJoin([id, twin])) FROM (SELECT id, twin %s) AS echoes RIGHT JOIN (SELECT id %s) AS said USING id)",
		unindexedID, b.FromEchoes(), b.FromBodies(b.saidCondition(t)))
}

func (b *Builder) saidCondition(t *Term) string {
	switch t.Operator {
	case Exists:
		return always
	case Matches:
		return b.textMatches(`replaceAll(said, '\x03', '')`, "(?i)"+t.Value)
	}
	var pieces []string
	for _, piece := range t.pieces() {
		pieces = append(pieces, string(skeleton.AppendFolded(nil, []byte(piece))))
	}
	clues := foldedClues(pieces)
	var conditions []string
	for _, c := range longest(slices.Clone(clues)) {
		if c.whole {
			conditions = append(conditions, fmt.Sprintf("hasToken(said, %s)", b.Text(c.text)))
		} else {
			conditions = append(conditions, "said LIKE "+b.Text("%"+c.text+"%"))
		}
	}
	if typed := strings.Join(pieces, "*"); len(clues) == 1 && (typed == clues[0].text || len(pieces) == 3 && typed == "*"+clues[0].text+"*") {
		return conditions[0]
	}
	longestPiece := slices.MaxFunc(pieces, func(a, b string) int { return len(a) - len(b) })
	return allOf(append(conditions, fmt.Sprintf("position(said, %s) > 0", b.Text(longestPiece)), b.textMatches("said", foldedPattern(pieces)))...)
}

func inFoldedWord(c byte) bool { return c >= utf8.RuneSelf || skeleton.InToken(c) }

// foldedClues returns the tokens of folded pieces, between each two of which is a star.
func foldedClues(pieces []string) (found []clue) {
	for i, piece := range pieces {
		for end := 0; end < len(piece); end++ {
			start := end
			for end < len(piece) && inFoldedWord(piece[end]) {
				end++
			}
			if start < end {
				found = append(found, clue{piece[start:end], (start > 0 || i == 0) && (end < len(piece) || i == len(pieces)-1)})
			}
		}
	}
	return found
}

// foldedPattern is wordsPattern for folded text.
func foldedPattern(pieces []string) string {
	source := joinMapped(slices.DeleteFunc(slices.Clone(pieces), func(piece string) bool { return piece == "" }), regexp.QuoteMeta, `\S*`)
	if first := pieces[0]; first != "" && inFoldedWord(first[0]) {
		source = `(?:^|` + storedNonWord + `)` + source
	}
	if last := pieces[len(pieces)-1]; last != "" && inFoldedWord(last[len(last)-1]) {
		source += `(?:$|` + storedNonWord + `)`
	}
	return source
}
