package spool

import (
	"context"
	"log/slog"
	"time"
)

const (
	firstRetryDelay = 50 * time.Millisecond
	lastRetryDelay  = 5 * time.Second
	// A lasting failure is logged this often, with its latest cause.
	reminderInterval = 30 * time.Second
)

// Retry paces the attempts at something that holds up the spool. The zero value is ready.
type Retry struct {
	delay  time.Duration
	logged time.Time
}

// Wait logs a failure, unless it has just logged one, and pauses for longer each time.
func (r *Retry) Wait(ctx context.Context, log *slog.Logger, message string, cause error) {
	if time.Since(r.logged) > reminderInterval {
		log.Warn(message, "cause", cause)
		r.logged = time.Now()
	}
	r.delay = min(max(2*r.delay, firstRetryDelay), lastRetryDelay)
	select {
	case <-time.After(r.delay):
	case <-ctx.Done():
	}
}
