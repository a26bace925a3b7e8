package dialect

import (
	"encoding/json"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/event"
)

const greeting = `{"model":"asked","messages":[{"role":"user","content":"Hello there"}]}`

func reply(path, body string) sample { return sample{path, "application/json", 200, greeting, body} }

func stream(path string, events ...string) sample {
	return sample{path, "text/event-stream; charset=utf-8", 200, greeting, "data: " + strings.Join(events, "\n\ndata: ") + "\n\n"}
}

func (s sample) then(more string) sample {
	s.reply += more
	return s
}

func (s sample) withStatus(status int) sample {
	s.status = status
	return s
}

// spell gives "input/read/write/output", and then whatever else there is.
func spell(t event.Tokens) string {
	text := fmt.Sprintf("%d/%d/%d/%d", t.Input, t.CacheRead, t.CacheWrite, t.Output)
	if t.HasReasoning {
		text += fmt.Sprintf(" reasoning=%d", t.Reasoning)
	}
	for _, d := range t.Details {
		text += fmt.Sprintf(" %s=%d", d.Name, d.Count)
	}
	return text
}

func (o outcome) summary() string {
	text := [...]string{event.NoUsage: "unknown", event.Reported: spell(o.Tokens), event.Estimated: "about " + spell(o.Tokens)}[o.Basis]
	for _, term := range o.Terms {
		text += fmt.Sprintf(" %s:%s", term.Name, term.Value)
	}
	for _, extra := range o.Extra {
		text += fmt.Sprintf(" + %s %s", extra.Model, spell(extra.Tokens))
	}
	if o.Status != event.CallOK {
		text += fmt.Sprintf("; %s: %s", o.ErrorType, o.ErrorMessage)
	}
	return text
}

