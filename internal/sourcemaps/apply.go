package sourcemaps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// place is where a frame was in a built file, as it was sent.
type place struct {
	path         string
	line, column int
}

func placeOf(frame *event.StackFrame) place {
	return place{cmp.Or(frame.Path, frame.Filename), frame.Line, frame.Column}
}

func (p place) position() position { return position{int32(p.line - 1), int32(p.column - 1)} }

// mapped is a frame of the source.
type mapped struct {
	event.StackFrame
	file          *source
	before, after []string
	// Of the calls at this place, the outer ones go without context once the event has no more room.
	bare, withContext int
}

// problem says why the frames of a file stayed as they were.
type problem struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// wording is the type and the value of an exception.
type wording struct{ kind, value string }

// rewrite is the work on one event. It leaves the event alone until nothing can fail.
type rewrite struct {
	maps   *Maps
	search search // without a file; its release is empty unless that has uploads
	sent   string // the event's release

	builds       map[string]*build // by path; nil for a file without a usable map
	frames       map[place]*mapped
	wordings     map[wording]wording
	problems     []problem
	contextBytes int
}

// Apply rewrites the frames of fault that have a map, and returns the event's details with the same changes and the source
// around them, or nil if nothing applies. It asks for the details only if it needs them, and before it changes fault.
// An error means try again later, and leaves fault as it was.
func (m *Maps) Apply(ctx context.Context, project event.ProjectID, release string, fault *event.Fault, details func() []byte) ([]byte, error) {
	if fault.Platform != "javascript" && fault.Platform != "node" {
		return nil, nil
	}
	stacks := [][]event.StackFrame{fault.Frames}
	for _, exception := range slices.Backward(fault.Exceptions) {
		stacks = append(stacks, exception.Frames)
	}
	r := rewrite{maps: m, sent: release, search: search{changes: m.changes.Load(), project: project, release: release}}
	if err := r.chooseRelease(ctx, details); err != nil {
		return nil, fmt.Errorf("find source maps: %w", err)
	}
	for _, stack := range stacks {
		if err := r.mapStack(ctx, stack); err != nil {
			return nil, fmt.Errorf("read a source map: %w", err)
		}
	}
	if len(r.frames)+len(r.problems) == 0 {
		return nil, nil
	}
	sent := details()
	if len(r.frames) == 0 {
		return r.withProblems(sent), nil
	}
	for i := range fault.Exceptions {
		r.reword(&fault.Exceptions[i])
	}
	for _, stack := range stacks {
		for i := range stack {
			if original := r.frames[placeOf(&stack[i])]; original != nil {
				stack[i] = original.StackFrame
			}
		}
	}
	return r.withProblems(r.rewriteDetails(sent)), nil
}

// chooseRelease reads the event's dist only if some upload of its release has one.
func (r *rewrite) chooseRelease(ctx context.Context, details func() []byte) error {
	dists, err := r.maps.distsOf(ctx, r.search)
	if len(dists) == 0 {
		r.search.release = ""
	} else if len(dists) > 1 || dists[0] != "" {
		if dist := distOf(details()); slices.Contains(dists, dist) {
			r.search.dist = dist
		}
	}
	return err
}

