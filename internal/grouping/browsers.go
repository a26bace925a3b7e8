package grouping

import "strings"

// engineMessage rewords a TypeError or ReferenceError that a JavaScript engine raised, so that it
// is the same in every browser and every build.
func engineMessage(message string) string {
	if name, ok := strings.CutPrefix(message, "Can't find variable: "); ok { // Safari's
		message = name + " is not defined"
	}
	subject, complaint, _ := strings.Cut(message, " is ")
	isCode := complaint != "" && (!strings.Contains(subject, " ") || subject[0] == '(')
	switch {
	case hasAnyPrefix(message, "Cannot read propert", "Cannot destructure property", "Right side of assignment cannot be destructured",
		"Cannot set properties of", "can't access property", "null is not an object", "undefined is not an object"),
		isCode && isAny(complaint, "null", "undefined"):
		return "a property of null or undefined"
	case !isCode:
		return message
	}
	// A minifier names variables anew in each build, and source maps do not reach into messages.
	name := afterLast(strings.TrimRight(subject, "(.)"), ".( ")
	if len(name) <= 2 {
		name = placeholder
	}
	complaint, _, _ = strings.Cut(complaint, ". (In ") // Safari's
	return name + " is " + complaint
}
