package spool

import (
	"errors"
	"testing"

	"github.com/plimsoll/plimsoll/internal/event"
)

func openWithCalls(dir string) *Spool {
	c := config(dir)
	c.MaxBytes, c.Signals = 1<<20, []event.Signal{event.Logs, event.Calls, event.Bodies}
	return must(Open(c))
}

// weighing returns an entry with a frame of this weight for each signal.
func weighing(size int64, project event.ProjectID, signals ...event.Signal) Entry {
	e := Entry{Project: project, SharePercent: 50}
	for _, signal := range signals {
		e.Frames = append(e.Frames, Frame{signal, make([]byte, size-weight(Frame{}))})
	}
	return e
}

func TestOnlyUsageTakesTheReserve(t *testing.T) {
	dir := t.TempDir()
	s := openWithCalls(dir)
	defer func() { check(s.Close()) }()
	gives := func(want error, e Entry) {
		t.Helper()
		if err := s.Append(e); !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
	}
	gives(nil, weighing(512<<10, 1, event.Logs))
	gives(ErrShareFull, weighing(100, 1, event.Calls, event.Bodies))
	gives(nil, weighing(512<<10, 2, event.Bodies))
	gives(ErrFull, weighing(100, 3, event.Logs))
	gives(nil, weighing(leastReserveBytes/2, 1, event.Calls))
	gives(ErrShareFull, weighing(100, 1, event.Calls))
	gives(nil, weighing(leastReserveBytes/2, 3, event.Calls))
	gives(ErrFull, weighing(100, 2, event.Calls))

	check(s.Close())
	s = openWithCalls(dir)
	gives(ErrFull, weighing(100, 2, event.Calls))
	check(loadSignal(s, event.Calls, func(Batch) ([]Rejection, error) { return nil, nil }))
	gives(nil, weighing(leastReserveBytes/2, 1, event.Calls))
	gives(ErrFull, weighing(100, 3, event.Logs))
}

func TestUsageMayPinMoreDiskButNotAnyAmount(t *testing.T) {
	s := openWithCalls(t.TempDir())
	defer func() { check(s.Close()) }()
	check(s.Append(weighing(100, 1, event.Logs, event.Calls)))
	roomWith := func(diskBytes int64, signal event.Signal) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		defer func(written int64) { s.active.written = written }(s.active.written)
		s.active.written = diskBytes // as if the rest had been loaded
		return s.checkRoomLocked(new(weighing(100, 1, signal)))
	}
	logs, usage, endless := roomWith(3*flowingBytes, event.Logs), roomWith(3*flowingBytes, event.Calls), roomWith(5*flowingBytes, event.Calls)
	if !errors.Is(logs, ErrFull) || usage != nil || !errors.Is(endless, ErrFull) {
		t.Errorf("logs got %v, and usage %v and then %v", logs, usage, endless)
	}
}
