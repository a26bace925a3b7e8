package harness

import (
	"bufio"
	"context"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// CustomerPath begins the path of every route for customers.
const CustomerPath = "/customer/v1/"

// Customer is the holder of a customer's token.
type Customer struct {
	Token   string
	project *Project
}

// Mint makes a customer's token with the project's Token. body may be empty.
func (p *Project) Mint(customer, body string) Customer {
	p.t.Helper()
	var minted struct{ Token string }
	p.Call(http.MethodPost, "/customers/"+url.PathEscape(customer)+"/tokens", body).Into(&minted)
	return Customer{minted.Token, p}
}

// Call calls a route under CustomerPath.
func (c Customer) Call(method, route, body string) Reply {
	c.project.t.Helper()
	return c.project.Do(Request{Method: method, Path: CustomerPath + route, Secret: c.Token, Body: body})
}

// Get reads a route under CustomerPath.
func (c Customer) Get(route string, parameters ...string) Reply {
	c.project.t.Helper()
	return c.Call(http.MethodGet, route+queryString(parameters), "")
}

// Stream is a customer's open stream.
type Stream struct {
	LastID string
	Text   string // all that has been read

	t     *testing.T
	lines *bufio.Scanner
}

// Stream returns once whatever is loaded next must show. lastID is empty unless it resumes.
func (c Customer) Stream(lastID string) *Stream {
	t := c.project.t
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	response, err := c.project.Open(ctx, Request{
		Method: http.MethodGet, Path: CustomerPath + "events/stream", Secret: c.Token, Header: map[string]string{"Last-Event-ID": lastID},
	})
	Check(t, err)
	t.Cleanup(func() { _ = response.Body.Close() })
	stream := &Stream{t: t, lines: bufio.NewScanner(response.Body)}
	if _, open := stream.block(); !open || stream.LastID == "" {
		t.Fatalf("the stream began with status %d and %q, want an id", response.StatusCode, stream.Text)
	}
	return stream
}

func (s *Stream) block() (data string, open bool) {
	s.t.Helper()
	for s.lines.Scan() {
		s.Text += s.lines.Text() + "\n"
		switch name, value, _ := strings.Cut(s.lines.Text(), ": "); {
		case s.lines.Text() == "":
			return data, true
		case name == "id":
			s.LastID = value
		case name == "data":
			data = value
		}
	}
	Check(s.t, s.lines.Err())
	return "", false
}

// Until returns the ids of the events up to and with one, or else of all until the server ends the stream in good order.
func (s *Stream) Until(id string) (ids []string) {
	s.t.Helper()
	for {
		data, open := s.block()
		if !open {
			return ids
		}
		if data == "" {
			continue
		}
		var event struct{ ID string }
		Decode(s.t, data, &event)
		if ids = append(ids, event.ID); event.ID == id {
			return ids
		}
	}
}
