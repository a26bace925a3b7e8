package jsonlines

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
)

const (
	endpoint = "/ingest/logs"
	traceID  = "4bf92f3577b34da6a3ce929d0e0e4736"
	spanID   = "00f067aa0ba902b7"
	ids      = "trace(" + traceID + ") span(" + spanID + ")"
)

func newHarness(t testing.TB) *intaketest.Harness {
	h := intaketest.New(t, 0)
	Register(h.Mux, h.Gate)
	return h
}

// recordCase is one line, what is stored of it, and its time: empty for the time of arrival.
type recordCase struct{ line, want, time string }

func loggerCases() map[string]recordCase {
	return map[string]recordCase{
		"pino": {
			`{"level":30,"time":1741082400123,"pid":7,"hostname":"web1","name":"shop","trace_id":"` + traceID + `","span_id":"` + spanID + `","msg":"hi"}`,
			`service(shop) level(info) ` + ids + ` message(hi) attrs(pid=7 hostname="web1" name="shop")`, "2025-03-04T10:00:00.123Z",
		},
		"pino with a caller's name": {`{"level":35,"hostname":"web1","id":1,"name":"Ann"}`, `level(info) severity(0/35) attrs(hostname="web1" id=1 name="Ann")`, ""},
		"bunyan": {
			`{"name":"shop","hostname":"web1","pid":7,"level":60,"msg":"hi","time":"2025-03-04T10:00:00.000Z","v":0}`,
			`service(shop) level(fatal) message(hi) attrs(name="shop" hostname="web1" pid=7 v=0)`, "2025-03-04T10:00:00Z",
		},
		"zap": {
			`{"level":"dpanic","ts":1741082400.1234567,"caller":"a.go:1","msg":"hi","message":"mine"}`,
			`level(fatal) severity(0/dpanic) message(hi) attrs(caller="a.go:1" message="mine")`, "2025-03-04T10:00:00.1234567Z",
		},
		"zap ISO8601": {`{"level":"warn","ts":"2025-03-04T10:00:00.000+0530"}`, `level(warn)`, "2025-03-04T04:30:00Z"},
		"slog": {
			`{"time":"2025-03-04T10:00:00.000000001-08:00","level":"ERROR+2","msg":"hi","time":"2001-01-01T00:00:00Z"}`,
			`level(error) severity(19/ERROR+2) message(hi) attrs(time="2001-01-01T00:00:00Z")`, "2025-03-04T18:00:00.000000001Z",
		},
		"slog below debug": {`{"level":"DEBUG-4"}`, `level(trace) severity(0/DEBUG-4)`, ""},
		"logrus":           {`{"level":"warning","msg":"hi","time":"2025-03-04T10:00:00+01:00"}`, `level(warn) severity(0/warning) message(hi)`, "2025-03-04T09:00:00Z"},
		"zerolog":          {`{"level":"debug","service":"shop","env":"dev","time":1741082400,"message":"hi"}`, `service(shop) env(dev) level(debug) message(hi) attrs(env="dev")`, "2025-03-04T10:00:00Z"},
		"CLEF": {
			`{"@t":"2025-03-04T10:00:00.1234567Z","@mt":"Hi {Level}","@tr":"` + traceID + `","@sp":"` + spanID + `","Level":"gold"}`,
			`level(info) ` + ids + ` message(Hi {Level}) attrs(Level="gold")`, "2025-03-04T10:00:00.1234567Z",
		},
		"CLEF rendered": {
			`{"@t":"2025-03-04T10:00:00Z","@mt":"Hi {N}","@m":"Hi 1","@l":"Error","@x":"Boom"}`,
			`level(error) message(Hi 1) attrs(@mt="Hi {N}" exception.stacktrace="Boom")`, "2025-03-04T10:00:00Z",
		},
		"Serilog": {
			`{"Timestamp":"2025-03-04T10:00:00.5+00:00","Level":"Information","MessageTemplate":"Hi {N}","RenderedMessage":"Hi 1","TraceId":"` + traceID +
				`","SpanId":"` + spanID + `","Properties":{"N":1,"Application":"shop"}}`,
			`service(shop) level(info) severity(0/Information) ` + ids + ` message(Hi 1) attrs(MessageTemplate="Hi {N}" Properties.N=1 Properties.Application="shop")`, "2025-03-04T10:00:00.5Z",
		},
		"ECS": {
			`{"@timestamp":"2025-03-04T10:00:00Z","log.level":"INFO","message":"hi","service":{"name":"shop","environment":"prod","version":"2"},` +
				`"trace":{"id":"` + traceID + `"},"span.id":"` + spanID + `"}`,
			`service(shop) env(prod) level(info) ` + ids + ` message(hi) attrs(service.name="shop" service.environment="prod" service.version="2")`, "2025-03-04T10:00:00Z",
		},
	}
}

