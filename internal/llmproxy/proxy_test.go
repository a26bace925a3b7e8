package llmproxy

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"github.com/plimsoll/plimsoll/internal/event"
)

func TestACallPassesUnchangedAndIsRecorded(t *testing.T) {
	const trace, span = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		equal(t, "the request", []string{bodyOf(r), r.Header.Get("Traceparent"), r.Header.Get("Openai-Project")}, []string{chatRequest, "00-" + trace + "-" + span + "-01", "p"})
		w.Header().Set("X-Request-Id", "req_1")
		w.Header().Set("X-Ratelimit-Remaining-Tokens", "9")
		say(w, 200, chatReply)
	})
	headers := []string{"traceparent: 00-" + trace + "-" + span + "-01", "OpenAI-Project: p", "X-Plimsoll-Tag-Feature: search", "X-Plimsoll-Environment: prod",
		"X-Plimsoll-User: Zoë", "X-Plimsoll-Customer: M\xfcller", "X-Plimsoll-Conversation: v", "X-Plimsoll-Prompt: greet", "X-Plimsoll-Prompt-Version: 2"}
	reply := f.chat(chatRequest, headers...)
	call := f.expect("ok 200 12+5")
	equal(t, "the reply", []string{reply.text, reply.Header.Get("X-Ratelimit-Remaining-Tokens"), reply.Header.Get(callIDHeader)}, []string{chatReply, "9", hex.EncodeToString(call.ID[:])})
	equal(t, "the record", fmt.Sprintf("%v %s %s %s/%s %s/%s %x %x", call.Tags, call.Service, call.Environment, call.Provider, call.Vendor, call.RequestModel, call.Model, call.TraceID, call.SpanID),
		"{Zoë Müller v greet 2} PLIMSOLL_INGEST_KEY prod openai/vendor of openai m/m-1 "+trace+" "+span)
	equal(t, "its attributes", fmt.Sprintf("%s=%s %s", call.Fields[0].Key, call.Fields[0].Value.Text, call.Fields[1].Value.Text), "feature=search req_1")
	equal(t, "its body", string(call.Body.Request)+string(call.Body.Response), chatRequest+chatReply)

	f.chat(chatRequest, append(headers, "X-Plimsoll-Bodies: OFF")...)
	if second := f.expect("ok 200 12+5"); second.Body.Request != nil || second.Body.Response != nil || second.ID == call.ID {
		t.Errorf("the second call is %x with %q", second.ID, second.Body.Request)
	}
}

func TestAnErrorThatQuotesTheRequestIsKeptOnlyWithBodies(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, _ *http.Request) {
		say(w, 400, `{"error":{"type":"invalid","message":"cannot read Say hello"}}`)
	})
	for bodies, want := range map[string]string{"on": "cannot read Say hello", "off": ""} {
		f.chat(chatRequest, "X-Plimsoll-Bodies: "+bodies).is(400, "cannot read Say hello")
		equal(t, "the message with bodies "+bodies, f.expect("error 400 invalid none").ErrorMessage, want)
	}
}

func TestAStreamIsNotBufferedAndHidesUsageNobodyAskedFor(t *testing.T) {
	arrived := make(chan struct{})
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		equal(t, "asked for usage", strings.Count(bodyOf(r), `"include_usage":true`), 1)
		for _, chunk := range []string{"", firstChunk} {
			stream(w, chunk)
			<-arrived
		}
		stream(w, lastChunk, usageChunk, doneChunk)
	})
	asking := strings.Replace(streamRequest, "{", `{"stream_options":{"include_usage":true},`, 1)
	long := strings.Replace(streamRequest, "hello", strings.Repeat("hello ", 20_000), 1)
	for request, rest := range map[string]string{streamRequest: lastChunk + doneChunk, long: lastChunk + doneChunk, asking: lastChunk + usageChunk + doneChunk} {
		reply := f.open("POST "+chatPath, request, bearer)
		arrived <- struct{}{}
		take(t, reply.Body, firstChunk)
		arrived <- struct{}{}
		equal(t, "the rest", string(must(io.ReadAll(reply.Body))), rest)
		if call := f.expect("ok 200 12+5"); !call.Streamed || call.FirstToken <= 0 || call.FirstToken > call.Duration || string(call.Body.Request) != request {
			t.Errorf("streamed %t, first token at %d of %d, request %s", call.Streamed, call.FirstToken, call.Duration, call.Body.Request)
		}
	}
}

