package otlp

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
)

// attributesOf spells the attributes of names and string values in turn.
func attributesOf(pairs ...string) string {
	var all []string
	for pair := range slices.Chunk(pairs, 2) {
		all = append(all, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, pair[0], pair[1]))
	}
	return `"attributes":[` + strings.Join(all, ",") + `]`
}

func metricsOf(resource string, metrics ...string) string {
	return `{"resourceMetrics":[{"resource":{` + resource + `},"scopeMetrics":[{"scope":{"name":"lib"},"metrics":[` + strings.Join(metrics, ",") + `]}]}]}`
}

// metricOf has one point at 5 ms.
func metricOf(head, kind, data, point string) string {
	return fmt.Sprintf(`{%s,%q:{%s"dataPoints":[{"timeUnixNano":"5999999",%s}]}}`, head, kind, data, point)
}

func gaugeWith(point string) string { return metricOf(`"name":"g"`, "gauge", ``, point) }

const (
	cumulative = `"aggregationTemporality":2,`
	delta      = `"aggregationTemporality":"AGGREGATION_TEMPORALITY_DELTA",`
)

func postMetrics(h *intaketest.Harness, body string) string {
	return h.Post("/v1/metrics", []byte(body), "Content-Type", jsonType).Body.String()
}

func TestPointsBecomeSeries(t *testing.T) {
	h := newHarness(t)
	becomes := func(metric, metadata string, want ...string) {
		t.Helper()
		for i := range 2 { // the second time they are known
			if reply := postMetrics(h, metricsOf(``, metric)); reply != "{}" {
				t.Errorf("got %s", reply)
			}
			if got := h.WantSamples(want...); i == 0 && metadata != "" && !slices.Equal(got.Metadata, []string{metadata}) || i == 1 && got.Descriptions > 0 {
				t.Errorf("request %d stored %+v, want the metadata %q", i, got, metadata)
			}
		}
	}
	becomes(metricOf(`"name":"cpu.load","unit":"1","description":"Busy."`, "gauge", ``, `"asDouble":"NaN"`), `cpu_load_ratio gauge () Busy.`, `cpu_load_ratio{} NaN @5`)
	becomes(metricOf(`"name":"net.io","unit":"By"`, "sum", cumulative+`"isMonotonic":true,`, `"asInt":"7"`), `net_io_bytes_total counter (bytes) `, `net_io_bytes_total{} 7 @5`)
	becomes(metricOf(`"name":"queue","unit":"{job}"`, "sum", delta, `"asInt":-2`), `queue gauge () `, `queue{} -2 @5 delta`)
	becomes(metricOf(`"name":"queue"`, "sum", delta, `"flags":1`), ``, `queue{} stale @5`)
	becomes(metricOf(`"name":"took","unit":"s"`, "histogram", cumulative, `"count":"6","sum":2.5,"bucketCounts":["1",2,"3"],"explicitBounds":[0.005,1]`), `took_seconds histogram (seconds) `,
		`took_seconds_bucket{le="+Inf"} 6 @5`, `took_seconds_bucket{le="0.005"} 1 @5`, `took_seconds_bucket{le="1"} 3 @5`, `took_seconds_count{} 6 @5`, `took_seconds_sum{} 2.5 @5`)
	becomes(metricOf(`"name":"bare"`, "histogram", delta, `"count":2`), ``, `bare_bucket{le="+Inf"} 2 @5 delta`, `bare_count{} 2 @5 delta`)
	becomes(metricOf(`"name":"gone"`, "histogram", cumulative, `"flags":1,"explicitBounds":[1]`), ``,
		`gone_bucket{le="+Inf"} stale @5`, `gone_bucket{le="1"} stale @5`, `gone_count{} stale @5`, `gone_sum{} stale @5`)
	becomes(metricOf(`"name":"s"`, "summary", ``, `"count":4,"quantileValues":[{"value":1},{"quantile":0.99,"value":9}]`), `s summary () `,
		`s{quantile="0"} 1 @5`, `s{quantile="0.99"} 9 @5`, `s_count{} 4 @5`, `s_sum{} 0 @5`)
	becomes(metricOf(`"name":"e"`, "exponentialHistogram", delta, `"count":7,"sum":1,"scale":-1,"zeroCount":1,"positive":{"offset":-2,"bucketCounts":[0,1,2]},"negative":{"bucketCounts":["3"]}`), `e histogram () `,
		`e{} {0 -1 7 1 1e-128 1 {[{0 2}] [1 2]} {[{1 1}] [3]} []} @5 delta`)
	becomes(metricOf(`"name":"e"`, "exponentialHistogram", cumulative, `"count":7,"scale":10,"zeroThreshold":0.5,"positive":{"offset":2,"bucketCounts":[1,2,4]}`), ``,
		`e{} {0 8 7 0 0.5 0 {[{1 2}] [3 4]} {[] []} []} @5`)

	becomes(gaugeWith(`"asInt":1,`+attributesOf("http.route", "/a", "a_b", "2", "a.b", "1", "9", "x", "__name__", "n", "none", "", "名前", "y")), ``,
		`g{a_b="1;2",exported___name__="n",http_route="/a",key_9="x",名前="y"} 1 @5`)
	becomes(gaugeWith(`"asInt":1,"attributes":[{"key":"f","value":{"doubleValue":10}},{"key":"i","value":{"intValue":"4111111111111111"}},{"key":"n","value":{}},`+
		`{"key":"l","value":{"arrayValue":{"values":[{"boolValue":true}]}}}]`), ``, `g{f="10",i="4111111111111111",l="[true]"} 1 @5`)
	becomes(metricOf(`"name":"key.sk-proj-`+strings.Repeat("aB3", 16)+`"`, "gauge", ``, `"asInt":1`), ``, `key_REDACTED{} 1 @5`)
	becomes(metricOf(`"name":"job:token:rate5m"`, "gauge", ``, `"asInt":1`), `job:token:rate5m gauge () `, `job:token:rate5m{} 1 @5`)
}

