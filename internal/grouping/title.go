package grouping

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Bounds in bytes. The event itself keeps the whole text.
const (
	maxType    = 128
	maxValue   = 1024
	maxTitle   = 256
	maxCulprit = 200
)

// describe names the issue of a fault as Sentry would. subject is nil if it has no exception.
func describe(fault *event.Fault, subject *event.Exception) Group {
	var g Group
	if subject != nil {
		g.Value = subject.Value
		if !subject.Synthetic || subject.Value == "" {
			g.Type = shorten(firstLine(subject.Type), maxType)
		}
	}
	if g.Type == "" && g.Value == "" {
		g.Value = cmp.Or(fault.Message, fault.Template)
	}
	g.Value = shorten(strings.TrimSpace(withoutColours(g.Value[:min(len(g.Value), maxScanned)])), maxValue)

	stack := stackOf(fault, subject)
	for i := len(fault.Exceptions) - 1; i >= 0 && len(stack) == 0; i-- {
		stack = fault.Exceptions[i].Frames
	}
	var where, function string
	if frame := frameAtFault(fault.Platform, stack); frame != nil {
		where, function = frameName(languageOf(fault.Platform), frame), frame.Function
	}
	g.Culprit = shorten(cmp.Or(firstLine(fault.Transaction), firstLine(where)), maxCulprit)

	line := firstLine(g.Value)
	if g.Type != "" && line != "" {
		line = g.Type + ": " + line
	}
	g.Title = shorten(cmp.Or(line, g.Type, firstLine(function), "<unlabeled event>"), maxTitle)
	return g
}

// frameAtFault returns the application's frame that is nearest to the fault, or else the nearest, or nil.
func frameAtFault(platform string, frames []event.StackFrame) *event.StackFrame {
	if len(frames) == 0 {
		return nil
	}
	language, trusted := languageOf(platform), saysApp(frames)
	for i := range slices.Backward(frames) {
		if belongsToApp(language, &frames[i], trusted) {
			return &frames[i]
		}
	}
	return &frames[len(frames)-1]
}

func frameName(language language, frame *event.StackFrame) string {
	place := cmp.Or(frame.Module, frame.Filename, frame.Path)
	switch {
	case place == "", language == native && frame.Function != "":
		return frame.Function
	case language == javascript:
		return cmp.Or(frame.Function, "?") + "(" + withoutOrigin(cmp.Or(frame.Filename, place)) + ")"
	}
	return place + " in " + cmp.Or(frame.Function, "?")
}

// withoutOrigin returns the path in the URL of a script.
func withoutOrigin(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		if slash := strings.IndexByte(rest, '/'); slash >= 0 {
			address = strings.TrimPrefix(rest[slash:], "/./")
		}
	}
	return before(address, "?#")
}

func firstLine(text string) string {
	return strings.TrimSpace(before(strings.TrimSpace(text), "\r\n"))
}

// shorten returns valid UTF-8 of at most limit bytes, which ends in an ellipsis if text was longer.
func shorten(text string, limit int) string {
	const ellipsis = "…"
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
	}
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "?")
}
