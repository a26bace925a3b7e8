package sentry_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
)

const fullEvent = `{"event_id":"00112233-4455-6677-8899-aabbccddeeff","timestamp":1750000000.123456,"platform":"node","level":"warning",
	"release":"cart@1.2","environment":"staging","server_name":"web1","logger":"pay","transaction":"POST /pay","fingerprint":["{{ default }}",7,true,null],
	"user":{"id":42,"email":"a@example.com","ip_address":"{{auto}}"},"tags":{"tier":"gold","retries":3,"none":null},"sdk":{"name":"node","version":"9"},
	"contexts":{"trace":{"trace_id":"4bc9b27283804a4fa7c00d0e7bb0dd9d","span_id":"4111111111111111"},"os":{"name":"Linux"},"runtime":{"name":"node","version":"v22"}},
	"request":{"url":"https://shop.example/pay?a=1","headers":[["user-agent","Mozilla/5.0 (Windows NT 10.0) Chrome/133.0.0.0 Safari/537.36 Edg/132.0.1"]]},
	"exception":{"values":[{"type":"Cause","mechanism":{"synthetic":true}},null,{"type":"Error","value":"no \"invoice\" \u00e9","module":"m","mechanism":{"handled":false},
		"stacktrace":{"frames":[{"filename":"/v.js","in_app":false},{"function":"pay","module":"app","package":"p","filename":"a.js","abs_path":"/a.js",
		"lineno":3,"colno":"9","context_line":"\tthrow e","in_app":true}]}}]},
	"debug_meta":{"images":[{"type":"sourcemap","code_file":"/v.js","debug_id":"d1"}]}}`

func TestEvent(t *testing.T) {
	e := start(t).event(fullEvent)
	const row = `service(shop) env(staging) level(warn) trace(4bc9b27283804a4fa7c00d0e7bb0dd9d) span(4111111111111111) ` +
		`attrs(user.id="42" user.email="a@example.com" user.ip="203.0.113.9" browser="Edge 132" browser.name="Edge" os="Linux" os.name="Linux" ` +
		`runtime="node v22" runtime.name="node" url="https://shop.example/pay" transaction="POST /pay" server_name="web1" logger="pay" ` +
		`sdk.name="node" sdk.version="9" handled="no" tier="gold" retries="3") ` +
		`resource(deployment.environment.name="staging" host.name="web1" service.name="shop" service.version="cart@1.2")`
	if got := fmt.Sprintf("%s %x %s %s %d", e.Row, e.ID, e.Release, e.User, e.Time); got != row+" 00112233445566778899aabbccddeeff cart@1.2 42 1750000000123456000" {
		t.Errorf("stored %s", got)
	}
	fault := event.Fault{Platform: "node", Transaction: "POST /pay", Fingerprint: []string{"{{ default }}", "7", "true"}, Exceptions: []event.Exception{
		{Type: "Cause", Synthetic: true},
		{Type: "Error", Value: `no "invoice" é`, Module: "m", Unhandled: true, Frames: []event.StackFrame{
			{Filename: "/v.js", Path: "/v.js", InApp: event.OfVendor, DebugID: "d1"},
			{Function: "pay", Module: "app", Package: "p", Filename: "a.js", Path: "/a.js", Line: 3, Column: 9, Source: "\tthrow e", InApp: event.OfApp},
		}},
	}}
	if !reflect.DeepEqual(e.Fault, fault) || e.AtArrival || string(e.Details) != strings.Replace(fullEvent, "{{auto}}", "203.0.113.9", 1) {
		t.Errorf("stored %+v with %s", e.Fault, e.Details)
	}
}