func TestADeltaAfterAGapGetsABaseline(t *testing.T) {
	h := newHarness(t)
	stores := func(kind string, start, end int64, want ...string) {
		t.Helper()
		postMetrics(h, metricsOf(``, fmt.Sprintf(`{"name":"d",%q:{%s"dataPoints":[{"startTimeUnixNano":%d,"timeUnixNano":%d,"asInt":2,"zeroCount":2,"count":2}]}}`, kind, delta, start*1e9, end*1e9)))
		h.WantSamples(want...)
	}
	stores("sum", 60, 120, `d{} 2 @120000 delta`, `d{} 0 @60000 delta`)
	stores("sum", 120, 180, `d{} 2 @180000 delta`)
	stores("sum", 3590, 3650, `d{} 2 @3650000 delta`, `d{} 0 @3590000 delta`)
	stores("sum", 3650, 3710, `d{} 2 @3710000 delta`)
	stores("sum", 0, 3900, `d{} 2 @3900000 delta`)
	stores("sum", 0, 4300, `d{} 2 @4300000 delta`, `d{} 0 @4299999 delta`)
	stores("sum", 5000, 5000, `d{} 2 @5000000 delta`, `d{} 0 @4999999 delta`)
	stores("exponentialHistogram", 60, 120, `d{} {0 0 2 0 1e-128 2 {[] []} {[] []} []} @120000 delta`, `d{} {0 0 0 0 1e-128 0 {[] []} {[] []} []} @60000 delta`)
}

