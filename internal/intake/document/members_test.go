package document

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/event"
)

func seedObjects() []string {
	return []string{
		`{"a":"plain and longer than a word","b":"x\"y\\","c\n":"\u00e9 é \ud83d\ude00 \/","":""}`,
		`{"a":0,"b":-0,"c":10,"d":123456789012345678,"e":9223372036854775808,"f":1.50,"g":-2e-3,"h":7}`,
		"{ \"a\" : true ,\n\t\"b\": false, \"c\":null, \"d\": 12 , \"e\":[1, \"]\", {\"f\": []}] }\r\n",
		`{"a":{"b":{"c":1},"d":{ }},"e":{"f":"g"}}`,
	}
}

// agreeWithStandardLibrary holds what is accepted, and each field's value, against encoding/json.
func agreeWithStandardLibrary(t *testing.T, text []byte) {
	var o Object
	refusal := o.Parse(text)
	if refusal != nil && refusal.Reason != "malformed" {
		return // past a limit
	}
	if valid := json.Valid(text) && text[0] == '{'; valid != (refusal == nil) {
		t.Fatalf("%q is valid: %v, but the refusal is %v", text, valid, refusal)
	}
	if refusal != nil || !utf8.Valid(text) {
		return
	}
	var got []any
	for i, field := range o.fields {
		var value any = json.Number(o.numbers[i])
		if o.numbers[i] == nil {
			_ = decoderOf(field.Value.AppendJSON(nil)).Decode(&value) // a failure shows as a difference
		} else if n, err := json.Number(o.numbers[i]).Int64(); (err == nil) != (field.Value.Kind == event.Int) || err == nil && n != field.Value.Int() {
			t.Fatalf("%s was read as %v", o.numbers[i], field.Value)
		}
		got = append(got, string(field.Key), value)
	}
	if want := flattened(text, ""); !reflect.DeepEqual(got, want) {
		t.Fatalf("%q gave %q, want %q", text, got, want)
	}
}

func decoderOf(text []byte) *json.Decoder {
	in := json.NewDecoder(bytes.NewReader(text))
	in.UseNumber()
	return in
}

// flattened returns the names and values of a valid object, in turn.
func flattened(object []byte, prefix string) (fields []any) {
	in := decoderOf(object)
	for _, _ = in.Token(); in.More(); {
		var (
			raw   json.RawMessage
			value any
		)
		key, _ := in.Token()
		_ = in.Decode(&raw)
		_ = decoderOf(raw).Decode(&value)
		if members, _ := value.(map[string]any); len(members) > 0 {
			fields = append(fields, flattened(raw, prefix+key.(string)+".")...)
		} else {
			fields = append(fields, prefix+key.(string), value)
		}
	}
	return fields
}

func TestParseAgreesWithTheStandardLibrary(t *testing.T) {
	const edits = "\"\\{}[]:, \n\x00\x1f!#-+.0e1tu\xa2"
	random := rand.New(rand.NewPCG(1, 2))
	for _, seed := range seedObjects() {
		for size := range len(seed) + 1 {
			agreeWithStandardLibrary(t, []byte(seed[:size]))
		}
		for range 10_000 {
			text := []byte(seed)
			for range 1 + random.IntN(2) {
				at := random.IntN(len(text))
				text = slices.Replace(text, at, at+random.IntN(2), []byte{edits[random.IntN(len(edits))]}[:random.IntN(2)]...)
			}
			agreeWithStandardLibrary(t, text)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range seedObjects() {
		f.Add([]byte(seed))
	}
	f.Fuzz(agreeWithStandardLibrary)
}
