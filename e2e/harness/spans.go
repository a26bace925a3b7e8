package harness

import (
	"net/http"
	"time"
)

// Span is a span as the API shows it.
type Span struct {
	Time                        time.Time
	Service, Environment        string
	Name, Kind, Status          string
	StatusMessage               string `json:"status_message"`
	Nanos                       int64  `json:"duration_ns"`
	TraceID                     string `json:"trace_id"`
	SpanID                      string `json:"span_id"`
	ParentID                    string `json:"parent_span_id"`
	TraceState                  string `json:"trace_state"`
	Category, Operation, Peer   string
	Attributes, Resource, Scope Fields
	Events                      []SpanEvent
	Links                       []SpanLink
}

// SpanEvent is something that happened during a span.
type SpanEvent struct {
	Time       time.Time
	Name       string
	Attributes Fields
}

// SpanLink refers to another span.
type SpanLink struct {
	TraceID    string `json:"trace_id"`
	SpanID     string `json:"span_id"`
	TraceState string `json:"trace_state"`
	Attributes Fields
}

// Figures is a row of a service's figures, which come from rollups.
type Figures struct {
	Time          time.Time
	Group         map[string]string
	Count, Errors int
	Total         float64 `json:"total_ms"`
	P50           float64 `json:"p50_ms"`
	P95           float64 `json:"p95_ms"`
	P99           float64 `json:"p99_ms"`
}

// PartialSuccess says what an OTLP/JSON request was refused.
type PartialSuccess struct {
	RejectedSpans int `json:",string"`
	ErrorMessage  string
}

// OfSpans returns the project with its statistics, counts and tails reading spans in place of logs.
func (p *Project) OfSpans() *Project {
	view := *p
	view.signal = "/spans"
	return &view
}

// Export is the request that sends spans as OTLP/JSON.
func (p *Project) Export(body string) Request {
	return Request{Method: http.MethodPost, Path: "/v1/traces", Secret: p.Key, Body: body}
}

// OfferSpans sends spans of which some may be refused.
func (p *Project) OfferSpans(body string) PartialSuccess {
	p.t.Helper()
	var reply struct{ PartialSuccess PartialSuccess }
	p.Do(p.Export(body)).Into(&reply)
	return reply.PartialSuccess
}

// SendSpans expects every span to be acknowledged.
func (p *Project) SendSpans(body string) {
	p.t.Helper()
	if refused := p.OfferSpans(body); refused != (PartialSuccess{}) {
		p.t.Fatalf("spans were refused: %+v", refused)
	}
}

// Spans returns the spans of every page, by default oldest first.
func (p *Project) Spans(parameters ...string) []Span {
	p.t.Helper()
	return everyPage[Span](p, "/spans", parameters)
}

// Trace expects a whole trace.
func (p *Project) Trace(id string) []Span {
	p.t.Helper()
	var trace struct {
		Spans     []Span
		Truncated bool
	}
	if p.Get("/traces/" + id).Into(&trace); trace.Truncated {
		p.t.Fatalf("trace %s is truncated", id)
	}
	return trace.Spans
}

// Figures expects a whole answer, by default of every category of span.
func (p *Project) Figures(parameters ...string) []Figures {
	p.t.Helper()
	var figures struct {
		Rows      []Figures
		Truncated bool
	}
	if p.Get("/services", append([]string{"category=all", "limit=1000"}, parameters...)...).Into(&figures); figures.Truncated {
		p.t.Fatalf("the figures of %q are truncated", parameters)
	}
	return figures.Rows
}
