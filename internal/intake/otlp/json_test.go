package otlp

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
)

func jsonExport(records ...string) []byte {
	return []byte(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[` + strings.Join(records, ",") + `]}]}]}`)
}

func jsonAttribute(value string) string {
	return `{"attributes":[{"value":{` + value + `},"key":"a"}]}`
}

func deepJSON(levels int) string {
	return strings.Repeat(`{"kvlistValue":{"values":[{"key":"k","value":`, levels) + `{"intValue":1}` + strings.Repeat(`}]}}`, levels)
}

func jsonCases() map[string]string {
	long := strings.Repeat("long ", 5000)
	return map[string]string{
		`{"body":{"stringValue":"a\u00e9\ud83d\ude00\ud83d"},"extra":[{}],"traceId":null}`: "message(aé😀\ufffd)",
		`{"body":{"stringValue":"` + long + `"}}`:                                          "message(" + long + ")",
		`{"severity_number":"17","severity_text":"Error"}`:                                 `level(error)`,
		`{"severityNumber":"SEVERITY_NUMBER_WARN3"}`:                                       `level(warn) severity(15/)`,
		`{"severityNumber":"SEVERITY_NUMBER_UNSPECIFIED"}`:                                 ``,
		`{"traceId":"5B8EFFF798038103d269b633813fc60c","spanId":"EEE19B7EC3C1B174"}`:       `trace(5b8efff798038103d269b633813fc60c) span(eee19b7ec3c1b174)`,
		`{"traceId":"0","spanId":""}`:                                                      ``,
		`{"body":` + deepJSON(intake.MaxDepth) + `}`:                                       `message(` + strings.Repeat(`{"k":`, intake.MaxDepth) + `1` + strings.Repeat(`}`, intake.MaxDepth) + `)`,

		jsonAttribute(`"intValue":9007199254740993`):       `attrs(a=9007199254740993)`,
		jsonAttribute(`"intValue":"-9223372036854775808"`): `attrs(a=-9223372036854775808)`,
		jsonAttribute(`"intValue":1.5e3`):                  `attrs(a=1500)`,
		jsonAttribute(`"doubleValue":2`):                   `attrs(a=2.0)`,
		jsonAttribute(`"doubleValue":"-Infinity"`):         `attrs(a="-Infinity")`,
		jsonAttribute(`"boolValue":false`):                 `attrs(a=false)`,
		jsonAttribute(`"stringValue":""`):                  `attrs(a="")`,
		jsonAttribute(`"bytesValue":"-_8"`):                `attrs(a="+/8=")`,
		jsonAttribute(`"arrayValue":{}`):                   `attrs(a:=[])`,
		jsonAttribute(``):                                  `attrs(a:=null)`,
	}
}

func TestJSONRecords(t *testing.T) {
	h := newHarness(t)
	for record, want := range jsonCases() {
		reply := h.Post("/v1/logs", jsonExport(record), "Content-Type", "Application/JSON; charset=utf-8")
		if reply.Code != http.StatusOK || reply.Body.String() != "{}" || reply.Header().Get("Content-Type") != jsonType {
			t.Errorf("%.100s: reply %d %s", record, reply.Code, reply.Body)
		}
		h.WantRows(want)
	}
}

func TestJSONTimeKeepsItsLastDigit(t *testing.T) {
	h := newHarness(t)
	h.Post("/v1/logs", jsonExport(`{"timeUnixNano":"1750000000000000001"}`, `{"timeUnixNano":1750000000000000001}`), "Content-Type", jsonType)
	for _, row := range h.WantRows("", "") {
		if got := row.Time.UnixNano(); got != 1750000000000000001 {
			t.Errorf("time %d", got)
		}
	}
}

func TestBadJSONRecordIsRefusedAlone(t *testing.T) {
	h := newHarness(t)
	for record, want := range map[string]string{
		`7`:                        "malformed: logRecords must be a list of objects",
		`{"timeUnixNano":"noon"}`:  "malformed: timeUnixNano must be a count of nanoseconds",
		`{"timeUnixNano":-1}`:      "malformed: timeUnixNano must be a count of nanoseconds",
		`{"body":"text"}`:          "malformed: body must be an object",
		`{"attributes":{"a":1}}`:   "malformed: attributes must be a list of objects",
		`{"traceId":"not hex!"}`:   "malformed: traceId must be bytes (hex in JSON)",
		`{"traceId":"not hex"}`:    "malformed: traceId must be bytes (hex in JSON)",
		`{"severityText":["bad"]}`: "malformed: severityText must be a string",

		jsonAttribute(`"intValue":"9223372036854775808"`): "malformed: intValue must be a 64-bit integer",
		jsonAttribute(`"intValue":1.5`):                   "malformed: intValue must be a 64-bit integer",
		jsonAttribute(`"boolValue":1`):                    "malformed: boolValue must be true or false",
		`{"body":` + deepJSON(2000) + `}`:                 "too_deep: values nest more than 64 deep",
	} {
		reply := h.Post("/v1/logs", jsonExport(`{"body":{"stringValue":"a"}}`, record, `{"body":{"stringValue":"c"}}`), "Content-Type", jsonType)
		if want := `{"partialSuccess":{"rejectedLogRecords":"1","errorMessage":"record 2: ` + want + `"}}`; reply.Body.String() != want {
			t.Errorf("%.100s: reply %s, want %s", record, reply.Body, want)
		}
		h.WantRows("message(a)", "message(c)")
	}
}

func TestDemoCaptureArrivesWhole(t *testing.T) {
	h := newHarness(t)
	for request := range bytes.Lines(intaketest.Capture(t, "otel-demo/logs.jsonl")) {
		h.Post("/v1/logs", request, "Content-Type", jsonType)
	}
	services := map[string]int{}
	for _, row := range h.Rows() {
		services[row.Service]++
		if row.Time.Format("2006-01-02T15") != "2024-10-30T12" || row.Message == "" || strings.Contains(row.String(), "REDACTED") {
			t.Errorf("at %v: %v", row.Time, row)
		}
	}
	if want := map[string]int{"adservice": 11, "loadgenerator": 6, "recommendationservice": 5, "currencyservice": 1}; !maps.Equal(services, want) {
		t.Errorf("services %v, want %v", services, want)
	}
}

func TestSpecificationExamples(t *testing.T) {
	const origin = ` resource(service.name="my.service") scope(my.scope.attribute="some scope attribute" otel.scope.name="my.library" otel.scope.version="1.0.0")`
	h := newHarness(t)
	h.Post("/v1/logs", intaketest.Capture(t, "otlp-examples/logs.json"), "Content-Type", jsonType)
	h.WantRows(`service(my.service) level(info) severity(10/Information) trace(5b8efff798038103d269b633813fc60c) span(eee19b7ec3c1b174) ` +
		`message(Example log record) attrs(string.attribute="some string" boolean.attribute=true int.attribute=10 double.attribute=637.704 ` +
		`array.attribute:=["many","values"] map.attribute:={"some.map.key":"some value"})` + origin)

	h.Post("/v1/logs", intaketest.Capture(t, "otlp-examples/events.json"), "Content-Type", jsonType)
	rows := h.Rows()
	var message map[string]any
	if len(rows) != 1 || json.Unmarshal([]byte(rows[0].Message), &message) != nil || len(message) != 4 ||
		!strings.HasSuffix(rows[0].String(), `event.name="browser.page_view")`+origin) {
		t.Errorf("stored %v", rows)
	}
}

func FuzzJSON(f *testing.F) {
	for record := range jsonCases() {
		f.Add(jsonExport(record))
	}
	f.Fuzz(func(t *testing.T, request []byte) { fuzzOnce(t, request, jsonType) })
}
