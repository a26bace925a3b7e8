package harness

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// Project is one project of a server, as the holder of its Key and Token sees it.
type Project struct {
	ID         int
	Key, Token string

	t      *testing.T
	server *server
	signal string // the route of the records that it counts and tails; by default the logs'
}

// Fields is a JSON object.
type Fields = map[string]any

// Credential is a key or token that was just made.
type Credential struct {
	ID         int
	Key, Token string
}

// NewProject makes another project on the same server. Its Token is the organisation's admin.
func (p *Project) NewProject(name string) *Project {
	p.t.Helper()
	var created struct{ ID int }
	p.Do(Request{Method: http.MethodPost, Path: "/api/v1/projects", Secret: p.server.token, Body: JSON(Fields{"name": name})}).Into(&created)
	other := &Project{t: p.t, server: p.server, ID: created.ID, Token: p.server.token}
	other.Key = other.Create("/keys", Fields{"name": name}).Key
	return other
}

// In returns the project for use in a subtest.
func (p *Project) In(t *testing.T) *Project {
	view := *p
	view.t = t
	return &view
}

// As returns the project as another token sees it.
func (p *Project) As(token string) *Project {
	view := *p
	view.Token = token
	return &view
}

// URL returns the server's HTTP address.
func (p *Project) URL() string { return p.server.addresses.Load().url }

// GRPC returns the server's gRPC address.
func (p *Project) GRPC() string { return p.server.addresses.Load().grpc }

// Path returns the path of one of the project's routes.
func (p *Project) Path(route string) string { return fmt.Sprintf("/api/v1/projects/%d%s", p.ID, route) }

// Call calls one of the project's routes with its token.
func (p *Project) Call(method, route, body string) Reply {
	p.t.Helper()
	return p.Do(Request{Method: method, Path: p.Path(route), Secret: p.Token, Body: body})
}

// Create makes a key or a token.
func (p *Project) Create(route string, body Fields) (created Credential) {
	p.t.Helper()
	p.Call(http.MethodPost, route, JSON(body)).Into(&created)
	return created
}

// Set changes the project's retention or limits.
func (p *Project) Set(route string, settings Fields) {
	p.t.Helper()
	p.Call(http.MethodPut, route, JSON(settings)).OK()
}

// Ingestion is the request that sends lines to /ingest/logs.
func (p *Project) Ingestion(lines ...string) Request {
	return Request{Method: http.MethodPost, Path: "/ingest/logs", Secret: p.Key, Body: strings.Join(lines, "\n")}
}

// Receipt is the reply of /ingest/logs.
type Receipt struct {
	Accepted, Refused int
	Errors            []struct {
		Line           int
		Reason, Detail string
	}
}

// Offer sends lines of which some may be refused.
func (p *Project) Offer(lines ...string) (receipt Receipt) {
	p.t.Helper()
	p.Do(p.Ingestion(lines...)).Into(&receipt)
	return receipt
}

// Send expects every line to be acknowledged.
func (p *Project) Send(lines ...string) {
	p.t.Helper()
	if receipt := p.Offer(lines...); receipt.Accepted != len(lines) || receipt.Refused != 0 {
		p.t.Fatalf("sent %d lines and got %+v", len(lines), receipt)
	}
}

// SendOTLP expects every record of an OTLP/JSON request to be acknowledged.
func (p *Project) SendOTLP(body string) {
	p.t.Helper()
	reply := p.Do(Request{Method: http.MethodPost, Path: "/v1/logs", Secret: p.Key, Body: body}).OK()
	if strings.Contains(reply.Body, "rejectedLogRecords") {
		p.t.Fatalf("records were refused: %s", reply.Body)
	}
}

// Refused returns how many records the project's owner is told were refused for a reason.
func (p *Project) Refused(reason string) (records int) {
	p.t.Helper()
	var counts struct {
		Rows []struct {
			Reason  string
			Records int
		}
	}
	p.Get("/intake").Into(&counts)
	for _, count := range counts.Rows {
		if count.Reason == reason {
			records += count.Records
		}
	}
	return records
}

// Status returns the status of a path that needs no token.
func (p *Project) Status(path string) int {
	p.t.Helper()
	return p.Do(Request{Method: http.MethodGet, Path: path}).Status
}

// CLI starts a client verb on this project.
func (p *Project) CLI(args ...string) *Process {
	p.t.Helper()
	return p.server.suite.Run(p.t, []string{"PLIMSOLL_URL=" + p.URL(), "PLIMSOLL_TOKEN=" + p.Token, fmt.Sprint("PLIMSOLL_PROJECT=", p.ID)}, args...)
}