func (s sample) gives(t *testing.T, want string) {
	t.Helper()
	if got := s.inPieces(t).summary(); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestUsageOfOpenAIAndItsImitators(t *testing.T) {
	usage := func(members string) sample {
		return reply(chatPath, `{"usage":{"prompt_tokens":100,"completion_tokens":20,`+members+`}}`)
	}
	usage(`"prompt_tokens_details":{"cached_tokens":60,"cache_write_tokens":10,"audio_tokens":5},"completion_tokens_details":{"reasoning_tokens":8,"audio_tokens":2}`).
		gives(t, "30/60/10/20 reasoning=8 input_audio_tokens=5 output_audio_tokens=2")
	usage(`"prompt_cache_hit_tokens":64,"prompt_cache_miss_tokens":36`).gives(t, "36/64/0/20")                                       // DeepSeek
	usage(`"total_tokens":150`).gives(t, "100/0/0/50 reasoning=30")                                                                  // Gemini
	usage(`"total_tokens":150,"completion_tokens_details":{"reasoning_tokens":30}`).gives(t, "100/0/0/50 reasoning=30")              // xAI
	usage(`"total_tokens":120,"prompt_tokens_details":null`).gives(t, "100/0/0/20")                                                  // vLLM
	usage(`"cost":0.1,"server_tool_use":{"web_search_requests":2}`).gives(t, "100/0/0/20 web_searches=2")                            // OpenRouter
	usage(`"citation_tokens":7,"reasoning_tokens":3,"total_tokens":120`).gives(t, "100/0/0/30 reasoning=3 output_citation_tokens=7") // Perplexity
	stream(chatPath, `{"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}],"x_groq":{"usage":{"prompt_tokens":9,"completion_tokens":2}}}`).gives(t, "9/0/0/2")
	stream(chatPath, `{"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}`, done).gives(t, "about 10/0/0/2")
	reply(chatPath, `{"choices":[{"message":{"content":"Hi"}}],"usage":{"prompt_tokens":0,"completion_tokens":0}}`).gives(t, "about 10/0/0/2")
	reply(embeddingsPath, `{"data":[],"usage":{"total_tokens":4}}`).gives(t, "4/0/0/0")
	reply("/v1/images/generations", `{"usage":{"input_tokens":9,"output_tokens":70,"output_tokens_details":{"image_tokens":70}}}`).gives(t, "9/0/0/70 output_image_tokens=70")
	reply("/v1/audio/transcriptions", `{"text":"Hi"}`).gives(t, "unknown")
}

func TestUsageOfResponses(t *testing.T) {
	const usage = `"usage":{"input_tokens":10,"output_tokens":5}`
	reply(responsesPath, `{"service_tier":"flex","output":[{"type":"web_search_call","action":{"type":"search"}},{"type":"web_search_call","action":{"type":"open_page"}},
		{"type":"web_search_call","status":"failed"},{"type":"file_search_call"}],`+usage+`}`).gives(t, "10/0/0/5 storage_searches=1 web_searches=1 service_tier:flex")
	reply(responsesPath, `{"tools":[{"type":"image_generation","model":"painter"}],"output":[{"type":"web_search_call"}],
		"tool_usage":{"web_search":{"num_requests":3},"image_gen":{"input_tokens":7,"output_tokens":90}},`+usage+`}`).gives(t, "10/0/0/5 web_searches=3 + painter 7/0/0/90")
	reply(responsesPath, `{"background":true,"status":"queued","usage":null}`).gives(t, "unknown")
	for body, want := range map[string]string{
		`{"background":true,"status":"in_progress","usage":null}`: "unknown",
		`{"background":true,"status":"completed",` + usage + `}`:  "10/0/0/5",
		`{"background":false,"status":"completed",` + usage + `}`: "unknown",
	} {
		r := Of(OpenAI, "GET", "/v1/responses/resp_1").NewReader("application/json", 200, false)
		_, _ = r.Write([]byte(body))
		var got outcome
		if r.Finish(nil, &got.Call); got.summary() != want || r.Background() != strings.Contains(body, "true") {
			t.Errorf("collecting %s gives %s", body, got.summary())
		}
	}
}

func TestUsageOfAnthropic(t *testing.T) {
	start := `{"type":"message_start","message":{"model":"main","usage":{"input_tokens":5,"cache_read_input_tokens":100,"cache_creation_input_tokens":30,` +
		`"cache_creation":{"ephemeral_5m_input_tokens":10,"ephemeral_1h_input_tokens":20},"output_tokens":1,"service_tier":"priority","speed":"fast","inference_geo":"us"}}}`
	const terms = " inference_geo:us service_tier:priority speed:fast"
	stream(messagesPath, start, `{"type":"message_delta","delta":{},"usage":{"output_tokens":4}}`,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"input_tokens":50,"cache_read_input_tokens":null,"cache_creation_input_tokens":35,"output_tokens":9,`+
			`"server_tool_use":{"web_search_requests":2},"iterations":[{"type":"message","input_tokens":50},{"type":"compaction","input_tokens":7,"output_tokens":3},`+
			`{"type":"advisor_message","model":"wise","input_tokens":8,"output_tokens":2}]}}`).
		gives(t, "50/100/35/9 cache_write_1h_tokens=20 cache_write_5m_tokens=15 web_searches=2"+terms+" + main 7/0/0/3 + wise 8/0/0/2")
	stream(messagesPath, start, `{"type":"content_block_start","content_block":{"type":"web_search_tool_result","content":[]}}`,
		`{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"one two three four"}}`).
		then("event: error\ndata: {\"type\":\"error\",\"error\":{\"type\":\"overloaded_error\",\"message\":\"Busy\"}}\n\n").
		gives(t, "about 5/100/30/4 cache_write_1h_tokens=20 cache_write_5m_tokens=10 web_searches=1"+terms+"; overloaded_error: Busy")
}

func TestUsageOfGemini(t *testing.T) {
	reply(geminiPath, `{"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":40,"toolUsePromptTokenCount":10,"candidatesTokenCount":7,"thoughtsTokenCount":3,
		"promptTokensDetails":[{"modality":"TEXT","tokenCount":20},{"modality":"AUDIO","tokenCount":50},{"modality":"DOCUMENT","tokenCount":20},{"modality":"IMAGE","tokenCount":10}],
		"cacheTokensDetails":[{"modality":"AUDIO","tokenCount":40}],"trafficType":"ON_DEMAND_FLEX"}}`).
		gives(t, "70/40/0/10 reasoning=3 cache_audio_read_tokens=40 input_audio_tokens=50 input_image_tokens=30 input_tool_tokens=10 traffic_type:ON_DEMAND_FLEX")
	grounded := `{"candidates":[{"finishReason":"STOP","groundingMetadata":{"webSearchQueries":["a","b","a",""]}}],"usageMetadata":{"promptTokenCount":5}}`
	reply(geminiPath, grounded).gives(t, "5/0/0/0 web_searches=2")
	reply(geminiPath, `{"modelVersion":"gemini-2.5-pro",`+grounded[1:]).gives(t, "5/0/0/0 web_searches=1")
	reply(geminiPath, `{"promptFeedback":{"blockReason":"SAFETY"},"usageMetadata":{"promptTokenCount":5}}`).gives(t, "5/0/0/0; prompt_blocked: The prompt was blocked: SAFETY.")
	stream(geminiPath, `{"promptFeedback":{"blockReason":"OTHER"}}`).gives(t, "unknown; prompt_blocked: The prompt was blocked: OTHER.")
	reply("/models/e:embedContent", `{"embedding":{"values":[0.5]}}`).gives(t, "about 7/0/0/0")
	reply("/models/e:batchEmbedContents", `{"embeddings":[{"values":[0.5]}],"usageMetadata":{"promptTokenCount":3}}`).gives(t, "3/0/0/0")
}

func TestErrors(t *testing.T) {
	const hi, incomplete = `{"choices":[{"delta":{"content":"Hi"}}]}`, "; incomplete_reply: The reply ended before it was complete."
	reply(chatPath, `{"error":{"message":"No","type":"invalid_request_error","code":"model_not_found"}}`).withStatus(404).gives(t, "unknown; model_not_found: No")
	reply(chatPath, `{"error":"No"}`).withStatus(500).gives(t, "unknown; error: No")
	reply(chatPath, `[{"error":{"code":400,"message":"No","status":"INVALID_ARGUMENT"}}]`).withStatus(400).gives(t, "unknown; INVALID_ARGUMENT: No")
	reply(chatPath, "error code: 502\n").withStatus(502).gives(t, "unknown; http_502: error code: 502")
	reply(chatPath, `{"error":{"code":429,"message":"No"}}`).gives(t, "unknown; http_429: No")
	reply(chatPath, "").withStatus(0).gives(t, "about 10/0/0/0"+incomplete)
	stream(chatPath, hi, `{"error":{"type":"server_error","message":"No"}}`, done).gives(t, "about 10/0/0/2; server_error: No")
	stream(chatPath, hi).then("event: error\ndata: Broke\n\n").gives(t, "about 10/0/0/2; error: Broke")
	stream(chatPath, hi).gives(t, "about 10/0/0/2"+incomplete)
	stream(responsesPath, `{"type":"error","code":"rate_limit_exceeded","message":"No"}`).gives(t, "unknown; rate_limit_exceeded: No")
	stream(responsesPath, `{"type":"error","error":{"code":"server_error","message":"No"}}`).gives(t, "unknown; server_error: No")
	stream(responsesPath, `{"type":"response.failed","response":{"status":"failed","error":{"code":"server_error","message":"No"},"usage":{"input_tokens":4,"output_tokens":1}}}`).
		gives(t, "4/0/0/1; server_error: No")
	stream(geminiPath, `{"candidates":[{"content":{"parts":[{"text":"Hi"}]}}],"usageMetadata":{"promptTokenCount":4,"candidatesTokenCount":9}}`).
		then("{\n  \"error\": {\n    \"code\": 503,\n    \"message\": \"No\",\n    \"status\": \"UNAVAILABLE\"\n  }\n}").gives(t, "about 4/0/0/9; UNAVAILABLE: No")
}

func TestACallerWhoLeftIsNoError(t *testing.T) {
	r := post(chatPath).NewReader("text/event-stream", 200, false)
	for _, delta := range []string{`{"role":"assistant","content":""}`, `{"content":"Hi"}`} {
		if r.SawContent() {
			t.Error("it saw content before there was any")
		}
		_, _ = fmt.Fprintf(r, "data: {\"choices\":[{\"delta\":%s}]}\n\n", delta)
	}
	if !r.SawContent() {
		t.Error("it saw no content")
	}
	call := event.Call{Status: event.CallInterrupted}
	r.Finish([]byte(`{"model":"asked","service_tier":"flex"}`), &call)
	if call.Status != event.CallInterrupted || call.ErrorType != "" || call.Basis != event.Estimated || call.Model != "asked" || len(call.Terms) != 1 {
		t.Errorf("got %+v", call)
	}
}

func TestAReplyThatCannotBeParsedIsKeptAsText(t *testing.T) {
	for _, s := range []sample{reply(chatPath, "<p>Welcome</p>"), stream(chatPath, "what", "ever")} {
		if got := s.inPieces(t); got.body != s.reply || got.Basis != event.Estimated {
			t.Errorf("got %+v", got)
		}
	}
	if got := reply("/v1/audio/speech", "ID3\x04\x00\xff\xfb").inPieces(t); got.body != "" || got.summary() != "unknown" {
		t.Errorf("sound gives %+v", got)
	}
}

// streams are a stream of each dialect, and the reply that it stands for.
func streams() map[string]struct {
	sample
	want string
} {
	gemini := []string{
		`{"candidates":[{"content":{"role":"model","parts":[{"text":"H","thought":true},{"text":"m","thought":true},{"text":"sk-}"}]}}],"usageMetadata":{"promptTokenCount":9,"candidatesTokenCount":1}}`,
		`{"candidates":[{"content":{"parts":[{"text":"abc\"","thoughtSignature":"s"}]},"citationMetadata":{"citations":[1]}},{"index":1,"content":{"parts":[{"text":"B"}]},"finishReason":"STOP"}]}`,
		`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"f"}},{"text":""}]},"citationMetadata":{"citations":[2]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":9,"candidatesTokenCount":6}}`,
	}
	const geminiWhole = `{"candidates":[{"content":{"role":"model","parts":[{"text":"Hm","thought":true},{"text":"sk-}abc\"","thoughtSignature":"s"},{"functionCall":{"name":"f"}}]},
		"citationMetadata":{"citations":[1,2]},"finishReason":"STOP"},{"index":1,"content":{"parts":[{"text":"B"}]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":9,"candidatesTokenCount":6}}`
	const usage = `"usage":{"prompt_tokens":9,"completion_tokens":6}`
	return map[string]struct {
		sample
		want string
	}{
		"chat": {stream(chatPath, `{"id":"","model":"","choices":[]}`,
			`{"id":"c","model":"m","object":"chat.completion.chunk","choices":[{"index":1,"delta":{"role":"assistant","reasoning_content":"H"}}],"usage":null,"obfuscation":"x"}`,
			`{"choices":[{"index":0,"delta":{"role":"assistant","content":"sk-\ud83d"},"logprobs":{"content":[{"token":"sk-"}]}},{"index":1,"delta":{"role":"assistant","reasoning_content":"m"}}]}`,
			`{"choices":[{"index":1,"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":"{\"k\":"}},{"index":1,"id":"b","function":{"name":"g","arguments":""}}]}}]}`,
			`{"choices":[{"index":1,"delta":{"content":null,"tool_calls":[{"index":0,"function":{"arguments":"1}"}},{"index":1,"id":"c","function":{"name":"h"}}]},"finish_reason":"tool_calls"}]}`,
			`{"choices":[{"index":0,"delta":{"content":"\ude00abc","annotations":[{"type":"url_citation"}]},"finish_reason":"stop"}]}`, `{"choices":[],`+usage+`}`, done),
			`{"id":"c","model":"m","object":"chat.completion","choices":[
			{"index":0,"message":{"role":"assistant","content":"sk-😀abc","annotations":[{"type":"url_citation"}]},"logprobs":{},"finish_reason":"stop"},
			{"index":1,"message":{"role":"assistant","reasoning_content":"Hm","content":null,"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":"{\"k\":1}"}},
			{"index":1,"id":"b","function":{"name":"g","arguments":""}},{"index":1,"id":"c","function":{"name":"h"}}]},"finish_reason":"tool_calls"}],` + usage + `}`},
		"chat with the message so far": {stream(chatPath, `{"choices":[{"message":{"content":"sk-"},"delta":{"content":"sk-"}}]}`,
			`{"choices":[{"message":{"content":"sk-abc"},"delta":{"content":"abc"},"finish_reason":"stop"}],`+usage+`}`),
			`{"choices":[{"message":{"content":"sk-abc"},"finish_reason":"stop"}],` + usage + `}`},
		"chat with parts": {stream(chatPath, `{"choices":[{"delta":{"content":[{"type":"thinking","thinking":[{"type":"text","text":"H"}]}]}}]}`,
			`{"choices":[{"delta":{"content":[{"type":"thinking","thinking":[{"type":"text","text":"m"}]}]}}]}`, `{"choices":[{"delta":{"content":"sk-"}}]}`,
			`{"choices":[{"delta":{"content":"abc"},"finish_reason":"stop"}],`+usage+`}`),
			`{"choices":[{"message":{"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm"}]},{"type":"text","text":"sk-abc"}]},"finish_reason":"stop"}],` + usage + `}`},
		"completions": {stream(completionsPath, `{"choices":[{"text":"sk-"}],"usage":{"prompt_tokens":9,"completion_tokens":1}}`, `{"choices":[{"text":"abc","finish_reason":"length"}],`+usage+`}`, done),
			`{"choices":[{"text":"sk-abc","finish_reason":"length"}],` + usage + `}`},
		"responses": {stream(responsesPath, `{"type":"response.created","response":{"id":"r","status":"in_progress","output":[],"usage":null}}`,
			`{"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","summary":[]}}`,
			`{"type":"response.reasoning_summary_text.delta","output_index":0,"summary_index":0,"delta":"Hm"}`,
			`{"type":"response.output_item.added","output_index":1,"item":{"type":"message","content":[]}}`,
			`{"type":"response.content_part.added","output_index":1,"content_index":0,"part":{"type":"output_text","text":""}}`,
			`{"type":"response.output_text.delta","output_index":1,"delta":"sk-"}`, `{"type":"response.output_text.delta","output_index":1,"delta":"abc"}`,
			`{"type":"response.function_call_arguments.delta","output_index":2,"delta":"{}"}`,
			`{"type":"response.completed","response":{"id":"r","status":"completed","output":[],"usage":{"input_tokens":9,"output_tokens":6}}}`),
			`{"id":"r","status":"completed","output":[{"type":"reasoning","summary":[{"text":"Hm"}]},{"type":"message","content":[{"type":"output_text","text":"sk-abc"}]},{"arguments":"{}"}],
			"usage":{"input_tokens":9,"output_tokens":6}}`},
		"anthropic": {stream(messagesPath, `{"type":"message_start","message":{"id":"m","content":[],"stop_reason":null,"usage":{"input_tokens":9,"output_tokens":1}}}`, `{"type":"ping"}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"sk-"}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"citations_delta","citation":{"url":"u"}}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"abc"}}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","input":{}}}`,
			`{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{\"k\":\"sk-"}}`,
			`{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"abc\"}"}}`,
			`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":6}}`, `{"type":"message_stop"}`),
			`{"id":"m","content":[{"type":"text","text":"sk-abc","citations":[{"url":"u"}]},{"type":"tool_use","input":{"k":"sk-abc"}}],"stop_reason":"tool_use","usage":{"input_tokens":9,"output_tokens":6}}`},
		"gemini":       {stream(geminiPath, gemini...), geminiWhole},
		"gemini array": {reply(geminiPath, "["+strings.Join(gemini, "\n,\r\n")+"]"), geminiWhole},
	}
}

