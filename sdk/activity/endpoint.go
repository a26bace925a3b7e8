package activity

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	requestTimeout = 30 * time.Second
	maxReplyBytes  = 2 << 20 // past the longest list of refusals
)

var errForeignReply = errors.New("the reply is not Plimsoll's; check the URL")

// StatusError is a reply that is not a success.
type StatusError struct {
	Code   int
	Detail string // Plimsoll's own words, if it was Plimsoll that answered

	retryAfter time.Duration
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("status %d: %s", e.Code, cmp.Or(e.Detail, http.StatusText(e.Code)))
}

// endpoint is a Plimsoll server, and a credential for it.
type endpoint struct {
	url, credential string
	client          *http.Client
}

func newEndpoint(address, credential string, client *http.Client) (endpoint, error) {
	address, credential = strings.TrimRight(strings.TrimSpace(address), "/"), strings.TrimSpace(credential)
	if u, err := url.Parse(address); err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
		return endpoint{}, errors.New("activity: the URL must be Plimsoll's, such as http://127.0.0.1:4318")
	}
	if credential == "" || strings.ContainsFunc(credential, unicode.IsControl) {
		return endpoint{}, errors.New("activity: the key or credential is missing, or is not one line")
	}
	return endpoint{address, credential, cmp.Or(client, http.DefaultClient)}, nil
}

// post decodes the JSON of a success into answer.
func (e endpoint) post(ctx context.Context, path, contentType string, body []byte, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+e.credential)
	request.Header.Set("Content-Type", contentType)
	response, err := e.client.Do(request)
	if err != nil {
		return err
	}
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return err
	}
	if response.StatusCode/100 != 2 {
		var problem struct{ Detail string }
		_ = json.Unmarshal(reply, &problem) // a proxy's page has none
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
		return &StatusError{response.StatusCode, problem.Detail, time.Duration(seconds) * time.Second}
	}
	if json.Unmarshal(reply, answer) != nil {
		return errForeignReply
	}
	return nil
}
