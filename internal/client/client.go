// Package client calls a Plimsoll server on behalf of the command line.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clock"
)

// Client calls one server with one credential.
type Client struct {
	URL    *url.URL
	Secret string // a token or an ingest key
	// Patience is how long one call may wait, in all, for a server that says to try again later.
	Patience time.Duration
	// OnWait is told of each such wait.
	OnWait func(cause error, wait time.Duration)
	// OnPartial is told of each answer that lacks shards. Without it such an answer is an error.
	OnPartial func(warning string)
}

// Problem is a server's refusal.
type Problem struct {
	Status               int `json:"-"`
	Code, Detail, Advice string
	Position             int    // the column of the search at fault, from 1
	Field                string // of the body, at fault
	Project              uint32 // of the ingest key that was sent in a token's place

	retryAfter time.Duration
	body       []byte
}

func (p *Problem) Error() string {
	if p.Advice != "" {
		return p.Detail + "; " + p.Advice
	}
	return p.Detail
}

// isBusy reports whether the server did nothing with the request and may take it later.
func (p *Problem) isBusy() bool {
	return p.Status == http.StatusTooManyRequests || p.Status == http.StatusServiceUnavailable
}

type request struct {
	method, path string
	query        url.Values
	contentType  string
	body         []byte
}

func projectPath(project uint32, rest string) string {
	return fmt.Sprintf("/api/v1/projects/%d/%s", project, rest)
}

// post is call with a body in JSON.
func (c Client) post(ctx context.Context, path string, sent, reply any) error {
	body, err := json.Marshal(sent)
	if err != nil {
		return err
	}
	return c.call(ctx, request{method: http.MethodPost, path: path, contentType: "application/json", body: body}, reply)
}

// call sends r, again while the server is busy, and decodes the answer into reply unless that is nil.
func (c Client) call(ctx context.Context, r request, reply any) error {
	giveUp := time.Now().Add(c.Patience)
	for {
		err := c.callOnce(ctx, r, reply)
		problem, refused := errors.AsType[*Problem](err)
		if !refused || !problem.isBusy() {
			return err
		}
		// A read that is refused without Retry-After would fail the same way again.
		wait := max(problem.retryAfter, time.Second)
		if (r.method == http.MethodGet && problem.retryAfter == 0) || time.Until(giveUp) < wait {
			return err
		}
		c.OnWait(problem, wait)
		if err := clock.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

func (c Client) callOnce(ctx context.Context, r request, reply any) error {
	response, err := c.open(ctx, r)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if missing := api.MissingIn(response.Header); len(missing) > 0 {
		if c.OnPartial == nil {
			return errors.New(missing.Warning())
		}
		c.OnPartial(missing.Warning())
	}
	if reply == nil {
		return nil
	}
	if err := json.NewDecoder(response.Body).Decode(reply); err != nil {
		return fmt.Errorf("the answer from %s is incomplete or not Plimsoll's: %w", c.URL.Redacted(), err)
	}
	return nil
}

// open sends r once, and returns a successful response for the caller to close.
func (c Client) open(ctx context.Context, r request) (*http.Response, error) {
	target := c.URL.JoinPath(r.path)
	target.RawQuery = r.query.Encode()
	outgoing, err := http.NewRequestWithContext(ctx, r.method, target.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	outgoing.Header.Set("Authorization", "Bearer "+c.Secret)
	if r.contentType != "" {
		outgoing.Header.Set("Content-Type", r.contentType)
	}
	response, err := http.DefaultClient.Do(outgoing)
	if err != nil {
		// The outer error only repeats the whole address.
		return nil, fmt.Errorf("no answer from %s: %w", c.URL.Redacted(), errors.Unwrap(err))
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer func() { _ = response.Body.Close() }()
	return nil, c.readProblem(response)
}

func (c Client) readProblem(response *http.Response) *Problem {
	problem := &Problem{Status: response.StatusCode}
	// A proxy's error page is no problem document, and leaves only the status to report.
	problem.body, _ = io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if json.Unmarshal(problem.body, problem) != nil || problem.Detail == "" {
		problem.Detail = c.URL.Redacted() + " answered " + response.Status
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil {
		problem.retryAfter = time.Duration(seconds) * time.Second
	}
	return problem
}
