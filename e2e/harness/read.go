package harness

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Row is a log as the API shows it.
type Row struct {
	Time                                 time.Time
	Service, Environment, Level, Message string
	TraceID                              string `json:"trace_id"`
	SpanID                               string `json:"span_id"`
	Attributes, Resource, Scope          Fields
	SeverityNumber                       int    `json:"severity_number"`
	SeverityText                         string `json:"severity_text"`
}

// Bucket is a row of statistics that are whole numbers.
type Bucket struct {
	Time   time.Time
	Group  Fields
	Values map[string]int
}

// Get reads one of the project's routes. Here and below, parameters are written name=value, unescaped.
func (p *Project) Get(route string, parameters ...string) Reply {
	p.t.Helper()
	return p.Call(http.MethodGet, route+queryString(parameters), "")
}

func queryString(parameters []string) string {
	values := url.Values{}
	for _, parameter := range parameters {
		name, value, _ := strings.Cut(parameter, "=")
		values.Set(name, value)
	}
	return "?" + values.Encode()
}

// Rows returns the rows of every page, by default oldest first.
func (p *Project) Rows(parameters ...string) []Row {
	p.t.Helper()
	return everyPage[Row](p, "/logs", parameters)
}

func (p *Project) records() string { return cmp.Or(p.signal, "/logs") }

func everyPage[T any](p *Project, route string, parameters []string) (rows []T) {
	p.t.Helper()
	for cursor := ""; ; {
		var page struct {
			Rows []T
			Next string `json:"next_cursor"`
		}
		p.Get(route, slices.Concat([]string{"sort=time", "limit=10000", "cursor=" + cursor}, parameters)...).Into(&page)
		if rows, cursor = append(rows, page.Rows...), page.Next; cursor == "" {
			return rows
		}
	}
}

// Messages returns the messages of Rows.
func (p *Project) Messages(parameters ...string) (messages []string) {
	p.t.Helper()
	for _, row := range p.Rows(parameters...) {
		messages = append(messages, row.Message)
	}
	return messages
}

// Stats expects an answer that is whole and exact.
func (p *Project) Stats(parameters ...string) []Bucket {
	p.t.Helper()
	var stats struct {
		Rows        []Bucket
		Truncated   bool
		Approximate []string
	}
	p.Get(p.records()+"/stats", append([]string{"limit=10000"}, parameters...)...).Into(&stats)
	if stats.Truncated || len(stats.Approximate) > 0 {
		p.t.Fatalf("statistics of %q: truncated %t, approximate %v", parameters, stats.Truncated, stats.Approximate)
	}
	return stats.Rows
}

// Count adds up the counts of Stats.
func (p *Project) Count(parameters ...string) (total int) {
	p.t.Helper()
	for _, bucket := range p.Stats(parameters...) {
		total += bucket.Values["count"]
	}
	return total
}

// Loaded reports whether the server says that all that it has acknowledged is searchable.
func (p *Project) Loaded() bool {
	p.t.Helper()
	uncompressed := map[string]string{"Accept-Encoding": "identity"} // since it is asked for so often
	return strings.Contains(p.Do(Request{Method: http.MethodGet, Path: "/metrics", Header: uncompressed}).OK().Body, "\nplimsoll_spool_pending_bytes 0\n")
}

// WaitReadable returns once the server has a ClickHouse that answers.
func (p *Project) WaitReadable() {
	p.t.Helper()
	Wait(p.t, "a read to succeed", func() bool {
		reply := p.Get("/logs/stats", "from=now", "to=now")
		return reply.Status != http.StatusServiceUnavailable && reply.OK().Status == http.StatusOK
	})
}

// WaitLoaded returns once all that was acknowledged can be read.
func (p *Project) WaitLoaded() {
	p.t.Helper()
	Wait(p.t, "the spool to empty", p.Loaded)
	p.WaitReadable()
}

// WaitRows expects exactly so many rows once the spool is empty.
func (p *Project) WaitRows(want int) {
	p.t.Helper()
	p.WaitLoaded()
	if got := p.Count(); got != want {
		p.t.Fatalf("project %d has %d rows, want %d", p.ID, got, want)
	}
}
