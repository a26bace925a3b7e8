package loki_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
	"github.com/plimsoll/plimsoll/internal/intake/loki"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	endpoint = "/loki/api/v1/push"
	traceID  = "5b8efff798038103d269b633813fc60c"
)

func newHarness(t testing.TB) *intaketest.Harness {
	h := intaketest.New(t, 0)
	loki.Register(h.Mux, h.Gate)
	return h
}

func postJSON(h *intaketest.Harness, streams string) *httptest.ResponseRecorder {
	return h.Post(endpoint, []byte(`{"streams":[`+streams+`]}`), "Content-Type", "application/json; charset=utf-8")
}

func postProtobuf(h *intaketest.Harness, streams ...[]byte) *httptest.ResponseRecorder {
	return h.Post(endpoint, snappy.Encode(nil, slices.Concat(streams...)), "Content-Type", "application/x-protobuf")
}

func wantReply(t *testing.T, reply *httptest.ResponseRecorder, status int, text string) {
	t.Helper()
	if reply.Code != status || !strings.Contains(reply.Body.String(), text) {
		t.Errorf("reply %d %q, want %d with %q", reply.Code, reply.Body, status, text)
	}
}

func field(number protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(parts...))
}

func stream(labels string, entries ...[]byte) []byte {
	return field(1, field(1, []byte(labels)), slices.Concat(entries...))
}

// entry is at 1750000000.000000001. metadata is names and values in turn.
func entry(line string, metadata ...string) []byte {
	parts := [][]byte{field(1, protowire.AppendVarint([]byte{1 << 3}, 1750000000), []byte{2 << 3, 1}), field(2, []byte(line))}
	for pair := range slices.Chunk(metadata, 2) {
		parts = append(parts, field(3, field(1, []byte(pair[0])), field(2, []byte(pair[1]))))
	}
	return field(2, parts...)
}

func TestEveryFormGivesTheSameRow(t *testing.T) {
	h := newHarness(t)
	const metadata = `{"trace_id":"` + traceID + `","user":"7"}`
	postProtobuf(h, stream(`{app="cart", env="prod"}`, entry("WARN \"slow\"\n", "trace_id", traceID, "user", "7")))
	postJSON(h, `{"stream":{"app":"cart","env":"prod"},"values":[["1750000000000000001","WARN \"slow\"\n",`+metadata+`]]}`)
	postJSON(h, `{ "values" : [ [ 1750000000000000001 , "WARN \"slow\"\n" , `+metadata+` ] ] , "stream" : {"env":"prod","app":"cart"} }`)
	postJSON(h, `{"labels":"{app=\"cart\",env=\"prod\"}","entries":[
		{"ts":"2025-06-15T17:06:40.000000001+02:00","line":"WARN \"slow\"\n","structuredMetadata":`+metadata+`}]}`)
	want := "service(cart) env(prod) level(warn) trace(" + traceID + ") message(WARN \"slow\"\n) attrs(user=\"7\") resource(app=\"cart\" env=\"prod\")"
	for _, row := range h.WantRows(want, want, want, want) {
		if !row.Time.Equal(time.Unix(1750000000, 1)) {
			t.Errorf("stored at %v", row.Time)
		}
	}
}

