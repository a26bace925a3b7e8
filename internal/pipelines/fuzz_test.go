package pipelines_test

import (
	"encoding/json"
	"testing"
)

// FuzzParseSteps relies on Rows to check whatever was stored.
func FuzzParseSteps(f *testing.F) {
	steps := []string{
		parseJSON, parseLogfmt, parseAccess, parseCRI + "," + parseLogfmt, "{do: parse, format: docker}," + parseJSON,
		`{do: parse, format: regex, pattern: '^(?<level>\w+) (?<user__id>.)(?<rest>.*)'}`,
	}
	for i, line := range []string{
		`{"msg":"hi","level":"Warning","trace_id":"` + trace + `","password":7,"a":{"b":9007199254740993}}`,
		`level=info msg="said \"hi\"\tö\xff" n=7 f=0.5 ok=true token=a time=2025-07-01T12:00:00`, "shop.example:443 " + accessLine,
		`2026-01-02T03:04:05.1Z stderr F a=1`, `{"log":"{\"a\":1}\r\n","stream":"stdout","time":"2026-01-02T03:04:05Z"}`, `warn 17 password=hunter2`,
	} {
		f.Add(uint8(i), line)
	}
	f.Fuzz(func(t *testing.T, step uint8, line string) {
		record, _ := json.Marshal(map[string]string{"message": line})
		p := through(t, steps[int(step)%len(steps)])
		p.Post("/ingest/logs", record, "Content-Type", "application/json")
		if rows := p.Rows(); len(rows) != 1 && len(line) < 1000 {
			t.Errorf("one line became %v", rows)
		}
	})
}
