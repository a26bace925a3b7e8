package channels

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/plimsoll/plimsoll/internal/outbound"
)

// Enough of a reply to quote, and to leave most connections ready for the next request.
const maxReplyBytes = 16 << 10

// hopelessError is a failure that no later attempt at the same notice would mend.
type hopelessError struct{ error }

// busyError is a receiver's wish to be left alone for a while.
type busyError struct {
	error
	wait time.Duration
}

// post sends JSON. Its errors do not quote the address, but may quote the reply.
func (c *Channels) post(ctx context.Context, address string, header http.Header, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return hopelessError{withoutAddress(err)}
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"Plimsoll"}}
	for name, values := range header {
		request.Header[name] = values
	}
	response, err := c.client.Do(request)
	if err != nil {
		return withoutAddress(err)
	}
	defer func() { _ = response.Body.Close() }()
	reply, _ := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes)) // the status has said all that counts
	return judge(response, bytes.TrimSpace(reply))
}

func judge(response *http.Response, reply []byte) error {
	status := response.StatusCode
	refusal := fmt.Errorf("the receiver answered %d %s", status, http.StatusText(status))
	if len(reply) > 0 {
		refusal = fmt.Errorf("%w: %s", refusal, reply)
	}
	switch {
	case status/100 == 2:
		return nil
	case status/100 == 3:
		return fmt.Errorf("the receiver answered %d, and redirects are not followed; give the address that it leads to", status)
	// These refuse the notice itself. Any other may be a receiver in the middle of a deployment, or a channel that someone can mend.
	case status == http.StatusBadRequest, status == http.StatusRequestEntityTooLarge, status == http.StatusUnprocessableEntity:
		return hopelessError{refusal}
	case status == http.StatusTooManyRequests || response.Header.Get("Retry-After") != "":
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // what is too large comes out as the largest
		return busyError{refusal, min(max(time.Duration(seconds)*time.Second, time.Second), longestPause)}
	}
	return refusal
}

func withoutAddress(err error) error {
	if blocked, ok := errors.AsType[*outbound.BlockedError](err); ok {
		return blocked
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
