package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func storedBody(body string, limit int) (string, bool) {
	stored, cut := new(Bodies).Append([]byte("earlier"), []byte(body), limit)
	return strings.TrimPrefix(string(stored), "earlier"), cut
}

func encodedBytes(start string, size int) string {
	file := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(file)
	copy(file, start)
	return base64.StdEncoding.EncodeToString(file)
}

func TestBodies(t *testing.T) {
	becomes := func(body, want string) {
		t.Helper()
		if got, cut := storedBody(body, 1<<20); got != want || cut {
			t.Errorf("%.300s\n got %.300s (cut: %v)\nwant %.300s", body, got, cut, want)
		}
	}
	stays := func(body string) { t.Helper(); becomes(body, body) }

	becomes("{ \"a\" : [ 1.50, -2e+3, true, null, {} ],\n\"b\":[] }\n", `{"a":[1.50,-2e+3,true,null,{}],"b":[]}`)
	becomes(`{"text":"Gr\u00fc\u00DFe \ud83d\ude00 \ud83d a\/b \u003c\u0022\u000a\b"}`, `{"text":"Grüße 😀 � a/b <\"\n\u0008"}`)
	becomes(`{"content":"use\npassword=\"a b\"\nnow"}`, `{"content":"use\npassword=\"[REDACTED]\"\nnow"}`)
	becomes(`{"content":"\u0070assword=hunter2"}`, `{"content":"password=[REDACTED]"}`)
	becomes(`{"mcp_servers":[{"authorization_token":"abc123xyz"}]}`, `{"mcp_servers":[{"authorization_token":"[REDACTED]"}]}`)
	becomes(`{"arguments":"{\"password\": 123456, \"city\": \"K\\u00f6ln\"}"}`, `{"arguments":"{\"password\":\"[REDACTED]\",\"city\":\"Köln\"}"}`)
	becomes(`{"input":{"env":[{"name":"DB_PASSWORD","value":"x"}],"args":["--token","abcdef","-v"]}}`,
		`{"input":{"env":[{"name":"DB_PASSWORD","value":"[REDACTED]"}],"args":["--token","[REDACTED]","-v"]}}`)
	becomes(`{"content":"[note] password=hunter2 [end]"}`, `{"content":"[note] password=[REDACTED] [end]"}`)
	becomes(`<h1>502</h1> password=hunter2`, `<h1>502</h1> password=[REDACTED]`)
	becomes(`{"a":NaN,"password":"hunter2"}`, `{"a":NaN,"password":"[REDACTED]"}`)
	stays(``)
	stays(`{"arguments":"{ \"city\": \"Köln\" }"}`)
	stays(`{"max_tokens":1024,"thinking":{"budget_tokens":4096},"prompt_cache_key":"a1b2c3d4e5","usage":{"input_tokens":12345,"promptTokenCount":8}}`)
	becomes(`[{"logprobs":true},{"logprobs":{"content":[{"token":"sk-"}]}}]`, `[{"logprobs":true},{"logprobs":null}]`)
	stays(`{"name":"get_cookie","description":"Reads it","parameters":{"properties":{"cookie":{"type":"string"},"password":{"type":"string"}}}}`)

	sealed := encodedBytes("", 3000) + "/AKIA" + "IOSFODNN7EXAMPLQ/"
	stays(`{"signature":"` + sealed + `","thoughtSignature":"` + sealed + `","encrypted_content":"` + sealed + `"}`)
	stays(`[{"type":"redacted_thinking","data":"` + sealed + `"},{"data":"` + sealed + `","type":"redacted_thinking"}]`)
	stays(`{"content":"` + strings.Repeat("GATTACA", 300) + `"}`)
	png := encodedBytes("\x89PNG\r\n\x1a\n", 5000)
	becomes(`{"data":"`+png+`"}`, `{"data":"[image/png, 5000 bytes]"}`)
	becomes(`{"data":"`+encodedBytes("RIFF....WAVEfmt ", 2000)+`"}`, `{"data":"[audio/wav, 2000 bytes]"}`)
	becomes(`{"data":"`+encodedBytes("RIFF....WEBPVP8 ", 2000)+`"}`, `{"data":"[image/webp, 2000 bytes]"}`)
	becomes(`{"url":"data:image/png;base64,`+strings.ReplaceAll(png, "/", `\/`)+`"}`, `{"url":"data:image/png;base64,[5000 bytes]"}`)
	becomes(`{"text":"![](data:image/png;base64,`+png+`) ok"}`, `{"text":"![](data:image/png;base64,[5000 bytes]) ok"}`)
}

