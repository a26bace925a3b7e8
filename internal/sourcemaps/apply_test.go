package sourcemaps

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	shopURL = "https://shop.example/js/app.js"
	shop    = `/* The till 🛒 */
class Declined extends Error {}
function charge(card) {
  const password = "hunter2hunter2";
  if ("🛒" && card.expired) throw new Declined("expired");
  card.debit();
}
function checkout(cart) {
  charge(cart.card);
}`
)

func buildShop(prefix string) minified {
	return minify("webpack://shop/./src/till.js?4f2a", prefix+shop, "charge", "n", "card", "t", "Declined", "r", "checkout", "o")
}

// sentEvent is an event in both of its forms.
type sentEvent struct {
	project       event.ProjectID
	release, dist string
	fault         event.Fault
}

func throwing(m minified, url, debugID, call, fails string) sentEvent {
	return sentEvent{project: 1, fault: event.Fault{Platform: "javascript", Exceptions: []event.Exception{{Type: "Error", Value: "expired", Frames: []event.StackFrame{
		{Function: "o", Filename: url, Line: 1, Column: m.column(call), DebugID: debugID},
		{Function: "x", Filename: url, Line: 1, Column: m.column(fails), DebugID: debugID},
	}}}}}
}

type shownEvent struct {
	Exception struct {
		Values []struct {
			Type, Value string
			Stacktrace  struct{ Frames []object }
		}
	}
	Extra    json.RawMessage
	Problems []problem `json:"source_map_problems"`
}

func (f fixture) apply(e sentEvent) (event.Exception, shownEvent) {
	f.Helper()
	raised := e.fault.Exceptions[0]
	var frames []object
	for _, frame := range raised.Frames {
		frames = append(frames, object{"function": frame.Function, "filename": frame.Filename, "lineno": frame.Line, "colno": frame.Column, "vars": object{"a": "b"}})
	}
	raised.Frames = append([]event.StackFrame{}, raised.Frames...)
	e.fault.Exceptions = []event.Exception{raised}
	sent := []byte(encode(object{
		"dist": e.dist, "extra": object{"order": 9007199254740993},
		"exception": object{"values": []object{{"type": raised.Type, "value": raised.Value, "stacktrace": object{"frames": frames}}}},
	}))
	details, err := f.Apply(f.Context(), e.project, e.release, &e.fault, func() []byte { return sent })
	check(f.T, err)
	if details == nil {
		details = sent
	}
	var shown shownEvent
	check(f.T, json.Unmarshal(details, &shown))
	equal(f.T, "the rest of the event", string(shown.Extra), `{"order":9007199254740993}`)
	return e.fault.Exceptions[0], shown
}

func outline(raised event.Exception) (text string) {
	for _, frame := range raised.Frames {
		text += fmt.Sprintf("%s %s:%d;", frame.Function, frame.Filename, frame.Line)
	}
	return text
}

func TestFramesBecomeThoseOfTheSource(t *testing.T) {
	f, m := newFixture(t), buildShop("")
	f.keep(assembly{}, m.files("~/other-name.js", someID)...)
	raised, shown := f.apply(throwing(m, shopURL, strings.ToUpper(someID), "n(cart", "new r"))
	equal(t, "frames", raised.Frames, []event.StackFrame{
		{Function: "checkout", Filename: "src/till.js", Path: "src/till.js", Line: 9, Column: 3, Source: "  charge(cart.card);", InApp: event.OfApp},
		{Function: "charge", Filename: "src/till.js", Path: "src/till.js", Line: 5, Column: 35, InApp: event.OfApp,
			Source: `  if ("🛒" && card.expired) throw new Declined("expired");`},
	})
	equal(t, "the frame in the details", encode(shown.Exception.Values[0].Stacktrace.Frames[1]), encode(object{
		"function": "charge", "filename": "src/till.js", "abs_path": "src/till.js", "lineno": 5, "colno": 35, "in_app": true, "vars": object{"a": "b"},
		"pre_context":  []string{"/* The till 🛒 */", "class Declined extends Error {}", "function charge(card) {", `  const password = "[REDACTED]";`},
		"context_line": raised.Frames[1].Source,
		"post_context": []string{"  card.debit();", "}", "function checkout(cart) {", "  charge(cart.card);", "}"},
		"minified":     object{"function": "x", "abs_path": shopURL, "lineno": 1, "colno": m.column("new r")},
	}))
	equal(t, "problems", shown.Problems, nil)
}

