package harness

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
)

// ErrDown says that a request was not sent, because the test has ended the server.
var ErrDown = errors.New("the server is down")

// Request is a call to the server.
type Request struct {
	Method, Path string
	Secret       string // a key, a token or a session
	ContentType  string // by default JSON
	Body         string
	Project      string // for a path that names none
	Header       map[string]string
}

// Reply is a whole response.
type Reply struct {
	Status int
	Header http.Header
	Body   string

	t *testing.T
}

// Problem is the body of an error.
type Problem struct {
	Code, Detail, Advice string
	Position             int
}

// Open returns a response whose body is still to be read. It is safe in any goroutine.
func (p *Project) Open(ctx context.Context, r Request) (*http.Response, error) {
	addresses := p.server.addresses.Load()
	if addresses == nil {
		return nil, ErrDown
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, addresses.url+r.Path, strings.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(r.Secret, sessionPrefix) {
		request.AddCookie(&http.Cookie{Name: SessionCookie, Value: r.Secret})
	} else if r.Secret != "" {
		request.Header.Set("Authorization", "Bearer "+r.Secret)
	}
	if r.Project != "" {
		request.Header.Set("X-Plimsoll-Project", r.Project)
	}
	if r.ContentType == "" {
		r.ContentType = "application/json"
	}
	request.Header.Set("Content-Type", r.ContentType)
	for name, value := range r.Header {
		request.Header.Set(name, value)
	}
	return http.DefaultClient.Do(request)
}

// Try is Do for a request that may get no reply. It is safe in any goroutine.
func (p *Project) Try(r Request) (Reply, error) {
	ctx, cancel := context.WithTimeout(p.t.Context(), Patience)
	defer cancel()
	response, err := p.Open(ctx, r)
	if err != nil {
		return Reply{}, err
	}
	body, err := io.ReadAll(response.Body)
	return Reply{response.StatusCode, response.Header, string(body), p.t}, errors.Join(err, response.Body.Close())
}

// Do returns the reply, whatever its status.
func (p *Project) Do(r Request) Reply {
	p.t.Helper()
	reply, err := p.Try(r)
	Check(p.t, err)
	return reply
}

// OK expects a success.
func (r Reply) OK() Reply {
	r.t.Helper()
	if r.Status/100 != 2 {
		r.t.Fatalf("got status %d, want a success: %s", r.Status, r.Body)
	}
	return r
}

// Into expects a success, and decodes it.
func (r Reply) Into(target any) {
	r.t.Helper()
	Decode(r.t, r.OK().Body, target)
}

// Problem expects a problem document, with Retry-After if its status is one that clients retry.
func (r Reply) Problem(status int, code string) (problem Problem) {
	r.t.Helper()
	if r.Status != status || r.Header.Get("Content-Type") != "application/problem+json" {
		r.t.Fatalf("got status %d and %s, want a problem of status %d: %.500s", r.Status, r.Header.Get("Content-Type"), status, r.Body)
	}
	if Decode(r.t, r.Body, &problem); problem.Code != code || problem.Detail == "" {
		r.t.Fatalf("got %s, want the code %s and a detail", r.Body, code)
	}
	if (status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable) && r.Header.Get("Retry-After") == "" {
		r.t.Fatalf("no Retry-After with %s", r.Body)
	}
	return problem
}

// Decode reads JSON, and keeps the digits of numbers that have no type.
func Decode(t *testing.T, text string, target any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(target); err != nil {
		t.Fatalf("%v in %.500s", err, text)
	}
}

// JSON encodes a value that a test has built.
func JSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