// mapStack begins at the fault, where the frames that decide the issue are.
func (r *rewrite) mapStack(ctx context.Context, stack []event.StackFrame) error {
	for i := range slices.Backward(stack) {
		at := placeOf(&stack[i])
		if recurring := r.frames[at]; recurring != nil {
			r.addContext(recurring)
			continue
		}
		if at.path == "" || at.line < 1 || at.column < 1 || len(r.frames) == maxFramesPerEvent {
			continue
		}
		b, err := r.buildOf(ctx, &stack[i])
		if err != nil {
			return err
		}
		if b == nil {
			continue
		}
		original := b.frameAt(at.position(), stack[i])
		if original == nil {
			r.note(at.path, fmt.Sprintf("its source map has nothing for line %d, column %d; it may be of another build", at.line, at.column))
			continue
		}
		r.addContext(original)
		if r.frames[at] = original; !b.hasCode && i > 0 {
			if err := r.nameByCaller(ctx, original, &stack[i-1]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *build) frameAt(p position, sent event.StackFrame) *mapped {
	i := b.at(p)
	if i < 0 {
		return nil
	}
	file, at := &b.sources[b.segments[i].source], b.segments[i].original
	frame := &mapped{
		StackFrame: event.StackFrame{
			Function: anonymous, Filename: file.name, Path: file.name, Line: int(at.line) + 1, Column: int(at.column) + 1,
			InApp: event.OfApp,
		},
		file: file,
	}
	if file.vendor || sent.InApp == event.OfVendor {
		frame.InApp = event.OfVendor
	}
	if b.hasCode {
		frame.Function = b.functionAt(p)
	}
	return frame
}

// addContext leaves half of an event's room to the application's frames, which may lie under many of a library.
func (r *rewrite) addContext(frame *mapped) {
	if r.contextBytes >= contextBytesPerEvent || r.contextBytes >= contextBytesPerEvent/2 && frame.InApp == event.OfVendor {
		frame.bare++
		return
	}
	frame.withContext++
	line := frame.Line - 1
	frame.Source = clean(frame.file.line(int32(line)), contextLineBytes)
	frame.before, frame.after = frame.file.excerpt(line-contextLines, line-1), frame.file.excerpt(line+1, line+contextLines)
	for _, text := range slices.Concat(frame.before, frame.after, []string{frame.Source}) {
		r.contextBytes += len(text)
	}
}

// nameByCaller gives a function whose code was not uploaded the name that its caller used.
func (r *rewrite) nameByCaller(ctx context.Context, frame *mapped, caller *event.StackFrame) error {
	b, err := r.buildOf(ctx, caller)
	if b != nil {
		frame.Function = cmp.Or(b.calledAt(placeOf(caller).position()), anonymous)
	}
	return err
}

// buildOf returns nil for a frame without a usable map.
func (r *rewrite) buildOf(ctx context.Context, frame *event.StackFrame) (*build, error) {
	s := r.search
	s.path = placeOf(frame).path
	if b, known := r.builds[s.path]; known || len(r.builds) == maxScriptsPerEvent {
		return b, nil
	}
	if frame.DebugID != "" {
		s.debugID = canonicalID(frame.DebugID)
	}
	if s.debugID == "" && s.release == "" && !isOnTheWeb(s.path) {
		return nil, nil
	}
	if r.builds == nil {
		r.builds, r.frames = map[string]*build{}, map[place]*mapped{}
	}
	r.builds[s.path] = nil
	found, err := r.maps.find(ctx, s)
	if err != nil {
		return nil, err
	}
	var b *build
	if found != (finding{}) {
		b, err = r.maps.load(ctx, found)
	}
	switch {
	case b == nil:
		r.noteMissing(s)
	case b.broken != nil:
		r.note(s.path, "its source map cannot be used: "+clean(b.broken.Error(), contextLineBytes))
	default:
		r.builds[s.path] = b
	}
	return r.builds[s.path], err
}

func isOnTheWeb(path string) bool {
	return strings.HasPrefix(path, "https://") || strings.HasPrefix(path, "http://")
}

func (r *rewrite) noteMissing(s search) {
	switch {
	case s.debugID != "":
		r.note(s.path, "no source map with the debug id "+s.debugID+" had been uploaded")
	case !isOnTheWeb(s.path): // a server's files are mostly not built at all
	case r.sent == "":
		r.note(s.path, "the event has neither a debug id nor a release to find a source map by")
	case s.release == "":
		r.note(s.path, "the file has no debug id, and no source maps had been uploaded for the event's release")
	default:
		r.note(s.path, "the file has no debug id, and the source maps of the event's release and dist have none for its URL")
	}
}

func (r *rewrite) note(path, reason string) {
	if !slices.ContainsFunc(r.problems, func(p problem) bool { return p.Path == path }) {
		r.problems = append(r.problems, problem{path, reason})
	}
}

// reword takes minified names out of an exception's type and value.
func (r *rewrite) reword(exception *event.Exception) {
	if len(exception.Frames) == 0 {
		return
	}
	at := placeOf(&exception.Frames[len(exception.Frames)-1])
	b := r.builds[at.path]
	if b == nil {
		return
	}
	sent := wording{exception.Type, exception.Value}
	original := wording{b.unminify(sent.kind, at.position()), b.unminifyMessage(sent.value, at.position())}
	if original != sent {
		if r.wordings == nil {
			r.wordings = map[wording]wording{}
		}
		r.wordings[sent], exception.Type, exception.Value = original, original.kind, original.value
	}
}
