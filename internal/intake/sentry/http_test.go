package sentry_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
	"github.com/plimsoll/plimsoll/internal/intake/jsonlines"
	"github.com/plimsoll/plimsoll/internal/intake/sentry"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	key         = intaketest.DSNKey
	envelopeURL = "/api/1/envelope/?sentry_key=" + key
	storeURL    = "/api/1/store/?sentry_key=" + key
	eventItem   = `{"type":"event"}` + "\n" + `{"message":"hi"}`
	hello       = "{}\n" + eventItem
)

var encodings = []string{"gzip", "deflate", "br", "zstd"}

type harness struct {
	*intaketest.Harness
	t testing.TB
}

func start(t testing.TB) harness {
	h := intaketest.New(t, 0)
	sentry.Register(h.Mux, h.Gate, func(*http.Request) string { return "203.0.113.9" })
	return harness{h, t}
}

// send has no key but those that it is given, and checks the status.
func (h harness) send(status int, target, body string, headers ...string) *httptest.ResponseRecorder {
	h.t.Helper()
	reply := h.Post(target, []byte(body), append([]string{"Authorization", ""}, headers...)...)
	if reply.Code != status {
		h.t.Errorf("%.200q to %s with %q got %d %s, want %d", body, target, headers, reply.Code, reply.Body, status)
	}
	return reply
}

func (h harness) wantErrors(count int) []intaketest.Error {
	h.t.Helper()
	stored := h.Errors()
	if len(stored) != count {
		h.t.Fatalf("stored %d errors, want %d", len(stored), count)
	}
	return stored
}

// event returns what is stored of one event.
func (h harness) event(body string) intaketest.Error {
	h.t.Helper()
	h.send(http.StatusOK, storeURL, body)
	return h.wantErrors(1)[0]
}

func compress(t *testing.T, encoding, body string) string {
	var out bytes.Buffer
	var w io.WriteCloser
	switch encoding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "deflate":
		w = zlib.NewWriter(&out)
	case "br":
		w = brotli.NewWriterLevel(&out, 1)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	}
	if _, err := io.WriteString(w, body); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestKeys(t *testing.T) {
	h := start(t)
	const path, other = "/api/1/envelope/", "11111111111111111111111111111111"
	tunnelled := func(key string) string { return `{"dsn":"https://` + key + `:secret@host/1"}` + "\n" + eventItem }
	h.send(200, envelopeURL, hello)
	h.send(200, "/api/1/envelope?sentry_version=7&sentry_key="+key, hello)
	h.send(200, path, hello, "X-Sentry-Auth", "Sentry sentry_version=7, sentry_key="+key+", sentry_client=x/1")
	h.send(200, envelopeURL, hello, "X-Sentry-Auth", "Sentry sentry_key="+key+",sentry_secret=s")
	h.send(200, path, hello, "Authorization", "Sentry sentry_version=7,sentry_key="+key)
	h.send(200, path, tunnelled(key))
	h.send(200, path+"?sentry_key="+intaketest.Key, hello)
	h.send(200, path, hello, "Authorization", "Bearer "+intaketest.Key)
	h.send(200, path, tunnelled(key), "Authorization", "Basic YW5uOnN0YWdpbmc=")
	h.wantErrors(9)

	h.send(403, path, hello)
	h.send(403, path, "")
	h.send(403, path, tunnelled(other))
	h.send(403, path+"?sentry_key="+other, tunnelled(key))
	h.send(403, envelopeURL, hello, "X-Sentry-Auth", "Sentry sentry_key="+intaketest.Key)
	h.send(403, "/api/2/envelope/?sentry_key="+key, hello)
	h.send(403, "/api/shop/envelope/?sentry_key="+key, hello)
	h.send(403, path+"?sentry_key="+intaketest.OtherKey, hello)
	h.wantErrors(0)

	jsonlines.Register(h.Mux, h.Gate)
	h.send(401, "/ingest/logs", "hi", "Authorization", "Bearer "+key)
}

func TestEncodings(t *testing.T) {
	h := start(t)
	noise := make([]byte, 600<<10) // more than is read to find the key
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	large := fmt.Sprintf("{\"dsn\":\"http://%s@host/1\"}\n{\"type\":\"attachment\",\"length\":%d}\n%s\n%s", key, len(noise), noise, eventItem)
	h.send(200, "/api/1/envelope/", large)
	h.wantErrors(1)
	for _, encoding := range encodings {
		small := compress(t, encoding, hello)
		h.send(200, envelopeURL, small, "Content-Encoding", encoding, "Content-Type", "application/x-www-form-urlencoded")
		h.send(200, "/api/1/envelope/", compress(t, encoding, large), "Content-Encoding", encoding)
		h.send(400, envelopeURL, small[:len(small)-2], "Content-Encoding", encoding)
		h.send(400, envelopeURL, hello, "Content-Encoding", encoding)
		h.send(200, envelopeURL, small, "Content-Encoding", encoding)
		h.wantErrors(3)
	}
	h.send(415, envelopeURL, hello, "Content-Encoding", "lzma")

	zipped := compress(t, "deflate", `{"message":"old"}`)
	for _, body := range []string{zipped, base64.StdEncoding.EncodeToString([]byte(zipped)) + "\n"} {
		if e := h.event(body); e.Message != "old" {
			t.Errorf("%q gave %q", body, e.Message)
		}
	}
	h.send(400, storeURL, "eJ!")
}

