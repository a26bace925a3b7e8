package channels

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"time"
)

// Heartbeat is the settings of the requests whose absence tells another system that alerts would go unnoticed.
// The operator chose the address, so the outbound guard does not apply.
type Heartbeat struct {
	URL   string        `help:"An address to GET while alerts are being evaluated, so that another system notices when they are not." placeholder:"URL"`
	Every time.Duration `help:"How often the heartbeat is sent." default:"1m" placeholder:"DURATION"`
}

// Check refuses settings that could not work. It does not quote the address, which is a secret.
func (h Heartbeat) Check() error {
	if h.URL == "" {
		return nil
	}
	if address, err := url.Parse(h.URL); err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return errors.New("--heartbeat-url must begin with https:// or http:// and name a host")
	}
	if h.Every <= 0 {
		return errors.New("--heartbeat-every must be positive")
	}
	return nil
}

// Run beats until ctx ends, but only while health returns no error.
func (h Heartbeat) Run(ctx context.Context, health func(context.Context) error) {
	if h.URL == "" {
		return
	}
	for wasWell := true; ; {
		next := time.Now().Add(h.Every)
		err := h.beat(ctx, health)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && wasWell:
			slog.WarnContext(ctx, "the heartbeat has stopped", "cause", err)
		case err == nil && !wasWell:
			slog.InfoContext(ctx, "the heartbeat has resumed")
		}
		if wasWell = err == nil; !wasWell { // one lost request should wake nobody
			next = time.Now().Add(min(h.Every, 10*time.Second))
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(next)):
		}
	}
}

func (h Heartbeat) beat(ctx context.Context, health func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	if err := health(ctx); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, h.URL, nil)
	if err != nil {
		return withoutAddress(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return withoutAddress(err)
	}
	if response.StatusCode/100 != 2 {
		err = fmt.Errorf("--heartbeat-url answered %s", response.Status)
	}
	return errors.Join(err, response.Body.Close())
}
