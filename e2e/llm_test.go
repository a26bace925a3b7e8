package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// storedKey is every provider's. It has no shape that redaction knows.
const storedKey = "walrus-lantern-4471-orchard"

// provider stands in for all three on loopback.
type provider struct {
	url string

	mu       sync.Mutex
	received []received
}

type received struct {
	Target, Body string
	Header       http.Header
}

// llmProject is a project whose providers openai, anthropic and gemini are one stand-in, and whose Key may spend.
type llmProject struct {
	*harness.Project
	*provider
	t     *testing.T
	keyID int
}

func withProvider(t *testing.T, p *harness.Project, answer http.HandlerFunc) *llmProject {
	upstream := &provider{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		upstream.mu.Lock()
		upstream.received = append(upstream.received, received{r.Method + " " + r.RequestURI, string(body), r.Header})
		upstream.mu.Unlock()
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		answer(w, r)
	}))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	upstream.url = server.URL
	for _, kind := range []string{"openai", "anthropic", "gemini"} {
		p.Set("/llm/providers/"+kind, fields{"kind": kind, "base_url": server.URL, "api_key": storedKey})
	}
	key := p.Create("/keys", fields{"name": "assistant", "spends_llm_credentials": true})
	p.Key = key.Key
	return &llmProject{p, upstream, t, key.ID}
}

func (u *provider) requests() []received {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(u.received)
}

// chat is a request to OpenAI's chat, with further members and with headers as pairs of name and value.
func (p *llmProject) chat(members string, headers ...string) harness.Request {
	request := harness.Request{
		Method: http.MethodPost, Path: "/llm/openai/v1/chat/completions", Secret: p.Key, Header: map[string]string{},
		Body: `{"model":"gpt-4o","messages":[{"role":"user","content":"Where is my parcel?"}]` + members + `}`,
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header[pair[0]] = pair[1]
	}
	return request
}

