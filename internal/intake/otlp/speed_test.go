package otlp

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
)

// fleetRequest has runs of about run rows from random pods, each with 14 resource attributes.
func fleetRequest(random *rand.Rand, rows, run int) []byte {
	var request []byte
	for rows > 0 {
		parts := [][]byte{nested(1, text(1, "app/logger"), text(2, "1.4.0"))}
		for range min(rows, run/3+random.IntN(run*4/3)+1) {
			parts = append(parts, fleetRecord(random))
			rows--
		}
		request = append(request, export(podResource(random.IntN(400)), parts...)...)
	}
	return request
}

func podResource(pod int) []byte {
	resource := pair("service.name", str(fmt.Sprint("service-", pod%40)))
	for key := range strings.FieldsSeq(`service.version service.instance.id deployment.environment.name k8s.cluster.name k8s.namespace.name
		k8s.deployment.name k8s.pod.name k8s.pod.uid k8s.node.name k8s.container.name container.image.name cloud.region host.name`) {
		resource = append(resource, pair(key, str(fmt.Sprintf("checkout-%x", pod*7919)))...)
	}
	return resource
}

func fleetRecord(random *rand.Rand) []byte {
	id := func() string { return fmt.Sprintf("%016x", random.Uint64()) }
	messages := []string{
		"GET /api/v2/orders/%s completed with status 200 in %d ms",
		"cache miss for key user:%s, loading %d rows from the primary database",
		"payment %s was declined by the provider: insufficient funds (attempt %d)",
		"consumer group rebalanced; member %s now owns %d partitions of topic orders.created",
	}
	now := uint64(time.Now().UnixNano())
	fields := [][]byte{
		fixed(1, now), whole(2, 9), text(3, "INFO"), body(str(fmt.Sprintf(messages[random.IntN(len(messages))], id(), random.IntN(900)))),
	}
	attributes := [][]byte{
		attribute("http.request.method", str("GET")), attribute("http.response.status_code", whole(3, 200)),
		attribute("url.path", str("/api/v2/orders/"+id())), attribute("duration_ms", double(random.Float64()*900)),
		attribute("user.id", str(id())), attribute("client.address", str("10.42.17.203")),
		attribute("code.function.name", str("orders.(*Handler).Get")), attribute("cache.hit", whole(2, 1)), attribute("thread.name", str("worker-12")),
	}
	for _, i := range random.Perm(len(attributes))[:2+random.IntN(8)] {
		fields = append(fields, attributes[i])
	}
	return record(append(fields, text(9, id()), text(10, id()[:8]), fixed(11, now))...)
}

// admitter returns a function that passes a request through the gate, without a transport.
func admitter(t testing.TB, decoder func(*receiver) intake.Decoder) func(request []byte, rows int) {
	h := intaketest.New(t, 0)
	h.Discard = true
	decode := decoder(newReceiver(logsService, h.Gate))
	return func(body []byte, rows int) {
		request := intake.Request{Signal: event.Logs, Key: intaketest.Key, Length: int64(len(body)), Body: bytes.NewReader(body)}
		if receipt, refusal := h.Gate.Admit(t.Context(), &request, decode); refusal != nil || receipt.Accepted != rows {
			t.Fatalf("receipt %+v, refusal %v", receipt, refusal)
		}
	}
}

func protobufDecoder(r *receiver) intake.Decoder { return r.decodeProtobuf }

func TestRecordsDoNotAllocate(t *testing.T) {
	const rows = 5000
	random := rand.New(rand.NewPCG(1, 2))
	var records [][]byte
	for range rows {
		records = append(records, fleetRecord(random))
	}
	request, admit := export(podResource(1), records...), admitter(t, protobufDecoder)
	// The allowance is for the request itself, and for pools that the race detector empties at random.
	if allocations := testing.AllocsPerRun(10, func() { admit(request, rows) }); allocations > rows/25 {
		t.Errorf("%v allocations for %d records", allocations, rows)
	}
}

func BenchmarkProtobuf(b *testing.B) {
	for _, rows := range []int{1, 2000} {
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			random, admit := rand.New(rand.NewPCG(1, 2)), admitter(b, protobufDecoder)
			requests := make([][]byte, 16)
			for i := range requests {
				requests[i] = fleetRequest(random, rows, 30)
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				admit(requests[i%len(requests)], rows)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
			b.ReportMetric(float64(len(requests[0])/rows), "B/row")
		})
	}
}

func BenchmarkJSON(b *testing.B) {
	const rows = 23 * 50
	request := bytes.Repeat(intaketest.Capture(b, "otel-demo/logs.jsonl"), 50)
	admit := admitter(b, func(r *receiver) intake.Decoder { return r.decodeJSON })
	b.SetBytes(int64(len(request)))
	b.ReportAllocs()
	for b.Loop() {
		admit(request, rows)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
}

// spanRequest has spans with these attributes, of one resource.
func spanRequest(random *rand.Rand, spans int, attributes func(id string) [][]byte) []byte {
	var parts [][]byte
	for range spans {
		id, now := fmt.Sprintf("%016x", random.Uint64()), uint64(time.Now().UnixNano())
		parts = append(parts, record(append(attributes(id), text(1, id), text(2, id[:8]), text(5, "GET /orders"), fixed(7, now), fixed(8, now+1e6))...))
	}
	return export(podResource(1), parts...)
}

func plainSpan(id string) [][]byte {
	return [][]byte{
		keyValue(9, "http.request.method", str("GET")), keyValue(9, "http.response.status_code", whole(3, 200)), keyValue(9, "user.id", str(id)),
		keyValue(9, "url.path", str("/api/v2/orders/"+id)), keyValue(9, "client.address", str("10.42.17.203")), keyValue(9, "server.port", whole(3, 443)),
	}
}

func callSpan(id string) [][]byte {
	messages := `[{"role":"user","parts":[{"type":"text","content":"` + strings.Repeat("Where is order "+id+"? ", 30) + `"}]}]`
	return append(plainSpan(id), keyValue(9, "gen_ai.operation.name", str("chat")), keyValue(9, "gen_ai.provider.name", str("openai")),
		keyValue(9, "gen_ai.request.model", str("gpt-5")), keyValue(9, "gen_ai.usage.input_tokens", whole(3, 300)),
		keyValue(9, "gen_ai.input.messages", str(messages)), keyValue(9, "gen_ai.output.messages", str(messages)))
}

func BenchmarkSpans(b *testing.B) {
	const spans = 500
	for name, attributes := range map[string]func(string) [][]byte{"plain": plainSpan, "calls": callSpan} {
		b.Run(name, func(b *testing.B) {
			h, request := newHarness(b), spanRequest(rand.New(rand.NewPCG(1, 2)), spans, attributes)
			h.Discard = true
			decode := newReceiver(traceService, h.Gate).decodeProtobuf
			b.ReportAllocs()
			for b.Loop() {
				sent := intake.Request{Signal: event.Spans, Key: intaketest.Key, Length: int64(len(request)), Body: bytes.NewReader(request)}
				if receipt, refusal := h.Gate.Admit(b.Context(), &sent, decode); receipt.Accepted != spans {
					b.Fatal(receipt, refusal)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*spans), "ns/span")
		})
	}
}
