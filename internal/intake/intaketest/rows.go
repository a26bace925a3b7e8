package intaketest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Row is a stored record in a form that is easy to compare.
type Row struct {
	Time                        time.Time
	Service, Environment, Level string
	Severity                    string // the sender's number and text, as 10/Information
	TraceID, SpanID, Message    string
	// These are key=JSON, separated by spaces. An attribute of the JSON kind is key:=JSON.
	Attributes, Resource, Scope string
}

// String shows the parts that r has, except its time.
func (r Row) String() string {
	var parts []string
	for _, part := range [][2]string{
		{"service", r.Service}, {"env", r.Environment}, {"level", r.Level}, {"severity", r.Severity},
		{"trace", r.TraceID}, {"span", r.SpanID}, {"message", r.Message},
		{"attrs", r.Attributes}, {"resource", r.Resource}, {"scope", r.Scope},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+"("+part[1]+")")
		}
	}
	return strings.Join(parts, " ")
}

// Rows returns what was spooled since it was last called. It fails the test on anything that storage could not take.
func (h *Harness) Rows() (rows []Row) {
	h.t.Helper()
	h.take(event.Logs, func(frame *event.Frame, record event.Record) error {
		var log event.Log
		_, err := frame.DecodeLog(record, &log, nil)
		rows = append(rows, h.row(&log, &frame.Origins[record.Origin]))
		return err
	})
	return rows
}

// Span is a stored span. Its Row has its name as the message.
type Span struct {
	event.Span
	Row Row
}

// Spans is Rows for spans.
func (h *Harness) Spans() (spans []Span) {
	h.t.Helper()
	h.take(event.Spans, func(frame *event.Frame, record event.Record) error {
		var s event.Span
		_, err := frame.DecodeSpan(record, &s, nil)
		log := event.Log{Time: s.Time, Message: s.Name, TraceID: s.TraceID, SpanID: s.SpanID, Attributes: s.Attributes}
		spans = append(spans, Span{s, h.row(&log, &frame.Origins[record.Origin])})
		return err
	})
	return spans
}

// Error is a stored error, whose Details are whole. Its Row has what a log has too.
type Error struct {
	event.Error
	Row Row
}

// Errors is Rows for errors.
func (h *Harness) Errors() (all []Error) {
	h.t.Helper()
	h.take(event.Errors, func(frame *event.Frame, record event.Record) error {
		var e event.Error
		_, err := frame.DecodeError(record, &e, nil)
		if e.Details = e.WholeDetails(); !json.Valid(e.Details) || !utf8.Valid(e.Details) {
			h.t.Errorf("the details %q are not JSON", e.Details)
		}
		log := event.Log{Time: e.Time, Level: e.Level, Message: []byte(e.Message), TraceID: e.TraceID, SpanID: e.SpanID, Attributes: e.Attributes}
		all = append(all, Error{e, h.row(&log, &frame.Origins[record.Origin])})
		return err
	})
	return all
}

// Call is a stored call. Its Row has what a log has too.
type Call struct {
	event.Call
	Row Row
}

// Calls is Rows for LLM calls.
func (h *Harness) Calls() (calls []Call) {
	h.t.Helper()
	h.take(event.Calls, func(frame *event.Frame, record event.Record) error {
		var c event.Call
		_, err := frame.DecodeCall(record, &c, nil)
		log := event.Log{Time: c.Time, Message: []byte(c.ErrorMessage), TraceID: c.TraceID, SpanID: c.SpanID, Attributes: c.Attributes}
		calls = append(calls, Call{c, h.row(&log, &frame.Origins[record.Origin])})
		return err
	})
	return calls
}

// Bodies is Rows for the bodies of LLM calls.
func (h *Harness) Bodies() (bodies []event.Body) {
	h.t.Helper()
	h.take(event.Bodies, func(frame *event.Frame, record event.Record) error {
		body, err := frame.DecodeBody(record)
		if !utf8.Valid(body.Request) || !utf8.Valid(body.Response) {
			h.t.Errorf("the body %q, %q is not UTF-8", body.Request, body.Response)
		}
		bodies = append(bodies, body)
		return err
	})
	return bodies
}

// take hands over the records of a signal, and forgets them.
func (h *Harness) take(signal event.Signal, read func(*event.Frame, event.Record) error) {
	h.t.Helper()
	for _, payload := range h.takeFrames(signal) {
		var frame event.Frame
		if err := frame.Parse(payload); err != nil {
			h.t.Fatal(err)
		}
		for _, record := range frame.Records {
			if err := read(&frame, record); err != nil {
				h.t.Fatal(err)
			}
		}
	}
}

func (h *Harness) takeFrames(signal event.Signal) [][]byte {
	h.t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.unpublished != 0 {
		h.t.Errorf("%d more frames were spooled than published", h.unpublished)
	}
	frames := h.frames[signal]
	h.frames[signal], h.unpublished = nil, 0
	return frames
}

// WantRows checks the strings of Rows, and returns the rows.
func (h *Harness) WantRows(want ...string) []Row {
	h.t.Helper()
	rows := h.Rows()
	var got []string
	for _, row := range rows {
		got = append(got, row.String())
	}
	if !slices.Equal(got, want) {
		h.t.Errorf("stored\n\t%.2000s\nwant\n\t%.2000s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
	return rows
}

func (h *Harness) row(log *event.Log, origin *event.Origin) Row {
	row := Row{
		Time: time.Unix(0, log.Time).UTC(), Service: string(origin.Service), Environment: string(origin.Environment),
		Level: string(log.Level), Message: string(log.Message),
		Attributes: h.attributes(log.Attributes), Resource: h.object(origin.Resource), Scope: h.object(origin.Scope),
	}
	if log.SeverityNumber != 0 || len(log.SeverityText) > 0 {
		row.Severity = fmt.Sprintf("%d/%s", log.SeverityNumber, log.SeverityText)
	}
	if log.TraceID != [16]byte{} {
		row.TraceID = fmt.Sprintf("%x", log.TraceID)
	}
	if log.SpanID != [8]byte{} {
		row.SpanID = fmt.Sprintf("%x", log.SpanID)
	}
	if !utf8.ValidString(row.String()) {
		h.t.Errorf("invalid UTF-8 in %q", row)
	}
	return row
}

func (h *Harness) attributes(attributes []event.Attribute) string {
	var parts []string
	seen := map[string]bool{}
	for _, a := range attributes {
		value, sign := a.Value.AppendJSON(nil), "="
		if a.Value.Kind == event.JSON {
			sign = ":="
		}
		if seen[string(a.Key)] || !json.Valid(value) {
			h.t.Errorf("the attribute %q is repeated, or %q is not JSON", a.Key, value)
		}
		seen[string(a.Key)] = true
		parts = append(parts, string(a.Key)+sign+string(value))
	}
	return strings.Join(parts, " ")
}

func (h *Harness) object(object event.Object) string {
	var parts []string
	var previous string
	for quoted, value := range object.Members() {
		var key string
		if err := json.Unmarshal(quoted, &key); err != nil || !json.Valid(value) || (len(parts) > 0 && key <= previous) {
			h.t.Errorf("%q is not JSON with sorted, distinct keys", object)
		}
		parts, previous = append(parts, key+"="+string(value)), key
	}
	return strings.Join(parts, " ")
}
