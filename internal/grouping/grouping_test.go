package grouping

import (
	"encoding/hex"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/event"
)

// frames reads "function|file" or "function|file|module", callers first and divided by " > ".
// One that starts with + is said to be the application's, and with - a library's.
func frames(text string) (stack []event.StackFrame) {
	if text == "" {
		return nil
	}
	for call := range strings.SplitSeq(text, " > ") {
		var frame event.StackFrame
		if strings.IndexAny(call, "+-") == 0 {
			frame.InApp, call = map[byte]event.Belonging{'+': event.OfApp, '-': event.OfVendor}[call[0]], call[1:]
		}
		fields := append(strings.Split(call, "|"), "", "")
		frame.Function, frame.Filename, frame.Module = fields[0], fields[1], fields[2]
		stack = append(stack, frame)
	}
	return stack
}

// raise reads "Type: value" and its frames.
func raise(heading, stack string) event.Exception {
	name, value, _ := strings.Cut(heading, ": ")
	return event.Exception{Type: name, Value: value, Frames: frames(stack)}
}

func chain(platform string, exceptions ...event.Exception) *event.Fault {
	return &event.Fault{Platform: platform, Exceptions: exceptions}
}

func thrown(platform, heading, stack string) *event.Fault {
	return chain(platform, raise(heading, stack))
}

// used returns the parts of a fault's fingerprint but its service.
func used(fault *event.Fault) string {
	var parts []string
	for _, part := range Explain("shop", fault).Parts[1:] {
		if part.Used {
			parts = append(parts, part.Value)
		}
	}
	return strings.Join(parts, "; ")
}

func together(t *testing.T, faults ...*event.Fault) {
	t.Helper()
	for _, fault := range faults[1:] {
		if Of("shop", fault).Fingerprint != Of("shop", faults[0]).Fingerprint {
			t.Errorf("two issues:\n%s\n%s", used(faults[0]), used(fault))
		}
	}
}

func apart(t *testing.T, faults ...*event.Fault) {
	t.Helper()
	seen := map[[16]byte]int{}
	for i, fault := range faults {
		fingerprint := Of("shop", fault).Fingerprint
		if earlier, ok := seen[fingerprint]; ok {
			t.Errorf("faults %d and %d are one issue: %s", earlier, i, used(fault))
		}
		seen[fingerprint] = i
	}
}

func TestTypeMessageAndFramesDecide(t *testing.T) {
	const stack = "onClick|app.js > pay|app.js"
	together(t, thrown("javascript", "Error: no invoice 17", stack), thrown("javascript", "Error: no invoice 942", stack))
	together(t, thrown("javascript", "Error: x", stack), thrown("javascript", "Error: x", "onClick|app.js > <anonymous>|app.js > pay|app.js"))
	apart(t,
		thrown("javascript", "Error: disk full", stack),
		thrown("javascript", "Error: bad login", stack),
		thrown("javascript", "RangeError: bad login", stack),
		thrown("javascript", "Error: bad login", "onSubmit|app.js > pay|app.js"),
		thrown("javascript", "Error: bad login", "onClick|app.js > pay|cart.js"),
		thrown("javascript", "Error: bad login", ""))
	if fault := thrown("go", "E: x", ""); Of("shop", fault).Fingerprint == Of("cart", fault).Fingerprint {
		t.Error("two services share an issue")
	}
}