func TestWhatRecursIsKeptApartAndRedacted(t *testing.T) {
	const (
		code     = `"pay.py","function":"pay","context_line":"connect('postgres://shop:%s@db/shop')","lineno":3`
		packages = `{"django":"5.1.4","psycopg":"3.2.3","redis":"5.2.1","sentry-sdk":"2.48.0"}`
		sent     = `{"modules":` + packages + `,"stacktrace":{"frames":[{"lineno":1},{"filename":` + code + `,"vars":{"n":"1"},"in_app":true}]}}`
	)
	e := start(t).event(fmt.Sprintf(sent, "hunter2"))
	if want := fmt.Sprintf(sent, "[REDACTED]"); string(e.Details) != want {
		t.Errorf("stored %s", e.Details)
	}
	if want := [][]byte{[]byte(packages), fmt.Appendf(nil, code, "[REDACTED]")}; !reflect.DeepEqual(e.Recurring, want) {
		t.Errorf("kept apart %q", e.Recurring)
	}
}

func TestSpellings(t *testing.T) {
	h := start(t)
	check := func(show func(intaketest.Error) any, cases ...string) {
		t.Helper()
		for i := 0; i < len(cases); i += 2 {
			if got := fmt.Sprint(show(h.event("{" + cases[i] + "}"))); got != cases[i+1] {
				t.Errorf("%s gave %s, want %s", cases[i], got, cases[i+1])
			}
		}
	}
	check(func(e intaketest.Error) any { return e.Message + "|" + e.Template },
		`"logentry":"hi"`, "hi|",
		`"message":{"message":"hi"},"logentry":{}`, "hi|",
		`"message":404`, "404|",
		`"message":"\ud800 `+"\xff"+`"`, "\ufffd \ufffd|",
		`"logentry":{"message":"a {X}","formatted":"a 1"}`, "a 1|a {X}",
		`"logentry":{"message":"%s has %.1f%% of %s","params":["a",2.5]}`, "a has 2.5% of %s|%s has %.1f%% of %s",
		`"logentry":{"message":"%(a)s {b} {c}","params":{"a":[1],"b":"x"}}`, "[1] x {c}|%(a)s {b} {c}",
		`"logentry":{"message":"{1} {} {Name}","params":["a","b"]}`, "b a b|{1} {} {Name}")
	check(func(e intaketest.Error) any { return e.Row.Time.Format(time.RFC3339Nano) },
		`"timestamp":1750000000`, "2025-06-15T15:06:40Z",
		`"timestamp":1.7500000005E9`, "2025-06-15T15:06:40.5Z",
		`"timestamp":"2025-06-15T15:06:40.25"`, "2025-06-15T15:06:40.25Z",
		`"timestamp":"2025-06-15T17:06:40.7069486+02:00"`, "2025-06-15T15:06:40.7069486Z")
	check(func(e intaketest.Error) any { return e.Row.Level }, ``, "error", `"level":"log"`, "info", `"level":50`, "fatal", `"level":"odd"`, "error")
	check(func(e intaketest.Error) any { return e.Row.Attributes },
		`"tags":[["a",1],["b",null],null,{"key":"c","value":"x"}]`, `a="1" c="x"`,
		`"logger":"x","tags":{"logger":"mine"}`, `logger="mine"`,
		`"tags":"odd","user":7,"contexts":[],"request":null,"exception":"odd","extra":{"a":NaN,"b":[-Infinity]}`, ``,
		`"sdk":{"settings":{"infer_ip":"auto"}}`, `user.ip="203.0.113.9"`,
		`"platform":"javascript","request":{"headers":{"User-Agent":["(iPhone; CPU iPhone OS 17_4 like Mac OS X) Version/17.4 Mobile Safari/604.1"]}}`,
		`browser="Safari 17" browser.name="Safari" os="iOS" os.name="iOS"`)
	check(func(e intaketest.Error) any { return e.Row.Service + " " + e.Row.Environment },
		`"tags":[["service","cart"]]`, "cart production",
		`"contexts":{"otel":{"resource":{"service.name":"cart"}}}`, "cart production",
		`"contexts":{"otel":{"resource":{"service.name":"node","service.namespace":"sentry"}}}`, "shop production")
	check(func(e intaketest.Error) any { return e.Exceptions[0].Type + "|" + e.Exceptions[0].Value },
		`"exception":[{"type":"A","value":{"b":1}}]`, `A|{"b":1}`,
		`"exception":{"type":"A","stacktrace":{"frames":null}}`, "A|",
		`"sentry.interfaces.Exception":{"values":[{"value":"A: b"}]}`, "A|b")
	const f, g = `"stacktrace":{"frames":[{"function":"f"}]}`, `"stacktrace":{"frames":[{"function":"g"}]}`
	check(func(e intaketest.Error) any { return e.Frames[0].Function },
		f, "f",
		`"threads":[{`+f+`}]`, "f",
		`"threads":{"values":[{"current":true,`+g+`},{"crashed":true,`+f+`}]}`, "f",
		`"exception":[{"type":"A","thread_id":2}],"threads":[{"id":1,"crashed":true,`+g+`},{"id":2,`+f+`}]`, "f")

	h.send(200, "/api/1/store/?sentry_key="+intaketest.Key, `{"release":"@acme/cart@1.2"}`)
	if service := h.wantErrors(1)[0].Row.Service; service != "@acme/cart" {
		t.Errorf("with an ingest key the service is %q", service)
	}
}

