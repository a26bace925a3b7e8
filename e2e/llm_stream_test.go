package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// Each chunk is sent only once the caller has the one before, so a proxy that held any back would never finish.
func TestACallerLeavesAnUnbufferedStream(t *testing.T) {
	t.Parallel()
	next, hungUp := make(chan struct{}), make(chan int, 1)
	chunk := func(n int) string { return chatChunk(fmt.Sprintf("This is sentence %d of twenty. ", n)) }
	p := withProvider(t, suite.NewProject(t), func(w http.ResponseWriter, r *http.Request) {
		for n := 1; n <= 20; n++ {
			emit(w, chunk(n))
			select {
			case <-next:
			case <-r.Context().Done():
				hungUp <- n
				return
			}
		}
	})
	budget := p.budget(fields{"scope": "project", "period": "total", "limit_usd": 100})
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	response, err := p.Open(ctx, p.chat(`,"stream":true`))
	harness.Check(t, err)
	for n := 1; n <= 3; n++ {
		if n > 1 {
			next <- struct{}{}
		}
		got := make([]byte, len(chunk(n)))
		_, err := io.ReadFull(response.Body, got)
		harness.Check(t, err)
		equal(t, "a chunk", string(got), chunk(n))
	}
	harness.Check(t, response.Body.Close())

	call := p.calls(1)[0]
	equal(t, "chunks that were sent before the provider was hung up on", <-hungUp, 3)
	equal(t, "the call", []any{call.Status, call.Estimated, call.Pricing}, []any{"interrupted", true, "priced"})
	if call.Output == nil || *call.Output < 15 || *call.Output > 40 {
		t.Errorf("three sentences of eight tokens are estimated at %s", harness.JSON(call.Output))
	}
	contains(t, "the call's page", p.shown(call), "This is sentence 3 of twenty.")
	equal(t, "the budget's charge", p.spent(budget), string(call.Cost))
}

func TestAStreamThatBreaksOff(t *testing.T) {
	t.Parallel()
	p := withProvider(t, suite.NewProject(t), func(w http.ResponseWriter, _ *http.Request) {
		emit(w, chatChunk("In Rotter"))
		panic(http.ErrAbortHandler)
	})
	reply, err := p.Try(p.chat(`,"stream":true`))
	equal(t, "what the caller got, and that it was cut short", []any{reply.Body, err != nil}, []any{chatChunk("In Rotter"), true})
	call := p.calls(1)[0]
	equal(t, "the call", []any{call.Status, call.Estimated, call.Pricing}, []any{"error", true, "priced"})
}

func TestAReplyThatCannotBeParsedReachesTheCaller(t *testing.T) {
	t.Parallel()
	const garbled = "{\"choices\":[{\xff\x00<html>"
	p := withProvider(t, suite.NewProject(t), func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, garbled)
	})
	equal(t, "the reply", p.Do(p.chat("")).OK().Body, garbled)
	contains(t, "the call's page", p.shown(p.calls(1)[0]), "html")
}

func TestAProviderThatIsSilentOrGone(t *testing.T) {
	t.Parallel()
	app := suite.Start(t, harness.Options{Args: []string{"--llm-timeout", "1s", "--outbound-allow", "127.0.0.1"}})
	p := withProvider(t, app.Project, func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("X-Told") {
		case "hang up":
			panic(http.ErrAbortHandler)
		case "slow down":
			w.Header().Set("Retry-After", "7")
			http.Error(w, `{"error":{"message":"Slow down","type":"requests","code":"rate_limit_exceeded"}}`, http.StatusTooManyRequests)
		default:
			<-r.Context().Done()
		}
	})
	silent, gone, busy := p.Do(p.chat("")), p.Do(p.chat("", "X-Told", "hang up")), p.Do(p.chat("", "X-Told", "slow down"))
	contains(t, "the reply to silence", silent.Body, `{"error":{`, "--llm-timeout")
	equal(t, "the provider's own advice", []string{busy.Header.Get("Retry-After"), busy.Header.Get("X-Should-Retry")}, []string{"7", ""})
	var outcomes []string
	for i, call := range p.calls(3) {
		outcomes = append(outcomes, fmt.Sprintln([]harness.Reply{silent, gone, busy}[i].Status, call.HTTPStatus, call.Status, call.ErrorType, call.Pricing))
	}
	equal(t, "what the caller got, and the calls", outcomes, []string{
		"504 504 timeout upstream_timeout priced\n", "502 502 error upstream_broke_off none\n", "429 429 error rate_limit_exceeded none\n",
	})
}