func TestBombs(t *testing.T) {
	h, huge := start(t), strings.Repeat(" ", intake.MaxBodyBytes+1)
	for _, encoding := range encodings {
		bomb := compress(t, encoding, huge)
		h.send(413, envelopeURL, bomb, "Content-Encoding", encoding)
		if encoding == "deflate" {
			h.send(413, storeURL, base64.StdEncoding.EncodeToString([]byte(bomb)))
		}
	}
	h.send(413, storeURL, `{"message":"`+huge[:intake.MaxRecordBytes]+`"}`)
	h.send(413, envelopeURL, "{}\n"+`{"type":"log"}`+"\n"+`{"items":[`+strings.Repeat("{},", 4<<20)+"{}]}")
	h.send(400, storeURL, `{"extra":`+strings.Repeat("[", 100_000))
	h.wantErrors(0)
}

func TestStoreMakesUpAnID(t *testing.T) {
	h := start(t)
	var reply struct{ ID string }
	err := json.Unmarshal(h.send(200, "/api/1/store?sentry_key="+key, `{"message":"hi"}`).Body.Bytes(), &reply)
	if e := h.wantErrors(1)[0]; err != nil || e.ID == [16]byte{} || reply.ID != fmt.Sprintf("%x", e.ID) || h.event(`{"message":"hi"}`).ID == e.ID {
		t.Errorf("replied %q for %x, %v", reply.ID, e.ID, err)
	}
}

func TestBrowsersMayCall(t *testing.T) {
	h, preflight := start(t), httptest.NewRecorder()
	h.Mux.ServeHTTP(preflight, httptest.NewRequest(http.MethodOptions, envelopeURL, nil))
	if allowed := preflight.Header().Get("Access-Control-Allow-Headers"); preflight.Code != 200 || !strings.Contains(allowed, "X-Sentry-Auth") {
		t.Errorf("the preflight got %d, allowing %q", preflight.Code, allowed)
	}
	for _, reply := range []*httptest.ResponseRecorder{preflight, h.send(200, envelopeURL, hello), h.send(403, "/api/1/store/", "{}")} {
		if header := reply.Header(); header.Get("Access-Control-Allow-Origin") != "*" || !strings.Contains(header.Get("Access-Control-Expose-Headers"), "X-Sentry-Rate-Limits") {
			t.Errorf("%d has the header %v", reply.Code, header)
		}
	}
}

func TestOnlyTheProjectsRateMakesSDKsWait(t *testing.T) {
	h := start(t)
	for _, h.SpoolErr = range []error{spool.ErrFull, spool.ErrShareFull, spool.ErrDiskFull, spool.ErrClosed} {
		if header := h.send(503, envelopeURL, hello).Header(); header.Get("Retry-After")+header.Get("X-Sentry-Rate-Limits") != "" {
			t.Errorf("%v gave %v", h.SpoolErr, header)
		}
	}
	h.SpoolErr, h.Project.Limits.IngestBytesPerSecond = nil, 1
	h.send(200, envelopeURL, hello)
	header := h.send(429, envelopeURL, hello).Header()
	if wait := header.Get("Retry-After"); len(wait) != 2 || header.Get("X-Sentry-Rate-Limits") != wait+"::project" {
		t.Errorf("the header is %v", header)
	}
}

func TestOnePartOfAnEventIsNotPaidForAgainByEachOfAnother(t *testing.T) {
	h, long := start(t), strings.Repeat("x", 100_000)
	for name, sent := range map[string]string{
		"a debug id": `"debug_meta":{"images":[{"type":"sourcemap","debug_id":"` + long + `"}]},` +
			`"stacktrace":{"frames":[` + strings.Repeat("{},", 2000) + "{}]}",
		"a thread's id": `"exception":[{"thread_id":"` + long + `"}],"threads":[` + strings.Repeat(`{"stacktrace":1},`, 2000) + "{}]",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		h.event("{" + sent + "}")
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 200*uint64(len(sent)) {
			t.Errorf("%s in %d bytes took %d", name, len(sent), allocated)
		}
	}
	e := h.event(`{"logentry":{"formatted":"password=x, 7","params":[` + strings.Repeat("7,", 149) + "7]}}")
	if searched := strings.Count(string(e.Details), "7,"); searched != 100 {
		t.Errorf("%d parameters were looked for in the message", searched)
	}
}

func TestTheRateCountsAnEventThatWasCompressedUnsaid(t *testing.T) {
	h := start(t)
	h.Project.Limits.IngestBytesPerSecond = 5000
	h.send(200, storeURL, compress(t, "deflate", `{"message":"`+strings.Repeat("x", 900_000)+`"}`))
	h.send(429, storeURL, "{}")
}
