package redact

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

// realLines returns the lines of public captures that hold no secrets.
func realLines(tb testing.TB, glob string) [][]byte {
	tb.Helper()
	paths, err := filepath.Glob(filepath.Join("../../../shared/data", glob))
	if err != nil {
		tb.Fatal(err)
	}
	if len(paths) == 0 {
		tb.Skipf("the public captures %s are absent", glob)
	}
	var lines [][]byte
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		lines = append(lines, bytes.Split(bytes.TrimSpace(content), []byte{'\n'})...)
	}
	return lines
}

func TestKafkaLogsStay(t *testing.T) {
	for _, line := range realLines(t, "kafka-logs/*.log") {
		if got := Text(line, new([]byte)); !bytes.Equal(got, line) {
			t.Errorf("%s\ngives %s", line, got)
		}
	}
}

func TestOpenTelemetryDemoStays(t *testing.T) {
	for _, line := range realLines(t, "otel-demo/*.jsonl") {
		var request any
		if err := json.Unmarshal(line, &request); err != nil {
			t.Fatal(err)
		}
		checkStays(t, "", request)
	}
}

// checkStays redacts each string of an OTLP request under the name of its attribute or field.
func checkStays(t *testing.T, name string, node any) {
	switch node := node.(type) {
	case string:
		if got := RuleFor([]byte(name)).applied(text(node), new([]byte)).Text; string(got) != node {
			t.Errorf("%s=%s\ngives %s", name, node, got)
		}
	case []any:
		for _, child := range node {
			checkStays(t, name, child)
		}
	case map[string]any:
		for field, child := range node {
			if key, isAttribute := node["key"].(string); isAttribute && field == "value" {
				field = key
			} else if field == "stringValue" || field == "arrayValue" || field == "values" {
				field = name
			}
			checkStays(t, field, child)
		}
	}
}

func BenchmarkKafkaLogs(b *testing.B) {
	lines := realLines(b, "kafka-logs/*.log")
	b.SetBytes(int64(len(bytes.Join(lines, nil))))
	var scratch []byte
	for b.Loop() {
		for _, line := range lines {
			Text(line, &scratch)
		}
	}
}