func TestMinifiedNamesLeaveTheTitle(t *testing.T) {
	f, m := newFixture(t), buildShop("")
	f.keep(assembly{}, m.files("~/app.js", someID)...)
	for sent, want := range map[wording]wording{
		{"r", "expired"}: {"Declined", "expired"},
		{"TypeError", "t.debit is not a function"}:                     {"TypeError", "card.debit is not a function"},
		{"TypeError", `can't access property "debit", t is undefined`}: {"TypeError", `can't access property "debit", card is undefined`},
		{"TypeError", "q is not iterable"}:                             {"TypeError", "q is not iterable"},
		{"Error", "t is for tea"}:                                      {"Error", "t is for tea"},
	} {
		e := throwing(m, shopURL, someID, "n(cart", "debit")
		e.fault.Exceptions[0].Type, e.fault.Exceptions[0].Value = sent.kind, sent.value
		raised, shown := f.apply(e)
		equal(t, "the fault", wording{raised.Type, raised.Value}, want)
		equal(t, "the details", wording{shown.Exception.Values[0].Type, shown.Exception.Values[0].Value}, want)
	}
}

func TestWhichMapAFrameGets(t *testing.T) {
	f, m := newFixture(t), buildShop("")
	moved := func(lines int) minified { return buildShop(strings.Repeat("\n", lines)) }
	const otherID = "ffffffff-0000-4000-8000-00000000000f"
	finds := func(e sentEvent, line int, reason string) {
		t.Helper()
		raised, shown := f.apply(e)
		equal(t, "the line", raised.Frames[1].Line, line)
		if got := fmt.Sprint(shown.Problems); !strings.Contains(got, reason) || reason == "" && got != "[]" {
			t.Errorf("got the problems %s, want %q", got, reason)
		}
		if line == 1 {
			equal(t, "frames without a map", raised.Frames, e.fault.Exceptions[0].Frames)
		}
	}
	at := func(url, debugID, release, dist string) sentEvent {
		e := throwing(m, url, debugID, "n(cart", "new r")
		e.release, e.dist = release, dist
		return e
	}
	finds(at(shopURL, someID, "", ""), 1, "no source map with the debug id "+someID)
	finds(at(shopURL, "", "", ""), 1, "neither a debug id nor a release")
	finds(at(shopURL, "", "v1", ""), 1, "no source maps had been uploaded for the event's release")

	f.keep(assembly{Release: "v1"}, m.files("~/js/app.js", someID)...)
	f.keep(assembly{Release: "v1", Dist: "ios"}, moved(10).files("~/js/app.js", "")...)
	f.keep(assembly{Release: "v2"}, append(moved(20).files(shopURL, ""), moved(30).files("~/js/app.js", "")...)...)
	finds(at(shopURL, someID, "v2", ""), 5, "")
	finds(at(shopURL+"?v=3#top", "", "v1", ""), 5, "")
	finds(at("app:///js/app.js", "", "v1", "android"), 5, "")
	finds(at("/js/app.js", "", "v1", "ios"), 15, "")
	finds(at(shopURL, "", "v2", "ios"), 25, "")
	finds(at("http://localhost:8080/js/app.js", otherID, "v2", ""), 35, "")
	finds(at(shopURL, otherID, "v1", ""), 1, "debug id "+otherID)
	finds(at(shopURL+"x", "", "v1", ""), 1, "have none for its URL")
	finds(at("/srv/plain.js", "", "v1", ""), 1, "")
	foreign := at(shopURL, someID, "v1", "")
	foreign.project = 2
	finds(foreign, 1, "no source map with the debug id")

	f.keep(assembly{Release: "v1"}, moved(40).files("~/js/app.js", "")...)
	finds(at(shopURL, "", "v1", ""), 45, "")
	f.expect(f.call(admin, "DELETE", fmt.Sprint("/api/v1/projects/1/source-maps/", f.uploads(1).Rows[0].ID), ""), 204, "")
	finds(at(shopURL, "", "v1", ""), 5, "")

	f.keep(assembly{Release: "broken"}, file{url: "~/js/app.js.map", text: "<html>"})
	finds(at(shopURL, "", "broken", ""), 1, "its source map cannot be used: it is not a JSON object")
	f.keep(assembly{Release: "stale"}, file{url: "~/js/app.js.map", text: `{"sources":["a"],"mappings":";AAAA"}`})
	finds(at(shopURL, "", "stale", ""), 1, "it may be of another build")
}

