package spool

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
)

var endOfLog = position{Segment: math.MaxUint64}

// entryVisitor is given an intact entry. The frames' payloads stay valid, but not the slice of them.
type entryVisitor func(at stretch, project event.ProjectID, frames []Frame)

// walk reads e into memory, which must have room for its blocks, and visits its entries.
// Unless it may be torn, e is known to end with a whole entry.
func (s *Spool) walk(e extent, memory []byte, mayBeTorn bool, visit entryVisitor) error {
	path := e.segment.path(s.config.Dir)
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if e.segment.direct {
		setDirect(file, true)
	}
	entries := entryReader{marker: e.segment.marker}
	if entries.rest, err = readStretch(file, e.stretch, memory); err != nil {
		return err
	}
	var (
		project event.ProjectID
		frames  []Frame
	)
	for body := entries.next(); body != nil; body = entries.next() {
		end := e.to - int64(len(entries.rest))
		project, frames = decodeEntry(body, frames[:0])
		visit(stretch{end - int64(entryHeaderBytes+len(body)), end}, project, frames)
	}
	if entries.damaged || len(entries.rest) > 0 && !mayBeTorn {
		s.keepDamaged(path)
	}
	return nil
}

// keepDamaged keeps a segment for a person to look at. A crash can garble only what was not yet
// acknowledged, but a failing disk looks the same.
func (s *Spool) keepDamaged(path string) {
	kept := filepath.Join(s.asideDir(), filepath.Base(path)+".damaged")
	if err := os.Link(path, kept); err == nil {
		s.config.Logger.Error("part of the spool is damaged and was passed over", "kept", kept)
	} else if !errors.Is(err, fs.ErrExist) {
		s.config.Logger.Error("part of the spool is damaged and was passed over, and could not be kept", "cause", err)
	}
}

// recount reads what a previous run left. It finds the marks, notes where each signal's entries lie,
// and adds those that are not loaded to the projects' shares.
func (s *Spool) recount() error {
	var (
		memory   []byte
		badMarks error
	)
	for _, g := range s.segments {
		whole := extent{g, stretch{0, g.durable}}
		memory = slices.Grow(memory, int(whole.blocks().size()))
		err := s.walk(whole, memory, true, func(at stretch, project event.ProjectID, frames []Frame) {
			g.note(at, frames)
			for _, frame := range frames {
				if frame.Signal == markSignal {
					badMarks = errors.Join(badMarks, s.noteMarksLocked(frame.Payload))
				} else if c := s.cursors[frame.Signal]; c != nil && c.state.awaits(project, position{g.number, at.to}) {
					s.addPendingLocked(project, 1, frame)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return badMarks
}

// A drained segment below this size stays in use, so that a trickle does not create a file a second.
const keepActiveBytes = 64 << 10

// release deletes the segments in which nothing is left to load.
func (s *Spool) release() (err error) {
	finished := s.takeFinished()
	if len(finished) == 0 {
		return nil
	}
	if err := s.saveMarks(); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.segments = append(finished, s.segments...)
		sortSegments(s.segments)
		return err
	}
	for _, g := range finished {
		err = errors.Join(err, os.Remove(g.path(s.config.Dir)))
	}
	return err
}

func (s *Spool) takeFinished() (finished []*segment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.segments = slices.DeleteFunc(s.segments, func(g *segment) bool {
		held := slices.ContainsFunc(s.config.Signals, func(signal event.Signal) bool { return s.holdsLocked(signal, g) })
		if held || g.durable < g.written || g == s.active && g.written < keepActiveBytes {
			return false
		}
		if g == s.active {
			s.retireLocked(g)
		}
		finished = append(finished, g)
		return true
	})
	if len(s.segments)+len(s.parked) == 0 { // forget what was counted but then found damaged
		s.pending, s.usage = backlog{}, backlog{}
	}
	return finished
}
