package grouping

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Members of an exception group past this many are not looked at.
const maxMembers = 100

func version1(k *key, fault *event.Fault) {
	k.subject = raisedIn(fault)
	if !slices.ContainsFunc(fault.Fingerprint, func(part string) bool { return VariableIn(part) != "default" }) {
		k.useFault(fault)
		return
	}
	k.useFingerprint(fault)
	k.basis = byFingerprint
}

// raisedIn returns the last exception that says anything, or nil.
func raisedIn(fault *event.Fault) *event.Exception {
	for i := range slices.Backward(fault.Exceptions) {
		if e := &fault.Exceptions[i]; e.Type != "" || e.Value != "" || len(e.Frames) > 0 {
			return e
		}
	}
	return nil
}

// stackOf returns the frames of the exception that was raised, which may have been sent beside it.
func stackOf(fault *event.Fault, raised *event.Exception) []event.StackFrame {
	if raised == nil || len(raised.Frames) == 0 {
		return fault.Frames
	}
	return raised.Frames
}

func (k *key) useFault(fault *event.Fault) {
	raised, language := raisedIn(fault), languageOf(fault.Platform)
	// The JavaScript SDKs attach a stack to a message by making up an exception.
	if raised == nil || raised.Synthetic && fault.Template != "" && raised.Value == fault.Message {
		k.useLogged(language, fault)
		return
	}
	k.basis = byException
	var causes []event.Exception
	for i := 0; &fault.Exceptions[i] != raised; i++ {
		causes = fault.Exceptions[:i+1]
	}
	whole := *raised
	whole.Frames = stackOf(fault, raised)
	if isGroup(raised) && len(causes) > 0 {
		k.use(typePart, typeName(language, raised.Type))
		k.leaveOut(messagePart, raised.Value, "it sums up the members of the group")
		k.useFrames(language, whole.Frames)
		k.useMembers(language, causes[max(0, len(causes)-maxMembers):])
		return
	}
	inApp := k.useException(language, typePart, &whole)
	if !inApp && raised.Value == "" && template(fault) != "" {
		k.useMessage(messagePart, template(fault))
	}
	k.useCause(language, causes, inApp)
}

// useLogged is for an event without an exception.
func (k *key) useLogged(language language, fault *event.Fault) {
	k.basis = byMessage
	if text := template(fault); text != "" {
		k.useMessage(messagePart, text)
		k.leaveOutFrames(fault.Frames, "a message is grouped by its text")
	} else if !k.useFrames(language, fault.Frames) {
		k.useMessage(transactionPart, fault.Transaction)
	}
}

// template returns what a message was made from, unless that is as bare as "%s" or "{message}".
func template(fault *event.Fault) string {
	for text := fault.Template; text != ""; text = text[min(1, len(text)):] {
		switch c := text[0]; {
		case c == '{':
			text = text[len(before(text, "}")):]
		case strings.HasPrefix(text, "%("):
			text = text[min(len(before(text, ")"))+1, len(text)):]
		case c == '%':
			text = strings.TrimLeft(text[1:], digits+".+-#")
		case isAlphanumeric(c) || c >= utf8.RuneSelf:
			return fault.Template
		}
	}
	return cmp.Or(fault.Message, fault.Template)
}

// useException reports whether any frame of the application was used.
func (k *key) useException(language language, kind string, e *event.Exception) bool {
	if e.Synthetic {
		k.leaveOut(kind, e.Type, "the SDK made it up")
	} else {
		k.use(kind, typeName(language, e.Type))
	}
	if isOverflow(e) && k.useCycle(language, e.Frames) {
		k.leaveOut(messagePart, e.Value, "it depends on where the stack ran out")
		return true
	}
	if language == javascript && (e.Type == "TypeError" || e.Type == "ReferenceError") {
		k.useMessage(messagePart, engineMessage(e.Value))
	} else {
		k.useMessage(messagePart, e.Value)
	}
	if k.useFrames(language, e.Frames) {
		return true
	}
	if e.Value == "" && len(e.Frames) > 0 {
		k.useCall(callOf(language, &e.Frames[len(e.Frames)-1]))
		k.because("there is no message, and no frame of the application")
	}
	return false
}

// useCause uses the oldest cause that passed through the application. The rest are wrappers, or the
// inner workings of a library, and count only if the application is nowhere to be seen.
func (k *key) useCause(language language, causes []event.Exception, raisedInApp bool) {
	chosen := slices.IndexFunc(causes, func(e event.Exception) bool { return reachesApp(language, e.Frames) })
	if chosen < 0 && !raisedInApp {
		chosen = 0
	}
	for i := range slices.Backward(causes) {
		switch {
		case i == chosen:
			k.useException(language, causePart, &causes[i])
		case i < chosen || chosen < 0:
			k.leaveOut(causePart, causes[i].Type, "it has no frame of the application")
		default:
			k.leaveOut(causePart, causes[i].Type, "it only wraps an older cause")
		}
	}
}

// useMembers uses each kind of member of a group once, in an order that does not depend on which
// failed first. If they are all alike, the issue is about them.
func (k *key) useMembers(language language, members []event.Exception) {
	anyInApp := slices.ContainsFunc(members, func(e event.Exception) bool { return !isGroup(&e) && reachesApp(language, e.Frames) })
	var kinds []key
	for i := range members {
		switch member := &members[i]; {
		case isGroup(member):
			k.leaveOut(causePart, member.Type, "it only holds other exceptions")
		case anyInApp && !reachesApp(language, member.Frames):
			k.leaveOut(causePart, member.Type, "it has no frame of the application")
		default:
			kind := key{explains: k.explains, subject: member}
			kind.useException(language, causePart, member)
			kinds = append(kinds, kind)
		}
	}
	slices.SortStableFunc(kinds, func(a, b key) int { return bytes.Compare(a.text, b.text) })
	kinds = slices.CompactFunc(kinds, func(a, b key) bool { return bytes.Equal(a.text, b.text) })
	for _, kind := range kinds {
		k.text, k.parts = append(k.text, kind.text...), append(k.parts, kind.parts...)
		if kind.basis == byStack {
			k.basis = byStack
		}
	}
	if len(kinds) == 1 {
		k.subject = kinds[0].subject
	}
}

func isGroup(e *event.Exception) bool {
	switch afterLast(e.Type, ".") {
	case "ExceptionGroup", "BaseExceptionGroup", "AggregateError", "AggregateException", "joinError", "CompositeException":
		return true
	}
	return false
}

func isOverflow(e *event.Exception) bool {
	switch afterLast(e.Type, ".") {
	case "RecursionError", "StackOverflowError", "StackOverflowException", "SystemStackError":
		return true
	}
	return hasAnyPrefix(e.Value, "Maximum call stack size", "too much recursion", "stack overflow")
}
