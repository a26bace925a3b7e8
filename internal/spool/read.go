package spool

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
)

var endOfLog = position{Segment: math.MaxUint64}

// walk is one pass over entries.
type walk struct {
	allocate func(size int) []byte
	// visit reports whether the walk should go on.
	visit     func(at stretch, project event.ProjectID, frames []Frame) bool
	mayBeTorn bool // or else each stretch is known to end with a whole entry
	reached   position
	stopped   bool
}

func (s *Spool) walk(w *walk, e extent) error {
	path := e.segment.path(s.config.Dir)
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var (
		project event.ProjectID
		frames  []Frame
	)
	for i := 0; i < len(e.stretches) && !w.stopped; i++ {
		entries := newEntryReader(file, e.segment.marker, e.stretches[i].from, e.stretches[i].to)
		intact := entries.offset
		for !w.stopped {
			body, err := entries.next(w.allocate)
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				return err
			}
			project, frames = decodeEntry(body, frames[:0])
			intact = entries.offset
			w.stopped = !w.visit(stretch{intact - int64(entryHeaderBytes+len(body)), intact}, project, frames)
		}
		w.reached = position{e.segment.number, entries.offset}
		if entries.damaged || intact < entries.offset && !w.mayBeTorn {
			s.keepDamaged(path)
		}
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
func (s *Spool) recount() (err error) {
	var buffer []byte
	w := walk{mayBeTorn: true, allocate: func(size int) []byte {
		buffer = slices.Grow(buffer[:0], size)
		return buffer[:size]
	}}
	for _, g := range s.segments {
		w.visit = func(at stretch, project event.ProjectID, frames []Frame) bool {
			g.note(at, frames)
			for _, frame := range frames {
				if frame.Signal == markSignal {
					err = s.noteMarksLocked(frame.Payload)
				} else if c := s.cursors[frame.Signal]; c != nil && c.state.Loaded.before(position{g.number, at.to}) {
					s.addPendingLocked(project, weight(frame))
				}
			}
			return err == nil
		}
		if failure := s.walk(&w, extent{g, []stretch{{0, g.durable}}}); failure != nil || w.stopped {
			return errors.Join(failure, err)
		}
	}
	return nil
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
	if len(s.segments) == 0 { // forget what was counted but then found damaged
		clear(s.pending)
		s.pendingTotal = 0
	}
	return finished
}
