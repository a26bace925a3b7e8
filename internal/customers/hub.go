package customers

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"sort"
	"sync"
	"time"
	"unsafe"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/limits"
)

const (
	// Each is a browser's tab, and a customer may be a company.
	maxStreamsOfCustomer = 100
	// One project cannot take them all.
	maxStreamsOfProject, maxStreams = 20_000, 40_000
	// Events are held this long, and a channel this long after its last stream, for those who reconnect.
	holdFor = 5 * time.Minute
	// Of all customers together.
	maxHeldBytes = 32 << 20
	// A stream takes this many at a time, which is all that a slow reader can keep from being freed.
	eventsPerTake = 32
)

// hub holds the latest events of the customers who are watching. A stream has no queue, only a place among them.
type hub struct {
	closed chan struct{}
	meter  *limits.Meter // of the streams of each project and customer

	mu       sync.Mutex
	head     uint64        // the stream id up to which ClickHouse has every event
	moved    chan struct{} // closed when head next does
	channels map[control.Customer]*channel
	streams  int
}

// channel is one customer's.
type channel struct {
	digest digest
	floor  uint64 // held has all that the customer is shown above this stream id
	held   []*heldEvent
	bytes  int

	wakers    map[chan struct{}]struct{} // one for each stream
	idleSince time.Time
}

// heldEvent is never changed. It is kept as stored, so that it is shown by the settings of when it is sent.
type heldEvent struct {
	event.StoredActivity
	bytes int
	since time.Time
}

func newHub(head uint64, meter *limits.Meter) *hub {
	return &hub{closed: make(chan struct{}), moved: make(chan struct{}), meter: meter, head: head, channels: map[control.Customer]*channel{}}
}

// subscription is a stream's part in the hub.
type subscription struct {
	hub      *hub
	customer control.Customer
	channel  *channel
	woken    chan struct{}
	start    uint64 // the hub's head when it began
}

func (h *hub) subscribe(customer control.Customer) (*subscription, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	ofProject, ofCustomer := streamKeys(customer)
	if h.streams >= maxStreams || !h.meter.TryHold(ofProject, maxStreamsOfProject) {
		return nil, api.TryLater(http.StatusServiceUnavailable, "unavailable", "no more streams can be opened just now", api.HeartbeatInterval)
	}
	if !h.meter.TryHold(ofCustomer, maxStreamsOfCustomer) {
		h.meter.Release(ofProject)
		detail := fmt.Sprintf("a customer may have %d streams open", maxStreamsOfCustomer)
		return nil, api.TryLater(http.StatusTooManyRequests, "too_many_streams", detail, api.HeartbeatInterval)
	}
	c := h.channels[customer]
	if c == nil {
		c = &channel{digest: digestOf(customer), floor: h.head, wakers: map[chan struct{}]struct{}{}}
		h.channels[customer] = c
	}
	s := &subscription{h, customer, c, make(chan struct{}, 1), h.head}
	c.wakers[s.woken] = struct{}{}
	h.streams++
	return s, nil
}

func streamKeys(c control.Customer) (ofProject, ofCustomer limits.Key) {
	return limits.Key{Project: c.Project}, limits.Key{Project: c.Project, Name: fmt.Sprintf("%q %q", c.Environment, c.Name)}
}

func (s *subscription) cancel(now time.Time) {
	h := s.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(s.channel.wakers, s.woken)
	h.streams--
	ofProject, ofCustomer := streamKeys(s.customer)
	h.meter.Release(ofProject)
	h.meter.Release(ofCustomer)
	s.channel.idleSince = now
	if len(s.channel.wakers) == 0 && len(h.channels) > 2*maxStreams {
		delete(h.channels, s.customer)
	}
}