func TestRedaction(t *testing.T) {
	h := start(t)
	frame := func(members string) string { return `"exception":[{"stacktrace":{"frames":[{` + members + `}]}}]` }
	const secret = "hunter2hunter2"
	for _, sent := range []string{
		`"message":"password=S"`,
		`"message":"pass\u0077ord=S"`,
		`"exception":[{"value":"postgres://app:S@db/shop"}]`,
		`"logentry":{"message":"login with password=%s","params":["S"]}`,
		`"logentry":{"message":"password=%s","formatted":"password=S","params":["S"]}`,
		`"logentry":{"message":"tried %(password)s","params":{"password":"S"}}`,
		`"request":{"headers":{"Authorization":"Token S"}}`,
		`"request":{"headers":{"x-api-key":["S"]}}`,
		`"request":{"headers":[["Cookie","sid=S"],["X-Auth-Token",["S"]]]}`,
		`"request":{"cookies":{"sid":"S"}}`,
		`"request":{"cookies":[["sid","S"]]}`,
		`"request":{"cookies":"a=b; sid=S"}`,
		`"request":{"url":"https://shop.example/?token=S","query_string":"a=1&api_key=S"}`,
		`"request":{"query_string":[["api_key","S"]],"env":{"DB_PASSWORD":"S"}}`,
		`"request":{"data":"{\"password\":\"S\"}"}`,
		`"tags":[{"value":"S","key":"api_key"}]`,
		`"extra":{"sys.argv":["run","--password","S"],"password=S":1}`,
		`"breadcrumbs":[{"message":"password: S","data":{"arguments":["password:","S"],"url":"/a?access_token=S"}}]`,
		`"contexts":{"db":{"secret":"S"}},"user":{"data":{"token":"S"}},"modules":{"a":"https://u:S@host/a"}`,
		`"threads":[{"stacktrace":{"frames":[{"vars":{"password":"'S'"}}]}}]`,
		frame(`"vars":{"argv":["'mysql'","'--password'","'S'"],"url":"'postgres://app:S@db'","pair":"'password': 'S'"}`),
		frame(`"vars":{"function":{"password":"S"}},"abs_path":"https://cdn.example/a.js?token=S"`),
		frame(`"context_line":"PASSWORD = \"S\"","pre_context":[null,"connect('host=db password=S')"]`),
	} {
		e := h.event("{" + regexp.MustCompile(`\bS\b`).ReplaceAllString(sent, secret) + "}")
		if stored := fmt.Sprint(e.Row, e.Fault, string(e.Details)); strings.Contains(stored, secret) {
			t.Errorf("%s is stored as %s", sent, stored)
		}
	}
	if e := h.event(`{"extra":{"card":4111111111111111,"n":1}}`); string(e.Details) != `{"extra":{"card":"[REDACTED]","n":1}}` {
		t.Errorf("a card is stored as %s", e.Details)
	}
	for _, harmless := range []string{
		`"modules":{"cookie":"v1.0.0-beta","jsonwebtoken":"dev-main"}`,
		`"contexts":{"trace":{"parent_span_id":"4111111111111111"}}`,
		frame(`"vars":{"order_id":"'4111111111111111'","pwd":"'/home/ann'","password":"''"}`),
		`"extra":{"fields":["password","email"]},"request":{"headers":[["Accept","text/html"]]}`,
		frame(`"context_line":"login(user=name, password=password)","function":"Auth:token:refresh","post_context":["  token: session.token,",` +
			`"url = f\"/a?token={token}\"","password = form[\"password\"]","secret=settings.SECRET_KEY_2","h[\"Authorization\"] = \"Bearer \" + t"]`),
	} {
		if e := h.event("{" + harmless + "}"); string(e.Details) != "{"+harmless+"}" {
			t.Errorf("%s is stored as %s", harmless, e.Details)
		}
	}
}

