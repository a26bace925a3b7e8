package logfile

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestDetect(t *testing.T) {
	for head, want := range map[string]Format{
		``:                                    Text,
		"[2025-03-04 10:00:00] started\n":     Text,
		"[{main}] started\n":                  Text,
		"[] started\n":                        Text,
		"{'python': 1}\n":                     Text,
		"a\nb\n{\"payload\":1}\nc\n":          Text,
		"\r\n  {\"a\":1}\r\npanic:\nat\nat\n": JSONLines,
		"> npm start\n{\"a\":1}\n{\"a\":2}":   JSONLines,
		"a stray \x00\n":                      Text,
		"// exported\n[\n {\"a\":1}]":         JSON,
		`[{"a":1}]`:                           JSON,
		"\n[\r\n  {\r\n    \"a\": 1":          JSON,
		"{\n  \"a\": 1\n}\n":                  JSON,
		"[]\n":                                JSON,
		"\x1f\x8b\x08\x00":                    "",
	} {
		if got, err := Detect([]byte(head)); got != want || (err != nil) != (want == "") {
			t.Errorf("%q is %q, %v; want %q", head, got, err, want)
		}
	}
}

func TestSplit(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	splits := func(format Format, file string, want ...string) {
		t.Helper()
		var got []string
		err := Split(strings.NewReader(file), format, 20, func(r Record) error {
			got = append(got, fmt.Sprintf("%d %s%s", r.Line, r.Text, r.Reason))
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%.60q gave %q, %v; want %q", file, got, err, want)
		}
	}
	splits(Text, "a\r\n\r\n \n  b\nc", "1 a", "4   b", "5 c")
	splits(Text, long[:20]+"\r\n"+long[:21]+"\n"+long+"\nd\n", "1 "+long[:20], "2 record_too_large", "3 record_too_large", "4 d")
	splits(JSONLines, "{}\n[warn] x\n{\"cut\n{}", "1 {}", "2 malformed", `3 {"cut`, "4 {}")
	splits(JSON, "[\n{\"a\":\n[1]},\n\n{\"b\":\"}\\\"\"}\n]\n", `2 {"a": [1]}`, `5 {"b":"}\""}`)
	splits(JSON, `[{},7,"a,b",[{}],{"a":},null]`, "1 {}", "1 malformed", "1 malformed", "1 malformed", `1 {"a":}`, "1 malformed")
	splits(JSON, "[{\"a\":\""+long+"\"},\n{}]", "1 record_too_large", "2 {}")
	splits(JSON, "[{\n\"a\":\"open\n},\n{}]", "1 malformed", "4 {}")
	splits(JSON, "[{},\n{\"a\":", "1 {}", "2 malformed")
	splits(JSON, "```json\n[{}]\n```", "1 malformed", "2 {}", "3 malformed")
	splits(JSON, "[{},\n", "1 {}", "2 malformed")
	splits(JSON, "[{}]\n[{}]\n{\n}{}", "1 {}", "2 {}", "3 { }", "4 {}")
}

func TestArraySplitsIntoItsElements(t *testing.T) {
	text := rapid.StringOf(rapid.SampledFrom([]rune("a,:{}[]\"\\\n é")))
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(rapid.MapOf(text, rapid.SliceOf(text))).Draw(t, "elements")
		file, err := json.MarshalIndent(want, "", rapid.SampledFrom([]string{"", "\t"}).Draw(t, "indent"))
		if err != nil {
			t.Fatal(err)
		}
		var got []map[string][]string
		err = Split(strings.NewReader(string(file)), JSON, len(file), func(r Record) error {
			got = append(got, nil)
			return json.Unmarshal(r.Text, &got[len(got)-1])
		})
		if err != nil || fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
