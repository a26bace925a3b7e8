package intake

import (
	"context"
	"math/bits"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// A project may hold shareOfFree times the memory that it leaves free: three quarters of the
	// budget when it is alone, and never the last of it, however many projects flood.
	shareOfFree = 3
	// A request that holds more than smallRequestBytes leaves smallRequestRoom for those that do not.
	smallRequestBytes = 2 << 20
	smallRequestRoom  = 16 << 20
)

// budget bounds the memory of all requests in flight.
type budget struct {
	buffers bufferPool

	mu    sync.Mutex
	free  int
	held  map[event.ProjectID]int
	freed chan struct{} // closed by the next release; nil while nobody waits
}

func newBudget() *budget {
	return &budget{free: memoryBudgetBytes, held: map[event.ProjectID]int{}}
}

// tryTake takes size bytes if spare more could be taken after them. Otherwise it returns a channel
// that is closed when it is worth trying again.
func (b *budget) tryTake(project event.ProjectID, size, spare int) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if wanted := size + spare; b.held[project]+wanted <= shareOfFree*(b.free-wanted) {
		b.free -= size
		b.held[project] += size
		return nil
	}
	if b.freed == nil {
		b.freed = make(chan struct{})
	}
	return b.freed
}

func (b *budget) release(project event.ProjectID, size int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.free += size
	b.held[project] -= size
	if b.freed != nil {
		close(b.freed)
		b.freed = nil
	}
}

// lease is the memory of one request. It grows as the body arrives, so that a sender who
// announces much and sends little holds little.
type lease struct {
	budget  *budget
	ctx     context.Context
	project event.ProjectID
	held    int
	waited  time.Duration
	buffers []*[]byte
	// headOnly has each read stop at the end of its first buffer, and ignore what is wrong after its start.
	headOnly bool
}

func (l *lease) grow(size int) *Refusal {
	if l.held+size > maxRequestMemory {
		return errExpands
	}
	spare := 0
	if l.held+size > smallRequestBytes {
		spare = smallRequestRoom
	}
	for {
		freed := l.budget.tryTake(l.project, size, spare)
		if freed == nil {
			l.held += size
			return nil
		}
		if !l.wait(freed) {
			return errBusy
		}
	}
}

func (l *lease) shrink(size int) {
	l.held -= size
	l.budget.release(l.project, size)
}

func (l *lease) wait(freed <-chan struct{}) bool {
	start := time.Now()
	select {
	case <-freed:
		l.waited += time.Since(start)
		return l.waited < memoryWait
	case <-time.After(memoryWait - l.waited):
	case <-l.ctx.Done():
	}
	return false
}

// buffer returns an empty buffer that holds at least size bytes, until it is dropped or the lease ends.
func (l *lease) buffer(size int) (*[]byte, *Refusal) {
	size = bufferSize(size)
	if refusal := l.grow(size); refusal != nil {
		return nil, refusal
	}
	buffer := l.budget.buffers.get(size)
	l.buffers = append(l.buffers, buffer)
	return buffer, nil
}

func (l *lease) drop(buffer *[]byte) {
	for i, held := range l.buffers {
		if held == buffer {
			l.buffers[i] = nil
		}
	}
	l.shrink(cap(*buffer))
	l.budget.buffers.put(buffer)
}

func (l *lease) dropAll() {
	for _, buffer := range l.buffers {
		if buffer != nil {
			l.shrink(cap(*buffer))
			l.budget.buffers.put(buffer)
		}
	}
	l.buffers = l.buffers[:0]
}

func (l *lease) end() {
	l.dropAll()
	l.shrink(l.held)
}

// bufferPool keeps buffers by size, so that a small request never holds a large one.
type bufferPool [bits.UintSize]sync.Pool

// bufferSize rounds the size of a buffer that can be pooled up to a power of two.
func bufferSize(size int) int {
	const smallest = 4 << 10
	if size > maxPooledBytes {
		return size
	}
	return 1 << bits.Len(uint(max(size, smallest)-1))
}

func (p *bufferPool) get(size int) *[]byte {
	if size <= maxPooledBytes {
		if buffer, ok := p[bits.Len(uint(size))].Get().(*[]byte); ok {
			return buffer
		}
	}
	return new(make([]byte, 0, size))
}

func (p *bufferPool) put(buffer *[]byte) {
	if size := cap(*buffer); size <= maxPooledBytes {
		*buffer = (*buffer)[:0]
		p[bits.Len(uint(size))].Put(buffer)
	}
}
