package otlp

import (
	"bytes"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/intake"
)

type protobufCase struct {
	name    string
	request []byte
	want    string
}

func protobufCases() []protobufCase {
	one := func(name, want string, fields ...[]byte) protobufCase {
		return protobufCase{name, export(nil, record(fields...)), want}
	}
	long := strings.Repeat("é", 200)
	return []protobufCase{
		one("empty record", ``),
		one("empty body", ``, body(nil)),
		one("empty string", `attrs(a="")`, attribute("a", str(""))),
		one("scalars", `attrs(i=-9223372036854775808 f=1.0 b=true nan="NaN")`,
			attribute("i", whole(3, math.MinInt64)), attribute("f", double(1)), attribute("b", whole(2, 1)), attribute("nan", double(math.NaN()))),
		one("bytes and nothing", `attrs(b="AP8=" none:=null)`, attribute("b", text(7, "\x00\xff")), attribute("none", nil)),
		one("shapes", `attrs(a:=["x\n",1,null,[],"AA==",{"k":2.5}])`,
			attribute("a", array(str("x\n"), whole(3, 1), nil, array(), text(7, "\x00"), nested(6, pair("k", double(2.5)))))),
		one("map body", `message({"user":"ann","password":"[REDACTED]"})`, body(nested(6, pair("user", str("ann")), pair("password", str("hunter2"))))),
		one("number body", `message(42)`, body(whole(3, 42))),
		one("last key wins", `attrs(a=3 b=2)`, attribute("a", whole(3, 1)), attribute("b", whole(3, 2)), attribute("a", whole(3, 3))),
		one("last member of a value wins", `attrs(a=1)`, attribute("a", slices.Concat(str("x"), whole(3, 1), whole(99, 5)))),
		one("value before key", `attrs(k="v")`, nested(6, nested(2, str("v")), text(1, "k"))),
		one("unknown fields", `message(m)`, whole(7, 3), text(2000, "x"), body(str("m"))),
		one("event name", `attrs(event.name="click")`, text(12, "click")),
		one("same event name", `attrs(event.name="click")`, text(12, "click"), attribute("event.name", str("click"))),
		one("other event name", `attrs(event.name="tap" event.name_2="click")`, text(12, "click"), attribute("event.name", str("tap"))),
		one("ids", `trace(30313233343536373839616263646566) span(3031323334353637)`, text(9, "0123456789abcdef"), text(10, "01234567")),
		one("ids of the wrong length", ``, text(9, "short"), text(10, "0123456789")),
		one("plain severity", `level(info)`, whole(2, 9), text(3, "INFO")),
		one("finer severity", `level(warn) severity(14/Warning)`, whole(2, 14), text(3, "Warning")),
		one("number beats text", `level(fatal) severity(24/info)`, whole(2, 24), text(3, "info")),
		one("text alone", `level(error) severity(0/SEVERE)`, text(3, "SEVERE")),
		one("number out of range", `level(audit)`, whole(2, 265), text(3, "Audit")),
		one("overlong level", `severity(0/`+long+`)`, text(3, long)),
		one("invalid UTF-8", "level(\ufffd) message(a\ufffdb) attrs(k\ufffd=\"\ufffd\" k\ufffd_2:=[\"\ufffd\"])",
			text(3, "\xff"), body(str("a\xffb")), attribute("k\xff", str("\xc3")), attribute("k\xfe", array(str("\xff")))),
		{
			"origin",
			export(slices.Concat(pair("service.name", str("shop")), pair("deployment.environment", str("old")), pair("deployment.environment.name", str("prod"))),
				nested(1, text(1, "lib"), text(2, "1.2"), keyValue(3, "z", whole(3, 1))), said("m")),
			`service(shop) env(prod) message(m) resource(deployment.environment="old" deployment.environment.name="prod" service.name="shop") ` +
				`scope(otel.scope.name="lib" otel.scope.version="1.2" z=1)`,
		},
		{
			"origin after its records",
			nested(1, nested(2, said("m"), nested(1, text(1, "lib"))), nested(1, pair("deployment.environment", str("dev")))),
			`env(dev) message(m) resource(deployment.environment="dev") scope(otel.scope.name="lib")`,
		},
		{"overlong service", export(pair("service.name", str(long)), record()), `service(` + long[:254] + `) resource(service.name="` + long + `")`},
	}
}

