package sourcemaps

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/plimsoll/plimsoll/internal/event"
)

func TestTheFunctionAroundAPlace(t *testing.T) {
	names := func(code, want string) {
		t.Helper()
		m := minify("a.js", code, "pay", "p", "Cart", "C")
		b, err := parseBuild([]byte(encode(m.doc)), []byte(m.code))
		check(t, err)
		equal(t, "could scan "+code, b.hasCode, true)
		equal(t, code, b.functionAt(position{0, int32(m.column("HERE") - 1)}), want)
	}
	names(`function pay(){if(a){for(;;){try{}catch(e){switch(e){case 1:HERE}}}}}`, "pay")
	names(`async function*pay(){for await(a of b){HERE}}`, "pay")
	names(`function pay({a}=HERE){}`, "pay")
	names(`function pay(){function inner(){}HERE}`, "pay")
	names(`function pay(){}HERE`, anonymous)
	names(`function pay(){list.map(function(a){HERE})}`, anonymous)
	names(`var other=function pay(){HERE}`, "pay")
	names(`var a=1,pay=async function(){HERE}`, "pay")
	names(`const pay=async(a,b)=>{HERE}`, "pay")
	names(`const pay=a=>a?b:HERE,other=1`, "pay")
	names(`const pay=a=>b=>HERE`, anonymous)
	names(`function pay(){var a=b=>b,c=HERE}`, "pay")
	names(`function pay(){return a?b=>b:HERE}`, "pay")
	names(`function pay(){return a?other:()=>HERE}`, anonymous)
	names(`Cart.prototype.delete=function(){HERE}`, "delete")
	names(`x={a:1,"on-click":()=>HERE}`, "on-click")
	names(`x={class:1,total(){HERE}}`, "total")
	names(`x={123:function(){HERE}}`, anonymous)
	names(`class Cart extends mixin(Base){static async total(){HERE}}`, "Cart.total")
	names(`var Cart=class extends Base{constructor(){HERE}}`, "new Cart")
	names(`class Cart{a=1;#sum=()=>HERE}`, "Cart.#sum")
	names(`class Cart{then(){}catch(e){HERE}}`, "Cart.catch")
	names(`function pay(){a.class;a.function(b);{HERE}}`, "pay")
	names("function pay(){a=`}${b=>{}}}${{}}`+'}'+\"🛒}\";/*}*/HERE}", "pay")
	names(`function pay(){a=b/2,c=/[/}]'/g;if(a)/}/.test(b);d=(a)/2;e=f[0]/2;HERE}`, "pay")
}

func TestAFunctionThatWasInlinedKeepsItsName(t *testing.T) {
	for _, text := range []string{"function pay(card) {}", "export async function pay() {}"} {
		doc := object{"sources": []string{"a.js"}, "sourcesContent": []string{text}, "mappings": "CAAA"}
		b, err := parseBuild([]byte(encode(doc)), []byte(`!function(e){throw e}(x)`))
		check(t, err)
		equal(t, text, b.functionAt(position{0, 14}), "pay")
	}
}