func TestALongStreamIsReadWhole(t *testing.T) {
	const chunks = 500
	arrived := make(chan struct{})
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		bodyOf(r)
		for i := range chunks {
			stream(w, strings.Replace(firstChunk, "Hello", fmt.Sprint(i, " "), 1))
			<-arrived
		}
		stream(w, lastChunk, usageChunk, doneChunk)
	})
	var said strings.Builder
	reply := f.open("POST "+chatPath, streamRequest, bearer)
	for i := range chunks {
		take(t, reply.Body, strings.Replace(firstChunk, "Hello", fmt.Sprint(i, " "), 1))
		fmt.Fprint(&said, i, " ")
		arrived <- struct{}{}
	}
	equal(t, "the rest", string(must(io.ReadAll(reply.Body))), lastChunk+doneChunk)
	if stored := string(f.expect("ok 200 12+5").Body.Response); !strings.Contains(stored, `"`+said.String()+`"`) {
		t.Errorf("the stored reply is %s", stored)
	}
}

func TestUsageFilterTakesPiecesOfAnySize(t *testing.T) {
	long := strings.Replace(firstChunk, "Hello", strings.Repeat("x", 2*maxHeldLineBytes), 1)
	rapid.Check(t, func(t *rapid.T) {
		lineEnd := strings.NewReplacer("\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end"))
		before := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{firstChunk, long, ": ping\n\n"}), 0, 3).Draw(t, "before"), "")
		after := rapid.SampledFrom([]string{"", doneChunk, "data: [DONE]"}).Draw(t, "after")
		var got []byte
		filter := usageFilter{next: func(piece []byte) error { got = append(got, piece...); return nil }}
		for rest := []byte(lineEnd.Replace(before + usageChunk + after)); len(rest) > 0; {
			size := rapid.IntRange(1, len(rest)).Draw(t, "size")
			_ = filter.write(rest[:size])
			rest = rest[size:]
		}
		if _ = filter.flush(); string(got) != lineEnd.Replace(before+after) {
			t.Fatalf("got %.500q", got)
		}
	})
}

func TestAServerThatRefusesStreamOptionsStillAnswers(t *testing.T) {
	for _, complaint := range []string{`{"error":{"message":"Unknown field stream_options"}}`, "Bad request"} {
		t.Run(complaint, func(t *testing.T) {
			f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
				if bodyOf(r) != streamRequest {
					say(w, 400, complaint)
					return
				}
				stream(w, firstChunk, lastChunk, doneChunk)
			})
			equal(t, "the stream", f.chat(streamRequest).text, firstChunk+lastChunk+doneChunk)
			f.expect("ok 200 estimated")
		})
	}
}

type compressor interface {
	io.WriteCloser
	Flush() error
}

func newCompressor(encoding string, out io.Writer) compressor {
	switch encoding {
	case "gzip":
		return gzip.NewWriter(out)
	case "deflate":
		return zlib.NewWriter(out)
	case "br":
		return brotli.NewWriter(out)
	}
	return must(zstd.NewWriter(out))
}

func compress(encoding, text string) string {
	var out bytes.Buffer
	writer := newCompressor(encoding, &out)
	must(io.WriteString(writer, text))
	_ = writer.Close()
	return out.String()
}

func TestACompressedStreamIsNotBuffered(t *testing.T) {
	arrived, sent := make(chan struct{}), make(chan string, 1)
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		bodyOf(r)
		var all bytes.Buffer
		writer := newCompressor(r.URL.RawQuery, io.MultiWriter(w, &all))
		w.Header().Set("Content-Encoding", r.URL.RawQuery)
		stream(w)
		must(io.WriteString(writer, firstChunk))
		_ = writer.Flush()
		stream(w, "")
		<-arrived
		must(io.WriteString(writer, lastChunk+usageChunk+doneChunk))
		_ = writer.Close()
		sent <- all.String()
	})
	asking := strings.Replace(streamRequest, "{", `{"stream_options":{"include_usage":true},`, 1)
	for _, encoding := range []string{"gzip", "deflate", "br", "zstd"} {
		for request, rest := range map[string]string{streamRequest: lastChunk + doneChunk, asking: lastChunk + usageChunk + doneChunk} {
			reply := f.open("POST "+chatPath+"?"+encoding, request, bearer, "Accept-Encoding: "+encoding)
			var got bytes.Buffer
			plain := must(decode(encodingOf(reply.Header), io.TeeReader(reply.Body, &got)))
			take(t, plain, firstChunk)
			arrived <- struct{}{}
			equal(t, "the rest in "+encoding, string(must(io.ReadAll(plain))), rest)
			if all := <-sent; request == asking {
				equal(t, "the bytes in "+encoding, got.String(), all)
			}
			if call := f.expect("ok 200 12+5"); call.FirstToken <= 0 {
				t.Errorf("no first token in %s", encoding)
			}
		}
	}
}