func valueCases() map[string]recordCase {
	long := strings.Repeat("s", 300)
	return map[string]recordCase{
		"empty":        {`{}`, ``, ""},
		"microseconds": {`{"ts":1741082400000001}`, ``, "2025-03-04T10:00:00.000001Z"},
		"nanoseconds":  {`{"ts":"1741082400000000001"}`, ``, "2025-03-04T10:00:00.000000001Z"},
		"exponent":     {`{"ts":1.7410824005e+09}`, ``, "2025-03-04T10:00:00.5Z"},
		"last century": {`{"ts":946684799000}`, ``, "1999-12-31T23:59:59Z"},
		"zoneless":     {`{"asctime":"2025-03-04 10:00:00,250"}`, ``, "2025-03-04T10:00:00.25Z"},
		"MongoDB":      {`{"t":{"$date":"2025-03-04T11:00:00.250+01:00"}}`, ``, "2025-03-04T10:00:00.25Z"},
		"Go's String":  {`{"time":"2025-03-04 10:00:00 +0900 JST"}`, ``, "2025-03-04T01:00:00Z"},
		"future":       {`{"time":"9999-01-01T00:00:00Z"}`, `attrs(plimsoll.original_time="9999-01-01T00:00:00Z")`, ""},
		"second time":  {`{"time":12.5,"timestamp":"2025-03-04T10:00:00"}`, `attrs(time=12.5)`, "2025-03-04T10:00:00Z"},
		"unreadable": {
			`{"time":"2025-03-04 10:00:00 PST","level":3,"msg":null,"service":7,"trace_id":"req-1","span_id":"0000000000000000"}`,
			`attrs(time="2025-03-04 10:00:00 PST" level=3 msg:=null service=7 trace_id="req-1" span_id="0000000000000000")`, "",
		},
		"overlong names": {`{"level":"` + long + `","service":"` + long + `"}`, `service(` + long[:255] + `) attrs(level="` + long + `" service="` + long + `")`, ""},
		"array message":  {`{"msg":["a",{"password":"hunter2"}]}`, `message(["a",{"password":"[REDACTED]"}])`, ""},
		"shapes":         {`{"a":{"b":{"c":true},"d":{}},"e":[ 1, {"f" : "\u00e9\/\u0001,"}, [], {} ],"g":null,"h":""}`, `attrs(a.b.c=true a.d:={} e:=[1,{"f":"é/\u0001,"},[],{}] g:=null h="")`, ""},
		"exact numbers":  {`{"a":9007199254740993,"b":-9223372036854775808,"c":1.0,"d":0.30000000000000004,"e":1e2,"f":0.0}`, `attrs(a=9007199254740993 b=-9223372036854775808 c=1.0 d=0.30000000000000004 e=100.0 f=0.0)`, ""},
		"other numbers":  {`{"a":18446744073709551615,"b":0.1234567890123456789,"c":1e400,"d":1e-400}`, `attrs(a:=18446744073709551615 b:=0.1234567890123456789 c:=1e400 d:=1e-400)`, ""},
		"repeated key":   {`{"a":1,"b":{"c":1,"c":2},"a":3}`, `attrs(a=3 b.c=2)`, ""},
		"collision":      {`{"a.b":1,"a":{"b":2,"b":3},"a.b_2":4}`, `attrs(a.b=1 a.b_3=3 a.b_2=4)`, ""},
		"secrets":        {`{"req":{"headers":{"authorization":"abc def"}},"input_tokens":12}`, `attrs(req.headers.authorization="[REDACTED]" input_tokens=12)`, ""},
		"nested secret":  {`{"password":{"old":"hunter2","new":["hunter3"]}}`, `attrs(password.old="[REDACTED]" password.new:=["[REDACTED]"])`, ""},
		"invalid UTF-8":  {"{\"service\":\"\xff\",\"msg\":\"\\ud800\",\"\xff\":[\"\xff\"]}", "service(\ufffd) message(\ufffd) attrs(\ufffd:=[\"\ufffd\"])", ""},
	}
}

func TestLoggers(t *testing.T) { testRecords(t, loggerCases()) }
func TestValues(t *testing.T)  { testRecords(t, valueCases()) }

func testRecords(t *testing.T, cases map[string]recordCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			h, start := newHarness(t), time.Now()
			if reply := h.Post(endpoint, []byte(c.line)); reply.Code != http.StatusOK {
				t.Fatalf("reply %d %s", reply.Code, reply.Body)
			}
			at := h.WantRows(c.want)[0].Time
			arrived := !at.Before(start) && !at.After(time.Now())
			if got := at.Format(time.RFC3339Nano); got != c.time && (c.time != "" || !arrived) {
				t.Errorf("time %s, want %q", got, c.time)
			}
		})
	}
}

func TestQueryGivesDefaults(t *testing.T) {
	h := newHarness(t)
	h.Post(endpoint+"?service=shop&environment=prod", []byte(`{"service":"cart"}`+"\n{}\n"+`{"env":"dev"}`))
	h.Post(endpoint+"?service=shop", []byte("text"))
	h.Post(endpoint, []byte("{}"))
	h.WantRows("service(cart) env(prod)", "service(shop) env(prod)", `service(shop) env(dev) attrs(env="dev")`, "service(shop) message(text)", "")
}

func TestPlainTextLevels(t *testing.T) {
	h := newHarness(t)
	for line, want := range map[string]string{
		"[2016-12-19 16:31:47,437] INFO [Controller 0]: ERROR count is 0": "info",
		"I0304 10:00:00.000001 1 a.go:1] no ERROR":                        "info",
		"E20250304 10:00:00.000001 1 a.cc:1] down":                        "error",
		"E0308 mismatched types":                                          "",
		"2025/03/04 10:00:00 [error] 7#7: open() failed":                  "error",
		`time="2025-03-04T10:00:00Z" level=warning msg="low disk"`:        "warn",
		"2025-03-04T10:00:00Z\tdebug\tmain.go:1\tready":                   "debug",
		"WARNING:root:careful":                                            "warn",
		"panic: runtime error":                                            "fatal",
		"[10:00:00 INF] ready":                                            "info",
		"no error was found":                                              "",
		"GET /ERROR returned ERROR_NONE":                                  "",
		"\tat kafka.Info.error(Info.scala:1)":                             "",
		"a b c d e f g h i j then ERROR":                                  "",
	} {
		h.Post(endpoint, []byte(line), "Content-Type", "text/plain")
		if rows := h.Rows(); len(rows) != 1 || rows[0].Level != want || rows[0].Message != line || rows[0].Severity != "" {
			t.Errorf("%q was stored as %v, want level %q", line, rows, want)
		}
	}
}
