package sourcemaps

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// About what an entry takes besides its strings and slices.
const entryBytes = 256

// cache keeps the values last used, within a number of bytes. It is safe for concurrent use.
type cache[Key comparable, Value any] struct {
	lock    sync.Mutex
	room    int
	entries *simplelru.LRU[Key, sized[Value]]
}

type sized[Value any] struct {
	value Value
	bytes int
}

func newCache[Key comparable, Value any](bytes int) *cache[Key, Value] {
	c := &cache[Key, Value]{room: bytes}
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ Key, gone sized[Value]) { c.room += gone.bytes }) // only a count below 1 fails
	return c
}

// get returns the value of key. If it has none, load gives it and its size, and other callers wait.
func (c *cache[Key, Value]) get(key Key, load func() (Value, int, error)) (Value, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if known, found := c.entries.Get(key); found {
		return known.value, nil
	}
	value, bytes, err := load()
	if err != nil {
		return value, err
	}
	c.entries.Add(key, sized[Value]{value, bytes + entryBytes})
	for c.room -= bytes + entryBytes; c.room < 0; {
		c.entries.RemoveOldest()
	}
	return value, nil
}
