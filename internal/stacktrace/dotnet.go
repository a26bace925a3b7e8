package stacktrace

import (
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// parseDotnet reads what Exception.ToString prints: the headings from the outermost exception
// inwards, and then their stacks from the innermost outwards.
func parseDotnet(lines []string) (string, []event.Exception) {
	var open, done chain // open have frames still to come
	title := 0           // where the headings that are being read start, or -1
	aggregate := -1      // where in done the exception is whose further members are being read
	closeDownTo := func(count int) {
		for ; len(open) > count; open = open[:len(open)-1] {
			if aggregate < 0 {
				done.start(*open.last())
			} else if len(done) < maxChain {
				done = slices.Insert(done, aggregate, *open.last())
				aggregate++
			}
		}
	}
	finishHeadings := func(end int) {
		if title < 0 {
			return
		}
		if title == 0 && !strings.HasPrefix(lines[0], "Unhandled exception. ") {
			title = end - len(withoutLogLine(lines[:end]))
		}
		for text := range strings.SplitSeq(strings.TrimPrefix(join(lines[title:end]), "---> "), " ---> ") {
			open.start(dotnetHeading(text))
		}
		title = -1
	}
	for i, line := range lines {
		text := strings.TrimSuffix(trim(line), "<---")
		switch {
		case strings.HasPrefix(text, "at "):
			if frame, ok := dotnetFrame(text[len("at "):]); ok {
				finishHeadings(i)
				addCaller(open.last(), frame)
			}
		case strings.HasPrefix(text, "--- End of inner exception"):
			finishHeadings(i)
			closeDownTo(max(len(open)-1, 1))
		case strings.HasPrefix(text, "---> (Inner Exception #"):
			finishHeadings(i)
			closeDownTo(0)
			title, aggregate = i, max(len(done)-1, 0)
		}
	}
	finishHeadings(len(lines))
	closeDownTo(0)
	return "csharp", done.callersFirst()
}

func dotnetHeading(text string) event.Exception {
	text = strings.TrimSuffix(trim(text), "<---")
	if strings.HasPrefix(text, "(Inner Exception #") {
		_, text, _ = strings.Cut(text, ") ")
	}
	text, unhandled := strings.CutPrefix(text, "Unhandled exception. ")
	// Some put a code after the type: "System.Net.Sockets.SocketException (111): Connection refused".
	if name, rest, ok := strings.Cut(text, " ("); ok && isTypeName(name) {
		if code, message, ok := strings.Cut(rest, "): "); ok && len(code) < 24 {
			text = name + ": " + message
		}
	}
	exception := heading(text)
	exception.Unhandled = unhandled
	return exception
}

// dotnetFrame reads "Shop.Cart.Add(String sku) in /src/Cart.cs:line 12".
func dotnetFrame(call string) (event.StackFrame, bool) {
	name, rest, _ := strings.Cut(call, "(")
	name = strings.TrimSuffix(name, " ") // Mono has a space there
	if !strings.Contains(rest, ")") || strings.Contains(name, " ") || !strings.Contains(name, ".") && !strings.HasPrefix(name, "lambda_method") {
		return event.StackFrame{}, false
	}
	frame := event.StackFrame{Function: name}
	if _, place, ok := strings.Cut(rest, " in "); ok && !strings.HasPrefix(place, "<") {
		path, digits, _ := cutLast(place, ":")
		if line, ok := number(strings.TrimPrefix(digits, "line ")); ok {
			frame = located(name, path, line)
		}
	}
	if class, method, ok := cutLast(name, "."); ok {
		if class, ok = strings.CutSuffix(class, "."); ok { // "Cart..ctor"
			method = name[len(class)+1:]
		}
		frame.Module, frame.Function = class, method
	}
	return frame, true
}
