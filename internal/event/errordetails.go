package event

import (
	"bytes"
	"encoding/json"
)

// RecurringMark is a byte that UTF-8 never has.
const RecurringMark = 0xff

// WholeDetails returns the Details with the Recurring stretches in their places.
func (e *Error) WholeDetails() []byte {
	var whole []byte
	rest := e.Details
	for _, stretch := range e.Recurring {
		var before []byte
		before, rest, _ = bytes.Cut(rest, []byte{RecurringMark})
		whole = append(append(whole, before...), stretch...)
	}
	return append(whole, rest...)
}

// The parts of a Sentry event that an exception fills.
type (
	sentryEvent struct {
		Platform  string `json:"platform,omitempty"`
		Message   string `json:"message,omitempty"`
		Exception struct {
			Values []sentryException `json:"values"`
		} `json:"exception"`
		StackText string `json:"stack_text,omitempty"`
	}
	sentryException struct {
		Type       string          `json:"type,omitempty"`
		Value      string          `json:"value,omitempty"`
		Module     string          `json:"module,omitempty"`
		Mechanism  map[string]bool `json:"mechanism,omitempty"`
		Stacktrace struct {
			Frames []sentryFrame `json:"frames"`
		} `json:"stacktrace,omitzero"`
	}
	sentryFrame struct {
		Function string `json:"function,omitempty"`
		Module   string `json:"module,omitempty"`
		Filename string `json:"filename,omitempty"`
		Path     string `json:"abs_path,omitempty"`
		Line     int    `json:"lineno,omitempty"`
		Column   int    `json:"colno,omitempty"`
		Source   string `json:"context_line,omitempty"`
	}
)

// SpelledOut returns the Details of an error that no Sentry SDK sent, with its Fault and its StackText written into them.
func (e *Error) SpelledOut() []byte {
	details := sentryEvent{Platform: e.Platform, StackText: string(e.StackText)}
	_ = json.Unmarshal(e.Details, &details) // they hold at most a message
	for _, raised := range e.Exceptions {
		shown := sentryException{Type: raised.Type, Value: raised.Value, Module: raised.Module}
		if raised.Unhandled {
			shown.Mechanism = map[string]bool{"handled": false}
		}
		for _, f := range raised.Frames {
			shown.Stacktrace.Frames = append(shown.Stacktrace.Frames, sentryFrame{f.Function, f.Module, f.Filename, f.Path, f.Line, f.Column, f.Source})
		}
		details.Exception.Values = append(details.Exception.Values, shown)
	}
	encoded, _ := json.Marshal(&details) // strings and integers always can be
	return encoded
}
