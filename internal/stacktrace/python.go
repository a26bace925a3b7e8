package stacktrace

import (
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// parsePython reads tracebacks. The members of an exception group come before it, as causes do.
func parsePython(lines []string) (string, []event.Exception) {
	first := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasSuffix(line, "Exception Group Traceback (most recent call last):") || strings.Contains(line, "+-+--")
	})
	if first < 0 {
		return "python", tracebacks(nil, lines)
	}
	// A group is drawn in a box, with a box inside it for each member.
	type box struct{ depth, end int }
	var c chain
	var open []box // groups whose members are being read, and where each is in c
	start := 0
	flush := func(end int) {
		if len(open) == 0 {
			c = tracebacks(c, lines[start:end])
		} else {
			members := tracebacks(nil, lines[start:end])
			members = members[:min(len(members), maxChain-len(c))]
			c = slices.Insert(c, open[len(open)-1].end, members...)
			open[len(open)-1].end += len(members)
		}
		start = end + 1
	}
	for i, line := range lines {
		depth, text := indent(line), trim(line)
		switch {
		case strings.HasPrefix(text, "+-+--"):
			flush(i)
			group := len(c)
			if len(open) > 0 {
				group = open[len(open)-1].end
			}
			open = append(open, box{depth, max(group-1, 0)})
		case strings.HasPrefix(text, "+--"):
			flush(i)
			for len(open) > 1 && open[len(open)-1].depth >= depth {
				open[len(open)-2].end, open = min(open[len(open)-1].end+1, len(c)), open[:len(open)-1]
			}
			if !strings.Contains(text, " ") && len(open) == 1 {
				open = nil
			}
		case text == "|":
			lines[i] = ""
		case strings.HasPrefix(text, "| "), strings.HasPrefix(text, "+ "):
			lines[i] = text[2:]
		}
	}
	flush(len(lines))
	return "python", c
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
