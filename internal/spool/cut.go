package spool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
)

// restoredMark has the highest sequence among the marks that came from a backup.
const restoredMark = "restored"

// Cut is the spool at one moment. It keeps its files open, so they can be read after the spool has deleted them.
type Cut struct {
	Files []CutFile
	open  []*os.File
}

// CutFile is what a file in the spool's folder held.
type CutFile struct {
	Name string // within that folder
	*io.SectionReader
}

// Cut returns files from which Open would go on where the spool is now. The loaders must be paused.
// With rewind, what lies beyond the cut will be gone from ClickHouse too, so it has the entries that wait, and its
// marks are Restored. Without, it leaves those entries out, since ClickHouse will have them.
func (s *Spool) Cut(rewind bool) (*Cut, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	cut := &Cut{}
	err := errors.Join(s.cutMarksLocked(cut, rewind), s.cutOthersLocked(cut))
	if rewind {
		err = errors.Join(err, s.cutEntriesLocked(cut))
	}
	if err != nil {
		return nil, errors.Join(err, cut.Close())
	}
	return cut, nil
}

func (s *Spool) cutEntriesLocked(cut *Cut) error {
	for signal, c := range s.cursors {
		slots := make([]byte, 2*slotBytes)
		encodeSlot(slots[c.state.Generation%2*slotBytes:], c.state)
		cut.addBytes(signal.String()+".cursor", slots)
	}
	for _, g := range s.segments {
		if !slices.ContainsFunc(s.config.Signals, func(signal event.Signal) bool { return s.holdsLocked(signal, g) }) {
			continue
		}
		if err := cut.addFile(s.config.Dir, filepath.Base(g.path(s.config.Dir)), g.durable); err != nil {
			return err
		}
	}
	return nil
}

func (s *Spool) cutMarksLocked(cut *Cut, rewind bool) error {
	marks := maps.Clone(s.marks)
	if rewind {
		marks[restoredMark] = mark{Sequence: s.lastMark.Load()}
	}
	encoded, err := json.Marshal(marks)
	cut.addBytes(filepath.Base(s.marksPath()), encoded)
	return err
}

// cutOthersLocked adds the files that are written whole or not at all, such as rows that were set aside.
func (s *Spool) cutOthersLocked(cut *Cut) error {
	return fs.WalkDir(os.DirFS(s.config.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || name == filepath.Base(s.marksPath()) ||
			slices.Contains([]string{".segment", ".cursor", ".partial"}, filepath.Ext(name)) {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return cut.addFile(s.config.Dir, name, info.Size())
	})
}

func (c *Cut) addBytes(name string, content []byte) {
	c.Files = append(c.Files, CutFile{name, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))})
}

func (c *Cut) addFile(dir, name string, size int64) error {
	file, err := os.Open(filepath.Join(dir, name))
	if err == nil {
		c.open, c.Files = append(c.open, file), append(c.Files, CutFile{name, io.NewSectionReader(file, 0, size)})
	}
	return err
}

// Close lets the disk have the files back. It may be called again.
func (c *Cut) Close() (err error) {
	for _, file := range c.open {
		err = errors.Join(err, file.Close())
	}
	c.open = nil
	return err
}

// AwaitAllLoaded is AwaitLoaded for every signal.
func (s *Spool) AwaitAllLoaded(ctx context.Context) error {
	for _, signal := range s.config.Signals {
		if err := s.AwaitLoaded(ctx, signal); err != nil {
			return err
		}
	}
	return nil
}

// Restored reports whether the latest mark of a name came from a backup. Its source may have been read further
// since, but what was read is gone.
func (s *Spool) Restored(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	latest, found := s.marks[name]
	return found && latest.Sequence <= s.marks[restoredMark].Sequence
}