func TestWithoutItsCodeAFunctionIsNamedByItsCaller(t *testing.T) {
	f, m := newFixture(t), buildShop("")
	f.keep(assembly{}, m.files("~/app.js", someID)[1])
	raised, _ := f.apply(throwing(m, shopURL, someID, "n(cart", "new r"))
	equal(t, "frames", outline(raised), "<anonymous> src/till.js:9;charge src/till.js:5;")
}

func TestOnlyFramesNearTheFaultGetContext(t *testing.T) {
	f, m := newFixture(t), minify("a.js", strings.Repeat("call("+strings.Repeat("x", 93)+");\n", 100))
	f.keep(assembly{}, m.files("~/app.js", someID)...)
	e := throwing(m, shopURL, someID, "call", "call")
	raised := &e.fault.Exceptions[0]
	for line := 10; line < 60; line++ {
		raised.Frames = append(raised.Frames, event.StackFrame{Filename: shopURL, Line: 1, Column: 1 + 100*line, DebugID: someID})
	}
	applied, _ := f.apply(e)
	for i, frame := range applied.Frames {
		equal(t, "the file", frame.Filename, "a.js")
		equal(t, fmt.Sprint("frame ", i, " has its source"), frame.Source != "", i >= len(applied.Frames)-15) // of 1,100 bytes each
	}
}

func TestAFailedReadLeavesTheFaultForAnotherTry(t *testing.T) {
	f, m := newFixture(t), buildShop("")
	f.keep(assembly{}, m.files("~/app.js", someID)...)
	e := throwing(m, shopURL, someID, "n(cart", "new r")
	f.apply(e)
	check(t, f.store.Close())
	e.fault.Exceptions[0].Frames[0].Filename += "?uncached"
	before := outline(e.fault.Exceptions[0])
	if _, err := f.Apply(t.Context(), 1, "", &e.fault, func() []byte { return []byte("{}") }); err == nil {
		t.Error("no error from a closed row store")
	}
	equal(t, "frames", outline(e.fault.Exceptions[0]), before)
}

func TestOtherPlatformsCostNothing(t *testing.T) {
	maps := New(nil)
	fault := &event.Fault{Platform: "python", Frames: []event.StackFrame{{Path: "/srv/app.py", Line: 1, Column: 1}}}
	equal(t, "allocations", testing.AllocsPerRun(10, func() {
		if details, err := maps.Apply(t.Context(), 1, "v1", fault, nil); err != nil || details != nil {
			t.Error("the details were copied", err)
		}
	}), 0)
}

func TestTheCacheKeepsWithinItsBytes(t *testing.T) {
	c, loads := newCache[string, string](3*(1000+entryBytes)), ""
	for _, key := range strings.Split("a b c a d a b large a", " ") {
		_, err := c.get(key, func() (string, int, error) { loads += key; return key, 1000 * len(key), nil })
		check(t, err)
	}
	equal(t, "loads", loads, "abcdblargea")
}

func TestATypeOfZeroBytesIsNoMinifiedName(t *testing.T) {
	f, m := newFixture(t), buildShop("")
	f.keep(assembly{}, m.files("~/app.js", someID)...)
	e := throwing(m, shopURL, someID, "n(cart", "new r")
	e.fault.Exceptions[0].Type = "\x00"
	raised, _ := f.apply(e)
	equal(t, "the type", raised.Type, "\x00")
}

func TestOnlyTextIsLookedUpAsAURL(t *testing.T) {
	equal(t, "the spellings", spellings("https://shop.example/%00%ff.js"), []string{"https://shop.example/%00%ff.js", "~/%00%ff.js"})
}

func TestAFrameThatRecursTakesRoomForContextEachTime(t *testing.T) {
	f, m := newFixture(t), buildShop("")
	f.keep(assembly{}, m.files("~/app.js", someID)...)
	e := throwing(m, shopURL, someID, "n(cart", "new r")
	e.fault.Exceptions[0].Frames = slices.Repeat(e.fault.Exceptions[0].Frames[1:], 1000)
	_, shown := f.apply(e)
	frames := shown.Exception.Values[0].Stacktrace.Frames
	first := slices.IndexFunc(frames, func(frame object) bool { return frame["context_line"] != nil })
	if bytes := (len(frames) - first) * len(shop); bytes > 2*contextBytesPerEvent || frames[len(frames)-1]["context_line"] == nil {
		t.Errorf("the frames from %d on have context, of about %d bytes", first, bytes)
	}
	equal(t, "the outermost function", frames[0]["function"], any("charge"))
}
