package system

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Portal is Plimsoll as a product and its customers use it.
type Portal struct{ plimsollServer }

// NewPortal takes a server that is Plimsoll.
func NewPortal(server Server) *Portal { return &Portal{server.(plimsollServer)} }

// Timing is when a request was sent, and when its whole reply had come.
type Timing struct{ Asked, Answered time.Time }

// Time sends a request with a token, or with none as the admin, and decodes the reply into result unless that is nil.
// It waits out a rate limit, and times only the attempt that is answered.
func (p *Portal) Time(ctx context.Context, token, method, path, body string, result any) (timing Timing, err error) {
	header := http.Header{"Authorization": {"Bearer " + cmp.Or(token, p.token)}, "Content-Type": {"application/json"}}
	var reply []byte
	for {
		timing.Asked = time.Now()
		reply, err = p.do(ctx, method, path, header, []byte(body))
		if timing.Answered = time.Now(); !errors.Is(err, errOverloaded) || !strings.Contains(err.Error(), "rate_limited") {
			break
		}
		time.Sleep(retryDelay)
	}
	if err == nil && result != nil {
		err = json.Unmarshal(reply, result)
	}
	return timing, err
}

// Ask is Time without the timing.
func (p *Portal) Ask(ctx context.Context, token, method, path, body string, result any) error {
	_, err := p.Time(ctx, token, method, path, body, result)
	return err
}

// Mint returns a token for a customer.
func (p *Portal) Mint(ctx context.Context, customer, environment string) (string, error) {
	var minted struct{ Token string }
	err := p.Ask(ctx, "", http.MethodPost, "/api/v1/projects/1/customers/"+customer+"/tokens", fmt.Sprintf(`{"environment":%q,"ttl_seconds":86400}`, environment), &minted)
	return minted.Token, err
}

// RemoteWrite sends samples, whatever else the server was started to be sent.
func (p *Portal) RemoteWrite(ctx context.Context, body []byte) error {
	header := Format{Protocol: Metrics}.header()
	header.Set("Authorization", "Bearer "+p.ingestKey)
	_, err := p.do(ctx, http.MethodPost, "/prometheus/api/v1/write", header, body)
	return err
}

// Metric returns one of the server's own, named with its labels.
func (p *Portal) Metric(ctx context.Context, name string) (float64, error) {
	page, err := p.Fetch(ctx, "/metrics")
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(page), "\n"+name+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return strconv.ParseFloat(value, 64)
}

// AwaitLoaded returns once the spool is empty.
func (p *Portal) AwaitLoaded(ctx context.Context) error {
	for ; ; time.Sleep(retryDelay) {
		if pending, err := p.Metric(ctx, "plimsoll_spool_pending_bytes"); err != nil || pending == 0 {
			return err
		}
	}
}

// Stream is a customer's open stream of events.
type Stream struct {
	io.Closer
	LastID string
	lines  *bufio.Scanner
}

// Open returns once the server has greeted. lastID is empty unless it resumes.
func (p *Portal) Open(ctx context.Context, token, lastID string) (*Stream, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.endpoint.String()+"/customer/v1/events/stream", nil)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Last-Event-Id": {lastID}}
	response, err := p.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("a stream got %s", response.Status), response.Body.Close())
	}
	return &Stream{response.Body, lastID, bufio.NewScanner(response.Body)}, nil
}

// Next returns the id within the next event.
func (s *Stream) Next() (string, error) {
	for s.lines.Scan() {
		if id, found := strings.CutPrefix(s.lines.Text(), "id: "); found {
			s.LastID = id
		} else if data, found := strings.CutPrefix(s.lines.Text(), "data: "); found {
			var event struct{ ID string }
			err := json.Unmarshal([]byte(data), &event)
			return event.ID, err
		}
	}
	return "", errors.Join(io.ErrUnexpectedEOF, s.lines.Err())
}

// AwaitReadable returns once a read is answered, which each waits some seconds for while ClickHouse starts.
func (p *Portal) AwaitReadable(ctx context.Context, request string) error {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	for {
		if _, err := p.Fetch(ctx, request); !errors.Is(err, errOverloaded) {
			return err
		}
	}
}