func TestOnlyTheTopFramesOfTheApplicationCount(t *testing.T) {
	const library = " > get|/v/site-packages/requests/api.py"
	fail := func(stack string) *event.Fault { return thrown("python", "E: x", stack) }
	moved := fail("a|a.py > b|b.py > c|c.py" + library)
	moved.Exceptions[0].Frames[2].Line, moved.Exceptions[0].Frames[2].Source = 99, "return other()"
	together(t, moved,
		fail("a|a.py > b|b.py > c|c.py > send|/v/site-packages/requests/new.py"+library),
		fail("middleware|m.py > a|a.py > b|b.py > c|c.py"),
		fail("a|a.py"+library+" > b|b.py > <listcomp>|b.py > c|c.py > c|c.py > b|b.py > c|c.py"),
		fail("+a|a.py > +b|b.py > +c|c.py > -shim|shim.py"),
		fail("-a|a.py > -b|b.py > -c|c.py"),
		fail(`a|/srv/releases/20260102/a.py > b|C:\builds\77\b.py > c|c.py|shop.c`))
	together(t, fail(library[3:]), fail("send|/v/site-packages/requests/new.py"), fail(""))

	// With nothing else to go by, anonymous code and then a library's is better than none.
	apart(t, thrown("node", "E: x", "|/app/cart.js"), thrown("node", "E: x", "|/app/orders.js"))
	apart(t, thrown("java", "NullPointerException", "get||java.util.Optional"), thrown("java", "NullPointerException", "put||java.util.TreeMap"))
}

func TestOverflowsAreOneIssueWhereverTheStackRanOut(t *testing.T) {
	cycle := strings.Repeat("a|a.py > b|a.py > c|a.py > d|a.py > ", 30)
	together(t,
		thrown("python", "RecursionError: maximum recursion depth exceeded", "main|m.py > "+cycle+"a|a.py"),
		thrown("python", "RecursionError: maximum recursion depth exceeded in comparison", cycle+"a|a.py > b|a.py > leaf|a.py"))
	apart(t, thrown("python", "RecursionError: x", cycle+"a|a.py"), thrown("python", "RecursionError: x", "z|a.py > z|a.py"))
}

func TestChains(t *testing.T) {
	const library = "/v/site-packages/lib.py"
	outer, own := raise("Failed: no order", "handle|app.py"), raise("KeyError: 'a'", "load|app.py")
	together(t, chain("python", outer), chain("python", raise("OSError: x", "read|"+library), outer), chain("python", outer, event.Exception{}))
	together(t, chain("python", own, outer), chain("python", raise("OSError: x", "read|"+library), own, raise("Wrapped: y", "wrap|app.py"), outer))
	apart(t, chain("python", outer), chain("python", own), chain("python", own, outer), chain("python", raise("ValueError: x", "load|app.py"), outer))
	fetch := raise("TypeError: fetch failed", "fetch|node:internal/deps/undici")
	apart(t, chain("node", raise("Error: connect ECONNREFUSED", ""), fetch), chain("node", raise("Error: certificate has expired", ""), fetch))
}

func TestExceptionGroups(t *testing.T) {
	a, b := raise("KeyError: 'a'", "load|app.py"), raise("OSError: full", "save|app.py")
	group := func(members ...event.Exception) *event.Fault {
		return chain("python", append(members, raise("ExceptionGroup: tasks"+strings.Repeat(" (failed)", len(members)), "run|app.py"))...)
	}
	together(t, group(a, b), group(b, a), group(a, b, a, a), group(a, raise("ExceptionGroup: inner", "nest|app.py"), b))
	apart(t, group(a, b), group(a), group(b), group())
	if alike, mixed := Of("", group(a, a)).Title, Of("", group(a, b)).Type; alike != "KeyError: 'a'" || mixed != "ExceptionGroup" {
		t.Errorf("titles: %s, and %s", alike, mixed)
	}
}

func TestSyntheticTypesDoNotCount(t *testing.T) {
	made := func(heading string) *event.Fault {
		fault := thrown("javascript", heading, "pay|app.js")
		fault.Exceptions[0].Synthetic = true
		return fault
	}
	together(t, made("Error: timed out"), made("UnhandledRejection: timed out"))
	apart(t, made("Error: timed out"), made("Error: declined"))
	if title := Of("", made("Error: timed out")).Title; title != "timed out" {
		t.Errorf("the title is %q", title)
	}
}

