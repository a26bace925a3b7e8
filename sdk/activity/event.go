// Package activity tells Plimsoll what a product did for its customers, ties that to the product's logs with
// a correlation id, and mints the tokens with which customers read it. It needs only the standard library.
package activity

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"
)

// Outcome is how an activity ended.
type Outcome string

// The outcomes.
const (
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	Warning   Outcome = "warning"
	Info      Outcome = "info"
)

// Event is something that happened for a customer, who may read all of it but Environment and TraceID.
// Customer and Outcome are required.
type Event struct {
	// ID counts once in a project. By default it is random.
	ID       string    `json:"id"`
	Customer string    `json:"customer"`
	Time     time.Time `json:"time"` // by default that of Emit
	Type     string    `json:"type,omitempty"`
	Outcome  Outcome   `json:"outcome"`
	// FailureCategory is one of the project's list.
	FailureCategory string `json:"failure_category,omitempty"`
	Message         string `json:"message,omitempty"`
	Milestone       bool   `json:"milestone,omitempty"`

	Latency time.Duration `json:"-"` // zero when not measured
	Stages  []Stage       `json:"-"`

	CorrelationID string `json:"correlation_id,omitempty"` // by default that of Emit's context
	TraceID       string `json:"trace_id,omitempty"`       // 32 hexadecimal digits
	Environment   string `json:"environment,omitempty"`    // by default the Config's
	// Context loses the keys that the project has not allowed. A value that JSON cannot hold becomes null.
	Context map[string]any `json:"-"`
}

// Stage is a part of an event's latency.
type Stage struct {
	Name     string
	Duration time.Duration
}

// line returns the event as a line of JSON.
func (e *Event) line(service string) ([]byte, error) {
	if !utf8.ValidString(e.Customer) || !utf8.ValidString(e.ID) {
		return nil, errors.New("its customer or id is not UTF-8") // JSON would change it, perhaps into another's
	}
	context := make(map[string]json.RawMessage, len(e.Context))
	for key, value := range e.Context {
		context[key], _ = json.Marshal(value) // one value must not cost the event
	}
	line, err := json.Marshal(struct {
		*Event
		Service string                     `json:"service,omitempty"`
		Latency float64                    `json:"latency_ms,omitempty"`
		Stages  stages                     `json:"stages,omitempty"`
		Context map[string]json.RawMessage `json:"context,omitempty"`
	}{e, service, milliseconds(e.Latency), e.Stages, context})
	return append(line, '\n'), err
}

// milliseconds is never negative, as a time in a queue can seem between two machines' clocks.
func milliseconds(d time.Duration) float64 { return float64(max(d, 0)) / float64(time.Millisecond) }

// stages keep their order in JSON, which a map would not.
type stages []Stage

func (s stages) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(s))
	for i, stage := range s {
		name, _ := json.Marshal(stage.Name) // a string cannot fail
		members[i] = fmt.Appendf(name, ":%g", milliseconds(stage.Duration))
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte{','})), nil
}
