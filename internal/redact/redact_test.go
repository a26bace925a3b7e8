package redact

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/event"
)

func redacted(text string) string { return string(Text([]byte(text), new([]byte))) }

func TestText(t *testing.T) {
	for _, c := range textCases {
		// The scanner steps by four bytes, so try each alignment.
		for indent := range 4 {
			input, want := split(strings.Repeat(" ", indent) + c)
			if got := redacted(input); got != want {
				t.Errorf("%s\n got %s\nwant %s", input, got, want)
			}
			checkInvariants(t, input)
		}
	}
}

func TestEarlierResultsStayValid(t *testing.T) {
	var scratch []byte
	var results [][]byte
	for _, c := range textCases {
		input, _ := split(c)
		results = append(results, Text([]byte(input), &scratch))
	}
	for i, c := range textCases {
		if _, want := split(c); string(results[i]) != want {
			t.Errorf("got %s, want %s", results[i], want)
		}
	}
}

func TestCleanTextIsNotCopied(t *testing.T) {
	for _, c := range textCases {
		if strings.Contains(c, "«") || indexOctal([]byte(c)) >= 0 { // escapes are decoded in the scratch
			continue
		}
		var scratch, got []byte
		text := []byte(c)
		if allocations := testing.AllocsPerRun(5, func() { got = Text(text, &scratch) }); allocations > 0 || scratch != nil || &got[0] != &text[0] {
			t.Errorf("%s: copied, with %v allocations", c, allocations)
		}
	}
}

