package e2e

import (
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// All of this happens in one outage of ClickHouse, in which whatever is recorded stays in the data folder.
func TestLLMCallsThroughAnOutageAndAKill(t *testing.T) {
	t.Parallel()
	app, server := startExternal(t, "--spool-size", "1MiB", "--outbound-allow", "127.0.0.1")
	app.Set("/limits", fields{"spool_share_percent": 100})
	p := withProvider(t, app.Project, answerAsTold)
	near := p.budget(fields{"scope": "customer", "customer": "near", "period": "total", "limit_usd": 0.105})
	far := p.budget(fields{"scope": "customer", "customer": "far", "period": "total", "limit_usd": 10_000})
	p.waitSpent(far, "0")
	server.Proxy.Cut()

	secrets := leakSecrets(p)
	harness.Wait(t, "the replies in the spool", func() bool { return strings.Count(everythingIn(t, app), "said the parrot") >= 2 })

	_, refusal := flood(t, app.Project)
	equal(t, "logs are refused", refusal.Status != http.StatusOK, true)
	const large = 20
	for range large {
		noise := make([]string, 1000)
		for i := range noise {
			noise[i] = rand.Text()[:12]
		}
		p.Do(p.chat(`,"metadata":{"notes":"`+strings.Join(noise, " ")+`"}`, "X-Plimsoll-Prompt", "large")).OK()
	}

	// The provider has three calls of one budget and one of the other when the server dies.
	as := func(customer, told string) harness.Request {
		return p.chat(statedMaximum, "X-Plimsoll-Customer", customer, "X-Told", told)
	}
	equal(t, "calls near a limit", p.burst(4, as("near", "")), map[int]int{http.StatusOK: 4})
	equal(t, "calls far from one", p.burst(5, as("far", "")), map[int]int{http.StatusOK: 5})
	p.waitSpent(near, "0.04")
	p.waitSpent(far, "0.05")
	answered, cut := len(p.requests()), make(chan map[int]int)
	go func() { cut <- p.burst(3, as("near", "hang")) }()
	go func() { cut <- p.burst(1, as("far", "hang")) }()
	harness.Wait(t, "the calls to arrive, and those before to be spooled", func() bool {
		metrics := p.Do(harness.Request{Method: http.MethodGet, Path: "/metrics"}).Body
		return len(p.requests()) == answered+4 && strings.Contains(metrics, "\nplimsoll_llm_queued_calls 0\n")
	})
	shed := shedBodies(p)
	app.Kill()
	equal(t, "calls that got no reply", (<-cut)[0]+(<-cut)[0], 4)
	app.Restart()

	// Each was charged its worst case, which is a little over its cent.
	contains(t, "what is spent", fmt.Sprintf("near %s, far %s", p.spent(near), p.spent(far)), "near 0.07", "far 0.060")
	equal(t, "calls afterwards", p.burst(100, as("near", "")), map[int]int{http.StatusOK: 3, http.StatusTooManyRequests: 97})
	lacks(t, "the data folder and the log", everythingIn(t, app)+app.Process().Stderr.String(), secrets...)

	server.Proxy.Mend()
	p.calls(answered + 100)
	equal(t, "the cost of all that was answered", p.totalCost(), fmt.Sprint(float64(answered+3)/100))
	app.WaitLoaded()
	kept := server.SQL("SELECT concat(request, response) FROM llm_bodies WHERE project = 1")
	lacks(t, "the stored bodies", strings.Join(kept, ""), secrets...)
	contains(t, "the stored bodies", strings.Join(kept, ""), "[REDACTED] said the parrot")
	withBodies := len(slices.DeleteFunc(kept, func(body string) bool { return !strings.Contains(body, `"notes"`) }))
	if withBodies == large || shed < large-withBodies {
		t.Errorf("%d of %d large bodies were kept, and %d counted as shed", withBodies, large, shed)
	}
}

func answerAsTold(w http.ResponseWriter, r *http.Request) {
	switch r.Header.Get("X-Told") {
	case "hang":
		<-r.Context().Done()
	case "repeat":
		body, _ := io.ReadAll(r.Body)
		_, said, _ := strings.Cut(string(body), `"stop":"`)
		said = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") + " and " + strings.Split(said, `"`)[0]
		for piece := range slices.Chunk([]byte(said+" said the parrot"), 5) {
			emit(w, chatChunk(string(piece)))
		}
		emit(w, `data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":12,"completion_tokens":997}}`+"\n\n", "data: [DONE]\n\n")
	default:
		answerChat(w, r)
	}
}

// leakSecrets has the provider repeat its keys and a secret, a few letters to a chunk. It returns pieces of them.
func leakSecrets(p *llmProject) []string {
	const ownKey, secret = "heron-biscuit-9023-meadow", "ghp_" + "Zq8Xw3Lk9Vb2Nm7Ty4Rc6Hd1Gf5Js0Pa8Ue3"
	stored := p.chat(`,"stream":true,"stop":"`+secret+`"`, "X-Told", "repeat")
	passed := p.chat(`,"stream":true,"stop":"`+secret+`"`, "X-Told", "repeat", "X-Plimsoll-Key", p.Key)
	passed.Secret = ownKey
	contains(p.t, "the caller's stream", p.Do(stored).OK().Body, chatChunk(storedKey[:5]))
	contains(p.t, "the caller's stream", p.Do(passed).OK().Body, chatChunk(ownKey[:5]))
	return []string{p.Key, storedKey[:14], ownKey[:13], secret[4:16], `"` + storedKey[:5] + `"`, `"` + ownKey[:5] + `"`}
}

func everythingIn(t *testing.T, app *harness.App) string {
	return strings.Join(slices.Collect(maps.Values(filesUnder(t, app.Data()))), "\n")
}

func shedBodies(p *llmProject) (shed int) {
	var counts struct {
		Rows []struct {
			Signal, Reason string
			Records        int
		}
	}
	p.Get("/intake").Into(&counts)
	for _, count := range counts.Rows {
		if count.Signal == "llm_bodies" && count.Reason != "" {
			shed += count.Records
		}
	}
	return shed
}
