package stacktrace

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/event"
)

// outline prints a chain as "module/Type!: value <module/function@file:line:column …>", where ! marks one that was not handled.
func outline(platform string, chain []event.Exception) string {
	if chain == nil {
		return platform
	}
	var links []string
	for _, e := range chain {
		var calls []string
		for _, f := range e.Frames {
			call := fmt.Sprintf("%s@%s:%d:%d", strings.TrimPrefix(f.Module+"/"+f.Function, "/"), f.Filename, f.Line, f.Column)
			calls = append(calls, strings.TrimSuffix(strings.TrimSuffix(call, ":0"), ":0"))
		}
		name := path.Join(e.Module, e.Type)
		if e.Unhandled {
			name += "!"
		}
		links = append(links, fmt.Sprintf("%s: %s <%s>", name, e.Value, strings.Join(calls, " ")))
	}
	return platform + " " + strings.Join(links, " => ")
}

// cases calls parses with each text and its outline.
func cases(parses func(text, want string)) {
	for _, text := range []string{
		"", "\n\n", "disk full", "at noon (roughly)", "at 12:30:45", "meet\n  at home: 12", "user@example.com:22", "see https://example.com:443",
		"#1 priority", "#0 took (5): ms", `File "a.csv", line x`, "main.go:12", "Traceback (most recent call last):", "goroutine 1 [running]:",
		"ssh://git@example.com:22", "failed\n at step 3 (of 5)", "a:1:in the end",
	} {
		parses(text, "")
	}

	parses("goroutine 7 [running]:\ngo.opentelemetry.io/otel/sdk/trace.recordStackTrace()\n\t/m/span.go:5 +0x4\nshop/cart.(*C).Add(0x1, {0x2, 0x3})\n\t/s/c.go:8 +0x2\nshop/cart.Ru",
		"go :  <shop/cart/(*C).Add@/s/c.go:8 go.opentelemetry.io/otel/sdk/trace/recordStackTrace@/m/span.go:5>")
	parses("panic: boom [recovered, repanicked]\n\ngoroutine 1 [running]:\nmain.f()\n\tC:/s/m.go:3 +0x1\ncreated by main.g in goroutine 1\n\tC:/s/m.go:9 +0x2\n\ngoroutine 2 [sleep]:\nmain.h()\n\tC:/s/m.go:4",
		"go panic!: boom <main/f@C:/s/m.go:3>")
	parses("panic: runtime error: nil\n[signal SIGSEGV: code=0x1]\n\ngoroutine 1 [running]:\ngopkg.in/yaml%2ev3.f()\n\t/y.go:3", "go panic!: runtime error: nil <gopkg.in/yaml.v3/f@/y.go:3>")
	parses("fatal error: concurrent map writes\n\ngoroutine 5 gp=0xc0 m=0 [running]:\nmain.f()\n\t/m.go:3 +0x1 fp=0xc0 sp=0xc1 pc=0x4", "go fatal error!: concurrent map writes <main/f@/m.go:3>")
	parses("2026/01/02 http: panic serving 127.0.0.1:5: oh no\ngoroutine 9 [running]:\nmain.f()\n\t/m.go:3", "go panic!: oh no <main/f@/m.go:3>")
	parses("no rows\nshop/db.Get\n\t/s/db.go:4\nmain.main\n\t/s/m.go:9\nload cart\nmain.main\n\t/s/m.go:11", "go : no rows <main/main@/s/m.go:9 shop/db/Get@/s/db.go:4> => : load cart <main/main@/s/m.go:11>")
	parses("main.(*S).f\n\t/m.go:3\nruntime.goexit\n\t/asm_amd64.s:1700", "go :  <runtime/goexit@/asm_amd64.s:1700 main/(*S).f@/m.go:3>")

	parses("Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n    g()\nrequests.exceptions.HTTPError: 404: gone", "python requests.exceptions/HTTPError: 404: gone <f@a.py:1>")
	parses("  File \"<stdin>\", line 1, in <module>\nKeyboardInterrupt", "python KeyboardInterrupt:  <<module>@<stdin>:1>")
	parses("OSError: x\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"C:\\a.py\", line 2, in f\nE: y", `python OSError: x <> => E: y <f@C:\a.py:2>`)
	parses("Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n    g(\n    ...<2 lines>...\n    )\n  File \"b.py\", li", "python :  <f@a.py:1>")
	parses("  File \"a.py\", line 1, in f\nE: table\n| a | b |", "python E: table\n| a | b | <f@a.py:1>")

	parses("a.E: x\n\tat a.B.c(B.java:1)\n\tat a.B.main(B.java:2)\nCaused by: a.F\n\tat a.D.<init>(D.kt:3)\n\t... 1 more", "java a/F:  <a.B/main@B.java:2 a.D/<init>@D.kt:3> => a/E: x <a.B/main@B.java:2 a.B/c@B.java:1>")
	parses("a.E: x\n\tat a.B.c(B.java:1) ~[app.jar:1.0]\nCaused by: a.F: y\n\t... 1 common frames omitted", "java a/F: y <a.B/c@B.java:1> => a/E: x <a.B/c@B.java:1>")
	parses("E\n\tat app//a.B.c(Unknown Source)\n\tat loader/m@1.2/a.B$$Lambda$7/0x0800.run(Native Method)\n\tat a.b.c(SourceFile:4)", "java E:  <a.b/c@SourceFile:4 a.B$$Lambda$7/run@ a.B/c@>")
	parses("a.E: x\n\tat a.B.c(B.java:1)\n\t... 99 more\nCaused by: a.F: cut he", "java a/F: cut he <> => a/E: x <a.B/c@B.java:1>")
	parses("a.E: x\n\tat a.T.adds an item(T.kt:7)\n\tat a.B.c(B.ja", "java a/E: x <a.T/adds an item@T.kt:7>")
	parses("ERROR: no order 7\na.IOException: x\nb.OtherException: y\n\tat a.B.c(B.java:1)", "java a/IOException: x\nb.OtherException: y <a.B/c@B.java:1>")
	parses("Exception: x\n\tat App.Cart.add(Cart.php:3)\n\tat {main}(index.php:9)", "php Exception: x <{main}@index.php:9 App.Cart/add@Cart.php:3>")

	parses("Error: x\n    at f (https://s.example/a.js?v=1:1:2)\n    at https://s.example:8443/a.js:3:4", "javascript Error: x <@https://s.example:8443/a.js:3:4 f@https://s.example/a.js?v=1:1:2>")
	parses("Error\n    at A.b [as c] (C:\\Program Files (x86)\\a.js:1:2)\n    at async file:///a.mjs:3:4\n    at g (/a.j", `node Error:  <@file:///a.mjs:3:4 A.b [as c]@C:\Program Files (x86)\a.js:1:2>`)
	parses("Error: x\n    at f (/a.js:1:2)\nfor call at\n    at g (/a.js:3:4)", "node Error: x <g@/a.js:3:4 f@/a.js:1:2>")
	parses("Error: x\n    at f (/a.js:1:2)\nCaused by: TypeError: y\n    at g (/a.js:3:4)", "node TypeError: y <g@/a.js:3:4> => Error: x <f@/a.js:1:2>")
	parses("Error: x\n    at f (/a.js:1:2) {\n  code: 'E',\n  [cause]: Error: y\n      at g (node:net:3:4)\n}", "node Error: y <g@node:net:3:4> => Error: x <f@/a.js:1:2>")
	parses("no order\nTypeError: x\n    at f (/a.js:1:2)", "node TypeError: x <f@/a.js:1:2>")
	parses("f/<@https://s.example/@a/b.js:1:2\nasync*g@https://s.example/a.js:3:4\n@https://s.example/a.js line 5 > eval:1:1", "javascript :  <@https://s.example/a.js:5 g@https://s.example/a.js:3:4 f/<@https://s.example/@a/b.js:1:2>")
	parses("TypeError: x\nmap@[native code]\nhttps://s.example/a.js:1:2\nglobal code@https://s.example/a.js:3:4", "javascript TypeError: x <global code@https://s.example/a.js:3:4 @https://s.example/a.js:1:2 map@[native code]>")

	parses("Unhandled exception. System.E: x\n   at A.B..ctor(String s, Int32 n) in C:\\s\\B.cs:line 3\n   at A.P.Main()", `csharp System.E!: x <A.P/Main@ A.B/.ctor@C:\s\B.cs:3>`)
	parses("A.E: x\n ---> A.F (111): y\n   at A.B.In()\n   --- End of inner exception stack trace ---\n   at A.B.Out()", "csharp A.F: y <A.B/In@> => A.E: x <A.B/Out@>")
	parses("A.E: x ---> A.F: y ---> A.G: z\n   at A.B.G()\n   --- End of inner exception stack trace ---\n   --- End of inner exception stack trace ---\n   at A.B.E()", "csharp A.G: z <A.B/G@> => A.F: y <> => A.E: x <A.B/E@>")
	parses("   at A.B.<Pay>d__4.MoveNext() in /s/B.cs:line 3\n--- End of stack trace from previous location ---\n   at A.B.Run[T](List`1 l)", "csharp :  <A.B/Run[T]@ A.B.<Pay>d__4/MoveNext@/s/B.cs:3>")
	parses("System.AggregateException: two\n ---> A.F: y\n   at A.B.F()\n   --- End of inner exception stack trace ---\n   at A.B.Wait()\n ---> (Inner Exception #1) A.G: z\n   at A.B.G()<---\n",
		"csharp A.F: y <A.B/F@> => A.G: z <A.B/G@> => System.AggregateException: two <A.B/Wait@>")
	parses("fail: no order\n      System.IOException: x\n         at A.B.C()", "csharp System.IOException: x <A.B/C@>")
	parses("A.E: x\n  at A.B.C (System.String s) [0x00001] in /s/B.cs:12 \n  at A.B.D () [0x00000] in <9f0>:0 ", "csharp A.E: x <A.B/D@ A.B/C@/s/B.cs:12>")
	parses("A.E: x\n ---> A.F: y\n   at A.B.In()\n   at A.B.Cu", "csharp A.F: y <A.B/In@> => A.E: x <>")

	parses("PHP Fatal error:  Uncaught App\\E: none in stock in /a/C.php:3\nStack trace:\n#0 /a/i.php(7): App\\C->add('x', Array)\n#1 {main}\n  thrown in /a/C.php on line 3", `php App\E!: none in stock <{main}@/a/i.php:7 App\C::add@/a/C.php:3>`)
	parses("E: x in /a.php:1\nStack trace:\n#0 {main}\n\nNext F: y in /a.php:2\nStack trace:\n#0 {main}", "php E: x <{main}@/a.php:1> => F: y <{main}@/a.php:2>")
	parses("#0 [internal function]: {closure:C::add():3}(1)\n#1 /a.php(4): array_map(Object(Closure))\n#2 /b.php(5): f(", "php :  <f@/a.php:4 array_map@ {closure}@>")

	parses("a.rb:2:in `add': no stock (Shop::E)\n\tfrom a.rb:5:in `block in run'\n\t ... 4 levels...\n\tfrom a.rb:9:in `<main>'", "ruby Shop::E: no stock <<main>@a.rb:9 block in run@a.rb:5 add@a.rb:2>")
	parses("a.rb:4:in 'C#pay': failed (twice) (E)\nsecond line\n\tfrom a.rb:9:in '<main>'\na.rb:2:in 'Integer#/': divided by 0 (ZeroDivisionError)",
		"ruby ZeroDivisionError: divided by 0 <Integer#/@a.rb:2> => E: failed (twice)\nsecond line <<main>@a.rb:9 C#pay@a.rb:4>")
	parses("A::NotFound (no order):\n\napp/o.rb:3:in `show'\nlib/r.rb:4:in `call'", "ruby A::NotFound: no order <call@lib/r.rb:4 show@app/o.rb:3>")
	parses("A::E: x\napp/o.rb:3:in `show'\nlib/r.rb:4:in `ca", "ruby A::E: x <show@app/o.rb:3>")
}

