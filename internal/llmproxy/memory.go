package llmproxy

import (
	"errors"
	"io"
	"math/bits"
	"sync"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// Above the 100 MB that the most generous provider takes.
	maxRequestBytes = 128 << 20
	// For the requests of all calls in flight: a few of the largest, or thousands of long prompts.
	maxHeldBytes = 1 << 30

	// Buffers of up to this size are reused, so that long prompts cause no collections.
	pooledBits = 21
	// Beyond this a buffer grows as its bytes arrive, so that a stalled sender holds little.
	firstBufferBytes = 1 << pooledBits
	bufferGrowth     = 4
)

var (
	errTooLarge = errors.New("the request is too large")
	errNoMemory = errors.New("too many bytes of requests are in flight")
)

// quota bounds the bytes that are held for one purpose. No project may have more than three quarters of them.
type quota struct {
	mutex       sync.Mutex
	limit, held int
	byProject   map[event.ProjectID]int
}

func newQuota(limit int) *quota { return &quota{limit: limit, byProject: map[event.ProjectID]int{}} }

func (q *quota) take(project event.ProjectID, bytes int) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.held+bytes > q.limit || q.byProject[project]+bytes > q.limit/4*3 {
		return false
	}
	q.held += bytes
	q.byProject[project] += bytes
	return true
}

func (q *quota) give(project event.ProjectID, bytes int) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.held -= bytes
	q.byProject[project] -= bytes
}

// memory bounds and reuses the buffers of requests.
type memory struct {
	*quota
	pools [pooledBits + 1]sync.Pool // by the power of two of their size
}

// lease is the memory of one call.
type lease struct {
	memory  *memory
	project event.ProjectID
	bytes   int
	pooled  []*[]byte
}

func (l *lease) charge(bytes int) error {
	if !l.memory.take(l.project, bytes) {
		return errNoMemory
	}
	l.bytes += bytes
	return nil
}

func (l *lease) refund(bytes int) {
	l.memory.give(l.project, bytes)
	l.bytes -= bytes
}

// buffer returns an empty one with room for at least size bytes.
func (l *lease) buffer(size int) ([]byte, error) {
	power := bits.Len(uint(size - 1))
	if power > pooledBits {
		if err := l.charge(size); err != nil {
			return nil, err
		}
		return make([]byte, 0, size), nil
	}
	if err := l.charge(1 << power); err != nil {
		return nil, err
	}
	buffer, found := l.memory.pools[power].Get().(*[]byte)
	if !found {
		buffer = new(make([]byte, 0, 1<<power))
	}
	l.pooled = append(l.pooled, buffer)
	return *buffer, nil
}

// readAll takes the length of source, or -1 and a guess.
func (l *lease) readAll(source io.Reader, length int64, guess int) ([]byte, error) {
	if length > maxRequestBytes {
		return nil, errTooLarge
	}
	most := maxRequestBytes + 1 // the spare byte is for the read that finds the end
	if length >= 0 {
		most, guess = int(length)+1, int(length)+1
	}
	body, err := l.buffer(min(guess, firstBufferBytes))
	for err == nil {
		var n int
		n, err = source.Read(body[len(body):cap(body)])
		if body = body[:len(body)+n]; len(body) >= most {
			return nil, errTooLarge
		}
		if err == nil && len(body) == cap(body) {
			body, err = l.grow(body, min(len(body)*bufferGrowth, most))
		}
	}
	if errors.Is(err, io.EOF) {
		return body, nil
	}
	return nil, err
}

func (l *lease) grow(full []byte, size int) ([]byte, error) {
	larger, err := l.buffer(size)
	if err != nil {
		return nil, err
	}
	if cap(full) > 1<<pooledBits {
		l.refund(cap(full))
	}
	return append(larger, full...), nil
}

// abandon keeps the buffers from being reused, because something may still read them.
func (l *lease) abandon() { l.pooled = nil }

// end gives everything back. It may be called again.
func (l *lease) end() {
	if l.bytes == 0 {
		return
	}
	for _, buffer := range l.pooled {
		l.memory.pools[bits.Len(uint(cap(*buffer)-1))].Put(buffer)
	}
	l.pooled = nil
	l.refund(l.bytes)
}
