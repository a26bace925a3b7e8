package sentry

import (
	"bytes"
	"strings"
	"unsafe"

	"github.com/plimsoll/plimsoll/internal/event"
)

// readFault fills in all of fault but its message.
func (d *decoder) readFault(fault *event.Fault, root value) {
	d.frames = d.frames[:0]
	fault.Platform, fault.Transaction = root.get("platform").string(), root.get("transaction", "culprit").string()
	for part := range root.get("fingerprint").children() {
		if part.kind() != absent && part.kind() < array {
			fault.Fingerprint = append(fault.Fingerprint, part.string())
		}
	}
	exceptions := root.get("exception", "sentry.interfaces.Exception")
	if exceptions.get("type", "value", "stacktrace").exists() { // one alone, as the oldest SDKs send it
		fault.Exceptions = append(fault.Exceptions, d.exception(exceptions))
	}
	thread := value{tree: root.tree}
	for exception := range exceptions.list().children() {
		if exception.kind() == object {
			fault.Exceptions, thread = append(fault.Exceptions, d.exception(exception)), exception.get("thread_id")
		}
	}
	if len(d.frames) == 0 {
		fault.Frames = d.stack(root.get("stacktrace", "sentry.interfaces.Stacktrace").or(blamedThread(root.get("threads").list(), thread).get("stacktrace")))
	}
	setDebugIDs(fault, root.get("debug_meta").get("images"))
}

func (d *decoder) exception(sent value) event.Exception {
	mechanism := sent.get("mechanism")
	e := event.Exception{
		Type: sent.get("type").string(), Value: string(sent.get("value").spelled()), Module: sent.get("module").string(),
		Synthetic: mechanism.get("synthetic").is("true"), Unhandled: mechanism.get("handled").is("false"),
		Frames: d.stack(sent.get("stacktrace")),
	}
	if name, rest, found := strings.Cut(e.Value, ": "); e.Type == "" && found && !strings.ContainsAny(name, " \n") {
		e.Type, e.Value = name, rest
	}
	return e
}

// blamedThread returns the thread that has the id, or else crashed, or else was running, or else is the only one.
func blamedThread(threads, id value) value {
	best, bestRank, count := value{tree: threads.tree}, 0, 0
	for thread := range threads.children() {
		rank := 0
		switch count++; {
		case !thread.get("stacktrace").exists():
		case id.exists() && bytes.Equal(thread.get("id").bytes(), id.bytes()):
			rank = 3
		case thread.get("crashed").is("true"):
			rank = 2
		case thread.get("current").is("true"):
			rank = 1
		}
		if rank > bestRank {
			best, bestRank = thread, rank
		}
	}
	if count == 1 {
		return threads.first()
	}
	return best
}

func (d *decoder) stack(stacktrace value) []event.StackFrame {
	start := len(d.frames)
	for frame := range stacktrace.get("frames").children() {
		if frame.kind() == object {
			d.frames = append(d.frames, event.StackFrame{})
			d.readFrame(&d.frames[len(d.frames)-1], frame)
		}
	}
	return d.frames[start:len(d.frames):len(d.frames)]
}

func (d *decoder) readFrame(f *event.StackFrame, frame value) {
	for member := range frame.children() {
		if member.named("vars") {
			continue
		}
		d.details.noteRecurring(member)
		switch string(member.key()) {
		case "function":
			f.Function = borrowed(member)
		case "module":
			f.Module = borrowed(member)
		case "package":
			f.Package = borrowed(member)
		case "filename":
			f.Filename = borrowed(member)
		case "abs_path":
			f.Path = borrowed(member)
		case "context_line":
			f.Source = borrowed(member)
		case "lineno":
			f.Line = member.int()
		case "colno":
			f.Column = member.int()
		case "in_app":
			if member.is("true") {
				f.InApp = event.OfApp
			} else if member.is("false") {
				f.InApp = event.OfVendor
			}
		}
	}
	if f.Path == "" {
		f.Path = f.Filename
	}
	if f.Function == "" {
		f.Function = frame.get("raw_function", "symbol").string()
	}
}

// borrowed is v.string without a copy. Like the fields of a record, it lasts until the next item is parsed.
func borrowed(v value) string {
	content := v.bytes()
	return unsafe.String(unsafe.SliceData(content), len(content))
}

func setDebugIDs(fault *event.Fault, images value) {
	if !images.exists() {
		return
	}
	const maxIDBytes = 64 // it is a UUID, and every frame of its file has a copy
	ids := map[string]string{}
	for image := range images.children() {
		if id := image.get("debug_id").bytes(); image.get("type").is("sourcemap") && len(id) <= maxIDBytes {
			ids[image.get("code_file").string()] = string(id)
		}
	}
	set := func(frames []event.StackFrame) {
		for i := range frames {
			frames[i].DebugID = ids[frames[i].Path]
		}
	}
	set(fault.Frames)
	for _, exception := range fault.Exceptions {
		set(exception.Frames)
	}
}