func TestDeltasOfOneIntervalAreCopiesOnlyIfResent(t *testing.T) {
	h := newHarness(t)
	calls := func(attributes ...string) string {
		var points []string
		for _, list := range attributes {
			points = append(points, `{"timeUnixNano":"5000000","asInt":1,`+list+`}`)
		}
		return `{"name":"calls","sum":{` + delta + `"dataPoints":[` + strings.Join(points, ",") + `]}}`
	}
	ab, ba, other := attributesOf("a", "1", "b", "2"), attributesOf("b", "2", "a", "1"), attributesOf("a", "3")
	one, two := attributesOf("service.name", "cart", "service.version", "1"), attributesOf("service.name", "cart", "service.version", "2")
	distinct := map[event.Sample]bool{}
	adds := func(want int, body string) {
		t.Helper()
		before := len(distinct)
		postMetrics(h, body)
		for _, sample := range h.Metrics().Deltas {
			distinct[sample] = true
		}
		if got := len(distinct) - before; got != want {
			t.Errorf("%d more deltas, want %d, from %s", got, want, body)
		}
	}
	adds(4, metricsOf(one, calls(other, ab, ab, ba)))
	adds(0, metricsOf(one, calls(other, ab, ab, ba)))
	adds(0, metricsOf(one, calls(ab, ab, ba), calls(other), calls(other))) // as a Collector may batch them again
	adds(1, metricsOf(two, calls(ab)))
	adds(1, strings.Replace(metricsOf(two, calls(ab)), `"lib"`, `"other"`, 1))
}

func TestResourcesBecomeTargets(t *testing.T) {
	h := newHarness(t)
	becomes := func(resource []string, point string, want ...string) {
		t.Helper()
		postMetrics(h, metricsOf(attributesOf(resource...), gaugeWith(`"asInt":1`+point)))
		h.WantSamples(want...)
	}
	becomes([]string{"service.name", "cart", "service.namespace", "shop", "service.instance.id", "7"}, ``, `g{instance="7",job="shop/cart"} 1 @5 [cart/]`)
	becomes([]string{"service.name", "cart"}, `,`+attributesOf("job", "mail", "instance", "own"), `g{exported_job="mail",instance="own",job="cart"} 1 @5 [cart/]`)
	becomes([]string{"service.name", "cart", "deployment.environment.name", "prod", "host.name", "web1", "process.pid", "9", "db.password", "x"}, ``,
		`g{deployment_environment_name="prod",instance="web1#9",job="cart"} 1 @5 [cart/prod]`,
		`target_info{db_password="[REDACTED]",deployment_environment_name="prod",host_name="web1",instance="web1#9",job="cart",process_pid="9"} 1 @5 [cart/prod]`)
	becomes([]string{"host.name", "web1", "os.type", "linux"}, ``, `g{instance="web1"} 1 @5`, `target_info{host_name="web1",instance="web1",os_type="linux"} 1 @5`)
	becomes([]string{"service.instance.id", "db1:5432"}, ``, `g{instance="db1:5432"} 1 @5`)
	for _, shared := range [][]string{
		{"host.name", "db1", "table"},
		{"service.instance.id", "db1:5432", "table"},
		{"service.name", "db", "service.instance.id", "db1:5432", "postgresql.table.name"},
	} {
		instances := map[string]bool{}
		for _, table := range []string{"orders", "carts"} {
			postMetrics(h, metricsOf(attributesOf(append(shared, table)...), gaugeWith(`"asInt":1`)))
			instances[h.Metrics().Samples[0]] = true
		}
		if len(instances) != 2 {
			t.Errorf("two tables are %v", instances)
		}
	}

	scoped := func(scope string, metrics ...string) string {
		return fmt.Sprintf(`{"scope":{"name":%q},"metrics":[%s]}`, scope, strings.Join(metrics, ","))
	}
	postMetrics(h, `{"resourceMetrics":[{"scopeMetrics":[`+scoped("a", gaugeWith(`"asInt":1`), metricOf(`"name":"own"`, "gauge", ``, `"asInt":3`))+`,`+scoped("b", gaugeWith(`"asInt":2`))+`]}]}`)
	h.WantSamples(`g{otel_scope_name="a"} 1 @5`, `own{} 3 @5`, `g{otel_scope_name="b"} 2 @5`)
}

