package llmproxy

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/outbound"
)

const (
	ingestKey, adminToken = "the_first_ingest_key", "admin_token"
	storedKey, ownKey     = "stored-key-of-the-provider", "callers-own-key"
	bearer                = "Authorization: Bearer " + ingestKey
	patience              = 30 * time.Second

	chatPath      = "/llm/openai/v1/chat/completions"
	chatRequest   = `{"model":"m", "messages":[{"role":"user","content":"Say hello"}]}`
	streamRequest = `{"model":"m","stream":true, "messages":[{"role":"user","content":"Say hello"}]}`
	chatReply     = `{"id":"r1","model":"m-1","choices":[{"index":0,"message":{"content":"Hello"},"finish_reason":"stop"}],"usage":{"prompt_tokens":12,"completion_tokens":5}}`
	firstChunk    = `data: {"id":"r1","model":"m-1","choices":[{"index":0,"delta":{"content":"Hello"}}]}` + "\n\n"
	lastChunk     = `data: {"id":"r1","model":"m-1","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}` + "\n\n"
	usageChunk    = `data: {"id":"r1","model":"m-1","choices":[],"usage":{"prompt_tokens":12,"completion_tokens":5}}` + "\n\n"
	doneChunk     = "data: [DONE]\n\n"
)

// sink stands for the gate and the tally.
type sink struct {
	recorded chan intake.Call
	broken   atomic.Bool
	attempts atomic.Int32

	mutex   sync.Mutex
	refused map[string]int
}

func newSink() *sink { return &sink{recorded: make(chan intake.Call, 1000), refused: map[string]int{}} }

func (s *sink) Record(_ context.Context, project event.ProjectID, calls []intake.Call) error {
	if s.attempts.Add(1); s.broken.Load() && project == 1 {
		return io.ErrShortWrite
	}
	for _, call := range calls {
		call.Body.Request = bytes.Clone(call.Body.Request)
		s.recorded <- call
	}
	return nil
}

func (s *sink) Refused(_ event.ProjectID, _ control.KeyID, signal event.Signal, reason string, records int, _ string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.refused[signal.String()+" "+reason] += records
}

// fixture is a proxy whose providers openai, anthropic and gemini are all one upstream on loopback.
type fixture struct {
	*testing.T
	*sink
	store           *control.Store
	proxy           *Proxy
	front, upstream *httptest.Server
	stop            func() // returns once the proxy has drained
}

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

func loopbackOnly() outbound.Guard {
	return outbound.Guard{Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}
}

func openProviders(t *testing.T, store *control.Store, secretKey string) *Providers {
	return must(OpenProviders(t.Context(), ProvidersConfig{
		Store: store, Guard: loopbackOnly(), SecretKey: secretKey,
		VendorOf: func(_, kind, _ string) string { return "vendor of " + kind },
	}))
}

// confined fails a request for any host but a test's own, before it is looked up.
type confined struct{ http.RoundTripper }

func (c confined) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Hostname() != "127.0.0.1" {
		return nil, fmt.Errorf("a test would have called %s", r.URL.Host)
	}
	return c.RoundTripper.RoundTrip(r)
}

func newFixture(t *testing.T, upstream http.HandlerFunc, changes ...func(*fixture, *Config)) *fixture {
	t.Parallel()
	f := &fixture{T: t, sink: newSink(), store: must(control.Open(t.Context(), storetest.Location(t))), upstream: httptest.NewUnstartedServer(upstream)}
	must(f.store.Bootstrap(t.Context(), ingestKey, adminToken))
	config := Config{
		Keys: f.store, Providers: openProviders(t, f.store, "secret"), Transport: outbound.NewTransport(loopbackOnly(), http.ProxyURL(nil)),
		Gate: f.sink, Tally: f.sink, Timeout: patience,
	}
	for _, change := range changes {
		change(f, &config)
	}
	if f.upstream.URL == "" {
		f.upstream.Start()
	}
	config.Transport = confined{config.Transport}
	f.proxy = New(config)
	server := api.New(f.store, "test")
	config.Providers.Register(server)
	f.proxy.Register(server.Mux)
	f.front = httptest.NewServer(server)
	f.front.Client().Transport.(*http.Transport).DisableCompression = true
	f.front.Client().Timeout = patience

	var running sync.WaitGroup
	ctx, cancel := context.WithCancel(context.Background())
	running.Go(func() { f.proxy.Run(ctx) })
	f.stop = func() { cancel(); running.Wait() }
	t.Cleanup(func() {
		f.front.Close()
		f.upstream.Close()
		f.stop()
		_ = f.store.Close()
		equal(t, "bytes still held", []int{f.proxy.memory.held, f.proxy.recorder.bodies.held, f.proxy.recorder.usage.held}, []int{0, 0, 0})
	})
	for _, kind := range []string{"openai", "anthropic", "gemini"} {
		f.save(kind, fmt.Sprintf(`{"kind":%q,"base_url":%q,"api_key":%q}`, kind, f.upstream.URL, storedKey)).is(200, `"has_api_key":true`)
	}
	return f
}

