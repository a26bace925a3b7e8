package sqlconsole

import (
	"slices"
	"sync"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// connection is that of an analyst who has logged in.
type connection struct {
	project event.ProjectID
	analyst control.TokenID
	hangUp  func()
}

type connections struct {
	mu   sync.Mutex
	open []*connection
}

// add returns how many the project then has.
func (c *connections) add(added *connection) (ofProject int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open = append(c.open, added)
	for _, open := range c.open {
		if open.project == added.project {
			ofProject++
		}
	}
	return ofProject
}

func (c *connections) remove(closed *connection) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open = slices.DeleteFunc(c.open, func(open *connection) bool { return open == closed })
}

// hangUpOn ends an analyst's queries, and frees the places that its idle connections hold.
func (c *connections) hangUpOn(analyst control.TokenID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, open := range c.open {
		if open.analyst == analyst {
			open.hangUp()
		}
	}
}