func TestLabels(t *testing.T) {
	h := newHarness(t)
	gives := func(labels, want string) {
		t.Helper()
		wantReply(t, postProtobuf(h, stream(labels, entry("x"))), http.StatusNoContent, "")
		h.WantRows(want)
	}
	gives(``, `message(x)`)
	gives(`{}`, `message(x)`)
	gives(`{job="a", service_name="b", app=""}`, `service(b) message(x) resource(app="" job="a" service_name="b")`)
	gives(` { a = "q\"\\\n\u00e9" , "b.c"="{,}", } `, `message(x) resource(a="q\"\\\né" b.c="{,}")`)
	gives(`{level="Warning"}`, `level(warn) severity(0/Warning) message(x) resource(level="Warning")`)
	gives(`{detected_level="unknown"}`, `message(x) resource(detected_level="unknown")`)
	gives(`{container="db", host="h1"}`, `service(db) message(x) resource(container="db" host="h1" host.name="h1")`)
	gives(`{namespace="n", pod="p", container="c", node_name="w"}`, `service(c) message(x) resource(container="c" `+
		`k8s.container.name="c" k8s.namespace.name="n" k8s.node.name="w" k8s.pod.name="p" namespace="n" node_name="w" pod="p")`)
	gives(`{pod="p", k8s.pod.name="own"}`, `message(x) resource(k8s.pod.name="own" pod="p")`)
	gives(`{password="hunter2hunter2"}`, `message(x) resource(password="[REDACTED]")`)
	for _, bad := range []string{`{`, `a="b"`, `{a}`, `{a=b}`, `{="b"}`, `{a="b" c="d"}`, `{a="b}`, `{a="\q"}`, `{a="b\`} {
		gives(bad, fmt.Sprintf(`message(x) attrs(loki.labels=%q plimsoll.parse_error="loki: the stream's labels cannot be read")`, bad))
	}
}

func TestRememberedLabelsDoNotChangeWithLaterRequests(t *testing.T) {
	h := newHarness(t)
	for _, app := range []string{"a", "b", "a"} {
		postProtobuf(h, stream(`{app="`+app+`"}`, entry("x")))
		postJSON(h, `{"stream":{"app":"`+app+`"},"values":[["0","x"]]}`)
		want := `service(` + app + `) message(x) resource(app="` + app + `")`
		h.WantRows(want, want)
	}
}

func TestMetadata(t *testing.T) {
	h := newHarness(t)
	postProtobuf(h, stream(`{level="info"}`,
		entry("ERROR a"),
		entry("b", "level", "error", "traceID", traceID, "span_id", "00f067aa0ba902b7"),
		entry("c", "message", "other", "ts", "1700000000", "trace_id", "short", "service_name", "cart")))
	rows := h.WantRows(
		`level(info) message(ERROR a) resource(level="info")`,
		`level(error) trace(`+traceID+`) span(00f067aa0ba902b7) message(b) attrs(traceID="`+traceID+`") resource(level="info")`,
		`service(cart) level(info) message(c) attrs(message="other" ts="1700000000" trace_id="short" service_name="cart") resource(level="info")`)
	if !rows[2].Time.Equal(rows[0].Time) {
		t.Errorf("metadata moved the time to %v", rows[2].Time)
	}
}

func TestBadJSONEntriesAreKept(t *testing.T) {
	h := newHarness(t)
	wantReply(t, postJSON(h, `7, {"values":"x"}, {"stream":[1],"values":[["0","a"]]},
		{"stream":null,"values":[["soon","b"], ["1750000000000000000",5], "c", [null,"d",[{"name":"password","value":"hunter2"}]], ["1750000000000000000","e",{"n":1,"o":{"p":true}}]]}`),
		http.StatusNoContent, "")
	const marked = `plimsoll.parse_error="loki: the `
	h.WantRows(
		`message(a) attrs(loki.labels="[1]" `+marked+`stream's labels cannot be read")`,
		`message(b) attrs(loki.time="soon" `+marked+`entry's time cannot be read")`,
		`message(["1750000000000000000",5]) attrs(`+marked+`entry is not a time and a line")`,
		`message("c") attrs(`+marked+`entry is not a time and a line")`,
		`message(d) attrs(`+marked+`entry's metadata cannot be read" loki.metadata:=[{"name":"password","value":"[REDACTED]"}])`,
		`message(e) attrs(n=1 o.p=true)`)
	h.WantCounts(map[string]int{"accepted": 6, "malformed": 2})
}

func TestABadStreamOrEntryCostsNoOther(t *testing.T) {
	h := newHarness(t)
	var labels, metadata []string
	for i := range 12000 {
		labels, metadata = append(labels, fmt.Sprintf(`k%d="v"`, i)), append(metadata, fmt.Sprint("k", i), "v")
	}
	cutOff := []byte{2<<3 | 2, 100}
	wantReply(t, postProtobuf(h,
		stream("{"+strings.Join(labels, ",")+"}", entry("lost"), entry("lost")),
		stream("", entry("a"), field(2, cutOff), entry("lost", metadata...), entry(strings.Repeat("x", intake.MaxRecordBytes)), entry("b"), cutOff),
		stream("", entry("c"))), http.StatusNoContent, "")
	h.WantRows("message(a)", "message(b)", "message(c)")
	h.WantCounts(map[string]int{"accepted": 3, "malformed": 2, "too_many_attributes": 3, "record_too_large": 1})
}

func compressed(encoding string, body []byte) []byte {
	var out bytes.Buffer
	var writer io.WriteCloser = gzip.NewWriter(&out)
	if encoding == "deflate" {
		writer, _ = flate.NewWriter(&out, flate.BestSpeed)
	}
	_, _ = writer.Write(body)
	_ = writer.Close()
	return out.Bytes()
}

func TestEncodings(t *testing.T) {
	h := newHarness(t)
	block, text := snappy.Encode(nil, stream("", entry("x"))), []byte(`{"streams":[{"values":[["0","x"]]}]}`)
	stores := func(body []byte, contentType, encoding string) {
		t.Helper()
		wantReply(t, h.Post(endpoint, body, "Content-Type", contentType, "Content-Encoding", encoding), http.StatusNoContent, "")
		h.WantRows("message(x)")
	}
	stores(block, "", "")
	stores(block, "application/x-protobuf", "snappy")
	stores(snappy.Encode(nil, text), "application/json", "snappy")
	huge := make([]byte, intake.MaxBodyBytes+1)
	for _, encoding := range []string{"gzip", "deflate"} {
		stores(compressed(encoding, block), "application/x-protobuf", encoding)
		stores(compressed(encoding, text), "application/json", encoding)
		wantReply(t, h.Post(endpoint, compressed(encoding, huge), "Content-Encoding", encoding), http.StatusRequestEntityTooLarge, "body_too_large")
	}
	wantReply(t, postProtobuf(h, huge), http.StatusRequestEntityTooLarge, "body_too_large")
	wantReply(t, h.Post(endpoint, protowire.AppendVarint(nil, intake.MaxBodyBytes)), http.StatusBadRequest, "snappy")
	wantReply(t, h.Post(endpoint, text), http.StatusBadRequest, "JSON needs Content-Type")
	wantReply(t, h.Post(endpoint, block, "Content-Encoding", "br"), http.StatusUnsupportedMediaType, "encoding")
}

func TestRefusals(t *testing.T) {
	h := newHarness(t)
	good := stream("", entry("x"))
	wantReply(t, postProtobuf(h), http.StatusNoContent, "")
	wantReply(t, postJSON(h, ""), http.StatusNoContent, "")
	wantReply(t, postProtobuf(h, good, good[:5]), http.StatusBadRequest, "cut off")
	for _, body := range []string{``, `[]`, `{"message":"x"}`, `{"streams":[]}{"streams":[]}`, `{"streams":[{"values":[["0","x"]]},`} {
		wantReply(t, h.Post(endpoint, []byte(body), "Content-Type", "application/json"), http.StatusBadRequest, "malformed")
	}
	wantReply(t, h.Post(endpoint, nil, "Authorization", "", "X-Scope-OrgID", intaketest.Key), http.StatusUnauthorized, "ingest key")
	for err, status := range map[error]int{spool.ErrFull: http.StatusServiceUnavailable, spool.ErrShareFull: http.StatusTooManyRequests} {
		h.FailSpool(err)
		wantReply(t, postProtobuf(h, good), status, "full")
	}
	h.Project.Retention.LogsDays = 1
	wantReply(t, postProtobuf(h, good), http.StatusBadRequest, "retention")
	h.WantRows()
}

// The harness fails on a row that storage could not take.
func FuzzPush(f *testing.F) {
	f.Add(stream(`{a="b\"", pod="p"}`, entry("x", "level", "warn")))
	f.Add([]byte(`{"streams":[{"stream":{"a":"b"},"values":[["1750000000000000001","x",{"k":"v"}]]}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		h := newHarness(t)
		postProtobuf(h, body)
		h.Post(endpoint, body, "Content-Type", "application/json")
		h.Rows()
	})
}