func TestEncodings(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		encoding := r.Header.Get("Content-Encoding")
		if body := bodyOf(r); strings.Contains(body, "include_usage") { // compressed, whatever it was asked
			w.Header().Set("Content-Encoding", "gzip")
			stream(w, compress("gzip", firstChunk+lastChunk+usageChunk+doneChunk))
		} else {
			equal(t, "the request", []string{body, r.Header.Get("Accept-Encoding")}, []string{compress(encoding, chatRequest), encoding})
			w.Header().Set("Content-Encoding", encoding)
			say(w, 200, compress(encoding, chatReply))
		}
	})
	for _, encoding := range []string{"gzip", "deflate", "br", "zstd"} {
		headers := []string{"Content-Encoding: " + encoding, "Accept-Encoding: lz4, " + encoding}
		reply := f.chat(compress(encoding, chatRequest), headers...)
		equal(t, "the reply", reply.Header.Get("Content-Encoding")+reply.text, encoding+compress(encoding, chatReply))
		equal(t, "the stored request", string(f.expect("ok 200 12+5").Body.Request), chatRequest)

		reply = f.chat(compress(encoding, streamRequest), headers...)
		equal(t, "the stream", reply.Header.Get("Content-Encoding")+reply.text, firstChunk+lastChunk+doneChunk)
		f.expect("ok 200 12+5")
	}
}

func TestWhatCannotBeReadStillPasses(t *testing.T) {
	garbage := strings.Repeat("\x00not what it says\xff", 10_000)
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", r.Header.Get("Content-Encoding"))
		say(w, 200, bodyOf(r))
	})
	const undecodable = "error 200 undecodable_reply estimated"
	for encoding, want := range map[string]string{"identity": "ok 200 estimated", "gzip": undecodable, "zstd": undecodable, "unheard-of": undecodable} {
		equal(t, "the reply in "+encoding, f.chat(garbage, "Content-Encoding: "+encoding).is(200, "").text, garbage)
		f.expect(want)
	}
}

func TestEndingsArePassedOnAndRecorded(t *testing.T) {
	const limited = `{"error":{"message":"Slow down","code":"rate_limit_exceeded"}}`
	for name, c := range map[string]struct {
		upstream      func(http.ResponseWriter, *http.Request)
		status        int
		text          string
		broken, stall bool
		recorded      string
	}{
		"an error":           {func(w http.ResponseWriter, _ *http.Request) { say(w, 429, limited) }, 429, limited, false, false, "error 429 rate_limit_exceeded none"},
		"an error in stream": {func(w http.ResponseWriter, _ *http.Request) { stream(w, firstChunk, "data: "+limited+"\n\n") }, 200, limited, false, false, "error 200 rate_limit_exceeded estimated"},
		"an early end":       {func(w http.ResponseWriter, _ *http.Request) { stream(w, firstChunk) }, 200, firstChunk, false, false, "error 200 incomplete_reply estimated"},
		"a break": {func(w http.ResponseWriter, _ *http.Request) {
			stream(w, firstChunk+"data: {")
			panic(http.ErrAbortHandler)
		}, 200, firstChunk + "data: {", true, false, "error 200 upstream_broke_off estimated"},
		"no reply":          {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 502, "broke off", false, false, "error 502 upstream_broke_off none"},
		"silence":           {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, 504, "--llm-timeout", false, true, "timeout 504 upstream_timeout estimated"},
		"silence in stream": {func(w http.ResponseWriter, r *http.Request) { stream(w, firstChunk); <-r.Context().Done() }, 200, firstChunk, true, true, "timeout 200 upstream_timeout estimated"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, func(w http.ResponseWriter, r *http.Request) { bodyOf(r); c.upstream(w, r) }, func(_ *fixture, config *Config) {
				if c.stall {
					config.Timeout = time.Second
				}
			})
			if reply := f.chat(streamRequest); reply.StatusCode != c.status || !strings.Contains(reply.text, c.text) || (reply.err != nil) != c.broken {
				t.Errorf("got %d %q, %v", reply.StatusCode, reply.text, reply.err)
			}
			f.expect(c.recorded)
		})
	}
}

func TestACallerWhoLeavesCancelsTheUpstream(t *testing.T) {
	for sent, want := range map[string]string{firstChunk: "interrupted 200 estimated", firstChunk + lastChunk + usageChunk + doneChunk: "ok 200 12+5"} {
		t.Run(want, func(t *testing.T) {
			cancelled := make(chan struct{})
			f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
				bodyOf(r)
				stream(w, sent)
				<-r.Context().Done()
				close(cancelled)
			})
			reply := f.open("POST "+chatPath, streamRequest, bearer)
			take(t, reply.Body, strings.Replace(sent, usageChunk, "", 1))
			_ = reply.Body.Close()
			<-cancelled
			f.expect(want)
		})
	}
}

