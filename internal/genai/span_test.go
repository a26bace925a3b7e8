package genai_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
	"github.com/plimsoll/plimsoll/internal/intake/otlp"
	"github.com/plimsoll/plimsoll/internal/spool"
)

type with = map[string]any

const ids = `"traceId":"0102030405060708090a0b0c0d0e0f10","spanId":"0102030405060708"`

func keyValues(attributes with) string {
	var list []with
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		kind := map[string]string{"int": "intValue", "float64": "doubleValue", "bool": "boolValue", "string": "stringValue"}[fmt.Sprintf("%T", attributes[key])]
		list = append(list, with{"key": key, "value": with{kind: attributes[key]}})
	}
	text, _ := json.Marshal(list)
	return string(text)
}

// export has a span of two seconds that began at start. more is JSON members, each after a comma.
func export(scope string, start time.Time, attributes with, more string) []byte {
	return fmt.Appendf(nil, `{"resourceSpans":[{"scopeSpans":[{"scope":{"name":%q},"spans":[{%s,"name":"n","startTimeUnixNano":"%d","endTimeUnixNano":"%d","attributes":%s%s}]}]}]}`,
		scope, ids, start.UnixNano(), start.UnixNano()+2e9, keyValues(attributes), more)
}

func send(t *testing.T, attributes with, more string) *intaketest.Harness {
	t.Helper()
	h := newHarness(t)
	post(t, h, "/v1/traces", export("", time.Now(), attributes, more))
	return h
}

func chat(more with) with {
	attributes := with{"gen_ai.operation.name": "chat", "gen_ai.request.model": "m"}
	maps.Copy(attributes, more)
	return attributes
}

func TestTokensDoNotOverlap(t *testing.T) {
	const input, output, read, written, reasoning, total = "gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens", "gen_ai.usage.cache_read.input_tokens",
		"gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.reasoning.output_tokens", "gen_ai.usage.total_tokens"
	count := func(scope string, attributes with, want string) {
		t.Helper()
		h := newHarness(t)
		post(t, h, "/v1/traces", export(scope, time.Now(), chat(attributes), ""))
		if got := counts(&h.Calls()[0].Call); got != want {
			t.Errorf("%v gave %s, want %s", attributes, got, want)
		}
	}
	count("", with{input: 1000, read: 900, written: 50}, "50+900+50>0")
	count("", with{input: 1000, read: 900, written: 50, "gen_ai.provider.name": "anthropic"}, "50+900+50>0")
	count("", with{output: 500, reasoning: 400}, "0+0+0>500(400)")
	count("", with{input: "1000", output: 7.0, "gen_ai.usage.cache_read_input_tokens": 900}, "100+900+0>7")
	count("", with{input: 10, read: 900}, "10+900+0>0")
	count("", with{input: 1000, read: 900, output: 5, total: 1905}, "1000+900+0>5")
	count("", with{input: 10, output: 50, reasoning: 40, total: 100}, "10+0+0>90(40)")
	count("", with{input: 10, output: 5, reasoning: 40}, "10+0+0>45(40)")
	count("", with{input: -1, output: "many"}, "-")
	count("", with{input: 1e30}, "2147483647+0+0>0")
	count("", with{input: 0, output: 0}, "-")
	count("", with{input: 0, output: 0, read: 900}, "0+900+0>0")
	count("@traceloop/instrumentation-anthropic", with{input: 1000, read: 900}, "1000+900+0>0")
	count("opentelemetry.instrumentation.anthropic", with{input: 1000, read: 900}, "100+900+0>0")

	v5 := func(provider string) with {
		return with{"ai.operationId": "ai.streamText.doStream", "ai.model.provider": provider, "ai.usage.inputTokens": 1000, "ai.usage.cachedInputTokens": 900}
	}
	count("ai", v5("anthropic.messages"), "1000+900+0>0")
	count("ai", v5("amazon-bedrock"), "1000+900+0>0")
	count("ai", v5("openai.chat"), "100+900+0>0")
	early := v5("anthropic.messages")
	early[output], early["ai.response.providerMetadata"] = 80, `{"anthropic":{"usage":{"input_tokens":1000,"cache_read_input_tokens":900,"output_tokens":1}}}`
	count("ai", early, "1000+900+0>80")
	count("ai", with{input: 10, output: 5, "ai.response.providerMetadata": `{"google":{"usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"thoughtsTokenCount":3}}}`}, "10+0+0>8(3)")
}

