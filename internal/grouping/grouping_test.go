package grouping

import (
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/event"
)

// frames reads "function|file" or "function|file|module", callers first and divided by " > ".
// One that starts with + is said to be the application's, and with - a library's.
func frames(text string) (stack []event.StackFrame) {
	if text == "" {
		return nil
	}
	for call := range strings.SplitSeq(text, " > ") {
		var frame event.StackFrame
		if said := strings.IndexByte("+-", call[0]); said >= 0 {
			frame.InApp, call = []event.Belonging{event.OfApp, event.OfVendor}[said], call[1:]
		}
		fields := append(strings.Split(call, "|"), "", "")
		frame.Function, frame.Filename, frame.Module = fields[0], fields[1], fields[2]
		stack = append(stack, frame)
	}
	return stack
}

// raise reads "Type: value" and its frames.
func raise(heading, stack string) event.Exception {
	name, value, _ := strings.Cut(heading, ": ")
	return event.Exception{Type: name, Value: value, Frames: frames(stack)}
}

func chain(platform string, exceptions ...event.Exception) *event.Fault {
	return &event.Fault{Platform: platform, Exceptions: exceptions}
}

func thrown(platform, heading, stack string) *event.Fault {
	return chain(platform, raise(heading, stack))
}

// used returns the parts of a fault's fingerprint but its service.
func used(fault *event.Fault) string {
	var parts []string
	for _, part := range Explain("shop", fault).Parts[1:] {
		if part.Used {
			parts = append(parts, part.Value)
		}
	}
	return strings.Join(parts, "; ")
}

func together(t *testing.T, faults ...*event.Fault) {
	t.Helper()
	for _, fault := range faults[1:] {
		if Of("shop", fault).Fingerprint != Of("shop", faults[0]).Fingerprint {
			t.Errorf("two issues:\n%s\n%s", used(faults[0]), used(fault))
		}
	}
}

func apart(t *testing.T, faults ...*event.Fault) {
	t.Helper()
	seen := map[[16]byte]int{}
	for i, fault := range faults {
		fingerprint := Of("shop", fault).Fingerprint
		if earlier, ok := seen[fingerprint]; ok {
			t.Errorf("faults %d and %d are one issue: %s", earlier, i, used(fault))
		}
		seen[fingerprint] = i
	}
}

func TestTypeMessageAndFramesDecide(t *testing.T) {
	const stack = "onClick|app.js > pay|app.js"
	together(t, thrown("javascript", "Error: no invoice 17", stack), thrown("javascript", "Error: no invoice 942", stack))
	together(t, thrown("javascript", "Error: x", stack), thrown("javascript", "Error: x", "onClick|app.js > <anonymous>|app.js > pay|app.js"))
	apart(t,
		thrown("javascript", "Error: disk full", stack),
		thrown("javascript", "Error: bad login", stack),
		thrown("javascript", "RangeError: bad login", stack),
		thrown("javascript", "Error: bad login", "onSubmit|app.js > pay|app.js"),
		thrown("javascript", "Error: bad login", "onClick|app.js > pay|cart.js"),
		thrown("javascript", "Error: bad login", ""))
	if fault := thrown("go", "E: x", ""); Of("shop", fault).Fingerprint == Of("cart", fault).Fingerprint {
		t.Error("two services share an issue")
	}
}
