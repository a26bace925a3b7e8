package traces

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Span is a record as the API shows it.
type Span struct {
	Time          time.Time `json:"time" doc:"When it started."`
	Service       string    `json:"service"`
	Environment   string    `json:"environment"`
	Name          string    `json:"name"`
	Kind          string    `json:"kind" enum:"unspecified,internal,server,client,producer,consumer"`
	Status        string    `json:"status" enum:"unset,ok,error"`
	StatusMessage string    `json:"status_message"`
	DurationMS    float64   `json:"duration_ms"`
	DurationNS    int64     `json:"duration_ns"`

	TraceID      string `json:"trace_id"`
	SpanID       string `json:"span_id"`
	ParentSpanID string `json:"parent_span_id" doc:"Empty for a root."`
	TraceState   string `json:"trace_state,omitempty"`

	Category         string `json:"category" enum:"request,database,queue,call,internal"`
	Operation        string `json:"operation" doc:"The route, statement or call, without its ids."`
	Peer             string `json:"peer" doc:"The database, queue or host at the other end."`
	ExceptionType    string `json:"exception.type,omitempty" doc:"Of the last event that tells of an exception."`
	ExceptionMessage string `json:"exception.message,omitempty"`

	Attributes explore.Object `json:"attributes"`
	Resource   explore.Object `json:"resource"`
	Scope      explore.Object `json:"scope,omitempty" doc:"The OpenTelemetry instrumentation scope."`

	Events List[SpanEvent] `json:"events"`
	Links  List[SpanLink]  `json:"links"`
}

// SpanEvent is something that happened during a span.
type SpanEvent struct {
	Time       time.Time      `json:"time"`
	Name       string         `json:"name"`
	Attributes explore.Object `json:"attributes"`
}

// SpanLink points to a span, usually of another trace.
type SpanLink struct {
	TraceID    string         `json:"trace_id"`
	SpanID     string         `json:"span_id"`
	TraceState string         `json:"trace_state,omitempty"`
	Attributes explore.Object `json:"attributes"`
}

// List is a JSON array as it is stored, which the API passes on without reading it. Empty text is an empty array.
type List[Item any] []byte

// MarshalJSON implements json.Marshaler.
func (l List[Item]) MarshalJSON() ([]byte, error) {
	if len(l) == 0 {
		return []byte("[]"), nil
	}
	return l, nil
}

// Schema implements huma.SchemaProvider.
func (List[Item]) Schema(registry huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeArray, Items: registry.Schema(reflect.TypeFor[Item](), true, "")}
}

// Items reads the array.
func (l List[Item]) Items() (items []Item) {
	_ = json.Unmarshal(l, &items) // stored JSON is valid, or empty
	return items
}

// Own implements query.Record.
func (s *Span) Own(field string) (text string, isOwn bool) {
	if field == query.MessageField {
		var lines []string
		for _, column := range schema.Spans.Words {
			if text, _ := s.Own(column.Field()); text != "" && !slices.Contains(lines, text) {
				lines = append(lines, text)
			}
		}
		return strings.Join(lines, "\n"), true
	}
	if own := s.text(field); own != nil {
		return *own, true
	}
	return "", false
}

// text returns the own field of a name in a search, or nil.
func (s *Span) text(field string) *string {
	switch field {
	case schema.Service.Name:
		return &s.Service
	case schema.Environment.Name:
		return &s.Environment
	case schema.SpanName.Name:
		return &s.Name
	case schema.Kind.Name:
		return &s.Kind
	case schema.Status.Name:
		return &s.Status
	case schema.StatusMessage.Name:
		return &s.StatusMessage
	case schema.Category.Name:
		return &s.Category
	case schema.Operation.Name:
		return &s.Operation
	case schema.Peer.Name:
		return &s.Peer
	case schema.ExceptionType.Searched:
		return &s.ExceptionType
	case schema.ExceptionMessage.Searched:
		return &s.ExceptionMessage
	case schema.SpanTraceID.Name:
		return &s.TraceID
	case schema.OwnSpanID.Name:
		return &s.SpanID
	case schema.ParentID.Name:
		return &s.ParentSpanID
	}
	return nil
}

// OwnValue implements query.Extended.
func (s *Span) OwnValue(field string) (json []byte, isOwn bool) {
	if field != schema.DurationMS.Name {
		return nil, false
	}
	return event.FloatValue(s.DurationMS).AppendJSON(nil), true
}

// Renamed implements query.Extended.
func (s *Span) Renamed() [][2]string { return schema.Spans.Renamed }

// Objects implements query.Record.
func (s *Span) Objects() [3]event.Object {
	return [3]event.Object{event.Object(s.Attributes), event.Object(s.Resource), event.Object(s.Scope)}
}

func (s *Span) setTimes(start, duration int64) {
	s.Time, s.DurationNS, s.DurationMS = time.Unix(0, start).UTC(), duration, float64(duration)/1e6
}

func (s *Span) setDetails(origin *event.Origin, traceState []byte, attributes event.Object) {
	s.Resource, s.Scope, s.Attributes = bytes.Clone(origin.Resource), bytes.Clone(origin.Scope), explore.Object(attributes)
	s.TraceState = string(traceState)
}