func TestABadPointIsRefusedAlone(t *testing.T) {
	h := newHarness(t)
	refused := func(cause, metric string) {
		t.Helper()
		reply := postMetrics(h, metricsOf(``, gaugeWith(`"asInt":1`), metric, gaugeWith(`"asInt":2`)))
		if !strings.Contains(reply, `"rejectedDataPoints":"1","errorMessage":"record 2: `+cause) {
			t.Errorf("got %s, want %s", reply, cause)
		}
		h.WantSamples(`g{} 1 @5`, `g{} 2 @5`)
	}
	histogram := func(point string) string { return metricOf(`"name":"h"`, "histogram", cumulative, point) }
	exponential := func(point string) string { return metricOf(`"name":"h"`, "exponentialHistogram", cumulative, point) }
	refused(`malformed: the point has no time`, `{"name":"g","gauge":{"dataPoints":[{"asInt":1}]}}`)
	refused(`too_new`, `{"name":"g","gauge":{"dataPoints":[{"asInt":1,"timeUnixNano":"18000000000000000000"}]}}`)
	refused(`malformed: the point has neither`, gaugeWith(`"flags":0`))
	refused(`malformed: asInt must be a 64-bit integer`, gaugeWith(`"asInt":1.5`))
	refused(`malformed: a label has no usable name`, gaugeWith(`"asInt":1,`+attributesOf("", "x")))
	refused(`too_many_labels`, gaugeWith(`"asInt":1,`+attributesOf(make([]string, 400)...)))
	refused(`malformed: the metric has no usable name`, metricOf(`"unit":"s"`, "gauge", ``, `"asInt":1`))
	refused(`malformed: name must be a string`, metricOf(`"name":7`, "gauge", ``, `"asInt":1`))
	refused(`malformed: gauge must be an object`, `{"name":"g","gauge":[]}`)
	refused(`malformed: dataPoints must be a list of objects`, `{"name":"g","gauge":{"dataPoints":7}}`)
	refused(`malformed: aggregationTemporality must be 1`, metricOf(`"name":"s"`, "sum", ``, `"asInt":1`))
	refused(`malformed: bucketCounts must have one more`, histogram(`"bucketCounts":[1],"explicitBounds":[1]`))
	refused(`malformed: bucketCounts must be a list, each element a count`, histogram(`"bucketCounts":[-1]`))
	refused(`malformed: explicitBounds must be numbers in ascending order`, histogram(`"bucketCounts":[1,1,1],"explicitBounds":[2,2]`))
	refused(`too_many_buckets`, histogram(`"explicitBounds":[1`+strings.Repeat(",1", 1024)+`]`))
	refused(`malformed: scale must be`, exponential(`"scale":-53`))
	refused(`malformed: the histogram has buckets beyond`, exponential(`"positive":{"offset":2147483647,"bucketCounts":[1]}`))
}

func TestTheCapCutsNoHistogramInHalf(t *testing.T) {
	h := newHarness(t)
	h.Project.Limits.ActiveSeries = 2
	histogram := func(name string) string {
		return metricOf(`"name":"`+name+`"`, "histogram", cumulative, `"count":1,"bucketCounts":[1,0],"explicitBounds":[1]`)
	}
	for range 2 {
		if reply := postMetrics(h, metricsOf(``, histogram("a"), histogram("b"))); !strings.Contains(reply, "record 2: too_many_series") {
			t.Errorf("got %s", reply)
		}
		h.WantSamples(`a_bucket{le="+Inf"} 1 @5`, `a_bucket{le="1"} 1 @5`, `a_count{} 1 @5`)
	}
}

