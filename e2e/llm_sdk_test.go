package e2e

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// sdkCall is what testdata/node/llm.js is asked to do.
type sdkCall struct {
	API           string            `json:"api"`
	Base          string            `json:"base"`
	Key           string            `json:"key"`
	Headers       map[string]string `json:"headers"`
	Model         string            `json:"model"`
	Stream        bool              `json:"stream"`
	StreamOptions fields            `json:"stream_options"`

	kind, prefix string // the provider, and the part of the path that its SDK does not add
}

// sdkOutcome is the last response that an SDK got, and what it made of it.
type sdkOutcome struct {
	Attempts, Status int
	ContentType      string
	Bytes            []byte
	Parsed           []json.RawMessage
	Error, Message   string
}

// sdkCalls has a call for each SDK.
func sdkCalls() []sdkCall {
	return []sdkCall{
		{API: "chat", Model: "gpt-4o", kind: "openai", prefix: "/v1"},
		{API: "messages", Model: "claude-sonnet-4-5", kind: "anthropic"},
		{API: "gemini", Model: "gemini-2.5-flash", kind: "gemini"},
	}
}

func (p *llmProject) direct(call sdkCall) sdkCall {
	call.Base, call.Key = p.url+call.prefix, storedKey
	return call
}

func (p *llmProject) proxied(call sdkCall) sdkCall {
	call.Base, call.Key = p.URL()+"/llm/"+call.kind+call.prefix, p.Key
	return call
}

func runSDKs(t *testing.T, calls []sdkCall) (outcomes []sdkOutcome) {
	t.Helper()
	_, printed, _ := strings.Cut(runNode(t, nil, "testdata/node/llm.js", writeFile(t, "calls.json", harness.JSON(calls))), "\noutcomes ")
	harness.Decode(t, printed, &outcomes)
	return outcomes
}

// recording is an entry of a manifest.
type recording struct {
	File, Path    string
	Status        int
	ContentType   string `json:"content_type"`
	Model         string `json:"request_model"`
	StreamOptions fields `json:"request_stream_options"`
	Expected      map[string]*int
	Cost          json.Number `json:"cost_usd,omitempty"`

	body string
}

func (r recording) call() sdkCall {
	openai, anthropic, gemini := sdkCalls()[0], sdkCalls()[1], sdkCalls()[2]
	call := openai
	switch {
	case strings.HasSuffix(r.Path, "/messages?beta=true"):
		call = anthropic
		call.API = "beta"
	case strings.HasSuffix(r.Path, "/messages"):
		call = anthropic
	case strings.HasPrefix(r.Path, "/v1beta/openai/"):
		call.kind, call.prefix = "gemini", "/v1beta/openai"
	case strings.HasPrefix(r.Path, "/v1beta/"):
		call = gemini
		call.Model, _, _ = strings.Cut(filepath.Base(r.Path), ":")
	case !strings.HasSuffix(r.Path, "/completions"):
		call.API = filepath.Base(r.Path)
	}
	call.Model, call.Stream, call.StreamOptions = cmp.Or(r.Model, call.Model), strings.HasSuffix(r.File, ".sse"), r.StreamOptions
	call.Headers = map[string]string{"X-Recording": r.File}
	return call
}

func (r recording) replay(w http.ResponseWriter) {
	w.Header().Set("Content-Type", r.ContentType)
	w.WriteHeader(r.Status)
	for piece := range slices.Chunk([]byte(r.body), 211) { // which splits events and characters
		_, _ = w.Write(piece)
		_ = http.NewResponseController(w).Flush()
	}
}

func TestSDKsThroughTheProxy(t *testing.T) {
	t.Parallel()
	for name, dir := range map[string]string{"fixtures": "testdata/llm", "recordings": filepath.Join(root, "../shared/data/llm")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := os.Stat(dir); err != nil {
				t.Skipf("the recordings are not here: %v", err)
			}
			var recordings []recording
			harness.Decode(t, readFile(t, filepath.Join(dir, "manifest.json")), &recordings)
			for i := range recordings {
				recordings[i].body = readFile(t, filepath.Join(dir, recordings[i].File))
			}
			replayAll(t, recordings)
		})
	}
}