func TestWhichSpansAreCalls(t *testing.T) {
	is := func(attributes with, more, want string) {
		t.Helper()
		got := "none"
		for _, call := range send(t, attributes, more).Calls() {
			got = summary(&call.Call)
		}
		if got != want {
			t.Errorf("%v is %q, want %q", attributes, got, want)
		}
	}
	const input = "gen_ai.usage.input_tokens"
	is(with{"gen_ai.system": "OpenAI", "gen_ai.request.model": "m", "gen_ai.usage.prompt_tokens": 3}, "", "openai other m 3+0+0>0")
	is(with{"gen_ai.operation.name": "text_completion", "gen_ai.response.model": "m"}, "", "completions m -")
	is(with{"gen_ai.operation.name": "embeddings", "gen_ai.request.model": "m", "llm.usage.total_tokens": 9}, "", "embeddings m 9+0+0>0")
	is(with{"gen_ai.operation.name": "invoke_agent", "gen_ai.request.model": "m", input: 3}, "", "other m 3+0+0>0 enclosing")
	is(with{"openinference.span.kind": "CHAIN", "llm.token_count.prompt": 3}, "", "other 3+0+0>0 enclosing")
	is(with{"sentry.op": "gen_ai.invoke_agent", "gen_ai.request.model": "m", input: 3}, "", "other m 3+0+0>0 enclosing")
	is(with{"gen_ai.operation.name": "invoke_agent", "gen_ai.request.model": "m"}, "", "none")
	is(with{"ai.operationId": "ai.generateText", "ai.model.id": "m", "ai.usage.inputTokens": 3}, "", "none")
	is(with{"gen_ai.conversation.id": "c", "llm.enabled": true}, "", "none")
	is(chat(with{"error.type": "APITimeoutError"}), "", "chat m - timeout:APITimeoutError")
	is(chat(with{"error.type": "CancelledError"}), "", "chat m - interrupted:CancelledError")
	is(chat(nil), `,"status":{"code":2}`, "chat m - error:error")
}

func TestACallHasItsSpansTagsAndTimes(t *testing.T) {
	h, start := newHarness(t), time.Now()
	post(t, h, "/v1/traces", export("sdk", start, chat(with{
		"gen_ai.provider.name": "openai", "server.address": "api.groq.com", "user.id": 42, "customer.id": "acme", "gen_ai.conversation.id": "c1",
		"gen_ai.prompt.name": "triage", "gen_ai.prompt.version": 3, "feature": "inbox", "password": "x", "gen_ai.usage.input_tokens": 1,
		"openai.response.service_tier": "flex",
	}), fmt.Sprintf(`,"parentSpanId":"0900000000000000","events":[{"name":"First Token Stream Event","timeUnixNano":"%d"}]`, start.UnixNano()+5e8)))
	call, span := h.Calls()[0], h.Spans()[0]
	if want := (event.Tags{User: "42", Customer: "acme", Conversation: "c1", Prompt: "triage", PromptVersion: "3"}); call.Tags != want {
		t.Errorf("got %+v", call.Tags)
	}
	if call.Time != start.UnixNano() || call.Duration != 2e9 || call.FirstToken != 5e8 || !call.Streamed || call.Key != 1 || call.Vendor != "groq" ||
		call.ID != event.SpanCallID(span.TraceID, span.SpanID) || call.ParentID != [8]byte{9} || call.Terms[0].Value != "flex" || call.Row.Scope != span.Row.Scope {
		t.Errorf("got %+v", call)
	}
	if !strings.HasPrefix(call.Row.Attributes, `feature="inbox" `) || !strings.Contains(call.Row.Attributes, `password="[REDACTED]"`) {
		t.Errorf("the call has %s", call.Row.Attributes)
	}
	if strings.Contains(span.Row.Attributes, "plimsoll.content") || !strings.Contains(span.Row.Attributes, `gen_ai.prompt.name="triage"`) || len(h.Bodies()) > 0 {
		t.Errorf("a span without content has %s", span.Row.Attributes)
	}
}

