package sentry_test

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
	"github.com/plimsoll/plimsoll/internal/redact"
)

// captures returns the files of a folder of public captures by their names.
func captures(t testing.TB, folder string) map[string]string {
	intaketest.Capture(t, folder+"/SOURCE.md")
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS("../../../../shared/data"), folder, func(name string, _ fs.DirEntry, err error) error {
		if kind := path.Ext(name); kind == ".txt" || kind == ".bin" || kind == ".json" {
			files[strings.TrimPrefix(name, folder+"/")] = string(intaketest.Capture(t, name))
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("%d files, %v", len(files), err)
	}
	return files
}

func TestCapturedEnvelopes(t *testing.T) {
	h := start(t)
	for name, envelope := range captures(t, "sentry-envelopes") {
		if lost := h.send(200, envelopeURL, envelope).Header().Get("X-Sentry-Error"); lost != "" {
			t.Errorf("%s: %s", name, lost)
		}
		errors, spans, logs := h.Errors(), h.Spans(), h.Rows()
		has := func(itemType string) bool {
			return strings.Contains(envelope, `"type":"`+itemType+`"`) || strings.Contains(envelope, `"type": "`+itemType+`"`)
		}
		if has("event") != (len(errors) == 1) || (has("transaction") || has("span")) != (len(spans) > 0) || has("log") != (len(logs) > 0) {
			t.Errorf("%s gave %d errors, %d spans and %d logs", name, len(errors), len(spans), len(logs))
		}
	}
}

func TestCapturedEvents(t *testing.T) {
	h := start(t)
	for name, sent := range captures(t, "sentry-bugsink") {
		e := h.event(sent)
		if e.Message == "" && len(e.Exceptions) == 0 {
			t.Errorf("%s has nothing to be called by", name)
		}
		if !bytes.Contains(e.Details, []byte(redact.Mask)) && !strings.Contains(sent, "{{auto}}") && string(e.Details) != strings.TrimSpace(sent) {
			t.Errorf("%s was changed", name)
		}
	}
}

// BenchmarkEvent admits real events of about 50 KB, as compact as SDKs send them.
func BenchmarkEvent(b *testing.B) {
	files := captures(b, "sentry-bugsink")
	for _, name := range []string{"bugsink/frames-with-missing-info.json", "bugsink/user-id-as-int.json", "sentry/laravel.json", "bugsink/none-in-context.json"} {
		b.Run(path.Base(name), func(b *testing.B) {
			h, envelope := start(b), bytes.NewBufferString("{}\n"+`{"type":"event"}`+"\n")
			if err := json.Compact(envelope, []byte(files[name])); err != nil {
				b.Fatal(err)
			}
			h.Discard = true
			b.SetBytes(int64(envelope.Len()))
			b.ReportAllocs()
			for b.Loop() {
				if reply := h.Post(envelopeURL, envelope.Bytes()); reply.Code != 200 {
					b.Fatal(reply.Body)
				}
			}
		})
	}
}
