package jsonlines

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
)

const (
	activityPath = "/ingest/activity"
	plainEvent   = `{"customer":"acme","outcome":"info"}`
	cloudKey     = "AKIA" + "IOSFODNN7EXAMPLE"
)

func activityHarness(t testing.TB) *intaketest.Harness {
	h := intaketest.New(t, 0)
	h.Activity.ContextKeys = []string{"items", "order.id", "password", "table"}
	Register(h.Mux, h.Gate)
	return h
}

// with returns plainEvent with more members, which win over its own.
func with(members string) string { return strings.TrimSuffix(plainEvent, "}") + "," + members + "}" }

func TestActivityFields(t *testing.T) {
	h := activityHarness(t)
	for members, want := range map[string]string{
		`"outcome":"succeeded","type":"sync","message":"Done","milestone":true`:           `acme succeeded type(sync) milestone message(Done)`,
		`"outcome":" Failed","failure_category":"TABLE_MISSING"`:                          `acme failed table_missing/warn`,
		`"outcome":"failed","failureCategory":"internal_error"`:                           `acme failed internal_error/error`,
		`"outcome":"failed","failure_category":""`:                                        `acme failed unknown/error`,
		`"outcome":"warning","failure_category":"timeout"`:                                `acme warning timeout/warn`,
		`"outcome":"succeeded","failure_category":"timeout"`:                              `acme succeeded`,
		`"Customer":9007199254740993,"correlation_id":4111111111111111`:                   `9007199254740993 info correlation(4111111111111111)`,
		`"latency_ms":0,"milestone":"false"`:                                              `acme info 0s`,
		`"latencyMs":"340.0004","stages":{"queue":1,"database":0.25,"queue":20}`:          `acme info 340ms queue=20ms database=250µs`,
		`"latency_ms":null,"stages":{},"context":null,"time":"","message":null`:           `acme info`,
		`"service":"api","environment":"eu","trace_id":"` + strings.Repeat("a", 32) + `"`: `acme info service(api) env(eu) trace(` + strings.Repeat("a", 32) + `)`,
		`"Env":"eu"`:                    `acme info env(eu)`,
		`"env":2`:                       `acme info env(2)`,
		`"env":null`:                    `acme info`,
		`"environment":"eu","env":"us"`: `acme info env(eu)`,
		`"context":{"table":"t","host":"db1","order":{"id":7,"card":"x"}}`:            `acme info context(order.id=7 table="t")`,
		`"context":{"order.id":1,"order":{"id":2}}`:                                   `acme info context(order.id=2)`,
		`"context":{"items":[1,["{"]],"table":{"owner":"root"}}`:                      `acme info context(items=[1,["{"]])`,
		`"context":{"items":[1,[{"cost":3}]]}`:                                        `acme info`,
		`"table":"not context","message":{"private":1},"kubernetes":{"pod_name":"p"}`: `acme info`,
		`"context":{"password":"hunter2"},"message":"key ` + cloudKey + `"`:           `acme info context(password="[REDACTED]") message(key [REDACTED])`,
		`"type":"K","correlation_id":"K","stages":{"K":1}`:                            `acme info type([REDACTED]) [REDACTED]=1ms correlation([REDACTED])`,
		"\"type\":\"a\xffb\"":                           "acme info type(a\uFFFDb)",
		`"message":"` + strings.Repeat("é", 2000) + `"`: `acme info message(` + strings.Repeat("é", intake.MaxActivityMessageBytes/2) + `)`,
	} {
		h.Post(activityPath, []byte(with(strings.ReplaceAll(members, `"K"`, `"`+cloudKey+`"`))))
		h.WantActivities(want)
	}
	h.WantRows()
}