func TestContentLeavesItsSpan(t *testing.T) {
	says := func(attributes with, more, want string) {
		t.Helper()
		h := send(t, attributes, more)
		bodies := h.Bodies()
		if got := conversation(bodies, bodies[0].Call); got != want {
			t.Errorf("got %s from %s %s\nwant %s", got, bodies[0].Request, bodies[0].Response, want)
		}
		wantContentOnlyIn(t, h, h.Calls(), bodies)
	}
	anEvent := func(name string, attributes with) string {
		return fmt.Sprintf(`{"name":%q,"attributes":%s}`, name, keyValues(attributes))
	}
	says(chat(nil), `,"events":[`+anEvent("gen_ai.user.message", with{"content": "Zebra password=hunter2", "gen_ai.system": "openai"})+","+
		anEvent("gen_ai.assistant.message", with{"gen_ai.event.content": `{"content":"Zebra 2"}`})+","+
		anEvent("gen_ai.choice", with{"message": "Zebra 3", "finish_reason": "stop"})+"]", "user:Zebra password=[REDACTED] | assistant:Zebra 2 | assistant:Zebra 3")
	says(with{"a": 1}, `,"events":[`+anEvent("gen_ai.content.prompt", with{"gen_ai.prompt": `[{"role":"system","content":"Zebra"}]`})+","+
		anEvent("gen_ai.content.completion", with{"gen_ai.completion": "Zebra 2"})+"]", "system:Zebra | assistant:Zebra 2")
	says(with{"a": 1}, `,"events":[`+anEvent("Asked", with{"gen_ai.prompt": "Zebra"})+"]", "user:Zebra")
	says(with{"gen_ai.input.messages": `[{"role":"user","parts":[{"type":"text","content":"Zebra cut sh`}, "", `user:[{"role":"user","parts":[{"type":"text","content":"Zebra cut sh`)
	says(with{"openinference.span.kind": "CHAIN", "input.value": `{"q": "Zebra"}`, "output.value": "Zebra 2"}, "", `user:{"q": "Zebra"} | assistant:Zebra 2`)
	says(with{"openinference.span.kind": "TOOL", "tool.name": "f", "input.value": `{"q": "Zebra"}`, "output.value": "Zebra 2"}, "", `assistant:f{"q":"Zebra"} | tool:Zebra 2`)
	says(with{"traceloop.entity.input": `{"args":["Zebra"]}`, "traceloop.entity.output": 5}, "", `user:{"args":["Zebra"]} | assistant:5`)
	says(chat(with{"gen_ai.prompt.10.content": "Zebra 10", "gen_ai.prompt.9.content": "[1] Zebra 9", "gen_ai.prompt.9.role": "system"}), "", "system:[1] Zebra 9 | user:Zebra 10")

	h := send(t, with{"openinference.span.kind": "RETRIEVER", "retrieval.documents.0.document.content": "Zebra", "llm.prompt_template.variables": `{"password":"x"}`}, "")
	if got := string(h.Bodies()[0].Request); got != `{"parameters":{"retrieval.documents":[{"content":"Zebra"}],"llm.prompt_template.variables":{"password":"[REDACTED]"}}}` {
		t.Errorf("what has no place of its own became %s", got)
	}
	h = send(t, with{"input.value": "5", "events": "many"}, "")
	if got := h.Spans()[0].Row.Attributes; got != `events="many" input.value="5"` || len(h.Bodies()) > 0 {
		t.Errorf("a span that has nothing to do with models has %s", got)
	}
}

func TestACallKeepsItsErrorMessageOnlyWithBodies(t *testing.T) {
	for discards, want := range map[bool]string{false: "cannot read Zebra", true: ""} {
		h := newHarness(t)
		h.Project.Retention.DiscardsLLMBodies = discards
		post(t, h, "/v1/traces", export("", time.Now(), chat(nil), `,"status":{"code":2,"message":"cannot read Zebra"}`))
		if call := h.Calls()[0]; call.ErrorMessage != want || call.Status != event.CallFailed {
			t.Errorf("got %v with %q, want %q", call.Status, call.ErrorMessage, want)
		}
	}
}

