package spool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Drain returns once all that was appended before the call has been loaded, and the segments that held it are deleted.
func (s *Spool) Drain(ctx context.Context) error {
	s.mu.Lock()
	s.sealActiveLocked()
	s.wakeLoadersLocked()
	first := s.nextSegment
	s.mu.Unlock()
	for tick := time.Tick(loadInterval / 20); ; {
		// The folder is asked, since a segment leaves the list before its file is deleted.
		files, err := os.ReadDir(s.config.Dir)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(files, func(file fs.DirEntry) bool {
			var number uint64
			_, err := fmt.Sscanf(file.Name(), "%016x-", &number)
			return err == nil && filepath.Ext(file.Name()) == ".segment" && number < first
		}) {
			return errors.Join(s.awaitUnparked(ctx, func(p parkedBatch) bool { return p.from.Segment < first }), SyncPath(s.config.Dir))
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// FilterAsides gives filter each frame that was set aside for a project, and the number of its records. What filter
// returns takes its place, unless that has as many records. A file that is damaged is left, and counted.
func (s *Spool) FilterAsides(project event.ProjectID, filter func(rows Frame, records int) (kept []byte, left int, err error)) (damaged int, err error) {
	s.mu.Lock()
	files, err := s.settledAsidesLocked(project)
	s.mu.Unlock()
	if err != nil {
		return 0, err
	}
	for _, f := range files {
		note, rows, _, err := f.read()
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) { // or else it has just been replayed
				damaged++
			}
			continue
		}
		kept, left, err := filter(rows, note.Records)
		if err == nil && left != note.Records {
			note.Records = left
			err = s.replaceAside(f, note, kept)
		}
		if err != nil {
			return damaged, err
		}
	}
	return damaged, nil
}

// replaceAside holds the lock, so that it cannot bring back a file that is being replayed.
func (s *Spool) replaceAside(f asideFile, note Aside, payload []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch _, err := os.Stat(f.path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case note.Records == 0:
		return errors.Join(os.Remove(f.path), SyncPath(s.asideDir()))
	}
	return f.write(note, payload)
}

// DropAsides deletes all that was set aside for a project, readable or not.
func (s *Spool) DropAsides(project event.ProjectID) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	files, err := s.settledAsidesLocked(project)
	for _, f := range files {
		err = errors.Join(err, os.Remove(f.path))
	}
	return errors.Join(err, SyncPath(s.asideDir()))
}

// ClearLeftovers deletes the files that a crash left half written, and blanks the intact entries of the damaged segments
// that are kept, since those were loaded. It returns the number of such segments, whose unreadable bytes stay.
func (s *Spool) ClearLeftovers() (damaged int, err error) {
	files, err := os.ReadDir(s.asideDir())
	for _, file := range files {
		var (
			path = filepath.Join(s.asideDir(), file.Name())
			g    segment
			mark []byte
		)
		if info, failure := file.Info(); failure == nil && filepath.Ext(path) == ".partial" && info.ModTime().Before(processStart) {
			err = errors.Join(err, os.Remove(path))
		}
		if _, failure := fmt.Sscanf(file.Name(), segmentName+".damaged", &g.number, &mark, new(int)); failure != nil || copy(g.marker[:], mark) != len(g.marker) {
			continue
		}
		damaged++
		if _, failure := os.Stat(g.path(s.config.Dir)); errors.Is(failure, fs.ErrNotExist) { // until then the two are one file
			err = errors.Join(err, blankIntact(path, g.marker))
		}
	}
	return damaged, err
}

var processStart = time.Now()

func blankIntact(path string, m marker) error {
	whole, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	entries := entryReader{marker: m, rest: whole}
	for body := entries.next(); body != nil; body = entries.next() {
		end := len(whole) - len(entries.rest)
		clear(whole[end-len(body)-entryHeaderBytes : end])
	}
	return writeAtomically(path, func(file *os.File) error { return writePieces(file, 0, [][]byte{whole}) })
}