// A refusal would be for good, since the series would be as new in the next request.
func TestManyNewHistogramsOfManyBucketsAreTaken(t *testing.T) {
	h := newHarness(t)
	h.Discard = true
	var bounds, points []string
	for i := range 70 { // as Micrometer's timers have
		bounds = append(bounds, fmt.Sprint(i))
	}
	for i := range 800 {
		points = append(points, fmt.Sprintf(`{"timeUnixNano":"5000000","bucketCounts":[0%s],"explicitBounds":[%s],%s}`,
			strings.Repeat(",0", len(bounds)), strings.Join(bounds, ","), attributesOf("uri", fmt.Sprint(i), "pod", strings.Repeat("label ", 130))))
	}
	body := protobufOf(t, metricsRequestKind, []byte(metricsOf(``, `{"name":"h","histogram":{`+cumulative+`"dataPoints":[`+strings.Join(points, ",")+`]}}`)))
	h.Post("/v1/metrics", body, "Content-Type", protobufType)
	h.WantCounts(map[string]int{"accepted": len(points)})
}

func demoMetrics(t testing.TB) [][]byte {
	return bytes.Split(bytes.TrimSpace(intaketest.Capture(t, "otel-demo/metrics.jsonl")), []byte("\n"))
}

// Prometheus's translation would merge the capture's 435 processes, which have neither a service nor an instance.
func TestNoTwoPointsOfTheDemoCaptureCollide(t *testing.T) {
	h := newHarness(t)
	for _, body := range demoMetrics(t) {
		postMetrics(h, string(body))
	}
	h.WantCounts(map[string]int{"accepted": 4551, "exemplars": 11})
	seen := map[string]bool{}
	for _, sample := range h.Metrics().Samples {
		series, at := sample[:strings.LastIndex(sample, "} ")], sample[strings.LastIndex(sample, "@"):]
		if seen[series+at] && !strings.HasPrefix(series, "target_info") || strings.Contains(sample, "REDACTED") {
			t.Errorf("%s collides or is redacted", sample)
		}
		seen[series+at] = true
	}
}

// protobufOf is what the JSON of a request is read as.
func protobufOf(t testing.TB, requestKind kind, body []byte) []byte {
	var transcoded transcoder
	transcoded.in.ResetBytes(body)
	if err := transcoded.message(requestKind, 0); err != nil {
		t.Fatal(err)
	}
	return transcoded.out
}

func TestNoDamageToMetricsPanicsOrSpoilsAFrame(t *testing.T) {
	h := newHarness(t)
	whole := protobufOf(t, metricsRequestKind, []byte(metricsOf(attributesOf("service.name", "a", "b", "c"), gaugeWith(`"asInt":1,`+attributesOf("a", "b")),
		metricOf(`"name":"h"`, "histogram", delta, `"count":1,"bucketCounts":[1,0],"explicitBounds":[1]`),
		metricOf(`"name":"s"`, "summary", ``, `"quantileValues":[{"value":1}]`),
		metricOf(`"name":"e"`, "exponentialHistogram", delta, `"scale":12,"positive":{"offset":-2,"bucketCounts":[0,1,2]}`))))
	for at := range whole {
		for _, flip := range []byte{1, 2, 8, 0x10, 0x80, 0xff} {
			damaged := slices.Clone(whole)
			damaged[at] ^= flip
			if reply := h.Post("/v1/metrics", damaged, "Content-Type", protobufType); reply.Code >= http.StatusInternalServerError {
				t.Fatalf("byte %d: %d %s", at, reply.Code, reply.Body)
			}
		}
	}
	h.Metrics()
}

func BenchmarkDemoMetrics(b *testing.B) {
	for _, mediaType := range []string{protobufType, jsonType} {
		b.Run(mediaType, func(b *testing.B) {
			h, bodies := newHarness(b), demoMetrics(b)
			h.Discard = true
			for i := 0; i < len(bodies) && mediaType == protobufType; i++ {
				bodies[i] = protobufOf(b, metricsRequestKind, bodies[i])
			}
			for b.Loop() {
				for _, body := range bodies {
					h.Post("/v1/metrics", body, "Content-Type", mediaType)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(h.Counts()["accepted"]), "ns/point")
		})
	}
}