func TestColourCodesInsideASecretStay(t *testing.T) {
	if got, want := redacted("password=hun\x1b[31mter\x1b[0m2 ok"), "password="+Mask+"\x1b[31m\x1b[0m ok"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCleanColouredTextLeavesNothingInScratch(t *testing.T) {
	var scratch, got []byte
	text := []byte("\x1b[36mINFO\x1b[0m shipped \x1b[36morder_id\x1b[0m=" + visa + " \x1b[36mtoken\x1b[0m=\x1b[33mnull\x1b[0m")
	if allocations := testing.AllocsPerRun(5, func() { got = Text(text, &scratch) }); allocations > 0 || len(scratch) > 0 || &got[0] != &text[0] {
		t.Errorf("got %q, with %v allocations and scratch %q", got, allocations, scratch)
	}
}

// A name that RuleFor knows but no anchor finds would be masked as an attribute and leak in text.
func TestEverySecretNameIsFoundInText(t *testing.T) {
	for rule, list := range namePatterns {
		for name := range strings.FieldsSeq(strings.ReplaceAll(list, "*", "")) {
			input, want := split("?" + name + "=«" + random(12) + "»")
			if got := redacted(input); rule.NamesSecret() && got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}

// checkInvariants checks what holds for any input, as text and as a string inside JSON.
func checkInvariants(t *testing.T, input string) {
	t.Helper()
	text, scratch := []byte(input), []byte("earlier")
	once := string(Text(text, &scratch))
	switch {
	case string(text) != input || !bytes.HasPrefix(scratch, []byte("earlier")):
		t.Fatalf("%q: the input or the scratch was overwritten", input)
	case redacted(once) != once:
		t.Fatalf("%q gives %q, then %q", input, once, redacted(once))
	case utf8.ValidString(input) && !utf8.ValidString(once):
		t.Fatalf("%q gives invalid UTF-8 %q", input, once)
	}
	inArray := func(s string) []byte { return append(event.AppendJSONString([]byte("["), s), ']') }
	if got := plain.applied(event.JSONValue(inArray(input)), &scratch).Text; !bytes.Equal(got, inArray(once)) {
		t.Fatalf("%q gives %q, but in JSON %s", input, once, got)
	}
	for rule := range password + 1 {
		first := rule.applied(event.StringValue(text), &scratch)
		if second := rule.applied(first, &scratch); !bytes.Equal(first.Text, second.Text) {
			t.Fatalf("%q under rule %d gives %q, then %q", input, rule, first.Text, second.Text)
		}
		if got := rule.applied(event.JSONValue(text), &scratch).Text; json.Valid(text) && isCompact(text) && !json.Valid(got) {
			t.Fatalf("%q under rule %d gives invalid JSON %q", input, rule, got)
		}
	}
}

func isCompact(text []byte) bool {
	var compact bytes.Buffer
	return json.Compact(&compact, text) == nil && compact.Len() == len(text)
}

func randomInput(r *rand.Rand) string {
	input, _ := split(textCases[r.IntN(len(textCases))])
	return input
}

func TestSplicedCasesKeepTheInvariants(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var spliced strings.Builder
		for range 1 + r.IntN(5) {
			runes := []rune(randomInput(r))
			start := r.IntN(len(runes)) * r.IntN(2)
			spliced.WriteString(string(runes[start : start+1+r.IntN(len(runes)-start)]))
		}
		checkInvariants(t, spliced.String())
	}
}

func TestRandomPasswordsAreMaskedWhole(t *testing.T) {
	forms := []string{`a password=«%» b=1`, `password: «%»`, `{"password":"«%»"}`, `x --password «%» -v`, "db" + urlOpening + "u:«%»@h/d"}
	alphabet := []rune(alphanumericChars + "!@$%^*_-+.~|é世")
	r := rand.New(rand.NewPCG(3, 4))
	for range 10_000 {
		secret := []rune("x1")
		for range 6 + r.IntN(200) {
			secret = append(secret, alphabet[r.IntN(len(alphabet))])
		}
		input, want := split(strings.Replace(forms[r.IntN(len(forms))], "%", string(secret), 1))
		if got := redacted(input); got != want {
			t.Fatalf("%s\n got %s\nwant %s", input, got, want)
		}
	}
}

// A linear pass over these takes milliseconds, and a quadratic one minutes.
func TestRepetitiveInputTakesLinearTime(t *testing.T) {
	units := []string{
		"password", "password=", "password: ", `password="`, `password='"`, "PWD=/", `PWD="/`, "auth:", "auth=a.", "token=[", "key ",
		"<password>", "--password ", "cookie=a=;", "cookie:path=", `cookie="a=;`, "Bearer ", "Basic ", "token=a;A", ";A", "," + visa, "bearer%20", "sk-", "eyJ-", "eyJaaaaaaaaaaaa.", "://", "://a:", `:\/\/`,
		"@tcp(", "IDENTIFIED BY ", "grant identified by ", "Authorization: Basic a=b,", "4", "4111 ", visa + " ", "id=" + visa + ",", `\`, " ", "[", `{"a":`,
		keyBegins, keyBegins + "MII", "token%3D", "token=" + Mask, "a,", "%",
		"\x1b", "\x1b[0m", "a\x1b[0m", "\x1b[1;", "\x1b[1mpwd\x1b[0m=x ", "token -> ", "://a@", "failed token: Aaa",
		"#", "#012", "#033[0m", "#033[1;", "pwd=x#012", "pwd=?#012", "SET pwd=$1,", "set password for ", "oracle:thin:a/",
	}
	for _, opening := range []string{"", "password=", `token="`, "Cookie: a=b; "} {
		for _, unit := range units {
			text := []byte(opening + strings.Repeat(unit, 1<<20/len(unit)))
			start := time.Now()
			Text(text, new([]byte))
			if took := time.Since(start); took > 10*time.Second {
				t.Errorf("%q and a megabyte of %q took %v", opening, unit, took)
			}
		}
	}
}

func FuzzText(f *testing.F) {
	for _, c := range textCases {
		input, _ := split(c)
		f.Add(input)
	}
	for _, c := range jsonCases {
		f.Add(c.input)
	}
	f.Fuzz(checkInvariants)
}

func BenchmarkRow(b *testing.B) {
	messages := [][]byte{
		[]byte("GET /api/v1/orders/83412/items completed with status 200 in 12.4ms for user 5821"),
		[]byte("Reconciled deployment checkout in namespace shop: 3 of 3 replicas are available."),
		[]byte("cache miss for key=product:99812, fetching from https://catalog.internal/v2/item"),
		[]byte("2026-03-14T09:26:53.589Z connection to 10.42.7.19:5432 closed after 30012 ms idle"),
	}
	var rules []Rule
	var values []event.Value
	for _, a := range [][2]string{{"http.method", "GET"}, {"http.route", "/api/v1/orders"}, {"request_id", "9f3c2a71d04b"}, {"region", "eu-west-1"}} {
		rules, values = append(rules, RuleFor([]byte(a[0]))), append(values, event.StringValue([]byte(a[1])))
	}
	var scratch []byte
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		Text(messages[i%len(messages)], &scratch)
		for j, rule := range rules {
			rule.applied(values[j], &scratch)
		}
	}
}

func BenchmarkColouredMessage(b *testing.B) {
	text := []byte("\x1b[36mINFO\x1b[0m[0000] request completed \x1b[36mstatus\x1b[0m=200 \x1b[36mtook\x1b[0m=12.4ms")
	var scratch []byte
	b.ReportAllocs()
	for b.Loop() {
		Text(text, &scratch)
	}
}

func BenchmarkMessageWithSecret(b *testing.B) {
	text := []byte("login attempt from 10.42.7.19 with user=bob password=hunter2 took 12.4ms, retry 1")
	var scratch []byte
	b.ReportAllocs()
	for b.Loop() {
		scratch = scratch[:0]
		Text(text, &scratch)
	}
}
