package customers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

var errStreamEnded = errors.New("the stream's token has ended, or the server is stopping")

type streamRequest struct {
	LastEventID string `header:"Last-Event-ID" doc:"The last id that a stream gave. Without it the stream begins now."`
}

// stream sends one customer's events as server-sent events.
type stream struct {
	*Portal
	visitor      visitor
	subscription *subscription
	seal         seal
	w            http.ResponseWriter
	cursor       uint64 // the stream id up to which nothing is left to send
}

func (p *Portal) openStream(ctx context.Context, in *streamRequest) (*huma.StreamResponse, error) {
	v := visitorFrom(ctx)
	s := &stream{Portal: p, visitor: v, seal: p.keys.sealOf(v.customer)}
	last, resumes := s.seal.open(in.LastEventID)
	if !resumes && in.LastEventID != "" {
		return nil, api.NewProblem(http.StatusBadRequest, "invalid_request", "Last-Event-ID is not an id of this stream; connect without it, and read the activity again")
	}
	var err error
	if s.subscription, err = p.hub.subscribe(v.customer); err != nil {
		return nil, err
	}
	if s.cursor = s.subscription.start; resumes {
		s.cursor = p.resumeAt(ctx, last, s.cursor)
	}
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		defer func() { s.subscription.cancel(p.now()) }()
		_, s.w = humago.Unwrap(ctx)
		s.run(ctx.Context())
	}}, nil
}

// resumeAt returns last, unless that is beyond the stream, as after a restore. It may be beyond only this node's head.
func (p *Portal) resumeAt(ctx context.Context, last, head uint64) uint64 {
	if last <= head {
		return last
	}
	if portal, err := p.store.Portal(ctx); err == nil {
		return min(last, portal.StreamHead)
	}
	return last
}

func (s *stream) run(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, s.visitor.expires.Sub(s.now()))
	defer cancel()
	api.BeginEvents(s.w)
	heartbeat := time.Tick(api.HeartbeatInterval)
	for err := s.sendPlace("connected"); err == nil && s.sendNew(ctx) == nil; {
		select {
		case <-s.subscription.woken:
		case <-heartbeat:
			if err = s.sendNew(ctx); err == nil {
				err = s.sendPlace("heartbeat")
			}
		case <-ctx.Done():
			return
		case <-s.hub.closed:
			return
		}
	}
}

// sendPlace gives an id without an event, so that a quiet customer's reconnect is as recent as a busy one's.
func (s *stream) sendPlace(comment string) error {
	if _, err := fmt.Fprintf(api.Impatient{ResponseWriter: s.w}, ": %s\nid: %s\n\n", comment, s.seal.hide(s.cursor)); err != nil {
		return err
	}
	return http.NewResponseController(s.w).Flush()
}

// sendNew sends all that follows the cursor.
func (s *stream) sendNew(ctx context.Context) error {
	for s.mayGoOn() {
		held, upTo, inMemory := s.subscription.take(s.cursor)
		all := s.debug.isOn(s.visitor.customer, s.now())
		var err error
		switch {
		case !inMemory:
			err = s.sendStored(ctx, all, upTo)
		case len(held) > 0:
			err = s.sendHeld(held, all, upTo)
		default:
			s.cursor = max(s.cursor, upTo)
			return nil
		}
		if err != nil {
			return err
		}
	}
	return errStreamEnded
}

func (s *stream) mayGoOn() bool {
	select {
	case <-s.hub.closed:
		return false
	default:
		return s.isValid(s.visitor.pass)
	}
}

func (s *stream) sendHeld(held []*heldEvent, all bool, upTo uint64) error {
	events := make([]event.CustomerEvent, 0, len(held))
	for _, e := range held {
		if all || e.Notable() {
			events = append(events, s.reads.Show(&e.StoredActivity))
		}
	}
	return s.send(events, upTo)
}

// sendStored sends a page of what memory no longer has. It stops at upTo, since a later batch may be only partly stored.
func (s *stream) sendStored(ctx context.Context, all bool, upTo uint64) error {
	if err := s.visitor.allowance.await(ctx, s.now()); err != nil {
		return err
	}
	var (
		events []event.CustomerEvent
		more   bool
	)
	if err := s.visitor.allowance.inTurn(ctx, func() (err error) {
		var stretches []event.Stretch
		if stretches, upTo, err = s.stretches(ctx, s.cursor, upTo); err == nil && len(stretches) > 0 {
			events, more, err = s.reads.Since(ctx, s.visitor.viewer(), all, stretches)
		}
		return err
	}); err != nil {
		if _, expected := errors.AsType[*api.Problem](err); !expected && !errors.Is(err, control.ErrAway) && ctx.Err() == nil {
			slog.ErrorContext(ctx, "a customer's stream could not catch up", "project", s.visitor.customer.Project, "cause", err)
		}
		return err
	}
	if more {
		upTo = events[len(events)-1].StreamID
	}
	return s.send(events, upTo)
}

// send writes the events, and moves the cursor to upTo.
func (s *stream) send(events []event.CustomerEvent, upTo uint64) error {
	for _, e := range events {
		if !s.mayGoOn() {
			return errStreamEnded
		}
		data, err := json.Marshal(e)
		if err == nil {
			_, err = fmt.Fprintf(api.Impatient{ResponseWriter: s.w}, "id: %s\nevent: activity\ndata: %s\n\n", s.seal.hide(e.StreamID), data)
		}
		if err != nil {
			return err
		}
	}
	s.cursor = upTo
	return http.NewResponseController(s.w).Flush()
}
