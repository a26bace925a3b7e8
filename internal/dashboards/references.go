package dashboards

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The browser puts values in the place of variables. A parser here gets stand-ins of the same length, so that the
// column of a mistake is the author's.

const (
	referencePattern = `\$(?:[A-Za-z_]\w*|\{[A-Za-z_]\w*\})`
	quotedPattern    = `"(?:\\.|[^"\\])*"`
)

var (
	reference = regexp.MustCompile(referencePattern)
	labelList = regexp.MustCompile(`(?i)\b(?:by|without|on|ignoring|group_left|group_right)\s*\([^)]*\)`)

	// Their groups are references that cannot be meant as text. Their other choices pass over quotes, comments, a
	// dollar sign within a word, and a field such as $set:.
	searchUse = regexp.MustCompile(`(?s)` + quotedPattern + `|[^\s:(<>=\["$-]+\$|\$[\w.]+:|(` + referencePattern + `)`)
	promQLUse = regexp.MustCompile(`(?s)[=~]\s*"(` + referencePattern + `)"|(` + referencePattern + `)|` + quotedPattern + `|'(?:\\.|[^'\\])*'|` + "`[^`]*`" + `|#[^\n]*`)

	// What every dashboard has, and what its PromQL has besides.
	ownVariables = []string{"env"}
	ownLengths   = []string{"__interval", "__rate_interval", "__range"}
)

func (c *checker) knows(reference string) bool {
	return slices.Contains(c.variables, strings.Trim(reference, "${}"))
}

// checkDeclared refuses a mistyped variable, which would otherwise match nothing without a word.
func (c *checker) checkDeclared(use *regexp.Regexp, text, advice string) error {
	for _, match := range use.FindAllStringSubmatch(text, -1) {
		if used := cmp.Or(match[1:]...); used != "" && !c.knows(used) {
			return fmt.Errorf("%s is not a variable of this dashboard%s", used, advice)
		}
	}
	return nil
}

func (c *checker) withNumbers(text string) string { return c.standIn(text, "0", "1") }

func (c *checker) withNames(text string) string { return c.standIn(text, "x", "x") }

func (c *checker) standIn(text, padding, last string) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		if !c.knows(found) {
			return found
		}
		return strings.Repeat(padding, len(found)-1) + last
	})
}
