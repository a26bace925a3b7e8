package stacktrace

import (
	"strconv"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

func trim(text string) string { return strings.TrimSpace(text) }

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func join(lines []string) string { return trim(strings.Join(lines, "\n")) }

// cutLast is strings.Cut at the last separator.
func cutLast(text, separator string) (before, after string, found bool) {
	i := strings.LastIndex(text, separator)
	if i < 0 {
		return text, "", false
	}
	return text[:i], text[i+len(separator):], true
}

// number reads a line or column number.
func number(text string) (int, bool) {
	if text == "" || len(text) > 9 || strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' }) {
		return 0, false
	}
	n, err := strconv.Atoi(text)
	return n, err == nil
}

// cutNumber takes ":12" off the end of text.
func cutNumber(text string) (rest string, n int, ok bool) {
	rest, digits, found := cutLast(text, ":")
	if n, ok = number(digits); !found || !ok {
		return text, 0, false
	}
	return rest, n, true
}

// located returns a frame in the file at path.
func located(function, path string, line int) event.StackFrame {
	return event.StackFrame{Function: function, Filename: path, Path: path, Line: line}
}

// heading reads "Type: message" or "Type". Other text is a message without a type.
func heading(text string) event.Exception {
	text = trim(text)
	end := strings.IndexAny(text, " \n")
	if end < 0 {
		end = len(text)
	}
	name, colon := strings.CutSuffix(text[:end], ":")
	if !isTypeName(name) || !colon && end < len(text) && text[end] == ' ' {
		return event.Exception{Value: text}
	}
	return event.Exception{Type: name, Value: trim(text[end:])}
}

// withoutLogLine drops what a logger wrote above the heading of an exception.
func withoutLogLine(lines []string) []string {
	for i, line := range lines {
		name, _, _ := strings.Cut(trim(line), ":")
		if isTypeName(name) && (strings.HasSuffix(name, "Exception") || strings.HasSuffix(name, "Error") || i == 0 && strings.Contains(name, ".")) {
			return lines[i:]
		}
	}
	return lines
}

func isTypeName(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && !strings.ContainsAny(name, " :/\"'(){}=")
}

// qualified moves the package of a type such as java.io.IOException to Module.
func qualified(exception event.Exception) event.Exception {
	if module, name, ok := cutLast(exception.Type, "."); ok && name != "" {
		exception.Module, exception.Type = module, name
	}
	return exception
}
