package customers

import (
	"hash/fnv"
	"iter"
	"strconv"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// News of a batch that has not come in this time is taken to be lost, and every stream asks ClickHouse.
const newsPatience = 2 * time.Second

// news is of a batch that moved the stream's head From one id To another.
type news struct {
	From, To uint64
	Events   []event.StoredActivity
	// LeftOut are the customers who are shown events of the batch that are not among Events.
	LeftOut map[digest]bool
}

// digest names a customer to other nodes. Two that share one only cause some needless work.
type digest uint64

func digestOf(c control.Customer) digest {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(strconv.Itoa(int(c.Project)) + "\x00" + c.Environment + "\x00" + c.Name))
	return digest(hash.Sum64())
}

// watching returns those of some customers who have a channel.
func (h *hub) watching(among map[digest]bool) (watched []digest) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for c := range h.watchingLocked(among) {
		watched = append(watched, c.digest)
	}
	return watched
}

func (h *hub) watchingLocked(among map[digest]bool) iter.Seq[*channel] {
	return func(yield func(*channel) bool) {
		if len(among) == 0 {
			return
		}
		for _, c := range h.channels {
			if among[c.digest] && !yield(c) {
				return
			}
		}
	}
}

// await returns once the head has reached a stream id, or after newsPatience.
func (h *hub) await(streamID uint64) {
	for patience := time.After(newsPatience); ; {
		h.mu.Lock()
		reached, moved := h.head >= streamID, h.moved
		h.mu.Unlock()
		if reached {
			return
		}
		select {
		case <-moved:
		case <-patience:
			return
		}
	}
}

// skip moves the head over batches of which there was no news.
func (h *hub) skip(to uint64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.skipLocked(to)
}

func (h *hub) skipLocked(to uint64) {
	if to <= h.head {
		return
	}
	h.moveLocked(to)
	for _, c := range h.channels {
		c.skip(to)
	}
}

func (h *hub) moveLocked(to uint64) {
	close(h.moved)
	h.head, h.moved = to, make(chan struct{})
}

// skip has the channel's streams ask ClickHouse up to a stream id.
func (c *channel) skip(to uint64) {
	c.floor, c.held, c.bytes = to, nil, 0
	c.wake()
}
