package api

import (
	"context"
	"net/http"
	"slices"
	"time"
)

const (
	// HeartbeatInterval is shorter than the idle timeouts of common proxies.
	HeartbeatInterval = 15 * time.Second
	// A caller that takes nothing for this long has gone.
	streamWriteTimeout = 30 * time.Second
)

// Impatient gives up on a caller that has stopped reading.
type Impatient struct{ http.ResponseWriter }

func (w Impatient) Write(p []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(streamWriteTimeout))
	return w.ResponseWriter.Write(p)
}

// BeginEvents sets the headers of a stream of server-sent events.
func BeginEvents(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
}

// StillAllowed reports whether the caller of a long-lived operation still has all the access that it began with.
// That to the bodies of LLM calls counts only if it reads them.
func (s *Server) StillAllowed(ctx context.Context, readsBodies bool) bool {
	began := AccessFrom(ctx)
	now, err := s.authorise(began.request, began.operation)
	return err == nil && covers(now.Services, began.Services) && (!readsBodies || covers(now.BodyServices, began.BodyServices))
}

// covers compares lists of services, of which nil is all.
func covers(now, began []string) bool {
	lost := func(service string) bool { return !slices.Contains(now, service) }
	return now == nil || began != nil && !slices.ContainsFunc(began, lost)
}
