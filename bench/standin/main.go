// Command standin is a server that the LLM proxy is measured with: a provider that answers at once or,
// given -upstream, a bare reverse proxy.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	piece = " and so on"
	head  = `{"id":"chatcmpl-standin","created":1767225600,"model":"gpt-4o-mini-2024-07-18","service_tier":"default",`
	chunk = "data: " + head + `"object":"chat.completion.chunk",`
)

func main() {
	listen := flag.String("listen", "", "the address to serve at")
	upstream := flag.String("upstream", "", "the address to pass requests on to")
	flag.Parse()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /readyz", func(http.ResponseWriter, *http.Request) {})
	if *upstream == "" {
		mux.HandleFunc("POST /v1/chat/completions", complete)
	} else {
		mux.HandleFunc("POST /", bareProxy(*upstream))
	}
	server := &http.Server{Addr: *listen, Handler: mux}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	context.AfterFunc(ctx, func() { _ = server.Close() })
	err := server.ListenAndServe()
	if stop(); !errors.Is(err, http.ErrServerClosed) {
		log.Fatal(err)
	}
}

func bareProxy(upstream string) http.HandlerFunc {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: upstream})
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}
	return func(w http.ResponseWriter, r *http.Request) {
		// Or an answer that comes at once may close the request's body under the proxy's last read of it.
		_ = http.NewResponseController(w).EnableFullDuplex()
		proxy.ServeHTTP(w, r)
	}
}

// complete takes its orders from the query, so that it spends no time on the prompt: the tokens of
// input and output, and for a stream the pause between its chunks.
func complete(w http.ResponseWriter, r *http.Request) {
	if _, err := io.Copy(io.Discard, r.Body); err != nil {
		return
	}
	orders := r.URL.Query()
	input, _ := strconv.Atoi(orders.Get("input"))
	output, _ := strconv.Atoi(orders.Get("output"))
	usage := fmt.Sprintf(`"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,"prompt_tokens_details":{"cached_tokens":0}}}`, input, output, input+output)
	pause, err := time.ParseDuration(orders.Get("pause"))
	if err != nil {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, head+`"object":"chat.completion","choices":[{"index":0,"message":{"role":"assistant","content":"`+
			strings.Repeat(piece, output)+`"},"finish_reason":"stop"}],`+usage)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(event string) {
		_, _ = io.WriteString(w, event+"\n\n") // a caller who has left is noticed by the benchmark
		_ = http.NewResponseController(w).Flush()
	}
	for range output {
		send(chunk + `"choices":[{"index":0,"delta":{"content":"` + piece + `"},"finish_reason":null}],"usage":null}`)
		time.Sleep(pause)
	}
	send(chunk + `"choices":[{"index":0,"delta":{},"finish_reason":"stop"}],"usage":null}`)
	send(chunk + `"choices":[],` + usage)
	send("data: [DONE]")
}
