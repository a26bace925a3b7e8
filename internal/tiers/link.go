package tiers

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	checkTimeout = 5 * time.Second
	// A bucket that is away is asked this often.
	recheckInterval = 2 * time.Second
	// A write or a delete relies on a check of at most this age.
	checkLife = 2 * time.Second
)

// link knows whether the bucket answers and is ours. It asks only when there is a reason, so an idle server sends next to nothing.
type link struct {
	ask     func(context.Context) error
	changed func(error)   // hears of each answer
	doubts  chan struct{} // asks run for a check
	known   chan struct{} // closed after the first

	asking sync.Mutex
	asked  time.Time

	mu      sync.Mutex
	failure error
	up      context.Context // ends when the bucket is found to be away
	cut     context.CancelCauseFunc
}

func newLink(ask func(context.Context) error, changed func(error)) *link {
	l := &link{ask: ask, changed: changed, doubts: make(chan struct{}, 1), known: make(chan struct{})}
	l.up, l.cut = context.WithCancelCause(context.Background())
	return l
}

func (l *link) run(ctx context.Context) {
	failure := l.check(ctx, 0)
	close(l.known)
	for {
		next := time.Hour
		if isAway(failure) || errors.Is(failure, errReadOnly) {
			next = recheckInterval
		}
		select {
		case <-time.After(next):
		case <-l.doubts:
		case <-ctx.Done():
			return
		}
		failure = l.check(ctx, 0)
	}
}

// isAway is false of a bucket that can still be read.
func isAway(failure error) bool {
	_, taken := errors.AsType[takenError](failure)
	return failure != nil && !taken && !errors.Is(failure, errReadOnly)
}

func (l *link) doubt() { poke(l.doubts) }

func poke(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// check asks the bucket, unless it was asked within maxAge. A caller that leaves does not make it look away.
func (l *link) check(ctx context.Context, maxAge time.Duration) error {
	since := time.Now().Add(-maxAge)
	l.asking.Lock()
	defer l.asking.Unlock()
	if l.asked.After(since) {
		return l.state()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkTimeout)
	defer cancel()
	failure := l.ask(ctx)
	l.asked = time.Now()

	l.mu.Lock()
	if l.failure = failure; isAway(failure) {
		if l.up.Err() == nil {
			l.doubt() // so that run goes on asking
		}
		l.cut(failure)
	} else if l.up.Err() != nil {
		l.up, l.cut = context.WithCancelCause(context.Background())
	}
	l.mu.Unlock()
	l.changed(failure)
	return failure
}

func (l *link) state() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failure
}

// use runs work unless the bucket is away, and cuts it short if that turns out to be so. Work that lasts is a reason to ask.
func (l *link) use(ctx context.Context, work func(context.Context) error) error {
	select {
	case <-l.known:
	case <-ctx.Done():
		return ctx.Err()
	}
	l.mu.Lock()
	up := l.up
	l.mu.Unlock()
	if up.Err() != nil {
		return context.Cause(up)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		for tick := time.Tick(recheckInterval); ; {
			select {
			case <-tick:
				l.doubt()
			case <-up.Done():
				cancel()
				return
			case <-ctx.Done():
				return
			}
		}
	}()
	return work(ctx)
}

// change is use for work that writes or deletes, which only the owner may do.
func (l *link) change(ctx context.Context, work func(context.Context) error) error {
	return l.use(ctx, func(ctx context.Context) error {
		if err := l.check(ctx, checkLife); err != nil {
			return err
		}
		return work(ctx)
	})
}