// open sends "METHOD PATH", and returns once the reply has begun.
func (f *fixture) open(request, body string, headers ...string) *http.Response {
	method, path, _ := strings.Cut(request, " ")
	r := must(http.NewRequest(method, f.front.URL+path, strings.NewReader(body)))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Add(name, value)
	}
	return must(f.front.Client().Do(r))
}

type answer struct {
	*testing.T
	*http.Response
	text string
	err  error // of reading the text
}

func (f *fixture) do(request, body string, headers ...string) answer {
	reply := f.open(request, body, headers...)
	text, err := io.ReadAll(reply.Body)
	_ = reply.Body.Close()
	return answer{f.T, reply, string(text), err}
}

func (f *fixture) chat(body string, headers ...string) answer {
	return f.do("POST "+chatPath, body, append(headers, bearer)...)
}

func (f *fixture) manage(request, body string) answer {
	return f.do(strings.Replace(request, " ", " /api/v1/projects/1", 1), body, "Authorization: Bearer "+adminToken)
}

func (f *fixture) save(name, body string) answer { return f.manage("PUT /llm/providers/"+name, body) }

func (a answer) is(status int, part string) answer {
	a.Helper()
	if a.StatusCode != status || !strings.Contains(a.text, part) || a.err != nil {
		a.Errorf("got %d %.300q, %v; want %d with %q", a.StatusCode, a.text, a.err, status, part)
	}
	return a
}

func (s *sink) next(t *testing.T) intake.Call {
	t.Helper()
	select {
	case call := <-s.recorded:
		return call
	case <-time.After(patience):
		t.Fatal("no call was recorded")
		return intake.Call{}
	}
}

// expect takes the next recorded call, and compares its statuses, its type of error and its usage.
func (f *fixture) expect(want string) intake.Call {
	f.Helper()
	call := f.next(f.T)
	usage := [...]string{"none", fmt.Sprint(call.Input, "+", call.Output), "estimated"}[call.Basis]
	equal(f.T, "the call", strings.Join(strings.Fields(fmt.Sprintln(call.Status, call.HTTPStatus, call.ErrorType, usage)), " "), want)
	return call
}

func equal[Value any](t *testing.T, what string, got, want Value) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s:\n got %.1000s\nwant %.1000s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func lacks(t *testing.T, what, text string, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		if strings.Contains(text, secret) {
			t.Errorf("%s has %q: %s", what, secret, text)
		}
	}
}

func bodyOf(r *http.Request) string { return string(must(io.ReadAll(r.Body))) }

func say(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text)
}

func stream(w http.ResponseWriter, chunks ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, chunk := range chunks {
		_, _ = io.WriteString(w, chunk)
		_ = http.NewResponseController(w).Flush()
	}
}

// seen is a request as the upstream got it.
type seen struct {
	uri, body string
	header    http.Header
}

// listening answers every request with chatReply.
func listening() (http.HandlerFunc, chan seen) {
	requests := make(chan seen, 100)
	return func(w http.ResponseWriter, r *http.Request) {
		requests <- seen{r.RequestURI, bodyOf(r), r.Header}
		say(w, 200, chatReply)
	}, requests
}

// take reads exactly the next bytes of a stream.
func take(t *testing.T, body io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	_, _ = io.ReadFull(body, got)
	equal(t, "the next of the stream", string(got), want)
}
