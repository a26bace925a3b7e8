package control

import (
	"strings"
	"unicode"

	"github.com/plimsoll/plimsoll/internal/skeleton"
)

// IssueFilter is a condition on issues. A search combines them freely, so this SQL cannot be generated.
type IssueFilter struct {
	sql    string // with a ? for each value
	values []any
}

func filter(sql string, values ...any) IssueFilter { return IssueFilter{sql, values} }

// The filters that take no value.
var (
	IsRegressed = filter("regressed")
	IsUnhandled = filter("unhandled")
)

// AllOf matches every issue if it is given no filter.
func AllOf(filters ...IssueFilter) IssueFilter { return joinFilters(filters, " AND ", "TRUE") }

// AnyOf matches no issue if it is given no filter.
func AnyOf(filters ...IssueFilter) IssueFilter { return joinFilters(filters, " OR ", "FALSE") }

// Not matches the other issues.
func (f IssueFilter) Not() IssueFilter { return IssueFilter{"NOT (" + f.sql + ")", f.values} }

func joinFilters(filters []IssueFilter, operator, neutral string) (joined IssueFilter) {
	if len(filters) == 0 {
		return filter(neutral)
	}
	parts := make([]string, len(filters))
	for i, f := range filters {
		parts[i], joined.values = f.sql, append(joined.values, f.values...)
	}
	joined.sql = "(" + strings.Join(parts, operator) + ")"
	return joined
}

// HasStatus matches the issues with a status.
func HasStatus(status IssueStatus) IssueFilter { return filter("status = ?", string(status)) }

// FirstSeenBy matches the issues that had an event at or before a time, in nanoseconds.
func FirstSeenBy(time int64) IssueFilter { return filter("first_seen + 0 <= ?", time) }

// InServices matches the issues of any of some services.
func InServices(services ...string) IssueFilter { return among("service", services) }

// AssignedTo matches the issues of any of some users.
func AssignedTo(users ...UserID) IssueFilter { return among("assignee", users) }

func among[Value any](column string, values []Value) IssueFilter {
	if len(values) == 0 {
		return AnyOf()
	}
	f := filter(column + " IN (?" + strings.Repeat(", ?", len(values)-1) + ")")
	for _, value := range values {
		f.values = append(f.values, value)
	}
	return f
}

// HasWords matches the issues whose title or culprit has a phrase, in any letter case. It may start or end
// within a word only where that end is open.
func HasWords(phrase string, openStart, openEnd bool) IssueFilter {
	words := wordsOf(phrase)
	if openStart {
		words = strings.TrimPrefix(words, " ")
	}
	if openEnd {
		words = strings.TrimSuffix(words, " ")
	}
	return containing("words", words)
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// containing ignores the case of ASCII letters in SQLite, though not in PostgreSQL.
func containing(column, text string) IssueFilter {
	return filter(column+` LIKE ? ESCAPE '\'`, "%"+likeEscaper.Replace(text)+"%")
}

// words is what HasWords searches.
func (h Heading) words() string { return wordsOf(h.Title) + "\n" + wordsOf(h.Culprit) }

// wordsOf puts each word of text between spaces, in lower case. A sign is a word by itself.
func wordsOf(text string) string {
	words, inWord := []rune{}, false
	for _, r := range text {
		continues := skeleton.InWord(r)
		if !unicode.IsSpace(r) && !unicode.IsControl(r) {
			if !inWord || !continues {
				words = append(words, ' ')
			}
			words = append(words, unicode.ToLower(r))
		}
		inWord = continues
	}
	return string(words) + " "
}