func TestPlacesInAMap(t *testing.T) {
	gives := func(text string, line, column int32, want string) {
		t.Helper()
		b, err := parseBuild([]byte(text), nil)
		got := fmt.Sprint(err)
		if err == nil {
			got = "nothing"
			if frame := b.frameAt(position{line, column}, event.StackFrame{}); frame != nil {
				got = fmt.Sprintf("%s:%d:%d vendor=%t", frame.Filename, frame.Line, frame.Column, frame.InApp == event.OfVendor)
			}
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s at %d:%d: got %s, want %s", text, line, column, got, want)
		}
	}
	const two = `{"mappings":"EAAA,ECgBC,E;;IDDD","sourceRoot":"src","sources":["a.js","b.js"],"ignoreList":[1],"names":null}`
	gives(two, 0, 1, "nothing")
	gives(two, 0, 3, "src/a.js:1:1 vendor=false")
	gives(two, 0, 4, "src/b.js:17:2 vendor=true")
	gives(two, 0, 7, "nothing")
	gives(two, 1, 0, "nothing")
	gives(two, 2, 0, "nothing")
	gives(")]}'\n"+two, 2, 99, "src/a.js:16:1")
	sections := `{"sections":[{"offset":{"line":0,"column":0},"map":{"sources":["first"],"mappings":"AAAA"}},{"map":` + two + `,"offset":{"line":0,"column":100}}]}`
	gives(sections, 0, 50, "first:1:1")
	gives(sections, 0, 104, "src/b.js:17:2 vendor=true")
	gives(sections, 2, 4, "src/a.js:16:1")
	gives(`{"sources":["a"],"mappings":"UACA,RACA"}`, 0, 3, "a:3:1")
	gives(`{"sources":["a"],"mappings":"AEAAE"}`, 0, 0, "nothing")
	gives(`{"sources":["a"],"mappings":"AA"}`, 0, 0, "cut short")
	gives(`{"sources":["a"],"mappings":";A!AA"}`, 0, 0, "line 2 are damaged")
	gives(`{"sources":["a"],"mappings":"//////////A"}`, 0, 0, "not a segment")
	gives(`{"sections":[{"url":"https://cdn.example/a.map"}]}`, 0, 0, "no mappings")
	gives(`{"mappings":"`+strings.Repeat(",", 10<<20)+`"}`, 0, 0, "more than 256 MiB")
}

func TestSourcesAreNamedAlikeByEveryBundler(t *testing.T) {
	for _, name := range []string{
		"../../src/a.ts", "./src/a.ts", `..\src\a.ts`, "webpack:///./src/a.ts", "webpack://shop/./src/a.ts?9c1e", "webpack://_N_E/../src/a.ts",
		"webpack://@acme/shop/./src/a.ts", "webpack-internal:///(rsc)/./src/a.ts", "turbopack:///[project]/src/a.ts",
	} {
		equal(t, name, newSource("", name), source{name: "src/a.ts"})
	}
	for _, name := range []string{"../node_modules/react/index.js", "webpack://shop/webpack/bootstrap", "webpack:///../.yarn/cache/a.zip/b.js"} {
		equal(t, name+" is a vendor's", newSource("", name).vendor, true)
	}
}

func TestContextHoldsNoSecretAndNoLongLine(t *testing.T) {
	var s source
	s.setText("const key = `-----BEGIN " + "PRIVATE KEY-----\r\n" + strings.Repeat("MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\r\n", 20) + "-----END " + "PRIVATE KEY-----`\r\n" +
		strings.Repeat("é", 95) + " 4111 1111 1111 1111 " + strings.Repeat("é", 5000))
	equal(t, "lines of a key", s.excerpt(10, 11), []string{"[REDACTED]", "[REDACTED]"})
	equal(t, "a long line", s.excerpt(22, 30), []string{strings.Repeat("é", 95) + " [REDACTED…"})
}

func TestAnyCodeAndAnyMappingsAreSurvived(t *testing.T) {
	words := strings.Fields("function class async * ( ) { } [ ] => = : ? , ; ` ${ / a b . 'x' catch of \\ é #a")
	rapid.Check(t, func(t *rapid.T) {
		code := strings.Join(rapid.SliceOf(rapid.SampledFrom(words)).Draw(t, "code"), " ")
		mappings := rapid.StringMatching(`([ACDEg]?[ACDE]{4,5}[,;]){1,8}`).Draw(t, "mappings")
		b, err := parseBuild([]byte(encode(object{"sources": []string{"a"}, "sourcesContent": []string{code}, "names": []string{"n"}, "mappings": mappings})), []byte(code))
		for column := int32(0); err == nil && column < 20; column++ {
			b.unminify("a", position{0, column})
			if frame := b.frameAt(position{0, column}, event.StackFrame{}); frame != nil && (frame.Line < 1 || frame.Column < 1 || frame.Function == "") {
				t.Fatalf("got %+v", frame)
			}
		}
	})
}