func TestClocks(t *testing.T) {
	h, now := start(t), time.Now()
	h.Project.Retention.ErrorsDays = 30
	for _, c := range []struct {
		sent, happened, stored time.Duration // from now; no sent_at if sent is 0
		corrected              bool
	}{
		{-time.Second, -time.Hour, -time.Hour, false},
		{-20 * time.Minute, -21 * time.Minute, -21 * time.Minute, false},
		{5 * time.Minute, 4 * time.Minute, -time.Minute, true},
		{-9000 * time.Hour, -9001 * time.Hour, -time.Hour, true},
		{0, -9000 * time.Hour, 0, true},
		{0, time.Hour, 0, true},
	} {
		header, happened := "{}", now.Add(c.happened).Unix()
		if c.sent != 0 {
			header = fmt.Sprintf(`{"sent_at":%q}`, now.Add(c.sent).Format(time.RFC3339))
		}
		h.send(200, envelopeURL, header+"\n"+`{"type":"event"}`+"\n"+fmt.Sprintf(`{"timestamp":%d,"breadcrumbs":[{"timestamp":%[1]d}]}`, happened))
		e := h.wantErrors(1)[0]
		if late := e.Row.Time.Sub(now.Add(c.stored)); late < -time.Second || late > time.Since(now)+time.Second ||
			e.AtArrival != c.corrected || strings.Contains(e.Row.Attributes, "plimsoll.original_time") != c.corrected {
			t.Errorf("%+v is stored at %s with %s", c, e.Row.Time.Sub(now), e.Row.Attributes)
		}
		if c.corrected && c.sent != 0 && !strings.Contains(string(e.Details), e.Row.Time.Format(time.RFC3339Nano)) {
			t.Errorf("%+v left its breadcrumb behind: %s", c, e.Details)
		}
	}
}

// FuzzEvent holds the parser to encoding/json. The harness checks that what is stored is JSON.
func FuzzEvent(f *testing.F) {
	for _, seed := range []string{`{"a":01}`, `{"a":1.}`, `{"a":-}`, `{"a":[1,]}`, `{"a":1,}`, `{"a":tru}`, `{"a":"\x"}`, "{\"a\":\"\n\"}", `{"a":[1}}`, `{"a":1"b"}`, `{} x`} {
		f.Add(seed)
	}
	for size := 1; size <= len(fullEvent); size += 37 {
		f.Add(fullEvent[:size])
	}
	f.Add(fullEvent)
	f.Add(transaction)
	f.Fuzz(func(t *testing.T, sent string) {
		h := start(t)
		reply := h.Post(storeURL, []byte(sent))
		isEvent := json.Valid([]byte(sent)) && sent[0] == '{' && !strings.Contains(sent, `:"transaction"`) && strings.Count(sent, "[")+strings.Count(sent, "{") < 64
		if stored := h.Errors(); reply.Code >= 500 || isEvent && len(stored)+len(h.Spans()) == 0 {
			t.Errorf("%q got %d %s", sent, reply.Code, reply.Body)
		}
	})
}
