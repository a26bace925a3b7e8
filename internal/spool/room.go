package spool

import (
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
)

// The reserve is room past the spool's size for the usage of LLM calls, whose sender cannot be asked to wait.
const (
	reserveDivisor    = 8
	leastReserveBytes = 16 << 20
)

func (c *Config) reserveBytes() int64 { return max(c.MaxBytes/reserveDivisor, leastReserveBytes) }

// isUsage reports whether an entry of these frames may use the reserve.
func isUsage(frames []Frame) bool {
	return !slices.ContainsFunc(frames, func(frame Frame) bool { return frame.Signal != event.Calls })
}

// backlog is the weight of what has yet to be loaded.
type backlog struct {
	byProject map[event.ProjectID]int64
	total     int64
}

func (b *backlog) add(project event.ProjectID, bytes int64) {
	if b.byProject == nil {
		b.byProject = map[event.ProjectID]int64{}
	}
	bytes = max(bytes, -b.byProject[project])
	b.total += bytes
	if b.byProject[project] += bytes; b.byProject[project] == 0 {
		delete(b.byProject, project)
	}
}

// checkRoom returns why entry would take the backlog past size, or past its project's share of that.
func (b *backlog) checkRoom(entry *Entry, size int64) error {
	switch share, added := size*int64(entry.SharePercent)/100, weight(entry.Frames...); {
	case added > min(share, MaxEntryBytes):
		return ErrEntryTooLarge
	case b.total+added > size:
		return ErrFull
	case b.byProject[entry.Project]+added > share:
		return ErrShareFull
	}
	return nil
}

func (s *Spool) checkRoomLocked(entry *Entry) error {
	err, room := s.pending.checkRoom(entry, s.config.MaxBytes), s.config.MaxBytes
	if isUsage(entry.Frames) {
		if err != nil {
			err = s.usage.checkRoom(entry, s.config.reserveBytes())
		}
		// Before it counts as stalled, each other signal may have taken the segments further past the size.
		room += s.config.reserveBytes() + int64(len(s.config.Signals))*flowingBytes
	}
	if err == nil && s.pinsTooMuchLocked(entry.Frames, room) {
		return ErrFull
	}
	return err
}

// weight is what frames count against the limits: their size on disk if each were an entry. Marks are free.
func weight(frames ...Frame) (total int64) {
	for _, frame := range frames {
		if frame.Signal != markSignal {
			total += int64(entryHeaderBytes + projectBytes + frameHeaderBytes + len(frame.Payload))
		}
	}
	return total
}

// addPendingLocked counts frames against the limits if sign is 1, and takes them off if it is -1.
func (s *Spool) addPendingLocked(project event.ProjectID, sign int64, frames ...Frame) {
	for _, frame := range frames {
		s.pending.add(project, sign*weight(frame))
		if frame.Signal == event.Calls {
			s.usage.add(project, sign*weight(frame))
		}
	}
}