func TestABodyWithoutItsEndIsClosed(t *testing.T) {
	const body = `{"a": [1.5, true, {"b": "x\ny \u00e9\ud83d\ude00"}], "text": "key sk-proj-Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4z", "d": {}}`
	for end := 1; end < len(body); end++ {
		if got, cut := storedBody(body[:end], 1<<20); !json.Valid([]byte(got)) || !cut || strings.Contains(got, "Ab3") {
			t.Errorf("%s became %s (cut: %v)", body[:end], got, cut)
		}
	}
}

func TestALongBodyKeepsTheEndsOfEveryMessage(t *testing.T) {
	long := func(n int) string { return "start " + strings.Repeat(`é\n\\ \u0001`, n) + " end" }
	got, cut := storedBody(`{"messages":["`+long(9000)+`","`+long(100)+`","`+long(5000)+`"],"model":"m"}`, 20_000)
	var request struct {
		Messages []string
		Model    string
	}
	if err := json.Unmarshal([]byte(got), &request); err != nil || !cut || len(got) > 20_000 || len(got) < 19_800 || request.Model != "m" {
		t.Fatalf("got %d bytes (cut: %v): %v", len(got), cut, err)
	}
	for i, message := range request.Messages {
		if !strings.HasPrefix(message, "start ") || !strings.HasSuffix(message, " end") || strings.Contains(message, "bytes cut") != (i != 1) {
			t.Errorf("message %d is %q", i, message)
		}
	}
	if got, cut := storedBody(long(1000), 500); !cut || len(got) > 500 || !utf8.ValidString(got) || !strings.HasSuffix(got, " end") {
		t.Errorf("text became %q", got)
	}
}

func randomJSON(r *rand.Rand, depth int) any {
	switch kind := r.IntN(6); {
	case kind == 0 && depth < 5:
		list := []any{}
		for range r.IntN(8) {
			list = append(list, randomJSON(r, depth+1))
		}
		return list
	case kind == 1 && depth < 5:
		object := map[string]any{}
		for i := range r.IntN(8) {
			object[fmt.Sprint("n<\"", i)] = randomJSON(r, depth+1)
		}
		return object
	case kind == 2:
		return r.NormFloat64() * 1e3
	}
	letters := []rune("ab ,{}[]\"\\\n\t\x01<é\u2028😀!#")
	text := []rune{'x'}
	for range r.IntN(1 << r.IntN(10)) {
		text = append(text, letters[r.IntN(len(letters))])
	}
	return string(text)
}

func TestAnyJSONKeepsItsMeaningOrFitsItsLimit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		sent := []any{randomJSON(r, 0), randomJSON(r, 0), randomJSON(r, 0)}
		body, _ := json.MarshalIndent(sent, "", " ")
		var got []any
		whole, _ := storedBody(string(body), 1<<20)
		if err := json.Unmarshal([]byte(whole), &got); err != nil || !reflect.DeepEqual(got, sent) {
			t.Fatalf("%s became %s: %v", body, whole, err)
		}
		limit := 2 + r.IntN(len(whole))
		if short, cut := storedBody(string(body), limit); !json.Valid([]byte(short)) || !utf8.ValidString(short) || len(short) > limit || cut != (len(whole) > limit) {
			t.Fatalf("within %d bytes, %s became %s (cut: %v)", limit, whole, short, cut)
		}
	}
}
