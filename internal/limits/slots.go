package limits

import (
	"context"
	"slices"
)

// slots counts those of one key that are held. It exists only while any is.
type slots struct {
	here      int
	elsewhere map[*hearing]int
	limit     int
	waiting   []chan struct{}
}

func (s *slots) held() int {
	held := s.here
	for _, count := range s.elsewhere {
		held += count
	}
	return held
}

// hasRoom leaves a node one slot whatever the others hold, or a busy one could keep them all for ever.
func (s *slots) hasRoom() bool { return s.here == 0 || s.held() < s.limit }

func (m *Meter) slotsLocked(key Key) *slots {
	if m.slots[key] == nil {
		m.slots[key] = &slots{}
	}
	return m.slots[key]
}

// TryHold takes one of a key's slots, unless limit are held. Release gives it back.
func (m *Meter) TryHold(key Key, limit int) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.slotsLocked(key)
	if s.held() >= limit {
		return false
	}
	s.here++
	m.noteLocked(key, 0)
	return true
}

// Hold waits in turn for one of a key's slots. Release gives it back.
func (m *Meter) Hold(ctx context.Context, key Key, limit int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	granted := make(chan struct{})
	m.mu.Lock()
	s := m.slotsLocked(key)
	s.limit, s.waiting = limit, append(s.waiting, granted)
	m.advanceLocked(key)
	m.mu.Unlock()
	select {
	case <-granted:
		return nil
	case <-ctx.Done():
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	at := slices.Index(s.waiting, granted)
	if at < 0 { // granted meanwhile
		return nil
	}
	s.waiting = slices.Delete(s.waiting, at, at+1)
	return ctx.Err()
}

// Release gives back a slot.
func (m *Meter) Release(key Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.slots[key].here--
	m.noteLocked(key, 0)
	m.advanceLocked(key)
}

func (m *Meter) advanceLocked(key Key) {
	s := m.slots[key]
	for ; len(s.waiting) > 0 && s.hasRoom(); s.waiting = s.waiting[1:] {
		close(s.waiting[0])
		s.here++
		m.noteLocked(key, 0)
	}
	if s.held() == 0 {
		delete(m.slots, key)
	}
}