func TestProtobufRecords(t *testing.T) {
	for _, c := range protobufCases() {
		t.Run(c.name, func(t *testing.T) {
			h := newHarness(t)
			for range 2 { // the second time from the caches
				reply := h.Post("/v1/logs", c.request, "Content-Type", protobufType)
				if reply.Code != http.StatusOK || reply.Body.Len() != 0 || reply.Header().Get("Content-Type") != protobufType {
					t.Errorf("reply %d %q %v", reply.Code, reply.Body, reply.Header())
				}
				h.WantRows(c.want)
			}
		})
	}
}

func TestEveryStringIsRedacted(t *testing.T) {
	const secret = "AKIA" + "Q3EGRW7ZT5LXN2VB"
	h := newHarness(t)
	value := str("saw " + secret)
	h.Post("/v1/logs", export(
		slices.Concat(pair("service.name", value), pair("deployment.environment", value), pair(secret, array(value))),
		nested(1, text(1, secret), text(2, secret), keyValue(3, "a", value)),
		record(text(3, secret), body(value), text(12, secret), attribute(secret, value), attribute("m", nested(6, pair(secret, value)))),
		record(body(array(value)), text(3, strings.Repeat("x ", 40)+secret)),
	), "Content-Type", protobufType)
	rows := h.Rows()
	if all := fmt.Sprint(rows); len(rows) != 2 || strings.Contains(strings.ToUpper(all), secret) {
		t.Errorf("stored %s", all)
	}
}

func TestTimes(t *testing.T) {
	h := newHarness(t)
	h.Project.Retention.LogsDays = 30
	start := time.Now()
	at := func(offset time.Duration) uint64 { return uint64(start.Add(offset).UnixNano()) }
	reply := h.Post("/v1/logs", export(nil,
		record(fixed(1, at(-time.Hour)), fixed(11, at(-time.Minute))),
		record(fixed(1, 0), fixed(11, at(-time.Minute))),
		record(fixed(1, at(9*time.Minute))),
		record(fixed(1, at(-31*24*time.Hour))),
		record(),
		record(fixed(1, math.MaxUint64)),
	), "Content-Type", protobufType)
	end := time.Now()
	rows := h.WantRows("", "", "", "", `attrs(plimsoll.original_time="2554-07-21T23:34:33.709551615Z")`)
	for i, offset := range []time.Duration{-time.Hour, -time.Minute, 9 * time.Minute} {
		if !rows[i].Time.Equal(start.Add(offset)) {
			t.Errorf("row %d is at %v, want %v", i, rows[i].Time, start.Add(offset))
		}
	}
	for _, row := range rows[3:] {
		if row.Time.Before(start) || row.Time.After(end) {
			t.Errorf("%v is not the arrival time", row.Time)
		}
	}
	if want := "record 4: too_old: older than the project's retention of 30 days; raise"; !strings.Contains(reply.Body.String(), want) {
		t.Errorf("reply %q lacks %q", reply.Body, want)
	}
	h.WantCounts(map[string]int{"accepted": 5, "too_old": 1})
}

func numbered(count int, encode func(string, []byte) []byte) (encoded []byte) {
	for i := range count {
		encoded = append(encoded, encode(fmt.Sprint("k", i), whole(3, 1))...)
	}
	return encoded
}

func deep(levels int) []byte {
	value := str("x")
	for range levels {
		value = nested(6, pair("k", value))
	}
	return value
}

