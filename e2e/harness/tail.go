package harness

import (
	"bufio"
	"context"
	"net/http"
	"strings"
	"testing"
)

// Tail is a live tail that has subscribed.
type Tail struct {
	t     *testing.T
	lines *bufio.Scanner
}

// Tail returns once whatever is sent next must show.
func (p *Project) Tail(parameters ...string) *Tail {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), Patience)
	p.t.Cleanup(cancel)
	response, err := p.Open(ctx, Request{Method: http.MethodGet, Path: p.Path(p.records()+"/tail") + queryString(parameters), Secret: p.Token})
	Check(p.t, err)
	p.t.Cleanup(func() { _ = response.Body.Close() })
	tail := &Tail{p.t, bufio.NewScanner(response.Body)}
	if !tail.lines.Scan() || !strings.HasPrefix(tail.lines.Text(), ":") {
		p.t.Fatalf("the tail began with status %d and %q, want a comment", response.StatusCode, tail.lines.Text())
	}
	return tail
}

// Next waits for a row. It returns false if the server ends the stream in good order instead.
func (l *Tail) Next() (row Row, ok bool) {
	l.t.Helper()
	for l.lines.Scan() {
		if data, found := strings.CutPrefix(l.lines.Text(), "data: "); found {
			Decode(l.t, data, &row)
			return row, true
		}
	}
	Check(l.t, l.lines.Err())
	return row, false
}

// Skipped waits for the tail to say that it has left rows out, and returns what it says.
func (l *Tail) Skipped() string {
	l.t.Helper()
	for l.lines.Scan() {
		if l.lines.Text() == "event: skipped" && l.lines.Scan() {
			return strings.TrimPrefix(l.lines.Text(), "data: ")
		}
	}
	l.t.Fatalf("the tail ended without skipping (%v)", l.lines.Err())
	return ""
}

// Until returns the rows that come before the one with a message.
func (l *Tail) Until(message string) (rows []Row) {
	l.t.Helper()
	for {
		row, ok := l.Next()
		if !ok {
			l.t.Fatalf("the tail ended before %q", message)
		}
		if row.Message == message {
			return rows
		}
		rows = append(rows, row)
	}
}
