package demo

import (
	"embed"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// object is a part of a Sentry event.
type object = map[string]any

// report is an event that a Sentry SDK would send about a span, less what all of an SDK's events have.
type report struct {
	level       string   // error, if empty
	exceptions  []object // the oldest cause first
	message     object
	fingerprint []string
	breadcrumbs []crumb
	extra       object
	unhandled   bool
}

// crumb is something that happened so long before a report.
type crumb struct {
	before            time.Duration
	category, message string
	data              object
}

// bug is a fault that shows in a share of the spans with a name.
type bug struct {
	span  string
	share float64
	// sdk completes an event as the SDK of the program at fault would.
	sdk func(s *span, d dice, event object)
	// report returns nil if the span did not meet the bug after all.
	report func(s *span, d dice) *report
}

// envelopes returns what Sentry's SDKs sent during spans. It has dice of its own, so it changes no story.
func envelopes(spans []*span) (all [][]byte, err error) {
	bugs := slices.Concat(browserBugs(), pythonBugs())
	for _, s := range spans {
		for i, b := range bugs {
			if b.span != s.name || s.kind == event.ClientSpan {
				continue
			}
			d := diceFor(fmt.Sprint(i, s.spanID))
			if !d.chance(b.share) {
				continue
			}
			r := b.report(s, d)
			if r == nil {
				continue
			}
			sent := r.event(s, d)
			b.sdk(s, d, sent)
			body, err := json.Marshal(sent)
			if err != nil {
				return nil, fmt.Errorf("encode an error in %s: %w", s.name, err)
			}
			all = append(all, fmt.Appendf(nil, "{}\n{\"type\":\"event\"}\n%s\n", body))
		}
	}
	return all, nil
}

func (r *report) event(s *span, d dice) object {
	at := time.Unix(0, int64(s.start+s.ended)).UTC()
	var crumbs []object
	for _, c := range r.breadcrumbs {
		crumb := object{"timestamp": at.Add(-c.before), "category": c.category, "message": c.message, "data": c.data}
		if c.category == "fetch" {
			crumb["type"] = "http"
		}
		crumbs = append(crumbs, crumb)
	}
	event := object{
		"event_id": d.hex(32), "timestamp": at, "level": "error", "environment": s.site.environment,
		"breadcrumbs": object{"values": crumbs}, "extra": r.extra, "fingerprint": r.fingerprint,
		"contexts": object{"trace": object{"trace_id": hex.EncodeToString(s.traceID[:]), "span_id": hex.EncodeToString(s.spanID[:])}},
	}
	if r.level != "" {
		event["level"] = r.level
	}
	if r.message != nil {
		event["logentry"] = r.message
	} else {
		r.exceptions[len(r.exceptions)-1]["mechanism"] = object{"type": "generic", "handled": !r.unhandled}
		event["exception"] = object{"values": r.exceptions}
	}
	return event
}

func addContext(event object, name string, context object) {
	if contexts, ok := event["contexts"].(object); ok {
		contexts[name] = context
	}
}

func (r *request) shopper() object {
	d := diceFor(r.user)
	return object{"id": fmt.Sprint(10_000 + d.IntN(90_000)), "username": r.user}
}

// logged returns the first message of the request that has text in it, or "".
func (r *request) logged(text string) string {
	for _, l := range r.lines {
		if strings.Contains(l.Message, text) {
			return l.Message
		}
	}
	return ""
}

// attribute returns the value of one of the span's attributes, or "".
func (s *span) attribute(key string) string {
	for _, a := range s.attributes {
		if a.Key == key {
			return a.Value.String()
		}
	}
	return ""
}

// exception takes its frames with the caller first.
func exception(kind, value string, frames ...object) object {
	return object{"type": kind, "value": value, "stacktrace": object{"frames": frames}}
}

//go:embed source
var source embed.FS

// frameAt returns a frame of the shop's own code, at the first line of a file in source that has the text.
func frameAt(file, function, text string) object {
	const context = 5
	content, _ := source.ReadFile("source/" + file) // a test finds the line of every frame
	lines := strings.Split(strings.TrimSuffix(string(content), "\n"), "\n")
	frame := object{"filename": file, "function": function, "in_app": true}
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, text) }); i >= 0 {
		frame["lineno"], frame["context_line"] = i+1, lines[i]
		frame["pre_context"], frame["post_context"] = lines[max(0, i-context):i], lines[i+1:min(len(lines), i+1+context)]
	}
	return frame
}
