package stacktrace

import (
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// parsePHP reads a Throwable as PHP prints it, oldest first. A numbered line has the function that
// was called and the place that called it, so a frame is a function with the place of the line before.
func parsePHP(lines []string) (string, []event.Exception) {
	var c chain
	var place event.StackFrame
	text := 0 // where the lines since the last call start
	for i, line := range lines {
		call, ok := phpCall(trim(line))
		if !ok {
			continue
		}
		if len(c) == 0 || strings.HasPrefix(trim(line), "#0 ") {
			var exception event.Exception
			exception, place = phpHeading(lines[text:i])
			c.start(exception)
		}
		place.Function = call.Function
		addCaller(c.last(), place)
		place, text = call, i+1
	}
	return "php", c.callersFirst()
}

// phpHeading reads "RuntimeException: no stock in /app/Cart.php:12" and "Stack trace:".
func phpHeading(lines []string) (exception event.Exception, place event.StackFrame) {
	text := strings.TrimPrefix(trim(strings.TrimSuffix(join(lines), "Stack trace:")), "Next ")
	before, after, uncaught := strings.Cut(text, "Uncaught ")
	if uncaught = uncaught && (before == "" || strings.Contains(before, "Fatal error:")); uncaught {
		text = after
	}
	if message, where, ok := cutLast(text, " in "); ok {
		if path, line, ok := cutNumber(where); ok {
			text, place = message, located("", path, line)
		}
	}
	exception = heading(text)
	exception.Unhandled = uncaught
	return exception, place
}

// phpCall reads "#0 /app/index.php(7): App\Cart->add('x')", "#1 [internal function]: pay()" or "#2 {main}".
func phpCall(line string) (event.StackFrame, bool) {
	if !strings.HasPrefix(line, "#") {
		return event.StackFrame{}, false
	}
	digits, rest, _ := strings.Cut(line[1:], " ")
	if _, ok := number(digits); !ok {
		return event.StackFrame{}, false
	}
	if rest == "{main}" {
		return event.StackFrame{Function: rest}, true
	}
	if call, ok := strings.CutPrefix(rest, "[internal function]: "); ok {
		return event.StackFrame{Function: phpFunction(call)}, true
	}
	place, call, called := strings.Cut(rest, "): ")
	path, digits, _ := cutLast(place, "(")
	n, ok := number(digits)
	return located(phpFunction(call), path, n), ok && called && strings.Contains(path, ".")
}

// phpFunction drops the arguments of a call. Since PHP 8.4 a closure is "{closure:Cart::add():12}".
func phpFunction(call string) string {
	name, _, _ := strings.Cut(call, "(")
	if before, _, ok := strings.Cut(name, "{closure"); ok {
		name = before + "{closure}"
	}
	return strings.Replace(name, "->", "::", 1)
}
