package dashboards

import (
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

	// The group of each is a reference that cannot be meant as text. What comes before it passes over quotes, a
	// field such as $set: and comments.
	searchUse = regexp.MustCompile(`(?s)` + quotedPattern + `|[^\s:(<>=\["$-]+\$|\$[\w.]+:|(` + referencePattern + `)`)
	promQLUse = regexp.MustCompile(`(?s)(?:[=~]\s*["']|)(` + referencePattern + `)|` + quotedPattern + `|'(?:\\.|[^'\\])*'|` + "`[^`]*`" + `|#[^\n]*`)

	ownVariables = []string{"__interval", "__rate_interval", "__range", "env"}
)

func (c *checker) knows(reference string) bool {
	name := strings.Trim(reference, "${}")
	return slices.Contains(c.variables, name) || slices.Contains(ownVariables, name)
}

// checkDeclared refuses a mistyped variable, which would otherwise match nothing without a word.
func (c *checker) checkDeclared(use *regexp.Regexp, text, advice string) error {
	for _, match := range use.FindAllStringSubmatch(text, -1) {
		if match[1] != "" && !c.knows(match[1]) {
			return fmt.Errorf("%s is not a variable of this dashboard%s", match[1], advice)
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
