package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/bench/system"
)

const (
	chatModel                 = "gpt-4o-mini"
	outputPiece, outputTokens = " and so on", 20
	storedPoll                = 250 * time.Millisecond
	// The model's list prices, in cents a million tokens.
	inputCents, outputCents = 15, 60
)

// chatCall is a request, and how the stand-in is to answer it.
type chatCall struct {
	body   []byte
	stream bool
	pause  time.Duration
}

func (c chatCall) inputTokens() int { return len(c.body) / 4 }

// caller makes calls, and remembers those that Plimsoll must have recorded.
type caller struct {
	client *http.Client

	mutex          sync.Mutex
	made           map[string]int // the input tokens, by the call's id
	lastID         string
	open, mostOpen int
}

func newCaller() *caller {
	return &caller{client: &http.Client{Transport: &http.Transport{DisableCompression: true}}, made: map[string]int{}}
}

// call returns the time to the reply's last byte.
func (c *caller) call(ctx context.Context, route system.Route, call chatCall) (time.Duration, error) {
	address, ending := fmt.Sprintf("%s/v1/chat/completions?input=%d&output=%d", route.BaseURL, call.inputTokens(), outputTokens), "}}}"
	if call.stream {
		address, ending = address+"&pause="+call.pause.String(), "data: [DONE]\n\n"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(call.body))
	if err != nil {
		return 0, err
	}
	request.Header = http.Header{
		"Authorization": {"Bearer " + route.Key}, "Content-Type": {"application/json"},
		"X-Plimsoll-User": {"user-1"}, "X-Plimsoll-Customer": {"acme"}, "X-Plimsoll-Prompt": {"summary"},
	}
	began := time.Now()
	reply, err := c.client.Do(request)
	if err != nil {
		return 0, err
	}
	c.countOpen(1)
	text, err := io.ReadAll(reply.Body)
	took := time.Since(began)
	c.countOpen(-1)
	if _ = reply.Body.Close(); err != nil || bytes.Count(text, []byte(outputPiece)) != outputTokens || !bytes.HasSuffix(text, []byte(ending)) {
		return 0, errors.Join(err, fmt.Errorf("the reply is %s: %q", reply.Status, text))
	}
	if route.Records() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.lastID = reply.Header.Get("X-Plimsoll-Call-Id")
		c.made[c.lastID] = call.inputTokens()
	}
	return took, nil
}

func (c *caller) countOpen(change int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.open += change
	c.mostOpen = max(c.mostOpen, c.open)
}

type recordedCall struct {
	ID, Status string
	Estimated  bool
	Input      int         `json:"input_tokens"`
	Output     int         `json:"output_tokens"`
	Cost       json.Number `json:"cost_usd"`
}

// awaitStored returns once the body of every call so far has gone through the spool, which takes it with the usage.
func (c *caller) awaitStored(ctx context.Context, server system.Server) error {
	accepted := fmt.Sprintf(`plimsoll_intake_accepted_records_total{project="1",signal="llm_bodies"} %d`, len(c.made))
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		time.Sleep(storedPoll)
		metrics, err := server.Fetch(ctx, "/metrics")
		if lines := strings.Split(string(metrics), "\n"); err != nil || slices.Contains(lines, accepted) && slices.Contains(lines, "plimsoll_spool_pending_bytes 0") {
			return err
		}
	}
	return fmt.Errorf("a minute after %d calls, not all of their bodies are stored", len(c.made))
}

// checkRecords checks the row of every call so far, and the body of the last.
func (c *caller) checkRecords(ctx context.Context, server system.Server) error {
	if err := c.awaitStored(ctx, server); err != nil {
		return err
	}
	rows, err := fetchCalls(ctx, server)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, row := range rows {
		input, made := c.made[row.ID]
		cost, priced := new(big.Rat).SetString(row.Cost.String())
		if !made || seen[row.ID] || row.Status != "ok" || row.Estimated || row.Input != input || row.Output != outputTokens ||
			!priced || cost.Cmp(big.NewRat(int64(input*inputCents+outputTokens*outputCents), 100*1_000_000)) != 0 {
			return fmt.Errorf("a call of %d and %d tokens is recorded as %+v (again: %t)", input, outputTokens, row, seen[row.ID])
		}
		seen[row.ID] = true
	}
	if len(rows) != len(c.made) {
		return fmt.Errorf("of %d calls, %d are recorded", len(c.made), len(rows))
	}
	return c.checkLastBody(ctx, server)
}

func (c *caller) checkLastBody(ctx context.Context, server system.Server) error {
	var stored struct {
		Body struct{ Request, Response string }
	}
	reply, err := server.Fetch(ctx, "/api/v1/projects/1/llm/calls/"+c.lastID)
	if err == nil {
		err = json.Unmarshal(reply, &stored)
	}
	// Redaction may take the odd number for a secret, so the request is not compared byte for byte.
	if body := stored.Body; err == nil && (math.Abs(float64(len(body.Request))/4/float64(c.made[c.lastID])-1) > 0.05 || strings.Count(body.Response, outputPiece) != outputTokens) {
		err = fmt.Errorf("the call %s is stored with a request of %d bytes and the response %q", c.lastID, len(body.Request), body.Response)
	}
	return err
}

func fetchCalls(ctx context.Context, server system.Server) (all []recordedCall, _ error) {
	for cursor, more := "", true; more; more = cursor != "" {
		var page struct {
			Rows []recordedCall
			Next string `json:"next_cursor"`
		}
		reply, err := server.Fetch(ctx, "/api/v1/projects/1/llm?limit=1000&cursor="+url.QueryEscape(cursor))
		if err == nil {
			err = json.Unmarshal(reply, &page)
		}
		if err != nil {
			return nil, err
		}
		all, cursor = append(all, page.Rows...), page.Next
	}
	return all, nil
}