// take returns the next events after a stream id, and the id up to which they are all that there is.
// If memory does not reach back that far, it returns the id up to which ClickHouse must be asked.
func (s *subscription) take(after uint64) (events []*heldEvent, upTo uint64, inMemory bool) {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	c := s.channel
	if after < c.floor {
		return nil, c.floor, false
	}
	events = c.held[sort.Search(len(c.held), func(i int) bool { return c.held[i].StreamID > after }):]
	if len(events) <= eventsPerTake {
		return slices.Clone(events), s.hub.head, true
	}
	return slices.Clone(events[:eventsPerTake]), events[eventsPerTake-1].StreamID, true
}

// publish copies the events that someone is watching for. It first waits a little for any batch that comes before.
func (h *hub) publish(n news, now time.Time, debug *debugModes) {
	h.await(n.From)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.skipLocked(n.From); n.To <= h.head {
		return
	}
	events := after(n.Events, h.head)
	h.moveLocked(n.To)
	seesAll := map[*channel]bool{}
	for i := range events {
		e := &events[i]
		c := h.channels[control.Customer{Project: e.Project, Environment: e.Environment, Name: string(e.Customer)}] // spelled out, it allocates nothing
		if c == nil {
			continue
		}
		all, known := seesAll[c]
		if !known {
			all = debug.isOn(customerOf(e), now)
			seesAll[c] = all
		}
		if all || e.Notable() {
			held := hold(e, now)
			c.held, c.bytes = append(c.held, held), c.bytes+held.bytes
		}
	}
	for c := range seesAll {
		if len(c.held) > 0 && c.held[len(c.held)-1].StreamID >= events[0].StreamID {
			c.wake()
		}
	}
	for c := range h.watchingLocked(n.LeftOut) {
		c.skip(n.To)
	}
	h.trimLocked()
}

// hold copies what a customer may be shown of an event, and no more.
func hold(e *event.StoredActivity, now time.Time) *heldEvent {
	held := &heldEvent{StoredActivity: event.StoredActivity{Activity: e.Activity, Project: e.Project, StreamID: e.StreamID}, since: now}
	held.Customer, held.TraceID, held.Stages = nil, [16]byte{}, slices.Clone(e.Stages)
	held.bytes = int(unsafe.Sizeof(*held)) + len(held.Stages)*int(unsafe.Sizeof(event.Stage{}))
	own := func(text *[]byte) {
		*text = bytes.Clone(*text)
		held.bytes += cap(*text)
	}
	for _, text := range []*[]byte{&held.ID, &held.Type, &held.Category, &held.Message, &held.CorrelationID, (*[]byte)(&held.Context)} {
		own(text)
	}
	for i := range held.Stages {
		own(&held.Stages[i].Name)
	}
	return held
}

// trimLocked cuts down the largest channels when all hold too much, so that one customer's flood costs only its own.
func (h *hub) trimLocked() {
	var total, holding int
	for _, c := range h.channels {
		total, holding = total+c.bytes, holding+min(len(c.held), 1)
	}
	if total <= maxHeldBytes {
		return
	}
	for _, c := range h.channels {
		c.dropWhile(func(*heldEvent) bool { return c.bytes > maxHeldBytes/holding })
	}
}

// forget lets go of what has been held for long enough.
func (h *hub) forget(now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for customer, c := range h.channels {
		c.dropWhile(func(oldest *heldEvent) bool { return now.Sub(oldest.since) > holdFor })
		if len(c.wakers) == 0 && now.Sub(c.idleSince) > holdFor {
			delete(h.channels, customer)
		}
	}
}

// wakeAll has the streams look at their tokens again.
func (h *hub) wakeAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, c := range h.channels {
		c.wake()
	}
}

func (c *channel) dropWhile(unwanted func(oldest *heldEvent) bool) {
	dropped := 0
	for ; dropped < len(c.held) && unwanted(c.held[dropped]); dropped++ {
		c.floor, c.bytes = c.held[dropped].StreamID, c.bytes-c.held[dropped].bytes
	}
	if dropped > 0 {
		c.held = append([]*heldEvent(nil), c.held[dropped:]...)
	}
}

func (c *channel) wake() {
	for waker := range c.wakers {
		select {
		case waker <- struct{}{}:
		default:
		}
	}
}
