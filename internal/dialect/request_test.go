package dialect

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	chatPath        = "/v1/chat/completions"
	completionsPath = "/v1/completions"
	responsesPath   = "/v1/responses"
	embeddingsPath  = "/v1/embeddings"
	messagesPath    = "/v1/messages"
	geminiPath      = "/v1beta/models/gemini-3-pro:streamGenerateContent"
)

func post(path string) Endpoint { return Of(OpenAI, "POST", path) }

func TestOf(t *testing.T) {
	is := func(kind Kind, request string, want Endpoint) {
		t.Helper()
		method, path, _ := strings.Cut(request, " ")
		if got := Of(kind, method, path); got != want {
			t.Errorf("%s is %+v, want %+v", request, got, want)
		}
	}
	billed := func(dialect, operation, model string) Endpoint {
		return Endpoint{Dialect: dialect, Operation: operation, Billed: true, Model: model}
	}
	collects := Endpoint{Dialect: OpenAIResponses, Operation: "responses", Billed: true, Collects: true}
	is(OpenAI, "POST /v1//chat/completions/", billed(OpenAIChat, "chat", ""))
	is(OpenAI, "POST /openai/deployments/prod/chat/completions?api-version=1", billed(OpenAIChat, "chat", "prod"))
	is(OpenAI, "POST /v1/completions", billed(OpenAICompletions, "completions", ""))
	is(OpenAI, "POST /v1/responses/compact", billed(OpenAIResponses, "responses", ""))
	is(OpenAI, "POST /v1/images/generations", billed("", "other", ""))
	is(OpenAI, "GET /v1/responses/resp_1", collects)
	is(OpenAI, "POST /v1/responses/resp_1/cancel", collects)
	is(Anthropic, "POST /v1/messages?beta=true", billed(AnthropicMessages, "chat", ""))
	is(Anthropic, "POST /v1/messages/batches", billed("", "other", ""))
	is(Anthropic, "POST /v1/projects/p/publishers/anthropic/models/claude@1:streamRawPredict", billed(AnthropicMessages, "chat", "claude@1"))
	is(Gemini, "POST /v1beta/openai/embeddings", billed(OpenAIEmbeddings, "embeddings", ""))
	is(Gemini, "POST /v1beta/models/g:generateContent", billed(GeminiContent, "chat", "g"))
	is(Gemini, "POST /v1beta/models/g%3AgenerateContent", billed(GeminiContent, "chat", "g"))
	is(Gemini, "POST /v1beta/models/g:batchEmbedContents", billed(GeminiEmbeddings, "embeddings", "g"))
	for _, free := range []string{
		"GET /v1/models", "GET /v1/responses/resp_1/input_items", "DELETE /v1/responses/resp_1", "POST /v1/responses/input_tokens",
		"POST /v1/messages/count_tokens", "POST /v1beta/models/g:countTokens", "POST /upload/v1beta/files", "POST /v1/threads/t/messages", "GET ",
	} {
		is(OpenAI, free, Endpoint{})
	}
}

func TestPeek(t *testing.T) {
	peeks := func(path, request string, want Request) {
		t.Helper()
		want.Choices = max(want.Choices, 1)
		got := post(path).Peek([]byte(request))
		got.whole, got.streamOptions = nil, nil // TestAskForUsage has these
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %+v\nwant %+v", request, got, want)
		}
	}
	peeks(chatPath, "\ufeff"+` { "model" : "a" , "stream" : true , "user" : "u" } `, Request{Model: "a", User: "u", Stream: true, LacksUsage: true})
	peeks(chatPath, `{"stream":true,"stream_options":{"include_usage":true}}`, Request{Stream: true})
	peeks(chatPath, `{"model":"cheap","max_tokens":1,"mod\u0065l":"d\u0065ar","max_tokens":null}`, Request{Model: "dear"})
	peeks(chatPath, `{"model":"a","messages":[{"model":"b","content":"\\\",\"model\":\"c\\"}],"n":2}`, Request{Model: "a", Choices: 2})
	peeks(chatPath, `{"max_tokens":10,"max_completion_tokens":1e2,"n":"3"}`, Request{MaxOutput: 300, Choices: 3})
	peeks(chatPath, `{"max_tokens":1e999,"n":99999999999999999999}`, Request{MaxOutput: maxCount, Choices: maxCount})
	peeks(chatPath, `{"max_tokens":-1,"max_output_tokens":5}`, Request{})
	peeks(chatPath, `model=a`, Request{})
	peeks(completionsPath, `{"prompt":["a","b"],"best_of":3,"n":2,"max_tokens":10}`, Request{MaxOutput: 60, Choices: 6})
	peeks(completionsPath, `{"prompt":[1,2,3],"max_tokens":10}`, Request{MaxOutput: 10})
	peeks(responsesPath, `{"stream":true,"max_output_tokens":7,"safety_identifier":"u"}`, Request{Stream: true, MaxOutput: 7, User: "u"})
	peeks(messagesPath, `{"max_tokens":7,"metadata":{"user_id":"u"},"speed":"fast","inference_geo":"us"}`,
		Request{MaxOutput: 7, User: "u", Terms: []event.Term{{Name: "inference_geo", Value: "us"}, {Name: "speed", Value: "fast"}}})
	peeks(geminiPath, `{"model":"cheap","generation_config":{"maxOutputTokens":"8","candidate_count":2}}`, Request{Model: "gemini-3-pro", MaxOutput: 16, Choices: 2})
}

