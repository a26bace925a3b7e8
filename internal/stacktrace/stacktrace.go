// Package stacktrace reads the stacks that runtimes print as text: those of Go, Python, the JVM,
// JavaScript, .NET, PHP and Ruby.
package stacktrace

import (
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// Only runaway recursion is deeper. The frames nearest to the fault are kept.
	maxFrames = 250
	// Of a longer chain, the exception that was raised and its oldest cause are among those kept.
	maxChain = 32
	// The JVM prints at most 1,024 frames of each exception, and other runtimes far fewer.
	maxLines = 40_000
)

// Parse returns the platform that printed text, as Sentry names it, and its exceptions: the oldest
// cause first, each with its callers first. The chain is nil if text holds no stack. An exception
// has no type or value if the text gives none. The strings may be parts of text.
func Parse(text string) (platform string, chain []event.Exception) {
	lines := split(text)
	for i := range lines {
		if parse := parserAt(lines, i); parse != nil {
			platform, chain = parse(lines)
			break
		}
	}
	if !slices.ContainsFunc(chain, func(e event.Exception) bool { return len(e.Frames) > 0 }) {
		return "", nil
	}
	return platform, chain
}

type parser func(lines []string) (platform string, chain []event.Exception)

// parserAt returns the parser of the one runtime that would print line i, if there is one.
func parserAt(lines []string, i int) parser {
	line := trim(lines[i])
	if call, ok := strings.CutPrefix(line, "at "); ok {
		switch {
		case succeeds(javaFrame(call)):
			return parseJava
		case succeeds(v8Frame(call)):
			return parseJavaScript
		case succeeds(dotnetFrame(call)):
			return parseDotnet
		}
	}
	switch {
	case succeeds(pythonFrame(strings.TrimLeft(line, "| "))):
		return parsePython
	case i > 0 && succeeds(goFrame(lines[i-1], lines[i])):
		return parseGo
	case succeeds(phpCall(line)):
		return parsePHP
	case isRubyFrame(line):
		return parseRuby
	case succeeds(geckoFrame(line)):
		return parseJavaScript
	}
	return nil
}

func succeeds(_ event.StackFrame, ok bool) bool { return ok }

func split(text string) []string {
	lines := make([]string, 0, min(strings.Count(text, "\n")+1, maxLines))
	for line := range strings.Lines(text) {
		if len(lines) == maxLines {
			break
		}
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

// chain collects exceptions and their frames in the order in which they are printed.
type chain []event.Exception

// start adds an exception. In a full chain it takes the place of the last, so both ends are kept.
func (c *chain) start(exception event.Exception) {
	*c = append((*c)[:min(len(*c), maxChain-1)], exception)
}

func (c *chain) last() *event.Exception {
	if len(*c) == 0 {
		c.start(event.Exception{})
	}
	return &(*c)[len(*c)-1]
}

// addCaller adds a frame to an exception that is printed from the fault outwards.
func addCaller(exception *event.Exception, frame event.StackFrame) {
	if exception.Frames == nil {
		exception.Frames = make([]event.StackFrame, 0, 12)
	}
	if len(exception.Frames) < maxFrames {
		exception.Frames = append(exception.Frames, frame)
	}
}

// callersFirst turns round the frames that addCaller added.
func (c chain) callersFirst() chain {
	for i := range c {
		slices.Reverse(c[i].Frames)
	}
	return c
}

// oldestFirst turns round a chain that was printed from the exception that was raised to its causes.
func (c chain) oldestFirst() chain {
	slices.Reverse(c)
	return c
}
