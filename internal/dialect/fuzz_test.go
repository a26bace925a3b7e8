package dialect

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"testing"
	"unicode/utf8"
)

func FuzzReader(f *testing.F) {
	paths := []string{chatPath, completionsPath, responsesPath, messagesPath, geminiPath, embeddingsPath, "/other"}
	for _, s := range streams() {
		f.Add(uint8(slices.Index(paths, s.path)), uint8(7), s.reply)
		f.Add(uint8(slices.Index(paths, s.path)), uint8(2), s.want)
	}
	f.Fuzz(func(t *testing.T, path, piece uint8, body string) {
		s := reply(paths[int(path)%len(paths)], body)
		whole := s.whole()
		if got := s.read(true, func() int { return int(piece) + 1 }); !reflect.DeepEqual(got, whole) {
			t.Fatalf("in pieces %+v, and whole %+v", got, whole)
		}
		if min(whole.Input, whole.CacheRead, whole.CacheWrite, whole.Reasoning) < 0 || whole.Reasoning > whole.Output {
			t.Fatalf("got %+v", whole.Usage)
		}
		if _, err := json.Marshal(Read(post(s.path).Dialect, []byte(body), []byte(whole.body))); err != nil {
			t.Fatal(err)
		}
	})
}

// FuzzRequest holds the readers of requests to encoding/json.
func FuzzRequest(f *testing.F) {
	f.Add([]byte(`{"model":"a","stream":true,"mod\u0065l":"\ud83d\ude00\\","stream_options":{"include_usage":null}}`))
	for _, body := range weather() {
		f.Add([]byte(body[0]))
	}
	f.Fuzz(func(t *testing.T, request []byte) {
		e := post(chatPath)
		peeked, asked := e.Peek(request), slices.Concat(e.Peek(request).AskForUsage()...)
		if _, err := json.Marshal(Read(e.Dialect, request, request)); err != nil || e.MostInput(request) <= 0 || e.likelyInput(request) <= 0 {
			t.Fatalf("it counts as nothing, or reads as no JSON: %v", err)
		}
		var members map[string]any
		if json.Unmarshal(request, &members) != nil || !utf8.Valid(request) {
			return
		}
		if model, _ := members["model"].(string); peeked.Model != model && "models/"+peeked.Model != model {
			t.Fatalf("the model is %q, not %q", model, peeked.Model)
		}
		if !json.Valid(asked) || !bytes.Equal(asked, request) && e.Peek(asked).LacksUsage {
			t.Fatalf("asking for usage gives %s", asked)
		}
	})
}

func FuzzAbridging(f *testing.F) {
	for _, s := range streams() {
		f.Add([]byte(s.want), uint8(3))
	}
	f.Fuzz(func(t *testing.T, source []byte, part uint8) {
		d := document{limits: limits{whole: 1 << 20, part: len("usage") + int(part)}}
		d.write([]byte(`{"bulk":[`))
		d.cut, d.open = true, []int{0, len(d.kept) - 1}
		d.write(source)
		d.write([]byte(`],"usage":1}`))
		if json.Valid(source) && bytes.Count(source, []byte("["))+bytes.Count(source, []byte("{")) < maxDepth-2 &&
			(!json.Valid(d.kept) || value(d.kept).get("usage").count() != 1) {
			t.Fatalf("it is abridged to %s", d.kept)
		}
	})
}
