package stacktrace

import (
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// parseRuby reads what Exception#full_message prints, where the first frame of each exception is
// followed by "message (Type)", or the lines of a bare backtrace.
func parseRuby(lines []string) (string, []event.Exception) {
	var c chain
	for i, line := range lines {
		frame, message, ok := rubyFrame(trim(line))
		if !ok {
			continue
		}
		if message != "" {
			c.start(rubyHeading(message, lines[i+1:]))
		} else if len(c) == 0 {
			c.start(rubyTitle(join(lines[:i])))
		}
		addCaller(c.last(), frame)
	}
	return "ruby", c.callersFirst().oldestFirst()
}

// rubyHeading reads a message, whose further lines follow the type.
func rubyHeading(message string, following []string) event.Exception {
	end := 0
	for end < len(following) && !isRubyFrame(trim(following[end])) {
		end++
	}
	var exception event.Exception
	if text, name, ok := cutLast(message, " ("); ok && strings.HasSuffix(name, ")") && isRubyClass(name[:len(name)-1]) {
		exception.Type, message = name[:len(name)-1], text
	} else if isRubyClass(message) {
		exception.Type, message = message, ""
	}
	exception.Value = trim(message + "\n" + strings.Join(following[:end], "\n"))
	return exception
}

// rubyTitle reads the "Type (message):" of Rails, or "Type: message".
func rubyTitle(text string) event.Exception {
	if name, message, ok := strings.Cut(text, " ("); ok && isRubyClass(name) {
		return event.Exception{Type: name, Value: strings.TrimSuffix(strings.TrimSuffix(message, ":"), ")")}
	}
	if name, message, ok := strings.Cut(text, ": "); ok && isRubyClass(name) {
		return event.Exception{Type: name, Value: message}
	}
	return event.Exception{Value: text}
}

func isRubyClass(name string) bool {
	return name != "" && 'A' <= name[0] && name[0] <= 'Z' && isTypeName(strings.ReplaceAll(name, "::", ""))
}

func isRubyFrame(line string) bool {
	_, _, ok := rubyFrame(line)
	return ok
}

// rubyFrame reads "from app/cart.rb:12:in 'Cart#add'", and any message after it.
func rubyFrame(line string) (frame event.StackFrame, message string, ok bool) {
	place, rest, _ := strings.Cut(strings.TrimPrefix(line, "from "), ":in ")
	if rest == "" || rest[0] != '`' && rest[0] != '\'' {
		return frame, "", false
	}
	path, n, numbered := cutNumber(place)
	function, message, closed := strings.Cut(rest[1:], "'")
	return located(function, path, n), strings.TrimPrefix(message, ": "), numbered && closed
}