func TestBadRecordIsRefusedAlone(t *testing.T) {
	for _, c := range []struct {
		reason, detail string
		request        []byte
	}{
		{"malformed", "the protobuf is cut off", export(nil, record(body(str("abc"))[:4]))},
		{"malformed", "the protobuf is cut off", export(nil, record(attribute("a", array([]byte{0x0a, 9}))))},
		{"malformed", "timeUnixNano must be", export(nil, record(text(1, "noon")))},
		{"malformed", "logRecords must be", export(nil, whole(2, 1))},
		{"too_many_attributes", "more than 1024", export(nil, record(numbered(12000, attribute)))},
		{"too_many_attributes", "in its resource: more than", export(numbered(intake.MaxAttributes+1, pair), record())},
		{"malformed", "in its scope: name must be", export(nil, nested(1, whole(1, 1)), record())},
		{"key_too_long", "an attribute's name", export(nil, record(attribute(strings.Repeat("k", intake.MaxKeyBytes+1), nil)))},
		{"too_deep", "values nest", export(nil, record(body(deep(intake.MaxDepth+1))))},
		{"record_too_large", "larger than 1 MiB", export(nil, said(strings.Repeat("x", intake.MaxRecordBytes)))},
		{"record_too_large", "in its resource", export(pair("k", str(strings.Repeat("x", intake.MaxRecordBytes))), record())},
	} {
		t.Run(c.reason, func(t *testing.T) {
			h := newHarness(t)
			reply := h.Post("/v1/logs", slices.Concat(export(nil, said("a")), c.request, export(nil, said("c"))), "Content-Type", protobufType)
			_, partial, _ := bytes.Cut(reply.Body.Bytes(), []byte("record 2: "+c.reason+": "+c.detail))
			if want := nested(1, whole(1, 1), text(2, "record 2: "+c.reason+": "+c.detail+string(partial))); reply.Code != http.StatusOK || !bytes.Equal(reply.Body.Bytes(), want) {
				t.Errorf("reply %d %q, want %q", reply.Code, reply.Body, want)
			}
			h.WantRows("message(a)", "message(c)")
			h.WantCounts(map[string]int{"accepted": 2, c.reason: 1})
		})
	}
}

func TestRecordsAtTheLimitsAreStored(t *testing.T) {
	h := newHarness(t)
	h.Post("/v1/logs", export(numbered(intake.MaxAttributes, pair),
		record(numbered(intake.MaxAttributes, attribute)),
		record(attribute(strings.Repeat("k", intake.MaxKeyBytes), deep(intake.MaxDepth))),
		said(strings.Repeat("x", intake.MaxRecordBytes-8)),
	), "Content-Type", protobufType)
	h.WantCounts(map[string]int{"accepted": 3})
}

func TestRepeatedResourceCannotExpandWithoutBound(t *testing.T) {
	resource := nested(1, pair("k", str(strings.Repeat("x ", 50_000))))
	for name, scopeName := range map[string]func(int) string{
		"distinct scopes": func(i int) string { return fmt.Sprint(i) },
		"one scope":       func(int) string { return "s" },
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t)
			parts := [][]byte{resource}
			for i := range 5000 {
				parts = append(parts, nested(2, nested(1, text(1, scopeName(i))), record()))
			}
			reply := h.Post("/v1/logs", nested(1, parts...), "Content-Type", protobufType)
			if reply.Code != http.StatusRequestEntityTooLarge {
				t.Errorf("status %d", reply.Code)
			}
			h.WantRows()
		})
	}
}

func FuzzProtobuf(f *testing.F) {
	for _, c := range protobufCases() {
		f.Add(c.request)
	}
	f.Fuzz(func(t *testing.T, request []byte) { fuzzOnce(t, request, protobufType) })
}

// fuzzOnce relies on Rows to check whatever was stored.
func fuzzOnce(t *testing.T, request []byte, contentType string) {
	h := newHarness(t)
	reply := h.Post("/v1/logs", request, "Content-Type", contentType)
	if rows := h.Rows(); reply.Code != http.StatusOK && (reply.Code != http.StatusBadRequest || len(rows) > 0) {
		t.Errorf("status %d with %d rows stored", reply.Code, len(rows))
	}
}
