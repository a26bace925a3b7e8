package issues

import (
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/stacktrace"
)

// dropFrames leaves a stack that came as text to be stored as that alone.
func dropFrames(e *event.Error) {
	if len(e.StackText) == 0 {
		return
	}
	for i := range e.Exceptions {
		e.Exceptions[i].Frames = nil
	}
}

// restoreFrames undoes dropFrames.
func restoreFrames(e *event.Error) {
	_, chain := stacktrace.Parse(string(e.StackText))
	for i := range min(len(chain), len(e.Exceptions)) {
		e.Exceptions[i].Frames = chain[i].Frames
	}
}

// messageOf returns what schema.MessageInStack stands for.
func messageOf(fault *event.Fault) string {
	if len(fault.Exceptions) == 0 {
		return ""
	}
	return fault.Exceptions[len(fault.Exceptions)-1].Value
}

// wholeDetails returns all of an error in the shape of a Sentry event.
func wholeDetails(e *event.Error) []byte {
	if len(e.StackText) == 0 {
		return e.WholeDetails()
	}
	return e.SpelledOut()
}
