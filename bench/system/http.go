package system

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/plimsoll/plimsoll/bench/quiz"
)

const (
	// Far shorter than any Retry-After, so that no system sits idle while its senders wait.
	retryDelay      = 100 * time.Millisecond
	requestPatience = 5 * time.Minute
	idleConnections = 64
)

var errOverloaded = errors.New("overloaded")

// endpoint is a server's HTTP side.
type endpoint struct {
	client                 *http.Client
	address, sendPath      string
	sendHeader, readHeader http.Header
	format                 Format
}

func newEndpoint(sendPath string, format Format) (*endpoint, error) {
	address, err := freeAddress()
	return &endpoint{
		client:  &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: idleConnections, DisableCompression: true}},
		address: address, sendPath: sendPath, format: format,
		sendHeader: format.header(), readHeader: http.Header{},
	}, err
}

func (e *endpoint) String() string { return "http://" + e.address }

func (e *endpoint) Send(ctx context.Context, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	reply, err := e.do(ctx, http.MethodPost, e.sendPath, e.sendHeader, body)
	for errors.Is(err, errOverloaded) {
		time.Sleep(retryDelay)
		reply, err = e.do(ctx, http.MethodPost, e.sendPath, e.sendHeader, body)
	}
	if err != nil {
		return err
	}
	return e.format.checkReply(reply)
}

func (e *endpoint) Fetch(ctx context.Context, path string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	return e.do(ctx, http.MethodGet, path, e.readHeader, nil)
}

// answers returns a check that a path answers with success.
func (e *endpoint) answers(path string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := e.Fetch(ctx, path)
		return err
	}
}

func (e *endpoint) do(ctx context.Context, method, path string, header http.Header, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, e.String()+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	response, err := e.client.Do(request)
	if err != nil {
		return nil, err
	}
	reply, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	switch response.StatusCode {
	case http.StatusOK, http.StatusCreated, http.StatusNoContent:
		return reply, nil
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return nil, fmt.Errorf("%s %s: %w: %q", method, path, errOverloaded, reply)
	default:
		return nil, fmt.Errorf("%s %s: %s: %q", method, path, response.Status, reply)
	}
}

// httpServer is a system that is one command, fed and queried over HTTP.
type httpServer struct {
	*endpoint
	*process
}

func decodeJSONLines(reply []byte, renames map[string]string) ([]quiz.Record, error) {
	var records []quiz.Record
	for line := range bytes.Lines(reply) {
		var object map[string]any
		if err := json.Unmarshal(line, &object); err != nil {
			return nil, err
		}
		records = append(records, quiz.NewRecord(object, renames))
	}
	return records, nil
}
