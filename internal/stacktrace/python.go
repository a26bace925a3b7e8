package stacktrace

import (
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// parsePython reads tracebacks. The members of an exception group come before it, as causes do.
func parsePython(lines []string) (string, []event.Exception) {
	// A group is drawn in a box, with a box for each member that is indented further.
	const memberIndent = 4
	var c chain
	group := 0 // where the outermost group is in c
	for len(lines) > 0 {
		end := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(trim(line), "+-") && strings.HasSuffix(line, "-----") })
		if end < 0 {
			end = len(lines)
		}
		if isMember := len(c) > 0 && indent(lines[0]) >= memberIndent; isMember {
			members := tracebacks(nil, unboxed(lines[:end]))
			members = members[:min(len(members), maxChain-len(c))]
			c, group = slices.Insert(c, group, members...), group+len(members)
		} else {
			c = tracebacks(c, unboxed(lines[:end]))
			group = len(c) - 1
		}
		lines = lines[min(end+1, len(lines)):]
	}
	return "python", c
}

// unboxed takes the left side of a box off lines, in place.
func unboxed(lines []string) []string {
	inBox := false
	for i, line := range lines {
		text := trim(line)
		inBox = inBox && text != "" || strings.HasPrefix(text, "+ Exception Group") || i == 0 && strings.HasPrefix(text, "|")
		if inBox && (text == "|" || strings.HasPrefix(text, "| ")) {
			lines[i] = text[min(2, len(text)):]
		}
	}
	return lines
}

// tracebacks adds a chain of exceptions, each of which is its frames and then its type and message.
func tracebacks(c chain, lines []string) chain {
	for len(lines) > 0 {
		end := slices.IndexFunc(lines, joinsTracebacks)
		if end < 0 {
			end = len(lines)
		}
		if exception := traceback(lines[:end]); exception.Type != "" || len(exception.Frames) > 0 {
			c.start(exception)
		}
		lines = lines[min(end+1, len(lines)):]
	}
	return c
}

func joinsTracebacks(line string) bool {
	line = trim(line)
	return line == "During handling of the above exception, another exception occurred:" ||
		line == "The above exception was the direct cause of the following exception:"
}

func traceback(lines []string) event.Exception {
	var frames []event.StackFrame
	margin, end := 0, 0 // how far frames are indented, and the line after the last
	for i, line := range lines {
		frame, ok := pythonFrame(trim(line))
		switch {
		case ok:
			if len(frames) == 2*maxFrames {
				frames = slices.Delete(frames, 0, maxFrames)
			}
			if margin = indent(line); i+1 < len(lines) && indent(lines[i+1]) > margin {
				frame.Source = trim(lines[i+1])
			}
			frames = append(frames, frame)
		case frames == nil:
			continue
		case indent(line) < max(margin, 1):
			return raised(lines[i:], frames)
		}
		end = i + 1
	}
	return raised(lines[end:], frames)
}

func raised(lines []string, frames []event.StackFrame) event.Exception {
	exception := qualified(heading(join(lines)))
	exception.Frames = frames[max(0, len(frames)-maxFrames):]
	return exception
}

// pythonFrame reads `File "app.py", line 3, in pay`. That of a syntax error names no function.
func pythonFrame(line string) (event.StackFrame, bool) {
	rest, ok := strings.CutPrefix(line, `File "`)
	if !ok {
		return event.StackFrame{}, false
	}
	path, rest, _ := strings.Cut(rest, `", line `)
	digits, function, _ := strings.Cut(rest, ", in ")
	n, ok := number(digits)
	return located(function, path, n), ok
}
