package stacktrace

import (
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// parseJava reads what Throwable.printStackTrace and Logback print, and OpenTelemetry's PHP SDK
// after them. Suppressed exceptions are not causes, and are left out with their own.
func parseJava(lines []string) (string, []event.Exception) {
	var c chain
	platform := "java"
	title := 0         // where the heading that is being read starts, or -1
	suppressed := -1   // the indent of the suppressed exception that is being skipped
	inherited := false // a second "... 1 more" would let a short text repeat a long frame
	finishHeading := func(end int) {
		if title == 0 && !strings.HasPrefix(lines[0], "Exception in thread ") {
			title = end - len(withoutLogLine(lines[:end]))
		}
		if title >= 0 {
			c.start(javaHeading(lines[title:end]))
			title = -1
		}
	}
	for i, line := range lines {
		text := trim(line)
		switch {
		case strings.HasPrefix(text, "Caused by: ") && (suppressed < 0 || indent(line) < suppressed):
			finishHeading(i)
			title, suppressed, inherited = i, -1, false
		case suppressed >= 0:
		case strings.HasPrefix(text, "Suppressed: "):
			finishHeading(i)
			suppressed = max(indent(line), 1)
		case strings.HasPrefix(text, "at "):
			if frame, ok := javaFrame(text[len("at "):]); ok {
				finishHeading(i)
				if strings.HasSuffix(frame.Filename, ".php") {
					platform = "php"
				}
				addCaller(c.last(), frame)
			}
		case strings.HasPrefix(text, "... "):
			digits, _, _ := strings.Cut(text[len("... "):], " ")
			if count, ok := number(digits); ok && !inherited {
				finishHeading(i)
				c.inherit(count)
				inherited = true
			}
		}
	}
	finishHeading(len(lines))
	return platform, c.callersFirst().oldestFirst()
}

// inherit gives the last exception the outermost frames of the one that it caused, as "... 12 more" says.
func (c chain) inherit(count int) {
	if len(c) < 2 {
		return
	}
	// Of a stack that was cut, the outermost frames are gone.
	if frames := c[len(c)-2].Frames; count <= len(frames) && len(frames) < maxFrames {
		for _, frame := range frames[len(frames)-count:] {
			addCaller(&c[len(c)-1], frame)
		}
	}
}

func javaHeading(lines []string) event.Exception {
	text := strings.TrimPrefix(join(lines), "Caused by: ")
	thread, uncaught := strings.CutPrefix(text, `Exception in thread "`)
	if uncaught {
		_, text, _ = strings.Cut(thread, `" `)
	}
	exception := qualified(heading(text))
	exception.Unhandled = uncaught
	return exception
}

// javaFrame reads "loader/module@1.0/com.shop.Cart.add(Cart.java:12) ~[shop.jar:1.0]".
func javaFrame(call string) (event.StackFrame, bool) {
	name, rest, _ := strings.Cut(call, "(")
	place, rest, closed := strings.Cut(rest, ")")
	if !closed || name == "" || strings.HasSuffix(name, " ") || strings.HasPrefix(rest, " in ") {
		return event.StackFrame{}, false
	}
	file, line, numbered := cutNumber(place)
	switch {
	case file == "Native Method", file == "Unknown Source", file == "<generated>":
		file = ""
	case strings.Contains(file, " "), !numbered && !strings.Contains(file, ".") && file != "SourceFile":
		return event.StackFrame{}, false
	}
	frame := event.StackFrame{Function: name, Filename: file, Line: line}
	if class, method, ok := cutLast(name, "."); ok {
		class, _, _ = strings.Cut(class, "/0x") // the address of a hidden class
		frame.Module, frame.Function = class[strings.LastIndexByte(class, '/')+1:], method
	}
	return frame, true
}