// answerChat costs $0.01 at gpt-4o's prices, nearly all of it for 1,000 tokens of output.
func answerChat(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"id":"chatcmpl-7","object":"chat.completion","model":"gpt-4o-2024-08-06",`+
		`"choices":[{"index":0,"message":{"role":"assistant","content":"In Rotterdam."},"finish_reason":"stop"}],`+
		`"usage":{"prompt_tokens":12,"completion_tokens":997,"total_tokens":1009}}`)
}

func chatChunk(text string) string {
	return "data: " + harness.JSON(fields{"id": "chatcmpl-7", "model": "gpt-4o-2024-08-06", "choices": []fields{{"index": 0, "delta": fields{"content": text}}}}) + "\n\n"
}

// emit sends each piece of a stream at once.
func emit(w http.ResponseWriter, pieces ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, piece := range pieces {
		_, _ = io.WriteString(w, piece)
		_ = http.NewResponseController(w).Flush()
	}
}

type llmCall struct {
	Time                      time.Time
	ID, Source, Status, Model string
	Prompt, Customer, Pricing string
	TraceID                   string `json:"trace_id"`
	HTTPStatus                int    `json:"http_status"`
	ErrorType                 string `json:"error_type"`
	ErrorMessage              string `json:"error_message"`
	Streamed, Estimated       bool
	Duration                  float64     `json:"duration_ms"`
	FirstToken                *float64    `json:"first_token_ms"`
	Input                     *int        `json:"input_tokens"`
	CacheRead                 *int        `json:"cache_read_tokens"`
	CacheWrite                *int        `json:"cache_write_tokens"`
	Output                    *int        `json:"output_tokens"`
	Reasoning                 *int        `json:"reasoning_tokens"`
	Cost                      json.Number `json:"cost_usd"`
}

func (c llmCall) tokens() []*int {
	return []*int{c.Input, c.CacheRead, c.CacheWrite, c.Output, c.Reasoning}
}

// calls waits for so many calls, which are recorded after their replies, and returns them oldest first.
func (p *llmProject) calls(want int, parameters ...string) []llmCall {
	p.t.Helper()
	var page struct{ Rows []llmCall }
	p.WaitReadable()
	harness.Wait(p.t, fmt.Sprint(want, " calls"), func() bool {
		page.Rows = nil
		p.Get("/llm", append([]string{"sort=time", "limit=1000"}, parameters...)...).Into(&page)
		return len(page.Rows) >= want
	})
	if len(page.Rows) != want {
		p.t.Fatalf("got %d calls, want %d", len(page.Rows), want)
	}
	return page.Rows
}

func (p *llmProject) totalCost() string {
	p.t.Helper()
	var stats struct{ Rows []struct{ Values fields } }
	p.Get("/llm/stats", "agg=sum(cost_usd)").Into(&stats)
	return fmt.Sprint(only(p.t, stats.Rows).Values["sum(cost_usd)"])
}

// shown waits for a call's page to have its bodies, which load apart from it.
func (p *llmProject) shown(call llmCall) (page string) {
	p.t.Helper()
	harness.Wait(p.t, "the bodies of a call", func() bool {
		page = p.Get("/llm/calls/"+call.ID, "time="+stamp(call.Time)).OK().Body
		return strings.Contains(page, `"bodies":"shown"`)
	})
	return page
}

func TestOnlyAKeyWithTheRightSpends(t *testing.T) {
	t.Parallel()
	p := withProvider(t, suite.NewProject(t), answerChat)
	// Unlike openai, this name has no address but the stand-in's.
	p.Set("/llm/providers/house", fields{"kind": "openai", "base_url": p.url, "api_key": storedKey})
	plain := p.Create("/keys", fields{"name": "logs only"}).Key
	var created struct{ DSN string }
	p.Call(http.MethodPost, "/dsns", `{"name":"storefront"}`).Into(&created)
	dsn, err := url.Parse(created.DSN)
	harness.Check(t, err)
	for _, c := range []struct {
		who, secret string
		status      int
	}{
		{"a key without the right", plain, http.StatusForbidden},
		{"a DSN's key", dsn.User.Username(), http.StatusUnauthorized},
		{"an API token", p.Token, http.StatusUnauthorized},
		{"another project's key", p.NewProject("other").Key, http.StatusNotFound},
	} {
		request := p.chat("")
		request.Path, request.Secret = "/llm/house/v1/chat/completions", c.secret
		reply := p.Do(request)
		equal(t, "the status for "+c.who, reply.Status, c.status)
		contains(t, "the reply to "+c.who, reply.Body, `{"error":{`)
	}
	equal(t, "requests that reached the provider", len(p.requests()), 0)

	own := p.chat("", "X-Plimsoll-Key", plain)
	own.Secret = "the-callers-own"
	p.Do(own).OK()
	p.Do(p.chat("")).OK()
	for i, want := range []string{"the-callers-own", storedKey} {
		equal(t, "the provider's key", p.requests()[i].Header.Get("Authorization"), "Bearer "+want)
		lacks(t, "the request", harness.JSON(p.requests()[i]), plain, p.Key, "Plimsoll")
	}
}

func TestViewersGetNoBodyOfAProxiedCall(t *testing.T) {
	t.Parallel()
	p := withProvider(t, suite.NewProject(t), answerChat)
	p.Do(p.chat("", "X-Plimsoll-Conversation", "c1", "traceparent", "00-"+traceID(1)+"-"+spanID(1)+"-01")).OK()
	call := p.calls(1)[0]
	contains(t, "an admin's page", p.shown(call), "Where is my parcel?", "In Rotterdam.")
	contains(t, "an admin's conversation", p.Get("/llm/conversations/c1").OK().Body, "In Rotterdam.")
	p.calls(1, "q=Rotterdam")

	viewer := p.As(p.Create("/tokens", fields{"name": "viewer"}).Token)
	contains(t, "a viewer's page", viewer.Get("/llm/calls/"+call.ID, "time="+stamp(call.Time)).OK().Body, `"bodies":"hidden"`, `"cost_usd":0.01`)
	for _, route := range []string{"/llm", "/llm/export", "/llm/fields", "/llm/calls/" + call.ID, "/llm/conversations/c1", "/llm/bodies/" + traceID(1) + "/" + spanID(1)} {
		lacks(t, "a viewer's "+route, viewer.Get(route).Body, "parcel", "Rotterdam")
	}
}
