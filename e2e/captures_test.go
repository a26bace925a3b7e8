package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// capture returns the path of a public file that is not part of the repository.
func capture(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join(root, "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the public capture is absent: %v", err)
	}
	return path
}

func projectKeepingAll(t *testing.T) *harness.Project {
	p := suite.NewProject(t)
	p.Set("/retention", fields{"logs_days": 36500, "spans_days": 36500})
	return p
}

// demoRequest is as much of OTLP/JSON as the demo's capture uses.
type demoRequest struct {
	ResourceLogs []struct {
		Resource  struct{ Attributes demoAttributes }
		ScopeLogs []struct {
			LogRecords []struct {
				TimeUnixNano, ObservedTimeUnixNano json.Number
				TraceID, SpanID                    string
				Body                               struct{ StringValue string }
				Attributes                         demoAttributes
			}
		}
	}
}

type demoAttributes []struct {
	Key   string
	Value fields
}

func (attributes demoAttributes) flat() fields {
	flat := fields{}
	for _, attribute := range attributes {
		flat[attribute.Key] = plainValue(attribute.Value)
	}
	return flat
}

func plainValue(value fields) any {
	if integer, ok := value["intValue"]; ok {
		return json.Number(fmt.Sprint(integer))
	}
	if array, ok := value["arrayValue"].(fields); ok {
		items, _ := array["values"].([]any)
		plain := []any{}
		for _, item := range items {
			plain = append(plain, plainValue(item.(fields)))
		}
		return plain
	}
	return cmp.Or(value["stringValue"], value["boolValue"], value["doubleValue"])
}

func (r demoRequest) rows(t *testing.T) (rows []harness.Row) {
	for _, origin := range r.ResourceLogs {
		for _, scope := range origin.ScopeLogs {
			for _, record := range scope.LogRecords {
				nanos, err := cmp.Or(record.TimeUnixNano, record.ObservedTimeUnixNano).Int64()
				harness.Check(t, err)
				rows = append(rows, harness.Row{
					Time: time.Unix(0, nanos).UTC(), Message: record.Body.StringValue, TraceID: record.TraceID, SpanID: record.SpanID,
					Attributes: record.Attributes.flat(), Resource: origin.Resource.Attributes.flat(),
				})
			}
		}
	}
	return rows
}

func TestOpenTelemetryDemoCapture(t *testing.T) {
	t.Parallel()
	bodies, p := lines(readFile(t, capture(t, "otel-demo/logs.jsonl"))), projectKeepingAll(t)
	var want []harness.Row
	for _, body := range bodies {
		var request demoRequest
		harness.Decode(t, body, &request)
		want = append(want, request.rows(t)...)
		p.SendOTLP(body)
	}
	p.WaitRows(23)

	slices.SortStableFunc(want, func(a, b harness.Row) int { return a.Time.Compare(b.Time) })
	for i, row := range p.Rows() {
		got := harness.Row{Time: row.Time, Message: row.Message, TraceID: row.TraceID, SpanID: row.SpanID, Attributes: row.Attributes, Resource: row.Resource}
		equal(t, fmt.Sprint("row ", i), got, want[i])
	}
	services, _ := suggestions(p, "/logs/values", "field=service")
	equal(t, "rows of each service", services, map[string]int{"adservice": 11, "loadgenerator": 6, "recommendationservice": 5, "currencyservice": 1})
}

func TestOTLPExamples(t *testing.T) {
	t.Parallel()
	record, event := readFile(t, capture(t, "otlp-examples/logs.json")), readFile(t, capture(t, "otlp-examples/events.json"))
	p := projectKeepingAll(t)
	p.SendOTLP(record)
	p.SendOTLP(event)
	p.WaitRows(2)

	equal(t, "the record", only(t, p.Rows("q=span_id:eee19b7ec3c1b174")), harness.Row{
		Time: time.Unix(0, 1544712660300000000).UTC(), Service: "my.service", Level: "info", SeverityNumber: 10, SeverityText: "Information",
		Message: "Example log record", TraceID: "5b8efff798038103d269b633813fc60c", SpanID: "eee19b7ec3c1b174",
		Attributes: object(t, `{"string.attribute":"some string","boolean.attribute":true,"int.attribute":10,"double.attribute":637.704,
			"array.attribute":["many","values"],"map.attribute":{"some.map.key":"some value"}}`),
		Resource: fields{"service.name": "my.service"},
		Scope:    fields{"otel.scope.name": "my.library", "otel.scope.version": "1.0.0", "my.scope.attribute": "some scope attribute"},
	})
	row := only(t, p.Rows("q=event.name:browser.page_view"))
	equal(t, "the event's attribute", row.Attributes["event.attribute"], "some event attribute")
	equal(t, "the event's body", object(t, row.Message), object(t, `{"type":0,"url":"https://www.guidgenerator.com/online-guid-generator.aspx",
		"referrer":"https://wwww.google.com","title":"Free Online GUID Generator"}`))
}

func TestKafkaLogs(t *testing.T) {
	t.Parallel()
	sizes := map[string]int{"kafka_controller.log": 570, "kafka_jvm_gc.log": 20596, "kafka_server.log": 721, "kafka_state_change.log": 5307}
	dir, p := capture(t, "kafka-logs"), suite.NewProject(t)
	for name := range sizes {
		p.CLI("import", "--format", "lines", filepath.Join(dir, name)).Succeed(t)
	}
	p.WaitLoaded()

	for name, size := range sizes {
		got, want := p.Messages("q=service:"+name), lines(readFile(t, filepath.Join(dir, name)))
		if len(got) != size || len(want) != size {
			t.Fatalf("%s has %d lines and %d rows, want %d", name, len(want), len(got), size)
		}
		for i := range got {
			if got[i] != want[i] {
				t.Fatalf("%s, line %d:\n got %q\nwant %q", name, i+1, got[i], want[i])
			}
		}
	}
}
