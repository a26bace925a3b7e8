package yamlfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

type rule struct {
	Name   string            `json:"name,omitempty"`
	Kind   string            `json:"kind,omitempty" enum:"slack,per_second"`
	Days   uint8             `json:"keep_days,omitempty"`
	Above  *float64          `json:"above,omitempty"`
	Muted  bool              `json:"muted,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	Rules  []rule            `json:"rules,omitempty"`
}

func read(text string) (r rule, lines Lines, err error) {
	documents, err := Documents([]byte(text))
	if err == nil {
		lines, err = Read(documents[0], &r)
	}
	return r, lines, err
}

func TestRead(t *testing.T) {
	t.Setenv("HOOK", "007")
	reads := func(text, want string) {
		t.Helper()
		r, _, err := read(text)
		got, _ := json.Marshal(r)
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.HasPrefix(string(got), want) {
			t.Errorf("%q gave %s, want %s", text, got, want)
		}
	}
	reads("\ufeff---\r\n---\r\nName: 2026-01-01\r\nKEEP-DAYS: 030\r\nabove: .5\r\nmuted: yes", `{"name":"2026-01-01","keep_days":30,"above":0.5,"muted":true}`)
	reads(`{"name": "no", "above": "1_000", "labels": {"A_b": 1}}`, `{"name":"no","above":1000,"labels":{"A_b":"1"}}`)
	reads("x-base: &base {name: a, muted: true}\nrules:\n- {<<: *base, name: b}", `{"rules":[{"name":"b","muted":true}]}`)
	reads("kind: Per-Second", `{"kind":"per_second"}`)
	reads("name: !env HOOK\nkeep_days: !env HOOK", `{"name":"007","keep_days":7}`)
	reads("\nname: !env UNSET_HOOK", `line 2: the environment variable "UNSET_HOOK" is not set`)
	reads("name: !secret a", "line 1: the only tag is !env")
	reads("keep_days: 1.5", `line 1: expected a whole number, not "1.5"`)
	reads("keep_days: 256", "line 1: 256 is out of range")
	reads("above: 0,5", `line 1: expected a number such as 1500 or 0.5, not "0,5"`)
	reads(`name: {job="a"}`, "line 1: expected a single value; put text that begins with { or [ in quotes")
	reads("muted: no\nname: *timeout", "line 2: no anchor is named timeout")
	reads("name: a\nName: b", "line 2: name was already given on line 1")
	reads("name: a\nname: b", `line 2: mapping key "name" already defined at line 1`)
	reads("rules:\n- name: a\n  nme: b", `line 3: "nme" is not one of above, keep_days, kind, labels, muted, name, rules`)
	reads("rules:\n- name: a\n- muted: true\n  name: \"a b\" level:error\n  above: 1", "line 4: did not find expected key; check the indentation, and put single quotes")
	reads("name: a\nrules:\n  - name: b\n  - name: c\n   muted: true\nabove: 1", "line 5: did not find expected '-' indicator")
	reads("{\n\"name\": \"a\",\n\"kind\": \"b\"\n\"above\": 1\n}", "line 3: did not find expected ',' or '}'")
	reads(`{"name": "\ud83d\uDD25 \\ud83d\\udd25"}`, `{"name":"🔥 \\ud83d\\udd25"}`)
	reads("name: a\n\tmuted: true", "line 2: found a tab")
}

func TestAliasesCannotSwell(t *testing.T) {
	text := "x-0: &a0 {name: a}\n"
	for i := range 12 {
		text += fmt.Sprintf("x-%d: &a%d {rules: [%s]}\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 100))
	}
	if _, _, err := read(text + "rules: [*a12]"); err == nil || !strings.Contains(err.Error(), "counting an alias each time") {
		t.Errorf("got %v", err)
	}
}

func TestLinesOfFields(t *testing.T) {
	_, lines, _ := read("# rules\nrules:\n  - name: a\n\n  - name: b\n    labels:\n      team: x")
	for path, want := range map[string]int{"rules": 2, "rules[0].above": 3, "rules[1].labels": 6, "rules[1].labels.team": 7, "name": 2} {
		if got := lines.Of(path); got != want {
			t.Errorf("%s is on line %d, want %d", path, got, want)
		}
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", " ", "\n", "\t", "\r\n", "a", "no", "null", "~", "1", "0x1", "*", "!env X", "#", ": ", "- ", `"`, "'", "{", "<<", "é", "😀", "\x7f", "\u0085", "\u2028", "\ufeff", "---"}
	text := func() (s string) {
		for range 1 + random.IntN(4) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 1000 {
		want := rule{Name: text(), Above: new(random.NormFloat64() * 1e22), Rules: []rule{{Name: text(), Labels: map[string]string{"k" + text(): text()}}}}
		value, _ := json.Marshal(want)
		var file bytes.Buffer
		if err := Write(&file, value); err != nil {
			t.Fatal(err)
		}
		if got, _, err := read(file.String()); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s was written as\n%s\nand read as %+v, %v", value, &file, got, err)
		}
	}
}
