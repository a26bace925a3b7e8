package grouping

import (
	"cmp"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// Enough to tell apart the callers of a shared helper, and few enough that a change far from the
	// fault, such as new middleware, does not matter.
	topFrames = 3
	// Longer cycles of calls than half this are not noticed in a stack that overflowed.
	cycleFrames = 60
)

// useFrames uses the application's frames that are nearest to the fault, and reports whether it has any.
func (k *key) useFrames(language language, frames []event.StackFrame) bool {
	trusted := saysApp(frames)
	used := make([]call, 0, topFrames)
	var anonymous call // the nearest
	for i := range slices.Backward(frames) {
		frame := &frames[i]
		if len(used) == topFrames {
			k.leaveOutFrames(frames[:i+1], "further from the fault than the frames used")
			break
		}
		if !belongsToApp(language, frame, trusted) {
			k.leaveOutFrames(frames[i:i+1], "not the application's code")
			continue
		}
		switch c := callOf(language, frame); {
		case c.generated:
			k.leaveOutFrames(frames[i:i+1], "made by a compiler or a framework")
		case c.function == "":
			anonymous = cmp.Or(anonymous, c)
			k.leaveOutFrames(frames[i:i+1], "anonymous, or named by a minifier")
		case slices.Contains(used, c):
			k.leaveOutFrames(frames[i:i+1], "repeats a frame that is used")
		default:
			used = append(used, c)
			k.useCall(c)
		}
	}
	if len(used) == 0 {
		if anonymous.place == "" {
			return false
		}
		k.useCall(anonymous)
		k.because("no frame of the application has a name")
	}
	k.basis = byStack
	return true
}

// useCycle uses the calls that recur in a stack that overflowed, in an order that does not depend on
// which of them was running. It reports whether there are any.
func (k *key) useCycle(language language, frames []event.StackFrame) bool {
	trusted := saysApp(frames)
	var seen, cycle []call
	for i := max(0, len(frames)-cycleFrames); i < len(frames); i++ {
		c := callOf(language, &frames[i])
		if c.generated || c.function == "" || !belongsToApp(language, &frames[i], trusted) {
			continue
		}
		if slices.Contains(seen, c) {
			cycle = append(cycle, c)
		}
		seen = append(seen, c)
	}
	slices.SortFunc(cycle, func(a, b call) int { return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(a.function, b.function)) })
	cycle = slices.Compact(cycle)
	for _, c := range cycle[:min(len(cycle), topFrames)] {
		k.useCall(c)
		k.because("it recurs until the stack overflows")
		k.basis = byStack
	}
	return len(cycle) > 0
}

func (k *key) useCall(c call) {
	start := len(k.text)
	k.text = append(k.text, c.place...)
	if c.place != "" && c.function != "" {
		k.text = append(k.text, " in "...)
	}
	k.text = append(k.text, c.function...)
	k.seal(framePart, start)
}

func (k *key) leaveOutFrames(frames []event.StackFrame, reason string) {
	if !k.explains {
		return
	}
	for i := range slices.Backward(frames) {
		k.leaveOut(framePart, cmp.Or(frameName(other, &frames[i]), "?"), reason)
	}
}

// saysApp reports whether the sender marked any frame as the application's. One that marks them all
// as a library's has not been told where the application is, and is not believed.
func saysApp(frames []event.StackFrame) bool {
	for i := range slices.Backward(frames) {
		if frames[i].InApp == event.OfApp {
			return true
		}
	}
	return false
}

func reachesApp(language language, frames []event.StackFrame) bool {
	trusted := saysApp(frames)
	for i := range frames {
		if belongsToApp(language, &frames[i], trusted) {
			return true
		}
	}
	return false
}
