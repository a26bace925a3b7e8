package issues

import (
	"cmp"
	"slices"

	"github.com/go-faster/jx"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/grouping"
)

// ErrorException is one link in a chain of causes.
type ErrorException struct {
	Type      string       `json:"type"`
	Value     string       `json:"value"`
	Module    string       `json:"module"`
	Handled   *bool        `json:"handled" doc:"Null if the SDK did not say."`
	Mechanism string       `json:"mechanism" doc:"What caught it."`
	Frames    []ErrorFrame `json:"frames" nullable:"false" doc:"The caller first, so the last is where it was raised."`
}

// ErrorFrame is one call.
type ErrorFrame struct {
	Function    string         `json:"function"`
	Module      string         `json:"module"`
	Filename    string         `json:"filename"`
	Path        string         `json:"path"`
	Line        int            `json:"line" doc:"From 1, or 0 if it is not known."`
	Column      int            `json:"column"`
	InApp       bool           `json:"in_app"`
	PreContext  []string       `json:"pre_context" nullable:"false"`
	ContextLine string         `json:"context_line"`
	PostContext []string       `json:"post_context" nullable:"false"`
	Vars        explore.Object `json:"vars"`
}

func exceptionsOf(sent looseObject, platform string) []ErrorException {
	exceptions, threads := []ErrorException{}, sent["threads"].values()
	byID, hasStack := map[string]loose{}, false
	for _, thread := range threads {
		byID[thread["id"].text()] = thread["stacktrace"]
	}
	for _, raised := range sent["exception"].or(sent["sentry.interfaces.Exception"]).values() {
		frames, mechanism := framesOf(raised["stacktrace"], platform), raised["mechanism"].object()
		if id := raised["thread_id"].text(); len(frames) == 0 && id != "" {
			frames = framesOf(byID[id], platform)
			delete(byID, id) // or many exceptions could each be given one long stack
		}
		hasStack = hasStack || len(frames) > 0
		exceptions = append(exceptions, ErrorException{
			Type: raised["type"].text(), Value: raised["value"].text(), Module: raised["module"].text(),
			Handled: mechanism["handled"].flag(), Mechanism: mechanism["type"].text(), Frames: frames,
		})
	}
	if hasStack {
		return exceptions
	}
	frames := framesOf(sent["stacktrace"].or(sent["sentry.interfaces.Stacktrace"]), platform)
	if len(frames) == 0 {
		frames = framesOf(threadAtFault(threads)["stacktrace"], platform)
	}
	if len(exceptions) == 0 && len(frames) > 0 {
		exceptions = append(exceptions, ErrorException{})
	}
	if len(exceptions) > 0 {
		exceptions[len(exceptions)-1].Frames = frames
	}
	return exceptions
}

// threadAtFault returns the thread that crashed, or else the one that sent the event, or the only one, or nil.
func threadAtFault(threads []looseObject) looseObject {
	for _, flag := range []string{"crashed", "current"} {
		if at := slices.IndexFunc(threads, func(t looseObject) bool { return t[flag].isSet() }); at >= 0 {
			return threads[at]
		}
	}
	if len(threads) == 1 {
		return threads[0]
	}
	return nil
}

func framesOf(stack loose, platform string) []ErrorFrame {
	frames := []ErrorFrame{}
	for _, item := range stack.object()["frames"].items() {
		if item.is(jx.Object) {
			frames = append(frames, frameOf(item.object(), platform))
		}
	}
	return frames
}

func frameOf(sent looseObject, platform string) ErrorFrame {
	call := event.StackFrame{
		Function: sent["function"].text(), Module: sent["module"].text(), Package: sent["package"].text(),
		Filename: sent["filename"].text(), Path: sent["abs_path"].text(), Line: sent["lineno"].count(), Column: sent["colno"].count(),
	}
	if sent["in_app"].isSet() {
		call.InApp = event.OfApp
	} else if sent["in_app"].flag() != nil {
		call.InApp = event.OfVendor
	}
	return ErrorFrame{
		Function: cmp.Or(call.Function, sent["raw_function"].text(), sent["symbol"].text(), sent["instruction_addr"].text()),
		Module:   cmp.Or(call.Module, call.Package), Filename: cmp.Or(call.Filename, call.Path), Path: call.Path, Line: call.Line, Column: call.Column,
		InApp:      grouping.InApp(platform, &call),
		PreContext: append([]string{}, sent["pre_context"].texts()...), ContextLine: sent["context_line"].text(),
		PostContext: append([]string{}, sent["post_context"].texts()...), Vars: sent["vars"].asObject(),
	}
}
