package elastic

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const endpoint = "/elasticsearch/_bulk"

func newHarness(t testing.TB) *intaketest.Harness {
	h := intaketest.New(t, 0)
	Register(h.Mux, h.Gate)
	return h
}

func lines(each ...string) []byte { return []byte(strings.Join(each, "\n") + "\n") }

// items returns a reply's items as action:status, and :type for one that failed.
func items(t testing.TB, recorded *httptest.ResponseRecorder) []string {
	t.Helper()
	var reply struct {
		Errors bool
		Items  []map[string]struct {
			Index  string `json:"_index"`
			Status int
			Error  struct{ Type, Reason string }
		}
	}
	if err := json.Unmarshal(recorded.Body.Bytes(), &reply); err != nil || recorded.Code != http.StatusOK {
		t.Fatalf("reply %d %.300s: %v", recorded.Code, recorded.Body, err)
	}
	var all []string
	failed := false
	for _, item := range reply.Items {
		for action, result := range item {
			all = append(all, strings.TrimSuffix(fmt.Sprintf("%s:%d:%s", action, result.Status, result.Error.Type), ":"))
			failed = failed || result.Error.Reason != ""
			if result.Index == "" {
				t.Fatalf("an item names no index in %.300s", recorded.Body)
			}
		}
	}
	if reply.Errors != failed {
		t.Errorf("errors is %t in %.300s", reply.Errors, recorded.Body)
	}
	return all
}

func wantItems(t *testing.T, recorded *httptest.ResponseRecorder, want string) {
	t.Helper()
	if got := strings.Join(items(t, recorded), " "); got != want {
		t.Errorf("items %.300s, want %.300s", got, want)
	}
}

func TestTheReplyIsSpelledAsShippersSearchIt(t *testing.T) {
	reply := newHarness(t).Post(endpoint, lines(`{"create":{}}`, `{}`, `{"index":{}}`, `{}`))
	want := regexp.MustCompile(`^{"took":\d+,"errors":false,"items":\[{"create":{"_index":"logs","status":201}},{"index":{"_index":"logs","status":201}}\]}$`)
	if !want.Match(reply.Body.Bytes()) || reply.Header().Get("X-Elastic-Product") != "Elasticsearch" {
		t.Errorf("reply %v %s", reply.Header(), reply.Body)
	}
}

func TestACutOffDocumentFailsAlone(t *testing.T) {
	h := newHarness(t)
	reply := h.Post(endpoint, lines(`{"create":{}}`, `{"message":"1"}`, `{"create":{}}`, `{"message":`, `{"create":{}}`, `{"message":"3"}`))
	wantItems(t, reply, "create:201 create:400:malformed create:201")
	h.WantRows("message(1)", "message(3)")
	h.WantCounts(map[string]int{"accepted": 2, "malformed": 1})
}

func TestAnEmptyDocumentFailsAlone(t *testing.T) {
	h := newHarness(t)
	reply := h.Post(endpoint, lines(
		`{"create":{}}`, "", `{"create":{}}`, `{"message":"1"}`, "",
		`{"update":{}}`, " \r", `{"index":{}}`, "", `{"index":{}}`, `{"message":"2"}`))
	wantItems(t, reply, "create:400:malformed create:201 update:400:malformed index:400:malformed index:201")
	h.WantRows("message(1)", "message(2)")
}

func TestDeflateIsZlib(t *testing.T) {
	var body bytes.Buffer
	writer := zlib.NewWriter(&body)
	_, _ = writer.Write(lines(`{"index":{}}`, `{"message":"a"}`))
	_ = writer.Close()
	h := newHarness(t)
	wantItems(t, h.Post(endpoint, body.Bytes(), "Content-Encoding", "deflate"), "index:201")
	for _, broken := range [][]byte{body.Bytes()[2:], body.Bytes()[:body.Len()-1]} {
		if reply := h.Post(endpoint, broken, "Content-Encoding", "deflate"); reply.Code != http.StatusBadRequest {
			t.Errorf("reply %d %s", reply.Code, reply.Body)
		}
	}
	h.WantRows("message(a)")
}

func TestActions(t *testing.T) {
	h := newHarness(t)
	wantItems(t, h.Post("/elasticsearch/shop/_bulk/?service=cart", lines(
		"\ufeff"+`{"index":{"_id":null,"_index":"logs-2025.03.04","routing":null}}`+"\r", `{"message":"a"}`+"\r", "",
		`{"delete":{"_id":"1"}}`,
		`{ "create" : {"_id":7,"_type":"_doc"} }`, `{"message":"b","_index":"mine"}`,
		`{"update":{"_id":"2"}}`, `{"doc":{"message":"changed"}}`,
		`{"update":{"_id":"3"}}`, `{"doc_as_upsert":true,"doc": {"message":"c"}}`,
		`{"index":{}}`, `[1]`,
		`{"index":{}}`, `{"message":"d"}`,
		`{"index":{}}`,
	)), "index:201 delete:400:unsupported_action create:201 update:400:unsupported_action update:201 index:400:malformed index:201 index:400:malformed")
	h.WantRows(
		`service(cart) message(a) attrs(_index="logs-2025.03.04")`, `service(cart) message(b) attrs(_index="mine" _index_2="shop" _id="7")`,
		`service(cart) message(c) attrs(_index="shop" _id="3")`, `service(cart) message(d) attrs(_index="shop")`)
	h.WantCounts(map[string]int{"accepted": 4, "malformed": 2, "unsupported_action": 2})
}

