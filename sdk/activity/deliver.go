package activity

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"time"
)

// The pause before a retry doubles from the first to the longest.
const (
	firstPause   = 250 * time.Millisecond
	longestPause = 30 * time.Second
)

// receipt is the reply of /ingest/activity.
type receipt struct {
	Accepted, Refused int
	Errors            []struct{ Detail string }
}

// deliver settles batch, which is the start of the queue, unless ctx ends first.
func (e *Emitter) deliver(ctx context.Context, batch [][]byte) {
	answer, err := e.sendUntilAnswered(ctx, bytes.Join(batch, nil))
	var status *StatusError
	switch {
	case err != nil && ctx.Err() != nil:
		return
	case errors.As(err, &status) && status.Code == http.StatusRequestEntityTooLarge && len(batch) > 1:
		e.deliver(ctx, batch[:len(batch)/2])
		e.deliver(ctx, batch[len(batch)/2:])
		return
	case err != nil:
	case answer.Accepted+answer.Refused != len(batch):
		answer, err = receipt{}, errForeignReply
	case len(answer.Errors) > 0:
		err = errors.New(answer.Errors[0].Detail)
	}
	e.settle(len(batch), answer.Accepted)
	if err != nil {
		e.config.Logger.Warn("activity events were refused", "events", len(batch)-answer.Accepted, "cause", err)
	}
}

// sendUntilAnswered sends the same bytes each time, so events that were stored without a reply count once.
func (e *Emitter) sendUntilAnswered(ctx context.Context, body []byte) (receipt, error) {
	closing := e.closing
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		var answer receipt
		err := e.endpoint.post(ctx, "/ingest/activity", "application/x-ndjson", body, &answer)
		asked, passing := retryAfter(err)
		if !passing || ctx.Err() != nil {
			return answer, err
		}
		e.config.Logger.Warn("activity events will be sent again", "cause", err)
		e.logLosses()
		select {
		case <-time.After(max(min(asked, longestPause), pause/2+rand.N(pause/2))):
		case <-closing: // its deadline may be nearer than the end of the pause
			closing, pause = nil, firstPause
		case <-ctx.Done():
			return answer, err
		}
	}
}

// retryAfter reports whether the same request may succeed later, and how long the server asked to wait.
func retryAfter(err error) (_ time.Duration, passing bool) {
	var status *StatusError
	if errors.As(err, &status) {
		return status.retryAfter, status.Code >= 500 || status.Code == http.StatusTooManyRequests || status.Code == http.StatusRequestTimeout
	}
	return 0, err != nil && !errors.Is(err, errForeignReply)
}