func TestOnlyContentMayPassTheLimitsOfASpan(t *testing.T) {
	long, many, others := strings.Repeat("word ", intake.MaxRecordBytes/4), chat(nil), chat(nil)
	for i := range 3 * intake.MaxAttributes {
		many[fmt.Sprintf("llm.input_messages.%d.message.content", i)], others[fmt.Sprint("other.", i)] = fmt.Sprint(i), i
	}
	bodies := send(t, many, "").Bodies()
	if got := conversation(bodies, bodies[0].Call); !strings.HasPrefix(got, "user:0 | user:1 | user:2 |") || !strings.HasSuffix(got, "user:3070 | user:3071") {
		t.Errorf("got %.100s", got)
	}
	if body := send(t, chat(with{"gen_ai.prompt": long}), "").Bodies()[0]; len(body.Request) < len(long) || body.Cut {
		t.Errorf("%d bytes are left of a long prompt", len(body.Request))
	}
	h := send(t, chat(with{"gen_ai.input.messages": "[" + strings.Repeat("1,", 2<<20) + "1]"}), "")
	h.WantCounts(map[string]int{"accepted": 2, "too_large": 1})
	for reason, attributes := range map[string]with{"too_many_attributes": others, "record_too_large": chat(with{"note": long, "gen_ai.prompt": "x"})} {
		h := newHarness(t)
		h.Post("/v1/traces", export("", time.Now(), attributes, ""), "Content-Type", "application/json")
		h.WantCounts(map[string]int{reason: 1})
	}
}

func TestABodyOlderThanItsRetentionIsLeftOut(t *testing.T) {
	h := newHarness(t)
	h.Project.Retention.LLMBodiesDays = 1
	post(t, h, "/v1/traces", export("", time.Now().Add(-48*time.Hour), chat(with{"gen_ai.prompt": said}), ""))
	h.WantCounts(map[string]int{"accepted": 2, "too_old": 1})
	wantContentOnlyIn(t, h, h.Calls(), []event.Body{{Call: event.SpanCallID([16]byte{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}, [8]byte{1, 2, 3, 4, 5, 6, 7, 8})}})
}

func TestContentLeavesALogRecordWithoutAnEventName(t *testing.T) {
	h := newHarness(t)
	post(t, h, "/v1/logs", []byte(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":{"stringValue":"asked"},`+ids+
		`,"attributes":`+keyValues(with{"gen_ai.input.messages": `[{"role":"user","content":"Zebra"}]`})+`}]}]}]}`))
	row, bodies := h.Rows()[0], h.Bodies()
	if row.Message != "asked" || row.Attributes != `plimsoll.content="moved"` || len(bodies) != 1 || conversation(bodies, bodies[0].Call) != "user:Zebra" {
		t.Errorf("got %v and the bodies %v", row, bodies)
	}
}

func TestASentryErrorKeepsNoContentOfItsTransaction(t *testing.T) {
	h := newHarness(t)
	post(t, h, "/api/1/envelope/", []byte(`{}
{"type":"event"}
{"message":"failed","contexts":{"trace":{"data":{"gen_ai.request.messages":"Zebra","gen_ai.response.text":["Zebra 2",{"n":5}],"gen_ai.request.model":"m"}}}}`))
	const want = `{"gen_ai.request.messages":"[REDACTED]","gen_ai.response.text":["[REDACTED]",{"n":"[REDACTED]"}],"gen_ai.request.model":"m"}`
	if got := string(h.Errors()[0].Details); !strings.Contains(got, want) {
		t.Errorf("got %s", got)
	}
}

