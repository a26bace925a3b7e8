package sentry

import (
	"fmt"
	"strings"

	"github.com/plimsoll/plimsoll/internal/grouping"
)

// fillFingerprint fills in the variables that stand for what a Fault does not have. Package grouping knows the rest.
func (d *decoder) fillFingerprint(parts []string, level []byte) {
	// Each is looked for among all the fields. Sentry cuts tags to 200 characters too.
	const maxVariables, maxCharacters = 32, 200
	filled := 0
	for i := 0; i < len(parts) && filled < maxVariables; i++ {
		name, content := grouping.VariableIn(parts[i]), level
		if tag, isTag := strings.CutPrefix(name, "tags."); isTag || name == "logger" {
			content = d.text(tag)
		} else if name != "level" {
			continue
		}
		parts[i], filled = fmt.Sprintf("%s=%.*s", name, maxCharacters, content), filled+1
	}
}
