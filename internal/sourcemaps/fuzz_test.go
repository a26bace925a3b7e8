package sourcemaps

import (
	"archive/zip"
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

func FuzzMapAndCode(f *testing.F) {
	for _, code := range []string{
		"class Cart extends mixin(Base){static async total(){pay()}\n#sum=()=>1}", "const pay=a=>a?b:{c(){}},d=/[/}]'/g", "function*pay(){a=`}${b=>{}}🛒`}",
	} {
		m := minify("a.js", code, "pay", "p", "Cart", "C")
		f.Add(encode(m.doc), m.code)
	}
	f.Add(`{"sections":[{"offset":{"line":1,"column":9},"map":{"mappings":"EAAA,ECgBC,E;;IDDD","sourceRoot":"src","sources":["a","b"],"ignoreList":[1]}}]}`, "")
	f.Fuzz(func(t *testing.T, text, code string) {
		b, err := parseBuild([]byte(text), []byte(code))
		if err != nil {
			return
		}
		for _, function := range b.functions {
			if function.end.compare(function.start) < 0 {
				t.Errorf("%+v ends before it starts", function)
			}
		}
		for _, s := range b.segments {
			b.unminifyMessage("p is not a function", s.built)
			if frame := b.frameAt(s.built, event.StackFrame{Function: "C.p"}); frame != nil && (frame.Line < 1 || frame.Column < 1) {
				t.Errorf("%v is at %+v", s.built, frame)
			}
		}
	})
}

func FuzzSegment(f *testing.F) {
	for _, encoded := range []string{"E", "ECgBC", "AEAAE", "AA", "//////////A"} {
		f.Add(encoded)
	}
	f.Fuzz(func(t *testing.T, encoded string) {
		var fields, again [segmentFields]int
		count, err := advance(&fields, encoded)
		if err != nil {
			return
		}
		var shortest string
		for _, field := range fields[:count] {
			shortest += vlq(field)
		}
		if _, err := advance(&again, shortest); err != nil || again != fields || len(shortest) > len(encoded) {
			t.Errorf("%v came back from %q as %v, %v", fields, shortest, again, err)
		}
	})
}

// FuzzBundle varies the files and not the archive, whose checksums would refuse nearly every change.
func FuzzBundle(f *testing.F) {
	const manifest = `{"files":{"a":{"url":"~/a.js","headers":{"debug-id":"0102030405060708090a0b0c0d0e0f10"}},"b":{"url":"~/maps/b.map","type":"source_map"}}}`
	for _, code := range []string{"a()", "//# sourceMappingURL=maps/b.map", "//# sourceMappingURL=data:application/json;base64,e30="} {
		f.Add(manifest, code)
	}
	f.Fuzz(func(t *testing.T, manifest, code string) {
		var bundle bytes.Buffer
		archive := zip.NewWriter(&bundle)
		for name, text := range map[string]string{"manifest.json": manifest, "a": code, "b": "{}"} {
			entry, err := archive.CreateHeader(&zip.FileHeader{Name: name})
			check(t, err)
			_, err = entry.Write([]byte(text))
			check(t, err)
		}
		check(t, archive.Close())
		contents, err := unpack(bundle.Bytes())
		if err != nil && !errors.As(err, new(control.InvalidError)) {
			t.Errorf("%v does not blame the bundle", err)
		}
		var urls []string
		for _, script := range contents.Scripts {
			if slices.Contains(urls, script.URL) || contents.Files[script.Map] == nil || script.Code != "" && contents.Files[script.Code] == nil {
				t.Errorf("%+v is repeated, or lacks its files", script)
			}
			urls = append(urls, script.URL)
		}
	})
}