func TestBadActivityIsRefusedAlone(t *testing.T) {
	h := activityHarness(t)
	h.Project.Retention.ActivityDays = 30
	var stages []string
	for i := range intake.MaxStages + 1 {
		stages = append(stages, fmt.Sprintf(`"s%d":1`, i))
	}
	for _, c := range []struct{ line, reason, detail string }{
		{`{"outcome":"info"}`, "missing_customer", "customer is required"},
		{with(`"customer":" "`), "missing_customer", "customer is required"},
		{`{"customer":"acme"}`, "unknown_outcome", "one of succeeded, failed, warning, info"},
		{with(`"outcome":"ok"`), "unknown_outcome", "one of succeeded, failed, warning, info"},
		{with(`"outcome":true`), "unknown_outcome", "one of succeeded, failed, warning, info"},
		{with(`"failure_category":"oops","context":{"lost":1}`), "unknown_category", "one of authentication_failed, permission_denied"},
		{with(`"customer":["a"]`), "malformed", "customer must be a string or a number"},
		{with(`"customer":"a\nb"`), "invalid_id", "customer must be at most 255 bytes"},
		{with("\"customer\":\"a\xff\""), "invalid_id", "UTF-8"},
		{with(`"id":"` + strings.Repeat("x", 256) + `"`), "invalid_id", "id must be at most 255 bytes"},
		{with(`"customer":"` + cloudKey + `"`), "invalid_id", "customer looks like a secret"},
		{with(`"time":"yesterday"`), "malformed", "time must be"},
		{with(`"time":"2001-01-01T00:00:00Z"`), "too_old", "activity_days"},
		{with(`"latency_ms":-1`), "malformed", "latency_ms must be"},
		{with(`"latency_ms":"NaN"`), "malformed", "latency_ms must be"},
		{with(`"latency_ms":1e300`), "malformed", "latency_ms must be"},
		{with(`"milestone":"first"`), "malformed", "milestone must be"},
		{with(`"stages":[20]`), "malformed", "stages must be"},
		{with(`"stages":{"queue":"slow"}`), "malformed", "stages must be"},
		{with(`"stages":{` + strings.Join(stages, ",") + `}`), "too_many_attributes", "more than 32 stages"},
		{with(`"context":"x"`), "malformed", "context must be an object"},
		{with(`"context":{"table":"` + strings.Repeat("x ", intake.MaxContextBytes/2) + `"}`), "record_too_large", "16 KiB"},
		{`delivered`, "malformed", "must be a JSON object"},
	} {
		reply := h.Post(activityPath, []byte(plainEvent+"\n"+c.line+"\n"+plainEvent)).Body.String()
		if !strings.Contains(reply, `"accepted":2,"refused":1`) || !strings.Contains(reply, `"line":2`) || !strings.Contains(reply, c.detail) {
			t.Errorf("%.80s got %s", c.line, reply)
		}
		h.WantActivities("acme info", "acme info")
		h.WantCounts(map[string]int{"accepted": 2, c.reason: 1})
	}
	if reply := h.Post(activityPath, []byte(`{}`)); reply.Code != http.StatusBadRequest {
		t.Errorf("a request of nothing but a bad event got %d", reply.Code)
	}
}

func TestActivityBodies(t *testing.T) {
	h := activityHarness(t)
	for _, body := range []string{
		"\ufeff" + plainEvent + "\r\n\r\n" + plainEvent,
		"[" + plainEvent + ",\n" + plainEvent + "]",
		strings.ReplaceAll(plainEvent+"\n"+plainEvent, ",", ",\n  "),
	} {
		h.Post(activityPath+"?service=api&environment=eu", []byte(body), "Content-Type", "text/plain")
		both := h.WantActivities("acme info service(api) env(eu)", "acme info service(api) env(eu)")
		if len(both) == 2 && string(both[0].ID) == string(both[1].ID) {
			t.Errorf("both got the id %s", both[0].ID)
		}
	}
}

func TestActivityTimes(t *testing.T) {
	h := activityHarness(t)
	h.Post(activityPath, []byte(with(`"id":7,"time":"2025-03-04T10:00:00.000000001+05:30"`)+with(`"time":"2200-01-01T00:00:00Z"`)))
	both := h.WantActivities("acme info", "acme info")
	if a := both[0]; string(a.ID) != "7" || a.AtArrival || a.Time != time.Date(2025, 3, 4, 4, 30, 0, 1, time.UTC).UnixNano() {
		t.Errorf("got %+v", a)
	}
	if a := both[1]; !a.AtArrival || time.Since(time.Unix(0, a.Time)).Abs() > time.Minute {
		t.Errorf("an event of the future became %+v", a)
	}
}

func TestDroppedKeysAreCounted(t *testing.T) {
	h := activityHarness(t)
	h.Post(activityPath, []byte(with(`"context":{"host":1,"host":2,"table":1}`)+with(`"context":{"host":1,"items":[{"a":1}]}`)))
	h.WantCounts(map[string]int{"accepted": 2, "context.host": 2, "context.items[].*": 1})

	var body []byte
	for i := range control.MaxDroppedKeys + 50 {
		body = append(body, with(fmt.Sprintf(`"context":{"user%d":1}`, i))...)
	}
	h.Post(activityPath, body)
	if counts := h.Counts(); len(counts) != control.MaxDroppedKeys+2 || counts["context."] != 50 {
		t.Errorf("%d names were counted, and %d events under none", len(counts), counts["context."])
	}
}

func TestDSNCannotWriteActivity(t *testing.T) {
	h := activityHarness(t)
	if reply := h.Post(activityPath, []byte(plainEvent), "Authorization", "Bearer "+intaketest.DSNKey); reply.Code != http.StatusUnauthorized {
		t.Errorf("got status %d", reply.Code)
	}
	h.WantActivities()
}

func BenchmarkActivity(b *testing.B) {
	h := activityHarness(b)
	h.Discard = true
	var body []byte
	for i := range 1000 {
		body = fmt.Appendf(body, `{"id":"e%d","customer":"c%d","time":"2025-03-04T10:00:00.123Z","type":"delivery","outcome":"succeeded",`+
			`"message":"Order delivered","latency_ms":340,"stages":{"queue":20,"database":300},"correlation_id":"%032x","context":{"table":"orders","host":"db1"}}`+"\n", i, i%97, i)
	}
	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	for b.Loop() {
		h.Post(activityPath, body)
	}
}
