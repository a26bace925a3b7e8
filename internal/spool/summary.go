package spool

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Signals returns those that the spool holds.
func (s *Spool) Signals() []event.Signal { return s.config.Signals }

// MaxBytes returns how much may wait.
func (s *Spool) MaxBytes() int64 { return s.config.MaxBytes }

// Watch returns what reports whether all of a signal that has been acknowledged by now has been loaded.
func (s *Spool) Watch(signal event.Signal) (loaded func() bool) {
	var end position
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.segments {
		if own := g.stretches[signal]; len(own) > 0 {
			end = position{g.number, own[len(own)-1].to}
		}
	}
	latest := s.cursors[signal].state.Loaded
	if latest.before(end) {
		latest = end
	}
	return func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return !s.cursors[signal].state.Loaded.before(end) &&
			!s.anyParkedLocked(func(p parkedBatch) bool { return p.signal == signal && p.from.before(latest) })
	}
}

// Summary is what the names and sizes of a spool's files tell.
type Summary struct {
	SegmentBytes int64
	Asides       map[event.ProjectID]int // how many files of refused rows each has
	Damaged      []string                // the paths of segments that were kept for that
}

// Summarise reads no file's contents, and may be called while another process uses the spool in dir.
func Summarise(dir string) (Summary, error) {
	s, summary := Spool{config: Config{Dir: dir}}, Summary{Asides: map[event.ProjectID]int{}}
	asides, err := s.asideFiles(func(asideFile) bool { return true })
	if err != nil {
		return summary, err
	}
	for _, f := range asides {
		summary.Asides[f.project]++
	}
	for _, folder := range []string{dir, s.asideDir(), s.parkedDir()} {
		entries, err := os.ReadDir(folder)
		if err != nil && (folder != s.parkedDir() || !os.IsNotExist(err)) {
			return summary, err
		}
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), ".damaged") {
				summary.Damaged = append(summary.Damaged, filepath.Join(folder, entry.Name()))
			} else if info, err := entry.Info(); err == nil && (strings.HasSuffix(entry.Name(), ".segment") || folder == s.parkedDir()) {
				summary.SegmentBytes += info.Size()
			}
		}
	}
	return summary, nil
}