func TestParse(t *testing.T) {
	cases(func(text, want string) {
		for _, text := range []string{text, strings.ReplaceAll(text, "\n", "\r\n"), text + "\n"} {
			if got := outline(Parse(text)); got != want {
				t.Errorf("%q\n got %s\nwant %s", text, got, want)
			}
		}
	})
}

// The files in testdata are what Go 1.26, Python 3.11, Node.js 20 and Java 17 printed.
func TestOutputOfRuntimes(t *testing.T) {
	for name, want := range map[string]string{
		"go-panic":          "go panic!: runtime error: index out of range [0] with length 0 <> => panic!: while closing <main main.func2 (*Cart[...]).First>",
		"go-recovered":      "go :  <main main.func2 (*Cart[...]).First>",
		"java":              "java java.lang/NumberFormatException: For input string: \"x\" <main run execute invoke invoke invoke invoke0 main load forEach lambda$load$0 parse parseInt parseInt forInputString> => java.lang/IllegalArgumentException!: bad order\nof two lines <main load>",
		"node-aggregate":    "node RangeError: b <Module.load Module._extensions..js Module._compile Object.<anonymous> Object.aggregate> => TypeError: a <Module.load Module._extensions..js Module._compile Object.<anonymous> Object.aggregate> => AggregateError: none answered <Module.load Module._extensions..js Module._compile Object.<anonymous> Object.aggregate>",
		"node-cause":        "node RangeError: too many\n  items <order new Cart Array.map  Cart.add> => Error: order failed <main Promise.all order>",
		"node-code":         "node TypeError: The \"size\" argument must be of type number. Received type string ('x') <Module._compile Object.<anonymous> Object.code eval Function.alloc>",
		"python-aftergroup": "python OSError: a <> => ExceptionGroup: inner (1 sub-exception) <> => TypeError: b <> => ExceptionGroup: outer (2 sub-exceptions) <aftergroup throw> => RuntimeError: gave up <<module> aftergroup>",
		"python-deep":       "python RecursionError: maximum recursion depth exceeded <<module> deep deep deep>",
		"python-group":      "python ZeroDivisionError: division by zero <caught <lambda>> => ExceptionGroup: inner (2 sub-exceptions) <caught <lambda> throw> => TypeError: a <> => ValueError: invalid literal for int() with base 10: 'many' <load parse> => OutOfStock: no stock\nof kettles <caught load> => KeyError: 'last' <> => ExceptionGroup: outer (3 sub-exceptions) <<module> group>",
		"python-order":      "python ValueError: invalid literal for int() with base 10: 'many' <load parse> => OutOfStock: no stock\nof kettles <order load> => KeyError: 'fallback' <<module> order>",
		"python-syntax":     "python SyntaxError: '(' was never closed <<module> syntax >",
	} {
		platform, chain := Parse(printed(t, name+".txt"))
		for _, e := range chain {
			for i, frame := range e.Frames {
				e.Frames[i] = event.StackFrame{Function: frame.Function}
			}
		}
		if got := strings.ReplaceAll(outline(platform, chain), "@", ""); got != want {
			t.Errorf("%s\n got %s\nwant %s", name, got, want)
		}
	}
	if _, chain := Parse(printed(t, "python-order.txt")); chain[0].Frames[1].Source != `return int(row["count"]) + 1` {
		t.Errorf("the source of %+v", chain[0].Frames[1])
	}
}

