package demo

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
)

func TestEveryBugIsReportedWithItsSource(t *testing.T) {
	const start = 1_800_000_000
	all := shop{fleet{}, []incident{start}}.play(period{start, start + 3*3600})
	sent, err := envelopes(all.spans)
	if err != nil {
		t.Fatal(err)
	}
	kinds, ids := map[string]int{}, map[string]bool{}
	for _, envelope := range sent {
		var e struct {
			ID        string `json:"event_id"`
			Logentry  struct{ Message string }
			Exception struct {
				Values []struct {
					Type       string
					Stacktrace struct{ Frames []object }
				}
			}
			Fingerprint []string
		}
		if err := json.Unmarshal(bytes.Split(envelope, []byte("\n"))[2], &e); err != nil {
			t.Fatal(err)
		}
		kind := e.Logentry.Message
		for _, exception := range e.Exception.Values {
			kind = exception.Type
			if slices.ContainsFunc(exception.Stacktrace.Frames, func(frame object) bool { return frame["lineno"] == nil }) {
				t.Fatalf("a frame of %s is not in its source", kind)
			}
		}
		if e.Fingerprint != nil {
			kind = e.Fingerprint[0]
		}
		kinds[kind]++
		ids[e.ID] = true
	}
	if len(kinds) != len(browserBugs())+len(pythonBugs()) || len(ids) != len(sent) {
		t.Errorf("%d events with %d ids: %v", len(sent), len(ids), kinds)
	}
	t.Log(kinds)
	again, _ := envelopes(all.spans)
	if !slices.EqualFunc(sent, again, bytes.Equal) {
		t.Error("the same spans gave other errors")
	}
}