func TestStreamsArePutTogether(t *testing.T) {
	for name, s := range streams() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plain := s.reply
			for _, between := range []string{"\n\n", "\r\n\r\n", "\r\r", "\n", "\n\n: still here\n\nid: 7\nevent: next\n"} {
				s.reply = strings.ReplaceAll(plain, "\n\n", between)
				read := s.inPieces(t)
				var got, want any
				if err := json.Unmarshal([]byte(s.want), &want); err != nil {
					t.Fatal(err)
				}
				if err := json.Unmarshal([]byte(read.body), &got); err != nil || !reflect.DeepEqual(got, want) {
					t.Fatalf("with %q between events it is %s", between, read.body)
				}
				if read.summary() != "9/0/0/6" || !read.Streamed || read.cut {
					t.Errorf("with %q between events it gives %+v", between, read.Call)
				}
			}
			s.reply = plain
			s.checkTruncations(t, 1)
			reply(s.path, s.want).checkTruncations(t, 1)
		})
	}
}

func TestLongRepliesGiveTheirUsageInBoundedMemory(t *testing.T) {
	const usage = `"usage":{"input_tokens":9,"output_tokens":6}`
	reads := func(s sample, repeated, end string, mostHeld uint64, want string) outcome {
		t.Helper()
		held := func() uint64 {
			var m runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&m)
			return m.HeapAlloc
		}
		piece := []byte(strings.Repeat(repeated, 1+32<<10/len(repeated)))
		before, r := held(), post(s.path).NewReader(s.contentType, 200, true)
		_, _ = r.Write([]byte(strings.TrimSpace(s.reply)))
		for range 50 << 20 / len(piece) {
			_, _ = r.Write(piece)
		}
		if after := held(); after > before+mostHeld {
			t.Errorf("%s holds %d bytes", s.path, after-before)
		}
		_, _ = r.Write([]byte(end))
		var got outcome
		body, cut := r.Finish(nil, &got.Call)
		if got.body, got.cut = string(body), cut; got.summary() != want || !json.Valid(body) || cut == (s.path == embeddingsPath) {
			t.Errorf("%s gives %s, cut %t, and %.200s", s.path, got.summary(), cut, body)
		}
		return got
	}
	vector := `{"embedding":[` + strings.Repeat("-0.0123456,", 1535) + `0.5]},`
	if got := reads(reply(embeddingsPath, `{"data":[`), vector, `{}],"usage":{"prompt_tokens":9}}`, 256<<10, "9/0/0/0"); got.body != `{"usage":{"prompt_tokens":9}}` {
		t.Errorf("it keeps %.200s", got.body)
	}
	reads(stream(responsesPath, `{"type":"response.completed","response":{"output":[{"result":"`), strings.Repeat("A", 999)+`é\u00e9\\`,
		`"},{"type":"web_search_call"}],`+usage+"}}\n\n", 2*maxReply, "9/0/0/6 web_searches=1")
	got := reads(stream(chatPath, "{}"), "\n\n"+`data: {"choices":[{"delta":{"content":"`+strings.Repeat("word ", 2000)+`"}}]}`,
		"\n\n"+`data: {"choices":[{"finish_reason":"stop"}],`+usage+"}\n\n", 2*maxReply, "9/0/0/6")
	if !strings.HasSuffix(got.body, `"finish_reason":"stop"}],`+usage+"}") {
		t.Errorf("it ends with %s", got.body[len(got.body)-100:])
	}
}

func BenchmarkChunk(b *testing.B) {
	chunk := []byte(`data: {"id":"chatcmpl-0123456789abcdefghijklmnopqrs","object":"chat.completion.chunk","created":1731456250,"model":"gpt-5-2025-08-07",` +
		`"service_tier":"default","system_fingerprint":null,"choices":[{"index":0,"delta":{"content":" word"},"logprobs":null,"finish_reason":null}],"usage":null}` + "\n\n")
	b.ReportAllocs()
	var r *Reader
	for i := 0; b.Loop(); i++ {
		if i%500 == 0 {
			r = post(chatPath).NewReader("text/event-stream", 200, true)
		}
		_, _ = r.Write(chunk)
	}
}
