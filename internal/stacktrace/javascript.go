package stacktrace

import (
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// parseJavaScript reads the stacks of V8, Firefox and Safari, and the causes that Node.js prints.
func parseJavaScript(lines []string) (string, []event.Exception) {
	var c chain
	platform := "node"
	text := 0 // where the lines since the last frame start
	for i, line := range lines {
		frame, ok := scriptFrame(trim(line))
		if !ok {
			continue
		}
		if len(c) == 0 {
			c.start(scriptHeading(withoutLogLine(withoutExcerpt(lines[:i]))))
		} else if cause := causeIn(lines[text:i]); cause != nil {
			c.start(scriptHeading(cause))
		}
		if strings.HasPrefix(frame.Path, "http") || !strings.HasPrefix(trim(line), "at ") {
			platform = "javascript"
		}
		addCaller(c.last(), frame)
		text = i + 1
	}
	return platform, c.callersFirst().oldestFirst()
}

// withoutExcerpt drops the line of source, and the carets under it, that Node.js prints as it exits.
func withoutExcerpt(lines []string) []string {
	for i, line := range lines[:min(len(lines), 5)] {
		if text := trim(line); i >= 2 && text != "" && strings.Trim(text, "^") == "" {
			if _, _, ok := cutNumber(lines[i-2]); ok {
				return lines[i+1:]
			}
		}
	}
	return lines
}

// causeIn returns the heading of another error among the lines between two frames, or nil if the
// frames that follow go on with the same error, as those after gRPC's "for call at" do.
func causeIn(lines []string) []string {
	for i, line := range lines {
		text := trim(line)
		if strings.HasPrefix(text, "[errors]: [") {
			return lines[i+1:]
		}
		name, _, _ := strings.Cut(text, ":")
		if withoutCauseLabel(text) != text || isTypeName(name) && strings.HasSuffix(name, "Error") && name[0] < 'a' {
			return lines[i:]
		}
	}
	return nil
}

func withoutCauseLabel(text string) string {
	for _, label := range [...]string{"[cause]: ", "Caused by: ", "caused by: ", "cause: "} {
		text = strings.TrimPrefix(text, label)
	}
	return text
}

func scriptHeading(lines []string) event.Exception {
	text := strings.TrimPrefix(withoutCauseLabel(join(lines)), "Uncaught ")
	// Node.js puts a code after the type: "TypeError [ERR_INVALID_URL]: Invalid URL".
	if name, rest, ok := strings.Cut(text, " ["); ok && isTypeName(name) {
		if code, message, ok := strings.Cut(rest, "]:"); ok && isTypeName(code) {
			return event.Exception{Type: name, Value: trim(message)}
		}
	}
	return heading(text)
}

func scriptFrame(line string) (event.StackFrame, bool) {
	if call, ok := strings.CutPrefix(line, "at "); ok {
		return v8Frame(call)
	}
	return geckoFrame(line)
}

// v8Frame reads "async Cart.add (/app/cart.js:3:9)" or "/app/cart.js:3:9".
func v8Frame(call string) (event.StackFrame, bool) {
	call = strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(call, " {"), ","), "async ")
	function, place, named := strings.Cut(call, " (")
	if strings.Contains(place, ") [0x") { // Mono's
		return event.StackFrame{}, false
	}
	if !named || !strings.HasSuffix(place, ")") {
		return scriptPlace("", call)
	}
	place = place[:len(place)-1]
	if strings.HasPrefix(place, "eval at ") { // "eval at run (/app/a.js:1:2), <anonymous>:3:4"
		_, place, _ = cutLast(place, " (")
		place, _, _ = strings.Cut(place, ")")
	}
	if place == "<anonymous>" || place == "native" || strings.HasPrefix(place, "index ") {
		return located(function, "<anonymous>", 0), true
	}
	return scriptPlace(function, place)
}

// geckoFrame reads "add@https://shop.example/cart.js:3:9", as Firefox and Safari print it.
func geckoFrame(line string) (event.StackFrame, bool) {
	function, place, named := strings.Cut(line, "@")
	if !named || strings.Contains(function, "://") {
		function, place = "", line
	}
	if _, resumed, ok := strings.Cut(function, "*"); ok { // "async*add", "setTimeout handler*add"
		function = resumed
	}
	if strings.Contains(function, " ") && !strings.HasSuffix(function, " code") {
		return event.StackFrame{}, false
	}
	if place == "[native code]" {
		return located(function, place, 0), true
	}
	if script, evaluated, ok := strings.Cut(place, " line "); ok && strings.Contains(evaluated, " > ") {
		digits, _, _ := strings.Cut(evaluated, " ")
		place = script + ":" + digits
	}
	frame, ok := scriptPlace(function, place)
	isScript := strings.Contains(place, "://") || named && strings.HasPrefix(place, "/")
	return frame, ok && isScript && !strings.Contains(place, " ") && (frame.Column > 0 || named && strings.Count(place, "/") > 2)
}

func scriptPlace(function, place string) (event.StackFrame, bool) {
	rest, last, ok := cutNumber(place)
	path, line, hasColumn := cutNumber(rest)
	if !hasColumn {
		return located(function, rest, last), ok && strings.ContainsAny(rest, `/\`)
	}
	frame := located(function, path, line)
	frame.Column = last
	return frame, strings.ContainsAny(path, `/\.<[`) || strings.HasPrefix(path, "node:") || function != ""
}
