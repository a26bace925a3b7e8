package demo

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/plimsoll/plimsoll/internal/clock"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// sender posts to the intake's handlers as any client would, only without a socket.
type sender struct {
	intake  http.Handler
	key     string
	project event.ProjectID
}

func (s sender) send(ctx context.Context, all telemetry, settings *control.ActivitySettings) error {
	if err := s.post(ctx, "/v1/logs", "application/x-protobuf", encodeLogs(all.lines)); err != nil {
		return err
	}
	if err := s.post(ctx, "/ingest/logs", "application/x-ndjson", encodeJSON(all.lines)); err != nil {
		return err
	}
	if err := s.post(ctx, "/v1/traces", "application/x-protobuf", encodeSpans(all.spans)); err != nil {
		return err
	}
	if err := s.post(ctx, "/v1/metrics", "application/x-protobuf", all.metrics); err != nil {
		return err
	}
	activity, err := encodeActivity(all.notices, settings)
	if err != nil {
		return err
	}
	if err := s.post(ctx, "/ingest/activity", "application/x-ndjson", activity); err != nil {
		return err
	}
	reports, err := envelopes(all.spans)
	for i := 0; i < len(reports) && err == nil; i++ {
		err = s.post(ctx, fmt.Sprintf("/api/%d/envelope/", s.project), "application/x-sentry-envelope", reports[i])
	}
	return err
}

// post tries again for as long as the intake asks it to. Once ctx has ended it still tries once, so
// that a shutdown leaves no hole.
func (s sender) post(ctx context.Context, path, mediaType string, body []byte) error {
	for len(body) > 0 {
		request, err := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodPost, path, bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", "Bearer "+s.key)
		request.Header.Set("Content-Type", mediaType)
		answer := &reply{header: http.Header{}, status: http.StatusOK}
		s.intake.ServeHTTP(answer, request)
		if answer.status == http.StatusOK {
			break
		}
		pause, err := time.ParseDuration(answer.header.Get("Retry-After") + "s")
		if err != nil && answer.status != http.StatusServiceUnavailable { // with which Sentry's routes name no time
			return fmt.Errorf("%s answered %d %s", path, answer.status, http.StatusText(answer.status))
		}
		if err := clock.Sleep(ctx, max(pause, time.Second)); err != nil {
			return err
		}
	}
	return nil
}

// reply is a ResponseWriter that drops the body. The project's intake counts say why anything was refused.
type reply struct {
	header http.Header
	status int
}

func (r *reply) Header() http.Header       { return r.header }
func (*reply) Write(b []byte) (int, error) { return len(b), nil }
func (r *reply) WriteHeader(status int)    { r.status = status }