func TestMessagesGroupOnTheirTemplate(t *testing.T) {
	logged := func(template, message string) *event.Fault { return &event.Fault{Template: template, Message: message} }
	withStack := logged("no cart for %s", "no cart for heron")
	withStack.Frames = frames("pay|app.py")
	withException := logged("no cart for %s", "no cart for ibis")
	withException.Exceptions = []event.Exception{{Value: withException.Message, Synthetic: true, Frames: withStack.Frames}}
	together(t, logged("no cart for %s", "no cart for otter"), withStack, withException, logged("no cart for %s", ""))
	together(t, logged("", "took 17 ms"), logged("took 4 ms", ""))
	for _, bare := range []string{"%s", "%+v", "{}", "{Message:l}", "%(text)s", "[%s] %5.2f: {0}", "%", "%(", "{"} {
		apart(t, logged(bare, "disk full"), logged(bare, "bad login"))
	}
	apart(t, &event.Fault{}, &event.Fault{Transaction: "/cart"}, &event.Fault{Frames: frames("pay|app.py")}, logged("", "x"))
}

func TestTheSendersFingerprint(t *testing.T) {
	with := func(heading string, parts ...string) *event.Fault {
		fault := thrown("python", heading, "pay|shop/cart.py|shop.cart > get|/v/site-packages/lib.py")
		fault.Fingerprint, fault.Transaction = parts, "/cart"
		return fault
	}
	together(t, with("A: x", "db"), with("B: y", "db"))
	together(t, with("A: x"), with("A: x", "{{ default }}"), with("A: x", "{{default}}"))
	together(t, with("A: 1", "{{ default }}", "eu"), with("A: 2", "{{default}}", "eu"))
	apart(t, with("A: x"), with("A: x", "{{ default }}", "eu"), with("A: x", "{{ default }}", "us"), with("B: x", "{{ default }}", "eu"),
		with("A: x", "1"), with("A: x", "2"), with("A: x", "ab", "c"), with("A: x", "a", "bc"), with("A: x", ""), with("A: x", "{{}}"))
	got := used(with("A: no 7", "{{ transaction }}", "{{ type }}", "{{ error.value }}", "{{ message }}", "{{ stack.function }}", "{{ module }}", "{{ stack.abs_path }}", "{{ other }}"))
	if want := "/cart; A; no 7; no 7; pay; shop.cart; shop/cart.py; {{ other }}"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestTitlesAndCulprits(t *testing.T) {
	named := func(fault *event.Fault, title, culprit string) {
		t.Helper()
		if g := Of("shop", fault); g.Title != title || g.Culprit != culprit {
			t.Errorf("got %q at %q, want %q at %q", g.Title, g.Culprit, title, culprit)
		}
	}
	named(thrown("python", "KeyError: 'a'\nmore", "pay|shop/cart.py|shop.cart > get|/v/site-packages/lib.py"), "KeyError: 'a'", "shop.cart in pay")
	named(thrown("python", "Timeout", "get|/v/site-packages/lib.py|lib"), "Timeout", "lib in get")
	named(thrown("javascript", "Error: \x1b[31mbad\x1b[0m", "|https://shop.example/js/app.js?v=2"), "Error: bad", "?(/js/app.js)")
	named(thrown("node", "Error: x", "pay|webpack://shop/./src/cart.ts"), "Error: x", "pay(src/cart.ts)")
	named(thrown("native", "SIGSEGV", "shop::pay|pay.rs"), "SIGSEGV", "shop::pay")
	named(chain("go", raise("A: inner", "Pay||shop/cart"), raise("B: outer", "")), "B: outer", "shop/cart in Pay")
	named(&event.Fault{Message: "\n no cart for otter\r\nmore", Template: "no cart for %s", Transaction: "/cart"}, "no cart for otter", "/cart")
	named(&event.Fault{}, "<unlabeled event>", "")

	long := strings.Repeat("é", 50_000)
	g := Of("shop", thrown("go", long+": \xff"+long, long+"||"+long))
	for text, limit := range map[string]int{g.Title: maxTitle, g.Culprit: maxCulprit, g.Type: maxType, g.Value: maxValue} {
		if len(text) > limit || !utf8.ValidString(text) || !strings.HasSuffix(text, "é…") {
			t.Errorf("%d bytes for a limit of %d: %q", len(text), limit, text)
		}
	}
}

func TestExplain(t *testing.T) {
	fault := chain("python", raise("OSError: x", ""),
		raise("E: no invoice 17", "main|m.py > a|a.py > b|a.py > <lambda>|a.py > c|c.py > c|c.py > get|/v/site-packages/lib.py|lib"))
	explanation, fingerprint := Explain("shop", fault), Of("shop", fault).Fingerprint
	want := Explanation{1, hex.EncodeToString(fingerprint[:]), "stack", []Part{
		{"service", "shop", true, ""},
		{"type", "E", true, ""},
		{"message", "no invoice <*>", true, ""},
		{"frame", "lib in get", false, "not the application's code"},
		{"frame", "c in c", true, ""},
		{"frame", "c.py in c", false, "repeats a frame that is used"},
		{"frame", "a.py in <lambda>", false, "anonymous, or named by a minifier"},
		{"frame", "a in b", true, ""},
		{"frame", "a in a", true, ""},
		{"frame", "m.py in main", false, "further from the fault than the frames used"},
		{"cause", "OSError", false, "it has no frame of the application"},
	}}
	if !reflect.DeepEqual(explanation, want) {
		t.Errorf("got %+v", explanation)
	}
}

func TestANewVersionKeepsTheEarlierFingerprint(t *testing.T) {
	finer := func(k *key, fault *event.Fault) {
		if version1(k, fault); fault.Transaction != "" {
			k.use(transactionPart, fault.Transaction)
		}
	}
	fault := thrown("go", "E: x", "Pay||shop")
	if g := groupBy([]rules{version1, finer}, "shop", fault); !reflect.DeepEqual(g, Of("shop", fault)) {
		t.Errorf("where the versions agree: %+v", g)
	}
	fault.Transaction = "/cart"
	stored := Of("shop", fault).Fingerprint
	if g := groupBy([]rules{version1, finer}, "shop", fault); g.Fingerprint == stored || !slices.Equal(g.Earlier, [][16]byte{stored}) {
		t.Errorf("where they differ: %+v", g)
	}
}

func FuzzOf(f *testing.F) {
	messages(func(text, _ string) { f.Add("node", "TypeError: "+text, text) })
	calls(func(platform, frame, _ string) { f.Add(platform, "E: x", frame) })
	f.Fuzz(func(t *testing.T, platform, heading, frame string) {
		fault := chain(platform, raise(heading, " "+frame), raise(heading, strings.ReplaceAll("+"+frame, " > ", "")))
		g := Of("shop", fault)
		if g.Title == "" || len(g.Title) > maxTitle || !utf8.ValidString(g.Title+g.Culprit+g.Type+g.Value) ||
			Explain("shop", fault).Fingerprint != hex.EncodeToString(g.Fingerprint[:]) {
			t.Errorf("%+v", g)
		}
		Of("shop", &event.Fault{Template: heading, Fingerprint: []string{heading, "{{default}}"}})
	})
}

func BenchmarkOf(b *testing.B) {
	for _, c := range []struct{ platform, app, library string }{
		{"python", "pay%d|/app/shop/cart.py|shop.cart", "inner|/usr/local/lib/python3.13/site-packages/django/core/handlers/base.py|django.core"},
		{"node", "Cart.pay%d|/app/src/shop/cart.js", "Layer.handle|/app/node_modules/express/lib/router/layer.js"},
		{"java", "pay%d|Cart.java|com.shop.cart.Cart", "invoke|Valve.java|org.apache.catalina.core.StandardHostValve"},
	} {
		// The application's frames are the last to be found.
		stack := fmt.Sprintf(c.app+" > "+c.app+" > "+c.app, 1, 2, 3) + strings.Repeat(" > "+c.library, 37)
		fault := thrown(c.platform, "Timeout: could not charge order 6f1c2a9e-77b0-4c55-9d0e-0a1b2c3d4e5f for 'otter' at 10.0.0.7:5432 after 3000 ms", stack)
		b.Run(c.platform, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Of("shop", fault)
			}
		})
	}
}