func TestTheIndexInThePath(t *testing.T) {
	h := newHarness(t)
	for _, path := range []string{"shop/_doc", "%3Clogs-%7Bnow%2Fd%7D%3E"} {
		h.Post("/elasticsearch/"+path+"/_bulk", lines(`{"index":{}}`, `{}`))
	}
	h.WantRows(`attrs(_index="shop")`, `attrs(_index="<logs-{now/d}>")`)
}

func TestEveryRefusedItemIsListed(t *testing.T) {
	h := newHarness(t)
	h.Project.Retention.LogsDays = 30
	const times = 700
	body := strings.Repeat(string(lines(`{"index":{}}`, `{"ts":1000000000}`, `{"index":{}}`, `{x`, `{"index":{}}`, `{}`)), times)
	wantItems(t, h.Post(endpoint, []byte(body)), strings.TrimSpace(strings.Repeat("index:400:too_old index:400:malformed index:201 ", times)))
}

func TestAnUnreadableActionRefusesTheRequest(t *testing.T) {
	h := newHarness(t)
	for _, action := range []string{
		`{"message":"hi"}`, `{"upsert":{}}`, `{}`, `{"index":{},"create":{}}`, `{"index":{}} {}`, `{"index":{}} x`, `{"index":{"_index":[]}}`, `{"index":`,
	} {
		reply := h.Post(endpoint, lines(`{"index":{}}`, `{}`, action, `{}`))
		if reply.Code != http.StatusBadRequest || !strings.Contains(reply.Body.String(), "line 3 must be an action") || !json.Valid(reply.Body.Bytes()) {
			t.Errorf("%s: reply %d %s", action, reply.Code, reply.Body)
		}
	}
	h.WantRows()
}

func TestOverloadRefusesTheRequest(t *testing.T) {
	h := newHarness(t)
	for err, status := range map[error]int{spool.ErrFull: http.StatusServiceUnavailable, spool.ErrShareFull: http.StatusTooManyRequests} {
		h.SpoolErr = err
		reply := h.Post(endpoint, lines(`{"index":{}}`, `{}`))
		if reply.Code != status || reply.Header().Get("Retry-After") == "" || strings.Contains(reply.Body.String(), "items") {
			t.Errorf("%v: reply %d %s", err, reply.Code, reply.Body)
		}
	}
}

func TestCredentials(t *testing.T) {
	h := newHarness(t)
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for header, status := range map[string]int{
		"Basic " + encoded("elastic:"+intaketest.Key): 200, "ApiKey " + encoded("id:"+intaketest.Key): 200, "apikey " + intaketest.Key: 200,
		"": 401, "ApiKey " + encoded(intaketest.Key+":wrong"): 401, "Basic " + encoded("elastic:wrong"): 401,
	} {
		for _, target := range []string{endpoint, "/elasticsearch/_index_template/logs"} {
			reply := h.Post(target, nil, "Authorization", header)
			if challenged := strings.HasPrefix(reply.Header().Get("WWW-Authenticate"), "Basic"); reply.Code != status || challenged != (status == 401) {
				t.Errorf("%s with %q: reply %d %s", target, header, reply.Code, reply.Body)
			}
		}
	}
}

func TestOtherWritesAreNeverAcknowledged(t *testing.T) {
	h := newHarness(t)
	for _, path := range []string{"logs/_doc", "logs/_doc/1", "logs/_create/1", "logs/_search", "logs", "_reindex", ""} {
		if reply := h.Post("/elasticsearch/"+path, []byte(`{"message":"hi"}`)); reply.Code != http.StatusBadRequest {
			t.Errorf("%s: reply %d %s", path, reply.Code, reply.Body)
		}
	}
}

func TestECS(t *testing.T) {
	h := newHarness(t)
	h.Post(endpoint, lines(
		`{"create":{"_index":"filebeat-8.19.0"}}`,
		`{"@timestamp":"2025-03-04T10:00:00.123Z","log":{"offset":12,"file":{"path":"/var/log/a.log"},"level":"WARN"},"message":"low disk",`+
			`"service":{"name":"shop","environment":"prod"},"host":{"name":"web1"}}`,
		`{"index":{"_id":null,"_index":"logstash","routing":null}}`,
		`{"@version":"1","@timestamp":"2025-03-04T10:00:00.123456789Z","message":"hi","event":{"original":"hi"},"tags":["a"]}`))
	rows := h.WantRows(
		`service(shop) env(prod) level(warn) message(low disk) attrs(log.offset=12 log.file.path="/var/log/a.log" service.name="shop" `+
			`service.environment="prod" host.name="web1" _index="filebeat-8.19.0")`,
		`message(hi) attrs(@version="1" event.original="hi" tags:=["a"] _index="logstash")`)
	if rows[0].Time.Nanosecond() != 123e6 || rows[1].Time.Nanosecond() != 123456789 {
		t.Errorf("times %s and %s", rows[0].Time, rows[1].Time)
	}
}

func FuzzBulk(f *testing.F) {
	f.Add(lines(`{"index":{"_id":1}}`, `{"message":"a"}`, `{"delete":{}}`, `{"update":{}}`, `{"doc":{},"doc_as_upsert":true}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		h := newHarness(t)
		created := 0
		if reply := h.Post(endpoint, body); reply.Code == http.StatusOK {
			created = strings.Count(strings.Join(items(t, reply), " "), ":201")
		}
		if rows := h.Rows(); len(rows) != created {
			t.Errorf("%d rows are stored, but %d were created", len(rows), created)
		}
	})
}
