package channels

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Enough that one slow request holds up no other alert, and few enough for a mail server's limit on connections.
const attemptsAtOnce = 3

// turns limits the attempts that are made of each destination at once. The zero value is ready.
type turns struct {
	mutex sync.Mutex
	lines map[string]*line
}

type line struct {
	*semaphore.Weighted
	length int // with those whose turn it is
}

func (t *turns) await(ctx context.Context, destination string) (release func(), _ error) {
	joined := t.resize(destination, +1)
	if err := joined.Acquire(ctx, 1); err != nil {
		t.resize(destination, -1)
		return nil, err
	}
	return func() {
		joined.Release(1)
		t.resize(destination, -1)
	}, nil
}

func (t *turns) resize(destination string, by int) *line {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.lines == nil {
		t.lines = map[string]*line{}
	}
	if t.lines[destination] == nil {
		t.lines[destination] = &line{Weighted: semaphore.NewWeighted(attemptsAtOnce)}
	}
	found := t.lines[destination]
	if found.length += by; found.length == 0 {
		delete(t.lines, destination)
	}
	return found
}