func TestAskForUsage(t *testing.T) {
	for request, want := range map[string]string{
		"{ \"stream\": true }\n":                                `{ "stream": true ,"stream_options":{"include_usage":true}}` + "\n",
		`{"stream_options":null,"a":1}`:                         `{"stream_options":{"include_usage":true},"a":1}`,
		`{"stream_options":{ }}`:                                `{"stream_options":{ "include_usage":true}}`,
		`{"stream_options":{"a":1}}`:                            `{"stream_options":{"a":1,"include_usage":true}}`,
		`{"stream_options":{"include_usage":false}}`:            `{"stream_options":{"include_usage":true}}`,
		`{"stream_options":{},"stream_option\u0073":{"a":"}"}}`: `{"stream_options":{},"stream_option\u0073":{"a":"}","include_usage":true}}`,
		`{"stream":true,"messages":[`:                           `{"stream":true,"messages":[`,
	} {
		if got := string(slices.Concat(post(chatPath).Peek([]byte(request)).AskForUsage()...)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestIsUsageChunk(t *testing.T) {
	for chunk, want := range map[string]bool{
		`data: {"choices":[],"usage":{"prompt_tokens":1}}` + "\r\n\r\n":               true,
		"id: 1\ndata: {\"choices\": [ ],\ndata: \"usage\":{\"prompt_tokens\":1}}\n\n": true,
		`data: {"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":1}}`:    false,
		`data: {"choices":[],"prompt_filter_results":[],"usage":null}`:                false,
		`data: {"error":{"message":"No"},"usage":{"prompt_tokens":1}}`:                false,
		`data: [DONE]`: false,
	} {
		if got := IsUsageChunk([]byte(chunk)); got != want {
			t.Errorf("%q gives %t", chunk, got)
		}
	}
}

func TestRefusalsAreReadAsTheProvidersErrors(t *testing.T) {
	const message = "The \"team\" budget is spent.\n"
	for path, want := range map[string]string{chatPath: `"type":"insufficient_quota"`, messagesPath: `"type":"rate_limit_error"`, geminiPath: `"status":"RESOURCE_EXHAUSTED"`} {
		refusal := Refusal(Gemini, post(path).Dialect, 429, "budget_exceeded", message)
		got := sample{path: path, status: 429, reply: string(refusal)}.whole()
		if !json.Valid(refusal) || !strings.Contains(string(refusal), want) || got.ErrorMessage != message {
			t.Errorf("%s is refused with %s", path, refusal)
		}
	}
}

func TestEstimatesAreNearATokenizer(t *testing.T) {
	// The counts are those of o200k_base.
	for text, tokens := range map[string]int64{
		"The harbour master checked every ship before it sailed, and wrote the depth of its hull in a large green book.":    23,
		"for i, row := range rows {\n\tif row.Total > limit {\n\t\treturn fmt.Errorf(\"row %d is too large\", i)\n\t}\n}\n": 31,
		"港务长在每艘船出航之前都会仔细检查，并把吃水深度记录在一本绿色的大册子里。":                                                                             30,
		"Начальник порта проверял каждое судно перед отплытием и записывал его осадку в большую книгу.":                     27,
		"qzxj vkqz 7f3a9c1e-0b2d-4e8f #$%^&* 🦑🪼 㐀㐁㐂":                                                                        46,
	} {
		if most := ceiling([]byte(text)).tokens(); most < tokens || most > int64(len(text)) {
			t.Errorf("%q has a ceiling of %d for %d tokens", text, most, tokens)
		}
		if got := weigh([]byte(text)).tokens(); !strings.HasPrefix(text, "qzxj") && (got < tokens*3/4 || got > tokens*4/3) {
			t.Errorf("%q is estimated at %d for %d tokens", text, got, tokens)
		}
	}
}

func TestInputCountsWhatTheModelReads(t *testing.T) {
	encoded := strings.Repeat("iVBORw0KGgo9", 100_000)
	counts := func(path, request string, likelyAbout, mostAbout int64) {
		t.Helper()
		body := []byte(strings.ReplaceAll(request, "ENCODED", encoded))
		near := func(got, want int64) bool { return got >= want && got <= want+want/20+250 }
		if likely, most := post(path).likelyInput(body), post(path).MostInput(body); !near(likely, likelyAbout) || !near(most, mostAbout) {
			t.Errorf("%.200s is likely %d and at most %d, want about %d and %d", request, likely, most, likelyAbout, mostAbout)
		}
	}
	asText, atMost := weigh([]byte(encoded)).tokens(), ceiling([]byte(encoded)).tokens()
	counts(chatPath, `{"messages":[{"content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,ENCODED"}}]}]}`, 1000, 5000)
	counts(chatPath, `{"messages":[{"content":[{"file":{"file_data":"data:application/pdf;base64,ENCODED"}}]}]}`, 1800, 28_125)
	counts(messagesPath, `{"messages":[{"content":[{"source":{"type":"base64","media_type":"image/png","data":"ENCODED"}}]}]}`, 1000, 5000)
	counts(geminiPath, `{"contents":[{"parts":[{"inlineData":{"mimeType":"text/plain","data":"ENCODED"}}]}]}`, 225_000, 900_000)
	counts(geminiPath, `{"contents":[{"parts":[{"fileData":{"fileUri":"files/a"}}]}],"cachedContent":"c"}`, 1000, 64_000)
	counts(responsesPath, `{"input":"Hi","previous_response_id":"r"}`, 1, 32_000)
	counts(responsesPath, `{"input":[{"type":"item_reference","id":"msg_1"}]}`, 1, 32_000)
	counts(messagesPath, `{"thread":{"type":"continue","previous_message_id":"m"},"system":"Hi"}`, 1, 32_000)
	counts(responsesPath, `{"input":"Hi","previous_response_id":null,"tools":[]}`, 1, 1)
	counts(responsesPath, `{"input":"Hi","tools":[{"type":"web_search"}]}`, 1, 33_000)
	counts(embeddingsPath, `{"input":[[`+strings.Repeat("50256,", 999)+`1]]}`, 1000, 1000)
	counts(embeddingsPath, `{"input":"`+strings.Repeat(`\u6e2f`, 1000)+`"}`, 760, 3000)
	// What only looks like a medium is text to the model.
	counts(chatPath, `{"messages":[{"content":"data:image/png;base64,ENCODED"}]}`, asText, atMost)
	counts(chatPath, `{"response_format":{"json_schema":{"schema":{"image_url":"ENCODED"}}}}`, asText, atMost)
	counts(messagesPath, `{"messages":[{"content":[{"type":"tool_use","input":{"image_url":"ENCODED"}}]}]}`, asText, atMost)
	counts(messagesPath, `{"messages":[{"content":[{"source":{"type":"text","data":"ENCODED"}}]}]}`, asText, atMost)
	counts(geminiPath, `{"contents":[{"parts":[{"functionResponse":{"response":{"file_id":"ENCODED"}}}]}]}`, asText, atMost)
}

// prompt is a request of about that size, in messages of prose with the quotes and line breaks of code.
func prompt(size int) []byte {
	text := strings.Repeat("The harbour master checked every ship before it sailed, and wrote its depth in a book. ", 9) + strings.Repeat("\tlog(\"depth\", d)\n", 5)
	message := fmt.Sprintf(`{"role":"user","content":%s}`, quote(text))
	return []byte(`{"messages":[` + strings.Repeat(message+",", size/len(message)-1) + message + `],"model":"gpt-5","stream":true}`)
}

func BenchmarkRequest(b *testing.B) {
	e := post(chatPath)
	for _, size := range []int{2 << 10, 200 << 10} {
		request := prompt(size)
		run := func(name string, read func()) {
			b.Run(fmt.Sprintf("%s/%dKB", name, size>>10), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					read()
				}
			})
		}
		run("Peek", func() { e.Peek(request) })
		run("MostInput", func() { e.MostInput(request) })
	}
}
