package sourcemaps

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Frames lie five levels down: exception, values, one of them, stacktrace, frames.
const maxDetailsDepth = 6

// member is one of a JSON object.
type member struct {
	key   string
	value jx.Raw
}

type members []member

// membersOf returns nil for anything but an object.
func membersOf(value jx.Raw) (all members) {
	err := jx.DecodeBytes(value).Obj(func(d *jx.Decoder, key string) error {
		value, err := d.Raw()
		all = append(all, member{key, bytes.TrimSpace(value)})
		return err
	})
	if err != nil {
		return nil
	}
	return all
}

func (all members) get(key string) jx.Raw {
	for _, m := range slices.Backward(all) {
		if m.key == key {
			return m.value
		}
	}
	return nil
}

// number takes one in quotes too.
func (all members) number(key string) int {
	number, _ := strconv.ParseFloat(string(bytes.Trim(all.get(key), `"`)), 64)
	return int(number)
}

func (all members) without(keys ...string) members {
	return slices.DeleteFunc(all, func(m member) bool { return slices.Contains(keys, m.key) })
}

func distOf(details []byte) string {
	dist := membersOf(details).get("dist")
	return cmp.Or(stringOf(dist), string(dist))
}

// rewriteDetails copies the event but for what was mapped. It finds frames by their place, so that the two need not list them alike.
func (r *rewrite) rewriteDetails(details []byte) []byte {
	var e jx.Encoder
	e.Grow(len(details) + len(r.frames)<<10)
	r.copy(&e, details, 0)
	return e.Bytes()
}

func (r *rewrite) copy(e *jx.Encoder, value jx.Raw, depth int) {
	if depth <= maxDetailsDepth && value.Type() == jx.Array {
		e.ArrStart()
		_ = each(value, func(d *jx.Decoder) error { // membersOf has checked it
			item, err := d.Raw()
			r.copy(e, item, depth+1)
			return err
		})
		e.ArrEnd()
		return
	}
	all := membersOf(value)
	if all == nil || depth > maxDetailsDepth {
		e.Raw(value)
		return
	}
	e.ObjStart()
	for _, m := range r.writeWording(e, r.writeFrame(e, all)) {
		e.FieldStart(m.key)
		switch m.key {
		case "exception", "sentry.interfaces.Exception", "threads", "values", "stacktrace", "sentry.interfaces.Stacktrace", "frames":
			r.copy(e, m.value, depth+1)
		default:
			e.Raw(m.value)
		}
	}
	e.ObjEnd()
}

// writeWording writes the type and value of an exception that was reworded, and returns the members left to write.
func (r *rewrite) writeWording(e *jx.Encoder, all members) members {
	if len(r.wordings) == 0 {
		return all
	}
	original, found := r.wordings[wording{stringOf(all.get("type")), stringOf(all.get("value"))}]
	if !found {
		return all
	}
	writeText(e, "type", original.kind)
	writeText(e, "value", original.value)
	return all.without("type", "value")
}

// writeFrame does the same for a frame that was mapped.
func (r *rewrite) writeFrame(e *jx.Encoder, all members) members {
	if all.get("lineno") == nil {
		return all
	}
	sent := place{cmp.Or(stringOf(all.get("abs_path")), stringOf(all.get("filename"))), all.number("lineno"), all.number("colno")}
	frame := r.frames[sent]
	if frame == nil {
		return all
	}
	writePlace(e, frame.Function, place{frame.Path, frame.Line, frame.Column})
	writeText(e, "filename", frame.Filename)
	e.FieldStart("in_app")
	e.Bool(frame.InApp == event.OfApp)
	if frame.bare > 0 { // callers come first
		frame.bare--
	} else if frame.withContext > 0 && (frame.Source != "" || len(frame.before)+len(frame.after) > 0) {
		frame.withContext--
		writeLines(e, "pre_context", frame.before)
		writeText(e, "context_line", frame.Source)
		writeLines(e, "post_context", frame.after)
	}
	e.FieldStart("minified")
	e.Obj(func(e *jx.Encoder) { writePlace(e, stringOf(all.get("function")), sent) })
	return all.without("function", "abs_path", "lineno", "colno", "filename", "in_app", "pre_context", "context_line", "post_context", "minified", "module")
}

func writePlace(e *jx.Encoder, function string, at place) {
	writeText(e, "function", function)
	writeText(e, "abs_path", at.path)
	e.FieldStart("lineno")
	e.Int(at.line)
	e.FieldStart("colno")
	e.Int(at.column)
}

func writeText(e *jx.Encoder, key, text string) {
	e.FieldStart(key)
	e.Str(text)
}

func writeLines(e *jx.Encoder, key string, lines []string) {
	e.FieldStart(key)
	e.ArrStart()
	for _, line := range lines {
		e.Str(line)
	}
	e.ArrEnd()
}

// withProblems adds source_map_problems as the last member, which takes no parsing.
func (r *rewrite) withProblems(details []byte) []byte {
	open, isObject := bytes.CutSuffix(bytes.TrimSpace(details), []byte("}"))
	if len(r.problems) == 0 || !isObject {
		return details
	}
	key := `,"source_map_problems":`
	if len(bytes.TrimSpace(open)) == len("{") {
		key = key[1:]
	}
	problems, _ := json.Marshal(r.problems) // strings cannot fail
	return slices.Concat(open, []byte(key), problems, []byte("}"))
}
