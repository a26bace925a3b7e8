package demo

import (
	"encoding/binary"
	"log/slog"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// span is one pod's part in a request. Its ids are zero for work that nobody traces.
type span struct {
	*request
	pod *pod
	spanContext
	parent       *span
	name         string
	kind         event.SpanKind
	began, ended time.Duration // on the request's clock

	attributes []slog.Attr
	events     []spanEvent
	link       *span
	failure    string
}

type spanContext struct {
	traceID [16]byte
	spanID  [8]byte
}

type spanEvent struct {
	at         time.Duration
	name       string
	attributes []slog.Attr
}

// on passes the request to one of a service's pods, outside any trace.
func (r *request) on(service string) *span {
	pods := r.shop.fleet.pods(r.site, service, r.version(service))
	return &span{request: r, pod: pods[r.IntN(len(pods))], began: r.clock}
}

// trace begins a trace at a service.
func (r *request) trace(service string, kind event.SpanKind, name string, attributes ...any) *span {
	s := r.on(service)
	binary.BigEndian.PutUint64(s.traceID[:], r.Uint64())
	binary.BigEndian.PutUint64(s.traceID[8:], r.Uint64())
	return s.begin(kind, name, attributes)
}

// child begins a span below s, on the same pod.
func (s *span) child(kind event.SpanKind, name string, attributes ...any) *span {
	s.spend(0.1)
	below := &span{request: s.request, pod: s.pod, parent: s, began: s.clock}
	below.traceID = s.traceID
	return below.begin(kind, name, attributes)
}

// remote begins a span below s, at another service.
func (s *span) remote(service string, kind event.SpanKind, name string, attributes ...any) *span {
	s.spend(0.4)
	below := s.child(kind, name, attributes...)
	below.pod = s.on(service).pod
	return below
}

func (s *span) begin(kind event.SpanKind, name string, attributes []any) *span {
	binary.BigEndian.PutUint64(s.spanID[:], s.Uint64())
	s.kind, s.name, s.attributes = kind, name, pairs(attributes)
	s.spans = append(s.spans, s)
	return s
}

// end ends a span, and the call that it answers.
func (s *span) end() {
	s.spend(0.1)
	s.ended = s.clock
	if s.kind == event.ServerSpan && s.parent != nil {
		s.spend(0.3)
		s.parent.failure = s.failure
		s.parent.end()
	}
}

// lasts ends a span after about so many milliseconds.
func (s *span) lasts(median float64) {
	s.spend(median)
	s.end()
}

// set takes attributes as package slog does.
func (s *span) set(attributes ...any) { s.attributes = append(s.attributes, pairs(attributes)...) }

func (s *span) note(name string, attributes ...any) {
	s.events = append(s.events, spanEvent{s.clock, name, pairs(attributes)})
}

// raise fails a span with an exception, and returns the attributes that describe it.
func (s *span) raise(kind, message, stack string) []any {
	exception := []any{"exception.type", kind, "exception.message", message, "exception.stacktrace", stack}
	s.note("exception", exception...)
	s.failure = message
	return exception
}

func pairs(list []any) []slog.Attr {
	attributes := make([]slog.Attr, 0, len(list)/2)
	for ; len(list) > 1; list = list[2:] {
		key, _ := list[0].(string)
		attributes = append(attributes, slog.Any(key, list[1]))
	}
	return attributes
}

// ms is how long the span has taken so far.
func (s *span) ms() float64 { return rounded((s.clock-s.began).Seconds()*1000, 1) }

// log takes attributes as package slog does.
func (s *span) log(level slog.Level, message string, attributes []any) {
	s.spend(0.05)
	l := line{slog.NewRecord(time.Unix(0, int64(s.clock)), level, message, 0), s.pod, s.spanContext}
	l.Add(attributes...)
	s.lines = append(s.lines, l)
}

func (s *span) debug(message string, attributes ...any) { s.log(slog.LevelDebug, message, attributes) }
func (s *span) info(message string, attributes ...any)  { s.log(slog.LevelInfo, message, attributes) }
func (s *span) warn(message string, attributes ...any)  { s.log(slog.LevelWarn, message, attributes) }
func (s *span) error(message string, attributes ...any) { s.log(slog.LevelError, message, attributes) }