func printed(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestOpenTelemetryDemoCapture(t *testing.T) {
	capture, err := os.ReadFile("../../../shared/data/otel-demo/traces.jsonl")
	if err != nil {
		t.Skip("the capture of the OpenTelemetry demo is not here:", err)
	}
	platforms := map[string]int{}
	for _, rest := range strings.Split(string(capture), `"exception.stacktrace","value":{"stringValue":`)[1:] {
		var text string
		if err := json.NewDecoder(strings.NewReader(rest)).Decode(&text); err != nil {
			t.Fatal(err)
		}
		platform, chain := Parse(text)
		platforms[platform]++
		frames := 0
		for _, e := range chain {
			if frames += len(e.Frames); e.Type == "" || e.Value == "" {
				t.Errorf("no type or value in %s", outline(platform, chain))
			}
		}
		if want := strings.Count(text, "\n    at ") + strings.Count(text, "\n  File \""); frames != want {
			t.Errorf("%d of the %d frames in %s", frames, want, text)
		}
	}
	if len(platforms) != 2 || platforms["node"] == 0 || platforms["python"] == 0 {
		t.Errorf("the platforms are %v", platforms)
	}
}

func TestLongStacksKeepWhatIsNearestToTheFault(t *testing.T) {
	for _, text := range []string{
		"E: x\n\tat a.B.fault(B.java:1)\n" + strings.Repeat("\tat a.B.c(B.java:2)\n", 5000),
		strings.Repeat("  File \"a.py\", line 2, in c\n", 5000) + "  File \"a.py\", line 1, in fault\nE: x",
	} {
		if _, chain := Parse(text); len(chain[0].Frames) != maxFrames || chain[0].Frames[maxFrames-1].Function != "fault" || chain[0].Value != "x" {
			t.Errorf("%.200s", outline("", chain))
		}
	}
	_, chain := Parse("Raised\n\tat a.B.c(B.java:1)\n" + strings.Repeat("Caused by: E\n\t... 1 more\n", 500) + "Caused by: Oldest\n\t... 1 more")
	if len(chain) != maxChain || chain[0].Type != "Oldest" || chain[maxChain-1].Type != "Raised" {
		t.Errorf("%.200s", outline("", chain))
	}
}

func TestACauseInheritsFramesOnce(t *testing.T) {
	_, chain := Parse("Raised\n\tat a.B.c(B.java:1)\nCaused by: E\n" + strings.Repeat("\t... 1 more\n", 200))
	if len(chain[0].Frames) != 1 {
		t.Errorf("the cause has %d frames", len(chain[0].Frames))
	}
}

func checkBounds(t *testing.T, text string) {
	t.Helper()
	platform, chain := Parse(text)
	if (platform == "") != (chain == nil) || len(chain) > maxChain ||
		slices.ContainsFunc(chain, func(e event.Exception) bool { return len(e.Frames) > maxFrames }) {
		t.Errorf("%.200q gives %.200s", text, outline(platform, chain))
	}
}

// Work that grew with the square of any of these texts would not end in the time that a test has.
func TestRepeatedAndCutText(t *testing.T) {
	cases(func(text, _ string) {
		for end := range len(text) {
			checkBounds(t, text[:end])
			checkBounds(t, text[end:])
		}
		checkBounds(t, strings.Repeat(text+"\n", 1000))
		checkBounds(t, text+strings.Repeat(strings.ReplaceAll(text, "\n", " "), 1000))
	})
}

func FuzzParse(f *testing.F) {
	cases(func(text, _ string) { f.Add(text) })
	f.Add(printed(f, "python-group.txt"))
	f.Fuzz(checkBounds)
}

func BenchmarkParse(b *testing.B) {
	for _, name := range []string{"go-panic", "java", "node-cause", "python-order"} {
		b.Run(name, func(b *testing.B) {
			text := printed(b, name+".txt")
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				Parse(text)
			}
		})
	}
}