func replayAll(t *testing.T, recordings []recording) {
	p := withProvider(t, suite.NewProject(t), func(w http.ResponseWriter, r *http.Request) {
		recordings[slices.IndexFunc(recordings, func(one recording) bool { return one.File == r.Header.Get("X-Recording") })].replay(w)
	})
	var calls []sdkCall
	for _, r := range recordings {
		tagged := p.proxied(r.call())
		tagged.Headers["X-Plimsoll-Prompt"] = r.File
		calls = append(calls, p.direct(r.call()), tagged)
	}
	outcomes, requests := runSDKs(t, calls), p.requests()
	if len(requests) != len(calls) {
		t.Fatalf("the provider got %d requests for %d calls: %.1500s", len(requests), len(calls), harness.JSON(outcomes))
	}
	stored := p.calls(len(recordings))
	for i, r := range recordings {
		t.Run(r.File, func(t *testing.T) {
			direct, proxied := outcomes[2*i], outcomes[2*i+1]
			equal(t, "the bytes that the SDK got", string(proxied.Bytes), r.body)
			equal(t, "the SDK's outcome, beside a direct call's", proxied, direct)
			equal(t, "the SDK took it for a success, with "+proxied.Message, proxied.Error == "" && len(proxied.Parsed) > 0, r.Status == http.StatusOK)

			sent := requests[2*i+1]
			if calls[2*i].API == "chat" && calls[2*i].Stream && r.StreamOptions == nil {
				sent = withoutAskingForUsage(t, sent, requests[2*i])
			}
			equal(t, "the request's target", sent.Target, "POST "+r.Path)
			sameRequest(t, sent, requests[2*i])
			r.check(t, stored[i])
		})
	}
}

func sameRequest(t *testing.T, proxied, direct received) {
	t.Helper()
	direct.Header.Del("Connection") // which is for one hop
	equal(t, "the provider's request, beside a direct call's", proxied, direct)
}

func withoutAskingForUsage(t *testing.T, proxied, direct received) received {
	t.Helper()
	const asking = `"stream_options":{"include_usage":true}`
	contains(t, "the request", proxied.Body, asking)
	proxied.Body = regexp.MustCompile(asking+",|,"+asking).ReplaceAllString(proxied.Body, "")
	equal(t, "the encoding that is asked for", proxied.Header.Get("Accept-Encoding"), "identity")
	for _, name := range []string{"Content-Length", "Accept-Encoding"} {
		proxied.Header[name] = direct.Header[name]
	}
	return proxied
}

func (r recording) check(t *testing.T, call llmCall) {
	t.Helper()
	streamed := strings.HasSuffix(r.File, ".sse")
	equal(t, "the stored call", []any{call.Prompt, call.HTTPStatus, call.Status == "ok", call.Streamed, call.FirstToken != nil},
		[]any{r.File, r.Status, r.Status == http.StatusOK, streamed, streamed})
	if r.Expected == nil && streamed {
		equal(t, "a stream without usage is estimated, and priced", []bool{call.Estimated, call.Cost != "" && call.Cost != "0"}, []bool{true, true})
		return
	}
	want := r.Expected
	equal(t, "the tokens", call.tokens(), []*int{want["input_uncached"], want["cache_read"], want["cache_write"], want["output"], want["reasoning"]})
	equal(t, "estimated, and priced", []bool{call.Estimated, call.Cost != ""}, []bool{false, want != nil})
	if r.Cost != "" {
		equal(t, "the cost", call.Cost, r.Cost)
	}
}