func TestShutdownRecordsTheStreamsThatItCuts(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		bodyOf(r)
		stream(w, firstChunk)
		<-r.Context().Done()
	})
	take(t, f.open("POST "+chatPath, streamRequest, bearer).Body, firstChunk)
	f.proxy.ExpectCut()
	f.front.CloseClientConnections()
	f.stop()
	equal(t, "calls stored by then", len(f.recorded), 1)
	f.expect("error 200 server_shutdown estimated")
}

func TestParallelCallsOverHTTP2KeepTheirOwnBytes(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		equal(t, "the protocol", r.ProtoMajor, 2)
		say(w, 200, bodyOf(r))
	}, func(f *fixture, c *Config) {
		f.upstream.EnableHTTP2 = true
		f.upstream.StartTLS()
		c.Transport = f.upstream.Client().Transport
	})
	const callers, each = 8, 10
	var group sync.WaitGroup
	for caller := range callers {
		group.Go(func() {
			for i := range each {
				body := fmt.Sprintf(`{"text":"%s"}`, strings.Repeat(fmt.Sprint(caller, i), 1+i*5000))
				equal(t, "the echo", f.chat(body).text, body)
			}
		})
	}
	group.Wait()
	for range callers * each {
		call := f.next(t)
		equal(t, "the stored request", string(call.Body.Request), string(call.Body.Response))
	}
}

func TestRequestsAreBoundedButUploadsAreNot(t *testing.T) {
	upstream, requests := listening()
	f := newFixture(t, upstream)
	f.proxy.memory.limit = 16 << 20
	large := strings.Repeat("x", 3<<20)
	f.chat(large).is(200, chatReply)
	equal(t, "a large request", (<-requests).body, large)
	f.next(t)

	larger := strings.Repeat(large, 5)
	equal(t, "Retry-After", f.chat(compress("gzip", larger), "Content-Encoding: gzip").is(503, "overloaded").Header.Get("Retry-After"), "1")
	f.do("POST /llm/openai/v1/files", larger, bearer).is(200, chatReply)
	equal(t, "the upload", len((<-requests).body), len(larger))
	f.stop()
	equal(t, "other calls recorded", len(f.recorded), 0)

	_, err := new(lease).readAll(nil, maxRequestBytes+1, 0)
	equal(t, "the status past the limit", explainUnread(err).status, 413)
}

// budget refuses the customer "broke".
type budget struct{ settled, collected atomic.Int64 }

type overBudget struct{ error }

func (overBudget) Refusal() (status int, code, message string, retry bool) {
	return 429, "budget_exceeded", "it is spent", false
}

func (b *budget) Reserve(_ context.Context, _ event.ProjectID, call *event.Call, _ func() (int64, int64)) (func(*event.Call), error) {
	if call.Customer == "broke" {
		return nil, overBudget{}
	}
	return func(finished *event.Call) { b.settled.Add(finished.Output) }, nil
}

func (b *budget) Collected(_ event.ProjectID, call *event.Call) { b.collected.Add(call.Output) }

func TestBudgetsRefuseAndSettle(t *testing.T) {
	upstream, requests := listening()
	spent := new(budget)
	f := newFixture(t, upstream, func(_ *fixture, c *Config) { c.Budgets = spent })
	equal(t, "X-Should-Retry", f.chat(chatRequest, "X-Plimsoll-Customer: broke").is(429, "it is spent").Header.Get("X-Should-Retry"), "false")
	f.expect("refused 429 budget_exceeded none")
	f.chat(chatRequest).is(200, chatReply)
	f.expect("ok 200 12+5")
	equal(t, "requests and tokens", []int64{int64(len(requests)), spent.settled.Load()}, []int64{1, 5})
}

func TestABackgroundResponseHasOneIDHoweverOftenItIsFetched(t *testing.T) {
	const usage = `"status":"completed","usage":{"input_tokens":12,"output_tokens":5}}`
	spent := new(budget)
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		say(w, 200, `{"id":"resp_1","model":"m",`+map[string]string{
			"queued": `"background":true,"status":"queued","usage":null}`, "done": `"background":true,` + usage, "foreground": usage,
		}[r.URL.RawQuery])
	}, func(_ *fixture, c *Config) { c.Budgets = spent })
	for _, state := range []string{"queued", "foreground", "done", "done"} {
		f.do("GET /llm/openai/v1/responses/resp_1?"+state, "", bearer).is(200, "resp_1")
	}
	f.stop()
	equal(t, "calls, and tokens given to budgets", []int64{int64(len(f.recorded)), spent.collected.Load()}, []int64{2, 10})
	equal(t, "the id", f.expect("ok 200 12+5").ID, f.expect("ok 200 12+5").ID)
}
