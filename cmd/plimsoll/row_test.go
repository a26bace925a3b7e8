package main

import (
	"encoding/json"
	"testing"
)

func TestACallsLineSaysHowSureItsCostIs(t *testing.T) {
	for row, want := range map[string]string{
		`{"model":"m","pricing":"priced","input_tokens":9,"output_tokens":2,"cost_usd":0.5}`:                  "m 0s in=9 out=2 $0.5",
		`{"model":"m","pricing":"priced","input_tokens":9,"output_tokens":2,"cost_usd":0.5,"estimated":true}`: "m 0s in=9 out=2 $0.5 (estimated)",
		`{"model":"m","pricing":"unpriced","input_tokens":9,"output_tokens":2,"cost_usd":null}`:               "m 0s in=9 out=2 unpriced",
	} {
		var c call
		if err := json.Unmarshal([]byte(row), &c); err != nil || c.line() != want {
			t.Errorf("%s gave %q, %v; want %q", row, c.line(), err, want)
		}
	}
}