func TestTheUsageChunkIsHiddenFromWhoDidNotAsk(t *testing.T) {
	t.Parallel()
	whole := strings.SplitAfter(readFile(t, "testdata/llm/chat.sse"), "\n\n")
	unasked := slices.DeleteFunc(slices.Clone(whole), func(chunk string) bool { return strings.Contains(chunk, "prompt_tokens") })
	p := withProvider(t, suite.NewProject(t), func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"include_usage":true`) {
			emit(w, whole...)
		} else {
			emit(w, unasked...)
		}
	})
	call := sdkCalls()[0]
	call.Stream = true
	declining := call
	declining.StreamOptions = fields{"include_usage": false}
	outcomes := runSDKs(t, []sdkCall{p.direct(call), p.proxied(call), p.proxied(declining)})
	equal(t, "the direct stream", string(outcomes[0].Bytes), strings.Join(unasked, ""))
	for i, stored := range p.calls(2) {
		equal(t, "the SDK's outcome, beside a direct call's", outcomes[i+1], outcomes[0])
		equal(t, "the cost, and whether it is estimated", []any{stored.Cost, stored.Estimated}, []any{json.Number("0.00202"), false})
	}
}

func TestErrorsInMidStream(t *testing.T) {
	t.Parallel()
	start := func(file string, events int, end string) []string {
		return strings.SplitAfter(readFile(t, "testdata/llm/"+file), end)[:events]
	}
	streams := map[string][]string{
		"chat":     append(start("chat.sse", 2, "\n\n"), `data: {"error":{"message":"Out of breath","type":"server_error"}}`+"\n\n"),
		"messages": append(start("messages.sse", 5, "\n\n"), "event: error\n"+`data: {"type":"error","error":{"type":"overloaded_error","message":"Out of breath"}}`+"\n\n"),
		"gemini":   append(start("gemini.sse", 1, "\r\n\r\n"), `{"error":{"code":503,"message":"Out of breath","status":"UNAVAILABLE"}}`+"\n"),
	}
	p := withProvider(t, suite.NewProject(t), func(w http.ResponseWriter, r *http.Request) { emit(w, streams[r.Header.Get("X-Recording")]...) })
	var calls []sdkCall
	for _, call := range sdkCalls() {
		call.Stream, call.Headers = true, map[string]string{"X-Recording": call.API}
		calls = append(calls, p.proxied(call))
	}
	outcomes := runSDKs(t, calls)
	for i, stored := range p.calls(len(calls)) {
		api, outcome := calls[i].API, outcomes[i]
		equal(t, api+": the bytes", string(outcome.Bytes), strings.Join(streams[api], ""))
		equal(t, api+": the SDK raised an error", outcome.Error != "", true)
		equal(t, api+": the stored call", []any{stored.Status, stored.HTTPStatus, stored.ErrorMessage, stored.Pricing}, []any{"error", http.StatusOK, "Out of breath", "priced"})
	}
}

func TestSDKsRaiseABudgetsRefusalAtOnce(t *testing.T) {
	t.Parallel()
	p := withProvider(t, suite.NewProject(t), answerChat)
	budget := p.budget(fields{"scope": "project", "period": "month", "limit_usd": 0.000001})
	var calls []sdkCall
	for _, call := range sdkCalls() {
		streamed, unpriced := call, call
		streamed.Stream, unpriced.Model = true, "homemade"
		calls = append(calls, p.proxied(call), p.proxied(streamed), p.proxied(unpriced))
	}
	for i, outcome := range runSDKs(t, calls) {
		status, class, says := http.StatusTooManyRequests, "RateLimitError", "It resets at "+stamp(budget.ResetsAt)
		if calls[i].Model == "homemade" {
			status, class, says = http.StatusBadRequest, "BadRequestError", p.Path("/llm/price-overrides")
		}
		if calls[i].API == "gemini" {
			class = "ApiError"
		}
		equal(t, calls[i].API+": attempts, status and class", []any{outcome.Attempts, outcome.Status, outcome.Error}, []any{1, status, class})
		contains(t, calls[i].API+": the message", outcome.Message, "$0.000001 a month for the project", says)
	}
	equal(t, "requests that reached the provider", len(p.requests()), 0)
	p.calls(len(calls), "q=status:refused")
}