func TestLogRecordsOutsideASpanOrWithoutContent(t *testing.T) {
	h := newHarness(t)
	post(t, h, "/v1/logs", []byte(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[
		{"eventName":"gen_ai.user.message","body":{"stringValue":"Zebra"}},
		{"eventName":"gen_ai.user.message","body":{"kvlistValue":{}},`+ids+`},
		{"eventName":"checkout","body":{"stringValue":"paid"},"attributes":`+keyValues(with{"content": "socks"})+`}]}]}]}`))
	rows, bodies := h.Rows(), h.Bodies()
	var traceID, spanID []byte
	_, address, _ := strings.Cut(rows[0].Attributes, `plimsoll.content="moved" plimsoll.content_id="`)
	if _, err := fmt.Sscanf(address, "%x/%x", &traceID, &spanID); err != nil || len(bodies) != 1 || rows[0].Message != "gen_ai.user.message" {
		t.Fatalf("got %v and %d bodies: %v", rows[0], len(bodies), err)
	}
	if got := conversation(bodies, event.SpanCallID([16]byte(traceID), [8]byte(spanID))); got != "user:Zebra" {
		t.Errorf("got %q", got)
	}
	if strings.Contains(rows[1].Attributes, "plimsoll.") || rows[2].String() != `message(paid) attrs(content="socks" event.name="checkout")` {
		t.Errorf("got %v", rows[1:])
	}
}

func TestAFullSpoolTakesTheUsageOfRefusedSpansOnce(t *testing.T) {
	h := intaketest.New(t, 0)
	h.Project.Limits.SpoolSharePercent = 100
	disk, err := spool.Open(spool.Config{Dir: t.TempDir(), MaxBytes: 3000, Signals: []event.Signal{event.Spans, event.Calls, event.Bodies}, Logger: slog.Default()})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = disk.Close() }()
	otlp.RegisterHTTP(h.Mux, h.GateTo(disk))
	request := export("", time.Now(), chat(with{"gen_ai.prompt": strings.Repeat("word ", 400)}), "")
	var pending [3]int64
	for i, want := range []int{http.StatusOK, http.StatusServiceUnavailable, http.StatusServiceUnavailable} {
		if reply := h.Post("/v1/traces", request, "Content-Type", "application/json"); reply.Code != want {
			t.Fatalf("request %d got %d", i, reply.Code)
		}
		pending[i] = disk.PendingBytes()
	}
	if added := pending[1] - pending[0]; added <= 0 || added > 300 || pending[2] != pending[1] {
		t.Errorf("the spool held %v", pending)
	}
}

func TestAnyContentGivesValidBodies(t *testing.T) {
	names := strings.Fields(`gen_ai.input.messages gen_ai.output.messages gen_ai.system_instructions gen_ai.tool.definitions ai.prompt ai.values
		ai.response.toolCalls ai.response.providerMetadata gen_ai.response.text input.value output.value llm.invocation_parameters gen_ai.prompt.0
		gen_ai.prompt.0.content gen_ai.prompt.0.content.1 llm.tools.0.tool.json_schema gen_ai.tool.call.result gen_ai.response.finish_reasons`)
	words := strings.Fields(`role content parts type text message tool tool_calls function arguments image image_url url tool-result output value
		messages anthropic usage input_tokens object response`)
	r := rand.New(rand.NewPCG(1, 2))
	var value func(depth int) any
	value = func(depth int) any {
		switch kind := r.IntN(8); {
		case kind < 2 && depth < 4:
			return []any{value(depth + 1), value(depth + 1)}[:r.IntN(3)]
		case kind < 5 && depth < 4:
			object := with{}
			for range r.IntN(5) {
				object[words[r.IntN(len(words))]] = value(depth + 1)
			}
			return object
		}
		return []any{nil, 1.5, true, "", "[", words[r.IntN(len(words))], words[r.IntN(len(words))]}[r.IntN(7)]
	}
	h := newHarness(t)
	for range 1000 {
		attributes := with{"openinference.span.kind": []string{"LLM", "TOOL"}[r.IntN(2)], "llm.model_name": "m"}
		for range 5 {
			text, _ := json.MarshalIndent(value(0), "", " ")
			attributes[names[r.IntN(len(names))]] = string(text)
		}
		post(t, h, "/v1/traces", export("", time.Now(), attributes, ""))
	}
	wantContentOnlyIn(t, h, h.Calls(), h.Bodies())
}
